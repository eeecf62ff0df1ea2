//! A scheduler or a controller manager that stops, and what only looks like that.

use std::collections::BTreeSet;
use std::path::Path;

use kreplay::Time;
use serde_json::{Value, json};

use crate::support::samples::{event, lines_of};
use crate::support::{json_lines, kreplay, unpack};
use crate::{messages, verdict, verify};

const OUTAGES: &str = "incidents/managed-outages";

/// `freezes` are the marks at which the scheduler and the controller manager were stopped.
fn assert_both_are_blamed(folder: &str, freezes: [&str; 2]) {
    let marks = std::fs::read_to_string(Path::new(folder).join("marks.txt")).unwrap();
    let blamed =
        [("kube-scheduler", &["scheduler"][..]), ("kube-controller-manager", &["stateful-set", "daemon-set", "job"])];
    for log in ["watch", "audit"] {
        let verdict = verdict(&[&format!("{folder}/{log}.jsonl.zst")], String::new());
        let [incidents, problems] = ["incidents", "problems"].map(|list| verdict[list].as_array().unwrap());
        assert_eq!(incidents.len(), 2, "{verdict:#}");
        for (freeze, (component, reconcilers)) in freezes.into_iter().zip(blamed) {
            let frozen: Time =
                marks.lines().find_map(|line| line.strip_suffix(freeze)).unwrap().trim().parse().unwrap();
            let began_then = |it: &&Value| {
                let from: Time = it["from"].as_str().unwrap().parse().unwrap();
                from >= frozen.whole_seconds() && from.since(frozen).as_secs() < 10
            };
            let findings = incidents.iter().find(began_then).unwrap()["findings"].as_array().unwrap();
            let reconciler =
                |index: &Value| verdict["findings"][index.as_u64().unwrap() as usize]["reconciler"].as_str();
            let named: BTreeSet<_> = findings.iter().filter_map(reconciler).collect();
            assert!(reconcilers.iter().all(|name| named.contains(name)), "{log}: {named:?}");
            assert_eq!(named.contains("scheduler"), named.len() == 1);

            // All that suffered then is told as one problem.
            let causes: Vec<_> =
                problems.iter().filter(began_then).map(|problem| &problem["cause"]["object"]).collect();
            assert_eq!(causes, [&json!({"kind": "Component", "namespace": "", "name": component})], "{log}");
        }
    }
}

#[test]
fn a_frozen_scheduler_and_controller_manager_each_cause_a_problem() {
    assert_both_are_blamed(OUTAGES, ["scheduler freezes", "controllers freezes"]);
}

#[test]
#[ignore = "needs ../shared"]
fn every_shared_freeze_of_the_control_plane_causes_a_problem() {
    assert_both_are_blamed("../shared/incidents/outages", ["scheduler freezes", "controllers freezes"]);
    let freezes = ["sched: the scheduler freezes", "kcm: the controller manager freezes"];
    assert_both_are_blamed("../shared/incidents/control-plane", freezes);
}

#[test]
fn an_audit_log_that_lacks_the_schedulers_writes_does_not_blame_it() {
    let entries = json_lines(&unpack(format!("{OUTAGES}/audit.jsonl.zst")));
    for subresource in ["binding", "status"] {
        let kept = entries.iter().filter(|entry| entry["objectRef"]["subresource"] != subresource);
        let verdict = verdict(&["-", "--only", "scheduler"], lines_of(kept));
        assert_eq!(messages(&verdict["findings"]), [""; 0], "{subresource}");
        assert!(verdict["unchecked"].to_string().contains("seemed to wait"), "{subresource}: {verdict:#}");
    }
}

fn new_pod(name: &str, second: u32, changes: &Value) -> Value {
    let created = &event(second, "", &Value::Null)["time"];
    let mut pod = json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"name": name, "namespace": "shop", "uid": name, "creationTimestamp": created},
        "spec": {"schedulerName": "default-scheduler"}, "status": {"phase": "Pending"},
    });
    json_patch::merge(&mut pod, changes);
    pod
}

/// A pod is made at second 10, and is still there after a minute. Others are made and bound at the `seconds`.
fn waiting_pod(changes: &Value, seconds: &[u32]) -> Vec<Value> {
    let scheduled = json!({"type": "PodScheduled", "status": "True"});
    let bound = json!({"spec": {"nodeName": "node-1"}, "status": {"conditions": [scheduled]}});
    let mut events = vec![event(10, "ADDED", &new_pod("waiting", 10, changes)), event(70, "BOOKMARK", &json!({}))];
    for &second in seconds {
        let name = format!("other-{second}");
        events.push(event(second, "ADDED", &new_pod(&name, second, &json!({}))));
        events.push(event(second + 1, "MODIFIED", &new_pod(&name, second, &bound)));
    }
    events.sort_by_key(|event| event["time"].to_string());
    events
}

#[test]
fn a_pod_that_the_scheduler_ignores_is_a_finding_and_fails_junit() {
    let events = waiting_pod(&json!({}), &[0]);
    assert_eq!(
        messages(&verify(&events)["findings"]),
        ["Pod shop/waiting was neither bound nor marked unschedulable for 1m after it was created at 00:00:10"]
    );
    assert!(kreplay(&["verify", "-", "-o", "junit"], lines_of(&events)).stdout.contains(r#"failures="1""#));
    assert_eq!(messages(&verdict(&["-", "--only", "services"], lines_of(&events))["findings"]), [""; 0]);
}

#[test]
fn the_scheduler_owes_nothing_to_these_pods() {
    let unschedulable = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable"});
    for changes in [
        json!({"spec": {"schedulerName": "volcano"}}),
        json!({"spec": {"schedulingGates": [{"name": "example.com/quota"}]}}),
        json!({"spec": {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "unbound"}}]}}),
        json!({"spec": {"resourceClaims": [{"name": "gpu"}]}}),
        json!({"status": {"conditions": [unschedulable]}}),
    ] {
        assert_eq!(messages(&verify(&waiting_pod(&changes, &[0]))["findings"]), [""; 0], "{changes}");
    }
}

#[test]
fn a_scheduler_that_is_busy_or_was_never_seen_has_not_stopped() {
    for seconds in [&[0, 12, 24, 36, 48, 60][..], &[]] {
        assert_eq!(messages(&verify(&waiting_pod(&json!({}), seconds))["findings"]), [""; 0], "{seconds:?}");
    }
}
