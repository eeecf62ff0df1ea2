//! What is wrong with a Service.

use crate::kinds::{Sign, Trouble, network_policy};
use crate::object::views::{EndpointSlice, Endpoints, IntOrString, Pod, SERVICE_NAME_LABEL, Service, ServicePort};
use crate::object::{Kind, Object, Typed};
use crate::store::{Query, Store};
use crate::trace::Scope;

pub(super) fn troubles(service: Typed<'_, Service>, store: &Store) -> Vec<Trouble> {
    let lacks_address = service.is_load_balancer() && service.status.load_balancer.ingress.is_empty();
    let endpoints = service.key().namesake(Kind::ENDPOINTS);
    let unreachable = service.pod_selector().and_then(|_| match ready_backend(service, store) {
        Backend::Pod(pod) => undeclared_port(&service, pod).or_else(|| isolated(service, pod, store)),
        Backend::None => no_endpoints(service, store),
        Backend::Other => None,
        // Where Endpoints are recorded at all, these are only missing from the trace, and so may its pods be.
        Backend::Unknown if store.is_marked_unknown(&endpoints) || store.covers(&Scope::around(&endpoints)) => None,
        Backend::Unknown => no_endpoints(service, store).filter(|_| selected(service, store).next().is_none()),
    });
    let addressless = lacks_address.then(|| Sign::NoAddress.told("has no load balancer address"));
    unreachable.or(addressless).into_iter().collect()
}

/// Whether it is known that nothing is ready behind `service`.
pub(in crate::kinds) fn serves_nothing(service: &Object, store: &Store) -> bool {
    service
        .typed::<Service>()
        .is_ok_and(|it| !it.is_external_name() && matches!(ready_backend(it, store), Backend::None))
}

/// Whether `pod` declares the port that `port` leads to. `None` if it declares none, as a pod need not.
pub(crate) fn declares(pod: &Pod, port: &ServicePort) -> Option<bool> {
    let mut declared = pod.spec.containers.iter().chain(&pod.spec.init_containers).flat_map(|it| &it.ports).peekable();
    let Some(target) = pod.target_of(port) else { return Some(false) };
    declared.peek()?;
    Some(declared.any(|it| it.container_port == target && it.protocol == port.protocol))
}

/// One of the things that a Service's requests go to.
enum Backend<'a> {
    Pod(Typed<'a, Pod>),
    /// An address that is no pod of the trace.
    Other,
    None,
    Unknown,
}

/// Endpoints and slices say what is served. Without a selector either may be written by hand.
fn ready_backend<'a>(service: Typed<'a, Service>, store: &'a Store) -> Backend<'a> {
    let key = service.key();
    let pod = |name: Option<&str>| {
        let pod = name.and_then(|name| store.get(&key.sibling(Kind::POD, name))?.typed().ok());
        pod.map_or(Backend::Other, Backend::Pod)
    };
    let endpoints = key.namesake(Kind::ENDPOINTS);
    let first =
        store.get(&endpoints).filter(|_| store.knows(&endpoints)).and_then(|it| Endpoints::first_ready(it).ok());
    if let Some(Some(address)) = &first {
        return pod(address.target_ref.as_ref().map(|target| target.name.as_str()));
    }
    if service.pod_selector().is_some() {
        return if first.is_some() { Backend::None } else { Backend::Unknown };
    }
    let slices = Query::Labelled(key.namespace(), SERVICE_NAME_LABEL, key.name());
    let slices = store.select(key.cluster(), Kind::ENDPOINT_SLICE, slices);
    let mut sliced = slices.iter().filter_map(|slice| slice.view::<EndpointSlice>().ok()).flat_map(|it| &it.endpoints);
    match sliced.any(|endpoint| endpoint.conditions.ready != Some(false)) {
        true => Backend::Other,
        false if store.knows(&endpoints) && store.covers(&Scope::around(&key.namesake(Kind::ENDPOINT_SLICE))) => {
            Backend::None
        }
        false => Backend::Unknown,
    }
}

fn selected<'a>(service: Typed<'a, Service>, store: &'a Store) -> impl Iterator<Item = Typed<'a, Pod>> {
    let key = service.key();
    let select = move |selector| store.select(key.cluster(), Kind::POD, Query::Matching(key.namespace(), selector));
    service.pod_selector().into_iter().flat_map(select).filter_map(|pod| pod.typed().ok())
}

fn no_endpoints(service: Typed<'_, Service>, store: &Store) -> Option<Trouble> {
    let pods: Vec<_> = selected(service, store).collect();
    let unresolved = |pod: &Pod| service.view().spec.ports.iter().find(|port| pod.target_of(port).is_none());
    let detail = match &pods[..] {
        [] if store.covers(&Scope::around(&service.key().namesake(Kind::POD))) => {
            format!("has no endpoint: no pod matches its selector {}", service.pod_selector()?)
        }
        [] if matches!(ready_backend(service, store), Backend::Unknown) => return None,
        [] => "has no ready endpoint".into(),
        [pod, ..] if let Some(port) = unresolved(pod) => format!("has no endpoint: {}", lacks(port)),
        [_] => "has no ready endpoint among 1 pod".into(),
        _ => format!("has no ready endpoint among {} pods", pods.len()),
    };
    Some(Sign::NoEndpoints.told(detail))
}

fn lacks(port: &ServicePort) -> String {
    format!("no container declares its target port {}", port.target_port.clone().unwrap_or(IntOrString::Int(port.port)))
}

fn undeclared_port(service: &Service, pod: Typed<'_, Pod>) -> Option<Trouble> {
    let port = service.spec.ports.iter().find(|port| declares(&pod, port) == Some(false))?;
    Some(Sign::UndeclaredPort.told(format!("leads nowhere: {}", lacks(port))))
}

fn isolated(service: Typed<'_, Service>, sample: Typed<'_, Pod>, store: &Store) -> Option<Trouble> {
    let key = service.key();
    let policies_of =
        |pod: Typed<'_, Pod>| store.select(key.cluster(), Kind::NETWORK_POLICY, Query::Selecting(pod.object()));
    let is_shut_in = |pod| !network_policy::let_in(&policies_of(pod), &service, pod);
    // A policy that the trace does not show may let everything in.
    let sees_all = || store.covers(&Scope::around(&key.namesake(Kind::NETWORK_POLICY)));
    (is_shut_in(sample) && sees_all() && selected(service, store).all(is_shut_in)).then(|| {
        let selecting = policies_of(sample).into_iter().filter(|it| network_policy::isolates(it, sample.labels()));
        let names: Vec<&str> = selecting.map(|policy| policy.name()).collect();
        Sign::Isolated.told(format!("cannot be reached: NetworkPolicy {} leaves its pods no way in", names.join(", ")))
    })
}
