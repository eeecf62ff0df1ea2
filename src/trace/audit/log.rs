//! One cluster's writes in order of time.
//!
//! Exports come newest first, unsorted, or in overlapping files. The entries wait in a temporary
//! file, and only their places are sorted in memory.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use foldhash::quality::FixedState;

use super::policy::Policy;
use super::span::{SpanFinder, Stray};
use super::spool::Spool;
use crate::error::{Error, Result};
use crate::object::{Cluster, Key, Set, Time};
use crate::trace::formats::audit::{Entry, Line};
use crate::trace::reading::Reading;

pub(in crate::trace) struct Log {
    /// The first of its files.
    pub name: String,
    pub cluster: Cluster,
    /// The times of the first entry and the last, be they writes or not.
    pub span: (Time, Time),
    pub policy: Policy,
    span_finder: SpanFinder,
    spool: Mutex<Spool>,
    slots: Vec<Slot>,
}

struct Slot {
    time: Time,
    place: Range<u64>,
    fingerprint: u64,
}

impl Log {
    pub(super) fn new(name: &str, cluster: Cluster) -> Self {
        Self {
            name: name.into(),
            cluster,
            span: Default::default(),
            policy: Policy::default(),
            span_finder: SpanFinder::default(),
            spool: Mutex::default(),
            slots: Vec::new(),
        }
    }

    /// Takes in the line that stands at `place`.
    pub(super) fn add(&mut self, line: Line, place: impl FnOnce() -> String) -> Result<()> {
        let Line { time, write, is_from_gke, .. } = line;
        self.span_finder.see(time, place);
        self.policy.is_gke |= is_from_gke;
        let Some(entry) = write else { return Ok(()) };
        self.policy.see(time, &entry);
        let place = self.spool.get_mut().unwrap_or_else(PoisonError::into_inner).append(&entry)?;
        self.slots.push(Slot { time, place, fingerprint: FixedState::default().hash_one(&entry) });
        Ok(())
    }

    /// Fails if the log is of no use without a watch beside it.
    pub fn require_bodies(&self) -> Result<()> {
        if self.policy.has_any_body {
            return Ok(());
        }
        let what = if self.policy.has_any_write() { "its writes have no bodies" } else { "no write in it succeeded" };
        Err(Error::new(format!("this audit log cannot be replayed: {what}"))
            .at(&self.name)
            .note("at the level `Metadata`, a log says who did something and when, but not what came of it")
            .help("log create, update, patch, delete and deletecollection at the level `RequestResponse`"))
    }

    /// Sorts the entries, and drops those that came twice.
    pub(super) fn sort(&mut self, reading: &mut Reading) {
        let (span, strays) = self.span_finder.finish();
        for Stray { time, instead, warning } in strays {
            self.slots.iter_mut().filter(|slot| slot.time == time).for_each(|slot| slot.time = instead);
            reading.warn(warning);
        }
        self.span = span;
        self.policy.conclude(span.1);
        self.slots.sort_unstable_by_key(|slot| (slot.time, slot.place.start));
        let (mut instant, mut seen) = (None, Set::default());
        self.slots.retain(|slot| {
            if instant.replace(slot.time) != Some(slot.time) {
                seen = Set::default();
            }
            seen.insert(slot.fingerprint)
        });
    }

    /// The writes that succeeded, each with its number.
    pub(super) fn successes(&self) -> impl Iterator<Item = Result<(usize, Time, Entry)>> {
        let numbered =
            (0..).map_while(|index| Some(self.get(index).transpose()?.map(|(time, entry)| (index, time, entry))));
        numbered.filter(|write| write.as_ref().map_or(true, |(.., entry)| entry.succeeded()))
    }

    pub(super) fn write_count(&self) -> usize {
        self.slots.len()
    }

    /// The write of this number.
    pub(super) fn get(&self, index: usize) -> Result<Option<(Time, Entry)>> {
        let Some(slot) = self.slots.get(index) else { return Ok(None) };
        let entry = self.spool.lock().unwrap_or_else(PoisonError::into_inner).read(slot.place.clone())?;
        Ok(Some((slot.time, entry)))
    }

    /// What `entry` was aimed at. The name is empty for a collection, and for a name yet to be generated.
    pub(super) fn key_of(&self, entry: &Entry) -> Key {
        Key::new(self.cluster, self.policy.kind_of(&entry.target), &entry.target.namespace, &entry.target.name)
    }
}
