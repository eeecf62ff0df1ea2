//! Strategic merge patch.

use serde_json::{Map, Value, json};

use super::PatchError;
use crate::object::schema::{PatchStrategy, Schema};
use crate::object::tree::Tree;
use crate::object::{self, Set};

const DIRECTIVE: &str = "$patch";
const RETAIN_KEYS: &str = "$retainKeys";
const SET_ORDER: &str = "$setElementOrder/";
const DELETE_VALUES: &str = "$deleteFromPrimitiveList/";

/// What makes two items of a merging list the same item.
#[derive(Clone, Copy)]
enum Identity<'a> {
    Field(&'a str),
    Value,
}

impl<'a> Identity<'a> {
    /// `None` for a list that is replaced whole.
    fn of_list(list: &'a Schema) -> Option<Self> {
        match &list.patch_strategy {
            PatchStrategy::MergeByKey(key) => Some(Self::Field(key)),
            PatchStrategy::MergeByValue => Some(Self::Value),
            PatchStrategy::Default | PatchStrategy::Replace => None,
        }
    }

    fn of(self, item: &Value) -> &Value {
        match self {
            Self::Field(field) => &item[field],
            Self::Value => item,
        }
    }

    /// As [`Identity::position`], for many items. A search for each would let one large patch block a server.
    fn positions<'v>(self, items: &'v [Value]) -> impl Fn(&Value) -> Option<usize> + use<'a, 'v> {
        let first: object::Map<&Value, usize> =
            items.iter().enumerate().rev().map(|(at, item)| (self.of(item), at)).collect();
        move |item| first.get(self.of(item)).copied()
    }

    fn position(self, items: &[Value], item: &Value) -> Option<usize> {
        items.iter().position(|candidate| self.of(candidate) == self.of(item))
    }
}

pub(super) fn merge(target: &mut Value, patch: &Value, schema: &Schema) -> Result<(), PatchError> {
    let Value::Object(fields) = patch else {
        *target = patch.clone();
        return Ok(());
    };
    if matches!(schema.patch_strategy, PatchStrategy::Replace) {
        *target = Value::Null;
    }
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
        let kept: Set<&str> = kept.iter().filter_map(Value::as_str).collect();
        merged.retain(|key, _| kept.contains(key.as_str()));
    }
    for (key, value) in fields {
        if let Some(list) = key.strip_prefix(DELETE_VALUES) {
            if let Some(Value::Array(items)) = merged.get_mut(list) {
                let deleted: Set<&Value> = value.items("").iter().collect();
                items.retain(|item| !deleted.contains(item));
            }
        } else if let Some(list) = key.strip_prefix(SET_ORDER) {
            if let (false, Some(Value::Array(items)), Some(identity)) =
                (fields.contains_key(list), merged.get_mut(list), Identity::of_list(schema.field(list)))
            {
                *items = merge_list(items, &[], value.items(""), identity, schema, list)?;
            }
        } else if value.is_null() {
            merged.remove(key);
        } else if key != DIRECTIVE && key != RETAIN_KEYS {
            let present = merged.entry(key).or_insert(Value::Null);
            match (value, Identity::of_list(schema.field(key))) {
                (Value::Array(changes), Some(identity)) => {
                    let order = patch[format!("{SET_ORDER}{key}")].as_array().unwrap_or(changes);
                    *present = merge_list(present.items(""), changes, order, identity, schema, key)?.into();
                }
                _ => merge(present, value, schema.field(key))?,
            }
        }
    }
    *target = merged.into();
    Ok(())
}

/// Merges `changes` into the list that is the field `name` of a `parent`.
fn merge_list(
    present: &[Value],
    changes: &[Value],
    order: &[Value],
    identity: Identity<'_>,
    parent: &Schema,
    name: &str,
) -> Result<Vec<Value>, PatchError> {
    let is_replacement = |change: &Value| change[DIRECTIVE] == "replace";
    let mut items =
        if changes.iter().any(is_replacement) { Vec::new() } else { present.iter().cloned().map(Some).collect() };
    let mut places = object::Map::<&Value, Vec<usize>>::default();
    for (index, item) in present[..items.len()].iter().enumerate() {
        places.entry(identity.of(item)).or_default().push(index);
    }
    for change in changes.iter().filter(|change| !is_replacement(change)) {
        if identity.of(change).is_null() {
            return Err(PatchError::NoMergeKey(name.into()));
        }
        let places = places.entry(identity.of(change)).or_default();
        if change[DIRECTIVE] == "delete" {
            places.drain(..).for_each(|index| items[index] = None);
            continue;
        }
        if places.is_empty() {
            places.push(items.len());
            items.push(None);
        }
        merge(items[places[0]].get_or_insert_default(), change, parent.field(name).item())?;
    }

    // Items that the patch names take its order. The others stay behind those they followed before.
    let (in_order, in_present) = (identity.positions(order), identity.positions(present));
    let (mut named, others): (Vec<_>, Vec<_>) = items.into_iter().flatten().partition(|item| in_order(item).is_some());
    named.sort_by_cached_key(&in_order);
    let mut others = others.into_iter().peekable();
    let mut ordered = Vec::new();
    for item in named {
        let was_at = in_present(&item);
        while let Some(earlier) = others.next_if(|other| in_present(other) < was_at) {
            ordered.push(earlier);
        }
        ordered.push(item);
    }
    ordered.extend(others);
    Ok(ordered)
}

/// `manifest`, with the nulls and directives that remove what only the `previous` one had.
pub(super) fn with_removals(previous: &Value, manifest: &Value, schema: &Schema) -> Value {
    let Value::Object(fields) = manifest else { return manifest.clone() };
    let previous_keys = previous.as_object().into_iter().flat_map(Map::keys);
    let mut patch: Map<String, Value> = previous_keys.map(|key| (key.clone(), Value::Null)).collect();
    for (key, value) in fields {
        let (was, schema) = (&previous[key], schema.field(key));
        let change = match (value, Identity::of_list(schema)) {
            (Value::Array(items), Some(identity)) => {
                let was = was.items("");
                let dropped = was.iter().filter(|item| identity.position(items, item).is_none());
                let kept = items.iter().map(|item| {
                    let earlier = identity.position(was, item).map_or(&Value::Null, |index| &was[index]);
                    with_removals(earlier, item, schema.item())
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
            _ => with_removals(was, value, schema),
        };
        patch.insert(key.clone(), change);
    }
    // So a Deployment that turns to `Recreate` loses the `rollingUpdate` that the server filled in.
    if schema.retains_keys && !fields.is_empty() {
        patch.insert(RETAIN_KEYS.into(), fields.keys().cloned().collect());
    }
    patch.into()
}
