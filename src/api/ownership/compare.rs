//! The fields that a value has, and those in which two values differ.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::fields::Fields;
use super::parts::{Part, parts};
use crate::object::schema::Schema;
use crate::object::{Map, Text};

// The server compares encoded Go values, so nobody adds or removes a field that Go always encodes.
static EMPTY_MAP: LazyLock<Value> = LazyLock::new(|| json!({}));
static EMPTY_LIST: Value = Value::Array(Vec::new());

#[derive(Default)]
pub(super) struct Difference {
    /// Added, or given another value.
    pub changed: Fields,
    pub removed: Fields,
}

impl Difference {
    /// How an object differs from what it `was`, if it existed.
    pub fn between(schema: &Schema, was: Option<&Value>, object: &Value) -> Self {
        Self::of_values(schema, [was.or(Some(&EMPTY_MAP)), Some(object)])
    }

    fn of_values(schema: &Schema, values @ [before, after]: [Option<&Value>; 2]) -> Self {
        let mut difference = Self::default();
        if before == after {
            return difference;
        }
        let sides = values.map(|value| parts(schema, value?));
        let is_split = sides.each_ref().map(Option::is_some);
        difference.changed.is_member = after.is_some() && is_split != [true; 2];
        difference.removed.is_member = after.is_none();

        if let [None, Some(added)] = sides {
            for Part { step, value, schema, .. } in added {
                difference.changed.put(step, Self::of_values(schema, [None, Some(value)]).changed);
            }
            return difference;
        }
        let mut pairs: Map<Text, (&Schema, [Option<&Value>; 2])> = Map::default();
        for (side, parts) in sides.into_iter().enumerate() {
            for Part { step, value, schema, .. } in parts.into_iter().flatten() {
                let has_it_anyway = |side: usize| schema.is_always_encoded && is_split[side];
                let empty = if value.is_array() { &EMPTY_LIST } else { &*EMPTY_MAP };
                let unset = [0, 1].map(|side| has_it_anyway(side).then_some(empty));
                pairs.entry(step).or_insert((schema, unset)).1[side] = Some(value);
            }
        }
        for (step, (schema, values)) in pairs {
            let Self { changed, removed } = Self::of_values(schema, values);
            if !removed.is_empty() {
                difference.removed.put(step.clone(), removed);
            }
            difference.changed.put(step, changed);
        }
        difference
    }
}

/// The fields that a manager owns by applying `value`.
pub(super) fn claimed(schema: &Schema, value: &Value) -> Fields {
    let Some(parts) = parts(schema, value) else { return Fields::LEAF };
    let mut fields = Fields::NONE;
    fields.is_member = parts.is_empty() && value.is_object();
    for part in parts {
        let mut inner = claimed(part.schema, part.value);
        inner.is_member |= !part.is_declared;
        fields.put(part.step, inner);
    }
    fields
}
