//! Saving a simulation as a watch or an audit log of it would have been recorded.

use std::io;
use std::time::Duration;

use super::Simulator;
use super::audit::Auditor;
use crate::object::{Kind, Time};
use crate::save::Saver;
use crate::store::Query;
use crate::trace::{Event, Fact, Origin, Scope};

/// The least time between two events. A simulated controller takes none, and a trace in which
/// effects arrive with their causes would leave shadows nothing to wait for.
const LATENCY: Duration = Duration::from_micros(100);

pub(super) struct Recorder<'a> {
    saver: &'a mut Saver,
    /// `None` for a watch log.
    auditor: Option<Auditor>,
    time: Time,
    events: u64,
    limit: u64,
}

impl<'a> Recorder<'a> {
    /// Lists every kind, whatever the `limit`.
    pub fn begin(saver: &'a mut Saver, engine: &Simulator, limit: u64, is_audit: bool) -> io::Result<Self> {
        let (store, time) = (engine.store(), engine.now());
        let mut recorder = Self { saver, auditor: is_audit.then(Auditor::default), time, events: 0, limit };
        // There is no Job until the first CronJob runs.
        let has_cron_jobs = store.kinds().filter(|(_, kind, _)| *kind == Kind::CRON_JOB);
        let jobs = has_cron_jobs.map(|(cluster, ..)| (cluster, Kind::JOB, 0));
        for (cluster, kind, count) in store.kinds().chain(jobs) {
            for object in store.select(cluster, kind, Query::All) {
                recorder.save(Event::new(time, Fact::Added(object.clone())))?;
            }
            recorder.save(Event::inferred(time, Fact::Listed(Scope::kind(cluster, kind))))?;
            recorder.events += count as u64;
        }
        Ok(recorder)
    }

    /// Saves as many of `events` as there is room for, and returns how many that is.
    pub fn record(&mut self, events: impl Iterator<Item = Event>) -> io::Result<u64> {
        let before = self.events;
        for event in events.take(usize::try_from(self.limit - before).unwrap_or(usize::MAX)) {
            self.time = event.time.max(self.time + LATENCY);
            self.save(Event { time: self.time, ..event })?;
            self.events += 1;
        }
        Ok(self.events - before)
    }

    fn save(&mut self, event: Event) -> io::Result<()> {
        match &mut self.auditor {
            Some(auditor) => self.saver.save_as(&auditor.entries(&event, self.saver.store()), &event),
            // A watch does not tell who wrote.
            None if event.origin == Origin::Inferred => self.saver.save(&event),
            None => self.saver.save(&Event::new(event.time, event.fact)),
        }
    }

    pub fn events(&self) -> u64 {
        self.events
    }

    pub fn is_full(&self) -> bool {
        self.events >= self.limit
    }
}
