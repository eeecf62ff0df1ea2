//! `job-ttl`: deletes a Job once it has been finished for `ttlSecondsAfterFinished`.

use super::FAMILY;
use crate::api::{DeleteOptions, Propagation, Write};
use crate::engine::{Context, Plan, Reconciler, Spec, Unknown};
use crate::object::views::{JOBS, Job};
use crate::object::{Key, Kind, Object, Time, seconds};
use crate::reconcilers::marks::is_work_of;

#[derive(Clone)]
pub(super) struct JobTtl;

impl Reconciler for JobTtl {
    fn spec(&self) -> Spec {
        Spec::new("job-ttl").family(FAMILY).marked_by(is_mark).reads(JOBS)
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        // The time to live may just have been extended.
        cx.caught_up([Kind::JOB])?;
        let Some(job) = cx.get(JOBS, key)?.filter(|job| !job.meta().is_terminating()) else { return Ok(Plan::none()) };
        Ok(match expiry(&job) {
            Some(expiry) if expiry <= cx.now() => {
                let propagation = Some(Propagation::Foreground);
                Write::delete_with(key, DeleteOptions { propagation, ..DeleteOptions::of(job.object()) }).into()
            }
            later => Plan::none().again_at(later),
        })
    }
}

/// It only deletes, and so leaves no mark of its own. But the same program runs the Jobs that it is for.
fn is_mark(object: &Object) -> bool {
    object.kind() == Kind::JOB
        && is_work_of(Kind::JOB, object)
        && object.view::<Job>().is_ok_and(|job| job.spec.ttl_seconds_after_finished.is_some())
}

fn expiry(job: &Job) -> Option<Time> {
    Some(job.status.ending()?.last_transition_time? + seconds(job.spec.ttl_seconds_after_finished?))
}
