//! What decoding into Go types and encoding again does to an object: empty values vanish.

use serde_json::Value;

use crate::object::schema::Schema;

/// Fields that are plain values in Go, so that their zero is not written. OpenAPI does not tell them from pointers.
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
pub(crate) fn omit_empty(tree: &mut Value, schema: &Schema) {
    match tree {
        Value::Array(items) => items.iter_mut().for_each(|item| omit_empty(item, schema.item())),
        Value::Object(fields) => fields.retain(|name, value| match value {
            Value::Null => false,
            Value::String(_) => true,
            Value::Bool(_) | Value::Number(_) => {
                !((value == false || value == 0) && OMITTED_WHEN_ZERO.contains(&name.as_str()))
            }
            Value::Array(items) if items.is_empty() => false,
            _ if name == "managedFields" => true,
            _ => match (schema.field(name), value) {
                // In a map such as the labels, an empty value is data.
                (field, Value::Object(entries)) if field.is_map() => !entries.is_empty(),
                (field, value) => {
                    omit_empty(value, field);
                    true
                }
            },
        }),
        _ => {}
    }
}
