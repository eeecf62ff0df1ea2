//! The shadows `quota` and `service-account`, and what a recorded quota says of other controllers.

use std::path::Path;
use std::time::Duration;

use kreplay::Time;
use serde_json::{Value, json};

use crate::support::samples::lines_of;
use crate::{events_of, messages, verdict};

/// The events of these kinds in a recording of real kubelets, and a bookmark some `seconds` after the last.
fn life(kinds: &[&str], seconds: u64) -> Vec<Value> {
    let mut events = events_of(Path::new("recordings/kubelets/life"));
    events.retain(|event| kinds.iter().any(|kind| event["object"]["kind"] == *kind));
    // At the end the namespace is deleted, which would hide what was wrong in it.
    let is_counted = |event: &Value| event["object"]["status"]["used"].is_object();
    events.truncate(events.iter().rposition(is_counted).map_or(events.len(), |last| last + 1));
    let end: Time = events.last().unwrap()["time"].as_str().unwrap().parse().unwrap();
    events.push(json!({"time": end + Duration::from_secs(seconds), "type": "BOOKMARK", "object": {}}));
    events
}

fn findings(reconciler: &str, events: &[Value]) -> Vec<Value> {
    verdict(&["-", "--only", reconciler], lines_of(events))["findings"].as_array().unwrap().clone()
}

#[test]
fn a_count_that_is_wrong_or_never_comes_is_reported() {
    let events = life(&["Pod", "ResourceQuota"], 60);
    assert_eq!(findings("quota", &events), [Value::Null; 0]);
    let writes: Vec<usize> =
        (0..events.len()).filter(|index| events[*index]["object"]["kind"] == "ResourceQuota").collect();
    let last = *writes.last().unwrap();

    let (mut dropped, mut altered, mut never_counted) = (events.clone(), events.clone(), events.clone());
    dropped.remove(last);
    altered[last]["object"]["status"]["used"]["pods"] = "59".into();
    writes[2..].iter().rev().for_each(|index| drop(never_counted.remove(*index)));
    // The controller is found to have stopped while pods still come and go, and not only once all is still.
    never_counted.pop();
    for tampered in [dropped, altered, never_counted] {
        let findings = findings("quota", &tampered);
        assert!(findings.iter().any(|finding| finding["object"]["kind"] == "ResourceQuota"), "{findings:?}");
    }
}

#[test]
fn a_kind_that_the_trace_lacks_is_not_counted_as_none() {
    assert_eq!(findings("quota", &life(&["ResourceQuota"], 600)), [Value::Null; 0]);
}

#[test]
fn a_namespace_that_gets_no_default_account_is_reported() {
    let mut events = life(&["Namespace", "ServiceAccount", "Service"], 60);
    assert_eq!(findings("service-account", &events), [Value::Null; 0]);
    let is_default =
        |event: &Value| event["object"]["kind"] == "ServiceAccount" && event["object"]["metadata"]["name"] == "default";
    let dropped = events.remove(events.iter().rposition(is_default).unwrap());
    let findings = findings("service-account", &events);
    assert_eq!(findings.len(), 1);
    assert_eq!(findings[0]["object"]["name"], dropped["object"]["metadata"]["namespace"]);

    // With nothing in it, the namespace may just not have been watched.
    events.retain(|event| event["object"]["metadata"]["namespace"] != dropped["object"]["metadata"]["namespace"]);
    assert_eq!(self::findings("service-account", &events), [Value::Null; 0]);
}

/// A ReplicaSet is scaled up, and gets no pod for a minute. Its controller records nothing about that.
fn scaled_up_under(hard: &str) -> Value {
    let metadata = |name: &str| json!({"name": name, "namespace": "shop", "uid": name, "creationTimestamp": "2026-01-01T00:00:00Z"});
    let template = json!({"metadata": {"labels": {"app": "web"}}, "spec": {"serviceAccountName": "unrecorded", "containers": [{"name": "app", "image": "web:1"}]}});
    let spec = json!({"replicas": 1, "selector": {"matchLabels": {"app": "web"}}, "template": template});
    let quota = json!({"hard": {"pods": hard}, "used": {"pods": "1"}});
    let objects = [
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata("other"), "spec": template["spec"]}),
        json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": metadata("budget"), "spec": {"hard": quota["hard"]}, "status": quota}),
        json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": metadata("web"), "spec": spec, "status": {"observedGeneration": 1}}),
    ];
    let mut events =
        Vec::from(objects.map(|object| json!({"time": "2026-01-01T00:00:00Z", "type": "ADDED", "object": object})));
    events[2]["object"]["metadata"]["generation"] = 1.into();
    events.push(json!({"time": "2026-01-01T00:01:00Z", "type": "BOOKMARK", "object": {}}));
    verdict(&["-", "--only", "replica-set"], lines_of(&events))
}

#[test]
fn a_full_quota_excuses_a_controller_and_an_unrecorded_account_does_not() {
    let full = scaled_up_under("1");
    assert_eq!(messages(&full["findings"]), [""; 0]);
    assert!(full.to_string().contains("exceeded quota: budget, requested: pods=1"), "{full}");
    assert_eq!(messages(&scaled_up_under("2")["findings"]).len(), 1);
}
