//! Runs reconcilers against a store, on one thread and a virtual clock.

mod agenda;
mod clients;
mod context;
mod faults;
mod intake;
mod mode;
mod observer;
mod outside;
mod pass;
mod playback;
mod reconciler;
mod registry;
mod replay;
mod rests;
mod setting;
mod shadow;
mod spec;
mod start;
mod view;
mod worker;

use agenda::Agenda;
pub use agenda::Queue;
pub use context::Context;
pub(crate) use faults::{Fault, FaultType, Strike, exact_duration};
use intake::Intake;
pub use mode::Mode;
pub use observer::{Observer, ShadowPass};
pub use outside::Outside;
#[cfg(feature = "live")]
pub(crate) use playback::Playback;
pub use reconciler::{Plan, Reconciler};
pub use registry::Registry;
pub(crate) use replay::Shadowed;
pub use replay::{Replay, Replayed};
use rests::Rests;
pub use setting::Setting;
use shadow::Shadows;
pub use shadow::Want;
pub use spec::{Output, Spec};
pub use view::{Unknown, View};
pub use worker::Activity;
use worker::Worker;

use crate::api::{Server, Write};
use crate::error::{Error, Result};
use crate::object::{Cluster, Set, Time};
use crate::store::Store;
use crate::trace::{Event, Fact, Origin};

/// A store, the reconcilers that work on it, and the clock.
///
/// Nothing happens on its own: events and writes queue work, and [`Engine::settle`] or
/// [`Engine::advance_to`] does it. A clone is a fork that goes on independently.
#[derive(Clone)]
pub struct Engine<O = ()> {
    now: Time,
    seed: u64,
    clusters: Vec<Cluster>,
    store: Store,
    server: Server,
    workers: Vec<Worker>,
    agenda: Agenda,
    intake: Intake,
    shadows: Shadows,
    rests: Rests,
    outside: outside::Services,
    /// What reconcilers reported, and the objects that they could not read.
    reports: Set<String>,
    strikes: Vec<Strike>,
    /// Whether a reconciler has made a step fail.
    has_broken_down: bool,
    observer: O,
}

impl<O: Observer> Engine<O> {
    fn new(
        registry: &Registry,
        workers: Vec<Worker>,
        clusters: Vec<Cluster>,
        now: Time,
        seed: u64,
        mut observer: O,
    ) -> Self {
        workers.iter().filter(|worker| worker.shadows()).for_each(|worker| observer.shadowing(&worker.spec));
        Self {
            now,
            seed,
            clusters,
            store: Store::default(),
            server: Server::new(seed),
            intake: Intake::new(&workers),
            workers,
            agenda: Agenda::default(),
            shadows: Shadows::default(),
            rests: Rests::default(),
            outside: registry.outside.clone(),
            reports: Set::default(),
            strikes: Vec::new(),
            has_broken_down: false,
            observer,
        }
    }

    /// Applies a recorded event, after whatever was due before its time.
    ///
    /// # Errors
    /// If a reconciler never settles.
    pub fn apply(&mut self, event: Event) -> Result<()> {
        // Events of one instant land together, as a list does.
        if event.time > self.now {
            self.run_until(event.time)?;
        }
        if let Some(event) = self.intake.admit(event, &self.store) {
            self.commit(&event);
        }
        Ok(())
    }

    /// Does all the work that is due now.
    ///
    /// # Errors
    /// If a reconciler never settles. The error names it and its key.
    pub fn settle(&mut self) -> Result<()> {
        self.advance_to(self.now)
    }

    /// Moves the clock to `time`, jumping from deadline to deadline and doing what is due.
    ///
    /// # Errors
    /// As [`Engine::settle`].
    pub fn advance_to(&mut self, time: Time) -> Result<()> {
        self.run_until(time)?;
        // The caller may ask what the shadows want now.
        self.end_rests_by(Time::MAX);
        self.run_until(time)
    }

    /// Runs one reconcile, or lets a fault or a shadow's rest begin or end, unless that is after `limit`.
    /// The clock moves to it. Returns whether there was anything to do.
    ///
    /// # Errors
    /// As [`Engine::settle`].
    pub fn step(&mut self, limit: Time) -> Result<bool> {
        let comes_next = |time: Time| time <= limit && self.agenda.is_idle_until(time);
        if let Some((time, worker)) = self.next_trouble().filter(|(time, _)| comes_next(*time)) {
            self.now = self.now.max(time);
            self.tend_trouble(worker);
            return Ok(true);
        }
        if let Some(time) = self.rests.next_end().filter(|time| comes_next(*time)) {
            self.now = self.now.max(time);
            self.end_rests_by(time);
            return Ok(true);
        }
        let Some((time, job)) = self.agenda.next(self.now, limit) else { return Ok(false) };
        self.now = time;
        self.run(&job).inspect_err(|_| self.has_broken_down = true)?;
        Ok(true)
    }

