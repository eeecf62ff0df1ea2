//! What differs between versions of Kubernetes.

use serde_json::{Value, json};

use super::case::{Case, at};
use super::services::{unready, with_endpoints};
use crate::messages;
use crate::support::kreplay;
use crate::support::samples::lines_of;

/// What the `old` version does is accepted of it and of an unknown one, and is a finding in the `new`.
#[track_caller]
pub fn assert_changed(case: &Case, old: &str, new: &str) {
    case.clone().of_version(old).assert_clear(&[]);
    case.clone().of_version("").assert_clear(&[]);
    case.clone().of_version(new).assert_finds(&[]);
}

/// A Service, its ready pod, and a right slice, for a minute.
fn with_slice() -> Case {
    Case::open("late-zone-label")
}

fn slice_with(conditions: Value) -> Value {
    let mut endpoints = with_slice().0[3]["object"]["endpoints"].take();
    endpoints[0]["conditions"] = conditions;
    json!({"endpoints": endpoints})
}

#[test]
fn a_sidecars_named_port_counts_from_1_33() {
    let case = Case::open("sidecar-port-1.32");
    assert_changed(&case, "v1.32.4", "v1.33.0-eks-802817d");
    assert_eq!(messages(&case.verdict(&[])["symptoms"]), ["Service shop/a has no ready endpoint among 1 pod"]);

    let derived = |version| {
        let case = case.clone().of_version(version).unwatched("Endpoints");
        kreplay(&["replay", "-", "--kind", "endpoints", "-o", "json"], lines_of(&case.0)).ok().contains("4191")
    };
    assert_eq!([derived("v1.32.4"), derived("v1.33.1")], [false, true]);
}

#[test]
fn the_control_plane_may_be_three_versions_ahead_of_the_kubelets() {
    let ports = json!({"ports": [{"name": "h", "port": 4191, "protocol": "TCP"}]});
    let case = Case::open("sidecar-port-1.32").unwatched("Endpoints").patch("EndpointSlice", ports);
    case.clone().of_version("v1.30.2").assert_clear(&[]);
    case.of_version("v1.29.2").assert_finds(&["EndpointSlice"]);
}

#[test]
fn slices_have_serving_and_terminating_from_1_22() {
    let case = with_slice().patch("EndpointSlice", slice_with(json!({"ready": true})));
    assert_changed(&case, "v1.21.1+9807387", "v1.22.0");
    case.clone().of_version("v1.21.1").change(10, "Pod", unready()).assert_finds(&["kept 10.0.0.5 as ready"]);

    let deleted = json!({"metadata": {"deletionTimestamp": at(40), "deletionGracePeriodSeconds": 30}});
    let dropped =
        case.change(10, "Pod", deleted).change(10, "EndpointSlice", json!({"endpoints": null, "ports": null}));
    assert_changed(&dropped, "v1.21.1", "v1.22.0");
}

#[test]
fn slices_of_1_18_have_no_node_name_labels_or_mirrors() {
    let mut slice = slice_with(json!({"ready": true}));
    slice["apiVersion"] = "discovery.k8s.io/v1beta1".into();
    slice["endpoints"][0]["nodeName"] = "".into();
    slice["endpoints"][0]["topology"] = json!({"kubernetes.io/hostname": "n1"});
    let mut case =
        with_slice().patch("EndpointSlice", slice).patch("Service", json!({"metadata": {"labels": {"team": "a"}}}));
    assert_changed(&case, "v1.18.9", "v1.21.0");

    let manual = json!({"metadata": {"name": "db", "uid": "uid-db"}, "spec": {"selector": null}});
    let subsets = json!([{"addresses": [{"ip": "203.0.113.9"}], "ports": [{"port": 80}]}]);
    let endpoints = json!({"apiVersion": "v1", "kind": "Endpoints", "metadata": {"name": "db", "namespace": "shop", "uid": "uid-endpoints-db"}, "subsets": subsets});
    let list_end = with_endpoints().0.into_iter().rfind(|event| event["object"]["kind"] == "Endpoints").unwrap();
    case.0.splice(..0, [json!({"time": at(0), "type": "ADDED", "object": endpoints}), list_end]);
    let case = case.add(0, "ADDED", "Service/a", &manual);
    case.clone().of_version("v1.18.9").assert_clear(&["--only", "slice-mirroring"]);
    case.of_version("v1.19.0").assert_finds(&["shop/db was short of 1 endpointslice"]);
}

#[test]
fn the_annotation_that_tolerates_unready_pods_ends_in_1_24() {
    let annotations = json!({"service.alpha.kubernetes.io/tolerate-unready-endpoints": "true"});
    let case = Case::open("k3s-endpoints").patch("Service", json!({"metadata": {"annotations": annotations}}));
    assert_changed(&case, "v1.18.9", "v1.24.4+k3s1");
}

#[test]
fn finished_pods_are_always_dropped_from_1_25() {
    let publishing = with_endpoints().patch("Service", json!({"spec": {"publishNotReadyAddresses": true}}));
    let ended = json!({"metadata": {"deletionTimestamp": at(40)}, "status": {"phase": "Failed"}});
    assert_changed(&publishing.change(10, "Pod", ended), "v1.24.1", "v1.25.0");
}

#[test]
fn endpoints_are_capped_from_1_22() {
    let mut case = with_endpoints();
    let (listed, mut subsets) = (case.0[1].clone(), case.0[3]["object"]["subsets"].clone());
    for number in 0..1000 {
        let (name, ip) = (format!("p-{number}"), format!("10.1.{}.{}", number / 200, number % 200 + 1));
        let mut event = listed.clone();
        json_patch::merge(
            &mut event["object"],
            &json!({"metadata": {"name": name, "uid": name}, "status": {"podIPs": [{"ip": ip}]}}),
        );
        case.0.insert(1, event);
        let target = json!({"kind": "Pod", "namespace": "shop", "name": name, "uid": name});
        subsets[0]["addresses"].as_array_mut().unwrap().push(json!({"ip": ip, "nodeName": "n1", "targetRef": target}));
    }
    let touched = json!({"metadata": {"annotations": {"note": "new"}}});
    assert_changed(
        &case.patch("Endpoints", json!({"subsets": subsets})).change(10, "Service", touched),
        "v1.21.5",
        "v1.22.0",
    );
}

#[test]
fn the_out_of_service_taint_works_from_1_26() {
    let mut taints = Case::open("node-reports-not-ready").0[6]["object"]["spec"]["taints"].take();
    taints.as_array_mut().unwrap().push(json!({"key": "node.kubernetes.io/out-of-service", "effect": "NoSchedule"}));
    let case = Case::open("node-reports-not-ready")
        .patch("Pod", json!({"metadata": {"deletionTimestamp": at(0), "deletionGracePeriodSeconds": 30}}))
        .change(20, "Node/n1", json!({"spec": {"taints": taints}}));
    assert_changed(&case, "v1.25.3", "v1.26.0");
}

#[test]
fn a_version_that_is_unknown_older_or_newer_is_told() {
    let says = |version| {
        let run = kreplay(&["verify", "-"], lines_of(&with_endpoints().of_version(version).0));
        let told = run.stdout + &run.stderr;
        ["does not show its version", "is older than 1.18", "is newer than"].map(|words| told.contains(words))
    };
    assert_eq!(says("v1.21.3-eks"), [false; 3]);
    assert_eq!(says(""), [true, false, false]);
    assert_eq!(says("v1.8.4"), [false, true, false]);
    assert_eq!(says("v1.60.0"), [false, false, true]);
}
