//! Merging an applied configuration into an object, and taking out what it no longer has.

use serde_json::Value;

use super::fields::Fields;
use super::parts::{Part, parts};
use crate::object::schema::Schema;
use crate::object::{Map, Set, Text};

/// `live` with all that `config` says. Fails if a list's items cannot be told apart.
pub(super) fn merge(schema: &Schema, live: &Value, config: &Value) -> Result<Value, String> {
    let held = parts(schema, live);
    let Some(wanted) = parts(schema, config) else {
        return Ok(if config.is_null() && held.is_some() { live } else { config }.clone());
    };
    let mut steps = Set::default();
    if let Some(twice) = wanted.iter().find(|part| !steps.insert(&part.step)) {
        return Err(format!("a list has duplicate entries for key {}", &twice.step[2..]));
    }

    let held = held.filter(|_| live.is_array() == config.is_array()).unwrap_or_default();
    let held_at: Map<&Text, &Value> = held.iter().map(|part| (&part.step, part.value)).collect();
    // Parts in the configuration come in its order. Each other part stays before those that it preceded.
    let mut shared = wanted.iter().map(|part| &part.step).filter(|step| held_at.contains_key(step)).peekable();
    let mut rest = held.iter().peekable();
    let mut merged = Vec::new();
    let unnamed = |part: &Part<'_>| (!steps.contains(&part.step)).then(|| (part.step.clone(), part.value.clone()));
    for part in &wanted {
        while let Some(earlier) = rest.next_if(|held| shared.peek() != Some(&&held.step)) {
            merged.extend(unnamed(earlier));
        }
        shared.next_if_eq(&&part.step);
        let live = held_at.get(&part.step).copied().unwrap_or(&Value::Null);
        merged.push((part.step.clone(), merge(part.schema, live, part.value)?));
    }
    merged.extend(rest.filter_map(unnamed));
    Ok(assemble(config, merged))
}

/// `value` without what was applied `before` and is not `owned` by anyone now.
pub(super) fn prune(schema: &Schema, value: &Value, before: &Fields, owned: &Fields) -> Value {
    let Some(parts) = parts(schema, value) else { return value.clone() };
    let kept = parts.into_iter().filter_map(|part| {
        let Some(before) = before.at(&part.step) else { return Some((part.step, part.value.clone())) };
        // To own anything inside a struct's field is to own that field too.
        let has_it = |fields: &Fields| fields.is_member || part.is_declared;
        let owned = owned.at(&part.step);
        let is_kept = !has_it(before) || owned.is_some_and(has_it);
        is_kept.then(|| (part.step, prune(part.schema, part.value, before, owned.unwrap_or(&Fields::NONE))))
    });
    assemble(value, kept)
}

/// Collects `parts` into a list if `model` is one, and otherwise into a map.
fn assemble(model: &Value, parts: impl IntoIterator<Item = (Text, Value)>) -> Value {
    let parts = parts.into_iter();
    match model {
        Value::Array(_) => parts.map(|(_, value)| value).collect(),
        _ => Value::Object(parts.map(|(step, value)| (step["f:".len()..].into(), value)).collect()),
    }
}
