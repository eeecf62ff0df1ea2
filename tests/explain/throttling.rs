//! Controllers that are late because they are at their rate limit, as in `cluster/workloads/many-workloads`.

use serde_json::{Value, json};

use crate::support::samples::{event, lines_of, pod};
use crate::{messages, verdict};

const PODS: u64 = 600;

fn at(millis: u64, r#type: &str, object: &Value) -> Value {
    let time = format!("2026-01-01T00:{:02}:{:02}.{:03}Z", millis / 60_000, millis / 1000 % 60, millis % 1000);
    json!({"time": time, "type": r#type, "object": object})
}

/// An owner is deleted at 10s, and its nth pod is collected at the millisecond that `collected` gives.
fn collect(reconciler: &str, owner: &Value, collected: impl Fn(u64) -> Option<u64>) -> Value {
    let set = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": {"name": "cart", "namespace": "shop", "uid": "cart"}});
    let pod = |number| {
        let mut pod = pod(&format!("p{number}"), "10.0.0.1");
        pod["metadata"]["ownerReferences"] =
            json!([{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "cart", "uid": "cart", "controller": true}]);
        pod
    };
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}, "spec": {"finalizers": ["kubernetes"]}});
    let mut events: Vec<Value> =
        (0..PODS).map(pod).chain([set.clone(), namespace]).map(|it| event(0, "ADDED", &it)).collect();
    events.push(if owner.is_null() { event(10, "DELETED", &set) } else { event(10, "MODIFIED", owner) });
    events.extend((0..PODS).filter_map(|number| Some(at(collected(number)?, "DELETED", &pod(number)))));
    events.push(event(120, "BOOKMARK", &json!({})));
    verdict(&["-", "--only", reconciler], lines_of(&events))
}

fn collect_garbage(collected: impl Fn(u64) -> Option<u64>) -> Value {
    collect("garbage-collector", &Value::Null, collected)
}

#[test]
fn waits_at_the_rate_limit_are_one_symptom() {
    let verdict = collect_garbage(|number| Some(10_050 + 50 * number));
    assert_eq!(messages(&verdict["findings"]), [""; 0]);
    assert_eq!(verdict["symptoms"][0]["type"], "throttled");
    assert_eq!(
        messages(&verdict["symptoms"]),
        [
            "the garbage-collector controller was busy, and 300 writes waited; at worst: Pod shop/p599 was not deleted for 30s after replicaset cart was deleted at 00:00:10"
        ]
    );
}

#[test]
fn a_write_that_a_busy_controller_forgets_is_a_finding() {
    let verdict = collect_garbage(|number| (number != 7).then_some(10_050 + 50 * number));
    let [finding] = messages(&verdict["findings"])[..] else { panic!("{verdict:#}") };
    assert!(finding.starts_with("Pod shop/p7 was not deleted"), "{finding}");
}

#[test]
fn catching_up_does_not_excuse_a_stall() {
    let verdict = collect_garbage(|number| Some(30_000 + number));
    assert_eq!((messages(&verdict["findings"]).len() as u64, messages(&verdict["symptoms"]).len()), (PODS, 0));
}

#[test]
fn a_namespace_has_time_for_each_object() {
    let metadata = json!({"name": "shop", "deletionTimestamp": "2026-01-01T00:00:10Z"});
    let namespace =
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata, "spec": {"finalizers": ["kubernetes"]}});
    // An audit log shows the deletion of a collection only when it is over.
    let verdict = collect("namespace", &namespace, |_| Some(115_000));
    assert_eq!(messages(&verdict["findings"]), [""; 0]);
    assert!(
        verdict["undecided"].to_string().contains("ReplicaSet shop/cart was not deleted for 5s after pod"),
        "{verdict:#}"
    );
}
