//! CronJobs.

use serde_json::{Value, json};

use crate::error::Result;
use crate::kinds::common::columns::{NONE, age, text_or};
use crate::kinds::common::workload;
use crate::kinds::{Description, FieldErrors, Row, Rules, Sign, Trouble, Written, job, pod};
use crate::object::schedule::Schedule;
use crate::object::tree::Tree;
use crate::object::views::CronJob;
use crate::object::{Kind, Object, Place};
use crate::store::Store;

/// A Job's name has eleven more characters, and must fit a label.
const MAX_NAME: usize = 52;

pub(super) struct CronJobs;

impl Description for CronJobs {
    fn rules(&self) -> Rules {
        Rules::OMIT_EMPTY
    }

    fn fill_defaults(&self, tree: &mut Value) {
        let spec = tree.entry("/spec");
        pod::fill_template_defaults(spec.entry("/jobTemplate/spec"));
        spec.set_default("/jobTemplate/metadata", json!({}));
        spec.set_default("/concurrencyPolicy", "Allow");
        spec.set_default("/suspend", false);
        spec.set_default("/successfulJobsHistoryLimit", 3);
        spec.set_default("/failedJobsHistoryLimit", 1);
        tree.set_default("/status", json!({}));
    }

    fn validate(&self, Written { object, tree, .. }: Written<'_>, errors: &mut FieldErrors) -> Result<()> {
        let root = Place::root(tree);
        let [schedule, zone, template] =
            ["spec.schedule", "spec.timeZone", "spec.jobTemplate.spec"].map(|it| root.get(it));
        if object.name().len() > MAX_NAME {
            errors.invalid("metadata.name", object.name(), &format!("must be no more than {MAX_NAME} characters"));
        }
        if schedule.text().contains("TZ") {
            errors.invalid_at(schedule, "cannot use TZ or CRON_TZ in schedule, use timeZone field instead");
        } else if let Err(error) = Schedule::parse(schedule.text(), None)
            && !schedule.text().is_empty()
        {
            errors.invalid_at(schedule, error);
        }
        if let Err(error) = Schedule::parse("@daily", zone.value.as_str()) {
            errors.invalid_at(zone, error);
        }
        job::validate_spec(template, errors);
        if let Some(selector) = template.find("selector") {
            errors.invalid_at(selector, "`selector` will be auto-generated");
        }
        Ok(())
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let job = row.object.tree();
        let last = job.text("/status/lastScheduleTime").parse().map_or(NONE.into(), |time| age(Some(time), row.now));
        row.cell("SCHEDULE", job.text("/spec/schedule")).cell("TIMEZONE", text_or(&job, "/spec/timeZone", NONE));
        row.cell("SUSPEND", if job.at("/spec/suspend") == true { "True" } else { "False" });
        row.cell("ACTIVE", job.items("/status/active").len()).cell("LAST SCHEDULE", last).age();
        workload::wide_columns(row, "/spec/jobTemplate/spec");
        Ok(())
    }

    fn troubles(&self, object: &Object, store: &Store) -> Option<Vec<Trouble>> {
        Some(lateness(object, store).into_iter().collect())
    }

    fn pod_template(&self) -> &'static str {
        "/spec/jobTemplate/spec/template"
    }

    fn dependents(&self) -> Option<Kind> {
        Some(Kind::JOB)
    }
}

/// How many Jobs of one CronJob may run at once before they pile up.
const MAX_OVERLAP: usize = 2;

/// The deadline that a CronJob has to meet next: to start a Job, or to be done with one.
fn lateness(object: &Object, store: &Store) -> Option<Trouble> {
    let CronJob { spec, status } = object.view().ok()?;
    let schedule = Schedule::parse(&spec.schedule, spec.time_zone.as_deref()).ok().filter(|_| !spec.suspend)?;
    let (last, active) = (status.last_schedule_time, &status.active);
    let due = schedule.surely_next(last.or(object.meta().created)?, last)?;
    let next = schedule.next(due)?;
    let period = schedule.next(next)?.since(next);
    if active.len() > MAX_OVERLAP {
        let detail = format!("has {} Jobs running at once, since they outlast its schedule", active.len());
        return Some(Trouble { missing: active.len() as i64, ..Sign::Overrunning.told(detail) });
    }
    match active.first().filter(|_| spec.concurrency_policy == "Forbid") {
        // One run that has to wait is what `Forbid` is for.
        Some(running) => {
            let name = &running.name;
            let started = store.get(&object.key().sibling(Kind::JOB, name))?.meta().created?;
            let detail = format!("skips its runs, since the Job {name} does not end");
            Some(Sign::Overrunning.told(detail).due(Some(started + period * 2)))
        }
        None => Some(Sign::MissedRuns.told("has not started a Job that is due").due(Some(due))),
    }
}
