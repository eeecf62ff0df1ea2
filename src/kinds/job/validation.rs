//! The rules of a Job's spec, which a CronJob's template has too.

use serde_json::Value;

use crate::kinds::FieldErrors;
use crate::kinds::common::{selector, workload};
use crate::object::tree::Tree;
use crate::object::{Place, Set};

const NEEDS_INDEXES: &str = "requires indexed completion mode";

/// What can still be changed in the template of a suspended Job that has never started.
const PLACEMENT: [&str; 6] = [
    "/metadata/labels",
    "/metadata/annotations",
    "/spec/nodeSelector",
    "/spec/affinity",
    "/spec/tolerations",
    "/spec/schedulingGates",
];

pub(in crate::kinds) fn validate_spec(spec: Place<'_, '_>, errors: &mut FieldErrors) {
    workload::validate_template(spec, errors);
    let (policy, has_failure_policy) = (spec.get("template.spec.restartPolicy"), spec.get("podFailurePolicy").is_set());
    match policy.text() {
        // This is the default, so it has most likely been left out.
        "Always" => errors.required_because(policy, r#"valid values: "OnFailure", "Never""#),
        "OnFailure" if has_failure_policy => {
            errors.invalid_at(policy, r#"only "Never" is supported when podFailurePolicy is specified"#);
        }
        _ => {}
    }
    if spec.get("completionMode").text() != "Indexed" {
        let for_indexes = ["backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"].map(|field| spec.find(field));
        for_indexes.into_iter().flatten().for_each(|field| errors.invalid_at(field, NEEDS_INDEXES));
    } else if !spec.get("completions").is_set() {
        errors.required_because(spec.get("completions"), "when completion mode is Indexed");
    }
    if spec.get("maxFailedIndexes").is_set() && !spec.get("backoffLimitPerIndex").is_set() {
        errors.required_because(spec.get("backoffLimitPerIndex"), "when maxFailedIndexes is specified");
    }
    if has_failure_policy {
        validate_failure_policy(spec, errors);
    }
}

fn validate_failure_policy(spec: Place<'_, '_>, errors: &mut FieldErrors) {
    let containers = ["/template/spec/containers", "/template/spec/initContainers"].map(|list| spec.value.items(list));
    let names: Set<&str> = containers.into_iter().flatten().map(|container| container.text("/name")).collect();
    for rule in spec.get("podFailurePolicy.rules").items() {
        match ["onExitCodes", "onPodConditions"].map(|field| rule.get(field).is_set()) {
            [false, false] => {
                errors.add(rule, "Invalid value: specifying one of OnExitCodes and OnPodConditions is required")
            }
            [true, true] => {
                errors.add(rule, "Invalid value: specifying both OnExitCodes and OnPodConditions is not supported")
            }
            _ => {}
        }
        if let Some(name) = rule.find("onExitCodes.containerName").filter(|name| !names.contains(name.text())) {
            errors.invalid_at(name, "must be one of the container or initContainer names in the pod template");
        }
        if rule.get("action").text() == "FailIndex" && !spec.get("backoffLimitPerIndex").is_set() {
            errors.invalid_at(rule.get("action"), "requires the backoffLimitPerIndex to be set");
        }
    }
}

pub(super) fn validate_selector(spec: Place<'_, '_>, errors: &mut FieldErrors) {
    let selector = spec.get("selector");
    let is_generated =
        |key: &str| ["controller-uid", "job-name"].contains(&key.trim_start_matches("batch.kubernetes.io/"));
    if !selector.is_set() {
        return errors.required(selector);
    }
    if !spec.get("manualSelector").is_true() && !selector.get("matchLabels").entries().all(|(key, _)| is_generated(key))
    {
        errors.invalid_at(selector, "`selector` not auto-generated");
    }
    selector::validate_against_template(spec, errors);
}

pub(super) fn validate_update(tree: &Value, was: &Value, errors: &mut FieldErrors) {
    let can_be_placed = was.at("/spec/suspend") == true && was.at("/status/startTime").is_null();
    let mut allowed = was["spec"].clone();
    for path in PLACEMENT.iter().filter(|_| can_be_placed) {
        allowed.entry("/template").copy_from(tree.at("/spec/template"), path);
    }
    let (job, was) = (Place::root(tree), Place::root(&allowed));
    let spec = job.get("spec");
    let completions = spec.get("completions");
    if spec.get("completionMode").text() != "Indexed" {
        errors.kept(spec, was, &["completions"]);
    } else if ![was.get("completions").value, spec.get("parallelism").value].contains(&completions.value) {
        errors.invalid_at(completions, "can only be modified in tandem with spec.parallelism");
    }
    errors.kept(spec, was, &["selector", "template", "completionMode", "managedBy"]);
    errors.kept(spec, was, &["podFailurePolicy", "successPolicy", "backoffLimitPerIndex"]);
}
