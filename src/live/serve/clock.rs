//! How the cluster's time follows the wall clock.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use tokio::time::Instant;

use crate::error::{Error, Result};
use crate::object::Time;

/// Seconds of the cluster's time for each real one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Speed(f64);

impl Speed {
    pub const PAUSED: Self = Self(0.0);
    pub const REAL: Self = Self(1.0);
}

impl TryFrom<f64> for Speed {
    type Error = Error;

    fn try_from(factor: f64) -> Result<Self> {
        let speed = (factor.is_finite() && factor >= 0.0).then_some(Self(factor.abs()));
        speed.ok_or_else(|| Error::new("a speed is a number such as 1, 60 or 0.5, or 0 to pause"))
    }
}

impl From<Speed> for f64 {
    fn from(speed: Speed) -> Self {
        speed.0
    }
}

impl FromStr for Speed {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.trim_end_matches('x').parse().unwrap_or(f64::NAN).try_into()
    }
}

pub(super) struct Clock {
    pub speed: Speed,
    /// It showed this time at this instant.
    set: (Time, Instant),
}

impl Clock {
    pub fn new(time: Time, speed: Speed) -> Self {
        Self { speed, set: (time, Instant::now()) }
    }

    pub fn now(&self) -> Time {
        let (time, instant) = self.set;
        // Saturates, and rounds to microseconds.
        time + Duration::from_micros((instant.elapsed().as_secs_f64() * self.speed.0 * 1e6) as u64)
    }

    /// How long it is until the clock shows `time`, if it ever does.
    pub fn time_to(&self, time: Time) -> Option<Duration> {
        Duration::try_from_secs_f64(time.since(self.now()).as_secs_f64() / self.speed.0).ok()
    }
}

/// `2026-03-01T10:42:07Z, paused`.
impl fmt::Display for Clock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.now().whole_seconds(), self.speed) {
            (now, Speed::PAUSED) => write!(f, "{now}, paused"),
            (now, Speed(speed)) => write!(f, "{now}, at speed {speed}"),
        }
    }
}
