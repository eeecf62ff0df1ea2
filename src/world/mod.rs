//! Stand-ins for what surrounds the controllers: a scheduler, kubelets and a cloud.
//!
//! They are reconcilers like any other. What steers them is kept in annotations, so it is part of
//! a run's trace and survives a restart.

mod cloud;
mod containers;
mod kubelet;
mod nodes;
mod scheduler;

pub(crate) use cloud::Cloud;
pub(crate) use containers::{BEHAVIOUR_ANNOTATION, set_readiness};
pub(crate) use nodes::SILENT_ANNOTATION;

use crate::engine::Registry;
use crate::reconcilers;

const FAMILY: &str = "world";

impl Registry {
    /// Every built-in reconciler, and the simulated world.
    pub fn built_in() -> Self {
        reconcilers::register(Self::default())
            .with(scheduler::Scheduler::default())
            .with(kubelet::Kubelet)
            .with_outside(Cloud::default())
    }
}
