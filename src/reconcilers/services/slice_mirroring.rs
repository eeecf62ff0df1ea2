//! `slice-mirroring`: EndpointSlices for the hand-made Endpoints of a Service without a selector.

use std::num::NonZeroUsize;

use super::FAMILY;
use super::backends::BatchPeriod;
use super::packing::{self, Desired, Packer, Shape};
use super::subsets::Routes;
use crate::api::Write;
use crate::engine::{Context, Output, Plan, Reconciler, Setting, Spec, Unknown};
use crate::object::tree::LAST_APPLIED;
use crate::object::views::{
    AddressType, ENDPOINT_SLICES, ENDPOINTS, Endpoint, EndpointConditions, Endpoints, SERVICES, Subset,
};
use crate::object::{Key, Kind, Map, Object};
use crate::reconcilers::features::{Feature, Features};
use crate::reconcilers::marks::{MIRRORING_CONTROLLER, controller_manager};

const MAX_ENDPOINTS_PER_SUBSET: NonZeroUsize = NonZeroUsize::new(1000).unwrap();
const MAX_ENDPOINTS_SETTING: &str = "maxEndpointsPerSubset";

const UNCOPIED_ANNOTATIONS: [&str; 2] = ["endpoints.kubernetes.io/last-change-trigger-time", LAST_APPLIED];

#[derive(Clone)]
pub(super) struct MirroringController {
    batch_period: BatchPeriod,
    /// The most addresses that are mirrored from one subset, and the size of a slice.
    max_endpoints: NonZeroUsize,
}

impl Default for MirroringController {
    fn default() -> Self {
        Self { batch_period: BatchPeriod::default(), max_endpoints: MAX_ENDPOINTS_PER_SUBSET }
    }
}

impl Reconciler for MirroringController {
    fn spec(&self) -> Spec {
        controller_manager("slice-mirroring", FAMILY)
            .reads(ENDPOINTS)
            .watches(SERVICES, |service, _| vec![service.key().namesake(ENDPOINTS)])
            .owns(Output::derived(ENDPOINT_SLICES, |slice| packing::is_managed_by(slice, MIRRORING_CONTROLLER)))
            .watches(ENDPOINT_SLICES, |slice, _| packing::source_of(slice, MIRRORING_CONTROLLER, Kind::ENDPOINTS))
    }

    fn settings(&mut self) -> Vec<Setting<'_>> {
        vec![self.batch_period.setting(), Setting::new(MAX_ENDPOINTS_SETTING, &mut self.max_endpoints)]
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        // Slices would be made twice, or for Endpoints that have gone, as fast as they are collected.
        cx.caught_up([Kind::ENDPOINT_SLICE, Kind::SERVICE, Kind::ENDPOINTS])?;
        let existing = packing::slices_of(key, MIRRORING_CONTROLLER, cx)?;
        let (service, features) = (cx.get(SERVICES, key)?, Features::of(cx));
        let has_selector = service.map(|service| service.spec.selector.is_some());
        if (existing.is_empty() && features.may_lack(Feature::Mirroring))
            || (has_selector == Some(true) && features.may_lack(Feature::MirrorCleanup))
            // Endpoints that are written by hand cannot be derived.
            || (has_selector == Some(false) && !cx.is_recorded(ENDPOINTS))
        {
            return Ok(Plan::none());
        }
        let source = if has_selector == Some(false) { cx.get(ENDPOINTS, key)? } else { None };
        let Some(source) = source.filter(|source| !opts_out(source.object())) else {
            return Ok(existing.iter().map(|slice| Write::delete(slice.object())).collect());
        };

        let (subsets, limit) = (repacked(&source), self.max_endpoints.get());
        let desired = desired(&subsets, limit);
        let writes = features.fewest_writes(
            |feature| feature == Feature::SliceMetadata,
            |features| {
                let mut packer =
                    Packer::new(source.object(), source.labels().clone(), MIRRORING_CONTROLLER, limit, features);
                packer.annotations = Some(source.object().annotations()?.without(&UNCOPIED_ANNOTATIONS));
                Ok(packer.writes(&existing, &desired))
            },
        )?;
        // A slice with fewer endpoints than a subset may be one that a lower limit has filled.
        let sizes = existing.iter().map(|slice| slice.endpoints.len());
        let may_be_cut =
            sizes.max().is_some_and(|most| subsets.iter().any(|subset| subset.all_addresses().count() > most));
        let plan = self.batch_period.plan(writes);
        Ok(if may_be_cut { plan.assuming(MAX_ENDPOINTS_SETTING, limit) } else { plan })
    }
}

fn opts_out(endpoints: &Object) -> bool {
    let is_lock =
        endpoints.annotations().is_ok_and(|all| all.get("control-plane.alpha.kubernetes.io/leader").is_some());
    is_lock || endpoints.labels().get("endpointslice.kubernetes.io/skip-mirror") == Some("true")
}

/// The subsets as the real controller repacks them: of two entries for one IP and target, the first stands for both.
fn repacked(source: &Endpoints) -> Vec<Subset> {
    let mut subsets = source.subsets.clone();
    let mut firsts = Map::default();
    for address in
        subsets.iter_mut().flat_map(|subset| subset.addresses.iter_mut().chain(&mut subset.not_ready_addresses))
    {
        let uid = address.target_ref.as_ref().map(|target| target.uid.clone()).unwrap_or_default();
        *address = firsts.entry((address.ip.clone(), uid)).or_insert_with(|| address.clone()).clone();
    }
    Routes::of(&subsets).subsets()
}

fn desired(subsets: &[Subset], max_endpoints: usize) -> Desired {
    let mut desired = Desired::new();
    for subset in subsets {
        for (address, ready) in subset.all_addresses().take(max_endpoints) {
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
