//! `endpoints`, `endpoint-slices` and `load-balancer`.

use serde_json::{Value, json};

use super::case::Case;
use crate::support::kreplay;
use crate::support::samples::lines_of;

pub fn unready() -> Value {
    json!({"status": {"conditions": [{"type": "Ready", "status": "False"}]}})
}

/// A Service, its ready pod, and right Endpoints, for two minutes.
pub fn with_endpoints() -> Case {
    Case::open("k3s-endpoints").without("Pod", 10)
}

fn label(key: &str, value: &str) -> Value {
    json!({"metadata": {"labels": {key: value}}})
}

#[test]
fn a_nodes_new_zone_is_no_cause() {
    let case = Case::open("late-zone-label");
    case.assert_clear(&[]);
    let moved =
        case.change(5, "Node", label("topology.kubernetes.io/zone", "b")).change(10, "Pod", label("note", "new"));
    moved.assert_clear(&[]);
    moved.clone().change(20, "Pod", unready()).assert_finds(&["kept 10.0.0.5 as ready", "10:00:20"]);
    moved.change(20, "Pod", label("app", "other")).assert_finds(&["kept 10.0.0.5 as ready", "10:00:20"]);
}

#[test]
fn a_first_list_is_a_cause_only_if_it_shows_no_edit() {
    let subsets = json!([{"addresses": [{"ip": "203.0.113.9"}], "ports": [{"port": 80}]}]);
    let edited = with_endpoints().patch("Endpoints", json!({"subsets": subsets}));
    edited.assert_clear(&[]);
    edited.clone().change(10, "Pod", label("note", "new")).assert_clear(&[]);
    edited.change(20, "Pod", unready()).assert_finds(&["kept 203.0.113.9 as ready", "10:00:20"]);

    let outdated = with_endpoints().patch("Pod", unready());
    outdated.assert_finds(&["kept 10.0.0.5 as ready", "from 10:00:00"]);
    let managers = json!([{"manager": "k3s"}, {"manager": "kubectl-edit"}]);
    outdated.patch("Endpoints", json!({"metadata": {"managedFields": managers}})).assert_clear(&[]);
}

#[test]
fn a_pod_that_finishes_while_it_is_not_ready_is_no_cause() {
    let mut subsets = with_endpoints().0[3]["object"]["subsets"].take();
    subsets[0]["notReadyAddresses"] = subsets[0]["addresses"].take();
    let failed = json!({"status": {"phase": "Failed"}});
    let case =
        with_endpoints().patch("Pod", unready()).patch("Endpoints", json!({"subsets": subsets})).patch("Pod", failed);
    case.assert_clear(&[]);
    case.add(20, "DELETED", "Pod", &json!({})).assert_finds(&["Endpoints shop/a", "10:00:20"]);
}

#[test]
fn a_batch_period_is_a_setting() {
    let case = Case::open("k3s-endpoints");
    case.assert_clear(&["--set", "endpoints.updatesBatchPeriod=2m"]);
    let verdict = case.verdict(&["--set", "endpoints.updatesBatchPeriod=5s"]);
    assert!(verdict["findings"].to_string().contains("endpoints.updatesBatchPeriod=5s"), "{verdict:#}");
}

#[test]
fn the_controllers_of_any_distribution_are_checked() {
    for manager in ["k3s", "kubelite", "another-distribution"] {
        let case = Case::open("k3s-endpoints")
            .patch("Endpoints", json!({"metadata": {"managedFields": [{"manager": manager}]}}));
        case.assert_finds(&["Endpoints shop/a kept 10.0.0.5 as ready"]);
        let replayed = kreplay(&["replay", "-", "--kind", "endpoints", "-o", "json"], lines_of(&case.0)).ok();
        assert!(replayed.contains("uid-endpoints-a") && !replayed.contains("derived-by"), "{replayed}");
    }
}

#[test]
fn a_load_balancer_waits_for_the_one_worker() {
    let case = Case::open("two-load-balancers");
    case.assert_clear(&[]);
    let parallel = case.verdict(&["--set", "load-balancer.concurrentServiceSyncs=2"]);
    assert!(parallel["findings"].to_string().contains("Service shop/b"), "{parallel:#}");
    let forgotten = case.without("Service/b", 11).lasting(900);
    forgotten.assert_finds(&["Service shop/b", "load-balancer.concurrentServiceSyncs=1"]);
}

#[test]
fn a_service_with_a_class_is_left_alone() {
    let case = Case::open("load-balancer-class");
    case.assert_clear(&[]);
    // Another Service shows that the cloud's controller runs.
    let plain = json!({"metadata": {"name": "plain", "uid": "uid-plain"}, "spec": {"loadBalancerClass": null}});
    let beside = case.add(0, "ADDED", "Service/a", &plain);
    beside.assert_clear(&[]);
    beside
        .clone()
        .change(10, "Service/plain", json!({"metadata": {"finalizers": null}}))
        .assert_finds(&["Service shop/plain"]);
    beside.change(10, "Service/plain", json!({"spec": {"type": "ClusterIP"}})).assert_finds(&["Service shop/plain"]);
}
