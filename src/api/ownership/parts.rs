//! The parts of a value that can have owners of their own.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::fields::field_step;
use crate::object::Text;
use crate::object::schema::Schema;

/// A field of a map, or an item of a list.
pub(super) struct Part<'a> {
    /// How `fieldsV1` names it.
    pub step: Text,
    pub value: &'a Value,
    pub schema: &'a Schema,
    /// Whether it is a field of a struct. An entry of a map or list is removed when its last owner lets it go.
    pub is_declared: bool,
}

/// The parts of `value`, unless it is atomic. Where the schema says nothing, a list is atomic and a map is not.
pub(super) fn parts<'a>(schema: &'a Schema, value: &'a Value) -> Option<Vec<Part<'a>>> {
    match value {
        Value::Object(fields) if !schema.is_atomic() => {
            let part = |(name, value): (&'a String, _)| Part {
                step: field_step(name),
                value,
                schema: schema.field(name),
                is_declared: schema.declares(name),
            };
            Some(fields.iter().map(part).collect())
        }
        Value::Array(items) => {
            let (keys, schema) = (schema.list_keys.as_ref()?, schema.item());
            let part = |value| Part { step: item_step(schema, keys, value), value, schema, is_declared: false };
            Some(items.iter().map(part).collect())
        }
        _ => None,
    }
}

/// An item that lacks one of the `keys` is identified by that field's default.
fn item_step(schema: &Schema, keys: &[Text], item: &Value) -> Text {
    if keys.is_empty() {
        return format!("v:{item}").into();
    }
    let value = |key: &str| item.get(key).filter(|value| !value.is_null()).or(schema.field(key).default.as_ref());
    let keys: BTreeMap<_, _> = keys.iter().filter_map(|key| Some((key, value(key)?))).collect();
    format!("k:{}", json!(keys)).into()
}
