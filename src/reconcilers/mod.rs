//! The built-in reconcilers. They use only the public [`Reconciler`](crate::Reconciler) trait.

pub(crate) mod brokers;
pub(crate) mod features;
mod marks;
mod pods;
pub(crate) mod services;

pub use services::global_services::{GlobalService, GlobalServiceStore};

use crate::engine::Registry;

/// Adds every built-in controller. Of those that one change wakes, the earlier runs first.
pub(crate) fn register(registry: Registry) -> Registry {
    brokers::register(pods::register(services::register(registry)))
}

/// The reconcilers of systems that are no part of Kubernetes, and that most clusters do not have.
pub(crate) const ADD_ONS: [&str; 5] = ["broker", "service-class", "service-plan", "global-services", "enlist"];
