//! How far a Job has come: what its status has counted, and what its pods add to that.

use super::attempt::{Attempt, Outcome};
use super::indexes::Indexes;
use crate::object::views::{Job, Pod, Uncounted};
use crate::object::{Map, Set, Text, Typed};
use crate::reconcilers::features::{Feature, Features};

pub(super) struct Progress<'a> {
    pub job: Typed<'a, Job>,
    pub features: Features,
    pub attempts: Vec<Attempt<'a>>,
    /// Whether the counts outlive the pods. Before there were tracking finalizers, they were taken anew each time.
    pub keeps_counts: bool,
    /// The pods that the status lists as uncounted.
    listed: Set<&'a Text>,
    pub succeeded: i32,
    pub failed: i32,
    pub succeeded_indexes: Indexes,
    pub failed_indexes: Indexes,
}

impl<'a> Progress<'a> {
    pub fn of(job: Typed<'a, Job>, pods: Vec<Typed<'a, Pod>>, features: Features) -> Self {
        let Job { spec, status } = job.view();
        let uncounted = status.uncounted_terminated_pods.as_ref();
        let mut progress = Self {
            job,
            features,
            attempts: pods.into_iter().map(|pod| Attempt::of(pod, spec)).collect(),
            keeps_counts: features.has(Feature::JobTracking, uncounted.is_some()),
            listed: uncounted.into_iter().flat_map(Uncounted::uids).collect(),
            succeeded: 0,
            failed: 0,
            succeeded_indexes: Indexes::default(),
            failed_indexes: Indexes::default(),
        };
        progress.add_up();
        progress
    }

    fn add_up(&mut self) {
        let Job { spec, status } = self.job.view();
        let (mut succeeded, mut failed) = if self.keeps_counts { super::status::counts(status) } else { (0, 0) };
        for attempt in self.attempts.iter().filter(|attempt| self.is_news(attempt)) {
            succeeded = succeeded.saturating_add(attempt.has_succeeded().into());
            failed = failed.saturating_add((attempt.has_failed() && attempt.result != Some(Outcome::Ignored)).into());
        }
        (self.succeeded, self.failed) = (succeeded, failed);
        if !spec.is_indexed() {
            return;
        }
        let indexes = |known: &str, test: &dyn Fn(&Attempt<'_>) -> bool| {
            let found = self.attempts.iter().filter(|attempt| self.is_uncounted(attempt) && test(attempt));
            Indexes::new(known, spec.completions.unwrap_or(0), found.filter_map(|attempt| attempt.index))
        };
        let succeeded = indexes(&status.completed_indexes, &|attempt| attempt.has_succeeded());
        let was_last_try = |attempt: &Attempt<'_>| match (&attempt.result, spec.backoff_limit_per_index) {
            (Some(Outcome::FailsIndex), Some(_)) => true,
            (Some(Outcome::Failed | Outcome::FailsJob(_)), Some(limit)) => attempt.index_failures()[0] > limit,
            _ => false,
        };
        self.failed_indexes = indexes(status.failed_indexes.as_deref().unwrap_or_default(), &was_last_try);
        (self.succeeded, self.succeeded_indexes) = (succeeded.count(), succeeded);
    }

    fn is_uncounted(&self, attempt: &Attempt<'_>) -> bool {
        attempt.is_tracked() || !self.keeps_counts
    }

    /// Whether its end would count, and the status does not know of it yet.
    pub fn is_news(&self, attempt: &Attempt<'_>) -> bool {
        self.is_uncounted(attempt)
            && !self.listed.contains(&attempt.pod.meta().uid)
            && attempt.index.is_some() == self.job.spec.is_indexed()
    }

    pub fn active(&self) -> impl Iterator<Item = &Attempt<'a>> {
        self.attempts.iter().filter(|attempt| attempt.pod.is_active())
    }

    pub fn terminating(&self) -> impl Iterator<Item = &Attempt<'a>> {
        self.attempts.iter().filter(|attempt| attempt.pod.meta().is_terminating() && !attempt.pod.is_finished())
    }

    /// The last failed pod of each index that waits for another try. It is kept until then, since only it knows how
    /// often its index has failed.
    pub fn awaiting_retry(&self) -> Map<i32, &Attempt<'a>> {
        if self.job.spec.backoff_limit_per_index.is_none() {
            return Map::default();
        }
        let running: Set<i32> = self.active().filter_map(|attempt| attempt.index).collect();
        let is_open = |index: &i32| {
            !running.contains(index)
                && !self.succeeded_indexes.contains(*index)
                && !self.failed_indexes.contains(*index)
        };
        let mut failed: Vec<_> = self.attempts.iter().filter(|it| it.is_tracked() && it.has_failed()).collect();
        failed.sort_by_key(|attempt| (attempt.index_failures(), attempt.ended_at()));
        failed.into_iter().filter_map(|attempt| Some((attempt.index.filter(is_open)?, attempt))).collect()
    }
}
