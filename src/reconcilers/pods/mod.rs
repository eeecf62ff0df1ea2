//! The `pods` family.

mod claim;
mod deployment;
mod events;
mod garbage_collector;
mod namespace;
mod node_lifecycle;
mod pod_gc;
mod replica_set;
mod taint_eviction;
mod victims;

use crate::engine::Registry;

const FAMILY: &str = "pods";

pub(super) fn register(registry: Registry) -> Registry {
    registry
        .with(replica_set::ReplicaSetController::default())
        .with(deployment::DeploymentController)
        .with(garbage_collector::GarbageCollector)
        .with(pod_gc::PodCollector::default())
        .with(namespace::NamespaceController::default())
        .with(node_lifecycle::NodeLifecycle::default())
        .with(taint_eviction::TaintEviction::default())
}
