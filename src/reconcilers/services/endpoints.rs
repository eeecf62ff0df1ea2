//! `endpoints`: one Endpoints object for each Service that has a selector.

use serde_json::json;

use super::FAMILY;
use super::backends::{backends, delay_in_dropping, hostname, ports_on, queue_services_of_pod};
use super::packing::HEADLESS_LABEL;
use super::subsets::{self, Routes};
use crate::api::{Field, Write};
use crate::engine::{Context, Output, Plan, Queue, Reconciler, Spec, Unknown, View};
use crate::object::tree::annotation;
use crate::object::views::{Address, ENDPOINTS, PODS, Pod, SERVICES, Service};
use crate::object::{Key, Kind, Labels, Typed};
use crate::reconcilers::marks::{ENDPOINTS_MANAGER, controller_manager, is_controller_endpoints};
use crate::store::Change;

const MAX_ADDRESSES: usize = 1000;
const OVER_CAPACITY: &str = "endpoints.kubernetes.io/over-capacity";

#[derive(Clone)]
pub(super) struct EndpointsController;

impl Reconciler for EndpointsController {
    fn spec(&self) -> Spec {
        controller_manager("endpoints", FAMILY)
            .reads(SERVICES)
            .reads(PODS)
            .owns(Output::derived(ENDPOINTS, is_controller_endpoints))
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        match change.key().kind() {
            Kind::POD => queue_services_of_pod(change, view, queue),
            // The real controller restores Endpoints that are deleted, but not ones that are edited.
            Kind::ENDPOINTS if change.after().is_some() => {
                let service = change.key().namesake(SERVICES);
                // Its own Endpoints may have lost their Service while it was down.
                if change.object().labels().get(ENDPOINTS_MANAGER.0) == Some(ENDPOINTS_MANAGER.1)
                    && view.peek(&service).is_none()
                {
                    queue.add_if_driving(service.clone());
                }
                queue.recheck(service);
            }
            _ => queue.add(change.key().namesake(SERVICES)),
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

        let routes = routes(service, &backends(service, selector, cx)?);
        let mut subsets = routes.subsets();
        let truncated = subsets::truncate(&mut subsets, MAX_ADDRESSES).then_some("truncated");

        if let Some(current) = current {
            let published = Routes::of(&current.subsets);
            // Which addresses fit under the cap is the controller's to choose.
            let is_fair_choice =
                || routes.includes(&published) && subsets::count(&current.subsets) == subsets::count(&subsets);
            // Old Endpoints had no labels, and the two of the controller's own came later still.
            let copied = |labels: &Labels| labels.without(&[HEADLESS_LABEL, ENDPOINTS_MANAGER.0]);
            if (if truncated.is_some() { is_fair_choice() } else { published == routes })
                && (current.object().is_old() || copied(current.labels()) == copied(service.labels()))
                && current.object().annotations()?.get(OVER_CAPACITY) == truncated
            {
                return Ok(Plan::none());
            }
        }
        let fields = [
            Field::new("/subsets", subsets),
            Field::new("/metadata/labels", labels(service)),
            Field::new(annotation(OVER_CAPACITY), truncated),
        ];
        let Some(current) = current else {
            return Ok(Write::create(&key.namesake(ENDPOINTS), Field::set_all(&fields, json!({}))).into());
        };
        let published =
            current.subsets.iter().flat_map(|subset| &subset.addresses).flat_map(|address| &address.target_ref);
        Ok(Plan::from(Write::set(current.object(), fields)).within(delay_in_dropping(published, key, cx)))
    }
}

fn routes(service: Typed<'_, Service>, pods: &[Typed<'_, Pod>]) -> Routes {
    let family = service.families()[0];
    let publishes_all = service.spec.publish_not_ready_addresses;
    let mut routes = Routes::default();
    for pod in pods.iter().filter(|pod| publishes_all || !pod.meta().is_terminating()) {
        let Some(ip) = pod.ip(family) else { continue };
        let address = Address {
            ip: ip.clone(),
            hostname: hostname(pod, service),
            node_name: pod.spec.node_name.clone(),
            target_ref: Some(pod.object().into()),
        };
        let portless = (service.spec.ports.is_empty() && service.is_headless()).then_some(None);
        for port in ports_on(pod, &service).map(Some).chain(portless) {
            routes.add(port, address.clone(), publishes_all || pod.is_ready());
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
