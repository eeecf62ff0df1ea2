//! `load-balancer`: the cloud's controller for Services of type `LoadBalancer`.

use std::time::Duration;

use serde_json::json;

use super::FAMILY;
use crate::api::{Subresource, Write};
use crate::engine::{Context, Output, Plan, Reconciler, Spec, Unknown};
use crate::object::views::{Ingress, SERVICES, Service};
use crate::object::{Key, Kind, Text, Time, Typed};

/// Keeps a Service until its balancer is gone, so that a restart cannot leak the balancer.
const FINALIZER: &str = "service.kubernetes.io/load-balancer-cleanup";

/// What is allowed for the calls to a real cloud, which a trace does not show.
const CLOUD_TIME: Duration = Duration::from_secs(600);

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
pub(super) struct LoadBalancerController;

impl Reconciler for LoadBalancerController {
    fn spec(&self) -> Spec {
        Spec::new("load-balancer")
            .family(FAMILY)
            .reads(SERVICES)
            .owns(Output::fields(SERVICES, &["/status/loadBalancer"]))
            .marked_by(|object| object.meta().has_finalizer(FINALIZER))
            .backoff(Duration::from_secs(5), Duration::from_secs(300))
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        // A balancer that is made for a Service that has gone is never deleted.
        cx.caught_up([Kind::SERVICE])?;
        let Some(service) = cx.get(SERVICES, key)? else { return Ok(Plan::none()) };
        let meta = service.meta();
        // A class names another implementation.
        let is_wanted =
            service.is_load_balancer() && service.spec.load_balancer_class.is_none() && !meta.is_terminating();
        let (key, uid) = (key.clone(), meta.uid.clone());

        let reply = match (is_wanted, meta.has_finalizer(FINALIZER)) {
            (false, false) => return Ok(Plan::none()),
            (true, false) => return Ok(Write::add_finalizer(service.object(), FINALIZER).into()),
            (true, true) => cx.call(CloudRequest::Ensure(key, uid))?,
            // A shadow cannot ask the cloud, but knows how a deletion has to end.
            (false, true) => cx.call(CloudRequest::Delete(key, uid)).unwrap_or(CloudReply::Done(Vec::new())),
        };
        Ok(match reply {
            CloudReply::Pending(time) => Plan::none().again_at(time),
            CloudReply::Failed => Plan::none().retry(),
            CloudReply::Done(ingress) if ingress != service.status.load_balancer.ingress => {
                publish(service, &ingress).into()
            }
            CloudReply::Done(_) if is_wanted => Plan::none(),
            CloudReply::Done(_) => Write::remove_finalizer(service.object(), FINALIZER).into(),
        }
        .within(CLOUD_TIME))
    }
}

fn publish(service: Typed<'_, Service>, ingress: &[Ingress]) -> Write {
    Write::edit(service.object(), [("/status/loadBalancer/ingress", json!(ingress))]).to(Subresource::Status)
}
