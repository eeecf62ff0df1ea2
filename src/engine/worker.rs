//! One instance of a reconciler in a run.

use std::sync::Arc;

use super::{Mode, Queue, Reconciler, Spec, View};
use crate::object::{Cluster, Key, Kind, Time};
use crate::store::{Change, Store};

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
}

#[derive(Clone)]
pub(super) struct Worker {
    pub reconciler: Box<dyn Reconciler>,
    pub spec: Arc<Spec>,
    pub activity: Activity,
    /// Whether its writes to derived objects are made even if it does not drive.
    pub tends: bool,
    /// Whether nothing in the trace calls for it.
    pub is_idle: bool,
    /// The kinds that its spec names and the trace lacks.
    pub unrecorded: Vec<Kind>,
}

impl Worker {
    pub fn new(reconciler: Box<dyn Reconciler>, cluster: Cluster, mode: Mode) -> Self {
        let spec = Arc::new(reconciler.spec());
        let activity =
            Activity { reconciler: spec.name, cluster, mode, reconciles: 0, fruitful: 0, writes: 0, refusals: 0 };
        Self { reconciler, spec, activity, tends: false, is_idle: false, unrecorded: Vec::new() }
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

    pub fn watches(&self, key: &Key) -> bool {
        self.is_active() && self.sees(key.cluster()) && self.spec.reads_kind(key.kind())
    }

    pub fn view<'a>(&'a self, store: &'a Store, clusters: &'a [Cluster], now: Time) -> View<'a> {
        View { store, spec: &self.spec, unrecorded: &self.unrecorded, clusters, cluster: self.cluster(), now }
    }

    pub fn observe(&mut self, change: &Change, store: &Store, clusters: &[Cluster], now: Time, mut queue: Queue<'_>) {
        queue.shadows = self.shadows();
        let view =
            View { store, spec: &self.spec, unrecorded: &self.unrecorded, clusters, cluster: self.cluster(), now };
        self.reconciler.observe(change, &view, &mut queue);
    }
}
