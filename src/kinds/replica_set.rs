//! ReplicaSets, and ReplicationControllers, which differ in their selector and in how they are deleted.

use serde_json::Value;

use crate::error::Result;
use crate::kinds::common::{health, workload};
use crate::kinds::{Description, FieldErrors, Row, Rules, Trouble, Written};
use crate::object::tree::Tree;
use crate::object::views::{ReplicaSet, ReplicaSetStatus};
use crate::object::{Field, Kind, Object};
use crate::store::Store;

pub(super) struct ReplicaSets {
    orphans_by_default: bool,
}

pub(super) const REPLICA_SETS: ReplicaSets = ReplicaSets { orphans_by_default: false };
pub(super) const REPLICATION_CONTROLLERS: ReplicaSets = ReplicaSets { orphans_by_default: true };

impl Description for ReplicaSets {
    fn rules(&self) -> Rules {
        Rules { orphans_by_default: self.orphans_by_default, stays_normalized: true, ..Rules::OMIT_EMPTY }
    }

    fn fill_status_defaults(&self, tree: &mut Value) {
        tree.set_default("/status/replicas", 0);
    }

    fn fill_defaults(&self, tree: &mut Value) {
        workload::fill_defaults(tree);

        if workload::is_replication_controller(tree) {
            for path in ["/spec/selector", "/metadata/labels"] {
                tree.set_default(path, tree.at("/spec/template/metadata/labels").clone());
            }
        }
    }

    fn validate(&self, Written { object, tree, .. }: Written<'_>, errors: &mut FieldErrors) -> Result<()> {
        workload::validate(tree, errors);
        object.view::<ReplicaSet>().map(drop)
    }

    fn validate_update(&self, tree: &Value, was: &Value, errors: &mut FieldErrors) {
        if !workload::is_replication_controller(tree) {
            workload::validate_selector_kept(tree, was, errors);
        }
    }

    fn validate_field(&self, stored: &Object, field: &Field, errors: &mut FieldErrors) -> Option<bool> {
        if field.path() == "/spec/replicas" {
            let replicas = field.value().as_i64().filter(|count| (0..=i32::MAX.into()).contains(count))?;
            return Some(replicas != stored.view::<ReplicaSet>().ok()?.replicas());
        }
        let status: &ReplicaSetStatus = field.content().filter(|_| field.path() == "/status")?;
        workload::validate_counts(status.replicas, status.ready_replicas, status.available_replicas, errors);
        Some(*status != stored.view::<ReplicaSet>().ok()?.status)
    }

    fn validate_status(&self, object: &Object, errors: &mut FieldErrors) -> Result<()> {
        let status = &object.view::<ReplicaSet>()?.status;
        workload::validate_counts(status.replicas, status.ready_replicas, status.available_replicas, errors);
        Ok(())
    }

    fn selectable_field<'a>(&self, label: &'a str) -> Option<&'a str> {
        (label == "status.replicas").then_some(label)
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let set: &ReplicaSet = row.object.view()?;
        row.cells([
            ("DESIRED", set.replicas()),
            ("CURRENT", set.status.replicas),
            ("READY", set.status.ready_replicas),
        ])
        .age();
        workload::wide_columns(row, "/spec");
        Ok(())
    }

    fn troubles(&self, object: &Object, store: &Store) -> Option<Vec<Trouble>> {
        // The Deployment tells its ReplicaSets' story.
        if object.meta().controller().is_some_and(|owner| store.get(&owner.key(object.key())).is_some()) {
            return Some(Vec::new());
        }
        let Ok(set) = object.view::<ReplicaSet>() else { return health::by_convention(object) };
        let pods = (set.status.observed_generation > 0).then(|| (set.status.ready_replicas, set.replicas()));
        Some(health::of_workload(object, pods))
    }

    fn dependents(&self) -> Option<Kind> {
        Some(Kind::POD)
    }
}
