//! What has been read of a trace, and what was passed over.

use std::fmt::Display;

use super::event::Event;
use crate::error::Error;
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
    /// Why no delay can be measured by this trace's times, if none can.
    pub(crate) bad_clock: Option<&'static str>,
}

impl Reading {
    pub(crate) fn warn(&mut self, warning: Error) {
        if self.warnings.len() < MAX_WARNINGS {
            self.warnings.push(warning);
        } else {
            self.further_warnings += 1;
        }
    }

    /// Takes over what another reading passed over.
    pub(super) fn include(&mut self, other: &Self) {
        other.warnings.iter().for_each(|warning| self.warn(warning.clone()));
        self.further_warnings += other.further_warnings;
        self.skipped += other.skipped;
    }

    pub(super) fn count(&mut self, &Event { time, time_inferred, .. }: &Event) {
        self.events += 1;
        self.inferred_times += u64::from(time_inferred);
        let start = self.span.map(|(start, _)| start).filter(|start| *start != Time::EPOCH);
        self.span = Some((start.unwrap_or(time), time));
    }

    /// The error for a trace that had nothing to read.
    pub(crate) fn no_events(&self) -> Error {
        self.warnings.iter().fold(Error::new("the trace has no events"), Error::note)
    }

    /// The error for a `moment` that a trace, read to its end, does not have.
    pub(crate) fn outside(&self, moment: impl Display) -> Error {
        let (start, end) = self.span.unwrap_or_default();
        Error::new(format!("{moment} lies outside the trace"))
            .note(format!("it has events #1 to #{}, from {start} to {end}", self.events))
    }
}
