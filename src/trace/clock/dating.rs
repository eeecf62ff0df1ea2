//! Giving each event of a file a time that never runs backwards.

use std::collections::VecDeque;

use super::jumps::{DISORDER, Fix, shifted};
use super::stamps::{TrustedClocks, latest_time_in, seconds_between};
use crate::error::Error;
use crate::object::{Span, Time, seconds};
use crate::trace::event::Event;
use crate::trace::formats::Record;
use crate::trace::reading::Reading;

/// What the census found out about a file's times.
#[derive(Clone, Default)]
pub(in crate::trace) struct Corrections {
    /// Whose timestamps tell the time of an event that has none.
    pub trusted: TrustedClocks,
    /// The one time of all its events, if it is a listing.
    pub moment: Option<Time>,
    /// How many seconds its clock is behind that of an audit log of the same time.
    pub lag: i64,
    /// Each with the position of the event that it begins with.
    pub fixes: VecDeque<(u64, Fix)>,
}

pub(in crate::trace) struct Clock {
    corrections: Corrections,
    fix: Fix,
    /// How many events have been dated.
    pub position: u64,
    /// The time of the last of them.
    now: Option<Time>,
    /// Whether that event bore a time from before the one that it was given.
    is_behind: bool,
}

impl Clock {
    pub fn new(corrections: Corrections, start: Option<Time>) -> Self {
        Self { corrections, fix: Fix::Shift(0), position: 0, now: start, is_behind: false }
    }

    /// The event with its time. `place` is where in the file it stands.
    pub fn date(&mut self, record: Record, reading: &mut Reading, place: impl FnOnce() -> String) -> Event {
        let Record { mut event, is_timed } = record;
        let mut warning = None;
        if let Some((_, fix)) = self.corrections.fixes.pop_front_if(|(position, _)| *position == self.position) {
            self.fix = fix;
            warning = explain(fix, event.time);
        }
        self.position += 1;
        event.time_inferred |= !is_timed;
        let time = match self.fix {
            _ if self.corrections.moment.is_some() => self.corrections.moment,
            _ if !is_timed => event.fact.object().and_then(|object| latest_time_in(object, self.corrections.trusted)),
            _ if event.time_inferred => Some(event.time),
            Fix::Shift(seconds) => Some(shifted(event.time, seconds + self.corrections.lag)),
            Fix::Replace(time) => Some(shifted(time, self.corrections.lag)),
        };
        if let Some((time, now)) = time.zip(self.now).filter(|_| !event.time_inferred) {
            let was_behind = std::mem::replace(&mut self.is_behind, seconds_between(time, now) > DISORDER);
            if self.is_behind && !was_behind {
                reading.bad_clock = Some("the trace's times run backwards");
                warning = Some(steps_back(now, time));
            }
        }
        if let Some(warning) = warning {
            reading.warn(warning.at(place()));
        }
        event.time = time.max(self.now).unwrap_or(Time::EPOCH);
        self.now = Some(event.time);
        event
    }
}

fn explain(fix: Fix, time: Time) -> Option<Error> {
    match fix {
        Fix::Shift(0) => None,
        Fix::Shift(shift) => {
            let (span, way) = (Span(seconds(shift.abs())), if shift > 0 { "behind" } else { "ahead" });
            let warning = Error::new(format!("the recorder's clock jumps, and is {span} {way} from here on"));
            Some(warning.note("the times are corrected by the API server's, which the objects bear"))
        }
        Fix::Replace(instead) => {
            let warning = Error::new(format!("the time jumps to {time}, which does not fit the events around it"));
            Some(warning.note(format!("it is taken to be {instead}")))
        }
    }
}

fn steps_back(from: Time, to: Time) -> Error {
    Error::new(format!("the time jumps back by {}, to {to}", Span(from.since(to))))
        .note(format!("events are dated {from} until it has caught up, and no delay is judged"))
        .help("if this file was joined from several, give each of them as its own TRACE")
}
