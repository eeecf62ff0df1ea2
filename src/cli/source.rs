//! From arguments to a replay.

use std::mem::ManuallyDrop;
use std::time::Duration;

use jiff::tz::TimeZone;

use super::args::{FilterArgs, ReconcilerArgs, TraceArgs, When, ZoneArgs, warn_about};
use super::progress::Progress;
use crate::analysis::{Clock, Scrutiny, Subject, Verifier};
use crate::engine::{Observer, Registry, Replay, Replayed, Shadowed};
use crate::error::{Error, Result};
use crate::object::Time;
use crate::store::Filter;
use crate::store::redact::{Redaction, Redactor};
use crate::trace::{Event, Trace};
use crate::what_if::Excerpt;

// The trace, filters and reconcilers, which every command takes in the same way. Not a doc comment, which clap
// would show as a command's description.
#[derive(clap::Args)]
pub(super) struct SourceArgs {
    #[command(flatten)]
    pub trace: TraceArgs,

    #[command(flatten)]
    pub zone: ZoneArgs,

    #[command(flatten)]
    pub filter: FilterArgs,

    #[command(flatten)]
    pub reconcilers: ReconcilerArgs,
}

/// A replay that lasts until the program ends. Freeing a large store would take seconds.
pub(super) type Kept<O = ()> = ManuallyDrop<Replayed<O>>;

pub(super) struct Source {
    trace: Trace,
    zone: TimeZone,
    pub registry: Registry,
    pub filter: Filter,
    shadowed: fn(&Filter) -> Shadowed<'_>,
    pub redactor: Option<Redactor>,
    /// Whether a verdict need only be right about the namespaces that `-n` gives.
    is_focused: bool,
}

impl SourceArgs {
    /// The source, with Secrets hidden.
    pub fn open(&self, registry: Registry) -> Result<Source> {
        Ok(Source {
            registry: self.reconcilers.choose(registry)?,
            trace: self.trace.open()?,
            zone: self.zone.tz.clone(),
            filter: self.filter.filter(),
            shadowed: |_| Shadowed::All,
            redactor: Some(Redactor::new(Redaction::Secrets)),
            is_focused: true,
        })
    }
}

impl Source {
    /// For a command that hands objects on as they are, instead of explaining them.
    pub fn unredacted(self) -> Self {
        Self { redactor: None, ..self }
    }

    /// For a what-if, whose change may bear on any namespace.
    pub fn unfocused(self) -> Self {
        Self { is_focused: false, ..self }
    }

    /// For `--redact`.
    pub fn with_configuration_hidden(self) -> Self {
        Self { redactor: Some(Redactor::new(Redaction::Configuration)), ..self }
    }

    /// For a command that shows nothing of what shadows want.
    pub fn without_shadows(self) -> Self {
        Self { shadowed: |_| Shadowed::None, ..self }
    }

    /// For a command that shows what shadows want only in the namespace that `-n` gives, and outside all.
    pub fn with_nearby_shadows(self) -> Self {
        Self { shadowed: |filter| Shadowed::In(&filter.namespaces), ..self }
    }

    /// Replays up to `until`, and warns of what was passed over.
    pub fn replay<O: Observer>(&self, until: Option<When>, observer: O) -> Result<Kept<O>> {
        self.checked(self.play(until, |replay| replay.observed_by(observer))?)
    }

    /// As [`Source::replay`], for a verdict and perhaps an `other` observer.
    pub fn verify<O: Observer + Clone>(
        &self,
        until: Option<When>,
        tolerance: Duration,
        scrutiny: Scrutiny,
        other: Option<O>,
    ) -> Result<Kept<(Verifier, Option<O>)>> {
        let focus = if self.is_focused { &self.filter.namespaces[..] } else { &[] };
        self.checked(self.play(until, |replay| replay.verified(tolerance, scrutiny, focus, other))?)
    }

    /// As [`Source::replay`], for the state alone. With nobody watching, it may begin at a checkpoint.
    pub fn state_at(&self, until: Option<When>) -> Result<Kept> {
        self.checked(self.play(until, |replay| replay.run())?)
    }

    /// Replays up to the start of a span, without a word: the replay to its end will warn.
    pub fn replay_quietly(&self, until: When) -> Result<Replayed> {
        self.play(Some(until), |replay| replay.shadowing(Shadowed::None).run())
    }

    /// Replays all of the trace for another observer, without repeating the warnings.
    pub fn replay_again<O: Observer>(&self, observer: O) -> Result<Replayed<O>> {
        self.play(None, |replay| replay.observed_by(observer))
    }

    /// The events up to `until` that `excerpt` keeps. No reconciler runs.
    pub fn read_again(&self, until: Option<When>, excerpt: Excerpt) -> Result<Vec<Event>> {
        let _progress = Progress::of_reading(&self.trace);
        let until = until.map(|when| when.resolve(&self.trace, &self.zone)).transpose()?;
        let none = Registry::default();
        let mut run =
            Replay::new(&self.trace, &none).redacted_by(self.redactor.as_ref()).until(until).observed_by(excerpt)?;
        Ok(std::mem::take(&mut run.engine.observer_mut().events))
    }

    /// The time that `when` stands for in the trace of `run`.
    pub fn time_of(&self, when: When, run: &Replayed<impl Observer>) -> Result<Time> {
        let time = when.resolve(&self.trace, &self.zone)?.time(run.start());
        time.map_or_else(|| Ok(self.replay_quietly(when)?.engine.now()), Ok)
    }

    fn play<T>(&self, until: Option<When>, run: impl FnOnce(Replay<'_>) -> Result<T>) -> Result<T> {
        let _progress = Progress::of_reading(&self.trace);
        let until = until.map(|when| when.resolve(&self.trace, &self.zone)).transpose()?;
        let replay = Replay::new(&self.trace, &self.registry).redacted_by(self.redactor.as_ref());
        run(replay.until(until).shadowing((self.shadowed)(&self.filter)))
    }

    fn checked<O: Observer>(&self, run: Replayed<O>) -> Result<Kept<O>> {
        warn_about(&run);
        run.engine.store().check_kinds(&self.filter)?;
        Ok(ManuallyDrop::new(run))
    }

    /// How to show the times of `run`.
    pub fn clock<O: Observer>(&self, run: &Replayed<O>) -> Clock {
        Clock::new(self.zone.clone(), run.start(), run.engine.now())
    }

    /// `subject` in the namespace that `-n` gives.
    pub fn locate(&self, mut subject: Subject) -> Result<Subject> {
        match &self.filter.namespaces[..] {
            [] | [_] => subject.namespace = self.filter.namespaces.first().cloned(),
            _ => return Err(Error::new("one object is in one namespace, but -n names several")),
        }
        Ok(subject)
    }
}
