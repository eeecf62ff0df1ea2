//! The fold of events, its indexes, and snapshots of it.

mod change;
mod coverage;
mod filter;
mod index;
mod query;
pub(crate) mod redact;
mod restate;
mod snapshot;
mod table;
mod version;

pub use change::Change;
use coverage::Coverage;
pub(crate) use filter::Filter;
pub use index::Index;
pub use query::Query;
use table::{Entry, Table};
pub use version::ClusterVersion;

use crate::object::schema::{ApiResource, Definition};
use crate::object::{Cluster, Key, Kind, Labels, Map, Object, Set, take_count_of_views};
use crate::trace::{Event, Fact, Origin, Scope};

/// Views take about as much memory as packed objects. A store of more objects than this forgets some now and then.
const MOST_WITH_ALL_VIEWS: usize = 50_000;

/// It does so whenever it has decoded one view for this many objects.
const OBJECTS_PER_VIEW: usize = 8;

/// The objects that exist after some events, and how much of each cluster those events cover.
#[derive(Clone, Default)]
pub struct Store {
    /// Kept sorted.
    tables: Map<(Cluster, Kind), Table>,
    coverage: Coverage,
    /// How many events have been applied. This, not a resourceVersion, orders the store's history.
    revision: u64,
    /// The highest resourceVersion of each cluster, above which new ones are issued.
    versions: Map<Cluster, u64>,
    /// The objects whose state is unknown, whether or not an earlier one is held.
    unknown: Set<Key>,
    /// What the recorded objects of each cluster have shown of its version of Kubernetes.
    cluster_versions: Map<Cluster, ClusterVersion>,
    /// How many views have been decoded since they were last forgotten.
    views: usize,
}

/// The part that a reconciler of this run had in an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Derivation {
    /// The reconciler of this name created it. No recording knows of it.
    Created(&'static str),
    /// It was recorded, and the reconciler of this name changed it.
    Amended(&'static str),
}

impl Derivation {
    /// The reconciler's name.
    pub fn reconciler(self) -> &'static str {
        let (Self::Created(name) | Self::Amended(name)) = self;
        name
    }
}

impl Store {
    /// Folds `event` in, and returns what it changed.
    ///
    /// A repeat or an outdated version changes nothing. A name reused with a new uid is two
    /// changes, a deletion and an addition, so the two sides of a change are always one object.
    pub fn apply(&mut self, event: &Event) -> impl Iterator<Item = Change> + use<> {
        self.revision += 1;
        let (mut before, mut after) = (None, None);
        match &event.fact {
            Fact::Added(object) | Fact::Modified(object) => (before, after) = self.put(object, event.origin),
            Fact::Deleted(object) => before = self.delete(object),
            Fact::Listed(scope) => self.list(scope),
            Fact::Gap(scope) => self.coverage.mark(scope, false, self.revision),
            Fact::Unknown(key) => self.mark_unknown(key),
            Fact::Bookmark(_) | Fact::WatchError(..) | Fact::Refused { .. } => {}
        }
        let replaced = before.take_if(|before| after.as_ref().is_some_and(|after| !same_object(before, after)));
        [Change { before: replaced, after: None }, Change { before, after }]
            .into_iter()
            .filter(|change| change.before.is_some() || change.after.is_some())
    }

    /// The last known version of an object.
    pub fn get(&self, key: &Key) -> Option<&Object> {
        self.entry(key).map(|entry| &entry.object)
    }

