//! Paths of fields, such as `spec.containers[app].image`.

use serde_json::Value;

use crate::analysis::fields::{FieldChange, between_trees};
use crate::object::tree::Tree;

/// Whether one path lies within the other. `[*]` stands for any item, and so does a position beside a name.
pub(in crate::analysis) fn overlap(ours: &str, theirs: &str) -> bool {
    let is_position = |item: &str| item.bytes().skip(1).all(|byte| byte.is_ascii_digit());
    segments(ours).zip(segments(theirs)).all(|(ours, theirs)| {
        let are_items = ours.starts_with('[') && theirs.starts_with('[');
        ours == theirs || (are_items && (ours == "[*" || theirs == "[*" || is_position(ours) != is_position(theirs)))
    })
}

/// An item keeps its opening bracket.
fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split(']').flat_map(|part| {
        let (fields, item) = part.split_at(part.find('[').unwrap_or(part.len()));
        fields.split('.').chain([item]).filter(|segment| !segment.is_empty())
    })
}

/// The path that a JSON pointer names.
pub(in crate::analysis) fn from_pointer(pointer: &str) -> String {
    let segment = |segment: &str| match segment {
        "-" => "[*]".into(),
        _ if segment.parse::<usize>().is_ok() => format!("[{segment}]"),
        _ => format!(".{}", segment.replace("~1", "/").replace("~0", "~")),
    };
    pointer.split('/').skip(1).map(segment).collect::<String>().trim_start_matches('.').into()
}

/// The fields that a patch sets. `None` for a server-side apply, which has those that stay as well.
pub(super) fn set_by(patch: &Value) -> Option<Vec<FieldChange>> {
    let operation =
        |it: &Value| FieldChange { path: from_pointer(it.text("/path")), from: Value::Null, to: it["value"].clone() };
    let mut fields = match patch {
        Value::Array(operations) => operations.iter().filter(|it| it["op"] != "test").map(operation).collect(),
        _ if patch["kind"].is_string() => return None,
        _ => between_trees(&outline(patch), patch),
    };
    fields.retain(|field| field.is_intent() && !field.path.contains('$'));
    fields.iter_mut().for_each(|field| field.from = Value::Null);
    Some(fields)
}

/// A tree of the same shape that differs in every value, except in the names of items.
fn outline(patch: &Value) -> Value {
    match patch {
        Value::Object(members) => {
            let member = |(key, value): (&String, &Value)| {
                (key.clone(), if key == "name" { value.clone() } else { outline(value) })
            };
            Value::Object(members.iter().map(member).collect())
        }
        Value::Array(items) => items.iter().map(outline).collect(),
        Value::Null => true.into(),
        _ => Value::Null,
    }
}
