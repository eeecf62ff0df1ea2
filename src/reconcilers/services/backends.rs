//! Which pods stand behind a Service, as both of its controllers see it.

use std::time::Duration;

use crate::api::Write;
use crate::engine::{Plan, Queue, Setting, Unknown, View};
use crate::object::views::{PODS, Phase, Pod, Port, SERVICES, Service, TargetRef};
use crate::object::{Key, Object, Selector, Text, Typed};
use crate::reconcilers::features::{Feature, Features};
use crate::store::{Change, Query};

/// How long a controller gathers changes before it writes. Its flags end in `-updates-batch-period`.
#[derive(Clone, Default)]
pub(super) struct BatchPeriod(Duration);

impl BatchPeriod {
    const KEY: &str = "updatesBatchPeriod";

    pub fn setting(&mut self) -> Setting<'_> {
        Setting::duration(Self::KEY, &mut self.0)
    }

    pub fn plan(&self, writes: Vec<Write>) -> Plan {
        let plan = Plan::none().and(writes);
        if self.0.is_zero() { plan } else { plan.within(self.0).assuming(Self::KEY, self.0) }
    }
}

/// The pods that `selector` picks and that have an address.
pub(super) fn backends<'a>(
    service: Typed<'_, Service>,
    selector: &Selector,
    view: &View<'a>,
) -> Result<Vec<Typed<'a, Pod>>, Unknown> {
    let mut pods = view.list(PODS, Query::Matching(service.key().namespace(), selector))?;
    pods.retain(|pod| pod.ips().next().is_some());
    Ok(pods)
}

/// Whether the pod is left out because it will never take traffic again.
pub(super) fn has_ended(pod: &Pod, features: Features) -> bool {
    match pod.spec.restart_policy.as_str() {
        _ if features.may_have(Feature::FinishedPodsDropped) => pod.is_finished(),
        "Never" => pod.is_finished(),
        "OnFailure" => pod.status.phase == Phase::Succeeded,
        _ => false,
    }
}

/// Whether `feature` makes a difference to how any of these pods is published.
pub(super) fn bears_on(feature: Feature, pods: &[Typed<'_, Pod>]) -> bool {
    match feature {
        Feature::FinishedPodsDropped => pods.iter().any(|pod| pod.is_finished()),
        Feature::SidecarPorts => pods.iter().any(|pod| pod.sidecars().any(|sidecar| !sidecar.ports.is_empty())),
        _ => false,
    }
}

/// The Service's ports as they lead to `pod`. One that names a port which the pod lacks is left out.
pub(super) fn ports_on<'a>(pod: &'a Pod, service: &'a Service, features: Features) -> impl Iterator<Item = Port> + 'a {
    service.spec.ports.iter().filter_map(move |port| {
        let sidecars = pod.sidecars().filter(|_| features.may_have(Feature::SidecarPorts));
        let number = port.target_among(pod.spec.containers.iter().chain(sidecars))?;
        Some(Port {
            name: port.name.clone(),
            port: Some(number),
            protocol: port.protocol,
            app_protocol: port.app_protocol.clone(),
        })
    })
}

/// A pod gets a DNS name only under the Service that is its subdomain.
pub(super) fn hostname(pod: &Pod, service: Typed<'_, Service>) -> Text {
    if pod.spec.subdomain == service.name() { pod.spec.hostname.clone() } else { Text::default() }
}

/// Whether one of the published `targets`, each given with its readiness, is a pod that has finished and kept that
/// readiness. The real controllers do not notice, and go on publishing it. See [`queue_services_of_pod`].
pub(super) fn has_finished_unnoticed<'a>(
    mut targets: impl Iterator<Item = (&'a TargetRef, bool)>,
    pods: &[Typed<'_, Pod>],
    service: &Service,
) -> bool {
    let finished: Vec<_> = pods.iter().filter(|pod| pod.is_finished() && !pod.meta().is_terminating()).collect();
    !finished.is_empty()
        && targets.any(|(target, ready)| {
            let found = finished.binary_search_by_key(&&*target.name, |pod| pod.name()).map(|index| finished[index]);
            found.is_ok_and(|pod| pod.is_ready() == ready || service.spec.publish_not_ready_addresses)
        })
}

/// Queues the Services that a pod's change bears on, and tells `woken` of those for which it wakes the real controllers.
///
/// They react to readiness, addresses and deletion. A new label wakes only the Services that the pod joins or leaves, and
/// a new phase none.
pub(super) fn queue_services_of_pod(
    change: &Change,
    view: &View<'_>,
    queue: &mut Queue<'_>,
    mut woken: impl FnMut(&Key),
) {
    let affects_traffic = change.object().meta().is_terminating() || change.alters(traffic_state);
    let relabelled = change.relabelled();
    if !affects_traffic && relabelled.is_none() && !change.alters(|pod| pod.view().is_ok_and(Pod::is_finished)) {
        return;
    }
    let selecting = view.seen(SERVICES, Query::Selecting(change.object()));
    let earlier = relabelled.map(|pod| view.seen(SERVICES, Query::Selecting(pod)));
    let is_among = |services: &[&Object], key| services.binary_search_by_key(&key, |service| service.key()).is_ok();
    for service in earlier.iter().flatten().chain(&selecting).map(|service| service.key()) {
        let joins_or_leaves =
            earlier.as_ref().is_some_and(|was| is_among(was, service) != is_among(&selecting, service));
        if affects_traffic || joins_or_leaves {
            woken(service);
            queue.add(service.clone());
        } else {
            queue.recheck(service.clone());
        }
    }
}

fn traffic_state(pod: &Object) -> Option<(bool, Vec<&Text>, &Text, &Text)> {
    let pod: &Pod = pod.view().ok()?;
    Some((pod.is_ready(), pod.ips().collect(), &pod.spec.hostname, &pod.spec.subdomain))
}
