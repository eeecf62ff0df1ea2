//! From JSON to CEL's values, and back.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use cel::common::types::CelString;
use cel::common::value::CowVal;
use serde_json::Value;

use super::budget::{VALUE_COST, spend};
use super::{ENVIRONMENT, EvaluationError};
use crate::object::schema::Schema;

/// How a rule spells the letters of a field's name that no identifier can have.
const ESCAPES: [(&str, &str); 4] = [("__", "__underscores__"), (".", "__dot__"), ("-", "__dash__"), ("/", "__slash__")];

/// A field with such a name is also known as `__name__`.
const RESERVED: [&str; 21] = [
    "as",
    "break",
    "const",
    "continue",
    "else",
    "false",
    "for",
    "function",
    "if",
    "import",
    "in",
    "let",
    "loop",
    "namespace",
    "null",
    "package",
    "return",
    "true",
    "var",
    "void",
    "while",
];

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

/// Once the budget is gone the value is incomplete, but then nothing is evaluated either.
pub(super) fn to_typed_cel(tree: &Value, schema: &Schema) -> cel::Value {
    if spend(VALUE_COST + tree.as_str().map_or(0, str::len) as u64).is_err() {
        return cel::Value::Null;
    }
    match tree {
        Value::Number(number) if schema.r#type == "number" => cel::Value::Float(number.as_f64().unwrap_or(f64::NAN)),
        Value::String(text) => of_format(text, &schema.format).unwrap_or_else(|| to_cel(tree)),
        Value::Array(items) => items.iter().map(|item| to_typed_cel(item, schema.item())).collect::<Vec<_>>().into(),
        Value::Object(fields) => {
            let mut entries = Vec::new();
            for (name, value) in fields {
                let typed = to_typed_cel(value, schema.field(name));
                if !schema.declares(name) {
                    entries.push((name.as_str().into(), typed));
                } else if !value.is_null() {
                    entries.extend(
                        RESERVED
                            .contains(&name.as_str())
                            .then(|| (format!("__{name}__").into(), to_typed_cel(value, schema.field(name)))),
                    );
                    let escaped = ESCAPES.iter().fold(name.clone(), |name, (letter, word)| name.replace(letter, word));
                    entries.push((escaped.into(), typed));
                }
            }
            cel::Value::Map(cel::objects::Map { map: Arc::new(entries.into_iter().collect()) })
        }
        _ => to_cel(tree),
    }
}

/// The name of the field that a rule calls `identifier`.
pub(super) fn unescaped(identifier: &str) -> String {
    match identifier.strip_prefix("__").and_then(|name| name.strip_suffix("__")) {
        Some(name) if RESERVED.contains(&name) => name.into(),
        _ => ESCAPES.iter().rfold(identifier.into(), |name, (letter, word)| name.replace(word, letter)),
    }
}

fn of_format(text: &str, format: &str) -> Option<cel::Value> {
    let converted = |function: &str, text: String| {
        let operands = vec![CowVal::owned(CelString::from(text))];
        let value = ENVIRONMENT.find_overload(function, &operands)?(operands).ok()?;
        cel::Value::try_from(value.as_ref()).ok()
    };
    match format {
        "byte" => STANDARD.decode(text).ok().map(|bytes| cel::Value::Bytes(bytes.into())),
        "date" => converted("timestamp", format!("{text}T00:00:00Z")),
        "date-time" => converted("timestamp", text.into()),
        "duration" => converted("duration", text.into()),
        _ => None,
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
