//! What becomes of a shadow's plan: its writes are not made, but kept as a want.
//!
//! There is no separate comparison with the recording. A reconciler plans the fewest writes from
//! the recorded state, so it plans none for any state that the real controller may have picked.

use std::time::Duration;

use super::agenda::{Blocker, Task, Wakeup};
use super::rests::LONG_SILENCE;
use super::{Engine, Observer, ShadowPass, Want};
use crate::api::Write;
use crate::object::Kind;
use crate::store::Change;
use crate::trace::Event;

const SHORTEST_RECHECK: Duration = Duration::from_secs(1);

/// What one reconcile of a shadow came to.
#[derive(Default)]
pub(super) struct ShadowResult<'a> {
    pub writes: Vec<Write>,
    /// See [`Plan::within`](super::Plan::within).
    pub delay: Duration,
    /// See [`Plan::assuming`](super::Plan::assuming).
    pub assumptions: &'a [String],
    /// How many objects it listed.
    pub listed: usize,
    pub unknown: Option<Kind>,
}

impl<O: Observer> Engine<O> {
    pub(super) fn shadow(&mut self, task: &Task, wakeup: &Wakeup, result: ShadowResult<'_>) {
        let ShadowResult { mut writes, delay, assumptions, listed, unknown } = result;
        let (reconciler, now) = (self.workers[task.worker].spec.name, self.now);
        if !writes.iter().any(|write| self.would_change(write)) {
            writes.clear();
        }
        self.sampler.iter_mut().for_each(|sampler| sampler.note(task, writes.is_empty() && unknown.is_none()));
        let silence =
            if writes.is_empty() { Duration::ZERO } else { self.wants.silence(task, now).saturating_sub(delay) };
        let rest = if self.next_sample(task).is_some() { Duration::ZERO } else { self.rest(task, listed, silence) };

        let (key, due) = (&task.key, wakeup.due);
        let pass = ShadowPass {
            reconciler,
            key,
            time: now,
            cause: wakeup.change.as_ref(),
            due,
            writes: &writes,
            delay,
            assumptions,
            rest,
            unknown,
            dirty_since: wakeup.dirty_since,
        };
        self.observer.shadowed(&pass, &self.store);

        let want =
            Want { reconciler, key: key.clone(), since: now, due_since: due.then_some(now), writes, answered: None };
        // A want may lose its reason through a change that `observe` does not map to its key.
        if let Some(due_since) = self.wants.update(task, want).and_then(|want| want.due_since) {
            self.agenda.wake_at(task.clone(), false, now + SHORTEST_RECHECK.max(now.since(due_since) / 4), now);
        }
    }

    /// Takes in a recorded change, which may be a real controller's answer to a want.
    pub(super) fn match_with_wants(&mut self, event: &Event, change: &Change) {
        let tasks = self.wants.tasks_concerned_by(change);
        let wants: Vec<&Want> = tasks.iter().map(|task| self.wants.get(task)).collect();
        self.observer.recorded(event, change, &wants, &self.store);
        for task in tasks {
            // The controller is back, and a rest that grew in its absence would hide what it does next.
            if self.wants.note_answer(&task, change, self.now) > LONG_SILENCE {
                self.agenda.unblock(&Blocker::Rest(task));
            }
        }
    }
}
