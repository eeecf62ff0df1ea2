//! A moment of a trace, as a user names it.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use super::{Event, Reading};
use crate::error::{Error, Result};
use crate::object::{Span, Time, parse_duration};

const DAY: Duration = Duration::from_secs(24 * 3600);

/// A moment of a trace. It parses from the forms that the variants show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Moment {
    /// `2026-03-01T10:42:07Z`.
    At(Time),
    /// `10:42` or `10:42:07.5`: the first time that a UTC clock reads so, given from midnight.
    TimeOfDay(Duration),
    /// `90s`: this long after the first event.
    Offset(Duration),
    /// `#120`: just after the recorded event of this number, counted from one.
    Event(u64),
}

impl Moment {
    /// The time that this is in a trace which begins at `start`, unless it is an event's number.
    pub(crate) fn time(self, start: Time) -> Option<Time> {
        match self {
            Self::At(time) => Some(time),
            Self::Offset(offset) => Some(start + offset),
            Self::TimeOfDay(since_midnight) => {
                let days = start.since(Time::EPOCH).as_secs() / DAY.as_secs();
                let same_day = Time::EPOCH + Duration::from_secs(days * DAY.as_secs()) + since_midnight;
                Some(if same_day < start.whole_seconds() { same_day + DAY } else { same_day })
            }
            Self::Event(_) => None,
        }
    }

    /// Whether `event` comes after this moment. `reading` has counted it already.
    pub(crate) fn is_passed(self, event: &Event, reading: &Reading) -> bool {
        match (self, reading.span) {
            (Self::Event(number), _) => reading.events > number,
            (_, Some((start, _))) => self.time(start).is_some_and(|time| event.time > time),
            _ => false,
        }
    }
}

impl FromStr for Moment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let event = || text.strip_prefix('#')?.parse().ok().map(Self::Event);
        let time_of_day = || {
            let time: Time = format!("1970-01-01T{:0>5}Z", text.trim_end_matches('Z')).parse().ok()?;
            Some(Self::TimeOfDay(time.since(Time::EPOCH)))
        };
        let relative = || if text.contains(':') { time_of_day() } else { parse_duration(text).ok().map(Self::Offset) };
        // Without an offset it is in UTC, as kreplay prints times.
        let absolute =
            || text.parse().or_else(|_| format!("{}Z", text.trim_end_matches(" UTC")).parse()).ok().map(Self::At);
        event().or_else(absolute).or_else(relative).ok_or_else(|| {
            Error::new(format!("`{text}` is not a moment")).help(
                "write 2026-03-01T10:42:07Z, a time of day in UTC (10:42:07), an offset (90s) or an event ('#120')",
            )
        })
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::At(time) => time.fmt(f),
            Self::TimeOfDay(since_midnight) => {
                write!(f, "{} UTC", (Time::EPOCH + *since_midnight).format("%H:%M:%S%.f"))
            }
            Self::Offset(offset) => write!(f, "{} after the start", Span(*offset)),
            Self::Event(number) => write!(f, "event #{number}"),
        }
    }
}
