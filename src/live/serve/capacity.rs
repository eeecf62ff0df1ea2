//! Refusing a workload that no cluster could run. A real server stores it, and leaves the rest to its controllers.

use super::response::Status;
use crate::api::{Action, Reason, Write};
use crate::engine::{Engine, Observer};
use crate::object::schema::ApiResource;
use crate::object::tree::Tree;
use crate::object::{MAX_OBJECT_BYTES, Object, Patch};
use crate::store::Store;

/// The most pods that Kubernetes supports in a cluster.
const MAX_PODS: u64 = 150_000;

/// The most that the copies of one pod template may add up to.
const MAX_TEMPLATE_BYTES: u64 = 1 << 30;

/// Refuses a `write` that would make a workload ask for too much. One that was recorded so may still be changed.
pub(super) fn check(engine: &Engine<impl Observer>, resource: &ApiResource, write: &Write) -> Result<(), Status> {
    if resource.subresources.get("scale").is_none() || is_surely_small(engine.store(), write) {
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

/// Whether `write` can lead to so few pods that no template is too large. That spares most writes the dry run.
fn is_surely_small(store: &Store, write: &Write) -> bool {
    let asked = match write.action() {
        Action::Create(body)
        | Action::Generate(body)
        | Action::Update(_, body)
        | Action::Patch(_, Patch::Merge(body) | Patch::Strategic(body))
        | Action::Apply { config: body, .. } => body.at("/spec/replicas").clone(),
        _ => return false,
    };
    let stored = store.get(write.key()).and_then(|stored| stored.value_at("/spec/replicas"));
    let few = MAX_TEMPLATE_BYTES / MAX_OBJECT_BYTES as u64;
    stored.iter().chain([&asked]).all(|count| count.is_null() || count.as_u64().is_some_and(|count| count <= few))
}

/// How many pods `workload` asks for, and the bytes of their templates.
fn demand(workload: &Object) -> (u64, u64) {
    let pods = workload.value_at("/spec/replicas").and_then(|replicas| replicas.as_u64()).unwrap_or(1);
    let template = workload.value_at("/spec/template").map_or(0, |template| template.to_string().len());
    (pods, pods.saturating_mul(template as u64))
}
