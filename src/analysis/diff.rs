//! What was added, changed and removed between two moments.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::fields::{self, FieldChange};
use super::json::named;
use crate::display::printable;
use crate::object::{Key, Object};
use crate::store::{Filter, Store};

#[derive(Default, Serialize)]
pub(crate) struct Difference {
    added: Vec<Entry>,
    changed: Vec<Entry>,
    removed: Vec<Entry>,
}

#[derive(Serialize)]
struct Entry {
    #[serde(serialize_with = "named")]
    object: Key,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    changes: Vec<FieldChange>,
}

impl Difference {
    /// Compares the objects that pass `filter` at either moment. A new uid is a removal and an
    /// addition. Heartbeats are no change.
    pub fn between(earlier: &Store, later: &Store, filter: &Filter) -> Self {
        let mut pairs = BTreeMap::<_, [Option<&Object>; 2]>::new();
        for (side, store) in [earlier, later].into_iter().enumerate() {
            store
                .objects()
                .for_each(|object| pairs.entry((object.key(), &object.meta().uid)).or_default()[side] = Some(object));
        }
        pairs.retain(|_, pair| {
            pair[0] != pair[1] && pair.iter().flatten().any(|object| filter.passes(object.key(), object.labels()))
        });

        let mut difference = Self::default();
        for ((key, _), pair) in pairs {
            let mut entry = Entry { object: key.clone(), changes: Vec::new() };
            match pair {
                [Some(before), Some(after)] => {
                    entry.changes = fields::between(before, after);
                    entry.changes.retain(|change| !change.is_heartbeat());
                    difference.changed.extend(Some(entry).filter(|entry| !entry.changes.is_empty()));
                }
                [None, _] => difference.added.push(entry),
                [_, None] => difference.removed.push(entry),
            }
        }
        difference
    }

    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        for (sign, entries) in [('+', &self.added), ('~', &self.changed), ('-', &self.removed)] {
            for Entry { object, changes } in entries {
                writeln!(out, "{sign} {}", printable(&object.to_string()))?;
                changes.iter().try_for_each(|change| writeln!(out, "    {}", printable(&change.to_string())))?;
            }
        }
        writeln!(out, "{} added, {} changed, {} removed.", self.added.len(), self.changed.len(), self.removed.len())
    }
}
