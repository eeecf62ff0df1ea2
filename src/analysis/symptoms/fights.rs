//! Two writers that keep undoing each other's change to a field.

use crate::analysis::fields::{FieldChange, show_value};
use crate::analysis::past::Edit;
use crate::analysis::spells::Spell;
use crate::analysis::writer::Writer;
use crate::kinds::Sign;
use crate::object::{Key, Kind, Map, Time};
use crate::store::Change;

/// A person may undo a change once or twice, as in a rollback.
const MIN_REVERSALS: u32 = 3;

#[derive(Clone, Default)]
pub(super) struct Fights {
    /// The fields of each object's last edit.
    last: Map<Key, Vec<Move>>,
    found: Map<(Key, String), Spell>,
}

/// One writer's change to one field.
#[derive(Clone)]
struct Move {
    field: FieldChange,
    writer: Writer,
    reversals: u32,
    since: Time,
}

impl Fights {
    /// `edit` is what `change` is, if it changes what is asked of the object.
    pub fn see(&mut self, change: &Change, edit: Option<&Edit>) {
        let (key, object) = (change.key(), change.object());
        if change.after().is_none() {
            self.last.swap_remove(key);
        }
        let Some(Edit { time, writer: Some(writer), fields: Some(fields), .. }) = edit.filter(|_| matters(change))
        else {
            return;
        };
        let earlier = self.last.get(key).map_or(&[][..], Vec::as_slice);
        let mut edits = Vec::new();
        for field in fields.iter().filter(|field| field.is_intent()) {
            let is_undone = |edit: &&Move| {
                edit.writer != *writer && (&edit.field.path, &edit.field.from) == (&field.path, &field.to)
            };
            let undone = earlier.iter().find(is_undone);
            let (reversals, since) = undone.map_or((0, *time), |edit| (edit.reversals + 1, edit.since));
            if let Some(rival) = undone.filter(|_| reversals >= MIN_REVERSALS) {
                let (ours, theirs) = (show_value(&field.to), show_value(&field.from));
                let detail = format!(
                    "is fought over: {writer} sets {} to {ours} and {} to {theirs}, undone {reversals} times",
                    field.path, rival.writer
                );
                self.found.insert(
                    (key.clone(), field.path.clone()),
                    Spell {
                        until: Some(*time),
                        ..Spell::new(key.clone(), Some(object), Sign::Fight.told(detail), since)
                    },
                );
            }
            edits.push(Move { field: field.clone(), writer: writer.clone(), reversals, since });
        }
        if !edits.is_empty() {
            self.last.insert(key.clone(), edits);
        }
    }

    pub fn found(&self) -> Vec<Spell> {
        self.found.values().cloned().collect()
    }
}

/// Programs take turns with annotations as they do with a lock, so where there is a spec, only that and labels count.
fn matters(change: &Change) -> bool {
    let has_spec = change.object().meta().generation > 0 || change.key().kind() == Kind::POD;
    !has_spec || change.alters(|object| (object.meta().generation, object.labels()))
}
