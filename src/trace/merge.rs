//! The events of all files as one stream.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::census::{Census, Insertion};
use super::file::FileEvents;
use super::{Event, Origin, Trace};
use crate::error::{Error, Result};
use crate::object::Time;

/// More warnings than this are only counted.
const MAX_WARNINGS: usize = 10;

/// What has been read of a trace so far.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reading {
    /// How many files the trace has.
    pub files: usize,
    /// How many recorded events have been yielded.
    pub events: u64,
    /// The times of the first and the last of them. Events that give no hint of a time come before the first.
    pub span: Option<(Time, Time)>,
    /// How many events had no time of their own.
    pub inferred_times: u64,
    /// How many damaged events were skipped.
    pub skipped: u64,
    /// The first few things that were passed over.
    pub warnings: Vec<Error>,
    /// How many more there were.
    pub further_warnings: u64,
}

impl Reading {
    pub(crate) fn warn(&mut self, warning: Error) {
        if self.warnings.len() < MAX_WARNINGS {
            self.warnings.push(warning);
        } else {
            self.further_warnings += 1;
        }
    }
}

/// A trace's events in order of time. Of equal times, the earlier file's come first.
pub struct Events {
    files: Vec<Lane>,
    /// The files that have an event ready, the earliest on top.
    ready: BinaryHeap<Reverse<(Time, usize)>>,
    /// The files that have to be read before the next event can be chosen.
    drained: Vec<usize>,
    reading: Reading,
}

/// One file, with the coverage that the census inferred for it.
struct Lane {
    events: FileEvents,
    insertions: VecDeque<Insertion>,
    position: u64,
    waiting: VecDeque<Event>,
}

impl Events {
    pub(super) fn new(trace: &Trace, census: &Census) -> Result<Self> {
        let lane = |(index, input)| {
            let events = FileEvents::open(input, trace.skip_bad)?;
            Ok(Lane { events, insertions: census.insertions(index), position: 0, waiting: VecDeque::new() })
        };
        let files: Vec<Lane> = trace.inputs.iter().enumerate().map(lane).collect::<Result<_>>()?;
        let mut reading = Reading { files: files.len(), ..Reading::default() };
        trace.warnings.iter().chain(&census.warnings).for_each(|warning| reading.warn(warning.clone()));
        Ok(Self { ready: BinaryHeap::new(), drained: (0..files.len()).rev().collect(), files, reading })
    }

    /// What has been read so far.
    pub fn reading(&self) -> &Reading {
        &self.reading
    }

    fn try_next(&mut self) -> Result<Option<Event>> {
        while let Some(index) = self.drained.pop() {
            if let Some(time) = self.files[index].next_time(&mut self.reading)? {
                self.ready.push(Reverse((time, index)));
            }
        }
        let Some(Reverse((time, index))) = self.ready.pop() else { return Ok(None) };
        self.drained.push(index);
        let event = self.files[index].waiting.pop_front();
        if event.as_ref().is_some_and(|event| event.origin == Origin::Recorded) {
            self.reading.events += 1;
            let start = self.reading.span.map(|(start, _)| start).filter(|start| *start != Time::EPOCH);
            self.reading.span = Some((start.unwrap_or(time), time));
        }
        Ok(event)
    }
}

impl Iterator for Events {
    type Item = Result<Event>;

    fn next(&mut self) -> Option<Self::Item> {
        self.try_next().transpose()
    }
}

impl Lane {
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
