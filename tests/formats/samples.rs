//! Small inputs in each format.

use std::io::Write;

use serde_json::{Value, json};

pub fn time(second: u32) -> String {
    format!("2026-03-01T{:02}:{:02}:{:02}Z", 10 + second / 3600, second / 60 % 60, second % 60)
}

pub fn pod(name: &str, version: u32) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "name": name,
            "namespace": "shop",
            "uid": format!("uid-{name}"),
            "resourceVersion": version.to_string(),
            "creationTimestamp": time(0),
        },
        "spec": {"terminationGracePeriodSeconds": 30},
    })
}

/// `tree` after a merge patch.
pub fn with(mut tree: Value, patch: Value) -> Value {
    json_patch::merge(&mut tree, &patch);
    tree
}

pub fn list(items: &[Value]) -> Value {
    json!({"apiVersion": "v1", "items": items, "kind": "List"})
}

pub fn watch_event(second: u32, r#type: &str, object: Value) -> Value {
    json!({"time": time(second), "type": r#type, "object": object})
}

/// An audit entry without bodies. `path` is `RESOURCE[/NAME[/SUBRESOURCE]]` in the namespace `shop`.
pub fn entry(second: u32, verb: &str, path: &str) -> Value {
    let part = |index| path.split('/').nth(index).unwrap_or_default();
    json!({
        "kind": "Event",
        "apiVersion": "audit.k8s.io/v1",
        "auditID": format!("{second}-{verb}"),
        "stage": "ResponseComplete",
        "requestURI": format!("/api/v1/namespaces/shop/{path}"),
        "verb": verb,
        "user": {"username": "ada"},
        "userAgent": "kubectl/v1.34.3 (linux/amd64)",
        "objectRef": {"apiVersion": "v1", "namespace": "shop", "resource": part(0), "name": part(1), "subresource": part(2)},
        "responseStatus": {"code": 200},
        "stageTimestamp": time(second),
    })
}

pub fn answered(second: u32, verb: &str, path: &str, response: Value) -> Value {
    let mut entry = entry(second, verb, path);
    entry["responseObject"] = response;
    entry
}

pub fn requested(second: u32, verb: &str, path: &str, request: Value) -> Value {
    let mut entry = entry(second, verb, path);
    entry["requestObject"] = request;
    entry
}

pub fn lines(documents: &[Value]) -> String {
    documents.iter().map(|document| format!("{document}\n")).collect()
}

pub fn yaml(documents: &[Value]) -> String {
    documents.iter().map(|document| serde_saphyr::to_string(document).unwrap()).collect::<Vec<_>>().join("---\n")
}

pub fn gzip(text: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// A pod is created, gets a kubelet's patch, and another is refused.
pub fn audit_entries() -> Vec<Value> {
    let refusal = json!({"responseStatus": {"code": 403, "message": "exceeded quota"}});
    vec![
        answered(1, "create", "pods/a", pod("a", 1)),
        requested(2, "patch", "pods/a/status", json!({"status": {"phase": "Running"}})),
        with(requested(3, "create", "pods", json!({"metadata": {"generateName": "b-"}})), refusal),
    ]
}

pub fn cloud_logging(entry: &Value) -> Value {
    let text = |path| entry.pointer(path).and_then(Value::as_str).unwrap();
    let typed =
        |body: &Value, r#type| if body.is_null() { Value::Null } else { with(body.clone(), json!({"@type": r#type})) };
    let is_refused = entry["responseStatus"]["code"] == 403;
    json!({
        "insertId": entry["auditID"],
        "protoPayload": {
            "serviceName": "k8s.io",
            "methodName": format!("io.k8s.core.v1.pods.{}", text("/verb")),
            "resourceName": text("/requestURI").replace("/api/", "core/"),
            "authenticationInfo": {"principalEmail": "ada"},
            "requestMetadata": {"callerSuppliedUserAgent": entry["userAgent"]},
            "status": if is_refused { json!({"code": 7, "message": "exceeded quota"}) } else { json!({}) },
            "request": typed(&entry["requestObject"], "k8s.io/Patch"),
            "response": typed(&entry["responseObject"], "core.k8s.io/v1.Pod"),
        },
        "resource": {"labels": {"cluster_name": "prod"}},
        "timestamp": entry["stageTimestamp"],
    })
}

pub fn csv(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.into_iter().for_each(|row| writer.write_record(row).unwrap());
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

pub fn insights_csv() -> String {
    let rows = audit_entries().into_iter().rev().map(|entry| vec!["2026-03-01 10:00:00.000".into(), entry.to_string()]);
    csv([vec!["@timestamp".into(), "@message".into()]].into_iter().chain(rows))
}

/// A Deployment is there at first, is scaled after a minute, and another comes and goes.
pub fn simkube(version: u32) -> Vec<u8> {
    #[derive(serde::Serialize)]
    struct Trace {
        version: u32,
        config: Value,
        events: Vec<Event>,
    }
    #[derive(serde::Serialize)]
    struct Event {
        ts: i64,
        applied_objs: Vec<Value>,
        deleted_objs: Vec<Value>,
    }
    let deployment = |name: &str, replicas: u32| {
        let template =
            json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
        let spec = json!({"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template});
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name, "namespace": "shop"}, "spec": spec})
    };
    let event =
        |second: i64, applied_objs, deleted_objs| Event { ts: 1_772_359_200 + second, applied_objs, deleted_objs };
    let events = vec![
        event(0, vec![deployment("cart", 1)], vec![]),
        event(60, vec![deployment("cart", 3), deployment("web", 1)], vec![]),
        event(120, vec![], vec![with(deployment("web", 1), json!({"spec": null}))]),
    ];
    let config = json!({"trackedObjects": {"apps/v1.Deployment": {}}});
    match version {
        1 => rmp_serde::to_vec_named(&(config, events, json!({}), json!({}))),
        _ => rmp_serde::to_vec_named(&Trace { version, config, events }),
    }
    .unwrap()
}

pub const KWOK: &str = "\
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: $(time-offset-nanosecond -60000000000)
  name: a
  namespace: shop
status:
  conditions:
  - {type: PodScheduled, status: 'True'}
---
apiVersion: action.kwok.x-k8s.io/v1alpha1
durationNanosecond: 2000000000
kind: ResourcePatch
method: patch
resource: {resource: pods, version: v1}
target: {name: a, namespace: shop}
template:
  status:
    conditions:
    - {type: Ready, status: 'True', lastTransitionTime: $(time-offset-nanosecond 2000000000)}
---
apiVersion: action.kwok.x-k8s.io/v1alpha1
durationNanosecond: 3000000000
kind: ResourcePatch
method: create
resource: {group: example.com, resource: widgets, version: v1}
target: {name: w}
template: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}
---
apiVersion: action.kwok.x-k8s.io/v1alpha1
durationNanosecond: 4000000000
kind: ResourcePatch
method: delete
resource: {group: example.com, resource: widgets, version: v1}
target: {name: w}
";
