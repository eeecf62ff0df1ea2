//! Small hand-made objects and events.

use serde_json::{Value, json};

pub fn lines_of<'a>(events: impl IntoIterator<Item = &'a Value>) -> String {
    events.into_iter().map(|event| format!("{event}\n")).collect()
}

/// An event that many seconds into 2026.
pub fn event(second: u32, r#type: &str, object: &Value) -> Value {
    json!({"time": format!("2026-01-01T00:{:02}:{:02}Z", second / 60, second % 60), "type": r#type, "object": object})
}

/// A ready pod of the app `cart`, from before the trace began.
pub fn pod(name: &str, ip: &str) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {
            "name": name, "namespace": "shop", "uid": format!("uid-{name}"), "labels": {"app": "cart"},
            "creationTimestamp": "2025-01-01T00:00:00Z",
        },
        "status": {"phase": "Running", "podIP": ip, "conditions": [{"type": "Ready", "status": "True"}]},
    })
}

pub fn service() -> Value {
    json!({
        "apiVersion": "v1", "kind": "Service",
        "metadata": {"name": "cart", "namespace": "shop", "uid": "uid-cart"},
        "spec": {"selector": {"app": "cart"}, "ports": [{"port": 80}]},
    })
}
