//! `slice-mirroring`: EndpointSlices for the hand-made Endpoints of a Service without a selector.

use super::FAMILY;
use super::packing::{self, Desired, Packer, Shape};
use super::subsets::Routes;
use crate::api::Write;
use crate::engine::{Context, Output, Plan, Queue, Reconciler, Spec, Unknown, View};
use crate::object::tree::LAST_APPLIED;
use crate::object::views::{
    AddressType, ENDPOINT_SLICES, ENDPOINTS, Endpoint, EndpointConditions, Endpoints, SERVICES,
};
use crate::object::{Key, Kind, Object};
use crate::reconcilers::marks::{MIRRORING_CONTROLLER, controller_manager};
use crate::store::Change;

/// The most addresses that are mirrored from one subset, and the size of a slice.
const MAX_ENDPOINTS_PER_SUBSET: usize = 1000;

const UNCOPIED_ANNOTATIONS: [&str; 2] = ["endpoints.kubernetes.io/last-change-trigger-time", LAST_APPLIED];

#[derive(Clone)]
pub(super) struct MirroringController;

impl Reconciler for MirroringController {
    fn spec(&self) -> Spec {
        controller_manager("slice-mirroring", FAMILY)
            .reads(ENDPOINTS)
            .reads(SERVICES)
            .owns(Output::derived(ENDPOINT_SLICES, |slice| packing::is_managed_by(slice, MIRRORING_CONTROLLER)))
    }

    fn observe(&mut self, change: &Change, _view: &View<'_>, queue: &mut Queue<'_>) {
        match change.key().kind() {
            Kind::ENDPOINT_SLICE => {
                packing::queue_source_of_slice(change, MIRRORING_CONTROLLER, Kind::ENDPOINTS, queue)
            }
            _ => queue.add(change.key().namesake(ENDPOINTS)),
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        // Slices would be made twice, or for Endpoints that have gone, as fast as they are collected.
        cx.caught_up([Kind::ENDPOINT_SLICE, Kind::SERVICE, Kind::ENDPOINTS])?;
        let existing = packing::slices_of(key, MIRRORING_CONTROLLER, cx)?;
        let is_manual = cx.get(SERVICES, key)?.is_some_and(|service| service.spec.selector.is_none());
        let source = if is_manual { cx.get(ENDPOINTS, key)? } else { None };
        let Some(source) = source.filter(|source| !opts_out(source.object())) else {
            return Ok(existing.iter().map(|slice| Write::delete(slice.object())).collect());
        };

        let mut packer =
            Packer::new(source.object(), source.labels().clone(), MIRRORING_CONTROLLER, MAX_ENDPOINTS_PER_SUBSET);
        packer.annotations = Some(source.object().annotations()?.without(&UNCOPIED_ANNOTATIONS));
        Ok(Plan::none().and(packer.writes(&existing, &desired(&source))))
    }
}

fn opts_out(endpoints: &Object) -> bool {
    let is_lock =
        endpoints.annotations().is_ok_and(|all| all.get("control-plane.alpha.kubernetes.io/leader").is_some());
    is_lock || endpoints.labels().get("endpointslice.kubernetes.io/skip-mirror") == Some("true")
}

fn desired(source: &Endpoints) -> Desired {
    let mut desired = Desired::new();
    for subset in Routes::of(&source.subsets).subsets() {
        for (address, ready) in subset.all_addresses().take(MAX_ENDPOINTS_PER_SUBSET) {
            let shape = Shape::new(AddressType::of(&address.ip), subset.ports.iter().cloned());
            desired.entry(shape).or_default().push(Endpoint {
                addresses: vec![address.ip.clone()],
                conditions: EndpointConditions { ready: Some(ready), ..EndpointConditions::default() },
                hostname: address.hostname.clone(),
                node_name: address.node_name.clone(),
                target_ref: address.target_ref.clone(),
                ..Endpoint::default()
            });
        }
    }
    desired
}
