//! The `pods` family.

mod claim;
mod cron_job;
mod daemon_set;
mod deployment;
mod disruption;
mod events;
mod garbage_collector;
mod history;
mod job;
mod job_ttl;
mod namespace;
mod node_lifecycle;
mod pod_gc;
mod quota;
mod replica_set;
mod service_account;
mod stateful_set;
mod taint_eviction;
mod template;
mod victims;
mod volumes;

use crate::engine::Registry;

const FAMILY: &str = "pods";

pub(super) fn register(registry: Registry) -> Registry {
    registry
        .with(replica_set::ReplicaSetController::default())
        .with(deployment::DeploymentController)
        .with(stateful_set::StatefulSetController)
        .with(daemon_set::DaemonSetController::default())
        .with(quota::QuotaController::default())
        .with(service_account::ServiceAccountController::default())
        .with(garbage_collector::GarbageCollector)
        .with(pod_gc::PodCollector::default())
        .with(namespace::NamespaceController::default())
        .with(node_lifecycle::NodeLifecycle::default())
        .with(taint_eviction::TaintEviction::default())
        .with(job::JobController::default())
        .with(cron_job::CronJobController)
        .with(job_ttl::JobTtl)
        .with(disruption::DisruptionController)
        .with(volumes::VolumeBinding::default())
        .with(volumes::VolumeProtection)
}
