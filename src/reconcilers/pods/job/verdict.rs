//! Whether a Job is to end, and why.

use super::attempt::Outcome;
use super::indexes::Indexes;
use super::progress::Progress;
use crate::object::views::{Condition, JobStatus, Phase, SuccessRule};
use crate::object::{Text, Time, seconds};
use crate::reconcilers::features::Feature;

/// For a failure and for a success: the condition that announces it, and the one that follows when the pods are gone.
const CONDITIONS: [[&str; 2]; 2] = [["FailureTarget", "Failed"], ["SuccessCriteriaMet", "Complete"]];

pub(super) struct Verdict {
    pub succeeds: bool,
    pub reason: Text,
    pub message: Text,
}

impl Verdict {
    /// The one that `status` has announced. It is never taken back.
    pub fn announced(status: &JobStatus) -> Option<Self> {
        [true, false].into_iter().find_map(|succeeds| {
            let condition = status.conditions.get(CONDITIONS[usize::from(succeeds)][0]).filter(|it| it.holds())?;
            Some(Self::new(succeeds, &condition.reason, &condition.message))
        })
    }

    fn new(succeeds: bool, reason: &str, message: &str) -> Self {
        Self { succeeds, reason: reason.into(), message: message.into() }
    }

    pub fn announcement(&self, now: Time) -> Condition {
        condition(CONDITIONS[usize::from(self.succeeds)][0], true, now).because(&self.reason, &self.message)
    }

    pub fn ending(&self, now: Time) -> Condition {
        condition(CONDITIONS[usize::from(self.succeeds)][1], true, now).because(&self.reason, &self.message)
    }
}

pub(super) fn condition(r#type: &str, holds: bool, now: Time) -> Condition {
    Condition { last_probe_time: Some(now.whole_seconds()), ..Condition::new(r#type, holds, now) }
}

impl Progress<'_> {
    /// A Job that meets the terms of both has failed.
    pub fn verdict(&self, now: Time) -> Option<Verdict> {
        let failure = || self.failure(now).map(|(reason, message)| Verdict::new(false, reason, message));
        Verdict::announced(&self.job.status).or_else(failure).or_else(|| self.success())
    }

    /// The clock starts anew when a Job is resumed.
    pub fn deadline(&self) -> Option<Time> {
        let (spec, status) = (&self.job.spec, &self.job.status);
        let is_running = !spec.suspend && !status.conditions.holds("Suspended");
        Some(status.start_time.filter(|_| is_running)? + seconds(spec.active_deadline_seconds?))
    }

    fn failure(&self, now: Time) -> Option<(&'static str, &str)> {
        let spec = &self.job.spec;
        let fatal = self.attempts.iter().find_map(|attempt| match &attempt.result {
            Some(Outcome::FailsJob(message)) => Some(message),
            _ => None,
        });
        let failed_indexes = self.failed_indexes.count();
        if let Some(message) = fatal {
            Some(("PodFailurePolicy", message))
        } else if self.failed > spec.backoff_limit() || self.restarts() >= i64::from(spec.backoff_limit().max(1)) {
            Some(("BackoffLimitExceeded", "Job has reached the specified backoff limit"))
        } else if self.deadline().is_some_and(|deadline| deadline <= now) {
            Some(("DeadlineExceeded", "Job was active longer than specified deadline"))
        } else if spec.max_failed_indexes.is_some_and(|most| failed_indexes > most) {
            Some(("MaxFailedIndexesExceeded", "Job has exceeded the specified maximal number of failed indexes"))
        } else if failed_indexes > 0 && Some(failed_indexes.saturating_add(self.succeeded)) >= spec.completions {
            Some(("FailedIndexes", "Job has failed indexes"))
        } else {
            None
        }
    }

    /// The restarts that count as failures.
    fn restarts(&self) -> i64 {
        let counts = |phase| self.job.spec.restarts_containers() && matches!(phase, Phase::Pending | Phase::Running);
        let pods = self.attempts.iter().map(|attempt| &attempt.pod.status).filter(|status| counts(status.phase));
        let containers =
            pods.flat_map(|status| status.init_container_statuses.iter().chain(&status.container_statuses));
        containers.map(|container| i64::from(container.restart_count)).sum()
    }

    fn success(&self) -> Option<Verdict> {
        let spec = &self.job.spec;
        let mut rules = spec.success_policy.iter().flat_map(|policy| &policy.rules);
        if let Some(position) = rules.position(|rule| self.meets(rule)) {
            return Some(Verdict::new(true, "SuccessPolicy", &format!("Matched rules at index {position}")));
        }
        let is_complete = self.succeeded >= spec.completions.unwrap_or(1) && self.active().next().is_none();
        is_complete.then(|| match self.features.may_have(Feature::JobEndAnnounced) {
            true => Verdict::new(true, "CompletionsReached", "Reached expected number of succeeded pods"),
            false => Verdict::new(true, "", ""),
        })
    }

    fn meets(&self, rule: &SuccessRule) -> bool {
        let named =
            rule.succeeded_indexes.as_ref().map(|text| Indexes::new(text, self.job.spec.completions.unwrap_or(0), []));
        let succeeded = named.as_ref().map_or(self.succeeded, |named| named.count_among(&self.succeeded_indexes));
        let needed = rule.succeeded_count.or(named.map(|named| named.count()));
        succeeded > 0 && needed.is_some_and(|needed| succeeded >= needed)
    }
}
