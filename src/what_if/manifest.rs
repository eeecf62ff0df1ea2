//! What is asked of an object, as against what the API server and the controllers add to it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use crate::api::{FOREGROUND_FINALIZER, ORPHAN_FINALIZER};
use crate::object::tree::{Tree, annotation};
use crate::object::{Kind, Object};
use crate::store::redact::is_placeholder;

const METADATA: [&str; 6] = ["name", "namespace", "labels", "annotations", "finalizers", "ownerReferences"];

/// How the annotations begin in which controllers keep their books.
const BOOKKEEPING: [&str; 7] = [
    "deployment.kubernetes.io/",
    "deprecated.daemonset.",
    "node.alpha.kubernetes.io/",
    "pv.kubernetes.io/",
    "volume.beta.kubernetes.io/storage-provisioner",
    "volume.kubernetes.io/",
    "volumes.kubernetes.io/",
];

/// The taints that the node controller keeps in step with a node's conditions and its cordon.
const NODE_TAINTS: [&str; 7] = [
    "not-ready",
    "unreachable",
    "unschedulable",
    "memory-pressure",
    "disk-pressure",
    "pid-pressure",
    "network-unavailable",
];

/// The manifest that would bring `object` about.
pub(super) fn manifest_of(object: &Object) -> Value {
    let mut tree =
        object.partial_tree(
            |member| if member.in_metadata { METADATA.contains(&&*member.key) } else { member.key != "status" },
        );
    let is_bound_for_it = !tree.at(&annotation("pv.kubernetes.io/bound-by-controller")).is_null();
    match object.kind() {
        Kind::PERSISTENT_VOLUME_CLAIM if is_bound_for_it => drop(tree.remove("/spec/volumeName")),
        Kind::PERSISTENT_VOLUME if is_bound_for_it => drop(tree.remove("/spec/claimRef")),
        Kind::SERVICE if tree.at("/spec/clusterIP") != "None" => {
            ["/spec/clusterIP", "/spec/clusterIPs"].into_iter().for_each(|path| drop(tree.remove(path)));
        }
        Kind::JOB if tree.at("/spec/manualSelector") != true => {
            tree.remove("/spec/selector");
            for labels in ["/metadata/labels", "/spec/template/metadata/labels"] {
                keep_entries(&mut tree, labels, |name| !name.ends_with("controller-uid"));
            }
        }
        Kind::NODE => keep_items(&mut tree, "/spec/taints", |taint| {
            taint.text("/key").strip_prefix("node.kubernetes.io/").is_none_or(|name| !NODE_TAINTS.contains(&name))
        }),
        _ => {}
    }
    keep_entries(&mut tree, "/metadata/annotations", |name| !BOOKKEEPING.iter().any(|start| name.starts_with(start)));
    keep_items(&mut tree, "/metadata/finalizers", |finalizer| !is_built_in_finalizer(finalizer.text("")));
    tree
}

/// Whether one of Kubernetes' own controllers takes this finalizer off.
pub(super) fn is_built_in_finalizer(name: &str) -> bool {
    let domain = name.split('/').next().unwrap_or(name);
    [ORPHAN_FINALIZER, FOREGROUND_FINALIZER].contains(&name)
        || ["kubernetes.io", ".apiextensions.k8s.io"].iter().any(|it| domain.ends_with(it))
}

/// Whether one of Kubernetes' own controllers makes `object` from another.
pub(super) fn is_made_by_controller(object: &Object) -> bool {
    let is_workload = |kind: Kind| matches!(kind.group(), "apps" | "batch") || kind == Kind::REPLICATION_CONTROLLER;
    matches!(object.kind(), Kind::ENDPOINTS | Kind::ENDPOINT_SLICE)
        || object.meta().controller().is_some_and(|owner| is_workload(Kind::of(&owner.api_version, &owner.kind)))
}

/// Gives a Secret's placeholders the encoding of real data, so that an API server takes them.
pub(super) fn encode_placeholders(secret: &mut Value) {
    for value in secret.get_mut("data").and_then(Value::as_object_mut).into_iter().flat_map(|data| data.values_mut()) {
        if is_placeholder(value.text("")) {
            *value = STANDARD.encode(value.text("")).into();
        }
    }
}

pub(super) fn keep_entries(tree: &mut Value, path: &str, is_kept: impl Fn(&str) -> bool) {
    if let Value::Object(mut entries) = tree.remove(path) {
        entries.retain(|name, _| is_kept(name));
        tree.set(path, (!entries.is_empty()).then_some(entries));
    }
}

pub(super) fn keep_items(tree: &mut Value, path: &str, is_kept: impl Fn(&Value) -> bool) {
    if let Value::Array(mut items) = tree.remove(path) {
        items.retain(is_kept);
        tree.set(path, (!items.is_empty()).then_some(items));
    }
}
