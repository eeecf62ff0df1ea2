//! The one record of the writes that shadows would make and that the real controllers have not made.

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
        }
        if want.writes.is_empty() {
            return None;
        }
        self.by_key.insert(&task.key, task);
        want.writes.iter().for_each(|write| self.by_target.insert(write.key(), task));
        Some(self.open.entry(task.clone()).or_insert(want))
    }

    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.open.keys()
    }

    pub fn tasks_writing(&self, target: &Key) -> impl Iterator<Item = &Task> {
        self.by_target.get(target)
    }

    /// The wants that `change` may have met: those that would write its object, and those for the object's
    /// controller, since the real controller may pick another pod or slice than the shadow.
    pub fn concerning(&self, change: &Change) -> Vec<&Want> {
        if self.open.is_empty() {
            return Vec::new();
        }
        let controller = change.object().meta().controller().map(|owner| owner.key(change.key()));
        let of_controller = controller.iter().flat_map(|key| self.by_key.get(key));
        let tasks: Set<&Task> = self.by_target.get(change.key()).chain(of_controller).collect();
        tasks.into_iter().map(|task| &self.open[task]).collect()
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
