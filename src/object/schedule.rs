//! When a CronJob runs.

use std::collections::BTreeSet;
use std::time::Duration;

use croner::Cron;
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

/// The least and the greatest value of a field, and the names of its values in order.
struct Field(usize, usize, &'static str);

const FIELDS: [Field; 5] = [
    Field(0, 59, ""),
    Field(0, 23, ""),
    Field(1, 31, ""),
    Field(1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    Field(0, 6, "sun mon tue wed thu fri sat"),
];

/// A schedule in the dialect of Kubernetes: five fields, a nickname such as `@daily`, or `@every 90m`.
pub(crate) enum Schedule {
    /// Without a zone it goes by the controller manager's.
    Calendar(Box<Cron>, Option<TimeZone>),
    Every(Duration),
    /// Such as the 30th of February, which croner would look for in thousands of years.
    Never,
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
        let schedule = match NICKNAMES.iter().find(|(name, _)| *name == schedule) {
            Some((_, fields)) => fields,
            None if schedule.starts_with('@') => {
                return Err(Error::new(format!("unrecognized descriptor: {schedule}")));
            }
            None => schedule,
        };
        let fields: Vec<&str> = schedule.split_whitespace().collect();
        if fields.len() != FIELDS.len() {
            let found = format!("found {}: [{}]", fields.len(), fields.join(" "));
            return Err(Error::new(format!("expected exactly 5 fields, {found}")));
        }
        let lists = FIELDS.iter().zip(fields).map(|(field, text)| field.spell_out(text)).collect::<Result<Vec<_>>>()?;
        if is_impossible(&lists[2], &lists[3]) && lists[4] == "*" {
            return Ok(Self::Never);
        }
        let cron: Cron = format!("{SECONDS} {}", lists.join(" ")).parse().map_err(Error::new)?;
        Ok(Self::Calendar(cron.into(), zone))
    }

    /// The first run after `time`. The controller manager is taken to be in UTC.
    pub fn next(&self, time: Time) -> Option<Time> {
        match self {
            Self::Calendar(cron, zone) => next_in(cron, zone.as_ref().unwrap_or(&TimeZone::UTC), time),
            Self::Never => None,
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
            Self::Never => None,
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
        // Zones that are whole hours apart agree on a schedule that names only minutes.
        let half_hours = if cron.as_str().ends_with(" * * * *") { 0..=1 } else { -12 * 2..=14 * 2 };
        let offsets = half_hours.filter_map(|half_hours| Offset::from_seconds(half_hours * 1800).ok());
        let runs = offsets.map(TimeZone::fixed).filter(fits).filter_map(|zone| next_in(cron, &zone, time));
        fits(&TimeZone::UTC).then(|| runs.max())?
    }
}

impl Field {
    /// `text` as a star or a list of numbers. Dialects of cron agree on little else.
    fn spell_out(&self, text: &str) -> Result<String> {
        let &Self(least, most, names) = self;
        let number = |word: &str| {
            let named = names.split_whitespace().position(|name| name.eq_ignore_ascii_case(word)).map(|it| it + least);
            named.or(word.parse().ok()).ok_or_else(|| Error::new(format!("failed to parse int from {word}")))
        };
        let (mut values, mut is_star) = (BTreeSet::new(), false);
        for part in text.split(',') {
            let (range, step) = part.split_once('/').map_or((part, None), |(range, step)| (range, Some(step)));
            let (first, last) = match range.split_once('-') {
                Some((first, last)) => (number(first)?, number(last)?),
                None if ["*", "?"].contains(&range) => (least, most),
                None => (number(range)?, if step.is_some() { most } else { number(range)? }),
            };
            let step = step.map_or(Ok(1), number)?;
            let fault = [
                (first < least).then(|| format!("beginning of range ({first}) below minimum ({least})")),
                (last > most).then(|| format!("end of range ({last}) above maximum ({most})")),
                (first > last).then(|| format!("beginning of range ({first}) beyond end of range ({last})")),
                (step == 0).then(|| "step of range should be a positive number".into()),
            ];
            if let Some(fault) = fault.into_iter().flatten().next() {
                return Err(Error::new(format!("{fault}: {part}")));
            }
            is_star |= step == 1 && ["*", "?"].contains(&range);
            values.extend((first..=last).step_by(step));
        }
        Ok(if is_star { "*".into() } else { values.iter().map(usize::to_string).collect::<Vec<_>>().join(",") })
    }
}

/// Whether none of the `months` has any of the `days`. Both are spelt out.
fn is_impossible(days: &str, months: &str) -> bool {
    let lacks = |month: &str, day: &str| matches!((month, day), ("2", "30" | "31") | ("4" | "6" | "9" | "11", "31"));
    months.split(',').all(|month| days.split(',').all(|day| lacks(month, day)))
}

fn next_in(cron: &Cron, zone: &TimeZone, time: Time) -> Option<Time> {
    Some(Time::from_zoned(&cron.find_next_occurrence(&time.whole_seconds().in_zone(zone), false).ok()?))
}
