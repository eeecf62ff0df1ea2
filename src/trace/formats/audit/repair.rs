//! Undoing what happened to a body between the store and the log.

use serde_json::Value;

use crate::object::event_groups::as_core_event;
use crate::object::json::{self, Cursor};

/// The repairs that the bodies of one entry need.
pub(super) struct Repairs {
    pub dots: bool,
    pub events_group: bool,
}

impl Repairs {
    /// A body as the server would store it. `None` if it is no JSON object or array.
    pub fn apply(&self, body: &str) -> Option<String> {
        let is_quoted = body.starts_with('"');
        let body: String = if is_quoted { serde_json::from_str(body).ok()? } else { body.into() };
        if is_quoted || self.dots || self.events_group || has_whole_float(&body) {
            let mut tree: Value = json::decode(Cursor::new(body.as_bytes()).raw().ok()?).ok()?;
            restore_integers(&mut tree);
            if self.dots {
                restore_dots(&mut tree);
            }
            if self.events_group {
                as_core_event(&mut tree);
            }
            return (tree.is_object() || tree.is_array()).then(|| tree.to_string());
        }
        body.starts_with(['{', '[']).then_some(body)
    }
}

/// Whether a shipper has put `_` for the dots in the keys of `entry`, as some do for Elasticsearch.
pub(super) fn lacks_dots(entry: &str) -> bool {
    memchr::memmem::find_iter(entry.as_bytes(), b"_io/").any(|at| {
        let is_key = entry[at..].split_once('"').is_some_and(|(_, rest)| rest.trim_start().starts_with(':'));
        is_key && (entry[..at].ends_with("k8s") || entry[..at].ends_with("kubernetes"))
    })
}

fn has_whole_float(body: &str) -> bool {
    let ends_number = |rest: &str| rest.starts_with([',', '}', ']', '\n', '\r']);
    memchr::memmem::find_iter(body.as_bytes(), b".0").any(|at| ends_number(&body[at + 2..]))
}

/// What stands before the slash of a key is a DNS name, which cannot have had a `_`.
fn restore_dots(tree: &mut Value) {
    match tree {
        Value::Object(fields) => {
            let restore = |(key, mut value): (String, Value)| {
                restore_dots(&mut value);
                (key.split_once('/').map_or(key.clone(), |(domain, name)| domain.replace('_', ".") + "/" + name), value)
            };
            *fields = std::mem::take(fields).into_iter().map(restore).collect();
        }
        Value::Array(items) => items.iter_mut().for_each(restore_dots),
        _ => {}
    }
}

/// Many pipelines have only floating-point numbers, and print them so.
fn restore_integers(tree: &mut Value) {
    match tree {
        Value::Object(fields) => fields.values_mut().for_each(restore_integers),
        Value::Array(items) => items.iter_mut().for_each(restore_integers),
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().filter(|number| number.fract() == 0.0 && number.abs() < 9e15) {
                *tree = (whole as i64).into();
            }
        }
        _ => {}
    }
}
