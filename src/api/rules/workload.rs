//! Deployments, ReplicaSets and ReplicationControllers.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Rules, content_differs, pod};
use crate::api::normalize::drop_if_empty;
use crate::api::validation::Problems;
use crate::api::{Field, Request};
use crate::error::{Error, Result};
use crate::object::tree::Tree;
use crate::object::views::{Deployment, DeploymentStatus, IntOrString, PodSpec, ReplicaSet, ReplicaSetStatus};
use crate::object::{Labels, Object, Selector};

pub(super) struct ReplicaSets;

impl Rules for ReplicaSets {
    fn stays_normal(&self) -> bool {
        true
    }

    fn fill_status_defaults(&self, tree: &mut Value) {
        tree.set_default("/status/replicas", 0);
    }

    fn counts_generations(&self) -> bool {
        true
    }

    fn fill_defaults(&self, tree: &mut Value) {
        fill_workload_defaults(tree);

        if is_replication_controller(tree) {
            drop_if_empty(tree, "/spec/selector");
            for path in ["/spec/selector", "/metadata/labels"] {
                tree.set_default(path, tree.at("/spec/template/metadata/labels").clone());
            }
        }
    }

    fn check(&self, _request: &Request<'_>, object: &Object, tree: &Value, problems: &mut Problems) -> Result<()> {
        let set = object.view::<ReplicaSet>()?;
        check_workload(tree, set.replicas(), &set.spec.selector, problems)
    }

    fn check_update(&self, tree: &Value, was: &Value, problems: &mut Problems) {
        if !is_replication_controller(tree) {
            check_selector_kept(tree, was, problems);
        }
    }

    fn check_field(&self, stored: &Object, field: &Field, problems: &mut Problems) -> Option<bool> {
        let status: &ReplicaSetStatus = field.content().filter(|_| field.path() == "/status")?;
        check_counts(status.replicas, status.ready_replicas, status.available_replicas, problems);
        Some(*status != stored.view::<ReplicaSet>().ok()?.status)
    }

    fn check_status(&self, object: &Object, problems: &mut Problems) -> Result<()> {
        let status = &object.view::<ReplicaSet>()?.status;
        check_counts(status.replicas, status.ready_replicas, status.available_replicas, problems);
        Ok(())
    }
}

pub(super) struct Deployments;

impl Rules for Deployments {
    fn stays_normal(&self) -> bool {
        true
    }

