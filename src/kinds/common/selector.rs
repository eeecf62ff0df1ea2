//! The validation of label selectors.

use serde::Deserialize;

use crate::kinds::{FieldErrors, NameFormat};
use crate::object::{Labels, Place, Selector};

/// The selector of a workload's `spec` must be well formed, and match the labels of its template.
pub fn validate_against_template(spec: Place<'_, '_>, errors: &mut FieldErrors) {
    let (selector, labels) = (spec.get("selector"), spec.get("template.metadata.labels"));
    let mut own = FieldErrors::default();
    own.labels_at(selector.get("matchLabels"), selector.get("matchLabels"));
    selector.get("matchExpressions").items().for_each(|requirement| validate_requirement(requirement, &mut own));
    errors.extend(&own);
    match (Selector::deserialize(selector.value), Labels::deserialize(labels.value)) {
        _ if !own.is_empty() => errors.invalid_at(selector, "invalid label selector"),
        (Ok(parsed), Ok(labels)) if parsed.matches(&labels) && selector.is_set() => {}
        _ => errors.invalid_at(labels, "`selector` does not match template `labels`"),
    }
}

/// One of the `matchExpressions` of a label selector or a node selector.
pub fn validate_requirement(requirement: Place<'_, '_>, errors: &mut FieldErrors) {
    let [key, operator, values] = ["key", "operator", "values"].map(|field| requirement.get(field));
    match (operator.text(), values.items().next()) {
        ("In" | "NotIn", Some(_)) | ("Exists" | "DoesNotExist", None) => {}
        ("In" | "NotIn", None) => {
            errors.required_because(values, "must be specified when `operator` is 'In' or 'NotIn'")
        }
        ("Exists" | "DoesNotExist", Some(_)) => {
            errors.forbidden(values, "may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
        }
        (other, _) => errors.invalid(operator, other, "not a valid selector operator"),
    }
    errors.name(key, key.text(), NameFormat::Qualified);
}
