//! Deployments.

use serde_json::{Value, json};

use crate::error::Result;
use crate::kinds::common::{health, workload};
use crate::kinds::{Description, FieldErrors, Row, Rules, Trouble, Written, content_differs};
use crate::object::tree::Tree;
use crate::object::views::{Deployment, DeploymentStatus};
use crate::object::{Field, Kind, Object, Place};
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

    fn validate(&self, Written { object, tree, .. }: Written<'_>, errors: &mut FieldErrors) -> Result<()> {
        workload::validate(tree, errors);
        let deployment = Place::root(tree);
        let [strategy, rolling, deadline] =
            ["spec.strategy.type", "spec.strategy.rollingUpdate", "spec.progressDeadlineSeconds"]
                .map(|it| deployment.get(it));
        errors.one_of(strategy, strategy.text(), &["Recreate", "RollingUpdate"]);
        if deadline.number() <= deployment.get("spec.minReadySeconds").number() {
            errors.invalid_at(deadline, "must be greater than minReadySeconds");
        }
        if strategy.text() == "RollingUpdate" {
            let cannot_surge = workload::validate_limit(rolling.get("maxSurge"), true, errors);
            if workload::validate_limit(rolling.get("maxUnavailable"), false, errors) && cannot_surge {
                errors.invalid_at(rolling.get("maxUnavailable"), "may not be 0 when `maxSurge` is 0");
            }
        } else if rolling.is_set() {
            errors.forbidden(rolling, "may not be specified when strategy `type` is 'Recreate'");
        }
        object.view::<Deployment>().map(drop)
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
        let Ok(deployment) = object.view::<Deployment>() else { return health::by_convention(object) };
        let (status, wanted) = (&deployment.status, deployment.replicas());
        let observed = Some(status.observed_generation).filter(|observed| *observed > 0);
        let pods = observed.map(|_| (status.available_replicas, wanted));
        let old = if deployment.spec.paused { 0 } else { status.replicas - status.updated_replicas };
        let mut troubles = health::of_status(object, pods, Some(&status.conditions), observed);
        troubles.extend(health::rolling_out(status.updated_replicas, old));
        Some(troubles)
    }

    fn dependents(&self) -> Option<Kind> {
        Some(Kind::REPLICA_SET)
    }
}
