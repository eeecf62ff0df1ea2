//! What shadowing reconcilers would write.
//!
//! There is no separate comparison with the recording. A reconciler plans the fewest writes from
//! the recorded state, so any state that the real controller may have picked is a fixed point.

use std::time::Duration;

use super::agenda::{Job, Task};
use crate::api::Write;
use crate::object::{Key, Map, Set, Time};

const SHORTEST_LOOK: Duration = Duration::from_secs(1);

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
pub(super) struct Shadows {
    wants: Map<Task, Want>,
    /// The tasks that want to write each object. A change to it may be the real controller's write.
    by_target: Map<Key, Set<Task>>,
}

impl Shadows {
    pub fn update(&mut self, job: &Job, reconciler: &'static str, writes: Vec<Write>, now: Time) {
        let earlier = self.close(&job.task);
        if writes.is_empty() {
            return;
        }
        for write in &writes {
            self.by_target.entry(write.key().clone()).or_default().insert(job.task.clone());
        }
        let (since, due_since) = earlier.map_or((now, None), |earlier| (earlier.since, earlier.due_since));
        let due_since = due_since.or(job.cause.due.then_some(now));
        self.wants.insert(job.task.clone(), Want { reconciler, key: job.task.key.clone(), since, due_since, writes });
    }

    /// When to look at the task again, if it is overdue. That ends a want whose reason has gone
    /// through a change that the reconciler did not map to its key.
    pub fn next_look(&self, task: &Task, now: Time) -> Option<Time> {
        let waited = now.since(self.wants.get(task)?.due_since?);
        Some(now + SHORTEST_LOOK.max(waited / 4))
    }

    pub fn close(&mut self, task: &Task) -> Option<Want> {
        let want = self.wants.swap_remove(task)?;
        for target in want.writes.iter().map(Write::key) {
            if self.by_target.get_mut(target).is_some_and(|tasks| tasks.swap_remove(task) && tasks.is_empty()) {
                self.by_target.swap_remove(target);
            }
        }
        Some(want)
    }

    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.wants.keys()
    }

    pub fn tasks_writing(&self, target: &Key) -> impl Iterator<Item = &Task> {
        self.by_target.get(target).into_iter().flatten()
    }

    /// The open wants, oldest first, with only the writes that `would_change` the store.
    pub fn wants(&self, would_change: impl Fn(&Write) -> bool) -> Vec<Want> {
        let mut wants: Vec<Want> = self.wants.values().cloned().collect();
        wants.retain_mut(|want| {
            want.writes.retain(&would_change);
            !want.writes.is_empty()
        });
        wants.sort_by(|a, b| (a.since, &a.key, a.reconciler).cmp(&(b.since, &b.key, b.reconciler)));
        wants
    }
}