    fn kept_by_status(&self) -> &'static [&'static str] {
        &["/metadata/labels"]
    }

    fn counts_generations(&self) -> bool {
        true
    }

    /// Annotations count, because the controller copies them to the ReplicaSet.
    fn is_new_generation(&self, tree: &Value, was: &Value) -> bool {
        content_differs(tree, was) || tree.at("/metadata/annotations") != was.at("/metadata/annotations")
    }

    fn fill_defaults(&self, tree: &mut Value) {
        fill_workload_defaults(tree);
        tree.set_default("/spec/revisionHistoryLimit", 10);
        tree.set_default("/spec/progressDeadlineSeconds", 600);
        tree.set_default("/spec/strategy/type", "RollingUpdate");
        if tree.at("/spec/strategy/type") == "RollingUpdate" {
            tree.set_default("/spec/strategy/rollingUpdate/maxSurge", "25%");
            tree.set_default("/spec/strategy/rollingUpdate/maxUnavailable", "25%");
        }
    }

    fn fill_status_defaults(&self, tree: &mut Value) {
        tree.set_default("/status", json!({}));
        if tree.at("/status/replicas") == 0 {
            tree.remove("/status/replicas");
        }
    }

    fn check(&self, _request: &Request<'_>, object: &Object, tree: &Value, problems: &mut Problems) -> Result<()> {
        let deployment = object.view::<Deployment>()?;
        let spec = &deployment.spec;
        problems.one_of("spec.strategy.type", &spec.strategy.r#type, &["Recreate", "RollingUpdate"]);
        problems.not_negative("spec.revisionHistoryLimit", spec.revision_history_limit.unwrap_or(0).into());
        if let Some(deadline) =
            spec.progress_deadline_seconds.filter(|deadline| i64::from(*deadline) <= spec.min_ready_seconds)
        {
            problems.invalid("spec.progressDeadlineSeconds", deadline, "must be greater than minReadySeconds");
        }
        if let Some(rolling) = &spec.strategy.rolling_update {
            let field = "spec.strategy.rollingUpdate";
            let amounts = [&rolling.max_surge, &rolling.max_unavailable].map(|limit| match limit {
                Some(IntOrString::Int(count)) => Some(*count),
                share => share.as_ref()?.percentage(),
            });
            let is_over_all = rolling.max_unavailable.as_ref().and_then(IntOrString::percentage) > Some(100);
            match amounts {
                _ if deployment.recreates() => {
                    problems.forbidden(field, "may not be specified when the type is Recreate")
                }
                [Some(0), Some(0)] => problems.forbidden(field, "maxUnavailable may not be 0 when maxSurge is 0"),
                [Some(0..), Some(0..)] if !is_over_all => {}
                _ => problems.forbidden(field, "limits must be counts or percentages, and maxUnavailable at most 100%"),
            }
        }
        check_workload(tree, deployment.replicas(), &spec.selector, problems)
    }

    fn check_update(&self, tree: &Value, was: &Value, problems: &mut Problems) {
        check_selector_kept(tree, was, problems);
    }

    fn check_field(&self, stored: &Object, field: &Field, problems: &mut Problems) -> Option<bool> {
        let status: &DeploymentStatus = field.content().filter(|_| field.path() == "/status")?;
        // A sum over its sets may be too large for the API.
        i32::try_from(status.replicas.max(status.unavailable_replicas)).ok()?;
        check_counts(status.replicas, status.ready_replicas, status.available_replicas, problems);
        Some(*status != stored.view::<Deployment>().ok()?.status)
    }

    fn check_status(&self, object: &Object, problems: &mut Problems) -> Result<()> {
        let status = &object.view::<Deployment>()?.status;
        check_counts(status.replicas, status.ready_replicas, status.available_replicas, problems);
        Ok(())
    }
}

fn is_replication_controller(tree: &Value) -> bool {
    tree["kind"] == "ReplicationController"
}

fn fill_workload_defaults(tree: &mut Value) {
    tree.set_default("/spec/replicas", 1);
    pod::fill_template_defaults(tree.entry("/spec"));
}

fn check_workload(tree: &Value, replicas: i64, selector: &Selector, problems: &mut Problems) -> Result<()> {
    let template = tree.at("/spec/template");
    let labels = Labels::deserialize(template.at("/metadata/labels")).map_err(Error::new)?;
    problems.not_negative("spec.replicas", replicas);
    problems.not_negative("spec.minReadySeconds", tree.at("/spec/minReadySeconds").as_i64().unwrap_or(0));
    let is_plain_map = ["matchLabels", "matchExpressions"].iter().all(|part| tree.at("/spec/selector")[part].is_null());
    if selector.is_empty() || is_plain_map != is_replication_controller(tree) {
        problems.required("spec.selector");
    } else if !selector.matches(&labels) {
        problems.invalid(
            "spec.template.metadata.labels",
            labels.to_string(),
            "`selector` does not match template `labels`",
        );
    }
    problems.labels("spec.template.labels", &labels);
    problems.one_of("spec.template.spec.restartPolicy", template.text("/spec/restartPolicy"), &["Always"]);
    pod::check_spec("spec.template.spec", &PodSpec::deserialize(&template["spec"]).map_err(Error::new)?, problems);
    Ok(())
}

fn check_selector_kept(tree: &Value, was: &Value, problems: &mut Problems) {
    if tree.at("/spec/selector") != was.at("/spec/selector") {
        problems.immutable("spec.selector", format_args!("{}", tree.at("/spec/selector")));
    }
}

fn check_counts(replicas: i64, ready: i64, available: i64, problems: &mut Problems) {
    problems.not_negative("status.availableReplicas", available);
    if ready > replicas {
        problems.invalid("status.readyReplicas", ready, "cannot be greater than status.replicas");
    }
    if available > ready {
        problems.invalid("status.availableReplicas", available, "cannot be greater than readyReplicas");
    }
}
