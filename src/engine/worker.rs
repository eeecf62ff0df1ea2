//! One instance of a reconciler in a run.

use std::sync::Arc;

use super::agenda::Agenda;
use super::faults::{Cache, Trouble};
use super::{Mode, Reconciler, Spec, View};
use crate::object::{Cluster, Key, Kind, Text, Time};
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
    pub reconciler: Box<dyn Reconciler>,
    /// The reconciler as it was before its first event, and is again after a restart.
    pub pristine: Arc<dyn Reconciler>,
    pub spec: Arc<Spec>,
    pub activity: Activity,
    /// Whether its writes to derived objects are made even if it does not drive.
    pub tends: bool,
    /// Whether nothing in the trace calls for it.
    pub is_idle: bool,
    /// The kinds that its spec names and the trace lacks.
    pub unrecorded: Vec<Kind>,
    /// If there is one, it passes over the keys of all other namespaces.
    pub namespace: Option<Text>,
    /// `None` until a fault is armed against it.
    pub trouble: Option<Box<Trouble>>,
}

impl Worker {
    pub fn new(reconciler: Box<dyn Reconciler>, cluster: Cluster, mode: Mode) -> Self {
        let spec = Arc::new(reconciler.spec());
        let activity = Activity {
            reconciler: spec.name,
            cluster,
            mode,
            reconciles: 0,
            fruitful: 0,
            writes: 0,
            refusals: 0,
            calls: 0,
        };
        let pristine = reconciler.clone().into();
        Self {
            reconciler,
            pristine,
            spec,
            activity,
            tends: false,
            is_idle: false,
            unrecorded: Vec::new(),
            namespace: None,
            trouble: None,
        }
    }

    pub fn cluster(&self) -> Cluster {
        self.activity.cluster
    }

    pub fn drives(&self) -> bool {
        self.activity.mode == Mode::Drives
    }

    pub fn shadows(&self) -> bool {
        self.activity.mode == Mode::Shadows
    }

    pub fn is_active(&self) -> bool {
        self.drives() || self.shadows() || self.tends
    }

    pub fn sees(&self, cluster: Cluster) -> bool {
        self.spec.spans_clusters || cluster == self.cluster()
    }

    pub fn passes_over(&self, key: &Key) -> bool {
        self.namespace.as_ref().is_some_and(|own| !["", own].contains(&key.namespace()))
    }

    pub fn watches(&self, key: &Key) -> bool {
        self.is_active() && self.sees(key.cluster()) && self.spec.reads_kind(key.kind())
    }

    pub fn cache(&self) -> Option<&Cache> {
        self.trouble.as_ref()?.cache.as_ref()
    }

    pub fn cache_mut(&mut self) -> Option<&mut Cache> {
        self.trouble.as_mut()?.cache.as_mut()
    }

    pub fn view<'a>(&'a self, store: &'a Store, clusters: &'a [Cluster], now: Time) -> View<'a> {
        let store = self.cache().map_or(store, |cache| &cache.store);
        let (spec, unrecorded, cluster) = (&*self.spec, &*self.unrecorded, self.cluster());
        View { store, spec, unrecorded, clusters, cluster, now, listed: None }
    }

    /// Tells the reconciler, which is the `index`th of the `agenda`, of a change to `store`.
    pub fn observe(
        &mut self,
        change: &Change,
        store: &Store,
        clusters: &[Cluster],
        now: Time,
        agenda: &mut Agenda,
        index: usize,
    ) {
        if let Some(cache) = self.cache_mut() {
            return cache
                .receive(change, now)
                .into_iter()
                .for_each(|fact| self.show(fact, clusters, now, agenda, index));
        }
        let mut queue = agenda.queue(index, change, now, self.shadows());
        let (spec, unrecorded, cluster) = (&*self.spec, &*self.unrecorded, self.cluster());
        let view = View { store, spec, unrecorded, clusters, cluster, now, listed: None };
        self.reconciler.observe(change, &view, &mut queue);
    }

    /// Folds `fact` into its cache, and tells the reconciler.
    pub fn show(&mut self, fact: Fact, clusters: &[Cluster], now: Time, agenda: &mut Agenda, index: usize) {
        let Some(mut cache) = self.trouble.as_mut().and_then(|trouble| trouble.cache.take()) else { return };
        for change in cache.store.apply(&Event::new(now, fact)) {
            self.observe(&change, &cache.store, clusters, now, agenda, index);
        }
        self.trouble.get_or_insert_default().cache = Some(cache);
    }
}
