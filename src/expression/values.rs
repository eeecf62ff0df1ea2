//! From JSON to CEL's values, and back.

use std::sync::Arc;

use serde_json::Value;

use super::EvaluationError;

/// The crate's own conversion makes positive numbers unsigned, to which CEL refuses to add `1`.
pub(super) fn to_cel(tree: &Value) -> cel::Value {
    match tree {
        Value::Null => cel::Value::Null,
        Value::Bool(truth) => cel::Value::Bool(*truth),
        Value::Number(number) => {
            number.as_i64().map_or_else(|| cel::Value::Float(number.as_f64().unwrap_or(f64::NAN)), cel::Value::Int)
        }
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => items.iter().map(to_cel).collect::<Vec<_>>().into(),
        Value::Object(fields) => {
            let entries = fields.iter().map(|(key, value)| (key.as_str().into(), to_cel(value)));
            cel::Value::Map(cel::objects::Map { map: Arc::new(entries.collect()) })
        }
    }
}

pub(super) fn from_cel(value: &cel::Value) -> Result<Value, EvaluationError> {
    Ok(match value {
        cel::Value::Null => Value::Null,
        cel::Value::Bool(truth) => (*truth).into(),
        cel::Value::Int(number) => (*number).into(),
        cel::Value::UInt(number) => (*number).into(),
        cel::Value::Float(number) => (*number).into(),
        cel::Value::String(text) => text.as_str().into(),
        cel::Value::List(items) => items.iter().map(from_cel).collect::<Result<_, _>>()?,
        cel::Value::Map(map) => {
            let entries = map.map.iter().map(|(key, value)| Ok((key.to_string(), from_cel(value)?)));
            Value::Object(entries.collect::<Result<_, _>>()?)
        }
        other => return Err(EvaluationError::Other(format!("a {} cannot be written as JSON", other.type_of()))),
    })
}
