//! When a CronJob runs.

use std::time::Duration;

use croner::Cron;
use croner::parser::CronParser;
use jiff::tz::{Offset, TimeZone};

use super::time::{Time, parse_duration};
use crate::error::{Error, Result};

const NICKNAMES: [(&str, &str); 7] = [
    ("@yearly", "0 0 1 1 *"),
    ("@annually", "0 0 1 1 *"),
    ("@monthly", "0 0 1 * *"),
    ("@weekly", "0 0 * * 0"),
    ("@daily", "0 0 * * *"),
    ("@midnight", "0 0 * * *"),
    ("@hourly", "0 * * * *"),
];

/// Second 0. With a step, croner treats daylight saving as Kubernetes does: a time that the clocks skip has no run,
/// and one that they repeat has two.
const SECONDS: &str = "0-1/2";

/// A schedule in the dialect of Kubernetes: five fields, a nickname such as `@daily`, or `@every 90m`.
pub(crate) enum Schedule {
    /// Without a zone it goes by the controller manager's.
    Calendar(Box<Cron>, Option<TimeZone>),
    Every(Duration),
}

impl Schedule {
    pub fn parse(schedule: &str, zone: Option<&str>) -> Result<Self> {
        let prefixed = schedule.strip_prefix("TZ=").or(schedule.strip_prefix("CRON_TZ="));
        let (zone, schedule) = match prefixed.and_then(|rest| rest.split_once(' ')) {
            Some((zone, schedule)) => (Some(zone), schedule.trim()),
            None => (zone, schedule),
        };
        let find = |name| TimeZone::get(name).map_err(|_| Error::new(format!("unknown time zone {name}")));
        let zone = zone.map(find).transpose()?;
        if let Some(period) = schedule.strip_prefix("@every ") {
            return Ok(Self::Every(Duration::from_secs(parse_duration(period)?.as_secs().max(1))));
        }
        let schedule = NICKNAMES.iter().find(|(name, _)| *name == schedule).map_or(schedule, |(_, fields)| fields);
        let fields: Vec<&str> = schedule.split_whitespace().collect();
        let [_, _, day, _, weekday] = fields[..] else {
            let found = format!("found {}: [{}]", fields.len(), fields.join(" "));
            return Err(Error::new(format!("expected exactly 5 fields, {found}")));
        };
        if day.contains(char::is_alphabetic) || weekday.contains(['L', 'l', '#', '+', '7']) {
            return Err(Error::new("days are 1-31, and days of the week 0-6 or SUN-SAT"));
        }
        let parser = CronParser::builder().sloppy_ranges(true).build();
        let cron = parser.parse(&format!("{SECONDS} {}", schedule.replace('?', "*"))).map_err(Error::new)?;
        Ok(Self::Calendar(cron.into(), zone))
    }

    /// The first run after `time`. The controller manager is taken to be in UTC.
    pub fn next(&self, time: Time) -> Option<Time> {
        match self {
            Self::Calendar(cron, zone) => next_in(cron, zone.as_ref().unwrap_or(&TimeZone::UTC), time),
            Self::Every(period) => Some(time.whole_seconds() + *period),
        }
        .filter(|next| *next > time && *next < Time::MAX)
    }

    /// The last run after `from`, up to and with `now`.
    pub fn latest(&self, from: Time, now: Time) -> Option<Time> {
        let first = self.next(from).filter(|first| *first <= now)?;
        match self {
            Self::Calendar(cron, zone) => {
                let now = now.whole_seconds().in_zone(zone.as_ref().unwrap_or(&TimeZone::UTC));
                Some(Time::from_zoned(&cron.find_previous_occurrence(&now, true).ok()?))
            }
            Self::Every(period) => {
                Some(first + Duration::from_secs(now.since(first).as_secs() / period.as_secs() * period.as_secs()))
            }
        }
    }

    /// When a run after `time` has come in whatever zone the controller manager is. A trace shows that zone only in
    /// the time of the `last` run. `None` if that rules out UTC, since the zone may then have daylight saving.
    pub fn surely_next(&self, time: Time, last: Option<Time>) -> Option<Time> {
        let Self::Calendar(cron, None) = self else { return self.next(time) };
        let fits =
            |zone: &TimeZone| last.is_none_or(|last| cron.is_time_matching(&last.in_zone(zone)).is_ok_and(|it| it));
        let offsets = (-12 * 2..=14 * 2).filter_map(|half_hours| Offset::from_seconds(half_hours * 1800).ok());
        let runs = offsets.map(TimeZone::fixed).filter(fits).filter_map(|zone| next_in(cron, &zone, time));
        fits(&TimeZone::UTC).then(|| runs.max())?
    }
}

fn next_in(cron: &Cron, zone: &TimeZone, time: Time) -> Option<Time> {
    Some(Time::from_zoned(&cron.find_next_occurrence(&time.whole_seconds().in_zone(zone), false).ok()?))
}