    /// Every object, sorted by key.
    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.tables.values().flat_map(Table::sorted)
    }

    /// The objects of one kind that answer `query`, sorted by key.
    pub fn select(&self, cluster: Cluster, kind: Kind, query: Query<'_>) -> Vec<&Object> {
        self.tables.get(&(cluster, kind)).map(|table| table.select(query, usize::MAX)).unwrap_or_default()
    }

    /// Whether [`Store::select`] would find anything, at no more cost than finding one.
    pub(crate) fn has_any(&self, cluster: Cluster, kind: Kind, query: Query<'_>) -> bool {
        self.tables.get(&(cluster, kind)).is_some_and(|table| !table.select(query, 1).is_empty())
    }

    /// The kinds of which there are or have been objects, with how many there are.
    pub fn kinds(&self) -> impl Iterator<Item = (Cluster, Kind, usize)> {
        self.tables.iter().map(|(&(cluster, kind), table)| (cluster, kind, table.len()))
    }

    /// The part that a reconciler had in an object; `None` if it is as recorded.
    pub fn derivation(&self, key: &Key) -> Option<Derivation> {
        self.entry(key)?.derivation
    }

    /// Whether [`Store::get`] can be relied on for `key`, be the object there or not.
    pub fn knows(&self, key: &Key) -> bool {
        if self.is_marked_unknown(key) {
            return false;
        }
        let scope = Scope::around(key);
        let is_after_gap = |entry: &Entry| self.coverage.latest(&scope).is_none_or(|gap| entry.revision > gap.revision);
        self.coverage.is_listed(&scope) || self.entry(key).is_some_and(is_after_gap)
    }

    /// Whether the store holds every object that exists in `scope`.
    pub fn covers(&self, scope: &Scope) -> bool {
        self.coverage.covers(scope)
    }

    /// What has been seen of the version of Kubernetes that `cluster` runs.
    pub fn cluster_version(&self, cluster: Cluster) -> ClusterVersion {
        self.cluster_versions.get(&cluster).copied().unwrap_or_default()
    }

    /// Whether a reconciler of this run created the object, and nobody else has written to it.
    pub(crate) fn has_one_author(&self, key: &Key) -> bool {
        self.entry(key).is_some_and(|entry| entry.has_one_author)
    }

    /// As [`Query::Selecting`], for the `labels` of a pod that `owner` may make.
    pub(crate) fn selecting(&self, kind: Kind, owner: &Key, labels: &Labels) -> Vec<&Object> {
        let table = self.tables.get(&(owner.cluster(), kind));
        table.map(|table| table.selecting(owner.namespace(), labels)).unwrap_or_default()
    }

    pub(crate) fn len(&self) -> usize {
        self.tables.values().map(Table::len).sum()
    }

    /// Forgets what has been decoded from the objects, if that has become much. What is in use is soon decoded again.
    /// Pods are spared, since nearly every reconciler lists them.
    pub(crate) fn limit_views(&mut self) {
        self.views += take_count_of_views();
        if self.views > MOST_WITH_ALL_VIEWS / OBJECTS_PER_VIEW && self.views > self.len() / OBJECTS_PER_VIEW {
            self.views = 0;
            if self.len() > MOST_WITH_ALL_VIEWS {
                let others = self.tables.iter_mut().filter(|((_, kind), _)| *kind != Kind::POD);
                others.for_each(|(_, table)| table.forget_views());
            }
        }
    }

    pub(crate) fn revision(&self) -> u64 {
        self.revision
    }

    pub(crate) fn is_marked_unknown(&self, key: &Key) -> bool {
        !self.unknown.is_empty() && self.unknown.contains(key)
    }

    /// A custom kind's scope comes from its definition, or else from an object of it. Most are namespaced.
    pub(crate) fn is_namespaced(&self, cluster: Cluster, kind: Kind) -> bool {
        let seen = || Some(!self.tables.get(&(cluster, kind))?.objects().next()?.key().namespace().is_empty());
        self.versions_of(cluster, kind).first().map(|version| version.namespaced).or_else(seen).unwrap_or(true)
    }

    /// The versions of `kind`: those of its CustomResourceDefinition, or else the built-in ones, or else none.
    pub(crate) fn versions_of(&self, cluster: Cluster, kind: Kind) -> &[ApiResource] {
        let defined = || {
            let definitions = self.tables.get(&(cluster, Kind::CUSTOM_RESOURCE_DEFINITION))?.objects();
            let of_group = definitions.filter(|definition| definition.name().ends_with(kind.group()));
            of_group.filter_map(|found| found.view::<Definition>().ok()).find(|definition| definition.kind == kind)
        };
        kind.is_custom().then(defined).flatten().map_or_else(|| kind.built_in_versions(), |found| &found.versions)
    }

    pub(crate) fn next_version(&self, cluster: Cluster) -> u64 {
        self.versions.get(&cluster).map_or(1, |version| version.saturating_add(1))
    }

    fn entry(&self, key: &Key) -> Option<&Entry> {
        self.tables.get(&(key.cluster(), key.kind()))?.get(key)
    }

    /// A list settles what was never seen: it is absent. A held object stays unknown until its next event.
    fn list(&mut self, scope: &Scope) {
        self.coverage.mark(scope, true, self.revision);
        if self.coverage.has_unseen(scope) {
            let is_absent = |key: &&Key| scope.contains(&Scope::around(key)) && self.entry(key).is_none();
            let absent: Vec<Key> = self.unknown.iter().filter(is_absent).cloned().collect();
            absent.iter().for_each(|key| self.clear_unknown(key));
        }
    }

    fn mark_unknown(&mut self, key: &Key) {
        if self.unknown.insert(key.clone()) && self.entry(key).is_none() {
            self.coverage.count_unseen(key, 1);
        }
    }

    fn clear_unknown(&mut self, key: &Key) {
        if self.unknown.swap_remove(key) && self.entry(key).is_none() {
            self.coverage.count_unseen(key, -1);
        }
    }

    /// Notes that `object` has been seen, and returns its table.
    fn table_for(&mut self, object: &Object) -> &mut Table {
        let key = object.key();
        let highest = self.versions.entry(key.cluster()).or_default();
        *highest = object.meta().version().unwrap_or(0).max(*highest);
        self.clear_unknown(key);
        let place = (key.cluster(), key.kind());
        let known = self.tables.get_index_of(&place);
        let index = known.unwrap_or_else(|| self.tables.insert_sorted(place, Table::default()).0);
        &mut self.tables[index]
    }

    fn put(&mut self, object: &Object, origin: Origin) -> (Option<Object>, Option<Object>) {
        let (revision, was_unknown) = (self.revision, self.is_marked_unknown(object.key()));
        if origin == Origin::Recorded && ClusterVersion::SHOWN_BY.contains(&object.kind()) {
            self.cluster_versions.entry(object.key().cluster()).or_default().see(object);
        }
        let table = self.table_for(object);
        let held = table.get(object.key()).filter(|held| same_object(&held.object, object));
        if let Some(held) = held.filter(|_| !was_unknown) {
            let versions = object.meta().version().zip(held.object.meta().version());
            // A version that a reconciler was issued says nothing about the recorded ones.
            let is_outdated = held.derivation.is_none() && versions.is_some_and(|(new, held)| new < held);
            if is_outdated || held.object == *object {
                return (None, None);
            }
        }
        let derivation = match (held, origin) {
            (None, Origin::Derived(by)) => Some(Derivation::Created(by)),
            (Some(held), Origin::Derived(by)) => held.derivation.or(Some(Derivation::Amended(by))),
            (held, _) => held.and_then(|held| held.derivation),
        };
        let has_one_author = held.is_none_or(|held| held.has_one_author)
            && matches!(origin, Origin::Derived(by) if derivation == Some(Derivation::Created(by)));
        (table.insert(Entry { object: object.clone(), revision, derivation, has_one_author }), Some(object.clone()))
    }

    fn delete(&mut self, object: &Object) -> Option<Object> {
        let table = self.table_for(object);
        // The late deletion of an earlier object of this name must not take its successor.
        let held = &table.get(object.key())?.object;
        let is_late = !same_object(held, object) && object.meta().version() <= held.meta().version();
        if is_late { None } else { table.remove(object.key()) }
    }
}

/// Whether two versions with one key are of the same object. One without a uid fits any.
fn same_object(a: &Object, b: &Object) -> bool {
    let (a, b) = (&a.meta().uid, &b.meta().uid);
    a == b || a.is_empty() || b.is_empty()
}
