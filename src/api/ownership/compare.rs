//! The fields that a value has, and those in which two values differ.

use serde_json::Value;

use super::fields::Fields;
use super::schema::{Part, Schema};
use crate::object::Map;

#[derive(Default)]
pub(super) struct Difference {
    /// Added, or given another value.
    pub changed: Fields,
    pub removed: Fields,
}

impl Difference {
    pub fn between<'a>(schema: Schema<'a>, before: Option<&'a Value>, after: Option<&'a Value>) -> Self {
        let mut difference = Self::default();
        if before == after {
            return difference;
        }
        let [earlier, later] = [before, after].map(|value| schema.parts(value?));
        let is_split = earlier.is_some() || later.is_some();
        if !(is_split && schema.always_exists(after.or(before).is_some_and(Value::is_array))) {
            let is_split_in_both = earlier.is_some() && later.is_some();
            difference.changed.is_member = after.is_some() && !is_split_in_both;
            difference.removed.is_member = after.is_none();
        }

        let mut pairs: Map<String, (Schema<'_>, [Option<&Value>; 2])> = Map::default();
        for (side, parts) in [earlier, later].into_iter().enumerate() {
            for Part { step, value, schema, .. } in parts.into_iter().flatten() {
                pairs.entry(step).or_insert((schema, [None; 2])).1[side] = Some(value);
            }
        }
        for (step, (schema, [before, after])) in pairs {
            let Self { changed, removed } = Self::between(schema, before, after);
            if !removed.is_empty() {
                difference.removed.put(step.clone(), removed);
            }
            difference.changed.put(step, changed);
        }
        difference
    }
}

/// The fields that applying `value` lays claim to.
pub(super) fn claimed<'a>(schema: Schema<'a>, value: &'a Value) -> Fields {
    let Some(parts) = schema.parts(value) else { return Fields::LEAF };
    let mut fields = Fields::NONE;
    fields.is_member = parts.is_empty() && value.is_object();
    for part in parts {
        let mut inner = claimed(part.schema, part.value);
        inner.is_member |= !part.is_declared;
        fields.put(part.step, inner);
    }
    fields
}
