//! Spacing out a shadow's looks at a key that has many objects behind it.
//!
//! A shadow looks after every change, to time the real controller. If each look reads thousands of pods, a rollout
//! costs the square of their number. So a long look is followed by a rest, whose changes share the next look.

use std::collections::BTreeMap;
use std::time::Duration;

use super::agenda::{Cause, Job, Task};
use crate::object::{Map, Time};

/// A look that lists no more objects than this needs no rest.
const MOST_WITHOUT_REST: u32 = 500;

const REST_PER_OBJECT: Duration = Duration::from_micros(250);

/// A finding may be this much off, so it is well below the default tolerance.
const LONGEST_REST: Duration = Duration::from_secs(3);

/// The rest that follows a look which listed this many `objects`.
pub(super) fn rest_after(objects: usize) -> Duration {
    match u32::try_from(objects).unwrap_or(u32::MAX) {
        ..=MOST_WITHOUT_REST => Duration::ZERO,
        objects => LONGEST_REST.min(REST_PER_OBJECT * objects),
    }
}

#[derive(Clone, Default)]
pub(super) struct Rests {
    /// The tasks that rest, and what has woken each meanwhile.
    resting: Map<Task, Option<Cause>>,
    ends: BTreeMap<Time, Vec<Task>>,
}

impl Rests {
    pub fn begin(&mut self, task: &Task, now: Time, length: Duration) {
        if !length.is_zero() {
            self.resting.insert(task.clone(), None);
            self.ends.entry(now + length).or_default().push(task.clone());
        }
    }

    /// Whether `job` has to wait for the end of a rest.
    pub fn postpones(&mut self, job: &Job) -> bool {
        let Some(postponed) = self.resting.get_mut(&job.task) else { return false };
        let cause = postponed.get_or_insert_with(|| job.cause.clone());
        // The last change is the one that led to the state which the look will find.
        cause.change = job.cause.change.clone().or(cause.change.take());
        cause.due |= job.cause.due;
        true
    }

    pub fn next_end(&self) -> Option<Time> {
        self.ends.first_key_value().map(|(time, _)| *time)
    }

    /// Ends the rests that last no longer than until `time`, and returns the jobs that they postponed.
    pub fn end_by(&mut self, time: Time) -> Vec<Job> {
        let tasks = self.ends.extract_if(..=time, |_, _| true).flat_map(|(_, tasks)| tasks);
        tasks.filter_map(|task| Some(Job { cause: self.resting.swap_remove(&task)??, task })).collect()
    }
}
