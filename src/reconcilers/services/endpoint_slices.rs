//! `endpoint-slices`: EndpointSlices for each Service that has a selector.

use std::num::NonZeroUsize;
use std::time::Duration;

use super::FAMILY;
use super::backends::{
    BatchPeriod, backends, bears_on, has_ended, has_finished_unnoticed, hostname, ports_on, queue_services_of_pod,
};
use super::packing::{self, Desired, HEADLESS_LABEL, Packer, Shape};
use crate::engine::{Context, Output, Plan, Queue, Reconciler, Setting, Spec, Unknown, View};
use crate::object::views::{
    ENDPOINT_SLICES, Endpoint, EndpointConditions, EndpointSlice, Hint, Hints, NODES, PODS, Pod, SERVICES, Service,
    ZONE_LABEL,
};
use crate::object::{Key, Kind, Map, Set, Text, Typed};
use crate::reconcilers::features::{Feature, Features};
use crate::reconcilers::marks::{SLICE_CONTROLLER, controller_manager};
use crate::store::{Change, Query};

const MAX_ENDPOINTS_PER_SLICE: NonZeroUsize = NonZeroUsize::new(100).unwrap();

/// Nothing wakes the real controller for the pods of a deleted node until they are collected.
const UNTIL_POD_GC: Duration = Duration::from_secs(80);

/// Either of these, set to `auto`, asks for hints by each zone's share of the CPUs. The first wins.
const TOPOLOGY_ANNOTATIONS: [&str; 2] =
    ["service.kubernetes.io/topology-aware-hints", "service.kubernetes.io/topology-mode"];

#[derive(Clone)]
pub(super) struct SliceController {
    batch_period: BatchPeriod,
    max_endpoints: NonZeroUsize,
}

impl Default for SliceController {
    fn default() -> Self {
        Self { batch_period: BatchPeriod::default(), max_endpoints: MAX_ENDPOINTS_PER_SLICE }
    }
}

impl Reconciler for SliceController {
    fn spec(&self) -> Spec {
        controller_manager("endpoint-slices", FAMILY)
            .keeps_namespaces_apart()
            .reads(SERVICES)
            .reads(PODS)
            .reads_optional(NODES)
            .owns(Output::derived(ENDPOINT_SLICES, |slice| packing::is_managed_by(slice, SLICE_CONTROLLER)))
            .watches(ENDPOINT_SLICES, |slice, _| packing::source_of(slice, SLICE_CONTROLLER, Kind::SERVICE))
    }

    fn settings(&mut self) -> Vec<Setting<'_>> {
        vec![self.batch_period.setting(), Setting::new("maxEndpointsPerSlice", &mut self.max_endpoints)]
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        match change.key().kind() {
            Kind::POD => queue_services_of_pod(change, view, queue, |_| {}),
            // The real controller retries a pod whose node it lacks. No other change to a node wakes it.
            Kind::NODE if change.before().is_none() => {
                let pods = view.seen(PODS, Query::OnNode(change.key().name()));
                let services = pods.into_iter().flat_map(|pod| view.seen(SERVICES, Query::Selecting(pod)));
                queue.extend(services.map(|service| service.key().clone()));
            }
            Kind::NODE => {}
            _ => queue.add_declared(view),
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        // Slices would be made twice, or for a Service that has gone, and live pods would be unpublished.
        cx.caught_up([Kind::ENDPOINT_SLICE, Kind::SERVICE, Kind::POD, Kind::NODE])?;
        // The garbage collector removes a deleted Service's slices.
        let Some(service) = cx.get(SERVICES, key)? else { return Ok(Plan::none()) };
        let Some(selector) = service.pod_selector() else { return Ok(Plan::none()) };
        let existing = packing::slices_of(key, SLICE_CONTROLLER, cx)?;
        let pods = backends(service, selector, cx)?;
        let zones = zones(&pods, &existing, cx)?;
        let published = || existing.iter().flat_map(|slice| &slice.view().endpoints);

        let matters = |feature| match feature {
            Feature::SliceMetadata => true,
            Feature::TerminatingEndpoints => {
                published().any(|endpoint| endpoint.conditions.serving.is_none())
                    || pods.iter().any(|pod| pod.meta().is_terminating())
            }
            _ => bears_on(feature, &pods),
        };
        let features = Features::of(cx);
        let writes = features.fewest_writes(matters, |features| {
            let mut desired = desired(service, &pods, &zones, features);
            keep_hints_by_cpu(&mut desired, service, &existing)?;
            let mut labels = service.labels().without(&[HEADLESS_LABEL]);
            if service.is_headless() {
                labels.insert(HEADLESS_LABEL, "");
            }
            let packer = Packer::new(service.object(), labels, SLICE_CONTROLLER, self.max_endpoints.get(), features);
            Ok(packer.writes(&existing, &desired))
        })?;
        if writes.is_empty() || !cx.is_shadow() {
            return Ok(self.batch_period.plan(writes));
        }

        let is_gone =
            |node: &Text| !node.is_empty() && cx.object(&key.sibling(NODES, node)).is_ok_and(|node| node.is_none());
        let nodes: Set<&Text> = published().map(|endpoint| &endpoint.node_name).collect();
        let is_held_up = features.may_lack(Feature::MissingNodesSkipped) && zones.values().any(Option::is_none);
        let targets = published()
            .filter_map(|endpoint| Some((endpoint.target_ref.as_ref()?, endpoint.conditions.ready != Some(false))));
        let delay = if has_finished_unnoticed(targets, &pods, &service) {
            Duration::MAX
        } else if is_held_up || nodes.into_iter().any(is_gone) {
            UNTIL_POD_GC
        } else {
            Duration::ZERO
        };
        Ok(self.batch_period.plan(writes).within(delay))
    }
}

