//! Holding a value to its schema, be that of a built-in kind or of a definition.
//!
//! As on the server there are two steps. [`Decoder`] takes a body as it was sent, and [`validate`] takes the object
//! after defaults and admission.

mod decode;
mod rules;
mod values;

pub(crate) use decode::Decoder;
pub(super) use rules::field_at;
use serde_json::Value;

use super::{FieldErrors, Warnings};
use crate::expression::with_one_budget;
use crate::object::schema::Schema;
use crate::object::{Map, Place, Step};

const RULES_NOT_CHECKED: &str = "some validation rules were not checked because the object was invalid; correct the \
    existing errors to complete validation";

/// Checks what is new at `place`. What is as it `was` stays, even if the schema has become stricter since.
pub(crate) fn validate(schema: &Schema, place: Place<'_, '_>, was: Option<&Value>, warnings: &Warnings) -> FieldErrors {
    let (node, mut errors) = (Node { schema, place, was }, FieldErrors::default());
    with_one_budget(|| {
        values::check(node, &mut errors);
        // A rule relies on the types and sizes that its schema promises.
        let is_blocking = |(_, complaint): (&str, &str)| {
            ["Required", "Unsupported", "Too "].iter().any(|start| complaint.starts_with(start))
                || complaint.contains(" in body must be of type ")
        };
        if schema.has_rules && errors.iter().any(is_blocking) {
            errors.invalid_at(Place::root(&Value::Null), RULES_NOT_CHECKED);
        } else {
            rules::check(node, false, &mut errors, warnings);
        }
    });
    errors
}

/// Checks all of a value, but runs no rules in CEL.
pub(crate) fn validate_values(schema: &Schema, place: Place<'_, '_>) -> FieldErrors {
    let mut errors = FieldErrors::default();
    with_one_budget(|| values::check(Node { schema, place, was: None }, &mut errors));
    errors
}

/// A value with its schema, and the value that it replaces.
#[derive(Clone, Copy)]
struct Node<'p, 'v> {
    schema: &'v Schema,
    place: Place<'p, 'v>,
    was: Option<&'v Value>,
}

impl<'v> Node<'_, 'v> {
    fn is_unchanged(&self) -> bool {
        self.was == Some(self.place.value)
    }

    /// Visits the fields and items of which the schema knows. Only items with keys can be told to replace others.
    fn for_each_child(&self, mut visit: impl FnMut(Node<'_, 'v>)) {
        let Self { schema, place, was } = self;
        match place.value {
            Value::Object(fields) => {
                for (name, value) in fields {
                    if let Some(schema) = schema.limited_field(name) {
                        let was = was.and_then(|was| was.get(name));
                        visit(Node { schema, place: place.child(Step::Field(name), value), was });
                    }
                }
            }
            Value::Array(_) => {
                let has_keys = schema.list_keys.as_ref().is_some_and(|keys| !keys.is_empty());
                let earlier = was.and_then(Value::as_array).filter(|_| has_keys).into_iter().flatten();
                let earlier: Map<_, _> = earlier.map(|item| (schema.identity_of(item), item)).collect();
                for place in place.items() {
                    let was = (!earlier.is_empty()).then(|| earlier.get(&schema.identity_of(place.value)).copied());
                    visit(Node { schema: schema.item(), place, was: was.flatten() });
                }
            }
            _ => {}
        }
    }
}
