//! A Job's status.
//!
//! A pod is counted exactly once, in three writes: its uid is listed as uncounted, its finalizer is removed, and the uid
//! moves into a count.

use smol_str::ToSmolStr;

use super::attempt::{Attempt, Outcome};
use super::progress::Progress;
use super::verdict::{Verdict, condition};
use crate::engine::ApiEvent;
use crate::object::views::{Job, JobStatus, Uncounted};
use crate::object::{Set, Text, Time, Typed};
use crate::reconcilers::features::{Feature, Features};

/// The most pods that one pass lists as uncounted.
const MAX_UNCOUNTED: usize = 500;

/// How many pods have succeeded and failed, with those that are only listed.
pub(super) fn counts(status: &JobStatus) -> (i32, i32) {
    let none = Uncounted::default();
    let Uncounted { succeeded, failed } = status.uncounted_terminated_pods.as_ref().unwrap_or(&none);
    (status.succeeded.saturating_add(succeeded.len() as i32), status.failed.saturating_add(failed.len() as i32))
}

impl<'a> Progress<'a> {
    /// The pods that lose their finalizer, once the status has taken note of them.
    pub fn released(&self, verdict: Option<&Verdict>) -> Vec<&Attempt<'a>> {
        let is_over = verdict.is_some() || self.job.meta().is_terminating();
        let kept: Set<_> = self.awaiting_retry().into_values().map(|attempt| attempt.pod.key()).collect();
        let is_done = |attempt: &Attempt<'_>| attempt.result.is_some() && !kept.contains(attempt.pod.key());
        self.attempts.iter().filter(|it| it.is_tracked() && (is_over || is_done(it))).take(MAX_UNCOUNTED).collect()
    }

    pub fn status(&self, released: &[&Attempt<'_>], verdict: Option<&Verdict>, now: Time) -> JobStatus {
        let Job { spec, status: was } = self.job.view();
        let reported =
            |feature, was: Option<i32>, count: usize| self.features.has(feature, was.is_some()).then_some(count as i32);
        let mut status = JobStatus {
            start_time: was.start_time.or((!spec.suspend).then(|| now.whole_seconds())),
            active: self.active().count() as i32,
            ready: reported(Feature::JobReadyCount, was.ready, self.active().filter(|it| it.pod.is_ready()).count()),
            terminating: reported(Feature::JobTerminatingCount, was.terminating, self.terminating().count()),
            ..was.clone()
        };
        if self.keeps_counts {
            self.count(&mut status, released, verdict);
        } else {
            (status.succeeded, status.failed) = (self.succeeded, self.failed);
        }
        if spec.is_indexed() {
            status.succeeded = self.succeeded;
            status.completed_indexes = self.succeeded_indexes.to_smolstr();
            status.failed_indexes = spec.backoff_limit_per_index.map(|_| self.failed_indexes.to_smolstr());
        }
        match verdict {
            Some(verdict) => self.conclude(&mut status, verdict, now),
            None if self.job.meta().is_terminating() || spec.suspend == was.conditions.holds("Suspended") => {}
            None if spec.suspend => {
                status.conditions.set(condition("Suspended", true, now).because("JobSuspended", "Job suspended"));
            }
            None => {
                status.conditions.set(condition("Suspended", false, now).because("JobResumed", "Job resumed"));
                status.start_time = Some(now.whole_seconds());
            }
        }
        status
    }

    fn count(&self, status: &mut JobStatus, released: &[&Attempt<'_>], verdict: Option<&Verdict>) {
        let tracked: Set<&Text> =
            self.attempts.iter().filter(|it| it.is_tracked()).map(|it| &it.pod.meta().uid).collect();
        let Uncounted { succeeded, failed } = status.uncounted_terminated_pods.get_or_insert_default();
        for (uids, count) in [(&mut *succeeded, &mut status.succeeded), (&mut *failed, &mut status.failed)] {
            *count = count.saturating_add(uids.extract_if(.., |uid| !tracked.contains(uid)).count() as i32);
        }
        for attempt in released.iter().filter(|attempt| self.is_news(attempt)) {
            let uid = attempt.pod.meta().uid.clone();
            match attempt.result {
                Some(Outcome::Succeeded) if attempt.index.is_none() => succeeded.push(uid),
                // An index cannot be counted twice, so it needs no uid.
                Some(Outcome::Succeeded | Outcome::Ignored) => {}
                // What still runs when its Job fails has failed with it.
                None if verdict.is_none_or(|verdict| verdict.succeeds) => {}
                _ => failed.push(uid),
            }
        }
    }

    fn conclude(&self, status: &mut JobStatus, verdict: &Verdict, now: Time) {
        let is_announced = Verdict::announced(status).is_some();
        let waits_for_pods = self.features.has(Feature::JobEndAnnounced, is_announced && verdict.succeeds);
        if !is_announced && (waits_for_pods || verdict.reason == "PodFailurePolicy") {
            return status.conditions.set(verdict.announcement(now));
        }
        let is_left = |attempt: &Attempt<'_>| attempt.is_tracked() || attempt.pod.is_active();
        if !self.attempts.iter().any(is_left) && (!waits_for_pods || self.terminating().next().is_none()) {
            status.conditions.set(verdict.ending(now));
            status.completion_time = verdict.succeeds.then(|| now.whole_seconds());
        }
    }
}

/// What there is to tell of the status write that made `updated` of `job`.
pub(super) fn event(job: Typed<'_, Job>, updated: &Job) -> Option<ApiEvent> {
    let [was_suspended, is_suspended] =
        [&job.status, &updated.status].map(|status| status.conditions.holds("Suspended"));
    let job = job.object();
    Some(match updated.status.ending() {
        Some(ending) if ending.r#type == "Failed" => ApiEvent::warning(job, &ending.reason, ending.message.as_str()),
        Some(_) => ApiEvent::normal(job, "Completed", "Job completed"),
        None if is_suspended == was_suspended => return None,
        None if is_suspended => ApiEvent::normal(job, "Suspended", "Job suspended"),
        None => ApiEvent::normal(job, "Resumed", "Job resumed"),
    })
}

/// The status that a Job has to finish with, if its last version as a `running` one left nothing open.
///
/// The pods of a finished Job may be deleted at any time, so they cannot tell whether its counts are right.
pub(super) fn final_status(running: &Job, finished: &JobStatus, features: Features) -> Option<JobStatus> {
    let was = &running.status;
    let listed = was.uncounted_terminated_pods.as_ref()?.uids().count();
    let (succeeded, failed) = counts(was);
    let is_decided = Verdict::announced(was).is_some()
        || running.spec.completions.is_some_and(|completions| succeeded >= completions)
        || failed > running.spec.backoff_limit();
    let none =
        |count: Option<i32>| if features.may_lack(Feature::JobEndAnnounced) { count } else { count.and(Some(0)) };
    (is_decided && was.active == 0 && listed < MAX_UNCOUNTED).then(|| JobStatus {
        active: 0,
        succeeded,
        failed,
        ready: none(finished.ready),
        terminating: none(finished.terminating),
        completed_indexes: was.completed_indexes.clone(),
        failed_indexes: was.failed_indexes.clone(),
        uncounted_terminated_pods: Some(Uncounted::default()),
        ..finished.clone()
    })
}