/// The zone of each node, by its name. It is empty if the node has none, and `None` if the node is gone.
type Zones<'a> = Map<&'a str, Option<Text>>;

fn zones<'a>(
    pods: &[Typed<'a, Pod>],
    existing: &[Typed<'_, EndpointSlice>],
    cx: &Context<'_>,
) -> Result<Zones<'a>, Unknown> {
    let mut zones = Zones::default();
    for pod in pods {
        let node = pod.view().spec.node_name.as_str();
        if !zones.contains_key(node) {
            zones.insert(node, zone_of(&pod.key().sibling(NODES, node), cx)?);
        }
    }
    // A node's new label does not wake the real controller, so the zone that it published may be the node's last.
    if cx.is_shadow() || !cx.is_recorded(NODES) {
        for endpoint in existing.iter().flat_map(|slice| &slice.endpoints) {
            if let Some(Some(zone)) = zones.get_mut(endpoint.node_name.as_str()) {
                zone.clone_from(&endpoint.zone);
            }
        }
    }
    Ok(zones)
}

fn zone_of(node: &Key, view: &View<'_>) -> Result<Option<Text>, Unknown> {
    if !view.is_recorded(NODES) {
        return Ok(Some(Text::default()));
    }
    Ok(view.object(node)?.map(|node| node.labels().get(ZONE_LABEL).unwrap_or_default().into()))
}

fn desired(service: Typed<'_, Service>, pods: &[Typed<'_, Pod>], zones: &Zones<'_>, features: Features) -> Desired {
    let families = service.families();
    let publishes_all = service.spec.publish_not_ready_addresses;
    let lists_terminating = publishes_all || features.may_have(Feature::TerminatingEndpoints);
    let mut desired = Desired::new();
    for &pod in pods {
        if has_ended(&pod, features) || (pod.meta().is_terminating() && !lists_terminating) {
            continue;
        }
        // A pod whose node is gone is about to be collected.
        let Some(zone) = zones[pod.spec.node_name.as_str()].clone().or_else(|| publishes_all.then(Text::default))
        else {
            continue;
        };
        for (&family, ip) in families.iter().filter_map(|family| Some((family, pod.ip(*family)?))) {
            let shape = Shape::new(family, ports_on(&pod, &service, features));
            desired.entry(shape).or_default().push(endpoint(pod, ip, zone.clone(), service, features));
        }
    }
    // An empty slice tells "no endpoints" from "not reconciled yet".
    for family in families {
        if !desired.keys().any(|shape| shape.family() == family) {
            desired.insert(Shape::new(family, []), Vec::new());
        }
    }
    desired
}

fn endpoint(pod: Typed<'_, Pod>, ip: &Text, zone: Text, service: Typed<'_, Service>, features: Features) -> Endpoint {
    let (serving, terminating) = (pod.is_ready(), pod.meta().is_terminating());
    let ready = service.spec.publish_not_ready_addresses || (serving && !terminating);
    let newer = |condition| features.may_have(Feature::TerminatingEndpoints).then_some(condition);
    let mut endpoint = Endpoint {
        addresses: vec![ip.clone()],
        conditions: EndpointConditions { ready: Some(ready), serving: newer(serving), terminating: newer(terminating) },
        hostname: hostname(&pod, service),
        node_name: pod.spec.node_name.clone(),
        zone,
        target_ref: Some(pod.object().into()),
        hints: None,
    };
    endpoint.hints = hints(&endpoint, &service);
    endpoint
}

fn hints(endpoint: &Endpoint, service: &Service) -> Option<Hints> {
    let hint = |name: &Text| if name.is_empty() { Vec::new() } else { vec![Hint { name: name.clone() }] };
    let hints = match service.spec.traffic_distribution.as_str() {
        "PreferClose" | "PreferSameZone" => Hints { for_zones: hint(&endpoint.zone), for_nodes: Vec::new() },
        "PreferSameNode" => Hints { for_zones: hint(&endpoint.zone), for_nodes: hint(&endpoint.node_name) },
        _ => return None,
    };
    (endpoint.conditions.ready == Some(true) && hints != Hints::default()).then_some(hints)
}

/// Takes hints from the existing slices when they go by CPU share.
fn keep_hints_by_cpu(
    desired: &mut Desired,
    service: Typed<'_, Service>,
    existing: &[Typed<'_, EndpointSlice>],
) -> Result<(), Unknown> {
    let annotations = service.object().annotations()?;
    if let Some("auto" | "Auto") = TOPOLOGY_ANNOTATIONS.iter().find_map(|name| annotations.get(name)) {
        let published = existing.iter().flat_map(|slice| &slice.view().endpoints);
        let published: Map<_, &Endpoint> = published.map(|endpoint| (&endpoint.addresses, endpoint)).collect();
        for endpoint in desired.values_mut().flatten() {
            endpoint.hints = published.get(&endpoint.addresses).and_then(|published| published.hints.clone());
        }
    }
    Ok(())
}
