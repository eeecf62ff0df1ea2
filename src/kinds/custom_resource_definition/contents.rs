//! Whether the defaults and rules of a structural schema fit it.

use serde::Deserialize;

use crate::expression::{EvaluationError, Expression};
use crate::kinds::FieldErrors;
use crate::kinds::conformance::{self, Decoder, field_at};
use crate::object::Place;
use crate::object::schema::{Rule, Schema};

const REASONS: [&str; 4] = ["FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired"];

/// Validates the part of a definition that is `written` here, and has been read as `schema`. Within a `plain_list`
/// nothing tells which item replaces which.
pub(super) fn validate(
    written: Place<'_, '_>,
    schema: &Schema,
    plain_list: Option<Place<'_, '_>>,
    errors: &mut FieldErrors,
) {
    if let Some(default) = written.find("default") {
        validate_default(default, schema, errors);
    }
    written.get("x-kubernetes-validations").items().for_each(|rule| validate_rule(rule, schema, plain_list, errors));
    for (name, field) in written.get("properties").entries() {
        validate(field, schema.limited_field(name).unwrap_or(Schema::any()), plain_list, errors);
    }
    if let Some(entries) = written.find("additionalProperties") {
        validate(entries, schema.field(""), plain_list, errors);
    }
    if let Some(items) = written.find("items") {
        let has_keys = written.get("x-kubernetes-list-type").text() == "map";
        validate(items, schema.item(), plain_list.or((!has_keys).then_some(written)), errors);
    }
}

fn validate_default(default: Place<'_, '_>, schema: &Schema, errors: &mut FieldErrors) {
    let mut value = default.value.clone();
    if !Decoder::decode(schema, &mut value, &|_, _| false).unknown.is_empty() {
        return errors.invalid_at(default, "must not have unknown fields");
    }
    for (field, complaint) in conformance::validate_values(schema, Place::root(&value)).iter() {
        errors.add(if field == "<nil>" { default } else { default.get(field) }, complaint);
    }
}

fn validate_rule(written: Place<'_, '_>, schema: &Schema, plain_list: Option<Place<'_, '_>>, errors: &mut FieldErrors) {
    let rule = match Rule::deserialize(written.value) {
        Ok(rule) if rule.rule.trim().is_empty() => {
            return errors.required_because(written.get("rule"), "rule is not specified");
        }
        Ok(rule) => rule,
        Err(error) => return errors.invalid_at(written, error),
    };
    let variables = [("self", schema), ("oldSelf", if rule.optional_old_self { Schema::any() } else { schema })];
    for source in
        ["rule", "messageExpression"].map(|field| written.get(field)).into_iter().filter(|it| !it.text().is_empty())
    {
        let checked = Expression::compiled(source.text())
            .and_then(|it| it.check_names(&variables).map(|()| it.uses("oldSelf")).map_err(EvaluationError::Other));
        match (checked, plain_list) {
            (Err(EvaluationError::TooCostly), _) => {
                errors.forbidden(source, "the rules of this definition are too long")
            }
            (Err(error), _) => errors.invalid_at(source, format_args!("compilation failed: {error}")),
            (Ok(true), Some(list)) => {
                errors.invalid_at(
                    source,
                    format_args!("oldSelf cannot be used on the uncorrelatable portion of the schema within {list}"),
                );
            }
            (Ok(_), _) => {}
        }
    }
    if let Some(reason) = written.find("reason") {
        errors.one_of(reason, reason.text(), &REASONS);
    }
    if field_at(schema, &rule.field_path).is_none() {
        errors.invalid_at(written.get("fieldPath"), "must be a valid path");
    }
}
