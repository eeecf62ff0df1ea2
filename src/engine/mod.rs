//! Runs reconcilers against a store, on one thread and a virtual clock.

mod agenda;
mod clients;
mod context;
mod faults;
mod fork;
mod intake;
mod mode;
mod observer;
mod outside;
mod pass;
mod reconciler;
mod registry;
mod replay;
mod setting;
mod shadow;
mod spec;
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
pub use reconciler::{Plan, Reconciler};
pub use registry::Registry;
#[cfg(feature = "live")]
pub(crate) use replay::Playback;
pub use replay::{Replay, Replayed};
use serde_json::json;
pub use setting::Setting;
use shadow::Shadows;
pub use shadow::Want;
pub use spec::{Output, Spec};
pub use view::{Unknown, View};
pub use worker::Activity;
use worker::Worker;

use crate::api::{Server, Write};
use crate::error::{Error, Result};
use crate::object::{Cluster, Key, Kind, Set, Time};
use crate::store::Store;
use crate::trace::{Event, Fact, Origin, Scope};

/// The namespaces of a new cluster.
const SYSTEM_NAMESPACES: [&str; 4] = ["default", "kube-node-lease", "kube-public", "kube-system"];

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
    outside: outside::Services,
    /// What reconcilers reported, and the objects that they could not read.
    reports: Set<String>,
    strikes: Vec<Strike>,
    /// Whether a reconciler has made a step fail.
    has_broken_down: bool,
    observer: O,
}

impl<O: Observer> Engine<O> {
    /// An engine for empty `clusters`, in which everything is known and every reconciler drives.
    ///
    /// Names, uids and addresses are drawn from `seed`. The stand-ins bring their objects, such as nodes.
    ///
    /// # Errors
    /// If the server refuses one of those objects.
    pub fn simulate(registry: &Registry, clusters: &[Cluster], start: Time, seed: u64, observer: O) -> Result<Self> {
        let workers = registry.simulating_workers(clusters);
        let mut engine = Self::new(registry, workers, clusters.to_vec(), start, seed, observer);
        for &cluster in clusters {
            engine.commit(&Event::inferred(start, Fact::Listed(Scope::cluster(cluster))));
            for name in SYSTEM_NAMESPACES {
                let namespace = Write::create(&Key::new(cluster, Kind::NAMESPACE, "", name), json!({}));
                engine.write(&namespace).map_err(Error::new)?;
            }
        }
        engine.bring_in_stand_ins(|_, _| true)?;
        Ok(engine)
    }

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
            self.advance_to(event.time)?;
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
        while self.step(time)? {}
        self.now = self.now.max(time);
        Ok(())
    }

    /// Runs one reconcile, moving the clock to it unless that is after `limit`. Returns whether there was one.
    ///
    /// # Errors
    /// As [`Engine::settle`].
    pub fn step(&mut self, limit: Time) -> Result<bool> {
        if let Some((time, worker)) = self.next_trouble()
            && time <= limit
            && self.agenda.is_idle_until(time)
        {
            self.now = self.now.max(time);
            self.tend_trouble(worker);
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

    /// When a reconciler next asked to be called, if any did.
    pub fn next_deadline(&self) -> Option<Time> {
        self.agenda.next_deadline().into_iter().chain(self.next_trouble().map(|(time, _)| time)).min()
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

    fn would_change(&self, write: &Write) -> bool {
        self.server.would_change(&self.store, write, self.now)
    }

    /// Creates the objects that active stand-ins bring, of the kinds that are `missing`.
    fn bring_in_stand_ins(&mut self, missing: impl Fn(Cluster, Kind) -> bool) -> Result<()> {
        let active = self.workers.iter().filter(|worker| worker.is_active());
        let brought: Vec<_> = active
            .flat_map(|worker| {
                (worker.spec.brings)(worker.cluster()).into_iter().map(|write| (worker.spec.name, write))
            })
            .collect();
        for (name, write) in brought.iter().filter(|(_, write)| missing(write.key().cluster(), write.key().kind())) {
            let reply = self.server.handle(&self.store, write, name, self.now);
            let reply = reply.map_err(|refusal| Error::new(format!("`{name}` could not {write}: {refusal}")))?;
            self.commit_all(&reply.facts, Origin::Derived(name));
        }
        Ok(())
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
