//! Times as people type them.

use std::str::FromStr;
use std::time::Duration;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use crate::error::{Error, Result};
use crate::object::{Time, parse_duration};
use crate::trace::{Moment, Origin, Trace};

#[derive(clap::Args)]
pub(in crate::cli) struct ZoneArgs {
    /// Read and print times in this zone, such as Europe/Berlin. JSON keeps UTC
    #[arg(long, value_name = "ZONE", default_value = "UTC", value_parser = zone_named)]
    pub tz: TimeZone,
}

fn zone_named(name: &str) -> Result<TimeZone> {
    TimeZone::get(name)
        .map_err(|_| Error::new(format!("`{name}` is no time zone")).help("write one such as Europe/Berlin or UTC"))
}

/// A [`Moment`], or a time that takes the trace or a zone to become one.
#[derive(Clone, Copy)]
pub(in crate::cli) enum When {
    Moment(Moment),
    /// `10:42`, given from midnight.
    TimeOfDay(Duration),
    /// `2026-03-01 10:42`.
    Local(DateTime),
    /// `-5m`.
    BeforeEnd(Duration),
}

impl FromStr for When {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Some(duration) = text.strip_prefix('-') {
            return parse_duration(duration).map(Self::BeforeEnd);
        }
        let names_zone = text.parse::<Time>().is_ok() || text.ends_with('Z') || text.ends_with(" UTC");
        Ok(match (text.parse()?, text.parse()) {
            (Moment::TimeOfDay(since_midnight), _) if !names_zone => Self::TimeOfDay(since_midnight),
            (Moment::At(_), Ok(local)) if !names_zone => Self::Local(local),
            (moment, _) => Self::Moment(moment),
        })
    }
}

impl When {
    /// The moment, where there is no trace to count from.
    #[cfg(feature = "live")]
    pub fn without_trace(self, zone: &TimeZone) -> Result<Moment> {
        match self {
            Self::Moment(Moment::At(time)) => Ok(Moment::At(time)),
            Self::Local(local) => Ok(Moment::At(Time::from_zoned(&zone.to_zoned_datetime(local).map_err(Error::new)?))),
            _ => Err(Error::new("without a trace, --at needs a date").help("write one such as 2026-03-01T10:42:07Z")),
        }
    }

    pub fn resolve(self, trace: &Trace, zone: &TimeZone) -> Result<Moment> {
        let recorded = || {
            Ok::<_, Error>(
                trace.events()?.filter(|event| !event.as_ref().is_ok_and(|it| it.origin != Origin::Recorded)),
            )
        };
        let in_zone =
            |local: DateTime| zone.to_zoned_datetime(local).map(|it| Time::from_zoned(&it)).map_err(Error::new);
        Ok(match self {
            Self::Moment(moment) => moment,
            Self::Local(local) => Moment::At(in_zone(local)?),
            Self::TimeOfDay(since_midnight) if zone.iana_name() == Some("UTC") => Moment::TimeOfDay(since_midnight),
            Self::TimeOfDay(since_midnight) => {
                let start = recorded()?.next().transpose()?.map(|event| event.time).unwrap_or_default();
                let same_day = start.in_zone(zone).datetime().start_of_day().saturating_add(since_midnight);
                let is_past = in_zone(same_day)? < start.whole_seconds();
                Moment::At(in_zone(if is_past { same_day.tomorrow().map_err(Error::new)? } else { same_day })?)
            }
            Self::BeforeEnd(duration) => {
                let end = recorded()?.try_fold(Time::EPOCH, |end, event| Ok::<_, Error>(end.max(event?.time)))?;
                Moment::At(end - duration)
            }
        })
    }
}
