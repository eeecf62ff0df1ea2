//! Setting a replay up: the census, each reconciler's mode, and where in the trace to begin.

use std::time::Duration;

use super::mode::{TraceContents, WorkerMode};
use super::playback::Playback;
use super::worker::Worker;
use super::{Engine, Observer, Registry, Sampler, Sampling, Spec};
use crate::error::Result;
use crate::object::{Cluster, Kind, Set, Time};
use crate::store::redact::Redactor;
use crate::trace::{Census, Events, Moment, Reading, Scope, Trace};

/// How long shadows run before a moment that is sought, to learn what they wait for.
const LEAD_IN: Duration = Duration::from_secs(600);

/// What the names, uids and addresses of derived objects are drawn from.
const SEED: u64 = 0;

/// A replay that is being set up.
#[derive(Clone, Copy)]
#[must_use]
pub struct Replay<'a> {
    pub(super) trace: &'a Trace,
    pub(super) registry: &'a Registry,
    pub(super) until: Option<Moment>,
    shadowed: Shadowed<'a>,
    redactor: Option<&'a Redactor>,
}

/// The keys that shadows reconcile. Shadows take most of a replay's time, and few callers need all their wants.
#[derive(Clone, Copy)]
pub(crate) enum Shadowed<'a> {
    All,
    /// Those in these namespaces, or in none.
    In(&'a [String]),
    None,
}

/// A replay whose census has been taken, and that can be played more than once.
pub(crate) struct Prepared<'a> {
    pub(super) replay: Replay<'a>,
    pub(super) contents: TraceContents,
}

/// The clusters and workers of a replay. All that a census decides about the engine is here.
pub(super) struct Setup {
    clusters: Vec<Cluster>,
    workers: Vec<Worker>,
    own_scopes: Set<Scope>,
}

impl PartialEq for Setup {
    fn eq(&self, other: &Self) -> bool {
        let is_same =
            |(ours, theirs): (&Worker, &Worker)| (ours.mode(), &ours.unrecorded) == (theirs.mode(), &theirs.unrecorded);
        (&self.clusters, &self.own_scopes) == (&other.clusters, &other.own_scopes)
            && self.workers.iter().zip(&other.workers).all(is_same)
    }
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
        Self { trace, registry, until: None, shadowed: Shadowed::All, redactor: None }
    }

    /// Stops at `moment`, after the events of that very time.
    pub fn until(self, moment: impl Into<Option<Moment>>) -> Self {
        Self { until: moment.into(), ..self }
    }

    pub(crate) fn shadowing(self, shadowed: Shadowed<'a>) -> Self {
        Self { shadowed, ..self }
    }

    /// Passes every event through `redactor` before the store, a reconciler or an observer sees it.
    pub(crate) fn redacted_by(self, redactor: Option<&'a Redactor>) -> Self {
        Self { redactor, ..self }
    }

    /// Replays. In a native log it begins at a checkpoint, unless a reconciler drives.
    ///
    /// # Errors
    /// If the trace is damaged or empty, the moment lies outside it, or a reconciler never settles.
    pub fn run(self) -> Result<Replayed> {
        self.prepare(false)?.play((), true, None).map(Playback::finish)
    }

    /// Replays, and tells `observer` what happens.
    ///
    /// # Errors
    /// As [`Replay::run`].
    pub fn observed_by<O: Observer>(self, observer: O) -> Result<Replayed<O>> {
        self.prepared()?.observed_by(observer, None)
    }

    /// As [`Replay::run`], for a caller that goes on. What a checkpoint skips, `observer` is not told.
    #[cfg(feature = "live")]
    pub(crate) fn begin<O: Observer>(self, observer: O) -> Result<Playback<O>> {
        self.prepare(false)?.play(observer, true, None)
    }

    /// Takes the census for an observer.
    pub(crate) fn prepared(self) -> Result<Prepared<'a>> {
        self.prepare(true)
    }

    fn prepare(self, is_observed: bool) -> Result<Prepared<'a>> {
        Ok(Prepared { contents: TraceContents::of(self.trace, self.registry, is_observed)?, replay: self })
    }
}

