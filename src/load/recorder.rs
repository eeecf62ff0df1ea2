//! Saving a simulation as a watch of it would have been recorded.

use std::io;
use std::time::Duration;

use super::Simulator;
use crate::object::{Kind, Time};
use crate::save::Saver;
use crate::store::Query;
use crate::trace::{Event, Fact, Scope};

/// The least time between two events. A simulated controller takes none, and a trace in which
/// effects arrive with their causes would leave shadows nothing to wait for.
const LATENCY: Duration = Duration::from_micros(100);

pub(super) struct Recorder<'a> {
    saver: &'a mut Saver,
    time: Time,
    events: u64,
    limit: u64,
}

impl<'a> Recorder<'a> {
    /// Lists every kind, whatever the `limit`.
    pub fn begin(saver: &'a mut Saver, engine: &Simulator, limit: u64) -> io::Result<Self> {
        let (store, time, mut events) = (engine.store(), engine.now(), 0);
        // There is no Job until the first CronJob runs.
        let has_cron_jobs = store.kinds().filter(|(_, kind, _)| *kind == Kind::CRON_JOB);
        let jobs = has_cron_jobs.map(|(cluster, ..)| (cluster, Kind::JOB, 0));
        for (cluster, kind, count) in store.kinds().chain(jobs) {
            for object in store.select(cluster, kind, Query::All) {
                saver.save(&Event::new(time, Fact::Added(object.clone())))?;
            }
            saver.save(&Event::inferred(time, Fact::Listed(Scope::kind(cluster, kind))))?;
            events += count as u64;
        }
        Ok(Self { saver, time, events, limit })
    }

    /// Saves as many of `events` as there is room for, and returns how many that is.
    pub fn record(&mut self, events: impl Iterator<Item = Event>) -> io::Result<u64> {
        let before = self.events;
        for event in events.take(usize::try_from(self.limit - before).unwrap_or(usize::MAX)) {
            self.time = event.time.max(self.time + LATENCY);
            self.saver.save(&Event::new(self.time, event.fact))?;
            self.events += 1;
        }
        Ok(self.events - before)
    }

    pub fn events(&self) -> u64 {
        self.events
    }

    pub fn is_full(&self) -> bool {
        self.events >= self.limit
    }
}
