//! Whether a definition's schema is structural: it gives every field a type, apart from what limits its values.

use serde_json::{Value, json};

use crate::expression::check_pattern;
use crate::kinds::FieldErrors;
use crate::object::tree::Tree;
use crate::object::{Place, Set};

const TYPES: [&str; 6] = ["array", "boolean", "integer", "number", "object", "string"];
const UNSUPPORTED: [&str; 6] = ["id", "additionalItems", "patternProperties", "definitions", "dependencies", "$ref"];
const ALTERNATIVES: [&str; 3] = ["allOf", "anyOf", "oneOf"];

/// What only a field's own schema can say, and what an alternative must have instead.
const OF_THE_FIELD: [(&str, &str); 9] = [
    ("type", "empty"),
    ("description", "empty"),
    ("default", "undefined"),
    ("additionalProperties", "undefined"),
    ("nullable", "false"),
    ("x-kubernetes-preserve-unknown-fields", "false"),
    ("x-kubernetes-int-or-string", "false"),
    ("x-kubernetes-list-type", "undefined"),
    ("x-kubernetes-validations", "empty"),
];

pub(super) fn validate(root: Place<'_, '_>, errors: &mut FieldErrors) {
    if !["", "object"].contains(&root.get("type").text()) {
        errors.invalid_at(root.get("type"), "must be object at the root");
    }
    let properties = root.get("properties");
    let metadata = properties.key("metadata");
    let is_about_the_name = |(keyword, value): (&str, Place<'_, '_>)| match keyword {
        "properties" => value.entries().all(|(name, _)| ["name", "generateName"].contains(&name)),
        _ => ["type", "default"].contains(&keyword),
    };
    if !metadata.entries().all(is_about_the_name) {
        errors.forbidden(
            metadata,
            "must not specify anything other than name and generateName, but metadata is implicitly specified",
        );
    }
    for_each_alternative(root, &mut |alternative| validate_declared(alternative, root, errors));
    validate_field(root, "at the root", errors);
}

