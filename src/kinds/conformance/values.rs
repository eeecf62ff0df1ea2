//! Checking values: by the rules that the server has for built-in fields, and by the keywords of a definition.

use std::fmt::Display;

use serde_json::Value;

use super::Node;
use crate::expression::{is_match, spend};
use crate::kinds::FieldErrors;
use crate::object::formats::is_of_format;
use crate::object::schema::{Bound, Constraints, FieldRule, Schema, Sizes};
use crate::object::{Place, Set};

/// Alternatives multiply the visits to a value, so those are taken from the budget that rules in CEL have.
const VISIT_COST: u64 = 64;

pub(super) fn check(node: Node<'_, '_>, errors: &mut FieldErrors) {
    let Node { schema, place, .. } = node;
    if node.is_unchanged() {
        return;
    }
    if let Some(constraints) = &schema.constraints {
        if let Err(error) = spend(VISIT_COST * (1 + constraints.required.len() as u64) + place.text().len() as u64) {
            return errors.add("", format_args!("Invalid value: null: {error}"));
        }
        if !check_type(schema, place, errors) {
            return;
        }
        check_alternatives(constraints, node, errors);
        check_keywords(schema, constraints, place, errors);
        check_uniqueness(schema, place, errors);
    }
    let r#type = schema.target();
    if place.value.is_object() {
        r#type
            .field_rules
            .iter()
            .for_each(|(name, rule)| check_rule(rule, r#type.field(name), place.get(name), errors));
    }
    node.for_each_child(|child| {
        let is_plain = !child.place.value.is_object() && !child.place.value.is_array();
        // No rule of the table is about a status or about metadata.
        let is_spared =
            || [&place.value["status"], &place.value["metadata"]].iter().any(|it| std::ptr::eq(*it, child.place.value));
        if schema.constraints.is_some() || child.schema.constraints.is_some() || !(is_plain || is_spared()) {
            check(child, errors);
        }
    });
}

/// Zero and an empty string are what Go makes of most absent fields, so they count as absent.
fn check_rule(rule: &FieldRule, schema: &Schema, field: Place<'_, '_>, errors: &mut FieldErrors) {
    match field.value {
        Value::String(text) if !text.is_empty() => {
            if !rule.r#enum.is_empty() {
                errors.one_of(field, text, &rule.r#enum);
            }
            rule.name.into_iter().for_each(|format| errors.name(field, text, format));
        }
        Value::Number(_) if field.number() != 0 || schema.default.is_none() => {
            let range = rule.minimum.unwrap_or(i64::MIN)..=rule.maximum.unwrap_or(i64::MAX);
            if field.number() != 0 && !range.contains(&field.number()) {
                errors.invalid_at(field, &rule.why);
            }
        }
        Value::Array(items) if !items.is_empty() => {}
        Value::Object(_) | Value::Bool(_) => {}
        _ => rule.missing.iter().for_each(|complaint| errors.add(field, complaint)),
    }
}

/// Returns whether there is a value of the right type to go on with.
fn check_type(schema: &Schema, place: Place<'_, '_>, errors: &mut FieldErrors) -> bool {
    let wanted = if schema.format == "int-or-string" { "integer,string" } else { schema.r#type.as_str() };
    let found = match place.value {
        Value::Null if schema.is_nullable => return false,
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() || wanted == "number" => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    let fits = wanted.is_empty() || wanted.split(',').any(|wanted| wanted == found);
    if !fits {
        errors.invalid(place, found, &format!("{place} in body must be of type {wanted}: {found:?}"));
    }
    fits
}

fn check_keywords(schema: &Schema, constraints: &Constraints, place: Place<'_, '_>, errors: &mut FieldErrors) {
    let fail =
        |errors: &mut FieldErrors, why: &dyn Display| errors.invalid_at(place, format_args!("{place} in body {why}"));
    match place.value {
        Value::Number(number) => {
            let number = number.as_f64().unwrap_or_default();
            for (bound, side, sign) in [(constraints.minimum, "greater", 1.0), (constraints.maximum, "less", -1.0)] {
                if let Some(Bound { limit, is_exclusive }) = bound
                    && (number * sign < limit * sign || is_exclusive && number == limit)
                {
                    fail(
                        errors,
                        &format_args!(
                            "should be {side} than {}{limit}",
                            if is_exclusive { "" } else { "or equal to " }
                        ),
                    );
                }
            }
            if let Some(step) =
                constraints.multiple_of.filter(|step| (number / step - (number / step).round()).abs() > 1e-9)
            {
                fail(errors, &format_args!("should be a multiple of {step}"));
            }
        }
        Value::String(text) => {
            let (length, Sizes { least, most }) = (text.chars().count() as u64, constraints.length);
            if length > most {
                errors.too_long(place, most);
            } else if length < least {
                fail(errors, &format_args!("should be at least {least} chars long"));
            } else if let Some(pattern) = &constraints.pattern {
                match is_match(pattern, text) {
                    Ok(true) => {}
                    Ok(false) => fail(errors, &format_args!("should match '{pattern}'")),
                    Err(error) => fail(errors, &format_args!("cannot be matched with '{pattern}': {error}")),
                }
            }
            if !is_of_format(text, &schema.format) {
                fail(errors, &format_args!("must be of type {}: {text:?}", schema.format));
            }
        }
        Value::Array(items) => check_size(constraints.items, items.len(), "items", place, errors),
        Value::Object(fields) => {
            check_size(constraints.properties, fields.len(), "properties", place, errors);
            let identity = if schema.is_embedded { &["apiVersion", "kind"][..] } else { &[] };
            let required = constraints.required.iter().map(|name| name.as_str()).chain(identity.iter().copied());
            required.filter(|name| !fields.contains_key(*name)).for_each(|name| errors.required(place.get(name)));
        }
        Value::Null | Value::Bool(_) => {}
    }
    if !constraints.choices.is_empty() && !constraints.choices.contains(&place.value.to_string()) {
        let choices: Vec<&str> = constraints.choices.iter().take(100).map(String::as_str).collect();
        errors.add(place, format_args!("Unsupported value: {}: supported values: {}", place.value, choices.join(", ")));
    }
}

fn check_size(Sizes { least, most }: Sizes, size: usize, parts: &str, place: Place<'_, '_>, errors: &mut FieldErrors) {
    if size as u64 > most {
        errors.add(
            place,
            format_args!("Too many: {size}: must have at most {most} item{}", if most == 1 { "" } else { "s" }),
        );
    } else if (size as u64) < least {
        errors.invalid(place, size, &format!("{place} in body should have at least {least} {parts}"));
    }
}

fn check_uniqueness(schema: &Schema, list: Place<'_, '_>, errors: &mut FieldErrors) {
    let mut seen = Set::default();
    for item in list.items() {
        if let Some(twice) = schema.identity_of(item.value).and_then(|identity| seen.replace(identity)) {
            errors.duplicate(item, format_args!("{twice}"));
        }
    }
}

/// `allOf`, `anyOf`, `oneOf` and `not` judge the whole value, and so know nothing of what it was.
fn check_alternatives<'v>(constraints: &'v Constraints, node: Node<'_, 'v>, errors: &mut FieldErrors) {
    let errors_by = |schema: &'v Schema| {
        let mut errors = FieldErrors::default();
        check(Node { schema, was: None, ..node }, &mut errors);
        errors
    };
    let passed = |schemas: &'v [Schema]| {
        schemas.iter().take_while(|_| spend(0).is_ok()).filter(|schema| errors_by(schema).is_empty()).count()
    };
    let mut fail = |why: &dyn Display, example: Option<&'v Schema>| {
        errors.invalid("", "", &format!("\"{}\" {why}", node.place));
        example.into_iter().for_each(|schema| errors.extend(&errors_by(schema)));
    };
    if let Some(broken) = constraints.all_of.iter().find(|schema| !errors_by(schema).is_empty()) {
        fail(&"must validate all the schemas (allOf)", Some(broken));
    }
    if !constraints.any_of.is_empty() && passed(&constraints.any_of) == 0 {
        fail(&"must validate at least one schema (anyOf)", constraints.any_of.first());
    }
    let one_of = "must validate one and only one schema (oneOf)";
    match passed(&constraints.one_of) {
        0 if !constraints.one_of.is_empty() => {
            fail(&format_args!("{one_of}. Found none valid"), constraints.one_of.first())
        }
        0 | 1 => {}
        count => fail(&format_args!("{one_of}. Found {count} valid alternatives"), None),
    }
    if passed(constraints.not.as_slice()) > 0 {
        fail(&"must not validate the schema (not)", None);
    }
}
