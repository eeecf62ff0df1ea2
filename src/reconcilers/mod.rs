//! The built-in reconcilers. They use only the public [`Reconciler`](crate::Reconciler) trait.

mod marks;
mod pods;
pub(crate) mod services;

use crate::engine::Registry;

/// Adds every built-in controller. Of those that one change wakes, the earlier runs first.
pub(crate) fn register(registry: Registry) -> Registry {
    pods::register(services::register(registry))
}
