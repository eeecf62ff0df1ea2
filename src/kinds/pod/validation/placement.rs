//! What says where a pod may run.

use crate::kinds::common::selector::validate_requirement;
use crate::kinds::{FieldErrors, NameFormat};
use crate::object::Place;

pub(super) fn validate(spec: Place<'_, '_>, errors: &mut FieldErrors) {
    errors.labels_at(spec.get("nodeSelector"), spec.get("nodeSelector"));
    spec.get("tolerations").items().for_each(|toleration| validate_toleration(toleration, errors));
    if let Some(required) = spec.find("affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution") {
        let terms = required.get("nodeSelectorTerms");
        if terms.items().next().is_none() {
            errors.required_because(terms, "must have at least one node selector term");
        }
        terms.items().for_each(|term| validate_term(term, errors));
    }
    for preference in spec.get("affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution").items() {
        validate_term(preference.get("preference"), errors);
    }
}

fn validate_term(term: Place<'_, '_>, errors: &mut FieldErrors) {
    for requirement in term.get("matchExpressions").items() {
        match (requirement.get("operator").text(), requirement.get("values")) {
            ("Gt" | "Lt", values) if values.items().count() != 1 => {
                errors.required_because(values, "must be specified single value when `operator` is 'Lt' or 'Gt'");
            }
            ("Gt" | "Lt", _) => {}
            _ => validate_requirement(requirement, errors),
        }
    }
}

fn validate_toleration(toleration: Place<'_, '_>, errors: &mut FieldErrors) {
    let [key, operator, value, effect] = ["key", "operator", "value", "effect"].map(|field| toleration.get(field));
    errors.optional_name(key, NameFormat::Qualified);
    match operator.text() {
        "Exists" if !value.text().is_empty() => {
            errors.invalid(operator, value.text(), "value must be empty when `operator` is 'Exists'");
        }
        "Exists" => {}
        other if key.text().is_empty() => {
            errors.invalid(
                operator,
                other,
                r#"operator must be Exists when `key` is empty, which means "match all values and all keys""#,
            );
        }
        "" => {}
        other => errors.one_of(operator, other, &["Equal", "Exists"]),
    }
    if toleration.get("tolerationSeconds").is_set() && effect.text() != "NoExecute" {
        errors.invalid(effect, effect.text(), "effect must be 'NoExecute' when `tolerationSeconds` is set");
    }
    if !effect.text().is_empty() {
        errors.one_of(effect, effect.text(), &["NoSchedule", "PreferNoSchedule", "NoExecute"]);
    }
}
