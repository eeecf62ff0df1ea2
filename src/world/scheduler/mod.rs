//! `scheduler`: binds each pod to a node that suits it, and says in the real scheduler's words why there is none.

mod attempt;
mod load;
mod neighbours;
mod preemption;
mod rejection;
mod volumes;

use std::cmp::Reverse;

use super::FAMILY;
use crate::api::Write;
use crate::engine::{ApiEvent, Context, Plan, Queue, Reconciler, Spec, Unknown, View};
use crate::object::tree::Tree;
use crate::object::views::{CLAIMS, Condition, NAMESPACES, NODES, PODS, Placement, Pod, STORAGE_CLASSES, VOLUMES};
use crate::object::{Key, Kind, Map, Object, Set, Text, Time, Typed};
use crate::store::{Change, Query};
use attempt::Attempt;
use load::{Load, controller_uid};
use rejection::unavailable;
use volumes::Mounts;

const NAME: &str = "default-scheduler";

/// What it remembers so as not to look at every pod for each one that it places.
#[derive(Clone, Default)]
pub(super) struct Scheduler {
    loads: Map<Text, Load>,
    /// The bound pods that have a required anti-affinity.
    repelling: Set<Key>,
    /// The waiting pods for which room is kept on a node.
    nominated: Set<Key>,
    /// The waiting pods with rules about other pods.
    awaiting_pods: Set<Key>,
    /// The waiting pods that mount claims.
    awaiting_storage: Set<Key>,
}

/// A pod with both of its views.
#[derive(Clone, Copy)]
struct Tenant<'a> {
    pod: Typed<'a, Pod>,
    placement: &'a Placement,
}

impl<'a> Tenant<'a> {
    fn of(pod: &'a Object) -> Option<Self> {
        Some(Self { pod: pod.typed().ok()?, placement: pod.view().ok()? })
    }

    fn priority(self) -> i32 {
        self.placement.spec.priority
    }

    fn nominated_node(self) -> &'a str {
        &self.placement.status.nominated_node_name
    }
}