fn validate_field(schema: Place<'_, '_>, role: &str, errors: &mut FieldErrors) {
    let (r#type, properties, items) = (schema.get("type"), schema.get("properties"), schema.get("items"));
    let keeps_unknown = schema.get("x-kubernetes-preserve-unknown-fields");
    let is_int_or_string = schema.get("x-kubernetes-int-or-string").is_true();
    match r#type.text() {
        "" if !keeps_unknown.is_true() && !is_int_or_string => {
            errors.required_because(r#type, format_args!("must not be empty {role}"))
        }
        "" => {}
        "array" if !items.is_set() => errors.required_because(items, "must be specified"),
        other => errors.one_of(r#type, other, &TYPES),
    }
    if keeps_unknown.value == false {
        errors.invalid_at(keeps_unknown, "must be true or undefined");
    }
    if schema.get("x-kubernetes-embedded-resource").is_true() {
        if !keeps_unknown.is_true() && properties.entries().next().is_none() {
            let why = "must not be empty if x-kubernetes-embedded-resource is true without x-kubernetes-preserve-unknown-fields";
            errors.required_because(properties, why);
        }
        if r#type.text() != "object" {
            errors.invalid(r#type, r#type.text(), "must be object if x-kubernetes-embedded-resource is true");
        }
    }
    let entries = schema.get("additionalProperties");
    if entries.is_set() && !entries.is_true() && properties.entries().next().is_some() {
        errors.forbidden(entries, "additionalProperties and properties are mutual exclusive");
    }
    validate_keywords(schema, errors);
    validate_list_type(schema, errors);
    for_each_alternative(schema, &mut |alternative| validate_alternative(alternative, errors));

    properties.entries().for_each(|(_, field)| validate_field(field, "for specified object fields", errors));
    match items.value {
        Value::Object(_) => validate_field(items, "for specified array items", errors),
        Value::Null => {}
        _ => errors.forbidden(items, "items must be a schema object and not an array"),
    }
    if entries.value.is_object() {
        validate_field(entries, "for specified object fields", errors);
    }
}

/// The keywords that a field and an alternative can both have.
fn validate_keywords(schema: Place<'_, '_>, errors: &mut FieldErrors) {
    for keyword in UNSUPPORTED.into_iter().filter(|keyword| schema.get(keyword).is_set()) {
        errors.forbidden(schema.get(keyword), &format!("{keyword} is not supported"));
    }
    if schema.get("uniqueItems").is_true() {
        let why = "uniqueItems cannot be set to true since the runtime complexity becomes quadratic";
        errors.forbidden(schema.get("uniqueItems"), why);
    }
    if let Some(pattern) = schema.find("pattern")
        && let Err(why) = check_pattern(pattern.text())
    {
        errors.invalid_at(pattern, format_args!("must be a valid regular expression, but isn't: {why}"));
    }
}

fn for_each_alternative(schema: Place<'_, '_>, visit: &mut dyn FnMut(Place<'_, '_>)) {
    // This is how OpenAPI spells `x-kubernetes-int-or-string`, and the one place where an alternative has a type.
    let is_int_or_string = |list: &Place<'_, '_>| *list.value == json!([{"type": "integer"}, {"type": "string"}]);
    for list in ALTERNATIVES.iter().filter_map(|keyword| schema.find(keyword)).filter(|list| !is_int_or_string(list)) {
        list.items().for_each(&mut *visit);
    }
    schema.find("not").into_iter().for_each(visit);
}

fn validate_alternative(schema: Place<'_, '_>, errors: &mut FieldErrors) {
    for (keyword, instead) in OF_THE_FIELD {
        if schema.find(keyword).is_some_and(|said| said.value != false && said.value != "") {
            errors.forbidden(schema.get(keyword), &format!("must be {instead} to be structural"));
        }
    }
    validate_keywords(schema, errors);
    for_each_alternative(schema, &mut |inner| validate_alternative(inner, errors));
    schema.get("properties").entries().for_each(|(_, field)| validate_alternative(field, errors));
    schema.find("items").into_iter().for_each(|items| validate_alternative(items, errors));
}

/// The fields that an `alternative` limits must be declared in `schema`. The server asks this only at the root.
fn validate_declared(alternative: Place<'_, '_>, schema: Place<'_, '_>, errors: &mut FieldErrors) {
    if !schema.is_set() {
        return errors.required_because(schema, format_args!("because it is defined in {alternative}"));
    }
    for_each_alternative(alternative, &mut |inner| validate_declared(inner, schema, errors));
    let (properties, entries) = (schema.get("properties"), schema.get("additionalProperties"));
    for (name, field) in alternative.get("properties").entries() {
        validate_declared(field, if entries.value.is_object() { entries } else { properties.key(name) }, errors);
    }
    alternative.find("items").into_iter().for_each(|items| validate_declared(items, schema.get("items"), errors));
}

fn validate_list_type(list: Place<'_, '_>, errors: &mut FieldErrors) {
    let [list_type, keys, item] =
        ["x-kubernetes-list-type", "x-kubernetes-list-map-keys", "items"].map(|it| list.get(it));
    if keys.items().next().is_some() && list_type.text() != "map" {
        errors.required_because(list_type, "must be map if x-kubernetes-list-map-keys is non-empty");
    }
    if list_type.is_set() && list.get("type").text() != "array" {
        errors.invalid_at(list.get("type"), "must be array if x-kubernetes-list-type is specified");
    }
    let map_type = item.get("x-kubernetes-map-type");
    match list_type.text() {
        "" => {}
        "set" if item.get("type").text() == "object" && map_type.text() != "atomic" => {
            errors.invalid_at(map_type, "must be atomic as item of a list with x-kubernetes-list-type=set");
        }
        "map" if keys.items().next().is_none() => {
            errors.required_because(keys, "must not be empty if x-kubernetes-list-type is map")
        }
        "map" => validate_keys(keys, item, errors),
        other => errors.one_of(list_type, other, &["atomic", "set", "map"]),
    }
}

fn validate_keys(keys: Place<'_, '_>, item: Place<'_, '_>, errors: &mut FieldErrors) {
    let properties = item.get("properties");
    let required: Set<&str> = item.value.items("/required").iter().filter_map(Value::as_str).collect();
    for name in keys.items().map(|key| key.text()) {
        let field = properties.key(name);
        if !field.is_set() {
            return errors.invalid_at(keys, "entries must all be names of item properties");
        }
        if ["array", "object"].contains(&field.get("type").text()) {
            errors
                .invalid_at(field.get("type"), "must be a scalar type if parent array's x-kubernetes-list-type is map");
        }
        if !required.contains(name) && !field.get("default").is_set() {
            let why =
                "this property is in x-kubernetes-list-map-keys, so it must have a default or be a required property";
            errors.required_because(field.get("default"), why);
        }
    }
}
