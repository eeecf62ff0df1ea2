//! Strategic merge patch.

use serde_json::{Map, Value, json};

use super::{PatchError, merge_keys};
use crate::object::tree::Tree;

const DIRECTIVE: &str = "$patch";
const RETAIN_KEYS: &str = "$retainKeys";
const SET_ORDER: &str = "$setElementOrder/";
const DELETE_VALUES: &str = "$deleteFromPrimitiveList/";

/// What makes two items of a merging list the same item.
#[derive(Clone, Copy)]
enum Identity {
    Field(&'static str),
    Value,
}

impl Identity {
    /// A strategic patch goes by the first key alone.
    fn of_list(parent: &str, list: &str) -> Option<Self> {
        Some(merge_keys(parent, list)?.first().map_or(Self::Value, |key| Self::Field(key)))
    }

    fn of(self, item: &Value) -> &Value {
        match self {
            Self::Field(field) => &item[field],
            Self::Value => item,
        }
    }

    fn position(self, items: &[Value], item: &Value) -> Option<usize> {
        items.iter().position(|candidate| self.of(candidate) == self.of(item))
    }
}

pub(super) fn apply(tree: &mut Value, patch: &Value) -> Result<(), PatchError> {
    merge(tree, patch, "")
}

/// Merges `patch` into `target`, which is the value of the field `name`.
fn merge(target: &mut Value, patch: &Value, name: &str) -> Result<(), PatchError> {
    let Value::Object(fields) = patch else {
        *target = patch.clone();
        return Ok(());
    };
    let mut merged = match (patch[DIRECTIVE].as_str(), target.take()) {
        (None | Some("merge"), Value::Object(present)) => present,
        (None | Some("merge" | "replace"), _) => Map::new(),
        (Some("delete"), _) => {
            *target = json!({});
            return Ok(());
        }
        (Some(unknown), _) => return Err(PatchError::Malformed(format!("unknown patch type: {unknown}"))),
    };
    if let Some(kept) = patch[RETAIN_KEYS].as_array() {
        merged.retain(|key, _| kept.iter().any(|kept| kept == key));
    }
    for (key, value) in fields {
        if let Some(list) = key.strip_prefix(DELETE_VALUES) {
            if let Some(Value::Array(items)) = merged.get_mut(list) {
                items.retain(|item| !value.items("").contains(item));
            }
        } else if let Some(list) = key.strip_prefix(SET_ORDER) {
            if let (false, Some(Value::Array(items)), Some(identity)) =
                (fields.contains_key(list), merged.get_mut(list), Identity::of_list(name, list))
            {
                *items = merge_list(items, &[], value.items(""), identity, list)?;
            }
        } else if value.is_null() {
            merged.remove(key);
        } else if key != DIRECTIVE && key != RETAIN_KEYS {
            let present = merged.entry(key).or_insert(Value::Null);
            match (value, Identity::of_list(name, key)) {
                (Value::Array(changes), Some(identity)) => {
                    let order = patch[format!("{SET_ORDER}{key}")].as_array().unwrap_or(changes);
                    *present = merge_list(present.items(""), changes, order, identity, key)?.into();
                }
                _ => merge(present, value, key)?,
            }
        }
    }
    *target = merged.into();
    Ok(())
}

fn merge_list(
    present: &[Value],
    changes: &[Value],
    order: &[Value],
    identity: Identity,
    name: &str,
) -> Result<Vec<Value>, PatchError> {
    let is_replacement = |change: &Value| change[DIRECTIVE] == "replace";
    let mut items = if changes.iter().any(is_replacement) { Vec::new() } else { present.to_vec() };
    for change in changes.iter().filter(|change| !is_replacement(change)) {
        if identity.of(change).is_null() {
            return Err(PatchError::NoMergeKey(name.into()));
        }
        if change[DIRECTIVE] == "delete" {
            items.retain(|item| identity.of(item) != identity.of(change));
            continue;
        }
        let index = identity.position(&items, change).unwrap_or_else(|| {
            items.push(Value::Null);
            items.len() - 1
        });
        merge(&mut items[index], change, name)?;
    }

    // Items that the patch names take its order. The others stay behind those they followed before.
    let (mut named, others): (Vec<_>, Vec<_>) =
        items.into_iter().partition(|item| identity.position(order, item).is_some());
    named.sort_by_cached_key(|item| identity.position(order, item));
    let mut others = others.into_iter().peekable();
    let mut ordered = Vec::new();
    for item in named {
        let was_at = identity.position(present, &item);
        while let Some(earlier) = others.next_if(|other| identity.position(present, other) < was_at) {
            ordered.push(earlier);
        }
        ordered.push(item);
    }
    ordered.extend(others);
    Ok(ordered)
}

/// The patch that `kubectl apply` sends for `manifest`: it also removes what only the `previous`
/// manifest had. Without `strategic`, lists are replaced whole, as a merge patch does.
pub(crate) fn three_way(previous: &Value, manifest: &Value, strategic: bool) -> Value {
    with_removals(previous, manifest, "", strategic)
}

fn with_removals(previous: &Value, manifest: &Value, name: &str, strategic: bool) -> Value {
    let Value::Object(fields) = manifest else { return manifest.clone() };
    let previous_keys = previous.as_object().into_iter().flat_map(Map::keys);
    let mut patch: Map<String, Value> = previous_keys.map(|key| (key.clone(), Value::Null)).collect();
    for (key, value) in fields {
        let was = &previous[key];
        let change = match (value, Identity::of_list(name, key).filter(|_| strategic)) {
            (Value::Array(items), Some(identity)) => {
                let was = was.items("");
                let dropped = was.iter().filter(|item| identity.position(items, item).is_none());
                let kept = items.iter().map(|item| {
                    let earlier = identity.position(was, item).map_or(&Value::Null, |index| &was[index]);
                    with_removals(earlier, item, key, strategic)
                });
                match identity {
                    Identity::Field(field) => {
                        kept.chain(dropped.map(|item| json!({DIRECTIVE: "delete", field: item[field]}))).collect()
                    }
                    Identity::Value => {
                        patch.insert(format!("{DELETE_VALUES}{key}"), dropped.cloned().collect());
                        kept.collect()
                    }
                }
            }
            _ => with_removals(was, value, key, strategic),
        };
        patch.insert(key.clone(), change);
    }
    // A Deployment that turns to `Recreate` must lose the `rollingUpdate` that the server filled in.
    if strategic && name == "strategy" && manifest["type"] == "Recreate" {
        patch.insert(RETAIN_KEYS.into(), fields.keys().cloned().collect());
    }
    patch.into()
}
