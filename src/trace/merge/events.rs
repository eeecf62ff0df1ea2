//! The events of all files as one stream.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::census::Census;
use super::lists::InferredFact;
use super::overlap::Overlap;
use super::source::{Source, Sources};
use super::tally::Tally;
use crate::error::Result;
use crate::object::Time;
use crate::trace::event::{Event, Fact, Origin};
use crate::trace::inventory::Marker;
use crate::trace::reader::FileEvents;
use crate::trace::reading::Reading;
use crate::trace::tombstones::Tombstones;

/// A trace's events in order of time. Of equal times, those of the file whose name sorts first come first.
pub struct Events {
    streams: Vec<Stream>,
    /// The streams that have an event ready, the earliest on top.
    ready: BinaryHeap<Reverse<(Time, usize)>>,
    /// The streams that have to be read before the next event can be chosen.
    drained: Vec<usize>,
    chosen: VecDeque<Event>,
    reading: Reading,
    /// What was deleted lately. Files that overlap may tell of it again.
    gone: Tombstones,
    overlap: Option<Overlap>,
}

/// One source, with the coverage that the census inferred for it.
struct Stream {
    source: Source,
    coverage: VecDeque<InferredFact>,
    /// How many events have been read, and the time of the last.
    position: u64,
    time: Option<Time>,
    waiting: VecDeque<Event>,
    tally: Option<Box<Tally>>,
}

impl Events {
    pub(in crate::trace) fn new(sources: &Sources, census: &Census) -> Result<Self> {
        let mut reading = Reading { bad_clock: census.bad_clock, ..sources.reading.clone() };
        census.warnings.iter().for_each(|warning| reading.warn(warning.clone()));
        let mut streams = Vec::new();
        for (index, file) in sources.files.iter().enumerate() {
            let notes = census.files.get(index).cloned().unwrap_or_default();
            let source = Source::File(Box::new(sources.open_file(file, notes.corrections)?));
            streams.push(Stream::new(source, notes.coverage));
        }
        streams.extend(sources.open_logs().map(|events| Stream::new(Source::Audit(Box::new(events)), Vec::new())));
        let has_overlap = !sources.writers.logs().is_empty();
        let overlap = has_overlap.then(|| Overlap::new(sources.writers.clone(), sources.files.len()));
        Ok(Self { overlap, ..Self::of(streams, reading) })
    }

    /// The rest of a trace of one file, of which `reading` was skipped.
    pub(in crate::trace) fn resumed(events: FileEvents, reading: Reading) -> Self {
        Self::of(vec![Stream::new(Source::File(Box::new(events)), Vec::new())], Reading { files: 1, ..reading })
    }

    fn of(streams: Vec<Stream>, reading: Reading) -> Self {
        Self {
            ready: BinaryHeap::new(),
            drained: (0..streams.len()).rev().collect(),
            streams,
            chosen: VecDeque::new(),
            reading,
            gone: Tombstones::default(),
            overlap: None,
        }
    }

    /// What has been read so far.
    pub fn reading(&self) -> &Reading {
        &self.reading
    }

    /// Takes a census of the events as they are read. They must be of one stream.
    pub(crate) fn tallied(mut self, markers: Vec<Marker>) -> Self {
        let stream = &mut self.streams[0];
        stream.tally = Some(Box::new(Tally::of(&mut stream.source, markers)));
        self
    }

    /// The census of what has been read, if the events are [tallied](Self::tallied).
    pub(crate) fn census_so_far(&self) -> Option<Census> {
        self.streams.first().and_then(|stream| Some(stream.tally.as_ref()?.census(&stream.source)))
    }

    /// Whether all but the last few events have been read.
    pub(crate) fn is_near_end(&self) -> bool {
        self.streams.iter().all(|stream| stream.source.is_near_end())
    }

    fn try_next(&mut self) -> Result<Option<Event>> {
        while let Some(event) = self.next_in_time()? {
            if self.streams.len() == 1 || self.is_not_stale(&event.fact) {
                if event.origin == Origin::Recorded {
                    self.reading.count(&event);
                }
                return Ok(Some(event));
            }
        }
        Ok(None)
    }

    fn next_in_time(&mut self) -> Result<Option<Event>> {
        while self.chosen.is_empty() {
            self.read_drained()?;
            let Some(Reverse((_, index))) = self.ready.pop() else { break };
            self.drained.push(index);
            let stream = &mut self.streams[index];
            match (stream.waiting.pop_front(), &mut self.overlap) {
                (Some(event), Some(overlap)) if !stream.is_file() => self.chosen.extend(overlap.admit(event)),
                (Some(event), overlap) => {
                    overlap.iter_mut().for_each(|overlap| overlap.show(&event));
                    return Ok(Some(event));
                }
                (None, _) => {}
            }
        }
        Ok(self.chosen.pop_front())
    }

    fn read_drained(&mut self) -> Result<()> {
        while let Some(index) = self.drained.pop() {
            let stream = &mut self.streams[index];
            let mut overlap = self.overlap.as_mut().filter(|_| stream.is_file());
            match stream.next_time(&mut self.reading, overlap.as_deref_mut())? {
                Some(time) => self.ready.push(Reverse((time, index))),
                None => overlap.into_iter().for_each(|overlap| overlap.open_watches -= 1),
            }
        }
        Ok(())
    }

    /// Whether `fact` is not about an object whose later deletion another file has shown.
    fn is_not_stale(&mut self, fact: &Fact) -> bool {
        if let Fact::Deleted(object) = fact {
            self.gone.insert(object);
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

impl Stream {
    fn new(source: Source, coverage: Vec<InferredFact>) -> Self {
        Self { source, coverage: coverage.into(), position: 0, time: None, waiting: VecDeque::new(), tally: None }
    }

    fn is_file(&self) -> bool {
        matches!(self.source, Source::File(_))
    }

    fn next_time(&mut self, reading: &mut Reading, overlap: Option<&mut Overlap>) -> Result<Option<Time>> {
        if self.waiting.is_empty()
            && let Some(mut event) = self.source.next(reading)?
        {
            self.tally.iter_mut().for_each(|tally| tally.see(&event));
            if let Some(overlap) = overlap {
                event = overlap.attribute(event)?;
                event.time = self.time.map_or(event.time, |last| last.max(event.time));
            }
            let time = *self.time.insert(event.time);
            self.insert_coverage(time);
            self.waiting.push_back(event);
            self.position += 1;
            self.insert_coverage(time);
        }
        Ok(self.waiting.front().map(|event| event.time))
    }

    fn insert_coverage(&mut self, time: Time) {
        while let Some(inferred) = self.coverage.pop_front_if(|next| next.position == self.position) {
            self.waiting.push_back(Event::inferred(time, inferred.fact));
        }
    }
}
