//! A reconciler's handle on the agenda.

use std::time::Duration;

use super::View;
use super::agenda::{Agenda, Task};
use crate::object::{Key, Time};
use crate::store::Change;

/// A reconciler's work queue. A key that is waiting already is not queued again.
pub struct Queue<'a> {
    pub(super) agenda: &'a mut Agenda,
    pub(super) worker: usize,
    /// The change that the reconciler is being told of.
    pub(super) change: &'a Change,
    pub(super) now: Time,
    pub(super) shadows: bool,
}

impl Queue<'_> {
    /// Queues `key` to be reconciled now.
    pub fn add(&mut self, key: Key) {
        self.agenda.wake(Task { worker: self.worker, key }, true, Some(self.change));
    }

    /// Queues what the reconciler's [`Spec`](super::Spec) says that this change concerns, as the default
    /// [`observe`](super::Reconciler::observe) does.
    pub fn add_declared(&mut self, view: &View<'_>) {
        view.spec.queue_keys(self.change, view, self);
    }

    /// Queues `key` to be reconciled after `delay`.
    pub fn add_after(&mut self, key: Key, delay: Duration) {
        self.agenda.wake_at(Task { worker: self.worker, key }, true, self.now + delay, self.now);
    }

    /// Queues work that the real controller forgets. A shadow leaves it out, so no recording is blamed for it.
    pub fn add_if_driving(&mut self, key: Key) {
        if !self.shadows {
            self.add(key);
        }
    }

    /// Says that a change bears on `key`, though the real controller does not react to it.
    ///
    /// A shadow reconciles the key again, to see whether what it wanted has been done. A
    /// reconciler that drives ignores it, as the real one would.
    pub fn recheck(&mut self, key: Key) {
        if self.shadows {
            self.agenda.recheck(Task { worker: self.worker, key }, Some(self.change));
        }
    }
}

impl Extend<Key> for Queue<'_> {
    fn extend<I: IntoIterator<Item = Key>>(&mut self, keys: I) {
        keys.into_iter().for_each(|key| self.add(key));
    }
}
