//! The few types that are a struct in protobuf, and something else in JSON.

use jiff::Timestamp;
use serde_json::Value;

use super::problem::{Result, malformed};
use crate::object::tree::Tree;

fn short(message: &str) -> &str {
    message.rsplit('.').next().unwrap_or(message)
}

/// Whether the first field of `message` is the text of its JSON.
pub(super) fn holds_json(message: &str) -> bool {
    matches!(short(message), "RawExtension" | "FieldsV1" | "JSON")
}

/// The JSON of a `message` with these `fields`. Null stands for a value that is not set.
pub(super) fn of(message: &str, mut fields: Value) -> Result<Value> {
    Ok(match short(message) {
        "Time" => time(&fields, "%Y-%m-%dT%H:%M:%SZ")?,
        "MicroTime" => time(&fields, "%Y-%m-%dT%H:%M:%S%.6fZ")?,
        "Quantity" => fields["string"].as_str().unwrap_or("0").into(),
        "IntOrString" if fields["type"] == 1 => fields.text("/strVal").into(),
        "IntOrString" => fields["intVal"].as_i64().unwrap_or(0).into(),
        "JSONSchemaPropsOrArray" if fields["jSONSchemas"].is_array() => fields.remove("/jSONSchemas"),
        "JSONSchemaPropsOrStringArray" if fields["property"].is_array() => fields.remove("/property"),
        "JSONSchemaPropsOrBool" if fields["schema"].is_null() => (fields["allows"] == true).into(),
        "JSONSchemaPropsOrArray" | "JSONSchemaPropsOrStringArray" | "JSONSchemaPropsOrBool" => fields.remove("/schema"),
        _ => fields,
    })
}

fn time(fields: &Value, pattern: &str) -> Result<Value> {
    let Some(seconds) = fields["seconds"].as_i64() else { return Ok(Value::Null) };
    let nanos = fields["nanos"].as_i64().and_then(|nanos| nanos.try_into().ok()).unwrap_or(0);
    Ok(Timestamp::new(seconds, nanos).map_err(malformed)?.strftime(pattern).to_string().into())
}
