//! The turning points in an object's life.

use crate::analysis::fields::intents_between;
use crate::analysis::narrate::{Step, conditions, was_only_listed};
use crate::analysis::writer::Writer;
use crate::object::{Key, Object, Time};
use crate::store::Change;
use crate::trace::Event;

/// How many of an object's changes are remembered.
const MAX_EDITS: usize = 16;

#[derive(Clone, Default)]
pub(super) struct Life {
    pub creation: Option<Milestone>,
    /// The latest changes to what is asked of it.
    pub edits: Vec<Step>,
    /// When a pod or node last turned ready or unready. Few of these are ever asked for as a [`Step`].
    pub turn: Option<Box<(Event, Change)>>,
    pub deletion: Option<Milestone>,
}

/// A [`Step`] without its objects, since every pod has these.
#[derive(Clone)]
pub(super) struct Milestone {
    pub time: Time,
    pub writer: Option<Writer>,
    pub controller: Option<Key>,
}

impl Life {
    /// Most changes are no turning point, so their fields and writer are worked out only if need be.
    pub fn note(&mut self, event: &Event, change: &Change, trace_start: Time) {
        let object = change.object();
        let milestone = || Milestone {
            time: event.time,
            writer: Step::new(event, change).writer,
            controller: object.meta().controller().map(|owner| owner.key(object.key())),
        };
        let is_ready = |object: &Object| conditions(object).is_some_and(|all| all.holds("Ready"));
        if change.before().is_none() {
            self.creation = (!was_only_listed(change, trace_start)).then(milestone);
        } else if change.after().is_none_or(|after| after.meta().is_terminating()) {
            self.deletion.get_or_insert_with(milestone);
        } else if change.alters(is_ready) {
            self.turn = Some(Box::new((event.clone(), change.clone())));
        } else if let Some(before) = change.before()
            && intents_between(before, object).iter().any(|field| field.path != "spec.nodeName")
        {
            self.edits.drain(..self.edits.len().saturating_sub(MAX_EDITS - 1));
            self.edits.push(Step::new(event, change));
        }
    }
}
