//! A census that is taken while the events are read for a replay, so that they need be read only once.

use super::census::{Census, FileNotes};
use super::lists::ListFinder;
use super::source::{Source, Sources};
use crate::trace::clock::{Corrections, JumpFinder};
use crate::trace::event::Event;
use crate::trace::formats::Format;
use crate::trace::inventory::{Inventory, Marker};
use crate::trace::reader::Content;

pub(super) struct Tally {
    markers: Vec<Marker>,
    inventory: Inventory,
    /// `None` once the events have told their own coverage.
    lists: Option<ListFinder>,
}

impl Sources {
    /// Whether there is one stream, whose times are its own. The files of any other trace are dated by each other.
    pub(in crate::trace) fn can_be_tallied(&self) -> bool {
        match (&self.files[..], &self.logs[..]) {
            ([file], []) => file.content == Content::Events { timed: true } && file.format != Format::Native,
            ([], [_]) => true,
            _ => false,
        }
    }
}

impl Tally {
    pub fn of(source: &mut Source, markers: Vec<Marker>) -> Self {
        let mut lists = None;
        if let Source::File(events) = source {
            (events.jumps, lists) = (Some(JumpFinder::default()), Some(ListFinder::default()));
        }
        Self { markers, inventory: Inventory::default(), lists }
    }

    pub fn see(&mut self, event: &Event) {
        self.inventory.see(&event.fact, &self.markers);
        self.lists.take_if(|_| event.fact.is_coverage());
        self.lists.iter_mut().for_each(|lists| lists.see(event));
    }

    /// The census that `source` would have if it ended here.
    pub fn census(&self, source: &Source) -> Census {
        let mut census = Census { inventory: self.inventory.clone(), ..Census::default() };
        if let Source::File(events) = source {
            let coverage = census.infer_coverage(self.lists.clone(), &events.file, &self.markers);
            let fixes = events.jumps.iter().flat_map(JumpFinder::fixes).collect();
            census.files.push(FileNotes { coverage, corrections: Corrections { fixes, ..Corrections::default() } });
        }
        census
    }
}
