//! The turning points in an object's life.

use crate::analysis::narrate::{Step, conditions, was_only_listed};
use crate::analysis::writer::Writer;
use crate::object::{Key, Object, Time};

/// How many of an object's changes are remembered.
const MAX_EDITS: usize = 16;

#[derive(Clone, Default)]
pub(super) struct Life {
    pub creation: Option<Moment>,
    /// The latest changes to what is asked of it.
    pub edits: Vec<Step>,
    /// When a pod or node last turned ready or unready.
    pub turn: Option<Step>,
    pub deletion: Option<Moment>,
}

/// A [`Step`] without its objects, since every pod has these.
#[derive(Clone)]
pub(super) struct Moment {
    pub time: Time,
    pub writer: Option<Writer>,
    pub controller: Option<Key>,
}

impl Life {
    pub fn note(&mut self, step: Step, trace_start: Time) {
        let (change, object) = (&step.change, step.change.object());
        let controller = object.meta().controller().map(|owner| owner.key(object.key()));
        let moment = Moment { time: step.time, writer: step.writer.clone(), controller };
        let is_ready = |object: &Object| conditions(object).is_some_and(|all| all.holds("Ready"));
        if change.before().is_none() {
            self.creation = Some(moment).filter(|_| !was_only_listed(change, trace_start));
        } else if change.after().is_none_or(|after| after.meta().is_terminating()) {
            self.deletion.get_or_insert(moment);
        } else if change.alters(is_ready) {
            self.turn = Some(step);
        } else if step.fields.iter().any(|field| field.is_intent() && field.path != "spec.nodeName") {
            self.edits.drain(..self.edits.len().saturating_sub(MAX_EDITS - 1));
            self.edits.push(step);
        }
    }
}
