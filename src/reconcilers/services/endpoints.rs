//! `endpoints`: one Endpoints object for each Service that has a selector.

use std::time::Duration;

use serde_json::json;

use super::FAMILY;
use super::backends::{
    BatchPeriod, backends, bears_on, has_ended, has_finished_unnoticed, hostname, ports_on, queue_services_of_pod,
};
use super::packing::HEADLESS_LABEL;
use super::subsets::{self, Routes};
use crate::api::{Field, Write};
use crate::engine::{Context, Output, Plan, Queue, Reconciler, Setting, Spec, Unknown, View};
use crate::object::tree::annotation;
use crate::object::views::{Address, ENDPOINTS, Endpoints, PODS, Pod, SERVICES, Service, Subset, TargetRef};
use crate::object::{Key, Kind, Labels, Set, Typed};
use crate::reconcilers::features::{Feature, Features};
use crate::reconcilers::marks::{
    ENDPOINTS_MANAGER, controller_manager, field_managers, is_controller_endpoints, is_controller_manager,
};
use crate::store::Change;

const MAX_ADDRESSES: usize = 1000;
const OVER_CAPACITY: &str = "endpoints.kubernetes.io/over-capacity";

/// What `publishNotReadyAddresses` was before it became a field.
const TOLERATE_UNREADY: &str = "service.alpha.kubernetes.io/tolerate-unready-endpoints";

#[derive(Clone, Default)]
pub(super) struct EndpointsController {
    batch_period: BatchPeriod,
    /// The Services for which anything has happened since the first list.
    active: Set<Key>,
}

impl Reconciler for EndpointsController {
    fn spec(&self) -> Spec {
        controller_manager("endpoints", FAMILY)
            .keeps_namespaces_apart()
            .reads(SERVICES)
            .reads(PODS)
            .owns(Output::derived(ENDPOINTS, is_controller_endpoints))
    }

    fn settings(&mut self) -> Vec<Setting<'_>> {
        vec![self.batch_period.setting()]
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        let key = change.key();
        let is_listed = change.before().is_none() && !view.has_listed(key.kind(), key.namespace());
        let mut note_active = |service: &Key| {
            if !is_listed && !self.active.contains(service) {
                self.active.insert(service.clone());
            }
        };
        match key.kind() {
            Kind::POD => queue_services_of_pod(change, view, queue, note_active),
            // The real controller restores Endpoints that are deleted, but not ones that are edited.
            Kind::ENDPOINTS if change.after().is_some() => {
                let service = key.namesake(SERVICES);
                // Its own Endpoints may have lost their Service while it was down.
                if change.object().labels().get(ENDPOINTS_MANAGER.0) == Some(ENDPOINTS_MANAGER.1)
                    && view.peek(&service).is_none()
                {
                    queue.add_if_driving(service.clone());
                }
                if change.before().is_some() {
                    note_active(&service);
                }
                queue.recheck(service);
            }
            _ => {
                let service = key.namesake(SERVICES);
                if view.peek(&service).is_some() {
                    note_active(&service);
                } else {
                    self.active.swap_remove(&service);
                }
                queue.add(service);
            }
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        // Old Endpoints would hide a write that is due, and old Services or pods would unpublish live ones.
        cx.caught_up([Kind::ENDPOINTS, Kind::SERVICE, Kind::POD])?;
        let current = cx.get(ENDPOINTS, key)?;
        let Some(service) = cx.get(SERVICES, key)? else {
            let leftover = current.map(Typed::object).filter(|current| is_controller_endpoints(current));
            return Ok(leftover.map(Write::delete).into_iter().collect());
        };
        let Some(selector) = service.pod_selector() else { return Ok(Plan::none()) };
        let pods = backends(service, selector, cx)?;

        let matters = |feature| match feature {
            Feature::EndpointsCap => pods.len() * service.spec.ports.len().max(1) > MAX_ADDRESSES,
            Feature::UnreadyAnnotationIgnored => tolerates_unready(service).is_some(),
            _ => bears_on(feature, &pods),
        };
        let features = Features::of(cx);
        let writes = features.fewest_writes(matters, |features| write(service, &pods, current, features))?;
        let Some(current) = current.filter(|_| cx.is_shadow() && !writes.is_empty()) else {
            return Ok(self.batch_period.plan(writes));
        };
        let may_be_an_old_edit =
            !self.active.contains(key) && !looks_outdated(current, &routes(service, &pods, features));
        let is_controller_unwoken =
            may_be_an_old_edit || has_finished_unnoticed(targets(&current.subsets), &pods, &service);
        Ok(self.batch_period.plan(writes).within(if is_controller_unwoken { Duration::MAX } else { Duration::ZERO }))
    }
}

