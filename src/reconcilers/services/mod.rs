//! The `services` family.

mod backends;
mod endpoint_slices;
mod endpoints;
mod enlist;
pub(super) mod global_services;
pub(crate) mod load_balancer;
mod packing;
mod slice_mirroring;
mod subsets;

use crate::engine::Registry;

const FAMILY: &str = "services";

pub(super) fn register(registry: Registry) -> Registry {
    registry
        .with(endpoints::EndpointsController::default())
        .with(endpoint_slices::SliceController::default())
        .with(slice_mirroring::MirroringController::default())
        .with(load_balancer::LoadBalancerController::default())
        .with(global_services::Mirror::default())
        .with(enlist::Enlist::default())
}
