//! Running a trace through an engine.

use std::time::Duration;

use super::mode::Evidence;
use super::worker::Worker;
use super::{Engine, Mode, Observer, Registry};
use crate::error::{Error, Result};
use crate::object::{Cluster, Set, Time};
use crate::trace::{Census, Event, Events, Fact, Moment, Origin, Reading, Scope, Trace};

/// How far past the last event a moment may lie, so that the last second can be named.
const END_SLACK: Duration = Duration::from_secs(1);

/// How long shadows run before a moment that is sought, to learn what they wait for.
const LEAD_IN: Duration = Duration::from_secs(600);

/// A replay that is being set up.
#[derive(Clone, Copy)]
#[must_use]
pub struct Replay<'a> {
    trace: &'a Trace,
    registry: &'a Registry,
    until: Option<Moment>,
    seed: u64,
    shadows: bool,
}

/// A finished replay.
#[non_exhaustive]
pub struct Replayed<O = ()> {
    /// The engine, settled at the moment that was asked for.
    pub engine: Engine<O>,
    /// What was read up to that moment.
    pub reading: Reading,
}

/// A replay that has stopped at its moment, and can go on from there.
pub(crate) struct Playback<O> {
    pub engine: Engine<O>,
    events: Events,
    next: Option<Event>,
    own_scopes: Set<Scope>,
    /// How many recorded events have been applied, and the times of the first and the last.
    applied: (u64, Option<(Time, Time)>),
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
        Self { trace, registry, until: None, seed: 0, shadows: true }
    }

    /// Stops at `moment`, after the events of that very time.
    pub fn until(self, moment: impl Into<Option<Moment>>) -> Self {
        Self { until: moment.into(), ..self }
    }

    /// Draws the names, uids and addresses of derived objects from `seed`, not from zero.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Switches off the reconcilers that would only shadow, for a caller that looks at nothing but the objects.
    pub(crate) fn without_shadows(self) -> Self {
        Self { shadows: false, ..self }
    }

    /// Replays. In a native log it begins at a checkpoint, unless a reconciler drives.
    ///
    /// # Errors
    /// If the trace is damaged or empty, the moment lies outside it, or a reconciler never settles.
    pub fn run(self) -> Result<Replayed> {
        self.play((), true).map(Playback::finish)
    }

    /// Replays, and tells `observer` what happens.
    ///
    /// # Errors
    /// As [`Replay::run`].
    pub fn observed_by<O: Observer>(self, observer: O) -> Result<Replayed<O>> {
        self.play(observer, false).map(Playback::finish)
    }

    /// As [`Replay::run`], for a caller that goes on. What a checkpoint skips, `observer` is not told.
    #[cfg(feature = "live")]
    pub(crate) fn begin<O: Observer>(self, observer: O) -> Result<Playback<O>> {
        self.play(observer, true)
    }

    fn play<O: Observer>(self, observer: O, may_seek: bool) -> Result<Playback<O>> {
        let evidence = Evidence::gather(self.trace, self.registry)?;
        let mut clusters: Set<Cluster> = evidence.census.clusters().collect();
        if clusters.is_empty() {
            clusters.extend(self.trace.clusters());
        }
        let clusters: Vec<Cluster> = clusters.into_iter().collect();
        let mut workers = evidence.assign(self.registry, &clusters);
        for worker in workers.iter_mut().filter(|worker| !self.shadows && worker.shadows() && !worker.tends) {
            worker.activity.mode = Mode::Off("not needed".into());
        }
        let own_scopes = own_scopes(&evidence.census, &workers);

        let sought = if may_seek { self.seek(&workers)? } else { None };
        let mut events = sought.map_or_else(|| self.trace.events_with(&evidence.census), Ok)?;
        let applied = (events.reading().events, events.reading().span);
        let Some(first) = events.next().transpose()? else { return Err(events.reading().no_events()) };

        let mut engine = Engine::new(self.registry, workers, clusters, first.time, self.seed, observer);
        engine.bring_in_stand_ins(|cluster, kind| !evidence.census.has_seen(cluster, kind))?;
        own_scopes.iter().for_each(|scope| engine.commit(&Event::inferred(first.time, Fact::Listed(scope.clone()))));

        let mut playback = Playback { engine, events, next: Some(first), own_scopes, applied };
        playback.apply_until(self.until)?;

        let (mut end, (applied, span)) = (playback.engine.now(), playback.applied);
        if let Some(moment) = self.until {
            let time = span.and_then(|(start, _)| moment.time(start));
            let is_inside = match moment {
                Moment::Event(number) => number > 0 && number == applied,
                _ => time.is_some_and(|time| playback.next.is_some() || time <= end + END_SLACK),
            };
            if !is_inside {
                return Err(outside(moment, playback.events));
            }
            end = time.unwrap_or(end);
        }
        playback.engine.advance_to(end)?;
        Ok(playback)
    }

    /// The events from a checkpoint on. What a driver makes is in none, so then all have to be played.
    fn seek(self, workers: &[Worker]) -> Result<Option<Events>> {
        let Some(until) = self.until.filter(|_| !workers.iter().any(|worker| worker.drives() && !worker.is_idle))
        else {
            return Ok(None);
        };
        self.trace.events_near(until, if workers.iter().any(Worker::shadows) { LEAD_IN } else { Duration::ZERO })
    }
}

