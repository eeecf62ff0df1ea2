//! The one record of the writes that shadows would make and that the real controllers have not made.

use std::time::Duration;

use super::agenda::Task;
use crate::api::Write;
use crate::object::{Key, Map, Set, Time};
use crate::store::Change;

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
    /// When an object of a kind that it would write last changed.
    pub(super) answered: Option<Time>,
}

impl Want {
    /// How long the real controller has had reason to act, and has shown no sign of it.
    fn silence(&self, now: Time) -> Duration {
        self.due_since.map_or(Duration::ZERO, |due_since| now.since(self.answered.unwrap_or(due_since).max(due_since)))
    }
}

#[derive(Clone, Default)]
pub(super) struct Wants {
    open: Map<Task, Want>,
    /// By each object that they would write.
    by_target: TaskIndex,
    /// By the key that was reconciled.
    by_key: TaskIndex,
}

impl Wants {
    /// Replaces the want of `task`. It keeps the times of the earlier one, and ends if it has no writes.
    pub fn update(&mut self, task: &Task, mut want: Want) -> Option<&Want> {
        if let Some(earlier) = self.close(task) {
            (want.since, want.due_since) = (earlier.since, earlier.due_since.or(want.due_since));
            want.answered = earlier.answered;
        }
        if want.writes.is_empty() {
            return None;
        }
        self.by_key.insert(&task.key, task);
        want.writes.iter().for_each(|write| self.by_target.insert(write.key(), task));
        Some(self.open.entry(task.clone()).or_insert(want))
    }

    pub fn silence(&self, task: &Task, now: Time) -> Duration {
        self.open.get(task).map_or(Duration::ZERO, |want| want.silence(now))
    }

    /// Notes that `change` may be the real controller's answer to the want of `task`. Returns the silence that it ends.
    pub fn note_answer(&mut self, task: &Task, change: &Change, now: Time) -> Duration {
        let writes_its_kind =
            |want: &&mut Want| want.writes.iter().any(|write| write.key().kind() == change.key().kind());
        let Some(want) = self.open.get_mut(task).filter(writes_its_kind) else { return Duration::ZERO };
        let silence = want.silence(now);
        want.answered = Some(now);
        silence
    }

    pub fn get(&self, task: &Task) -> &Want {
        &self.open[task]
    }

    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.open.keys()
    }

    pub fn tasks_writing(&self, target: &Key) -> impl Iterator<Item = &Task> {
        self.by_target.get(target)
    }

    /// The tasks whose want `change` may have met: those that would write its object, and those for the object's
    /// controller, since the real controller may pick another pod or slice than the shadow.
    pub fn tasks_concerned_by(&self, change: &Change) -> Set<Task> {
        if self.open.is_empty() {
            return Set::default();
        }
        let controller = change.object().meta().controller().map(|owner| owner.key(change.key()));
        let of_controller = controller.iter().flat_map(|key| self.by_key.get(key));
        self.by_target.get(change.key()).chain(of_controller).cloned().collect()
    }

    /// The open wants, oldest first, with only the writes that `would_change` the store.
    pub fn list(&self, would_change: impl Fn(&Write) -> bool) -> Vec<Want> {
        let mut wants: Vec<Want> = self.open.values().cloned().collect();
        wants.retain_mut(|want| {
            want.writes.retain(&would_change);
            !want.writes.is_empty()
        });
        wants.sort_by(|a, b| (a.since, &a.key, a.reconciler).cmp(&(b.since, &b.key, b.reconciler)));
        wants
    }

    fn close(&mut self, task: &Task) -> Option<Want> {
        let want = self.open.swap_remove(task)?;
        self.by_key.remove(&task.key, task);
        want.writes.iter().for_each(|write| self.by_target.remove(write.key(), task));
        debug_assert!(!self.open.is_empty() || self.by_target.0.is_empty(), "a closed want leaves nothing behind");
        Some(want)
    }
}

#[derive(Clone, Default)]
struct TaskIndex(Map<Key, Set<Task>>);

impl TaskIndex {
    fn get<'a>(&'a self, key: &Key) -> impl Iterator<Item = &'a Task> + use<'a> {
        self.0.get(key).into_iter().flatten()
    }

    fn insert(&mut self, key: &Key, task: &Task) {
        self.0.entry(key.clone()).or_default().insert(task.clone());
    }

    fn remove(&mut self, key: &Key, task: &Task) {
        if self.0.get_mut(key).is_some_and(|tasks| tasks.swap_remove(task) && tasks.is_empty()) {
            self.0.swap_remove(key);
        }
    }
}
