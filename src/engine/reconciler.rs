//! The trait that every reconciler implements, built in or not.

use std::fmt::Debug;
use std::time::Duration;

use dyn_clone::DynClone;

use super::{ApiEvent, Context, Queue, Setting, Spec, Unknown, View};
use crate::api::{Outcome, Write};
use crate::object::{Key, Time};
use crate::store::Change;

/// A controller without I/O: it reads a view and returns writes.
///
/// Its fields are its private state. That state must be `Clone`, is lost in a restart, and can
/// change only in [`observe`](Self::observe) and [`written`](Self::written).
pub trait Reconciler: DynClone + Send + Sync + 'static {
    /// Its name, what it reads, and what it owns.
    fn spec(&self) -> Spec;

    /// What a user can set before a run. Settings outlast a restart.
    fn settings(&mut self) -> Vec<Setting<'_>> {
        Vec::new()
    }

    /// Queues the keys that need work after a change to something it reads.
    ///
    /// By default that is the changed object if it is of the primary kind, what [`Spec::watches`] maps it to, and
    /// otherwise its controller, if that is of the primary kind.
    fn observe(&mut self, _change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        queue.add_declared(view);
    }

    /// Returns the writes that would bring `key` to its desired state; none if it is there.
    ///
    /// # Errors
    /// If the trace leaves something unknown, the key is tried again once more is known. After an
    /// [`Error`](crate::Error) that `?` passed on, it is retried with a back-off; a scenario fails if the error lasts.
    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown>;

    /// Learns the outcome of a write that was planned for `key`, before the change is observed.
    /// A shadow's writes are never made, so it never learns any.
    fn written(&mut self, _key: &Key, _write: &Write, _outcome: &Outcome, _now: Time) {}

    /// The Event to record about the outcome of a write that was planned for `key`, such as `FailedCreate`.
    /// The view does not show the write yet. Other Events belong in the [plan](Plan::record).
    fn event_for(&self, _key: &Key, _write: &Write, _outcome: &Outcome, _view: &View<'_>) -> Option<ApiEvent> {
        None
    }
}

dyn_clone::clone_trait_object!(Reconciler);

/// What a reconcile wants done.
///
/// The writes are made one at a time. A refusal drops the rest, and the key is tried again
/// after a back-off.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Plan {
    pub(super) writes: Vec<Write>,
    pub(super) events: Vec<ApiEvent>,
    pub(super) again: Option<Time>,
    pub(super) retry: bool,
    pub(super) delay: Duration,
    pub(super) assumptions: Vec<String>,
    pub(super) reports: Vec<String>,
}

impl Plan {
    /// Nothing to do.
    pub fn none() -> Self {
        Self::default()
    }

    /// Adds writes after the others.
    pub fn and(mut self, writes: impl IntoIterator<Item = Write>) -> Self {
        self.writes.extend(writes);
        self
    }

    /// Records Events once all writes have been accepted. They are no writes: a shadow drops them, and no fault strikes them.
    pub fn record(mut self, events: impl IntoIterator<Item = ApiEvent>) -> Self {
        self.events.extend(events);
        self
    }

    /// Asks to be called again at `time`. Of several times the earliest counts.
    pub fn again_at(mut self, time: impl Into<Option<Time>>) -> Self {
        self.again = self.again.into_iter().chain(time.into()).min();
        self
    }

    /// Asks to be called again after a back-off, as if a write had been refused.
    pub fn retry(self) -> Self {
        Self { retry: true, ..self }
    }

    /// Says that the real controller may wait this long on purpose, for a poll or a rate limit,
    /// before it makes these writes. Verification allows it that much more time. [`Duration::MAX`] says
    /// that nothing may have woken it, so that the writes are not due.
    pub fn within(self, delay: Duration) -> Self {
        Self { delay: self.delay.max(delay), ..self }
    }

    /// Says that these writes, or their time, follow from the `value` of the [`Setting`] `key`, which stands for a flag
    /// of the real controller. A finding about them names the setting.
    pub fn assuming(mut self, key: &str, value: impl Debug) -> Self {
        self.assumptions.extend((!self.writes.is_empty()).then(|| format!("{key}={value:?}")));
        self
    }

    /// Tells the user something about this key, as a controller's log would.
    pub fn report(mut self, message: impl Into<String>) -> Self {
        self.reports.push(message.into());
        self
    }
}

impl From<Write> for Plan {
    fn from(write: Write) -> Self {
        Self::none().and([write])
    }
}

impl FromIterator<Write> for Plan {
    fn from_iter<I: IntoIterator<Item = Write>>(writes: I) -> Self {
        Self::none().and(writes)
    }
}