    /// The virtual time.
    pub fn now(&self) -> Time {
        self.now
    }

    /// When a reconciler's timer or a fault is next due, if any is.
    pub fn next_deadline(&self) -> Option<Time> {
        let trouble = self.next_trouble().map(|(time, _)| time);
        [self.agenda.next_deadline(), self.rests.next_end(), trouble].into_iter().flatten().min()
    }

    /// The clusters, the home of any reconciler that spans them first.
    pub fn clusters(&self) -> &[Cluster] {
        &self.clusters
    }

    /// The objects.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The observer.
    pub fn observer(&self) -> &O {
        &self.observer
    }

    /// The observer, for taking out what it has gathered.
    pub fn observer_mut(&mut self) -> &mut O {
        &mut self.observer
    }

    /// The outside service of this type, for changing how it answers.
    pub fn outside_mut<S: Outside>(&mut self) -> Option<&mut S> {
        self.outside.get_mut()
    }

    /// The mode of each reconciler in each cluster, and what it has done. Idle stand-ins are left out.
    pub fn activity(&self) -> impl Iterator<Item = &Activity> {
        self.workers.iter().filter(|worker| worker.is_active() || !worker.spec.stands_in).map(|worker| &worker.activity)
    }

    /// What the shadowing reconcilers would write now, and the server would take.
    pub fn wants(&self) -> Vec<Want> {
        self.shadows.wants(|write| self.would_change(write))
    }

    /// How many recorded objects were set aside because a driving reconciler makes its own.
    pub fn set_aside(&self) -> u64 {
        self.intake.objects_set_aside
    }

    /// What reconcilers reported, and the objects that they could not read.
    pub fn reports(&self) -> impl Iterator<Item = &str> {
        self.reports.iter().map(String::as_str)
    }

    pub(crate) fn has_broken_down(&self) -> bool {
        self.has_broken_down
    }

    /// What the outside services hold.
    pub(crate) fn inventory(&self) -> Vec<String> {
        self.outside.inventory()
    }

    pub(crate) fn cluster_called(&self, name: &str) -> Result<Cluster> {
        let found = self.clusters.iter().copied().find(|cluster| cluster.name() == name);
        found.ok_or_else(|| Error::unknown_name("cluster", name, self.clusters.iter().map(|known| known.name())))
    }

    fn run_until(&mut self, time: Time) -> Result<()> {
        while self.step(time)? {}
        self.now = self.now.max(time);
        Ok(())
    }

    fn end_rests_by(&mut self, time: Time) {
        self.rests.end_by(time).into_iter().for_each(|job| self.agenda.resume(job));
    }

    fn would_change(&self, write: &Write) -> bool {
        self.server.would_change(&self.store, write, self.now)
    }

    fn commit_all(&mut self, facts: &[Fact], origin: Origin) {
        let writer = match origin {
            Origin::Derived(reconciler) => Some(reconciler.into()),
            _ => None,
        };
        for fact in facts {
            self.commit(&Event { origin, writer: writer.clone(), ..Event::new(self.now, fact.clone()) });
        }
    }

    /// The one way in: folds the event into the store, and tells everyone who is concerned.
    fn commit(&mut self, event: &Event) {
        if let Some(clarified) = event.fact.object().filter(|object| self.store.is_doubted(object.key())) {
            self.agenda.unpark(Some(clarified.kind()));
        }
        let changes: Vec<_> = self.store.apply(event).collect();
        self.observer.event(event, &changes, &self.store);
        for change in &changes {
            self.shadows.tasks_writing(change.key()).for_each(|task| self.agenda.recheck(task.clone(), Some(change)));
            for (index, worker) in
                self.workers.iter_mut().enumerate().filter(|(_, worker)| worker.watches(change.key()))
            {
                worker.observe(change, &self.store, &self.clusters, self.now, &mut self.agenda, index);
            }
        }
        match &event.fact {
            Fact::Listed(scope) => self.agenda.unpark(scope.kind),
            Fact::Gap(_) | Fact::Unknown(_) => {
                self.shadows.tasks().for_each(|task| self.agenda.recheck(task.clone(), None))
            }
            _ => {}
        }
    }
}
