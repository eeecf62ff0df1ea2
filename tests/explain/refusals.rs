//! A controller whose writes are refused has not fallen behind.
//!
//! In `control-plane/`, the ReplicaSet controller's binding is deleted at 09:34:13, and `cart` is scaled 8s later.

use serde_json::{Value, json};

use crate::support::{json_lines, unpack};
use crate::{verdict, verify};

const BINDING: &str = "system:controller:replicaset-controller";

fn refusals(verdict: &Value) -> Vec<&str> {
    let symptoms = verdict["symptoms"].as_array().unwrap().iter();
    symptoms.filter(|it| it["type"] == "refused").map(|it| it["message"].as_str().unwrap()).collect()
}

/// Earlier the scheduler and the controller manager froze, to the harm of other namespaces.
fn findings(verdict: &Value) -> Vec<&str> {
    let findings = verdict["findings"].as_array().unwrap().iter();
    findings.filter(|it| it["object"]["namespace"] == "rbac-core").map(|it| it["message"].as_str().unwrap()).collect()
}

/// The verdict on the watch log, with other events in place of the binding's deletion.
fn watched_with(replace: impl Fn(Value) -> Vec<Value>) -> Value {
    let is_deletion = |event: &Value| event["type"] == "DELETED" && event["object"]["metadata"]["name"] == BINDING;
    let events = json_lines(&unpack("tests/explain/control-plane/watch.jsonl.zst")).into_iter();
    verify(&events.flat_map(|event| if is_deletion(&event) { replace(event) } else { vec![event] }).collect::<Vec<_>>())
}

fn like(event: &Value, r#type: &str, object: Value) -> Value {
    json!({"time": event["time"], "type": r#type, "object": object})
}

#[test]
fn an_audit_log_shows_each_refused_write() {
    let verdict = verdict(&["tests/explain/control-plane/audit.jsonl.zst"], String::new());
    assert_eq!(findings(&verdict), [""; 0]);
    let [pods, status] = refusals(&verdict)[..] else { panic!("{verdict:#}") };
    assert!(pods.contains(r#"cannot create resource "pods""#), "{pods}");
    assert!(status.contains(r#"cannot update resource "replicasets/status""#), "{status}");
}

#[test]
fn a_watch_log_shows_the_deleted_binding() {
    let verdict = watched_with(|deletion| vec![deletion]);
    assert_eq!(findings(&verdict), [""; 0]);
    let expected = format!("the write was probably refused, as ClusterRoleBinding {BINDING} was deleted at 09:34:13");
    assert!(refusals(&verdict)[0].ends_with(&expected), "{verdict:#}");
}

#[test]
fn so_does_a_binding_without_its_subject_or_a_role_without_a_rule() {
    let unbound = watched_with(|mut event| {
        event["object"]["subjects"] = json!([]);
        vec![like(&event, "MODIFIED", event["object"].clone())]
    });
    let role = |verbs: &[&str]| {
        let rules = json!([{"apiGroups": [""], "resources": ["pods"], "verbs": verbs}]);
        json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": BINDING}, "rules": rules})
    };
    let cut = watched_with(|event| {
        vec![like(&event, "ADDED", role(&["create", "list"])), like(&event, "MODIFIED", role(&["list"]))]
    });
    for verdict in [unbound, cut] {
        assert_eq!((findings(&verdict).len(), refusals(&verdict).len()), (0, 2), "{verdict:#}");
    }
}

#[test]
fn a_binding_that_is_back_or_is_another_controllers_excuses_nothing() {
    let restored = watched_with(|event| vec![event.clone(), like(&event, "ADDED", event["object"].clone())]);
    let of_jobs =
        watched_with(|event| json_lines(&event.to_string().replace("replicaset-controller", "job-controller")));
    for verdict in [restored, of_jobs] {
        assert_eq!((findings(&verdict).len(), refusals(&verdict).len()), (2, 0), "{verdict:#}");
    }
}
