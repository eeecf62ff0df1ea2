//! One instance of a reconciler in a run.

use std::sync::Arc;

use super::agenda::Agenda;
use super::faults::{Cache, FaultState};
use super::mode::WorkerMode;
use super::usage::Usage;
use super::{Mode, Queue, Reconciler, Spec, View};
use crate::error::Error;
use crate::object::{Cluster, Key, Kind, Map, Time};
use crate::store::{Change, Store};
use crate::trace::{Event, Fact};

/// A reconciler's mode in one cluster, and what it has done there.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Activity {
    /// The reconciler's name.
    pub reconciler: &'static str,
    /// The cluster.
    pub cluster: Cluster,
    /// What its writes do.
    pub mode: Mode,
    /// How often it was called.
    pub reconciles: u64,
    /// How many of those calls planned a write.
    pub fruitful: u64,
    /// How many of its writes changed the store.
    pub writes: u64,
    /// How many were refused.
    pub refusals: u64,
    /// How often it called an outside service.
    pub(crate) calls: u64,
}

#[derive(Clone)]
pub(super) struct Worker {
    /// Its position among the engine's workers.
    pub index: usize,
    pub reconciler: Box<dyn Reconciler>,
    /// The reconciler as it was before its first event, and is again after a restart.
    pub initial: Arc<dyn Reconciler>,
    pub spec: Arc<Spec>,
    pub is_built_in: bool,
    mode: WorkerMode,
    pub activity: Activity,
    /// The kinds that its spec names and the trace lacks.
    pub unrecorded: Vec<Kind>,
    /// The keys whose last reconcile failed.
    pub errors: Map<Key, Error>,
    /// `None` until a fault is injected into it.
    pub faults: Option<Box<FaultState>>,
}

/// The parts of the engine that a [`View`] is made of.
#[derive(Clone, Copy)]
pub(super) struct ViewInputs<'a> {
    pub store: &'a Store,
    pub clusters: &'a [Cluster],
    pub usage: &'a Usage,
    pub now: Time,
}

impl Worker {
    pub fn new(index: usize, reconciler: Box<dyn Reconciler>, cluster: Cluster, mode: WorkerMode) -> Self {
        let spec = Arc::new(reconciler.spec());
        let activity = Activity {
            reconciler: spec.name,
            cluster,
            mode: mode.reported(),
            reconciles: 0,
            fruitful: 0,
            writes: 0,
            refusals: 0,
            calls: 0,
        };
        let initial = reconciler.clone().into();
        let (unrecorded, errors) = Default::default();
        Self { index, reconciler, initial, spec, is_built_in: false, mode, activity, unrecorded, errors, faults: None }
    }

    pub fn cluster(&self) -> Cluster {
        self.activity.cluster
    }

    pub fn mode(&self) -> &WorkerMode {
        &self.mode
    }

    pub fn set_mode(&mut self, mode: WorkerMode) {
        debug_assert_eq!(self.activity.reconciles, 0, "a mode is fixed before the run");
        (self.activity.mode, self.mode) = (mode.reported(), mode);
    }

    pub fn drives(&self) -> bool {
        matches!(self.mode, WorkerMode::Drives)
    }

    pub fn shadows(&self) -> bool {
        matches!(self.mode, WorkerMode::Shadows { .. } | WorkerMode::ShadowsAndTends)
    }

    /// Whether its writes to derived objects are made, though it does not drive.
    pub fn tends(&self) -> bool {
        matches!(self.mode, WorkerMode::Tends { .. } | WorkerMode::ShadowsAndTends)
    }

    pub fn is_active(&self) -> bool {
        !matches!(self.mode, WorkerMode::Off(_))
    }

    pub fn sees(&self, cluster: Cluster) -> bool {
        self.spec.spans_clusters || cluster == self.cluster()
    }

    pub fn skips(&self, key: &Key) -> bool {
        let WorkerMode::Shadows { namespaces } = &self.mode else { return false };
        !namespaces.is_empty() && !key.namespace().is_empty() && namespaces.iter().all(|own| own != key.namespace())
    }

    pub fn watches(&self, key: &Key) -> bool {
        self.is_active() && self.sees(key.cluster()) && self.spec.reads_kind(key.kind())
    }

    pub fn cache(&self) -> Option<&Cache> {
        self.faults.as_ref()?.cache.as_ref()
    }

    pub fn cache_mut(&mut self) -> Option<&mut Cache> {
        self.faults.as_mut()?.cache.as_mut()
    }

    pub fn view<'a>(&'a self, around: ViewInputs<'a>) -> View<'a> {
        let store = self.cache().map_or(around.store, |cache| &cache.store);
        View::new(ViewInputs { store, ..around }, &self.spec, &self.unrecorded, self.cluster())
    }

    /// Tells the reconciler of a change to the store, unless a fault holds that back.
    pub fn observe(&mut self, change: &Change, around: ViewInputs<'_>, agenda: &mut Agenda) {
        if self.skips(change.key()) && (self.spec.keeps_apart)(change.key().kind()) {
            return;
        }
        match self.cache_mut() {
            Some(cache) => {
                cache.receive(change, around.now).into_iter().for_each(|fact| self.deliver(fact, around, agenda));
            }
            None => self.notify(change, around, agenda),
        }
    }

    /// Folds `fact` into its cache, and tells the reconciler.
    pub fn deliver(&mut self, fact: Fact, around: ViewInputs<'_>, agenda: &mut Agenda) {
        let Some(mut cache) = self.faults.as_mut().and_then(|faults| faults.cache.take()) else { return };
        for change in cache.store.apply(&Event::new(around.now, fact)) {
            self.notify(&change, ViewInputs { store: &cache.store, ..around }, agenda);
        }
        self.faults.get_or_insert_default().cache = Some(cache);
    }

    fn notify(&mut self, change: &Change, around: ViewInputs<'_>, agenda: &mut Agenda) {
        let mut queue = Queue { agenda, worker: self.index, change, now: around.now, shadows: self.shadows() };
        let view = View::new(around, &self.spec, &self.unrecorded, self.activity.cluster);
        self.reconciler.observe(change, &view, &mut queue);
    }
}
