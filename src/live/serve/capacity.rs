//! Refusing a workload that no cluster could run. A real server stores it, and leaves the rest to its controllers.

use super::response::Status;
use crate::api::{Reason, Write};
use crate::engine::{Engine, Observer};
use crate::object::Object;
use crate::object::schema::ApiResource;

/// The most pods that Kubernetes supports in a cluster.
const MAX_PODS: u64 = 150_000;

/// The most that the copies of one pod template may add up to.
const MAX_TEMPLATE_BYTES: u64 = 1 << 30;

/// Refuses a `write` that would make a workload ask for too much. One that was recorded so may still be changed.
pub(super) fn check(engine: &Engine<impl Observer>, resource: &ApiResource, write: &Write) -> Result<(), Status> {
    if resource.subresources.get("scale").is_none() {
        return Ok(());
    }
    let Ok(reply) = engine.dry_run(write) else { return Ok(()) };
    let (pods, bytes) = demand(&reply.object);
    let (pods_before, bytes_before) = engine.store().get(write.key()).map(demand).unwrap_or_default();
    let problem = if pods > MAX_PODS.max(pods_before) {
        format!("Kubernetes supports at most {MAX_PODS} pods")
    } else if bytes > MAX_TEMPLATE_BYTES.max(bytes_before) {
        format!("so many copies of this pod template are more than the limit of {} GiB", MAX_TEMPLATE_BYTES >> 30)
    } else {
        return Ok(());
    };
    let (kind, name) = (write.key().kind(), reply.object.name());
    let message = format!("{kind} {name:?} is invalid: spec.replicas: Invalid value: {pods}: {problem}");
    Err(Status::new(422, Reason::Invalid, message))
}

/// How many pods `workload` asks for, and the bytes of their templates.
fn demand(workload: &Object) -> (u64, u64) {
    let pods = workload.value_at("/spec/replicas").and_then(|replicas| replicas.as_u64()).unwrap_or(1);
    let template = workload.value_at("/spec/template").map_or(0, |template| template.to_string().len());
    (pods, pods.saturating_mul(template as u64))
}