/// The write that is due, if any.
fn write(
    service: Typed<'_, Service>,
    pods: &[Typed<'_, Pod>],
    current: Option<Typed<'_, Endpoints>>,
    features: Features,
) -> Result<Vec<Write>, Unknown> {
    let routes = routes(service, pods, features);
    let is_capped = features.may_have(Feature::EndpointsCap);
    let mut cut = (is_capped && routes.len() > MAX_ADDRESSES).then(|| routes.subsets());
    cut.take_if(|subsets| !subsets::truncate(subsets, MAX_ADDRESSES));
    let truncated = cut.is_some().then_some("truncated");

    if let Some(current) = current {
        let published = Routes::of(&current.subsets);
        // Which addresses fit under the cap is the controller's to choose.
        let is_fair_choice =
            |cut: &Vec<Subset>| routes.includes(&published) && subsets::count(&current.subsets) == subsets::count(cut);
        // Old Endpoints had no labels, and the two of the controller's own came later still.
        let copied = |labels: &Labels| labels.without(&[HEADLESS_LABEL, ENDPOINTS_MANAGER.0]);
        if cut.as_ref().map_or_else(|| published == routes, is_fair_choice)
            && (current.object().predates_endpoints_labels() || copied(current.labels()) == copied(service.labels()))
            && (!is_capped || current.object().annotations()?.get(OVER_CAPACITY) == truncated)
        {
            return Ok(Vec::new());
        }
    }
    let fields = [
        Field::new("/subsets", cut.unwrap_or_else(|| routes.subsets())),
        Field::new("/metadata/labels", labels(service)),
        Field::new(annotation(OVER_CAPACITY), truncated),
    ];
    Ok(vec![match current {
        Some(current) => Write::set(current.object(), fields),
        None => Write::create(&service.key().namesake(ENDPOINTS), Field::set_all(&fields, json!({}))),
    }])
}

/// Whether `current` is what the controller once wrote for other pods. If not, it may have been edited, which wakes nobody.
fn looks_outdated(current: Typed<'_, Endpoints>, wanted: &Routes) -> bool {
    let mut addresses = current.subsets.iter().flat_map(Subset::all_addresses);
    addresses.all(|(address, _)| address.target_ref.is_some())
        && field_managers(&current.object().text()).all(is_controller_manager)
        && targets(&current.subsets).collect::<Set<_>>() != targets(&wanted.subsets()).collect::<Set<_>>()
}

/// The pods that `subsets` list, and whether as ready.
fn targets(subsets: &[Subset]) -> impl Iterator<Item = (&TargetRef, bool)> {
    let addresses = subsets.iter().flat_map(Subset::all_addresses);
    addresses.filter_map(|(address, ready)| Some((address.target_ref.as_ref()?, ready)))
}

/// The annotation's value, as Go reads a boolean.
fn tolerates_unready(service: Typed<'_, Service>) -> Option<bool> {
    match service.object().annotations().ok()?.get(TOLERATE_UNREADY)? {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

fn routes(service: Typed<'_, Service>, pods: &[Typed<'_, Pod>], features: Features) -> Routes {
    let family = service.families()[0];
    let annotated =
        if features.may_have(Feature::UnreadyAnnotationIgnored) { None } else { tolerates_unready(service) };
    let publishes_all = annotated.unwrap_or(service.spec.publish_not_ready_addresses);
    let mut routes = Routes::default();
    for pod in pods.iter().filter(|pod| publishes_all || !pod.meta().is_terminating()) {
        let ready = publishes_all || pod.is_ready();
        // Old versions asked whether a pod had ended only before listing it as not ready.
        let is_left_out = has_ended(pod, features) && (!ready || features.may_have(Feature::FinishedPodsDropped));
        let Some(ip) = pod.ip(family).filter(|_| !is_left_out) else { continue };
        let address = Address {
            ip: ip.clone(),
            hostname: hostname(pod, service),
            node_name: pod.spec.node_name.clone(),
            target_ref: Some(pod.object().into()),
        };
        let portless = (service.spec.ports.is_empty() && service.is_headless()).then_some(None);
        for port in ports_on(pod, &service, features).map(Some).chain(portless) {
            routes.add(port, address.clone(), ready);
        }
    }
    routes
}

fn labels(service: Typed<'_, Service>) -> Labels {
    let mut labels = service.labels().without(&[HEADLESS_LABEL]);
    labels.insert(ENDPOINTS_MANAGER.0, ENDPOINTS_MANAGER.1);
    if service.is_headless() {
        labels.insert(HEADLESS_LABEL, "");
    }
    labels
}
