//! Stand-ins for what surrounds the controllers: a scheduler, kubelets, a cloud and service brokers.
//!
//! They are reconcilers like any other. What steers them is kept in annotations, so it is part of
//! a run's trace and survives a restart.

mod bootstrap;
mod brokers;
mod cloud;
mod kubelet;
pub(crate) mod nodes;
mod provisioner;
mod rbac;
mod scheduler;

pub(crate) use brokers::BrokerServers;
pub(crate) use cloud::Cloud;
pub(crate) use kubelet::{
    BEHAVIOUR_ANNOTATION, Behaviour, Configuration, Exit, Inputs, Knowledge, Kubelet, Prediction, StatusEdit,
    end_of_second, running_since, workload_of,
};
pub(crate) use nodes::SILENT_ANNOTATION;

use crate::engine::Registry;

const FAMILY: &str = "world";

pub(crate) fn register(registry: Registry) -> Registry {
    registry
        .with(scheduler::Scheduler::default())
        .with(Kubelet::default())
        .with(provisioner::Provisioner)
        .with(bootstrap::Bootstrap)
        .with(rbac::Rbac)
        .with_outside(Cloud::default())
        .with_outside(BrokerServers::default())
}
