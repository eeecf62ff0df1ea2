//! Deployments.

use serde_json::{Value, json};

use crate::error::Result;
use crate::kinds::common::{health, workload};
use crate::kinds::{Admission, Description, FieldErrors, Row, Rules, Trouble, content_differs};
use crate::object::tree::Tree;
use crate::object::views::{Deployment, DeploymentStatus, IntOrString};
use crate::object::{Field, Object};
use crate::store::Store;

pub(super) struct Deployments;

impl Description for Deployments {
    fn rules(&self) -> Rules {
        Rules { kept_by_status: &["/metadata/labels"], stays_normalized: true, ..Rules::OMIT_EMPTY }
    }

    /// Annotations count, because the controller copies them to the ReplicaSet.
    fn is_new_generation(&self, tree: &Value, was: &Value) -> bool {
        content_differs(tree, was) || tree.at("/metadata/annotations") != was.at("/metadata/annotations")
    }

    fn fill_defaults(&self, tree: &mut Value) {
        workload::fill_defaults(tree);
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

    fn validate(
        &self,
        _request: &Admission<'_>,
        object: &Object,
        tree: &Value,
        errors: &mut FieldErrors,
    ) -> Result<()> {
        let deployment = object.view::<Deployment>()?;
        let spec = &deployment.spec;
        errors.one_of("spec.strategy.type", &spec.strategy.r#type, &["Recreate", "RollingUpdate"]);
        errors.not_negative("spec.revisionHistoryLimit", spec.revision_history_limit.unwrap_or(0).into());
        if let Some(deadline) =
            spec.progress_deadline_seconds.filter(|deadline| i64::from(*deadline) <= spec.min_ready_seconds)
        {
            errors.invalid("spec.progressDeadlineSeconds", deadline, "must be greater than minReadySeconds");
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
                    errors.forbidden(field, "may not be specified when the type is Recreate")
                }
                [Some(0), Some(0)] => errors.forbidden(field, "maxUnavailable may not be 0 when maxSurge is 0"),
                [Some(0..), Some(0..)] if !is_over_all => {}
                _ => errors.forbidden(field, "limits must be counts or percentages, and maxUnavailable at most 100%"),
            }
        }
        workload::validate(tree, deployment.replicas(), &spec.selector, errors)
    }

    fn validate_update(&self, tree: &Value, was: &Value, errors: &mut FieldErrors) {
        workload::validate_selector_kept(tree, was, errors);
    }

    fn validate_field(&self, stored: &Object, field: &Field, errors: &mut FieldErrors) -> Option<bool> {
        let status: &DeploymentStatus = field.content().filter(|_| field.path() == "/status")?;
        // A sum over its sets may be too large for the API.
        i32::try_from(status.replicas.max(status.unavailable_replicas)).ok()?;
        workload::validate_counts(status.replicas, status.ready_replicas, status.available_replicas, errors);
        Some(*status != stored.view::<Deployment>().ok()?.status)
    }

    fn validate_status(&self, object: &Object, errors: &mut FieldErrors) -> Result<()> {
        let status = &object.view::<Deployment>()?.status;
        workload::validate_counts(status.replicas, status.ready_replicas, status.available_replicas, errors);
        Ok(())
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let deployment: &Deployment = row.object.view()?;
        let status = &deployment.status;
        row.cell("READY", format!("{}/{}", status.ready_replicas, deployment.replicas()));
        row.cell("UP-TO-DATE", status.updated_replicas).cell("AVAILABLE", status.available_replicas).age();
        workload::wide_columns(row, "/spec");
        Ok(())
    }

    fn troubles(&self, object: &Object, _store: &Store) -> Option<Vec<Trouble>> {
        let deployment = object.view::<Deployment>().ok()?;
        let (status, wanted) = (&deployment.status, deployment.replicas());
        let pods = (status.observed_generation > 0).then_some((status.available_replicas, wanted));
        let old = if deployment.spec.paused { 0 } else { status.replicas - status.updated_replicas };
        let mut troubles = health::of_workload(object, pods);
        troubles.extend(health::rolling_out(status.updated_replicas, old));
        Some(troubles)
    }
}
