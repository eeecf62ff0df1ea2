//! Writes that a shadow waits for, and the recorded changes that count as making them.

use std::collections::BTreeSet;
use std::time::Duration;

use super::notice::LateWrite;
use crate::api::{Action, Field, Subresource, Write};
use crate::engine::ShadowPass;
use crate::object::{Key, Kind, Time};
use crate::store::Change;

/// The writes of a task that are timed together, since the real controller may pick other pods or slices.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct WriteClass(pub Kind, pub Verb);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verb {
    Create,
    Update,
    UpdateStatus,
    Delete,
}

/// A stretch of time in which writes of one class are wanted and the real controller makes none of them.
#[derive(Clone)]
pub(super) struct Wait {
    /// `None` until something happens that wakes the real controller.
    pub since: Option<Time>,
    /// What was wanted when the stretch began.
    pub first: Vec<Write>,
    /// The change that began it.
    pub cause: Option<Change>,
    /// Whether that change put a wrong value into the fields that the writes would set.
    pub is_contradiction: bool,
    pub delay: Duration,
    pub assumptions: Vec<String>,
    /// The time that the real controller had spent on writes when the stretch began.
    pub spent_before: Duration,
    /// Whether the real controller has just written, so that the next pass begins a new stretch.
    pub answered: bool,
}

impl Wait {
    /// The wait that follows `earlier` when a pass wants `writes`.
    pub fn after(earlier: Option<Self>, writes: Vec<Write>, pass: &ShadowPass<'_>, spent: Duration) -> Self {
        // A resting shadow may be late to see that the writes are no longer needed.
        let delay = pass.delay.saturating_add(pass.rest);
        let was_answered = earlier.as_ref().is_some_and(|earlier| earlier.answered && earlier.since.is_some());
        // While the real controller may sleep for ever, nothing is due yet.
        let was_due =
            |earlier: &Self| earlier.since.is_some() && (earlier.delay < Duration::MAX || delay == Duration::MAX);
        if let Some(earlier) = earlier.filter(|earlier| !earlier.answered && was_due(earlier)) {
            return Self { delay: delay.max(earlier.delay), ..earlier };
        }
        // The cause changed the very fields that we would set, so they were set to something else.
        let is_undone = |write: &Write| {
            matches!(write.action(), Action::Edit { .. })
                && pass.cause.is_some_and(|cause| cause.key() == write.key() && does(cause, write))
        };
        let is_contradiction = writes.iter().any(is_undone);
        Self {
            since: (pass.due || was_answered || is_contradiction).then_some(pass.time),
            first: writes,
            cause: pass.cause.cloned(),
            is_contradiction,
            delay,
            assumptions: pass.assumptions.to_vec(),
            spent_before: spent,
            answered: false,
        }
    }

    /// The writes as they stand at `now`, if they are due.
    pub fn late_write(&self, reconciler: &'static str, key: &Key, now: Time) -> Option<LateWrite> {
        let due = self.since?;
        let was_listed = |change: &Change| {
            change.before().is_none() && change.object().meta().created.is_none_or(|at| due.since(at).as_secs() > 2)
        };
        Some(LateWrite {
            reconciler,
            key: key.clone(),
            writes: self.first.clone(),
            due,
            waited: now.since(due),
            woken_by: self.cause.clone().filter(|change| !was_listed(change)),
            is_contradiction: self.is_contradiction,
            assumptions: self.assumptions.clone(),
        })
    }
}

impl WriteClass {
    pub fn of(write: &Write) -> Self {
        Self(write.key().kind(), Verb::of(write))
    }
}

impl Verb {
    pub fn of(write: &Write) -> Self {
        match write.action() {
            Action::Create(_) | Action::Generate(_) => Self::Create,
            Action::Delete(_) | Action::Evict(_) => Self::Delete,
            Action::Edit { subresource: Some(Subresource::Status), .. } => Self::UpdateStatus,
            _ => Self::Update,
        }
    }

    /// From an audit log's verb and subresource.
    pub fn logged_as(verb: &str) -> Self {
        match verb {
            "create" => Self::Create,
            "delete" | "deletecollection" | "create eviction" => Self::Delete,
            "update status" | "patch status" => Self::UpdateStatus,
            _ => Self::Update,
        }
    }
}

/// The classes of the `writes` that a recorded `change` carries out, on their targets or on another object of their `owner`.
pub(super) fn carried_out(change: &Change, writes: &[Write], owner: &Key) -> BTreeSet<WriteClass> {
    let key = change.key();
    let is_sibling = change.object().meta().controller().is_some_and(|controller| controller.key(key) == *owner);
    // A want may have the same write for thousands of pods, and one of those stands for all.
    let samples = is_sibling.then(|| writes.chunk_by(are_alike).map(|alike| &alike[0])).into_iter().flatten();
    let candidates = samples.chain(writes.iter().filter(|write| write.key() == key));
    candidates.filter(|write| write.key().kind() == key.kind() && does(change, write)).map(WriteClass::of).collect()
}

fn are_alike(one: &Write, other: &Write) -> bool {
    WriteClass::of(one) == WriteClass::of(other) && paths(one).eq(paths(other))
}

fn paths(write: &Write) -> impl Iterator<Item = &str> {
    let fields = if let Action::Edit { fields, .. } = write.action() { &fields[..] } else { &[] };
    fields.iter().map(Field::path)
}

/// Whether `change` does to its object what `write` would.
fn does(change: &Change, write: &Write) -> bool {
    match write.action() {
        Action::Create(_) | Action::Generate(_) => change.before().is_none(),
        Action::Delete(_) | Action::Evict(_) => {
            change.begins_deletion() || (change.after().is_none() && change.key() == write.key())
        }
        // Removing the last finalizer removes the object.
        Action::Edit { .. } if change.after().is_none() => {
            change.key() == write.key() && paths(write).any(|path| path.ends_with("/finalizers"))
        }
        Action::Edit { .. } => change.alters_any(&paths(write).collect::<Vec<_>>()),
        _ => change.before().is_some(),
    }
}
