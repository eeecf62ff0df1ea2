//! Where the objects come from: the replay of a trace, or a simulation.

use std::time::Duration;

use tokio::time::Instant;

use super::options::ServeOptions;
use crate::engine::{Engine, Observer, Playback, Registry, Replay};
use crate::error::Result;
use crate::live::process::wall_clock;
use crate::object::{Cluster, Kind, Set, Time};
use crate::scenario::Simulation;
use crate::store::redact::without_secret_data;
use crate::store::{Change, Store};
use crate::trace::{Event, Fact, Moment, Reading, Trace};

pub(super) enum Source {
    Recorded(Box<Recorded>),
    Writable(Box<Engine<Vec<Event>>>),
}

pub(super) struct Recorded {
    trace: Trace,
    registry: Registry,
    playback: Playback<AppliedEvents>,
}

/// Once it is switched on, gathers the events that changed an object.
#[derive(Default)]
struct AppliedEvents(Option<Vec<Event>>);

impl Observer for AppliedEvents {
    fn event(&mut self, event: &Event, changes: &[Change], _store: &Store) {
        if let Some(events) = self.0.as_mut().filter(|_| !changes.is_empty()) {
            events.push(event.clone());
        }
    }
}

impl Recorded {
    fn at(trace: &Trace, registry: &Registry, moment: Option<Moment>) -> Result<Self> {
        let mut playback = Replay::new(trace, registry).until(moment).begin(AppliedEvents::default())?;
        playback.engine.observer_mut().0 = Some(Vec::new());
        Ok(Self { trace: trace.clone(), registry: registry.clone(), playback })
    }

    /// The same trace at another moment.
    pub fn moved_to(&self, moment: Moment) -> Result<Self> {
        Self::at(&self.trace, &self.registry, Some(moment))
    }

    /// Whether the replay knows which kinds were listed. Without reconcilers it may not have looked.
    pub fn knows_coverage(&self) -> bool {
        !self.registry.markers().is_empty()
    }
}

impl Source {
    pub fn open(options: &ServeOptions) -> Result<(Self, Option<Reading>)> {
        let ServeOptions { registry, at, .. } = options;
        let (mut engine, reading) = match &options.trace {
            Some(trace) if !options.writable => {
                // A trace that is to be played would have nothing left at its end.
                let past = Recorded::at(trace, registry, at.or(options.speed.map(|_| Moment::Offset(Duration::ZERO))))?;
                let reading = past.playback.reading();
                return Ok((Self::Recorded(Box::new(past)), Some(reading)));
            }
            Some(trace) => {
                let mut past = Replay::new(trace, &Registry::default()).until(*at).run()?;
                if !options.secret_data {
                    forget_secret_data(&mut past.engine)?;
                }
                (Simulation::fork(registry, &past.engine)?.engine().clone(), Some(past.reading))
            }
            None => {
                let start = if let Some(Moment::At(time)) = at { *time } else { wall_clock() };
                (Engine::simulate(registry, &[Cluster::default()], start, 0, Vec::new())?, None)
            }
        };
        engine.keep_full_metadata();
        engine.settle()?;
        Ok((Self::Writable(Box::new(engine)), reading))
    }

    pub fn store(&self) -> &Store {
        match self {
            Self::Recorded(past) => past.playback.engine.store(),
            Self::Writable(engine) => engine.store(),
        }
    }

    pub fn now(&self) -> Time {
        match self {
            Self::Recorded(past) => past.playback.engine.now(),
            Self::Writable(engine) => engine.now(),
        }
    }

    /// There is at least one.
    pub fn clusters(&self) -> Vec<Cluster> {
        let run = match self {
            Self::Recorded(past) => past.playback.engine.clusters(),
            Self::Writable(engine) => engine.clusters(),
        };
        // Without a census the engine knows only of the clusters that the command line names.
        let inhabited: Set<Cluster> = self.store().kinds().map(|(cluster, ..)| cluster).collect();
        let named = run
            .iter()
            .filter(|cluster| !cluster.name().is_empty() || inhabited.is_empty() || inhabited.contains(*cluster));
        named.chain(&inhabited).copied().collect::<Set<_>>().into_iter().collect()
    }

    pub fn reports(&self) -> Vec<&str> {
        match self {
            Self::Recorded(past) => past.playback.engine.reports().collect(),
            Self::Writable(engine) => engine.reports().collect(),
        }
    }

    pub fn has_ended(&self) -> bool {
        matches!(self, Self::Recorded(past) if past.playback.next_time().is_none())
    }

    /// When something next happens without a client's doing.
    pub fn next_change(&self) -> Option<Time> {
        match self {
            Self::Recorded(past) => {
                past.playback.next_time().into_iter().chain(past.playback.engine.next_deadline()).min()
            }
            Self::Writable(engine) => engine.next_deadline(),
        }
    }

    /// Moves to `time`, or to the end of the trace if that comes first, and returns whether it got there.
    /// A simulation stops between two steps once `deadline` has passed.
    pub fn advance_to(&mut self, time: Time, deadline: Instant) -> Result<bool> {
        match self {
            Self::Recorded(past) => {
                let playback = &mut past.playback;
                playback.apply_until(Some(Moment::At(time)))?;
                playback.engine.advance_to(if playback.next_time().is_some() {
                    time
                } else {
                    playback.engine.now()
                })?;
            }
            Self::Writable(engine) => {
                while engine.step(time)? {
                    if Instant::now() > deadline {
                        return Ok(false);
                    }
                }
                engine.advance_to(time)?;
            }
        }
        Ok(true)
    }

    /// What has happened since the last call.
    pub fn take_events(&mut self) -> Vec<Event> {
        match self {
            Self::Recorded(past) => past.playback.engine.observer_mut().0.replace(Vec::new()).unwrap_or_default(),
            Self::Writable(engine) => std::mem::take(engine.observer_mut()),
        }
    }
}

/// A fork never has the recorded data, so that no write can bring it out. What clients write, they can read.
fn forget_secret_data(past: &mut Engine) -> Result<()> {
    let secrets: Vec<_> = past.store().objects().filter(|object| object.kind() == Kind::SECRET).cloned().collect();
    secrets
        .into_iter()
        .try_for_each(|secret| past.apply(Event::new(past.now(), Fact::Modified(without_secret_data(secret)?))))
}
