//! `endpoint-slices`: EndpointSlices for each Service that has a selector.

use std::time::Duration;

use super::FAMILY;
use super::backends::{backends, delay_in_dropping, hostname, ports_on, queue_services_of_pod};
use super::packing::{self, Desired, HEADLESS_LABEL, Packer, Shape};
use crate::engine::{Context, Output, Plan, Queue, Reconciler, Spec, Unknown, View};
use crate::object::views::{
    ENDPOINT_SLICES, Endpoint, EndpointConditions, EndpointSlice, Hint, Hints, NODES, PODS, Pod, SERVICES, Service,
    ZONE_LABEL,
};
use crate::object::{Key, Kind, Map, Set, Text, Typed};
use crate::reconcilers::marks::{SLICE_CONTROLLER, controller_manager};
use crate::store::{Change, Query};

const MAX_ENDPOINTS_PER_SLICE: usize = 100;

/// Nothing wakes the real controller for the pods of a deleted node until they are collected.
const UNTIL_POD_GC: Duration = Duration::from_secs(80);

/// Either of these, set to `auto`, asks for hints by each zone's share of the CPUs. The first wins.
const TOPOLOGY_ANNOTATIONS: [&str; 2] =
    ["service.kubernetes.io/topology-aware-hints", "service.kubernetes.io/topology-mode"];

#[derive(Clone)]
pub(super) struct SliceController;

impl Reconciler for SliceController {
    fn spec(&self) -> Spec {
        controller_manager("endpoint-slices", FAMILY)
            .reads(SERVICES)
            .reads(PODS)
            .reads_optional(NODES)
            .owns(Output::derived(ENDPOINT_SLICES, |slice| packing::is_managed_by(slice, SLICE_CONTROLLER)))
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        match change.key().kind() {
            Kind::POD => queue_services_of_pod(change, view, queue),
            Kind::ENDPOINT_SLICE => packing::queue_source_of_slice(change, SLICE_CONTROLLER, Kind::SERVICE, queue),
            // The real controller retries a pod whose node it lacks. No other change to a node wakes it.
            Kind::NODE if change.before().is_none() => {
                let pods = view.seen(PODS, Query::OnNode(change.key().name()));
                let services = pods.into_iter().flat_map(|pod| view.seen(SERVICES, Query::Selecting(pod)));
                queue.extend(services.map(|service| service.key().clone()));
            }
            Kind::NODE => {}
            _ => queue.add(change.key().clone()),
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        // Slices would be made twice, or for a Service that has gone, and live pods would be unpublished.
        cx.caught_up([Kind::ENDPOINT_SLICE, Kind::SERVICE, Kind::POD, Kind::NODE])?;
        // The garbage collector removes a deleted Service's slices.
        let Some(service) = cx.get(SERVICES, key)? else { return Ok(Plan::none()) };
        let Some(selector) = service.pod_selector() else { return Ok(Plan::none()) };
        let existing = packing::slices_of(key, SLICE_CONTROLLER, cx)?;
        let mut desired = desired(service, &backends(service, selector, cx)?, cx)?;
        keep_what_cannot_be_derived(&mut desired, service, &existing, cx)?;

        let mut labels = service.labels().without(&[HEADLESS_LABEL]);
        if service.is_headless() {
            labels.insert(HEADLESS_LABEL, "");
        }
        let packer = Packer::new(service.object(), labels, SLICE_CONTROLLER, MAX_ENDPOINTS_PER_SLICE);
        let writes = packer.writes(&existing, &desired);
        if writes.is_empty() {
            return Ok(Plan::none());
        }
        let published = || existing.iter().flat_map(|slice| &slice.endpoints);
        let is_gone =
            |node: &Text| !node.is_empty() && cx.object(&key.sibling(NODES, node)).is_ok_and(|node| node.is_none());
        let nodes: Set<&Text> = published().map(|endpoint| &endpoint.node_name).collect();
        let has_lost_node = nodes.into_iter().any(is_gone);
        Ok(Plan::none()
            .and(writes)
            .within(delay_in_dropping(published().flat_map(|endpoint| &endpoint.target_ref), key, cx))
            .within(if has_lost_node { UNTIL_POD_GC } else { Duration::ZERO }))
    }
}

fn desired(service: Typed<'_, Service>, pods: &[Typed<'_, Pod>], view: &View<'_>) -> Result<Desired, Unknown> {
    let families = service.families();
    let mut desired = Desired::new();
    let mut zones: Map<&str, Option<Text>> = Map::default();
    for &pod in pods {
        let node = pod.view().spec.node_name.as_str();
        if !zones.contains_key(node) {
            zones.insert(node, zone_of(&pod.key().sibling(NODES, node), view)?);
        }
        // A pod whose node is gone is about to be collected.
        let Some(zone) = zones[node].clone().or_else(|| service.spec.publish_not_ready_addresses.then(Text::default))
        else {
            continue;
        };
        for (&family, ip) in families.iter().filter_map(|family| Some((family, pod.ip(*family)?))) {
            let shape = Shape::new(family, ports_on(&pod, &service));
            desired.entry(shape).or_default().push(endpoint(pod, ip, zone.clone(), service));
        }
    }
    // An empty slice tells "no endpoints" from "not reconciled yet".
    for family in families {
        if !desired.keys().any(|shape| shape.family() == family) {
            desired.insert(Shape::new(family, []), Vec::new());
        }
    }
    Ok(desired)
}

/// The node's zone, empty if it has none or nodes are not recorded; `None` if the node is gone.
fn zone_of(node: &Key, view: &View<'_>) -> Result<Option<Text>, Unknown> {
    if !view.is_recorded(NODES) {
        return Ok(Some(Text::default()));
    }
    Ok(view.object(node)?.map(|node| node.labels().get(ZONE_LABEL).unwrap_or_default().into()))
}

fn endpoint(pod: Typed<'_, Pod>, ip: &Text, zone: Text, service: Typed<'_, Service>) -> Endpoint {
    let (serving, terminating) = (pod.is_ready(), pod.meta().is_terminating());
    let ready = service.spec.publish_not_ready_addresses || (serving && !terminating);
    let mut endpoint = Endpoint {
        addresses: vec![ip.clone()],
        conditions: EndpointConditions { ready: Some(ready), serving: Some(serving), terminating: Some(terminating) },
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

/// Takes zones from the existing slices when nodes are not recorded, and hints when they go by CPU share.
fn keep_what_cannot_be_derived(
    desired: &mut Desired,
    service: Typed<'_, Service>,
    existing: &[Typed<'_, EndpointSlice>],
    view: &View<'_>,
) -> Result<(), Unknown> {
    let annotations = service.object().annotations()?;
    let hints_by_cpu =
        matches!(TOPOLOGY_ANNOTATIONS.iter().find_map(|name| annotations.get(name)), Some("auto" | "Auto"));
    let lacks_zones = !view.is_recorded(NODES);
    if !hints_by_cpu && !lacks_zones {
        return Ok(());
    }
    let published = existing.iter().flat_map(|slice| &slice.view().endpoints);
    let published: Map<_, &Endpoint> = published.map(|endpoint| (&endpoint.addresses, endpoint)).collect();
    for endpoint in desired.values_mut().flatten() {
        let published = published.get(&endpoint.addresses);
        if lacks_zones {
            endpoint.zone = published.map(|published| published.zone.clone()).unwrap_or_default();
        }
        endpoint.hints = if hints_by_cpu {
            published.and_then(|published| published.hints.clone())
        } else {
            hints(endpoint, &service)
        };
    }
    Ok(())
}
