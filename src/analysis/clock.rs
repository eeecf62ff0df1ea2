//! How times are shown to people.

use std::time::Duration;

use jiff::tz::TimeZone;

use crate::object::Time;

const DAY: Duration = Duration::from_secs(24 * 3600);

/// A time zone, and whether a time of day alone would be ambiguous.
#[derive(Clone)]
pub(crate) struct Clock {
    zone: TimeZone,
    shows_dates: bool,
}

impl Clock {
    /// The clock for a trace that lasts from `start` to `end`.
    pub fn new(zone: TimeZone, start: Time, end: Time) -> Self {
        Self { zone, shows_dates: end.since(start) >= DAY }
    }

    /// The clock of JSON's messages.
    pub const UTC: Self = Self { zone: TimeZone::UTC, shows_dates: false };

    /// `10:42:07.250`, for a line in a list of changes.
    pub fn show_exactly(&self, time: Time) -> String {
        self.format(time, if self.shows_dates { "%F %T%.3f" } else { "%T%.3f" })
    }

    /// `10:42:07`, or `2026-03-01 10:42:07`.
    pub fn show(&self, time: Time) -> String {
        self.format(time, if self.shows_dates { "%F %T" } else { "%T" })
    }

    /// Formats by a `strftime` pattern.
    pub fn format(&self, time: Time, pattern: &str) -> String {
        time.in_zone(&self.zone).strftime(pattern).to_string()
    }

    /// `from 10:42:07 to the end`.
    pub fn period(&self, from: Time, until: Option<Time>) -> String {
        match until {
            Some(until) if until.whole_seconds() == from.whole_seconds() => format!("at {}", self.show(from)),
            _ => format!("from {} to {}", self.show(from), until.map_or("the end".into(), |until| self.show(until))),
        }
    }
}
