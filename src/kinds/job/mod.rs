//! Jobs.

mod validation;

use serde_json::{Value, json};

use crate::error::Result;
use crate::kinds::common::columns::{age, number};
use crate::kinds::common::{health, workload};
use crate::kinds::{Admission, Description, FieldErrors, Refusal, Row, Rules, Sign, Trouble, Written, pod};
use crate::object::tree::Tree;
use crate::object::views::Condition;
use crate::object::{Kind, Object, Place, Time};
use crate::store::Store;
pub(super) use validation::validate_spec;

pub(super) struct Jobs;

impl Description for Jobs {
    fn rules(&self) -> Rules {
        Rules { orphans_by_default: true, ..Rules::OMIT_EMPTY }
    }

    fn fill_defaults(&self, tree: &mut Value) {
        let spec = tree.entry("/spec");
        pod::fill_template_defaults(spec);
        if spec["parallelism"].is_null() {
            spec.set_default("/completions", 1);
            spec.set("/parallelism", 1);
        }
        let retries = if spec["backoffLimitPerIndex"].is_null() { 6 } else { i32::MAX };
        spec.set_default("/backoffLimit", retries);
        let replaced = if spec["podFailurePolicy"].is_null() { "TerminatingOrFailed" } else { "Failed" };
        spec.set_default("/podReplacementPolicy", replaced);
        for rule in spec.items_mut("/podFailurePolicy/rules") {
            rule.items_mut("/onPodConditions").iter_mut().for_each(|pattern| pattern.set_default("/status", "True"));
        }
        spec.set_default("/completionMode", "NonIndexed");
        spec.set_default("/manualSelector", false);
        spec.set_default("/suspend", false);
        tree.set_default("/status", json!({}));
    }

    /// A Job selects its pods by its own uid.
    fn admit(&self, _request: &Admission<'_>, tree: &mut Value, was: Option<&Value>) -> Result<(), Refusal> {
        if was.is_none() && tree.at("/spec/manualSelector") != true {
            let [name, uid] = ["/metadata/name", "/metadata/uid"].map(|path| tree.at(path).clone());
            for prefix in ["", "batch.kubernetes.io~1"] {
                tree.set_default(&format!("/spec/template/metadata/labels/{prefix}job-name"), name.clone());
                tree.set_default(&format!("/spec/template/metadata/labels/{prefix}controller-uid"), uid.clone());
            }
            tree.set_default("/spec/selector/matchLabels/batch.kubernetes.io~1controller-uid", uid);
        }
        tree.set_default("/metadata/labels", tree.at("/spec/template/metadata/labels").clone());
        Ok(())
    }

    fn validate(&self, Written { tree, .. }: Written<'_>, errors: &mut FieldErrors) -> Result<()> {
        let job = Place::root(tree);
        validate_spec(job.get("spec"), errors);
        validation::validate_selector(job.get("spec"), errors);
        Ok(())
    }

    fn validate_update(&self, tree: &Value, was: &Value, errors: &mut FieldErrors) {
        validation::validate_update(tree, was, errors);
    }

    fn selectable_field<'a>(&self, label: &'a str) -> Option<&'a str> {
        (label == "status.successful").then_some("status.succeeded")
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let job = row.object.tree();
        let time = |path| job.text(path).parse::<Time>().ok();
        let duration =
            time("/status/startTime").map(|start| age(Some(start), time("/status/completionTime").unwrap_or(row.now)));
        let wanted = job.at("/spec/completions").as_i64().unwrap_or(1);
        row.cell("STATUS", status(&job)).cell("COMPLETIONS", format!("{}/{wanted}", number(&job, "/status/succeeded")));
        row.cell("DURATION", duration.unwrap_or_default()).age();
        workload::wide_columns(row, "/spec");
        Ok(())
    }

    /// A CronJob's failure is over when a later Job of it has succeeded.
    fn troubles(&self, object: &Object, store: &Store) -> Option<Vec<Trouble>> {
        let owner = object.meta().controller().and_then(|owner| store.get(&owner.key(object.key())));
        let succeeded = owner.and_then(|it| it.value_at("/status/lastSuccessfulTime")?.as_str()?.parse::<Time>().ok());
        let failure = health::conditions(object).and_then(|all| all.get("Failed"));
        let failure =
            failure.filter(|it| it.holds() && succeeded.is_none_or(|time| Some(time) <= it.last_transition_time));
        let failed =
            |it: &Condition| Sign::JobFailed.told("failed").quoting(&it.message).since(it.last_transition_time);
        Some(failure.map(failed).into_iter().collect())
    }

    fn dependents(&self) -> Option<Kind> {
        Some(Kind::POD)
    }
}

fn status(job: &Value) -> &'static str {
    let holds = |r#type: &&str| {
        job.items("/status/conditions")
            .iter()
            .any(|condition| condition["type"] == *r#type && condition["status"] == "True")
    };
    let ended = ["Complete", "Failed"].into_iter().find(holds);
    let terminating = job.at("/metadata/deletionTimestamp").is_string().then_some("Terminating");
    let pending = ["Suspended", "FailureTarget", "SuccessCriteriaMet"].into_iter().find(holds);
    ended.or(terminating).or(pending).unwrap_or("Running")
}
