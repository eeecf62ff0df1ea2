//! CronJobs.

use std::time::Duration;

use croner::Cron;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use crate::error::Result;
use crate::kinds::common::columns::{NONE, age, text_or};
use crate::kinds::common::workload;
use crate::kinds::{Description, Row, Rules, Sign, Trouble, pod};
use crate::object::tree::Tree;
use crate::object::{Kind, Object, Time};
use crate::store::Store;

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
}

/// How many Jobs of one CronJob may run at once before they pile up.
const MAX_OVERLAP: usize = 2;

/// The deadline that a CronJob has to meet next: to start a Job, or to be done with one.
fn lateness(object: &Object, store: &Store) -> Option<Trouble> {
    let job = object.tree();
    let schedule: Cron = job.text("/spec/schedule").parse().ok().filter(|_| job.at("/spec/suspend") != true)?;
    let zone = job.at("/spec/timeZone").as_str().map_or(Some(TimeZone::UTC), |name| TimeZone::get(name).ok())?;
    let next = |after: Time| Some(Time::from_zoned(&schedule.find_next_occurrence(&after.in_zone(&zone), false).ok()?));
    let last = job.text("/status/lastScheduleTime").parse::<Time>().ok();
    // Without a zone of its own it goes by the controller manager's, which shows only in the last run's time.
    let is_in_utc = |last: Time| next(last - Duration::from_secs(1)) == Some(last);
    let due = next(last.or(object.meta().created)?)?;
    let period = next(due)?.since(due);
    if job.at("/spec/timeZone").is_null() && !last.map_or(period < Duration::from_secs(3600), is_in_utc) {
        return None;
    }
    let active = job.items("/status/active");
    if active.len() > MAX_OVERLAP {
        let detail = format!("has {} Jobs running at once, since they outlast its schedule", active.len());
        return Some(Trouble { missing: active.len() as i64, ..Sign::Overrunning.told(detail) });
    }
    match active.first().filter(|_| job.at("/spec/concurrencyPolicy") == "Forbid") {
        // One run that has to wait is what `Forbid` is for.
        Some(running) => {
            let name = running.text("/name");
            let started = store.get(&object.key().sibling(Kind::JOB, name))?.meta().created?;
            let detail = format!("skips its runs, since the Job {name} does not end");
            Some(Sign::Overrunning.told(detail).due(Some(started + period * 2)))
        }
        None => Some(Sign::MissedRuns.told("has not started a Job that is due").due(Some(due))),
    }
}
