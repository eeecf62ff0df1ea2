//! The events of all files as one stream.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::file::FileEvents;
use super::format::Member;
use super::graveyard::Graveyard;
use super::lists::Insertion;
use super::source::Source;
use super::{Census, Event, Fact, Origin, Reading, Scope, Trace, native};
use crate::error::Result;
use crate::object::{Map, Time};

/// A trace's events in order of time. Of equal times, the earlier file's come first.
pub struct Events {
    files: Vec<Lane>,
    /// The files that have an event ready, the earliest on top.
    ready: BinaryHeap<Reverse<(Time, usize)>>,
    /// The files that have to be read before the next event can be chosen.
    drained: Vec<usize>,
    reading: Reading,
    /// What was deleted lately. Files that overlap may tell of it again.
    gone: Graveyard,
    /// The kinds that a watch has had, and its file. While that goes on, an audit log only adds what was refused.
    watched: Map<Scope, usize>,
}

/// One file, with the coverage that the census inferred for it.
struct Lane {
    events: Source,
    insertions: VecDeque<Insertion>,
    position: u64,
    waiting: VecDeque<Event>,
    has_ended: bool,
}

impl Events {
    pub(super) fn new(trace: &Trace, census: &Census) -> Result<Self> {
        let mut reading = Reading::default();
        trace.warnings.iter().chain(&census.warnings).for_each(|warning| reading.warn(warning.clone()));
        let sources = trace.sources(&mut reading)?.into_iter().enumerate();
        let files = sources.map(|(index, (source, _))| Lane::new(source, census.insertions(index))).collect();
        Ok(Self::of(trace, files, reading))
    }

    /// The events of a trace of one native log, of which `reading` was skipped.
    pub(super) fn resumed(trace: &Trace, member: &Member, reader: native::Reader, reading: Reading) -> Self {
        let source = Source::File(Box::new(FileEvents::new(member, Box::new(reader), trace.skip_bad)));
        Self::of(trace, vec![Lane::new(source, VecDeque::new())], reading)
    }

    fn of(trace: &Trace, files: Vec<Lane>, reading: Reading) -> Self {
        Self {
            ready: BinaryHeap::new(),
            drained: (0..files.len()).rev().collect(),
            files,
            reading: Reading { files: trace.members.len(), ..reading },
            gone: Graveyard::default(),
            watched: Map::default(),
        }
    }

    /// What has been read so far.
    pub fn reading(&self) -> &Reading {
        &self.reading
    }

    fn try_next(&mut self) -> Result<Option<Event>> {
        loop {
            while let Some(index) = self.drained.pop() {
                match self.files[index].next_time(&mut self.reading)? {
                    Some(time) => self.ready.push(Reverse((time, index))),
                    None => self.files[index].has_ended = true,
                }
            }
            let Some(Reverse((time, index))) = self.ready.pop() else { return Ok(None) };
            self.drained.push(index);
            let Some(event) = self.files[index].waiting.pop_front() else { continue };
            if self.files.len() == 1 || self.is_news(&event.fact, index) {
                if event.origin == Origin::Recorded {
                    self.reading.count(time);
                }
                return Ok(Some(event));
            }
        }
    }

    /// Whether `fact`, from the file `index`, has not been overtaken by another file.
    fn is_news(&mut self, fact: &Fact, index: usize) -> bool {
        let Some(key) = fact.key().filter(|_| !matches!(fact, Fact::Refused { .. })) else { return true };
        let scope = Scope::around(key);
        if matches!(self.files[index].events, Source::File(_)) {
            self.watched.insert(scope, index);
        } else if self.watched.get(&scope).is_some_and(|watch| !self.files[*watch].has_ended) {
            return false;
        }
        if let Fact::Deleted(object) = fact {
            self.gone.bury(object);
        }
        fact.object().is_none_or(|object| !self.gone.has_later(object))
    }
}

impl Iterator for Events {
    type Item = Result<Event>;

    fn next(&mut self) -> Option<Self::Item> {
        self.try_next().transpose()
    }
}

impl Lane {
    fn new(events: Source, insertions: VecDeque<Insertion>) -> Self {
        Self { events, insertions, position: 0, waiting: VecDeque::new(), has_ended: false }
    }

    fn next_time(&mut self, reading: &mut Reading) -> Result<Option<Time>> {
        if self.waiting.is_empty()
            && let Some(event) = self.events.next(reading)?
        {
            let time = event.time;
            self.insert_coverage(time);
            self.waiting.push_back(event);
            self.position += 1;
            self.insert_coverage(time);
        }
        Ok(self.waiting.front().map(|event| event.time))
    }

    fn insert_coverage(&mut self, time: Time) {
        while let Some(insertion) = self.insertions.pop_front_if(|next| next.position == self.position) {
            self.waiting.push_back(Event::inferred(time, insertion.fact));
        }
    }
}
