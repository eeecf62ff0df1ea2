//! The validation of a definition's versions.

use super::{contents, structure};
use crate::expression::with_one_budget;
use crate::kinds::{FieldErrors, NameFormat};
use crate::object::schema::ApiResource;
use crate::object::{Place, Set, Step};

const COLUMN_TYPES: [&str; 5] = ["boolean", "date", "integer", "number", "string"];

/// Validates the versions in `spec`, which have been read as `resources`.
pub(super) fn validate(spec: Place<'_, '_>, resources: &[ApiResource], errors: &mut FieldErrors) {
    let versions = spec.get("versions");
    if versions.items().filter(|version| version.get("storage").is_true()).count() != 1 {
        errors.forbidden(versions, "must have exactly one version marked as storage version");
    }
    let names: Vec<&str> = versions.items().map(|version| version.get("name").text()).collect();
    if names.iter().collect::<Set<_>>().len() < names.len() {
        errors.invalid(versions, &names, "must contain unique version names");
    }
    // The server names what all versions have in common by its place in the API of before 1.16.
    let is_shared = |field| versions.items().all(|version| *version.get(field).value == versions.value[0][field]);
    let [shares_schema, shares_subresources, shares_columns] =
        ["schema", "subresources", "additionalPrinterColumns"].map(is_shared);
    with_one_budget(|| {
        for (version, resource) in versions.items().zip(resources) {
            let part = |field, is_shared, old_name| match version.get(field) {
                part if is_shared && part.is_set() => spec.child(Step::Field(old_name), part.value),
                part => part,
            };
            errors.name(version.get("name"), version.get("name").text(), NameFormat::ServiceName);
            validate_schema(part("schema", shares_schema, "validation").get("openAPIV3Schema"), resource, errors);
            validate_scale(part("subresources", shares_subresources, "subresources").get("scale"), errors);
            for column in part("additionalPrinterColumns", shares_columns, "additionalPrinterColumns").items() {
                if !COLUMN_TYPES.contains(&column.get("type").text()) {
                    errors.invalid_at(column.get("type"), format_args!("must be one of {}", COLUMN_TYPES.join(",")));
                }
                let missing = ["name", "jsonPath"].map(|field| column.get(field));
                missing.into_iter().filter(|field| field.text().is_empty()).for_each(|field| errors.required(field));
            }
        }
    });
}

fn validate_schema(written: Place<'_, '_>, resource: &ApiResource, errors: &mut FieldErrors) {
    if !written.is_set() {
        return errors.required(written);
    }
    structure::validate(written, errors);
    if errors.is_empty() {
        contents::validate(written, &resource.schema, None, errors);
    }
}

fn validate_scale(scale: Place<'_, '_>, errors: &mut FieldErrors) {
    for (field, part) in [("specReplicasPath", ".spec"), ("statusReplicasPath", ".status")] {
        match scale.get(field) {
            _ if !scale.is_set() => {}
            path if path.text().is_empty() => errors.required(path),
            path if !path.text().starts_with(&format!("{part}.")) => {
                errors.invalid_at(path, format_args!("should be a json path under {part}"));
            }
            _ => {}
        }
    }
}
