//! What the kinds with a pod template share.

use serde_json::Value;

use crate::kinds::common::columns::{containers, selector};
use crate::kinds::common::selector::validate_against_template;
use crate::kinds::{FieldErrors, NameFormat, Row, pod};
use crate::object::Place;
use crate::object::tree::Tree;

const NO_PERCENTAGE: &str = "a valid percent string must be a numeric string followed by an ending '%' (e.g. '1%',  \
    or '93%', regex used for validation is '[0-9]+%')";

pub fn is_replication_controller(tree: &Value) -> bool {
    tree["kind"] == "ReplicationController"
}

pub fn fill_defaults(tree: &mut Value) {
    tree.set_default("/spec/replicas", 1);
    pod::fill_template_defaults(tree.entry("/spec"));
}

/// Validates a workload whose pods run until they are replaced.
pub fn validate(tree: &Value, errors: &mut FieldErrors) {
    let (workload, kind) = (Place::root(tree), tree.text("/kind"));
    let spec = workload.get("spec");
    let (selector, policy) = (spec.get("selector"), spec.get("template.spec.restartPolicy"));
    if selector.entries().next().is_some() {
        validate_against_template(spec, errors);
    } else if selector.is_set() {
        errors.invalid_at(selector, format_args!("empty selector is invalid for {}", kind.to_lowercase()));
    } else {
        errors.required(selector);
    }
    validate_template(spec, errors);
    errors.one_of(policy, policy.text(), &["Always"]);
    if let Some(deadline) = spec.find("template.spec.activeDeadlineSeconds") {
        let maker = if kind == "Deployment" { "ReplicaSet" } else { kind };
        errors.forbidden(deadline, &format!("activeDeadlineSeconds in {maker} is not Supported"));
    }
}

/// Validates the pod template of a workload's `spec`.
pub fn validate_template(spec: Place<'_, '_>, errors: &mut FieldErrors) {
    let template = spec.get("template");
    errors.labels_at(template.get("labels"), template.get("metadata.labels"));
    for (key, _) in template.get("metadata.annotations").entries() {
        errors.name(template.get("annotations"), &key.to_lowercase(), NameFormat::Qualified);
    }
    let claims = spec.value.items("/volumeClaimTemplates").iter().map(|claim| claim.text("/metadata/name"));
    pod::validate_spec(template.get("spec"), claims, errors);
}

/// Validates a rollout's `maxSurge` or `maxUnavailable`, and returns whether it is zero.
pub fn validate_limit(limit: Place<'_, '_>, may_exceed_all: bool, errors: &mut FieldErrors) -> bool {
    let Some(text) = limit.value.as_str() else {
        errors.not_negative(limit, limit.number());
        return limit.number() == 0;
    };
    let digits = text.strip_suffix('%').filter(|digits| digits.bytes().all(|digit| digit.is_ascii_digit()));
    let percentage = digits.and_then(|digits| digits.parse::<u32>().ok());
    match percentage {
        None => errors.invalid_at(limit, NO_PERCENTAGE),
        Some(101..) if !may_exceed_all => errors.invalid_at(limit, "must not be greater than 100%"),
        Some(_) => {}
    }
    percentage == Some(0)
}

pub fn validate_selector_kept(tree: &Value, was: &Value, errors: &mut FieldErrors) {
    errors.kept(Place::root(tree), Place::root(was), &["spec.selector"]);
}

pub fn validate_counts(replicas: i64, ready: i64, available: i64, errors: &mut FieldErrors) {
    errors.not_negative("status.availableReplicas", available);
    if ready > replicas {
        errors.invalid("status.readyReplicas", ready, "cannot be greater than status.replicas");
    }
    if available > ready {
        errors.invalid("status.availableReplicas", available, "cannot be greater than readyReplicas");
    }
}

/// These counts are written also when they are zero.
pub fn fill_zero_counts(tree: &mut Value, counts: &[&str]) {
    counts.iter().for_each(|count| tree.set_default(&format!("/status/{count}"), 0));
}

/// The containers, images and selector of the workload spec at `path`.
pub fn wide_columns(row: &mut Row<'_>, path: &str) {
    row.wide(|workload| containers(workload.at(path)).into_iter().chain([selector(workload.at(path))]));
}