impl Prepared<'_> {
    pub fn observed_by<O: Observer>(&self, observer: O, sampling: Option<Sampling>) -> Result<Replayed<O>> {
        self.play(observer, false, sampling).map(Playback::finish)
    }

    fn play<O: Observer>(&self, observer: O, may_seek: bool, sampling: Option<Sampling>) -> Result<Playback<O>> {
        let setup = self.setup();
        let sought = if may_seek { self.seek(&setup.workers)? } else { None };
        let events = sought.map_or_else(|| self.replay.trace.events_with(&self.contents.census), Ok)?;
        self.start(setup, events, observer, sampling)?.stop_at(self.replay.until)
    }

    pub(super) fn setup(&self) -> Setup {
        let Self { replay: Replay { trace, registry, shadowed, redactor, .. }, contents } = self;
        let mut clusters: Set<Cluster> = contents.census.clusters().collect();
        if clusters.is_empty() {
            clusters.extend(trace.clusters());
        }
        let clusters: Vec<Cluster> = clusters.into_iter().collect();
        let mut workers = contents.assign(registry, &clusters);
        for worker in workers.iter_mut().filter(|worker| worker.shadows() && !worker.tends()) {
            match *shadowed {
                // It would see redacted values, and so make false findings.
                _ if redactor.is_some() && needs_secrets(&worker.spec) => {
                    worker.set_mode(WorkerMode::Off("it needs the contents of Secrets, which are hidden".into()));
                }
                Shadowed::In(namespaces) if !worker.spec.spans_clusters => {
                    worker.set_mode(WorkerMode::Shadows { namespaces: namespaces.to_vec() });
                }
                Shadowed::None => worker.set_mode(WorkerMode::Off("not needed".into())),
                _ => {}
            }
        }
        Setup { own_scopes: own_scopes(&contents.census, &workers), workers, clusters }
    }

    pub(super) fn start<O: Observer>(
        &self,
        setup: Setup,
        events: Events,
        observer: O,
        sampling: Option<Sampling>,
    ) -> Result<Playback<O>> {
        let (Setup { clusters, workers, own_scopes }, Replay { registry, redactor, .. }) = (setup, self.replay);
        let engine_at = |start| {
            let mut engine = Engine::new(registry, workers, clusters, start, SEED, observer);
            engine.sampler = sampling.map(Sampler::new);
            engine.server.is_in_replay = true;
            engine.bring_in_stand_ins(|cluster, kind| !self.contents.census.has_seen(cluster, kind))?;
            Ok(engine)
        };
        Playback::new(events, redactor.cloned(), own_scopes, engine_at)
    }

    /// The events from a checkpoint on. No checkpoint holds what a driver makes, so with one all have to be played.
    fn seek(&self, workers: &[Worker]) -> Result<Option<Events>> {
        let Self { replay: Replay { trace, until, .. }, contents } = self;
        let has_driver = workers.iter().any(|worker| worker.drives() && contents.has_work_for(&worker.spec));
        let Some(until) = until.filter(|_| !has_driver) else { return Ok(None) };
        trace.events_near(until, if workers.iter().any(Worker::shadows) { LEAD_IN } else { Duration::ZERO })
    }
}

fn needs_secrets(spec: &Spec) -> bool {
    spec.kinds().any(|kind| kind == Kind::SECRET) && !spec.optional.contains(&Kind::SECRET)
}

/// The kinds that only this run makes, and so knows all there is of.
fn own_scopes(census: &Census, workers: &[Worker]) -> Set<Scope> {
    let mut scopes = Set::default();
    for worker in workers.iter().filter(|worker| worker.drives() || worker.tends()) {
        let cluster = worker.cluster();
        let brought = (worker.spec.brings)(cluster);
        let kinds = worker.spec.creations().map(|(kind, _)| kind).chain(brought.iter().map(|write| write.key().kind()));
        scopes.extend(kinds.filter(|kind| !census.has_seen(cluster, *kind)).map(|kind| Scope::kind(cluster, kind)));
    }
    scopes
}
