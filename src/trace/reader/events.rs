//! The events of one file, each with a time that never runs backwards.

use super::file::{Given, TraceFile};
use super::objects::Objects;
use crate::error::{Error, Result};
use crate::object::tree::Tree;
use crate::trace::clock::{Clock, Corrections, JumpFinder};
use crate::trace::event::{Event, Fact};
use crate::trace::formats::{Envelope, Format, HOW_TO_RECORD, Item, Items, Record, kwok};
use crate::trace::reading::Reading;

pub(in crate::trace) struct FileEvents {
    pub file: TraceFile,
    /// The file's, as it is stored.
    pub size: u64,
    items: Items,
    objects: Objects,
    clock: Clock,
    has_watch_events: bool,
    /// Set by a reader that wants to know where the times jump.
    pub jumps: Option<JumpFinder>,
}

impl FileEvents {
    pub fn new(file: &TraceFile, items: Items, corrections: Corrections) -> Self {
        Self {
            file: file.clone(),
            size: file.input.size(),
            items,
            objects: Objects::new(file.input.cluster, &file.input.name),
            clock: Clock::new(corrections, (file.format == Format::Kwok).then_some(kwok::START)),
            has_watch_events: false,
            jumps: None,
        }
    }

    /// The next event. What had to be passed over on the way is noted in `reading`.
    pub fn next(&mut self, reading: &mut Reading) -> Result<Option<Event>> {
        loop {
            if let Some(record) = self.objects.ready.pop_front() {
                return Ok(Some(self.date(record, reading)));
            }
            let item = match self.items.next(reading)? {
                Some(Item::Event(record)) => {
                    self.has_watch_events = true;
                    return Ok(Some(self.date(record, reading)));
                }
                Some(item) => item,
                // The items of a bare array.
                None if self.objects.has_open_list() => Item::ListEnd(Envelope::default()),
                None => break,
            };
            self.take(item, reading).or_else(|problem| self.items.reject(problem, reading))?;
        }
        let name = &self.file.input.name;
        match self.items.found_any {
            true => {}
            false if self.file.given == Given::ByName && self.file.format.is_text() => {
                return Err(self.file.holds_nothing());
            }
            false => reading.warn(Error::new("holds no events").at(name).help(HOW_TO_RECORD)),
        }
        if self.objects.is_watch {
            let warning = Error::new("is a watch without event types, so most deletions cannot be seen");
            reading.warn(warning.at(name).help(HOW_TO_RECORD));
        }
        Ok(None)
    }

    /// Whether all that has been read is lists and plain objects.
    pub fn is_listing(&self) -> bool {
        !self.has_watch_events && self.file.format != Format::Kwok && !self.objects.is_watch
    }

    fn take(&mut self, item: Item, reading: &mut Reading) -> Result<()> {
        match item {
            Item::Event(record) => self.objects.ready.push_back(record),
            Item::Object(object) => self.objects.take(object),
            Item::Listed(item) => self.objects.take_listed(item),
            Item::ListEnd(list) => self.end_list(list, reading)?,
            Item::Kwok(action) => self.objects.take_kwok(&action)?,
            Item::Audit(_) => {
                return Err(Error::new("this is an audit entry, in a file that began with watch events or objects"));
            }
            Item::Foreign(lack) => return Err(Error::new(format!("this event {lack}"))),
        }
        Ok(())
    }

    fn end_list(&mut self, mut list: Envelope, reading: &mut Reading) -> Result<()> {
        let name = &self.file.input.name;
        if let Err(problem) = self.objects.find_kind(&mut list) {
            // A bundle has other files to go on with.
            let Given::InBundle(_) = self.file.given else { return Err(problem) };
            reading.warn(problem.at(name));
            return Ok(());
        }
        list.is_partial |= std::mem::take(&mut self.items.skipped_any);
        if list.is_partial {
            let warning = Error::new("has only a part of a list").at(name);
            reading.warn(warning.note("objects that are not in it are unknown, and not absent"));
        }
        self.objects.end_list(&list)
    }

    fn date(&mut self, record: Record, reading: &mut Reading) -> Event {
        if let Some(jumps) = self.jumps.as_mut().filter(|_| record.is_timed && !record.event.time_inferred) {
            jumps.see(self.clock.position, record.event.time, record.event.fact.object());
        }
        let event = self.clock.date(record, reading, || self.items.position());
        if let Fact::WatchError(_, status) = &event.fact {
            let status: serde_json::Value = serde_json::from_str(status).unwrap_or_default();
            let warning = format!("a watch ended with an error at {}: {}", event.time, status.text("/message"));
            let warning = Error::new(warning).at(&self.file.input.name);
            reading.warn(warning.note("objects deleted before it began again are still shown"));
        }
        event
    }
}
