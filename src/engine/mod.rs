//! Runs reconcilers against a store, on one thread and a virtual clock.

mod agenda;
mod clients;
mod context;
mod driven;
mod events;
mod faults;
mod memo;
mod mode;
mod observer;
mod one_pass;
mod outside;
mod pass;
mod playback;
mod queue;
mod reconciler;
mod registry;
mod replay;
mod rests;
mod sampling;
mod setting;
mod shadow;
mod spec;
mod start;
mod usage;
mod view;
mod wants;
mod worker;
mod writes;

use agenda::{Agenda, Work};
pub use context::Context;
use driven::DrivenOutputs;
pub use events::ApiEvent;
use events::Recorder;
pub(crate) use faults::exact_duration;
pub use faults::{Fault, FaultType, FiredFault};
use memo::Memo;
pub use mode::Mode;
pub use observer::{Observer, ShadowPass};
pub use outside::Outside;
#[cfg(feature = "live")]
pub(crate) use playback::Playback;
pub use queue::Queue;
pub use reconciler::{Plan, Reconciler};
pub use registry::Registry;
pub(crate) use replay::Shadowed;
pub use replay::{Replay, Replayed};
use sampling::Sampler;
pub(crate) use sampling::Sampling;
pub use setting::Setting;
pub use spec::{Output, Spec};
use usage::Usage;
pub use view::{Unknown, View};
pub use wants::Want;
use wants::Wants;
pub use worker::Activity;
use worker::{ViewInputs, Worker};

