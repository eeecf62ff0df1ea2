//! Events are one store under two groups, which have other names for some fields.

use serde_json::Value;

use super::tree::Tree;

/// What an Event's fields are called in `events.k8s.io`, and in `v1`.
pub(crate) const EVENT_FIELDS: [(&str, &str); 7] = [
    ("/regarding", "/involvedObject"),
    ("/note", "/message"),
    ("/reportingController", "/reportingComponent"),
    ("/deprecatedSource", "/source"),
    ("/deprecatedFirstTimestamp", "/firstTimestamp"),
    ("/deprecatedLastTimestamp", "/lastTimestamp"),
    ("/deprecatedCount", "/count"),
];

/// Turns an Event of `events.k8s.io`, or a list of them, into `v1`.
pub(crate) fn as_core_event(tree: &mut Value) {
    if tree.text("/apiVersion").starts_with("events.k8s.io/") {
        tree.set("/apiVersion", "v1");
    }
    for (name, core_name) in EVENT_FIELDS {
        let value = tree.remove(name);
        if !value.is_null() {
            tree.set(core_name, value);
        }
    }
    tree.items_mut("/items").iter_mut().for_each(as_core_event);
}
