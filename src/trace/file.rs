//! The events of one file, each with a time that never runs backwards.

use super::format::{Format, HOW_TO_RECORD, Member};
use super::item::Item;
use super::objects::Objects;
use super::pieces::{Items, Pieces};
use super::watch::Record;
use super::{Event, Fact, Origin, Reading, kwok, timing};
use crate::error::{Error, Result};
use crate::object::Time;
use crate::object::tree::Tree;

pub(super) struct FileEvents {
    name: String,
    items: Items,
    objects: Objects,
    /// The time of the last event, once there has been one.
    clock: Option<Time>,
}

impl FileEvents {
    pub fn new(member: &Member, pieces: Box<dyn Pieces>, skip_bad: bool) -> Self {
        Self {
            name: member.input.name.clone(),
            items: Items::new(member, pieces, skip_bad),
            objects: Objects::new(member.input.cluster),
            clock: (member.format == Format::Kwok).then_some(kwok::START),
        }
    }

    /// The next event. What had to be passed over on the way is noted in `reading`.
    pub fn next(&mut self, reading: &mut Reading) -> Result<Option<Event>> {
        loop {
            if let Some(record) = self.objects.ready.pop_front() {
                return Ok(Some(self.timed(record, reading)));
            }
            match self.items.next(reading)? {
                Some(Item::Event(record)) => return Ok(Some(self.timed(record, reading))),
                Some(item) => self.take(item, reading).or_else(|problem| self.items.reject(problem, reading))?,
                None => break,
            }
        }
        if !self.items.found_any {
            reading.warn(Error::new("holds no events").at(&self.name).help(HOW_TO_RECORD));
        }
        if self.objects.is_watch {
            let warning = Error::new("is a watch without event types, so most deletions cannot be seen");
            reading.warn(warning.at(&self.name).help(HOW_TO_RECORD));
        }
        Ok(None)
    }

    fn take(&mut self, item: Item, reading: &mut Reading) -> Result<()> {
        match item {
            Item::Event(record) => self.objects.ready.push_back(record),
            Item::Object(object) => self.objects.take(object),
            Item::Listed(item) => self.objects.take_listed(item),
            Item::ListEnd(mut list) => {
                list.is_partial |= std::mem::take(&mut self.items.skipped_any);
                if list.is_partial {
                    let warning = Error::new("has only a part of a list").at(&self.name);
                    reading.warn(warning.note("objects that are not in it are unknown, and not absent"));
                }
                self.objects.end_list(&list)?;
            }
            Item::Kwok(action) => self.objects.take_kwok(&action)?,
            Item::Audit(..) | Item::Foreign => {
                return Err(Error::new("this is a log entry, in a file that began with watch events or objects"));
            }
        }
        Ok(())
    }

    fn timed(&mut self, Record { mut event, is_timed }: Record, reading: &mut Reading) -> Event {
        let time = if is_timed { Some(event.time) } else { event.fact.object().and_then(timing::latest_time_in) };
        event.time = time.max(self.clock).unwrap_or(Time::EPOCH);
        event.time_inferred |= !is_timed;
        self.clock = Some(event.time);
        reading.inferred_times += u64::from(event.time_inferred && event.origin == Origin::Recorded);
        if let Fact::WatchError(_, status) = &event.fact {
            let status: serde_json::Value = serde_json::from_str(status).unwrap_or_default();
            let warning = format!("a watch ended with an error at {}: {}", event.time, status.text("/message"));
            let warning = Error::new(warning).at(&self.name);
            reading.warn(warning.note("objects deleted before it began again are still shown"));
        }
        event
    }
}
