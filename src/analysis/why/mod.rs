//! The chain from an object's state back to whoever or whatever caused it.

mod life;
mod near_misses;
mod search;

use std::io::{self, Write};

use life::Life;
use search::Search;
use serde::Serialize;

use super::Subject;

use super::json::named;
use crate::display::printable;
use crate::engine::{Observer, Want};
use crate::error::Result;
use crate::object::{Key, Kind, Map, Time};
use crate::store::{Change, Store};
use crate::trace::Event;

/// Remembers the turning points of the objects that could bear on the subject.
#[derive(Clone)]
pub(crate) struct Causes {
    subject: Subject,
    start: Option<Time>,
    lives: Map<Key, Life>,
}

#[derive(Serialize)]
pub(crate) struct Explanation {
    chain: Vec<Link>,
    /// What else is worth knowing: near misses, warnings, recent changes.
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Link {
    #[serde(serialize_with = "named")]
    object: Key,
    message: String,
    time: Option<Time>,
    /// How we know that this caused the link before it.
    basis: Option<Basis>,
}

#[derive(Clone, Copy, Serialize)]
struct Basis {
    /// `recorded` if the objects say so, `inferred` if it follows from timing or from what controllers do.
    r#type: &'static str,
    reason: &'static str,
}

impl Observer for Causes {
    fn event(&mut self, event: &Event, changes: &[Change], _store: &Store) {
        let start = *self.start.get_or_insert(event.time);
        for change in changes {
            let key = change.key();
            if change.before().is_none() {
                self.subject.meet(key);
                self.lives.swap_remove(key);
            }
            let is_routine = matches!(key.kind(), Kind::LEASE | Kind::EVENT | Kind::ENDPOINTS | Kind::ENDPOINT_SLICE);
            if change.after().is_none() && key.kind() == Kind::POD && !self.subject.fits(key) {
                self.lives.swap_remove(key);
            } else if self.subject.fits(key) || (self.subject.may_concern(key) && !is_routine) {
                self.lives.entry(key.clone()).or_default().note(event, change, start);
            }
        }
    }
}

impl Causes {
    pub fn new(subject: Subject) -> Self {
        Self { subject, start: None, lives: Map::default() }
    }

    /// Explains the subject's state in `store`, where the real controllers still owe `wants`.
    pub fn explain(&self, store: &Store, wants: &[Want], now: Time) -> Result<Explanation> {
        let key = self.subject.resolve(store)?;
        let mut search =
            Search { lives: &self.lives, store, found: Explanation { chain: Vec::new(), notes: Vec::new() } };
        match store.get(key) {
            Some(object) => search.state_of(object, None),
            None => search.deletion_of(key, None),
        }
        search.add_notes(key, wants, now);
        Ok(search.found)
    }
}

impl Explanation {
    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        for Link { object, message, time, basis } in &self.chain {
            let time = time.map(|time| format!(" at {}", time.format("%T"))).unwrap_or_default();
            let line = match basis {
                Some(Basis { r#type, reason }) => format!("  <- {object} {message}{time}  [{type}: {reason}]"),
                None => format!("{object} {message}{time}"),
            };
            writeln!(out, "{}", printable(&line))?;
        }
        self.notes.iter().try_for_each(|note| writeln!(out, "note: {}", printable(note)))
    }
}
