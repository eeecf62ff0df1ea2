//! Running a trace through an engine.

use std::time::Duration;

use super::mode::Evidence;
use super::{Engine, Observer, Registry};
use crate::error::{Error, Result};
use crate::object::{Cluster, Set, Time};
use crate::trace::{Event, Events, Fact, Moment, Origin, Reading, Scope, Trace};

/// How far past the last event a moment may lie, so that the last second can be named.
const END_SLACK: Duration = Duration::from_secs(1);

/// A replay that is being set up.
#[derive(Clone, Copy)]
#[must_use]
pub struct Replay<'a> {
    trace: &'a Trace,
    registry: &'a Registry,
    until: Option<Moment>,
    seed: u64,
}

/// A finished replay.
#[non_exhaustive]
pub struct Replayed<O = ()> {
    /// The engine, settled at the moment that was asked for.
    pub engine: Engine<O>,
    /// What was read up to that moment.
    pub reading: Reading,
}

impl<O> Replayed<O> {
    /// The time of the trace's first event.
    pub fn start(&self) -> Time {
        self.reading.span.map_or(Time::EPOCH, |(start, _)| start)
    }
}

impl<'a> Replay<'a> {
    /// A replay of all of `trace` through the reconcilers of `registry`.
    pub fn new(trace: &'a Trace, registry: &'a Registry) -> Self {
        Self { trace, registry, until: None, seed: 0 }
    }

    /// Stops at `moment`, after the events of that very time.
    pub fn until(self, moment: impl Into<Option<Moment>>) -> Self {
        Self { until: moment.into(), ..self }
    }

    /// Draws the names, uids and addresses of derived objects from `seed`, not from zero.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Replays.
    ///
    /// # Errors
    /// If the trace is damaged or empty, the moment lies outside it, or a reconciler never settles.
    pub fn run(self) -> Result<Replayed> {
        self.observed_by(())
    }

    /// Replays, and tells `observer` what happens.
    ///
    /// # Errors
    /// As [`Replay::run`].
    pub fn observed_by<O: Observer>(self, observer: O) -> Result<Replayed<O>> {
        let evidence = Evidence::gather(self.trace, self.registry)?;
        let mut events = self.trace.events_with(&evidence.census)?;
        let Some(first) = events.next().transpose()? else { return Err(no_events(events.reading())) };
        let mut engine = self.start(&evidence, first.time, observer)?;

        let mut next = Some(first);
        let (mut applied, mut span) = (0, None);
        while let Some(event) = next.take_if(|event| !self.lies_beyond(event, events.reading())) {
            if event.origin == Origin::Recorded {
                (applied, span) = (events.reading().events, events.reading().span);
            }
            engine.apply(event)?;
            next = events.next().transpose()?;
        }

        let mut end = engine.now();
        if let Some(moment) = self.until {
            let time = span.and_then(|(start, _)| moment.time(start));
            let is_inside = match moment {
                Moment::Event(number) => number > 0 && number == applied,
                _ => time.is_some_and(|time| next.is_some() || time <= end + END_SLACK),
            };
            if !is_inside {
                return Err(outside(moment, events));
            }
            end = time.unwrap_or(end);
        }
        engine.advance_to(end)?;
        Ok(Replayed { engine, reading: Reading { events: applied, span, ..events.reading().clone() } })
    }

    fn start<O: Observer>(self, evidence: &Evidence, now: Time, observer: O) -> Result<Engine<O>> {
        let census = &evidence.census;
        let mut clusters: Set<Cluster> = census.clusters().collect();
        if clusters.is_empty() {
            clusters.extend(self.trace.clusters());
        }
        let clusters: Vec<Cluster> = clusters.into_iter().collect();
        let workers = evidence.assign(self.registry, &clusters);

        // Of a kind that only this run makes, this run knows all there is.
        let is_missing = |cluster, kind| !census.has_seen(cluster, kind);
        let mut own_scopes = Set::default();
        for worker in workers.iter().filter(|worker| worker.drives() || worker.tends) {
            let cluster = worker.cluster();
            let brought = (worker.spec.brings)(cluster);
            let kinds =
                worker.spec.creations().map(|(kind, _)| kind).chain(brought.iter().map(|write| write.key().kind()));
            own_scopes.extend(kinds.filter(|kind| is_missing(cluster, *kind)).map(|kind| Scope::kind(cluster, kind)));
        }
        let mut engine = Engine::new(self.registry, workers, clusters, now, self.seed, observer);
        engine.bring_in_stand_ins(is_missing)?;
        own_scopes.into_iter().for_each(|scope| engine.commit(&Event::inferred(now, Fact::Listed(scope))));
        Ok(engine)
    }

    /// `reading` has counted `event` already.
    fn lies_beyond(self, event: &Event, reading: &Reading) -> bool {
        match (self.until, reading.span) {
            (Some(Moment::Event(number)), _) => reading.events > number,
            (Some(moment), Some((start, _))) => moment.time(start).is_some_and(|time| event.time > time),
            _ => false,
        }
    }
}

fn no_events(reading: &Reading) -> Error {
    reading.warnings.iter().fold(Error::new("the trace has no events"), Error::note)
}

/// Reads the rest of the trace, to say what it spans.
fn outside(moment: Moment, mut events: Events) -> Error {
    if let Some(damage) = events.find_map(Result::err) {
        return damage;
    }
    let reading = events.reading();
    let (start, end) = reading.span.unwrap_or_default();
    Error::new(format!("{moment} lies outside the trace"))
        .note(format!("it has events #1 to #{}, from {start} to {end}", reading.events))
}
