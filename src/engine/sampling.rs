//! Reconciling a shadow's keys now and then, for a caller that only looks for wants that last.
//!
//! Nearly every want is answered within milliseconds, and the next event makes its reconcile obsolete. So a key that
//! wants nothing is only marked as dirty, and waits for the next sample. One that wants something is followed from
//! change to change until it no longer does.

use std::ops::Range;
use std::time::Duration;

use super::agenda::{Blocker, Task, Wakeup};
use super::{Engine, Observer};
use crate::object::{Key, Set, Time};

/// Which reconciles a shadow may put off.
#[derive(Clone)]
pub(crate) struct Sampling {
    /// The time between two samples.
    pub period: Duration,
    /// The spans in which every key is followed, in order and apart from each other.
    pub windows: Vec<Range<Time>>,
    /// The keys that are followed throughout, each with its reconciler.
    pub followed: Set<(&'static str, Key)>,
}

#[derive(Clone)]
pub(super) struct Sampler {
    sampling: Sampling,
    /// The tasks whose last reconcile wanted something, or lacked something.
    unsettled: Set<Task>,
}

impl Sampler {
    pub fn new(sampling: Sampling) -> Self {
        Self { sampling, unsettled: Set::default() }
    }

    pub fn note(&mut self, task: &Task, is_settled: bool) {
        if is_settled {
            self.unsettled.swap_remove(task);
        } else {
            self.unsettled.insert(task.clone());
        }
    }
}

impl Sampling {
    /// The first sample after `now`, unless that is in a window. Samples fall on multiples of the period, so two runs agree on them.
    fn next_sample(&self, now: Time) -> Option<Time> {
        let window = self.windows.get(self.windows.partition_point(|window| window.end <= now));
        let elapsed = now.since(Time::EPOCH).as_nanos().checked_rem(self.period.as_nanos())?;
        let sample = now - Duration::from_nanos_u128(elapsed) + self.period;
        Some(window.map_or(sample, |window| window.start.min(sample))).filter(|sample| *sample > now)
    }
}

impl<O: Observer> Engine<O> {
    /// Puts `task` off until the next sample, if it may be. Returns whether it was.
    pub(super) fn waits_for_sample(&mut self, task: &Task, wakeup: &Wakeup) -> bool {
        let sample = self.next_sample(task).filter(|_| wakeup.dirty_since.is_none());
        sample.inspect(|sample| self.agenda.hold_for_sample(task, wakeup.due, self.now, *sample)).is_some()
    }

    pub(super) fn is_sampling(&self) -> bool {
        self.sampler.is_some()
    }

    /// Ends the sampling.
    pub(super) fn follow_to_the_end(&mut self) {
        self.sampler = None;
        self.agenda.unblock(&Blocker::Sample);
    }

    /// When `task` is next sampled, unless it is followed.
    pub(super) fn next_sample(&self, task: &Task) -> Option<Time> {
        let (Sampler { sampling, unsettled }, worker) = (self.sampler.as_ref()?, &self.workers[task.worker]);
        let is_followed = !worker.shadows()
            || worker.tends()
            || unsettled.contains(task)
            || (!sampling.followed.is_empty() && sampling.followed.contains(&(worker.spec.name, task.key.clone())));
        if is_followed { None } else { sampling.next_sample(self.now) }
    }
}