use crate::api::{Server, Write};
use crate::error::{Error, Result};
use crate::object::{Cluster, Kind, Map, Set, Time};
use crate::store::{Change, Store};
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
    /// The reconcilers that the user did not leave out.
    chosen: Vec<&'static str>,
    /// The positions of the workers that watch each kind.
    watchers: Map<(Cluster, Kind), Vec<usize>>,
    agenda: Agenda,
    driven: DrivenOutputs,
    wants: Wants,
    /// `None` if shadows follow every change.
    sampler: Option<Sampler>,
    /// Whether all that was put off is being done, so that nothing may rest.
    is_catching_up: bool,
    memo: Memo,
    usage: Usage,
    outside: outside::Services,
    /// `None` in a run that records no Events.
    recorder: Option<Recorder>,
    /// What reconcilers reported, and their errors.
    reports: Set<String>,
    fired_faults: Vec<FiredFault>,
    /// How many events have been committed.
    commits: u64,
    /// Whether a reconciler has made a step fail.
    has_failed: bool,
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
            driven: DrivenOutputs::new(&workers),
            workers,
            chosen: registry.chosen().map(Spec::name).collect(),
            watchers: Map::default(),
            agenda: Agenda::default(),
            wants: Wants::default(),
            sampler: None,
            is_catching_up: false,
            memo: Memo::default(),
            usage: Usage::default(),
            outside: registry.outside.clone(),
            recorder: None,
            reports: Set::default(),
            fired_faults: Vec::new(),
            commits: 0,
            has_failed: false,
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
        if let Some(event) = self.driven.admit(event, &self.store) {
            self.commit(&event);
        }
        Ok(())
    }

    /// Does all the work that is due now.
    ///
    /// # Errors
    /// If a reconciler never settles, reads a kind that its spec does not name, calls a service that is not
    /// registered, or queries an index whose name another has. The error names the reconciler.
    pub fn settle(&mut self) -> Result<()> {
        self.advance_to(self.now)
    }

    /// Moves the clock to `time`, jumping from deadline to deadline and doing what is due.
    ///
    /// # Errors
    /// As [`Engine::settle`].
    pub fn advance_to(&mut self, time: Time) -> Result<()> {
        self.run_until(time)?;
        // The caller may ask what the shadows want now, and what has been derived.
        self.agenda.catch_up();
        self.expire_events();
        self.is_catching_up = true;
        let outcome = self.run_until(time);
        self.is_catching_up = false;
        outcome
    }

    /// Runs one reconcile, or lets a fault begin or end, unless that is after `limit`.
    /// The clock moves to it. Returns whether there was anything to do.
    ///
    /// # Errors
    /// As [`Engine::settle`].
    pub fn step(&mut self, limit: Time) -> Result<bool> {
        let next = self.agenda.next(self.now, limit);
        let has_work = next.is_some();
        let outcome = next.map_or(Ok(()), |(time, work)| self.work(time, work));
        self.usage.take_mistake().and(outcome).inspect_err(|_| self.has_failed = true)?;
        Ok(has_work)
    }

    /// The virtual time.
    pub fn now(&self) -> Time {
        self.now
    }

    /// When a reconciler's timer or a fault is next due, if any is.
    pub fn next_deadline(&self) -> Option<Time> {
        self.agenda.next_deadline()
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
        self.wants.list(|write| self.would_change(write))
    }

    /// How many recorded objects were set aside because a driving reconciler makes its own.
    pub fn set_aside(&self) -> u64 {
        self.driven.objects_set_aside
    }

    /// An error for each key whose last reconcile failed. Those keys are being retried; a shadow's are not listed.
    pub fn errors(&self) -> impl Iterator<Item = Error> {
        self.workers.iter().flat_map(|worker| {
            let name = worker.spec.name;
            worker
                .errors
                .iter()
                .map(move |(key, error)| Error::new(format!("`{name}` keeps failing on {key}")).note(error))
        })
    }

    /// What reconcilers reported, and every error that they have returned.
    pub fn reports(&self) -> impl Iterator<Item = &str> {
        self.reports.iter().map(String::as_str)
    }

    pub(crate) fn is_chosen(&self, reconciler: &str) -> bool {
        self.chosen.contains(&reconciler)
    }

    pub(crate) fn into_observer(self) -> O {
        self.observer
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.has_failed
    }

    /// What the outside services hold.
    pub(crate) fn inventory(&self) -> Vec<String> {
        self.outside.inventory()
    }

    pub(crate) fn cluster_called(&self, name: &str) -> Result<Cluster> {
        let found = self.clusters.iter().copied().find(|cluster| cluster.name() == name);
        found.ok_or_else(|| Error::unknown_name("cluster", name, self.clusters.iter().map(|known| known.name())))
    }

    fn work(&mut self, time: Time, work: Work) -> Result<()> {
        debug_assert!(time >= self.now, "the clock never goes back");
        self.now = time;
        self.store.limit_views();
        let worker = match work {
            Work::Reconcile(task, wakeup) => {
                self.reconcile(&task, &wakeup)?;
                task.worker
            }
            Work::Fault(worker) => {
                self.advance_faults(worker);
                worker
            }
        };
        self.schedule_faults(worker);
        Ok(())
    }

    fn run_until(&mut self, time: Time) -> Result<()> {
        while self.step(time)? {}
        self.now = self.now.max(time);
        Ok(())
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

    /// The only way into the store: folds the event in, and tells the observer and the reconcilers.
    fn commit(&mut self, event: &Event) {
        debug_assert_eq!(self.store.revision(), self.commits, "the store is the fold of the committed events");
        self.commits += 1;
        let known = self.memo.follow(event);
        let event = known.as_ref().unwrap_or(event);
        self.store.limit_views();
        if let Some(known_again) = event.fact.object().filter(|object| self.store.is_marked_unknown(object.key())) {
            self.agenda.unpark(Some(known_again.kind()));
        }
        let changes: Vec<_> = self.store.apply(event).collect();
        self.observer.event(event, &changes, &self.store);
        for change in &changes {
            if event.origin == Origin::Recorded {
                self.match_with_wants(event, change);
            }
            self.queue_work_for(change);
        }
        match &event.fact {
            Fact::Listed(scope) => self.agenda.unpark(scope.kind),
            Fact::Gap(scope) => self.doubt_wants(scope.kind),
            Fact::Unknown(key) => self.doubt_wants(Some(key.kind())),
            _ => {}
        }
    }

    /// Has the shadows look again at what they want, if they read the `kind` that has become unknown. `None` stands for all.
    fn doubt_wants(&mut self, kind: Option<Kind>) {
        let may_rest_on = |worker: &Worker| kind.is_none_or(|kind| worker.spec.reads_kind(kind));
        let doubted = self.wants.tasks().filter(|task| may_rest_on(&self.workers[task.worker]));
        doubted.for_each(|task| self.agenda.recheck(task.clone(), None));
    }

    fn queue_work_for(&mut self, change: &Change) {
        // The change may be the real controller's write, which ends a want.
        for task in self.wants.tasks_writing(change.key()) {
            self.agenda.recheck(task.clone(), Some(change));
        }
        let around = ViewInputs { store: &self.store, clusters: &self.clusters, usage: &self.usage, now: self.now };
        let key = change.key();
        let watchers = self.watchers.entry((key.cluster(), key.kind())).or_insert_with(|| {
            self.workers.iter().filter(|worker| worker.watches(key)).map(|worker| worker.index).collect()
        });
        for &index in watchers.iter() {
            self.workers[index].observe(change, around, &mut self.agenda);
        }
    }
}
