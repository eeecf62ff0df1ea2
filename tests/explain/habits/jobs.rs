//! What the controllers of Jobs, CronJobs and budgets may leave undone.

use serde_json::{Value, json};

use crate::support::samples::{event, pod};
use crate::{messages, verify};

fn object(api_version: &str, kind: &str, spec: Value, status: Value) -> Value {
    let metadata = json!({
        "name": "cart", "namespace": "shop", "uid": kind, "generation": 1, "creationTimestamp": "2025-01-01T00:00:00Z",
    });
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec, "status": status})
}

fn task() -> Value {
    let containers = json!([{"name": "app", "image": "example.com/task:1"}]);
    json!({"metadata": {"labels": {"app": "task"}}, "spec": {"restartPolicy": "Never", "containers": containers}})
}

/// The findings if the `objects` are listed, and nothing happens for five minutes.
fn findings(objects: &[Value]) -> Vec<String> {
    let mut events: Vec<Value> = objects.iter().map(|object| event(0, "ADDED", object)).collect();
    events.push(event(300, "BOOKMARK", &json!({})));
    messages(&verify(&events)["findings"]).into_iter().map(String::from).collect()
}

#[test]
fn a_cron_job_without_a_zone_is_late_only_if_its_last_run_shows_utc() {
    let missed = |last: &str| {
        let spec = json!({"schedule": "1 0 * * *", "jobTemplate": {"spec": {"template": task()}}});
        let cron_job = object("batch/v1", "CronJob", spec, json!({"lastScheduleTime": last}));
        let slice = object("discovery.k8s.io/v1", "EndpointSlice", Value::Null, Value::Null);
        findings(&[cron_job, object("batch/v1", "Job", json!({}), json!({})), slice])
    };
    assert_eq!(missed("2025-12-31T00:01:00Z"), ["CronJob shop/cart was short of 1 job for 4m from 00:01:00"]);
    assert_eq!(missed("2025-12-31T05:01:00Z"), [""; 0]);
}

#[test]
fn a_job_that_reports_no_pod_has_tried_to_create_one() {
    let stalled = |active: i32| {
        let spec = json!({"selector": {"matchLabels": {"app": "task"}}, "template": task()});
        let status = json!({"startTime": "2025-12-31T23:59:00Z", "active": active, "uncountedTerminatedPods": {}});
        findings(&[object("batch/v1", "Job", spec, status), pod("other", "10.0.0.1")]).len()
    };
    assert_eq!([stalled(0), stalled(1)], [0, 2]);
}

#[test]
fn a_budget_is_not_updated_when_a_pod_leaves_it_by_its_labels() {
    let stalled = |change: fn(&mut Value)| {
        let spec = json!({"minAvailable": 1, "selector": {"matchLabels": {"app": "cart"}}});
        let status = json!({"observedGeneration": 1, "currentHealthy": 1, "desiredHealthy": 1, "expectedPods": 1});
        let (budget, before) = (object("policy/v1", "PodDisruptionBudget", spec, status), pod("cart-1", "10.0.0.1"));
        let mut after = before.clone();
        change(&mut after);
        let listing = [event(0, "ADDED", &budget), event(0, "ADDED", &before)];
        let later = [event(30, "MODIFIED", &after), event(90, "BOOKMARK", &json!({}))];
        messages(&verify(listing.iter().chain(&later))["findings"]).len()
    };
    assert_eq!(stalled(|pod| pod["metadata"]["labels"]["app"] = "debug".into()), 0);
    assert_eq!(stalled(|pod| pod["status"]["conditions"][0]["status"] = "False".into()), 1);
}
