//! StatefulSets and DaemonSets.

use serde_json::{Value, json};

use super::case::Case;
use super::versions::assert_changed;

const ONLY_SETS: [&str; 2] = ["--only", "stateful-set,daemon-set"];

/// A StatefulSet `db` with two ready pods.
fn members() -> Case {
    Case::open("stateful-set").lasting(60)
}

/// A DaemonSet `agent` with a ready pod on the only node.
fn daemon() -> Case {
    Case::open("daemon-set").lasting(60)
}

fn ended(phase: &str) -> Value {
    json!({"status": {"phase": phase, "conditions": [{"type": "Ready", "status": "False"}]}})
}

#[test]
fn a_daemon_set_reacts_to_a_node_only_if_that_needs_or_loses_a_pod() {
    let tainted =
        |effect| daemon().change(10, "Node", json!({"spec": {"taints": [{"key": "pool", "effect": effect}]}}));
    tainted("NoSchedule").assert_clear(&ONLY_SETS);
    tainted("NoExecute").assert_finds(&["DaemonSet shop/agent kept 1 pod that it should have deleted"]);
    let touched = tainted("NoSchedule").change(20, "DaemonSet", json!({"metadata": {"labels": {"team": "a"}}}));
    touched.assert_finds(&["DaemonSet shop/agent kept", "for 40s"]);

    daemon().add(10, "DELETED", "Node", &json!({})).assert_clear(&ONLY_SETS);
    let joined = daemon().add(10, "ADDED", "Node", &json!({"metadata": {"name": "m", "uid": "m"}}));
    joined.assert_finds(&["DaemonSet shop/agent was short of 1 pod"]);
}

#[test]
fn only_a_daemon_set_restores_a_deleted_revision_at_once() {
    let deleted = |case: Case| case.add(10, "DELETED", "ControllerRevision", &json!({}));
    deleted(members()).assert_clear(&ONLY_SETS);
    deleted(daemon()).assert_finds(&["DaemonSet shop/agent was short of 1 controllerrevision"]);
}

#[test]
fn sets_are_checked_in_a_trace_without_revisions() {
    let members = members().unwatched("ControllerRevision");
    members.assert_clear(&ONLY_SETS);
    members.add(10, "DELETED", "Pod/db-1", &json!({})).assert_finds(&["StatefulSet shop/db was short of 1 pod"]);

    // After a rollback, a pod of an earlier generation is up to date, which only the status tells.
    let generation = json!({"metadata": {"annotations": {"deprecated.daemonset.template.generation": "3"}}});
    let rolled_back = daemon().unwatched("ControllerRevision").patch("DaemonSet", generation);
    rolled_back.assert_clear(&ONLY_SETS);
    let outdated = rolled_back.patch("DaemonSet", json!({"status": {"updatedNumberScheduled": 0}}));
    outdated.assert_finds(&["DaemonSet shop/agent kept 1 pod that it should have deleted"]);
}

#[test]
fn a_set_whose_controller_left_no_mark_is_not_checked() {
    let unowned = json!({"metadata": {"ownerReferences": null}});
    let case = members().unwatched("ControllerRevision").patch("Pod", unowned);
    case.assert_finds(&["Pod shop/db-0"]);
    case.patch("StatefulSet", json!({"status": null})).assert_clear(&ONLY_SETS);
}

#[test]
fn a_failed_daemon_may_be_in_a_long_back_off() {
    let status = json!({"status": {"numberReady": 0, "numberAvailable": 0, "numberUnavailable": 1}});
    let failed = daemon().change(10, "Pod", ended("Failed")).change(10, "DaemonSet", status);
    failed.clone().lasting(900).assert_clear(&ONLY_SETS);
    failed.lasting(1900).assert_finds(&["DaemonSet shop/agent kept 1 pod that it should have deleted"]);
}

#[test]
fn a_member_that_has_succeeded_is_replaced_from_1_30() {
    let status = json!({"status": {"readyReplicas": 1, "availableReplicas": 1}});
    let case = members().change(10, "Pod/db-1", ended("Succeeded")).change(10, "StatefulSet", status);
    assert_changed(&case, "v1.25.4", "v1.30.0");
}

#[test]
fn a_stateful_set_counts_available_pods_from_1_23() {
    let case = members().patch("StatefulSet", json!({"status": {"availableReplicas": null}}));
    assert_changed(&case, "v1.21.3", "v1.23.0");
}
