//! The columns that `kubectl get` has for each kind.

mod unreconciled;

use std::time::Duration;

use serde_json::Value;

use crate::error::Result;
use crate::object::tree::Tree;
use crate::object::views::{
    ContainerStatus, Deployment, EndpointSlice, Endpoints, Lease, Namespace, Node, Pod, ReplicaSet, Service,
    StateDetail,
};
use crate::object::{Kind, Object, Time, Typed};

type Cells = Vec<(&'static str, String)>;

const NONE: &str = "<none>";
const UNSET: &str = "<unset>";

/// The headings and cells after the name. An object that does not fit its kind shows only its age.
pub(crate) fn cells(object: &Object, now: Time) -> Cells {
    let age = ("AGE", age(object.meta().created, now));
    let mut cells = cells_of_kind(object, now).unwrap_or_default();
    let before_last = usize::from(object.kind() == Kind::NODE).min(cells.len());
    cells.insert(cells.len() - before_last, age);
    cells
}

fn cells_of_kind(object: &Object, now: Time) -> Result<Cells> {
    Ok(match object.kind() {
        Kind::POD => pod(object.typed()?, now),
        Kind::SERVICE => [service(object.view()?), clusters(object)?].concat(),
        Kind::CONFIG_MAP => config_map(object),
        Kind::SERVICE_BROKER | Kind::CLUSTER_SERVICE_BROKER => {
            texts(&object.tree(), [("URL", "/spec/url"), ("STATUS", "/status/lastConditionState")])
        }
        Kind::SERVICE_CLASS | Kind::SERVICE_PLAN => {
            catalog_entry(object, "/spec/serviceBrokerName", "/spec/serviceClassRef/name")
        }
        Kind::CLUSTER_SERVICE_CLASS | Kind::CLUSTER_SERVICE_PLAN => {
            catalog_entry(object, "/spec/clusterServiceBrokerName", "/spec/clusterServiceClassRef/name")
        }
        Kind::SERVICE_INSTANCE => {
            let instance = object.tree();
            let either = |paths: [&str; 2]| paths.map(|path| instance.text(path)).concat();
            vec![
                ("CLASS", either(["/spec/serviceClassRef/name", "/spec/clusterServiceClassRef/name"])),
                ("PLAN", either(["/spec/servicePlanRef/name", "/spec/clusterServicePlanRef/name"])),
                ("STATUS", instance.text("/status/lastConditionState").into()),
            ]
        }
        Kind::ENDPOINTS => vec![("ENDPOINTS", endpoints(object.view()?))],
        Kind::ENDPOINT_SLICE => slice(object.view()?),
        Kind::NODE => node(object.typed()?),
        Kind::NAMESPACE => vec![("STATUS", object.view::<Namespace>()?.status.phase.to_string())],
        Kind::LEASE => {
            vec![("HOLDER", object.view::<Lease>()?.spec.holder_identity.as_deref().unwrap_or_default().into())]
        }
        Kind::DEPLOYMENT => {
            let deployment: &Deployment = object.view()?;
            let status = &deployment.status;
            vec![
                ("READY", format!("{}/{}", status.ready_replicas, deployment.replicas())),
                ("UP-TO-DATE", status.updated_replicas.to_string()),
                ("AVAILABLE", status.available_replicas.to_string()),
            ]
        }
        Kind::REPLICA_SET | Kind::REPLICATION_CONTROLLER => {
            let set: &ReplicaSet = object.view()?;
            let counts =
                [("DESIRED", set.replicas()), ("CURRENT", set.status.replicas), ("READY", set.status.ready_replicas)];
            counts.map(|(heading, count)| (heading, count.to_string())).into()
        }
        _ => unreconciled::cells(object, now),
    })
}

fn pod(pod: Typed<'_, Pod>, now: Time) -> Cells {
    let statuses = &pod.status.container_statuses;
    let ready = statuses.iter().filter(|status| status.ready && status.state.running.is_some()).count();
    let last_restart = statuses.iter().filter_map(|status| status.last_state.terminated.as_ref()?.finished_at).max();
    let restarts = match last_restart.filter(|_| pod.restarts() > 0) {
        Some(time) => format!("{} ({} ago)", pod.restarts(), age(Some(time), now)),
        None => pod.restarts().to_string(),
    };
    vec![
        ("READY", format!("{ready}/{}", pod.spec.containers.len())),
        ("STATUS", pod_status(pod)),
        ("RESTARTS", restarts),
    ]
}

/// The one word that says most about a pod.
pub(super) fn pod_status(pod: Typed<'_, Pod>) -> String {
    let ended = |end: &StateDetail| {
        if end.reason.is_empty() { format!("ExitCode:{}", end.exit_code) } else { end.reason.to_string() }
    };
    let trouble = |status: &ContainerStatus| {
        let waiting =
            status.state.waiting.as_ref().map(|waiting| waiting.reason.to_string()).filter(|reason| !reason.is_empty());
        waiting.or_else(|| status.state.terminated.as_deref().map(ended))
    };
    let status = &pod.status;
    if pod.meta().is_terminating() && !pod.is_finished() {
        return "Terminating".into();
    }
    let is_unfinished = |init: &ContainerStatus| init.state.terminated.as_ref().is_none_or(|end| end.exit_code != 0);
    if let Some(step) = status
        .init_container_statuses
        .iter()
        .position(is_unfinished)
        .filter(|_| !status.conditions.holds("Initialized"))
    {
        let why = trouble(&status.init_container_statuses[step]).filter(|reason| reason != "PodInitializing");
        return format!("Init:{}", why.unwrap_or_else(|| format!("{step}/{}", pod.spec.init_containers.len())));
    }
    let is_running = status.container_statuses.iter().any(|status| status.ready && status.state.running.is_some());
    match status.container_statuses.iter().find_map(trouble) {
        Some(reason) if reason == "Completed" && is_running => {
            if pod.is_ready() { "Running" } else { "NotReady" }.into()
        }
        Some(reason) => reason,
        None if status.reason.is_empty() => format!("{:?}", status.phase),
        None => status.reason.to_string(),
    }
}

fn service(service: &Service) -> Cells {
    let spec = &service.spec;
    let ingress = service
        .status
        .load_balancer
        .ingress
        .iter()
        .map(|entry| if entry.ip.is_empty() { &entry.hostname } else { &entry.ip });
    let external = match spec.r#type.as_str() {
        "ExternalName" => spec.external_name.to_string(),
        "LoadBalancer" => listed(ingress.chain(&spec.external_ips), usize::MAX, "<pending>"),
        _ => listed(&spec.external_ips, usize::MAX, NONE),
    };
    let ports = spec.ports.iter().map(|port| match port.node_port {
        0 => format!("{}/{}", port.port, port.protocol),
        node_port => format!("{}:{node_port}/{}", port.port, port.protocol),
    });
    vec![
        ("TYPE", spec.r#type.to_string()),
        ("CLUSTER-IP", listed(Some(&spec.cluster_ip).filter(|ip| !ip.is_empty()), 1, NONE)),
        ("EXTERNAL-IP", external),
        ("PORT(S)", listed(ports, usize::MAX, NONE)),
    ]
}

/// The clusters behind a global Service.
fn clusters(service: &Object) -> Result<Cells> {
    Ok(service.annotations()?.get("global-svc-clusters").map(|list| ("CLUSTERS", list.into())).into_iter().collect())
}

/// The keys of Skupper's ConfigMap are the addresses of its service records.
fn config_map(object: &Object) -> Cells {
    let tree = object.tree();
    let keys = |path| tree.at(path).as_object().into_iter().flat_map(serde_json::Map::keys);
    let mut cells = vec![("DATA", keys("/data").chain(keys("/binaryData")).count().to_string())];
    cells.extend((object.name() == "skupper-services").then(|| ("ADDRESSES", listed(keys("/data"), 5, NONE))));
    cells
}

/// A class or a plan. A class names no class, so that column stays empty.
fn catalog_entry(object: &Object, broker: &str, class: &str) -> Cells {
    let entry = object.tree();
    let mut cells = texts(&entry, [("EXTERNAL-NAME", "/spec/externalName"), ("BROKER", broker), ("CLASS", class)]);
    cells.extend((entry.at("/status/removedFromBrokerCatalog") == true).then(|| ("STATUS", "Removed".into())));
    cells
}

fn texts<const N: usize>(tree: &Value, paths: [(&'static str, &str); N]) -> Cells {
    paths.map(|(heading, path)| (heading, tree.text(path).into())).into()
}

fn endpoints(endpoints: &Endpoints) -> String {
    let mut targets = Vec::new();
    for subset in &endpoints.subsets {
        let ips = subset.addresses.iter().map(|address| &address.ip);
        targets.extend(ips.clone().filter(|_| subset.ports.is_empty()).map(ToString::to_string));
        for port in subset.ports.iter().filter_map(|port| port.port) {
            targets.extend(
                ips.clone().map(|ip| if ip.contains(':') { format!("[{ip}]:{port}") } else { format!("{ip}:{port}") }),
            );
        }
    }
    listed(targets, 3, NONE)
}

fn slice(slice: &EndpointSlice) -> Cells {
    vec![
        ("ADDRESSTYPE", slice.address_type.to_string()),
        ("PORTS", listed(slice.ports.iter().filter_map(|port| port.port), 3, UNSET)),
        ("ENDPOINTS", listed(slice.endpoints.iter().flat_map(|endpoint| &endpoint.addresses), 3, UNSET)),
    ]
}

fn node(node: Typed<'_, Node>) -> Cells {
    let readiness =
        node.status.conditions.get("Ready").map_or("Unknown", |ready| if ready.holds() { "Ready" } else { "NotReady" });
    let cordon = if node.spec.unschedulable { ",SchedulingDisabled" } else { "" };
    let roles = node.labels().iter().filter_map(|(key, _)| key.strip_prefix("node-role.kubernetes.io/"));
    vec![
        ("STATUS", format!("{readiness}{cordon}")),
        ("ROLES", listed(roles, usize::MAX, NONE)),
        ("VERSION", node.status.node_info.kubelet_version.to_string()),
    ]
}

/// `a,b,c + 2 more...`, or `empty` if there is nothing.
pub(crate) fn listed(items: impl IntoIterator<Item = impl ToString>, limit: usize, empty: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.len() {
        0 => empty.into(),
        count if count > limit => format!("{} + {} more...", items[..limit].join(","), count - limit),
        _ => items.join(","),
    }
}

/// kubectl's way: the older, the coarser.
pub(crate) fn age(since: Option<Time>, now: Time) -> String {
    const MINUTE: (u64, char) = (60, 'm');
    const HOUR: (u64, char) = (3600, 'h');
    const DAY: (u64, char) = (24 * HOUR.0, 'd');
    const YEAR: (u64, char) = (365 * DAY.0, 'y');
    const SECOND: (u64, char) = (1, 's');
    let Some(seconds) = since.map(|since| now.since(since)).as_ref().map(Duration::as_secs) else {
        return "<unknown>".into();
    };
    let scales = [
        (2 * MINUTE.0, SECOND, None),
        (10 * MINUTE.0, MINUTE, Some(SECOND)),
        (3 * HOUR.0, MINUTE, None),
        (8 * HOUR.0, HOUR, Some(MINUTE)),
        (2 * DAY.0, HOUR, None),
        (8 * DAY.0, DAY, Some(HOUR)),
        (2 * YEAR.0, DAY, None),
        (8 * YEAR.0, YEAR, Some(DAY)),
    ];
    let (_, (length, unit), finer) = scales.into_iter().find(|(below, ..)| seconds < *below).unwrap_or((0, YEAR, None));
    let rest = finer.map(|(finer, unit)| (seconds % length / finer, unit)).filter(|(count, _)| *count > 0);
    format!("{}{unit}{}", seconds / length, rest.map(|(count, unit)| format!("{count}{unit}")).unwrap_or_default())
}
