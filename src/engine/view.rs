//! What a reconciler can see.

use serde::de::DeserializeOwned;

use super::Spec;
use super::usage::Usage;
use super::worker::ViewInputs;
use crate::error::Error;
use crate::object::{Cluster, Key, Kind, Object, Resource, Time, Typed};
use crate::store::{Query, Store};
use crate::trace::Scope;

/// Why a reconcile has no plan: the trace does not say, the view lags, or there was an [`Error`]. Pass it on with `?`.
#[derive(Clone, Debug)]
pub struct Unknown(pub(super) Obstacle);

#[derive(Clone, Debug)]
pub(super) enum Obstacle {
    /// The kind has not been listed, is in a gap, or is in a view that lags.
    Uncovered(Kind),
    /// The reconciler read a kind that its spec does not name, which is a bug in it.
    Undeclared(Kind),
    /// The reconciler returned an error, as when an object does not fit its view.
    Failed(Error),
    /// A shadow called an outside service, whose replies are in no trace.
    Unanswered,
}

/// The key is retried after a back-off, and a scenario fails if the error lasts.
impl From<Error> for Unknown {
    fn from(error: Error) -> Self {
        Self(Obstacle::Failed(error))
    }
}

/// A reconciler's read-only picture of a cluster.
///
/// [`get`](Self::get) and [`list`](Self::list) fail on whatever the trace leaves unknown, so a
/// `None` or a short list really means absence. [`peek`](Self::peek) and [`seen`](Self::seen) give
/// what has been seen so far, which is enough for queueing keys.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(super) store: &'a Store,
    pub(super) spec: &'a Spec,
    pub(super) unrecorded: &'a [Kind],
    pub(super) clusters: &'a [Cluster],
    pub(super) cluster: Cluster,
    pub(super) now: Time,
    pub(super) usage: &'a Usage,
}

impl<'a> View<'a> {
    pub(super) fn new(around: ViewInputs<'a>, spec: &'a Spec, unrecorded: &'a [Kind], cluster: Cluster) -> Self {
        let ViewInputs { store, clusters, usage, now } = around;
        Self { store, spec, unrecorded, clusters, cluster, now, usage }
    }

    /// The virtual time.
    pub fn now(&self) -> Time {
        self.now
    }

    /// The cluster that lists are taken from.
    pub fn cluster(&self) -> Cluster {
        self.cluster
    }

    /// A view of each cluster, for a reconciler that [spans them](Spec::spans_clusters).
    pub fn clusters(&self) -> impl Iterator<Item = Self> + use<'a> {
        let view = *self;
        let visible = move |cluster: &&Cluster| view.spec.spans_clusters || **cluster == view.cluster;
        self.clusters.iter().filter(visible).map(move |&cluster| Self { cluster, ..view })
    }

    /// The object of this resource that has the name and namespace of `key`.
    ///
    /// # Errors
    /// If it is unknown or unreadable.
    pub fn get<T>(&self, resource: Resource<T>, key: &Key) -> Result<Option<Typed<'a, T>>, Unknown>
    where
        T: DeserializeOwned + Send + Sync + 'static,
    {
        let object =
            if key.kind() == resource.into() { self.object(key) } else { self.object(&key.namesake(resource)) };
        Ok(object?.map(Object::typed).transpose()?)
    }

    /// The object at `key`, of whatever kind.
    ///
    /// # Errors
    /// If it is unknown.
    pub fn object(&self, key: &Key) -> Result<Option<&'a Object>, Unknown> {
        self.require(key.kind(), self.store.knows(key))?;
        self.usage.listed.update(|count| count + 1);
        Ok(self.store.get(key))
    }

    /// All objects of this resource that answer `query`, sorted by key.
    ///
    /// # Errors
    /// If there may be more than have been seen, or one is unknown or unreadable.
    pub fn list<T>(&self, resource: Resource<T>, query: Query<'_>) -> Result<Vec<Typed<'a, T>>, Unknown>
    where
        T: DeserializeOwned + Send + Sync + 'static,
    {
        Ok(self.objects(resource, query)?.into_iter().map(Object::typed).collect::<Result<_, _>>()?)
    }

    /// As [`list`](Self::list), without decoding the objects.
    ///
    /// # Errors
    /// If there may be more than have been seen, or one is unknown.
    pub fn objects(&self, kind: impl Into<Kind>, query: Query<'_>) -> Result<Vec<&'a Object>, Unknown> {
        let kind = kind.into();
        self.require(kind, self.has_listed(kind, query.namespace()))?;
        let objects = self.select(kind, query);
        self.require(kind, !objects.iter().any(|object| self.store.is_marked_unknown(object.key())))?;
        Ok(objects)
    }

    /// The last version seen of the object at `key`.
    pub fn peek(&self, key: &Key) -> Option<&'a Object> {
        self.store.get(key).filter(|_| self.spec.reads_kind(key.kind()))
    }

    /// The objects of `kind` seen so far that answer `query`, sorted by key.
    pub fn seen(&self, kind: impl Into<Kind>, query: Query<'_>) -> Vec<&'a Object> {
        let kind = kind.into();
        if self.spec.reads_kind(kind) { self.select(kind, query) } else { Vec::new() }
    }

    /// Whether [`seen`](Self::seen) would give any object. Its cost does not grow with their number.
    pub fn has_seen(&self, kind: impl Into<Kind>, query: Query<'_>) -> bool {
        let kind = kind.into();
        self.note_index(kind, query);
        self.spec.reads_kind(kind) && self.store.has_any(self.cluster, kind, query)
    }

    /// The kinds that the reconciler reads and of which objects have been seen.
    pub fn kinds(&self) -> impl Iterator<Item = Kind> + use<'a> {
        let view = *self;
        let here = self.store.kinds().filter(move |(cluster, ..)| *cluster == view.cluster);
        here.map(|(_, kind, _)| kind).filter(move |kind| view.spec.reads_kind(*kind))
    }

    /// Whether the trace has a kind that the spec names. If not, it stays unknown for good.
    pub fn is_recorded(&self, kind: impl Into<Kind>) -> bool {
        !self.unrecorded.contains(&kind.into())
    }

    /// Whether the first list of `kind` has arrived for `namespace`, as an informer's `HasSynced` says.
    pub fn has_listed(&self, kind: impl Into<Kind>, namespace: &str) -> bool {
        self.store.covers(&Scope::kind(self.cluster, kind.into()).in_namespace(namespace))
    }

    /// Whether every object of every kind in `namespace` is known, as it is in a scenario.
    pub fn sees_everything_in(&self, namespace: &str) -> bool {
        self.store.covers(&Scope::cluster(self.cluster).in_namespace(namespace))
    }

    fn select(&self, kind: Kind, query: Query<'_>) -> Vec<&'a Object> {
        self.note_index(kind, query);
        let objects = self.store.select(self.cluster, kind, query);
        self.usage.listed.update(|count| count + objects.len());
        objects
    }

    fn note_index(&self, kind: Kind, query: Query<'_>) {
        if let Query::Indexed(index, _) = query {
            self.usage.note_index(self.spec.name, kind, index);
        }
    }

    fn require(&self, kind: Kind, known: bool) -> Result<(), Unknown> {
        if !self.spec.reads_kind(kind) {
            return Err(Unknown(Obstacle::Undeclared(kind)));
        }
        known.then_some(()).ok_or(Unknown(Obstacle::Uncovered(kind)))
    }
}
