//! What a kubelet does for its own node: registration and heartbeats.

use std::net::Ipv4Addr;

use serde_json::{Value, json};

use crate::api::Write;
use crate::engine::{ApiEvent, Plan, Unknown, View};
use crate::object::tree::Tree;
use crate::object::views::{
    Condition, LEASES, NODE_DISK, NODE_LEASE_NAMESPACE, NODES, Node, PLATFORM_LABELS, SIMULATED, ZONE_LABEL,
};
use crate::object::{Cluster, Key, Object, Patch, Time, Typed};

/// While a node has this annotation, its kubelet does nothing.
pub(crate) const SILENT_ANNOTATION: &str = "kreplay/silent";

/// How many nodes a simulated cluster comes with.
pub(crate) const DEFAULT_NODES: u32 = 3;

const FIRST_ADDRESS: Ipv4Addr = Ipv4Addr::new(192, 168, 0, 1);

/// Three nodes in three zones, as the test cluster in `cluster/` has.
pub(super) fn default_nodes(cluster: Cluster) -> Vec<Write> {
    let node = |number| {
        let (key, mut body) = (node_key(cluster, number), registration(cluster, number));
        report_ready(&mut body, None);
        // They are ready from the start, also where no node controller runs to untaint them.
        [Write::create(&key, body), Write::patch(&key, Patch::Merge(json!({"spec": {"taints": null}})))]
    };
    (0..DEFAULT_NODES).flat_map(node).collect()
}

/// The key of a simulated node. They are counted from zero, and named from one.
pub(crate) fn node_key(cluster: Cluster, number: u32) -> Key {
    Key::new(cluster, NODES, "", &format!("node-{}", number + 1))
}

/// That node as it registers. Its kubelet reports the rest.
pub(crate) fn registration(cluster: Cluster, number: u32) -> Value {
    let (key, zone) = (node_key(cluster, number), ["zone-a", "zone-b", "zone-c"][number as usize % 3]);
    let address = Ipv4Addr::from_bits(FIRST_ADDRESS.to_bits() + number);
    let labels = [("kubernetes.io/hostname", key.name()), (ZONE_LABEL, zone)].into_iter().chain(PLATFORM_LABELS);
    json!({
        "metadata": {"labels": Value::from_iter(labels)},
        "status": {"addresses": [{"type": "InternalIP", "address": address}], "nodeInfo": node_info()},
    })
}

/// Strict clients demand every one of these fields.
fn node_info() -> Value {
    let made_up = [
        "bootID",
        "containerRuntimeVersion",
        "kernelVersion",
        "kubeProxyVersion",
        "kubeletVersion",
        "machineID",
        "osImage",
        "systemUUID",
    ];
    let platform = [("architecture", "amd64"), ("operatingSystem", "linux")];
    made_up.map(|field| (field, SIMULATED)).into_iter().chain(platform).collect()
}

pub(super) fn is_silent(node: &Object) -> bool {
    node.annotations().is_ok_and(|annotations| annotations.get(SILENT_ANNOTATION).is_some())
}

/// Keeps the node's Lease and `Ready` condition.
///
/// A live node's Lease is renewed far ahead, and set back to the present when the node falls
/// silent. Renewing every ten seconds would make a simulated week cost 60,000 writes a node.
pub(super) fn heartbeat(node: Typed<'_, Node>, view: &View<'_>) -> Result<Plan, Unknown> {
    let key = Key::new(node.key().cluster(), LEASES, NODE_LEASE_NAMESPACE, node.name());
    let is_live = !is_silent(node.object());
    let renewal = json!(if is_live { Time::MAX } else { view.now() });
    let lease = match view.get(LEASES, &key)? {
        Some(lease) if (lease.spec.renew_time >= Some(Time::MAX.whole_seconds())) == is_live => None,
        Some(lease) => Some(Write::edit(lease.object(), [("/spec/renewTime", renewal)])),
        None => {
            let owner = json!({"apiVersion": "v1", "kind": "Node", "name": node.name(), "uid": node.meta().uid});
            let spec = json!({"holderIdentity": node.name(), "renewTime": renewal});
            Some(Write::create(&key, json!({"metadata": {"ownerReferences": [owner]}, "spec": spec})))
        }
    };
    // A `Ready` that is false was set on purpose, and stays.
    let is_unreported = node.status.conditions.get("Ready").is_none_or(|ready| ready.status == "Unknown");
    let report = (is_live && is_unreported)
        .then(|| Write::change_status(node.object(), |tree| report_ready(tree, Some(view.now()))));
    let message = || format!("Node {} status is now: NodeReady", node.name());
    let event = report.is_some().then(|| ApiEvent::normal(node.object(), "NodeReady", message()).on_host(node.name()));
    // A node that a user has added gets its labels when its kubelet first reports.
    let is_unlabelled = || PLATFORM_LABELS.iter().all(|(key, _)| node.labels().get(key).is_none());
    let labels = (is_live && node.status.conditions.get("Ready").is_none() && is_unlabelled()).then(|| {
        Write::patch(node.key(), Patch::Merge(json!({"metadata": {"labels": Value::from_iter(PLATFORM_LABELS)}})))
    });
    let plan = Plan::none().and(lease);
    Ok(if labels.is_some() { plan.and(labels) } else { plan.and(report).record(event) })
}

fn report_ready(node: &mut Value, now: Option<Time>) {
    let now = now.map(Time::whole_seconds);
    let ready =
        Condition { last_transition_time: now, last_heartbeat_time: now, ..Condition::new("Ready", true, Time::EPOCH) };
    node.set("/status/conditions", json!([ready.because("KubeletReady", "kubelet is posting ready status")]));
    node.set_default(
        "/status/capacity",
        json!({"cpu": "64", "memory": "256Gi", "pods": "1k", "ephemeral-storage": NODE_DISK}),
    );
}
