//! What shadowing reconcilers would write.
//!
//! There is no separate comparison with the recording. A reconciler plans the fewest writes from
//! the recorded state, so any state that the real controller may have picked is a fixed point.

use super::agenda::{Job, Task};
use crate::api::Write;
use crate::object::{Key, Map, Time};

/// Writes that a shadowing reconciler would make, and that the real controller has not made yet.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Want {
    /// The reconciler's name.
    pub reconciler: &'static str,
    /// The key that it was reconciling.
    pub key: Key,
    /// Since when it has wanted something for this key without a break.
    pub since: Time,
    /// Since when the real controller has had reason to act. `None` if it has seen no change that
    /// it reacts to, as when someone edits its output.
    pub due_since: Option<Time>,
    /// What it wants now.
    pub writes: Vec<Write>,
}

#[derive(Clone, Default)]
pub(super) struct Shadows(Map<Task, Want>);

impl Shadows {
    pub fn update(&mut self, job: &Job, reconciler: &'static str, writes: Vec<Write>, now: Time) {
        if writes.is_empty() {
            return self.forget(&job.task);
        }
        let fresh = || Want { reconciler, key: job.task.key.clone(), since: now, due_since: None, writes: Vec::new() };
        let want = self.0.entry(job.task.clone()).or_insert_with(fresh);
        want.due_since = want.due_since.or(job.cause.due.then_some(now));
        want.writes = writes;
    }

    pub fn forget(&mut self, task: &Task) {
        self.0.swap_remove(task);
    }

    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.0.keys()
    }

    /// The open wants, oldest first, with only the writes that `would_change` the store.
    pub fn wants(&self, would_change: impl Fn(&Write) -> bool) -> Vec<Want> {
        let mut wants: Vec<Want> = self.0.values().cloned().collect();
        wants.retain_mut(|want| {
            want.writes.retain(&would_change);
            !want.writes.is_empty()
        });
        wants.sort_by(|a, b| (a.since, &a.key, a.reconciler).cmp(&(b.since, &b.key, b.reconciler)));
        wants
    }
}
