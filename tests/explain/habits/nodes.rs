//! `node-lifecycle` and `taint-eviction`.

use serde_json::{Value, json};

use super::case::{Case, at};

/// A node's `Ready` condition with its taints.
fn ready(status: &str, taint: &str, second: u32) -> Value {
    let taints = ["NoSchedule", "NoExecute"]
        .map(|effect| json!({"key": format!("node.kubernetes.io/{taint}"), "effect": effect}));
    json!({"spec": {"taints": taints}, "status": {"conditions": [{"type": "Ready", "status": status, "lastTransitionTime": at(second)}]}})
}

#[test]
fn pods_are_marked_only_when_a_ready_node_falls_silent() {
    let case = Case::open("node-reports-not-ready");
    let silent = ready("Unknown", "unreachable", 30);
    case.assert_clear(&[]);
    case.clone().change(30, "Node/n1", silent.clone()).assert_clear(&[]);
    case.clone().patch("Node/n1", silent.clone()).assert_clear(&[]);
    case.without("Node/n1", 10).change(30, "Node/n1", silent).assert_finds(&["Pod shop/p"]);
}

#[test]
fn eviction_is_counted_from_the_taint_whose_toleration_ends() {
    let case = Case::open("dedicated-node-taint");
    case.assert_clear(&[]);
    case.without("Pod", 900).lasting(960).assert_finds(&["Pod shop/p was not deleted", "10:15:00"]);
}

#[test]
fn a_running_toleration_is_not_cut_short_by_a_second_taint() {
    let tolerations = [("not-ready", 200), ("unreachable", 20)].map(|(key, seconds)| {
        json!({"key": format!("node.kubernetes.io/{key}"), "operator": "Exists", "tolerationSeconds": seconds})
    });
    let case = Case::open("node-reports-not-ready").patch("Pod", json!({"spec": {"tolerations": tolerations}})).change(
        30,
        "Node/n1",
        ready("Unknown", "unreachable", 30),
    );
    case.clone().lasting(210).assert_clear(&[]);
    case.lasting(240).assert_finds(&["Pod shop/p was not deleted", "10:03:31"]);
}

#[test]
fn a_toleration_may_compare_numbers() {
    let tolerating = |operator| {
        Case::open("node-reports-not-ready")
            .without("Node/n1", 10)
            .patch("Pod", json!({"spec": {"tolerations": [{"key": "sla", "operator": operator, "value": "900"}]}}))
            .change(10, "Node/n1", json!({"spec": {"taints": [{"key": "sla", "value": "950", "effect": "NoExecute"}]}}))
    };
    tolerating("Gt").assert_clear(&[]);
    tolerating("Lt").assert_finds(&["Pod shop/p was not deleted"]);
}

#[test]
fn another_programs_taint_does_not_end_the_holding_back_in_an_unhealthy_zone() {
    let case = Case::open("startup-taint");
    case.assert_clear(&[]);
    let lenient = case.verdict(&["--set", "node-lifecycle.unhealthyZoneThreshold=0.8"]);
    assert!(lenient["findings"].to_string().contains("node-lifecycle.unhealthyZoneThreshold=0.8"), "{lenient:#}");

    let elsewhere = case.patch("Node/n4", json!({"metadata": {"labels": {"topology.kubernetes.io/region": "west"}}}));
    elsewhere.assert_finds(&["Node n2", "node-lifecycle.nodeEvictionRate=0.1"]);
    elsewhere.assert_clear(&["--set", "node-lifecycle.nodeEvictionRate=0.01"]);
    elsewhere.assert_clear(&["--set", "node-lifecycle.nodeEvictionRate=0"]);
}

#[test]
fn a_node_that_is_excluded_from_disruption_does_not_keep_the_cluster_healthy() {
    let unscheduled = json!({"spec": {"taints": [{"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"}]}});
    let case = Case::open("node-reports-not-ready").without("Node/n1", 11).change(11, "Node/n1", unscheduled);
    case.assert_finds(&["Node n1"]);
    case.patch("Node/n2", json!({"metadata": {"labels": {"node.kubernetes.io/exclude-disruption": ""}}}))
        .assert_clear(&[]);
}

#[test]
fn the_grace_period_is_a_setting_that_the_finding_names() {
    let case = Case::open("long-grace-period").without("Pod", 0);
    case.assert_finds(&["Node n1", "node-lifecycle.nodeMonitorGracePeriod=50s"]);
    case.assert_clear(&["--set", "node-lifecycle.nodeMonitorGracePeriod=2m"]);
    case.clone().of_version("v1.27.4").assert_finds(&["Node n1", "nodeMonitorGracePeriod=40s"]);
    let unreported = case.without("Node/n1", 1).patch("Node/n1", json!({"status": {"conditions": null}}));
    unreported.assert_finds(&["Node n1", "node-lifecycle.nodeStartupGracePeriod=60s"]);
}
