//! `load-balancer`: the cloud's controller for Services of type `LoadBalancer`.

use std::num::NonZeroUsize;
use std::time::Duration;

use serde_json::json;

use super::FAMILY;
use crate::api::{Subresource, Write};
use crate::engine::{ApiEvent, Context, Output, Plan, Queue, Reconciler, Setting, Spec, Unknown, View};
use crate::object::views::{Ingress, SERVICES, Service};
use crate::object::{Key, Kind, Map, Object, Text, Time, Typed};
use crate::store::Change;

/// Keeps a Service until its balancer is gone, so that a restart cannot leak the balancer.
const FINALIZER: &str = "service.kubernetes.io/load-balancer-cleanup";

/// What is allowed for the calls to a real cloud, which a trace does not show.
const CLOUD_TIME: Duration = Duration::from_secs(600);

const WORKERS_SETTING: &str = "concurrentServiceSyncs";

/// A request to the cloud about the balancer of the Service with this key and uid.
pub(crate) enum CloudRequest {
    Ensure(Key, Text),
    Delete(Key, Text),
}

pub(crate) enum CloudReply {
    /// The balancer's addresses; none after a deletion.
    Done(Vec<Ingress>),
    /// Ask again at this time.
    Pending(Time),
    Failed,
}

#[derive(Clone)]
pub(super) struct LoadBalancerController {
    workers: NonZeroUsize,
    /// Until when each Service may keep a worker waiting for the cloud.
    busy_until: Map<Key, Time>,
}

impl Default for LoadBalancerController {
    fn default() -> Self {
        Self { workers: NonZeroUsize::MIN, busy_until: Map::default() }
    }
}

impl Reconciler for LoadBalancerController {
    fn spec(&self) -> Spec {
        Spec::new("load-balancer")
            .family(FAMILY)
            .records_as("service-controller")
            .reads(SERVICES)
            .owns(Output::fields(SERVICES, &["/status/loadBalancer"]))
            .marked_by(|object| object.meta().has_finalizer(FINALIZER) && !has_class(object))
            .backoff(Duration::from_secs(5), Duration::from_secs(300))
    }

    fn settings(&mut self) -> Vec<Setting<'_>> {
        vec![Setting::new(WORKERS_SETTING, &mut self.workers)]
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        let key = change.key();
        let is_ours = |service: &Typed<'_, Service>| {
            (service.is_load_balancer() || service.meta().has_finalizer(FINALIZER)) && !has_class(service.object())
        };
        let Some(service) = change.after().and_then(|service| service.typed().ok()).filter(is_ours) else {
            self.busy_until.swap_remove(key);
            return queue.add(key.clone());
        };
        let is_edited = change.alters_any(&["/spec", "/metadata/annotations"]);
        let is_unfinished = !wants_balancer(service) || service.status.load_balancer.ingress.is_empty();
        if is_unfinished || is_edited {
            self.busy_until.insert(key.clone(), if is_unfinished { Time::MAX } else { view.now() + CLOUD_TIME });
        } else if change.alters_any(&["/status/loadBalancer"]) {
            self.busy_until.swap_remove(key);
        }
        // The real controller does not notice that someone has removed its finalizer.
        if change.before().is_none() || is_edited || !wants_balancer(service) {
            queue.add(key.clone());
        } else {
            queue.add_if_driving(key.clone());
            queue.recheck(key.clone());
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        // A balancer that is made for a Service that has gone is never deleted.
        cx.caught_up([Kind::SERVICE])?;
        let Some(service) = cx.get(SERVICES, key)?.filter(|service| !has_class(service.object())) else {
            return Ok(Plan::none());
        };
        let (meta, is_wanted) = (service.meta(), wants_balancer(service));
        let (key, uid) = (key.clone(), meta.uid.clone());
        let normal = |reason: &str, message: &str| ApiEvent::normal(service.object(), reason, message);

        let reply = match (is_wanted, meta.has_finalizer(FINALIZER)) {
            (false, false) => return Ok(Plan::none()),
            (true, false) => {
                let plan = Plan::from(Write::add_finalizer(service.object(), FINALIZER))
                    .record([normal("EnsuringLoadBalancer", "Ensuring load balancer")]);
                return Ok(self.in_turn(plan, Duration::ZERO, &key, cx));
            }
            (true, true) => cx.call(CloudRequest::Ensure(key, uid))?,
            // A shadow cannot ask the cloud, but knows how a deletion has to end.
            (false, true) => cx.call(CloudRequest::Delete(key, uid)).unwrap_or(CloudReply::Done(Vec::new())),
        };
        let plan = match reply {
            CloudReply::Pending(time) => Plan::none().again_at(time),
            CloudReply::Failed => {
                let verb = if is_wanted { "ensure" } else { "delete" };
                let message = format!("Error syncing load balancer: failed to {verb} load balancer");
                Plan::none().retry().record([ApiEvent::warning(service.object(), "SyncLoadBalancerFailed", message)])
            }
            CloudReply::Done(ingress) if ingress != service.status.load_balancer.ingress => {
                Plan::from(publish(service, &ingress))
                    .record(is_wanted.then(|| normal("EnsuredLoadBalancer", "Ensured load balancer")))
            }
            CloudReply::Done(_) if is_wanted => Plan::none(),
            CloudReply::Done(_) => Plan::from(Write::remove_finalizer(service.object(), FINALIZER))
                .record([normal("DeletedLoadBalancer", "Deleted load balancer")]),
        };
        Ok(self.in_turn(plan, CLOUD_TIME, service.key(), cx))
    }
}

impl LoadBalancerController {
    /// Allows for `own_time`, after the Services that may be ahead of this one in the work queue.
    fn in_turn(&self, plan: Plan, own_time: Duration, key: &Key, cx: &Context<'_>) -> Plan {
        if !cx.is_shadow() {
            return plan;
        }
        let ahead = self.busy_until.iter().filter(|(other, until)| *other != key && **until > cx.now()).count();
        let turns = u32::try_from(ahead / self.workers).unwrap_or(u32::MAX);
        let plan = plan.within(own_time + CLOUD_TIME * turns);
        if ahead > 0 { plan.assuming(WORKERS_SETTING, self.workers) } else { plan }
    }
}

/// A class names another implementation, which may use the same finalizer.
fn has_class(service: &Object) -> bool {
    service.kind() == Kind::SERVICE
        && service.view::<Service>().is_ok_and(|view| view.spec.load_balancer_class.is_some())
}

fn wants_balancer(service: Typed<'_, Service>) -> bool {
    service.is_load_balancer() && !service.meta().is_terminating()
}

fn publish(service: Typed<'_, Service>, ingress: &[Ingress]) -> Write {
    Write::edit(service.object(), [("/status/loadBalancer/ingress", json!(ingress))]).to(Subresource::Status)
}
