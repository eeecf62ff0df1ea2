//! Running a definition's rules in CEL.

use serde_json::Value;

use super::Node;
use crate::expression::{EvaluationError, Expression, Variables, spend};
use crate::kinds::{FieldErrors, Warnings};
use crate::object::schema::{Rule, Schema};

/// A rule that fails on an unchanged value only warns, unless it is about changes.
pub(super) fn check(node: Node<'_, '_>, is_unchanged: bool, errors: &mut FieldErrors, warnings: &Warnings) {
    if !node.schema.has_rules || !node.place.is_set() || spend(0).is_err() {
        return;
    }
    let is_unchanged = is_unchanged || node.is_unchanged();
    if let Some(rules) = node.schema.constraints.as_ref().map(|it| &it.rules).filter(|rules| !rules.is_empty()) {
        let mut variables = Variables::default();
        variables.bind_typed("self", node.place.value, node.schema);
        for rule in rules {
            match run(rule, node, &variables) {
                Verdict::Holds => {}
                Verdict::Fails { field, complaint, is_about_changes: false } if is_unchanged => {
                    warnings.add(format_args!("{field}: {complaint}"));
                }
                Verdict::Fails { field, complaint, .. } => errors.add(field, complaint),
                Verdict::TooCostly => {
                    let why =
                        "validation failed due to running out of cost budget, no further validation rules will be run";
                    return errors.invalid(node.place, node.schema.r#type.as_str(), why);
                }
            }
        }
    }
    node.for_each_child(|child| check(child, is_unchanged, errors, warnings));
}

enum Verdict {
    Holds,
    Fails { field: String, complaint: String, is_about_changes: bool },
    TooCostly,
}

fn run(rule: &Rule, node: Node<'_, '_>, variables: &Variables<'_>) -> Verdict {
    let (expression, mut variables) = (Expression::compiled(&rule.rule), variables.inner());
    let is_about_changes = expression.as_ref().is_ok_and(|expression| expression.uses("oldSelf"));
    match comparable_past(node) {
        was if rule.optional_old_self => variables.bind_optional("oldSelf", was, node.schema),
        None if is_about_changes => return Verdict::Holds,
        Some(was) if is_about_changes || rule.message_expression.contains("oldSelf") => {
            variables.bind_typed("oldSelf", was, node.schema);
        }
        _ => {}
    }
    let (r#type, name) = (&node.schema.r#type, if rule.message.is_empty() { &rule.rule } else { &rule.message }.trim());
    let (field, complaint) = match expression.and_then(|expression| expression.holds(&variables)) {
        Ok(true) => return Verdict::Holds,
        Err(EvaluationError::TooCostly) => return Verdict::TooCostly,
        Err(error) => (node.place.to_string(), format!("Invalid value: {type:?}: {error} evaluating rule: {name}")),
        Ok(false) => {
            let message = computed_message(rule, &variables)
                .unwrap_or_else(|| if rule.message.is_empty() { format!("failed rule: {name}") } else { name.into() });
            let field = format!("{}{}", node.place, field_at(node.schema, &rule.field_path).unwrap_or_default());
            let complaint = match rule.reason.as_str() {
                "FieldValueForbidden" => format!("Forbidden: {message}"),
                "FieldValueRequired" => format!("Required value: {message}"),
                "FieldValueDuplicate" => format!("Duplicate value: {type:?}"),
                _ => format!("Invalid value: {type:?}: {message}"),
            };
            (field.trim_start_matches('.').into(), complaint)
        }
    };
    Verdict::Fails { field, complaint, is_about_changes }
}

/// What the value was. A set, or a list with keys, that has only been put in another order is the same as before.
fn comparable_past<'v>(Node { schema, place, was }: Node<'_, 'v>) -> Option<&'v Value> {
    let sorted = |list: &Value| {
        let mut items: Vec<String> = list.as_array()?.iter().map(Value::to_string).collect();
        spend(items.iter().map(|item| item.len() as u64 + 64).sum()).ok()?;
        items.sort();
        Some(items)
    };
    let was = was.filter(|was| !was.is_null())?;
    let is_reordered = schema.list_keys.is_some() && sorted(was).is_some_and(|was| Some(was) == sorted(place.value));
    Some(if is_reordered { place.value } else { was })
}

/// As on the server, an expression that gives no single line is passed over.
fn computed_message(rule: &Rule, variables: &Variables<'_>) -> Option<String> {
    let source = Some(&rule.message_expression).filter(|source| !source.is_empty())?;
    let message = Expression::compiled(source).ok()?.evaluate(variables).ok()?;
    message.as_str().map(str::trim).filter(|text| !text.is_empty() && !text.contains('\n')).map(Into::into)
}

/// A rule's `fieldPath`, such as `.limits['cpu']`, as refusals show it. `None` if `schema` has no such field.
pub(in crate::kinds) fn field_at(mut schema: &Schema, mut path: &str) -> Option<String> {
    let mut shown = String::new();
    while !path.is_empty() {
        let name;
        (name, path) = match path.strip_prefix("['") {
            Some(rest) => rest.split_once("']")?,
            None => path.strip_prefix('.').map(|rest| rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())))?,
        };
        shown += &if schema.declares(name) { format!(".{name}") } else { format!("[{name}]") };
        schema = schema.known_field(name)?;
    }
    Some(shown)
}
