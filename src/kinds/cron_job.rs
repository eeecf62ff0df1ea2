//! CronJobs.

use serde_json::{Value, json};

use crate::error::Result;
use crate::kinds::common::columns::{NONE, age, text_or};
use crate::kinds::common::workload;
use crate::kinds::{Description, Row, Rules, pod};
use crate::object::tree::Tree;

pub(super) struct CronJobs;

impl Description for CronJobs {
    fn rules(&self) -> Rules {
        Rules::PRUNED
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
}
