//! Moments and durations.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;
use std::time::Duration;

use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::Text;
use crate::error::{Error, Result};

const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// A moment, to the nanosecond, written as RFC 3339 in UTC.
///
/// Arithmetic saturates at the years 1677 and 2262, so no timestamp in a trace can overflow it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

impl Time {
    /// The start of 1970: the time of an event that gives no hint of its own.
    pub const EPOCH: Self = Self(0);

    /// Later than every other moment.
    pub const MAX: Self = Self(i64::MAX);

    /// The moment that many seconds after [`Time::EPOCH`].
    pub const fn from_unix_seconds(seconds: i64) -> Self {
        Self(seconds.saturating_mul(NANOS_PER_SECOND))
    }

    /// This moment as the API server stores it, without a fraction of a second.
    #[must_use]
    pub fn whole_seconds(self) -> Self {
        Self::from_unix_seconds(self.0.div_euclid(NANOS_PER_SECOND))
    }

    /// How long after `earlier` this is; zero if it is not later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_nanos(self.0.saturating_sub(earlier.0).try_into().unwrap_or(0))
    }

    /// Formats the moment in UTC by a `strftime` pattern.
    pub(crate) fn format(self, pattern: &str) -> String {
        self.timestamp().strftime(pattern).to_string()
    }

    pub(crate) fn in_zone(self, zone: &TimeZone) -> ZonedDateTime {
        self.timestamp().to_zoned_datetime(zone.clone())
    }

    pub(crate) fn from_zoned(time: &ZonedDateTime) -> Self {
        Self::from_timestamp(time.timestamp())
    }

    fn from_timestamp(timestamp: Timestamp) -> Self {
        Self(Self::from_unix_seconds(timestamp.as_second()).0.saturating_add(timestamp.subsec_nanosecond().into()))
    }

    /// A fast path for the form of RFC 3339 that Kubernetes and kreplay write.
    fn from_usual(text: &str) -> Option<Self> {
        let (whole, fraction) = text.strip_suffix('Z')?.as_bytes().split_first_chunk::<19>()?;
        let number = |digits: &[u8]| {
            digits.iter().try_fold(0, |sum, digit| digit.is_ascii_digit().then(|| sum * 10 + i32::from(digit - b'0')))
        };
        let nanos = match fraction {
            [] => 0,
            [b'.', digits @ ..] if (1..=9).contains(&digits.len()) => {
                number(digits)? * 10_i32.pow(9 - digits.len() as u32)
            }
            _ => return None,
        };
        let year = number(&whole[..4]).filter(|year| (1970..2262).contains(year))?;
        let after = |place: usize, mark| {
            number(&whole[place + 1..place + 3]).filter(|_| whole[place] == mark).map(|it| it as i8)
        };
        let [month, day] = [after(4, b'-')?, after(7, b'-')?];
        let time =
            DateTime::new(year as i16, month, day, after(10, b'T')?, after(13, b':')?, after(16, b':')?, 0).ok()?;
        Some(Self(Offset::UTC.to_timestamp(time).ok()?.as_second() * NANOS_PER_SECOND + i64::from(nanos)))
    }

    fn timestamp(self) -> Timestamp {
        Timestamp::from_nanosecond(self.0.into()).expect("jiff covers more years than Time")
    }
}

fn nanos(duration: Duration) -> i64 {
    duration.as_nanos().try_into().unwrap_or(i64::MAX)
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(nanos(duration)))
    }
}

impl Sub<Duration> for Time {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(nanos(duration)))
    }
}

impl FromStr for Time {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Some(time) = Self::from_usual(text) {
            return Ok(time);
        }
        let timestamp: Timestamp = text
            .parse()
            .map_err(|_| Error::new(format!("`{text}` is not an RFC 3339 time such as 2026-03-01T10:42:07Z")))?;
        Ok(Self::from_timestamp(timestamp))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.timestamp().fmt(f)
    }
}

impl fmt::Debug for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Text::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

/// A count of seconds from an object. A negative one counts as zero.
pub(crate) fn seconds(count: i64) -> Duration {
    Duration::from_secs(count.try_into().unwrap_or(0))
}

/// Reads a duration such as `90s`, `1h30m` or `250ms`.
pub(crate) fn parse_duration(text: &str) -> Result<Duration> {
    text.parse::<SignedDuration>()
        .ok()
        .and_then(|duration| duration.try_into().ok())
        .ok_or_else(|| Error::new(format!("`{text}` is not a duration such as 250ms, 90s or 1h30m")))
}

/// Shows a duration in whole seconds, as `1h2m3s`.
pub(crate) struct Span(pub Duration);

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total = self.0.as_secs();
        if total == 0 {
            return f.write_str("0s");
        }
        [(total / 3600, 'h'), (total / 60 % 60, 'm'), (total % 60, 's')]
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .try_for_each(|(count, unit)| write!(f, "{count}{unit}"))
    }
}
