//! Changes that look guilty and are not. Each story is the watch log of one Service and its Deployments.

use serde_json::{Value, json};

use crate::support::samples::{event, lines_of};
use crate::verdict;

fn object(kind: &str, name: &str, manager: &str, mut rest: Value) -> Value {
    let group = if kind == "Deployment" { "apps/v1" } else { "v1" };
    let managed = json!([{"manager": manager, "fieldsV1": {"f:spec": {}, "f:data": {}, "f:metadata": {}}}]);
    let metadata = json!({"name": name, "namespace": "shop", "uid": name, "creationTimestamp": "2025-01-01T00:00:00Z", "managedFields": managed});
    json_patch::merge(&mut rest, &json!({"apiVersion": group, "kind": kind, "metadata": metadata}));
    rest
}

fn settings(manager: &str, mode: &str) -> Value {
    object("ConfigMap", "settings", manager, json!({"data": {"MODE": mode}}))
}

fn spec(image: &str) -> Value {
    json!({"nodeName": "node-1", "containers": [{"name": "app", "image": image, "envFrom": [{"configMapRef": {"name": "settings"}}]}]})
}

fn deployment(name: &str, manager: &str, image: &str, replicas: u32) -> Value {
    let template = json!({"metadata": {"labels": {"app": "web"}}, "spec": spec(image)});
    object("Deployment", name, manager, json!({"spec": {"replicas": replicas, "template": template}}))
}

/// A pod of `deployment` that was made at `second`, or before the trace, and is ready or crashes.
fn pod(deployment: &str, image: &str, second: Option<u32>, is_ready: bool) -> Value {
    let name = format!("{deployment}-h-{}", second.unwrap_or(0));
    let container = match is_ready {
        true => json!({"name": "app", "ready": true, "state": {"running": {}}}),
        false => json!({"name": "app", "restartCount": 3, "state": {"waiting": {"reason": "CrashLoopBackOff"}}}),
    };
    let ready = json!({"type": "Ready", "status": if is_ready { "True" } else { "False" }});
    let status = json!({"phase": "Running", "conditions": [ready], "containerStatuses": [container]});
    let mut pod = object("Pod", &name, "kubelet", json!({"spec": spec(image), "status": status}));
    let owner =
        json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": format!("{deployment}-h"), "controller": true});
    pod["metadata"]["ownerReferences"] = json!([owner]);
    pod["metadata"]["labels"] = json!({"app": "web", "pod-template-hash": "h"});
    second
        .into_iter()
        .for_each(|second| pod["metadata"]["creationTimestamp"] = event(second, "", &json!({}))["time"].take());
    pod
}

fn endpoints(is_serving: bool) -> Value {
    let subsets = if is_serving { json!([{"addresses": [{"ip": "10.0.0.1"}]}]) } else { json!([]) };
    object("Endpoints", "web", "kube-controller-manager", json!({"subsets": subsets}))
}

/// The problems of a healthy Deployment `web` to which these things then happen, each at its second.
fn problems(story: &[(u32, Value)]) -> Vec<Value> {
    let service = object("Service", "web", "helm", json!({"spec": {"selector": {"app": "web"}}}));
    let start = [
        settings("helm", "live"),
        deployment("web", "helm", "web:1", 1),
        pod("web", "web:1", None, true),
        service,
        endpoints(true),
    ];
    let mut events: Vec<Value> = start.iter().map(|object| event(0, "ADDED", object)).collect();
    events.extend(story.iter().map(|(second, object)| event(*second, "MODIFIED", object)));
    events.push(event(900, "BOOKMARK", &json!({})));
    verdict(&["-", "--only", "none"], lines_of(&events))["problems"].as_array().unwrap().clone()
}

/// The writers of each problem's cause, and of its suspects.
fn blamed(story: &[(u32, Value)]) -> Vec<(Value, Vec<Value>)> {
    let suspects =
        |problem: &Value| problem["suspects"].as_array().unwrap().iter().map(|it| it["writer"].clone()).collect();
    problems(story).iter().map(|problem| (problem["cause"]["writer"].clone(), suspects(problem))).collect()
}

#[test]
fn of_two_changes_that_could_each_have_done_it_neither_is_named() {
    let story = [
        (10, settings("editor", "lvie")),
        (60, deployment("web", "releaser", "web:2", 1)),
        (61, pod("web", "web:2", Some(61), false)),
    ];
    assert_eq!(blamed(&story), [(Value::Null, vec!["editor".into(), "releaser".into()])]);
}

#[test]
fn a_setting_that_a_good_pod_has_read_is_cleared() {
    let story = [
        (10, settings("editor", "fast")),
        (20, pod("web", "web:1", Some(20), true)),
        (90, deployment("web", "releaser", "web:2", 1)),
        (91, pod("web", "web:2", Some(91), false)),
    ];
    assert_eq!(blamed(&story), [("releaser".into(), vec![])]);
}

#[test]
fn a_setting_that_was_put_back_is_cleared() {
    let story = [
        (10, settings("editor", "lvie")),
        (20, settings("editor", "live")),
        (90, deployment("web", "releaser", "web:2", 1)),
        (91, pod("web", "web:2", Some(91), false)),
    ];
    assert_eq!(blamed(&story), [("releaser".into(), vec![])]);
}

#[test]
fn a_release_that_tries_to_mend_a_crash_is_not_its_cause() {
    let story = [
        (10, pod("web", "web:1", Some(10), false)),
        (90, deployment("web", "on-call", "web:2", 1)),
        (91, pod("web", "web:2", Some(91), false)),
    ];
    assert_eq!(blamed(&story), [(Value::Null, vec![])]);
}

#[test]
fn a_workload_that_was_scaled_away_while_another_served_is_not_missed_later() {
    let story = [
        (0, deployment("old", "helm", "web:0", 1)),
        (10, deployment("old", "tidier", "web:0", 0)),
        (300, pod("web", "web:1", None, false)),
        (300, endpoints(false)),
    ];
    assert_eq!(problems(&story)[0]["severity"], "outage");
    assert_eq!(blamed(&story), [(Value::Null, vec![])]);
}

#[test]
fn a_pod_that_never_started_is_not_why_a_service_lost_the_ones_that_did() {
    let story = [
        (0, deployment("canary", "helm", "web:1", 1)),
        (10, deployment("canary", "tester", "web:2", 1)),
        (11, pod("canary", "web:2", Some(11), false)),
        (300, pod("web", "web:1", None, false)),
        (300, endpoints(false)),
    ];
    assert_eq!(blamed(&story), [(Value::Null, vec![]), ("tester".into(), vec![])]);
}
