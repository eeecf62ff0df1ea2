//! Which pods stand behind a Service, as both of its controllers see it.

use std::time::Duration;

use crate::engine::{Queue, Unknown, View};
use crate::object::views::{PODS, Pod, Port, SERVICES, Service, TargetRef};
use crate::object::{Key, Object, Selector, Text, Typed};
use crate::store::{Change, Index, Query};

/// The pods that `selector` picks and that can take traffic, now or later.
pub(super) fn backends<'a>(
    service: Typed<'_, Service>,
    selector: &Selector,
    view: &View<'a>,
) -> Result<Vec<Typed<'a, Pod>>, Unknown> {
    let mut pods = view.list(PODS, Query::Matching(service.key().namespace(), selector))?;
    pods.retain(|pod| !pod.is_finished() && pod.ips().next().is_some());
    Ok(pods)
}

/// The Service's ports as they lead to `pod`. One that names a port which the pod lacks is left out.
pub(super) fn ports_on<'a>(pod: &'a Pod, service: &'a Service) -> impl Iterator<Item = Port> + 'a {
    service.spec.ports.iter().filter_map(|port| {
        let number = pod.target_of(port)?;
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

/// How long the real controllers may go on publishing `targets` that we would drop: for good, if
/// one is a pod whose change they do not react to. See [`queue_services_of_pod`].
pub(super) fn delay_in_dropping<'a>(
    mut targets: impl Iterator<Item = &'a TargetRef>,
    service: &Key,
    view: &View<'_>,
) -> Duration {
    const UNNOTICED: Index = Index::new("kreplay/finished-yet-ready", |pod| {
        let is_so =
            pod.typed::<Pod>().is_ok_and(|pod| pod.is_finished() && !pod.meta().is_terminating() && pod.is_ready());
        is_so.then(|| pod.key().namespace().into()).into_iter().collect()
    });
    let unnoticed = view.seen(PODS, Query::Indexed(UNNOTICED, service.namespace()));
    let lingers = targets.any(|target| unnoticed.binary_search_by_key(&&*target.name, |pod| pod.name()).is_ok());
    if lingers { Duration::MAX } else { Duration::ZERO }
}

/// Queues the Services that select a changed pod, or did before the change.
pub(super) fn queue_services_of_pod(change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
    // The real controllers react to nothing else. A change of phase alone waits for their next pass.
    let is_noticed =
        change.object().meta().is_terminating() || change.alters(Object::labels) || change.alters(traffic_state);
    if !is_noticed && !change.alters(|pod| pod.view().is_ok_and(Pod::is_finished)) {
        return;
    }
    let relabelled = change.before().filter(|_| change.after().is_some() && change.alters(Object::labels));
    for pod in relabelled.into_iter().chain([change.object()]) {
        for service in view.seen(SERVICES, Query::Selecting(pod)) {
            if is_noticed { queue.add(service.key().clone()) } else { queue.recheck(service.key().clone()) }
        }
    }
}

fn traffic_state(pod: &Object) -> Option<(bool, Vec<&Text>, &Text, &Text)> {
    let pod: &Pod = pod.view().ok()?;
    Some((pod.is_ready(), pod.ips().collect(), &pod.spec.hostname, &pod.spec.subdomain))
}
