//! What shows that kube-controller-manager was running. Without a mark it is not installed, and has not stalled.

use kreplay::Mode;
use serde_json::{Value, json};

use crate::support::samples::{event, pod};
use crate::{replay, trace_of};

/// Whether `pod-gc`, which leaves no mark of its own, takes `object` for a sign of the whole program.
fn is_mark(api_version: &str, kind: &str, mut object: Value) -> bool {
    (object["apiVersion"], object["kind"]) = (api_version.into(), kind.into());
    object["metadata"]["name"] = "marked".into();
    object["metadata"]["namespace"] = if kind == "Node" { "" } else { "default" }.into();
    let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node-1"}});
    let events = [node, pod("bare", "10.0.0.1"), object].map(|object| event(0, "ADDED", &object));
    let engine = replay(&trace_of(&events)).engine;
    engine.activity().any(|activity| activity.reconciler == "pod-gc" && activity.mode == Mode::Shadows)
}

#[test]
fn a_pod_is_a_mark_if_a_built_in_controller_made_it() {
    let owned_by = |api_version, kind| {
        let owner = json!({"apiVersion": api_version, "kind": kind, "name": "a", "uid": "1", "controller": true});
        is_mark("v1", "Pod", json!({"metadata": {"ownerReferences": [owner]}}))
    };
    assert_eq!([owned_by("batch/v1", "Job"), owned_by("example.com/v1", "Cluster")], [true, false]);
}

#[test]
fn a_workload_is_a_mark_once_it_has_a_status() {
    for (kind, status, expected) in [
        ("Deployment", json!({"observedGeneration": 1}), true),
        ("Deployment", json!({}), false),
        ("ReplicaSet", json!({"observedGeneration": 1}), true),
        ("ReplicaSet", json!({"replicas": 1}), true),
        ("ReplicaSet", json!({"replicas": 0}), false),
    ] {
        assert_eq!(is_mark("apps/v1", kind, json!({"status": status})), expected, "{kind} {status}");
    }
}

#[test]
fn endpoints_are_a_mark_unless_they_are_hand_made() {
    let listing = |kind| json!({"subsets": [{"addresses": [{"ip": "10.0.0.1", "targetRef": {"kind": kind}}]}]});
    let managed_by = |manager| json!({"metadata": {"managedFields": [{"manager": manager}]}});
    for (endpoints, expected) in [
        (json!({"metadata": {"labels": {"endpoints.kubernetes.io/managed-by": "endpoint-controller"}}}), true),
        (json!({"metadata": {"annotations": {"endpoints.kubernetes.io/last-change-trigger-time": ""}}}), true),
        (managed_by("kube-controller-manager"), true),
        (managed_by("kubectl"), false),
        (listing("Pod"), true),
        (listing("Node"), false),
    ] {
        assert_eq!(is_mark("v1", "Endpoints", endpoints.clone()), expected, "{endpoints}");
    }
}

#[test]
fn slices_and_nodes_are_marks_by_their_metadata() {
    let slice = |manager| {
        let labels = json!({"endpointslice.kubernetes.io/managed-by": manager});
        is_mark("discovery.k8s.io/v1", "EndpointSlice", json!({"metadata": {"labels": labels}}))
    };
    assert_eq!([slice("endpointslicemirroring-controller.k8s.io"), slice("istio.io")], [true, false]);
    let node = |annotation: &str| is_mark("v1", "Node", json!({"metadata": {"annotations": {annotation: "0"}}}));
    assert_eq!([node("node.alpha.kubernetes.io/ttl"), node("example.com/rack")], [true, false]);
}
