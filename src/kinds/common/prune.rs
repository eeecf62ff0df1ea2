//! What decoding into Go types and encoding again does to an object: empty values vanish.

use serde_json::Value;

use crate::object::tree::Tree;

/// Maps of strings, in which an empty value is data, and which vanish when they hold nothing.
pub(crate) const STRING_MAPS: [&str; 9] =
    ["labels", "annotations", "matchLabels", "nodeSelector", "data", "binaryData", "stringData", "requests", "limits"];

/// Fields that are plain values in Go, not pointers, so that their zero is not written.
const OMITTED_WHEN_ZERO: [&str; 12] = [
    "minReadySeconds",
    "paused",
    "publishNotReadyAddresses",
    "unschedulable",
    "hostNetwork",
    "nodePort",
    "observedGeneration",
    "fullyLabeledReplicas",
    "updatedReplicas",
    "readyReplicas",
    "availableReplicas",
    "unavailableReplicas",
];

/// Drops nulls, empty lists and the other values that the server would not write back.
pub(crate) fn prune(tree: &mut Value) {
    match tree {
        Value::Array(items) => items.iter_mut().for_each(prune),
        Value::Object(fields) => fields.retain(|name, value| match value {
            Value::Null => false,
            Value::Array(items) if items.is_empty() => false,
            Value::Object(entries) if STRING_MAPS.contains(&name.as_str()) => !entries.is_empty(),
            Value::Bool(_) | Value::Number(_) => {
                !((value == false || value == 0) && OMITTED_WHEN_ZERO.contains(&name.as_str()))
            }
            _ if name == "managedFields" => true,
            _ => {
                prune(value);
                true
            }
        }),
        _ => {}
    }
}

/// Removes the map at `path` if it is empty.
pub(crate) fn drop_if_empty(tree: &mut Value, path: &str) {
    if tree.at(path).as_object().is_some_and(serde_json::Map::is_empty) {
        tree.remove(path);
    }
}
