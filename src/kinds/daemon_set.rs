//! DaemonSets.

use serde_json::Value;

use crate::error::Result;
use crate::kinds::common::columns::{NONE, listed, number};
use crate::kinds::common::{health, workload};
use crate::kinds::{Admission, Description, FieldErrors, Refusal, Row, Rules, Trouble, Written, pod};
use crate::object::tree::{Tree, annotation};
use crate::object::views::{DaemonSet, TEMPLATE_GENERATION};
use crate::object::{Kind, Object, Place};
use crate::store::Store;

pub(super) struct DaemonSets;

impl Description for DaemonSets {
    fn rules(&self) -> Rules {
        Rules::OMIT_EMPTY
    }

    fn fill_defaults(&self, tree: &mut Value) {
        let spec = tree.entry("/spec");
        pod::fill_template_defaults(spec);
        spec.set_default("/revisionHistoryLimit", 10);
        spec.set_default("/updateStrategy/type", "RollingUpdate");
        if spec.at("/updateStrategy/type") == "RollingUpdate" {
            spec.set_default("/updateStrategy/rollingUpdate/maxSurge", 0);
            spec.set_default("/updateStrategy/rollingUpdate/maxUnavailable", 1);
        }
        tree.set_default(&annotation(TEMPLATE_GENERATION), "0");
        workload::fill_zero_counts(
            tree,
            &["currentNumberScheduled", "desiredNumberScheduled", "numberMisscheduled", "numberReady"],
        );
    }

    fn admit(&self, _request: &Admission<'_>, tree: &mut Value, was: Option<&Value>) -> Result<(), Refusal> {
        let (path, was) = (annotation(TEMPLATE_GENERATION), was.unwrap_or(&Value::Null));
        let is_new = tree.at("/spec/template") != was.at("/spec/template");
        let generation = was.text(&path).parse::<u64>().unwrap_or(0).saturating_add(is_new.into());
        tree.set(&path, generation.to_string());
        Ok(())
    }

    fn validate(&self, Written { tree, .. }: Written<'_>, errors: &mut FieldErrors) -> Result<()> {
        workload::validate(tree, errors);
        let set = Place::root(tree);
        let [strategy, rolling] =
            ["spec.updateStrategy.type", "spec.updateStrategy.rollingUpdate"].map(|field| set.get(field));
        errors.one_of(strategy, strategy.text(), &["RollingUpdate", "OnDelete"]);
        if strategy.text() == "RollingUpdate" {
            let [surge, unavailable] = ["maxSurge", "maxUnavailable"].map(|field| rolling.get(field));
            match [surge, unavailable].map(|limit| workload::validate_limit(limit, false, errors)) {
                [false, false] => errors.invalid_at(surge, "may not be set when maxUnavailable is non-zero"),
                [true, true] => errors.required_because(unavailable, "cannot be 0 when maxSurge is 0"),
                _ => {}
            }
        }
        Ok(())
    }

    fn validate_update(&self, tree: &Value, was: &Value, errors: &mut FieldErrors) {
        workload::validate_selector_kept(tree, was, errors);
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let set = row.object.tree();
        let counts = [
            ("DESIRED", "/status/desiredNumberScheduled"),
            ("CURRENT", "/status/currentNumberScheduled"),
            ("READY", "/status/numberReady"),
            ("UP-TO-DATE", "/status/updatedNumberScheduled"),
            ("AVAILABLE", "/status/numberAvailable"),
        ];
        let labels = set.at("/spec/template/spec/nodeSelector").as_object().into_iter().flatten();
        let labels = labels.map(|(key, value)| format!("{key}={}", value.text("")));
        row.cells(counts.map(|(heading, path)| (heading, number(&set, path))));
        row.cell("NODE SELECTOR", listed(labels, usize::MAX, NONE)).age();
        workload::wide_columns(row, "/spec");
        Ok(())
    }

    fn troubles(&self, object: &Object, _store: &Store) -> Option<Vec<Trouble>> {
        let Ok(DaemonSet { spec, status }) = object.view() else { return health::by_convention(object) };
        let pods = (status.number_ready as i64, status.desired_number_scheduled as i64);
        let old = status.current_number_scheduled.saturating_sub(status.updated_number_scheduled);
        let rollout = health::rolling_out(status.updated_number_scheduled as i64, old as i64);
        let mut troubles = health::of_workload(object, Some(pods));
        troubles.extend(rollout.filter(|_| spec.update_strategy.r#type != "OnDelete"));
        Some(troubles)
    }

    fn dependents(&self) -> Option<Kind> {
        Some(Kind::POD)
    }
}