impl Reconciler for Scheduler {
    fn spec(&self) -> Spec {
        let optional =
            [NAMESPACES.into(), CLAIMS.into(), VOLUMES.into(), STORAGE_CLASSES.into(), Kind::POD_DISRUPTION_BUDGET];
        let spec = Spec::new("scheduler").family(FAMILY).records_as(NAME).reads(PODS).reads(NODES);
        optional.into_iter().fold(spec, Spec::reads_optional).stands_in(|_| Vec::new())
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        match change.key().kind() {
            Kind::POD => self.observe_pod(change, view, queue),
            Kind::NODE => retry(view.seen(PODS, Query::OnNode("")), queue),
            Kind::NAMESPACE => retry(self.awaiting_pods.iter().filter_map(|pod| view.peek(pod)), queue),
            Kind::POD_DISRUPTION_BUDGET => {}
            _ => retry(self.awaiting_storage.iter().filter_map(|pod| view.peek(pod)), queue),
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        let Some(pod) = cx.get(PODS, key)?.filter(|pod| is_waiting(*pod)) else { return Ok(Plan::none()) };
        let tenant = Tenant { pod, placement: pod.object().view()? };
        let spec = &tenant.placement.spec;
        if !spec.scheduling_gates.is_empty() {
            let message = "Scheduling is blocked due to non-empty scheduling gates";
            return Ok(Plan::none().and(tenant.mark("SchedulingGated", message, "", cx.now())));
        }
        if !["", NAME].contains(&spec.scheduler_name.as_str()) {
            return Ok(Plan::none()
                .report(format!("it waits for the scheduler `{}`, which is not simulated", spec.scheduler_name)));
        }
        let nodes = cx.list(NODES, Query::All)?;
        if nodes.is_empty() {
            return Ok(tenant.refuse("no nodes available to schedule pods", "", cx.now()));
        }
        let mounts = match Mounts::of(tenant, cx) {
            Ok(mounts) => mounts,
            Err(why) => {
                return Ok(tenant.refuse(&format!("{} not found", unavailable(nodes.len(), &why)), "", cx.now()));
            }
        };

        let mut attempt = Attempt::new(tenant, mounts, &nodes, self, cx);
        let Some(node) = attempt.best_node(&nodes) else { return Ok(attempt.preempt(&nodes)) };
        if let Some(requests) = attempt.mounts.requests(node.object()) {
            // Its place is kept while the volumes are made, since those will tie it to this node.
            let nominate = |pod: &mut serde_json::Value| pod.set(NOMINATED_NODE, node.name());
            let is_nominated = tenant.nominated_node() == node.name();
            return Ok(Plan::none()
                .and((!is_nominated).then(|| Write::change_status(pod.object(), nominate)))
                .and(requests));
        }
        let message = format!("Successfully assigned {}/{} to {}", key.namespace(), key.name(), node.name());
        Ok(Plan::from(Write::bind(key, node.name())).record([ApiEvent::normal(pod.object(), "Scheduled", message)]))
    }
}

impl Scheduler {
    fn observe_pod(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        let key = change.key();
        let [before, after] = [change.before(), change.after()].map(|pod| pod?.typed::<Pod>().ok());
        let (was_placed, placed) = (before.filter(|pod| is_placed(*pod)), after.filter(|pod| is_placed(*pod)));
        let identity = |pod: Typed<'_, Pod>| (controller_uid(pod), pod.meta().uid.clone(), pod.meta().generation);
        if was_placed.map(identity) != placed.map(identity) {
            for (pod, sign) in [(was_placed, -1), (placed, 1)] {
                let Some(tenant) = pod.and_then(|pod| Tenant::of(pod.object())) else { continue };
                self.loads.entry(tenant.pod.spec.node_name.clone()).or_default().count(tenant, sign);
                let repels = !tenant.placement.spec.affinity.pod_anti_affinity.required.is_empty();
                keep_if(&mut self.repelling, key, repels && sign > 0);
            }
        }

        let was_nominated = self.nominated.contains(key);
        let waiting = after.filter(|pod| is_waiting(*pod));
        let tenant = waiting.and_then(|pod| Tenant::of(pod.object()));
        keep_if(&mut self.nominated, key, tenant.is_some_and(|it| !it.nominated_node().is_empty()));
        keep_if(&mut self.awaiting_pods, key, tenant.is_some_and(|it| neighbours::terms(it).next().is_some()));
        keep_if(&mut self.awaiting_storage, key, tenant.is_some_and(|it| it.pod.view().claims().next().is_some()));
        queue.extend(waiting.map(|_| key.clone()));

        let has_left = placed.is_none() && (was_placed.is_some() || (was_nominated && !self.nominated.contains(key)));
        let is_relabelled = was_placed.is_some() && change.alters(Object::labels);
        if has_left || is_relabelled {
            retry(view.seen(PODS, Query::OnNode("")), queue);
        } else if placed.is_some() && (was_placed.is_none() || change.alters(|pod| pod.meta().is_terminating())) {
            retry(self.awaiting_pods.iter().filter_map(|pod| view.peek(pod)), queue);
        }
    }
}

const NOMINATED_NODE: &str = "/status/nominatedNodeName";

impl Tenant<'_> {
    /// Marks the pod as unschedulable, with room kept for it on the `nominated` node unless that is empty.
    fn refuse(self, message: &str, nominated: &str, now: Time) -> Plan {
        let event = || ApiEvent::warning(self.pod.object(), "FailedScheduling", message);
        self.mark("Unschedulable", message, nominated, now)
            .map_or_else(Plan::none, |write| Plan::from(write).record([event()]))
    }

    /// Says why the pod is not scheduled, unless its status says so already.
    fn mark(self, reason: &str, message: &str, nominated: &str, now: Time) -> Option<Write> {
        let is_told = self.pod.status.conditions.get("PodScheduled").is_some_and(|told| told.message == message);
        (!is_told || self.nominated_node() != nominated).then(|| {
            Write::change_status(self.pod.object(), |pod| {
                Condition::new("PodScheduled", false, now).because(reason, message).set_on_pod(pod);
                pod.set(NOMINATED_NODE, Some(nominated).filter(|node| !node.is_empty()));
            })
        })
    }
}

/// Queues waiting `pods`, those of the highest priority first.
fn retry<'a>(pods: impl IntoIterator<Item = &'a Object>, queue: &mut Queue<'_>) {
    let mut pods: Vec<&Object> = pods.into_iter().collect();
    pods.sort_by_cached_key(|pod| Reverse(Tenant::of(pod).map(Tenant::priority)));
    queue.extend(pods.into_iter().map(|pod| pod.key().clone()));
}

fn keep_if(pods: &mut Set<Key>, pod: &Key, belongs: bool) {
    if belongs {
        pods.insert(pod.clone());
    } else {
        pods.swap_remove(pod);
    }
}

fn is_waiting(pod: Typed<'_, Pod>) -> bool {
    pod.spec.node_name.is_empty() && pod.is_active()
}

/// Whether the pod takes up room on a node.
fn is_placed(pod: Typed<'_, Pod>) -> bool {
    !pod.spec.node_name.is_empty() && !pod.is_finished()
}
