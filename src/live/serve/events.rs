//! The group `events.k8s.io`, as a view of the Events of `v1`.

use serde_json::Value;

use crate::kinds;
use crate::object::Kind;
use crate::object::event_groups::EVENT_FIELDS;
use crate::object::tree::Tree;

pub(super) const NEWER: Kind = Kind::new("events.k8s.io", "Event");

/// Gives a stored Event the newer names.
pub(super) fn as_newer(event: &mut Value) {
    for (name, core_name) in EVENT_FIELDS {
        let value = event.remove(core_name);
        if value != "" {
            event.set(name, value);
        }
    }
}

/// Gives the names of `v1` to an Event that a client sends, or to a patch of any sort.
pub(super) fn translate_body(body: &mut Value) {
    match body {
        Value::Array(operations) => {
            for operation in operations {
                for end in ["/path", "/from"] {
                    let path = operation.at(end).as_str().map(core_path);
                    operation.set(end, path);
                }
            }
        }
        Value::Object(fields) => {
            fields.entry("apiVersion").and_modify(|version| *version = "v1".into());
            for (name, core_name) in EVENT_FIELDS {
                if let Some(value) = fields.remove(&name[1..]) {
                    fields.insert(core_name[1..].into(), value);
                }
            }
        }
        _ => {}
    }
}

/// The JSON pointer into a stored Event that a field selector's `label` stands for.
pub(super) fn selectable_field(label: &str) -> Option<String> {
    let path = core_path(&format!("/{}", label.replace('.', "/")));
    let is_declared = NEWER.built_in()?.schema.declares(label.split('.').next()?) && !label.starts_with("deprecated");
    let is_selectable = kinds::of(Kind::EVENT).selectable_field(&path[1..].replace('/', ".")).is_some();
    (is_declared && is_selectable).then_some(path)
}

fn core_path(path: &str) -> String {
    let renamed = |(name, core_name): (&str, &str)| {
        let rest = path.strip_prefix(name).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        Some(format!("{core_name}{rest}"))
    };
    EVENT_FIELDS.into_iter().find_map(renamed).unwrap_or_else(|| path.into())
}
