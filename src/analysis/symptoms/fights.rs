//! Two writers that keep undoing each other's change to a field.

use crate::analysis::fields::{FieldChange, show_value};
use crate::analysis::narrate::changed_fields;
use crate::analysis::spells::Spell;
use crate::analysis::writer::Writer;
use crate::kinds::Sign;
use crate::object::{Key, Kind, Map, Time};
use crate::store::Change;
use crate::trace::Event;

/// A person may undo a change once or twice, as in a rollback.
const MIN_REVERSALS: u32 = 3;

#[derive(Clone, Default)]
pub(super) struct Fights {
    /// The fields of each object's last edit.
    last: Map<Key, Vec<Edit>>,
    found: Map<(Key, String), Spell>,
}

#[derive(Clone)]
struct Edit {
    field: FieldChange,
    writer: Writer,
    reversals: u32,
    since: Time,
}

impl Fights {
    pub fn see(&mut self, event: &Event, change: &Change) {
        let (key, object) = (change.key(), change.object());
        if change.after().is_none() {
            self.last.swap_remove(key);
        }
        if change.before().is_none() || change.after().is_none() || !may_be_edit(change) {
            return;
        }
        let fields = changed_fields(change);
        let writer = fields.iter().any(FieldChange::is_intent).then(|| Writer::of(event, change, &fields));
        let Some(writer) = writer.flatten() else { return };
        let earlier = self.last.get(key).map_or(&[][..], Vec::as_slice);
        let mut edits = Vec::new();
        for field in fields.into_iter().filter(FieldChange::is_intent) {
            let is_undone = |edit: &&Edit| {
                edit.writer != writer && (&edit.field.path, &edit.field.from) == (&field.path, &field.to)
            };
            let undone = earlier.iter().find(is_undone);
            let (reversals, since) = undone.map_or((0, event.time), |edit| (edit.reversals + 1, edit.since));
            if let Some(rival) = undone.filter(|_| reversals >= MIN_REVERSALS) {
                let (ours, theirs) = (show_value(&field.to), show_value(&field.from));
                let detail = format!(
                    "is fought over: {writer} sets {} to {ours} and {} to {theirs}, undone {reversals} times",
                    field.path, rival.writer
                );
                self.found.insert(
                    (key.clone(), field.path.clone()),
                    Spell {
                        until: Some(event.time),
                        ..Spell::new(key.clone(), Some(object), Sign::Fight.told(detail), since)
                    },
                );
            }
            edits.push(Edit { field, writer: writer.clone(), reversals, since });
        }
        if !edits.is_empty() {
            self.last.insert(key.clone(), edits);
        }
    }

    pub fn found(&self) -> Vec<Spell> {
        self.found.values().cloned().collect()
    }
}

/// Spares comparing the many versions that are only a new status or heartbeat.
fn may_be_edit(change: &Change) -> bool {
    let has_generations = change.object().meta().generation > 0;
    match change.key().kind() {
        Kind::LEASE | Kind::EVENT | Kind::ENDPOINTS | Kind::ENDPOINT_SLICE => false,
        kind if has_generations || kind == Kind::POD => {
            change.alters(|object| (object.meta().generation, object.labels()))
        }
        _ => true,
    }
}