impl<O: Observer> Playback<O> {
    /// Applies the events up to `moment`, or all of them. The clock stays at the last.
    pub fn apply_until(&mut self, moment: Option<Moment>) -> Result<()> {
        while let Some(event) =
            self.next.take_if(|event| !moment.is_some_and(|moment| moment.is_passed(event, self.events.reading())))
        {
            if event.origin == Origin::Recorded {
                self.applied = (self.events.reading().events, self.events.reading().span);
            }
            self.engine.take_recorded(event, &self.own_scopes)?;
            self.next = self.events.next().transpose()?;
        }
        Ok(())
    }

    /// The time of the next event, unless the trace has ended.
    #[cfg(feature = "live")]
    pub fn next_time(&self) -> Option<Time> {
        self.next.as_ref().map(|event| event.time)
    }

    /// What has been read, up to the last event that was applied.
    pub fn reading(&self) -> Reading {
        let (events, span) = self.applied;
        Reading { events, span, ..self.events.reading().clone() }
    }

    fn finish(self) -> Replayed<O> {
        Replayed { reading: self.reading(), engine: self.engine }
    }
}

impl<O: Observer> Engine<O> {
    fn take_recorded(&mut self, event: Event, own_scopes: &Set<Scope>) -> Result<()> {
        // The real objects of a kind that this run makes are no concern of it.
        if matches!(&event.fact, Fact::Unknown(key) if own_scopes.contains(&Scope::kind(key.cluster(), key.kind()))) {
            return Ok(());
        }
        self.apply(event)
    }
}

/// The kinds that only this run makes, and so knows all there is of.
fn own_scopes(census: &Census, workers: &[Worker]) -> Set<Scope> {
    let mut scopes = Set::default();
    for worker in workers.iter().filter(|worker| worker.drives() || worker.tends) {
        let cluster = worker.cluster();
        let brought = (worker.spec.brings)(cluster);
        let kinds = worker.spec.creations().map(|(kind, _)| kind).chain(brought.iter().map(|write| write.key().kind()));
        scopes.extend(kinds.filter(|kind| !census.has_seen(cluster, *kind)).map(|kind| Scope::kind(cluster, kind)));
    }
    scopes
}

/// Reads the rest of the trace, to say what it spans.
fn outside(moment: Moment, mut events: Events) -> Error {
    events.find_map(Result::err).unwrap_or_else(|| events.reading().outside(moment))
}
