//! What the kinds with a pod template share.

use serde::Deserialize;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::kinds::common::columns::{containers, selector};
use crate::kinds::{FieldErrors, Row, pod};
use crate::object::tree::Tree;
use crate::object::views::PodSpec;
use crate::object::{Labels, Selector};

pub fn is_replication_controller(tree: &Value) -> bool {
    tree["kind"] == "ReplicationController"
}

pub fn fill_defaults(tree: &mut Value) {
    tree.set_default("/spec/replicas", 1);
    pod::fill_template_defaults(tree.entry("/spec"));
}

pub fn validate(tree: &Value, replicas: i64, selector: &Selector, errors: &mut FieldErrors) -> Result<()> {
    let template = tree.at("/spec/template");
    let labels = Labels::deserialize(template.at("/metadata/labels")).map_err(Error::new)?;
    errors.not_negative("spec.replicas", replicas);
    errors.not_negative("spec.minReadySeconds", tree.at("/spec/minReadySeconds").as_i64().unwrap_or(0));
    let is_plain_map = ["matchLabels", "matchExpressions"].iter().all(|part| tree.at("/spec/selector")[part].is_null());
    if selector.is_empty() || is_plain_map != is_replication_controller(tree) {
        errors.required("spec.selector");
    } else if !selector.matches(&labels) {
        errors.invalid(
            "spec.template.metadata.labels",
            labels.to_string(),
            "`selector` does not match template `labels`",
        );
    }
    errors.labels("spec.template.labels", &labels);
    errors.one_of("spec.template.spec.restartPolicy", template.text("/spec/restartPolicy"), &["Always"]);
    pod::validate_spec("spec.template.spec", &PodSpec::deserialize(&template["spec"]).map_err(Error::new)?, errors);
    Ok(())
}

pub fn validate_selector_kept(tree: &Value, was: &Value, errors: &mut FieldErrors) {
    if tree.at("/spec/selector") != was.at("/spec/selector") {
        errors.immutable("spec.selector", format_args!("{}", tree.at("/spec/selector")));
    }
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
