//! What `verify` says of trouble that is no controller's fault.

use serde_json::{Value, json};

use crate::support::samples::{event, pod};
use crate::{messages, trace, verdict, verify};

#[test]
fn each_trouble_of_production_is_a_symptom_with_its_cause() {
    let verdict = verdict(&[&trace("production")], String::new());
    for (object, cause) in [
        ("Deployment shop/gpu", "didn't match Pod's node affinity/selector"),
        ("Service shop/typo", "no pod matches its selector app=carts"),
        ("StatefulSet shop/db", "image example.com/db:broken"),
        ("Namespace old", "example.com/cleanup"),
        ("Deployment shop/cart", "exceeded quota"),
    ] {
        assert!(
            messages(&verdict["symptoms"]).iter().any(|symptom| symptom.starts_with(object) && symptom.contains(cause)),
            "{object}"
        );
    }
}

#[test]
fn a_release_that_is_abandoned_is_a_symptom() {
    assert_eq!(
        messages(&verdict(&[&trace("rollout")], String::new())["symptoms"]),
        [
            "Deployment shop/cart abandoned the release cart-669f5d579c (image example.com/cart:broken) before any of its pods turned ready"
        ]
    );
}

fn widget(changes: &Value) -> Value {
    let mut widget =
        json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w", "namespace": "shop"}});
    json_patch::merge(&mut widget, changes);
    widget
}

fn symptoms_after(seconds: u32, object: &Value) -> Vec<String> {
    let verdict = verify(&[event(0, "ADDED", object), event(seconds, "BOOKMARK", &json!({}))]);
    verdict["symptoms"]
        .as_array()
        .unwrap()
        .iter()
        .map(|symptom| format!("{}: {}", symptom["type"], symptom["message"]).replace('"', ""))
        .collect()
}

#[test]
fn a_custom_kind_has_symptoms_once_they_last() {
    let cases = [
        (
            json!({"metadata": {"generation": 4}, "status": {"observedGeneration": 3}}),
            "generation-lag: Widget shop/w is at generation 4, but its controller has seen only 3",
        ),
        (
            json!({"status": {"conditions": [{"type": "Ready", "status": "False", "message": "no quorum"}]}}),
            "failing-condition: Widget shop/w reports Ready=False: no quorum",
        ),
        (
            json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z", "finalizers": ["example.com/backup"]}}),
            "held-deletion: Widget shop/w is terminating, held by the finalizer example.com/backup",
        ),
    ];
    for (state, symptom) in cases {
        assert_eq!(symptoms_after(15, &widget(&state)), [""; 0]);
        assert_eq!(symptoms_after(16, &widget(&state)), [symptom]);
    }
}

#[test]
fn crash_loops_and_oom_kills_count_at_once() {
    let mut pod = pod("a", "10.0.0.1");
    let container = json!({"name": "app", "restartCount": 4, "state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": {"terminated": {"reason": "OOMKilled", "exitCode": 137}}});
    pod["spec"] = json!({"containers": [{"image": "app:1"}]});
    pod["status"] = json!({"phase": "Running", "containerStatuses": [container]});
    assert_eq!(
        symptoms_after(1, &pod),
        [
            "crash-loop: Pod shop/a keeps crashing (4 restarts, image app:1): container app exited with code 137",
            "oom-killed: Pod shop/a was killed for running out of memory"
        ]
    );
}

#[test]
fn two_writers_that_undo_each_other_are_a_fight_and_one_is_not() {
    let rounds = |managers: [&str; 2]| -> Vec<Value> {
        let version = |round: u32| {
            let entry = json!({"manager": managers[round as usize % 2], "fieldsV1": {"f:spec": {"f:replicas": {}}}});
            let state = json!({"metadata": {"generation": round + 1, "managedFields": [entry]}, "spec": {"replicas": 2 + round % 2 * 3}});
            event(round, "MODIFIED", &widget(&state))
        };
        (0..6).map(version).collect()
    };
    assert_eq!(
        messages(&verify(&rounds(["argocd", "autoscaler"]))["symptoms"]),
        ["Widget shop/w is fought over: autoscaler sets spec.replicas to 5 and argocd to 2, undone 4 times"]
    );
    assert_eq!(messages(&verify(&rounds(["autoscaler"; 2]))["symptoms"]), [""; 0]);
}

#[test]
fn a_shortage_that_has_ended_is_told_at_its_worst() {
    let with_ready = |(second, ready)| {
        event(second, "MODIFIED", &widget(&json!({"status": {"replicas": 9, "readyReplicas": ready}})))
    };
    let told = |steps: &[(u32, u32)]| {
        let events: Vec<Value> = steps.iter().copied().map(with_ready).collect();
        messages(&verify(&events)["symptoms"]).concat()
    };
    assert_eq!(told(&[(0, 7), (10, 2), (20, 8), (30, 9)]), "Widget shop/w has 2 of 9 pods available");
    assert_eq!(told(&[(0, 7), (10, 2), (20, 8)]), "Widget shop/w has 8 of 9 pods available");
}

#[test]
fn a_workload_with_a_field_that_cannot_be_read_still_shows_its_shortfall() {
    for kind in ["Deployment", "ReplicaSet", "StatefulSet"] {
        let (spec, status) = (json!({"minReadySeconds": "soon"}), json!({"replicas": 3, "readyReplicas": 1}));
        let workload = widget(&json!({"apiVersion": "apps/v1", "kind": kind, "spec": spec, "status": status}));
        assert_eq!(symptoms_after(60, &workload), [format!("unavailable: {kind} shop/w has 1 of 3 pods available")]);
    }
}
