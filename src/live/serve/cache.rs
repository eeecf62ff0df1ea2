//! The objects that clients see, and their latest changes.
//!
//! Objects keep their recorded resourceVersions, which may be out of order, missing or, after a move back in
//! time, used again. So each kind numbers its changes itself: by the object's version if that is higher than
//! all before, and otherwise by the next number. A client that resumes from an object's version may thus get a
//! change twice, or be told to list again, but never misses one.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Bound;

use crate::object::{Cluster, Key, Kind, Object};

/// How much JSON the changes of all kinds may hold together.
const MAX_HISTORY_BYTES: usize = 32 << 20;

/// About what a change takes beside its JSON.
const CHANGE_BYTES: usize = 512;

#[derive(Default)]
pub(super) struct Cache {
    feeds: BTreeMap<(Cluster, Kind), Feed>,
    /// Where each change is kept, the oldest first.
    history: VecDeque<(Cluster, Kind)>,
    history_bytes: usize,
    /// Stands for the kinds that have never had an object.
    empty: Feed,
    /// Whether a kind has come or gone since this was last cleared.
    pub has_new_kinds: bool,
}

/// One kind of one cluster.
pub(super) struct Feed {
    /// By [`place`], which is how the real server sorts them.
    objects: BTreeMap<String, Object>,
    changes: VecDeque<Change>,
    /// The version from which all changes are still kept.
    oldest: u64,
    pub version: u64,
    /// Shows the kind's version and scope, also when it has no object left.
    sample: Option<Object>,
}

pub(super) struct Change {
    pub version: u64,
    pub before: Option<Object>,
    /// The object as it became, or as it last was.
    pub object: Object,
    pub is_deletion: bool,
}

pub(super) fn place(key: &Key) -> String {
    format!("{}/{}", key.namespace(), key.name())
}

impl Change {
    fn bytes(&self) -> usize {
        CHANGE_BYTES + self.before.iter().chain([&self.object]).map(|object| object.json().len()).max().unwrap_or(0)
    }
}

impl Default for Feed {
    /// To a client, version zero means any.
    fn default() -> Self {
        Self { objects: BTreeMap::new(), changes: VecDeque::new(), oldest: 1, version: 1, sample: None }
    }
}

impl Feed {
    pub fn get(&self, key: &Key) -> Option<&Object> {
        self.objects.get(&place(key))
    }

    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.objects.values()
    }

    /// The changes after `version`, unless some are no longer kept or it never was.
    pub fn since(&self, version: u64) -> Option<impl Iterator<Item = &Change>> {
        let first = self.changes.partition_point(|change| change.version <= version);
        (self.oldest..=self.version).contains(&version).then(|| self.changes.range(first..))
    }

    /// The first `limit` objects that were `wanted` at `version`, in a namespace or in all, behind the place `after`.
    pub fn page(
        &self,
        version: u64,
        (namespace, after): (&str, &str),
        limit: usize,
        wanted: impl Fn(&Object) -> bool,
    ) -> Option<Vec<Object>> {
        let mut earlier = BTreeMap::new();
        for change in self.since(version)? {
            earlier.entry(place(change.object.key())).or_insert(change.before.as_ref());
        }
        let prefix = if namespace.is_empty() { String::new() } else { format!("{namespace}/") };
        let range = (Bound::Excluded(after.max(&prefix)), Bound::Unbounded);
        let unchanged = self.objects.range::<str, _>(range).take_while(|(place, _)| place.starts_with(&prefix));
        let unchanged = unchanged.filter(|(place, object)| !earlier.contains_key(*place) && wanted(object));
        let changed = earlier.range::<str, _>(range).take_while(|(place, _)| place.starts_with(&prefix));
        let changed = changed.filter_map(|(place, object)| Some((place, object.filter(|object| wanted(object))?)));
        let mut page: Vec<_> = unchanged.take(limit).chain(changed).collect();
        page.sort_by_key(|(place, _)| *place);
        Some(page.into_iter().take(limit).map(|(_, object)| object.clone()).collect())
    }
}

impl Cache {
    pub fn feed(&self, cluster: Cluster, kind: Kind) -> &Feed {
        self.feeds.get(&(cluster, kind)).unwrap_or(&self.empty)
    }

    /// An object of each kind that has had one, and whether the kind has any now.
    pub fn samples(&self, cluster: Cluster) -> impl Iterator<Item = (&Object, bool)> {
        let feeds = self.feeds.iter().filter(move |((own, _), _)| *own == cluster);
        feeds.filter_map(|(_, feed)| Some((feed.sample.as_ref()?, !feed.objects.is_empty())))
    }

    pub fn put(&mut self, object: Object) {
        let held = self.feed_of(&object).get(object.key()).cloned();
        match held {
            Some(held) if held == object => return,
            Some(held) if held.meta().uid != object.meta().uid => self.remove(held),
            _ => {}
        }
        let before = self.feed_of(&object).objects.insert(place(object.key()), object.clone());
        self.record(before, object, false);
    }

    pub fn remove(&mut self, object: Object) {
        if let Some(before) = self.feed_of(&object).objects.remove(&place(object.key())) {
            self.record(Some(before), object, true);
        }
    }

    /// Replaces all objects by these, and tells watchers only the differences.
    pub fn advance_to(&mut self, objects: impl Iterator<Item = Object>) {
        let objects: BTreeMap<Key, Object> = objects.map(|object| (object.key().clone(), object)).collect();
        let gone = self.feeds.values().flat_map(Feed::objects).filter(|held| !objects.contains_key(held.key()));
        gone.cloned().collect::<Vec<_>>().into_iter().for_each(|object| self.remove(object));
        let mut objects: Vec<Object> = objects.into_values().collect();
        objects.sort_by_key(|object| object.meta().version());
        objects.into_iter().for_each(|object| self.put(object));
    }

    /// Begins anew with these objects. No version that was given out before is valid any more.
    pub fn restart_with(&mut self, objects: impl Iterator<Item = Object>) {
        for feed in self.feeds.values_mut() {
            *feed = Feed { version: feed.version.saturating_add(1), sample: feed.sample.take(), ..Feed::default() };
        }
        for object in objects {
            let feed = self.feed_of(&object);
            // Higher than that of a kind without objects, which a client may hold.
            feed.version = feed.version.max(object.meta().version().unwrap_or(0)).max(2);
            feed.objects.insert(place(object.key()), object);
        }
        self.feeds.values_mut().for_each(|feed| feed.oldest = feed.version);
        (self.history, self.history_bytes, self.has_new_kinds) = (VecDeque::new(), 0, true);
    }

    fn feed_of(&mut self, object: &Object) -> &mut Feed {
        let feed = self.feeds.entry((object.key().cluster(), object.kind())).or_default();
        self.has_new_kinds |= feed.sample.is_none() || object.kind() == Kind::CUSTOM_RESOURCE_DEFINITION;
        feed.sample.get_or_insert_with(|| object.clone());
        feed
    }

    fn record(&mut self, before: Option<Object>, object: Object, is_deletion: bool) {
        let (cluster, kind) = (object.key().cluster(), object.kind());
        let feed = self.feeds.entry((cluster, kind)).or_default();
        feed.version = feed.version.saturating_add(1).max(object.meta().version().unwrap_or(0));
        let change = Change { version: feed.version, before, object, is_deletion };
        self.history_bytes += change.bytes();
        feed.changes.push_back(change);
        self.history.push_back((cluster, kind));

        while self.history_bytes > MAX_HISTORY_BYTES
            && let Some(feed) = self.history.pop_front().and_then(|place| self.feeds.get_mut(&place))
            && let Some(change) = feed.changes.pop_front()
        {
            feed.oldest = change.version;
            self.history_bytes -= change.bytes();
        }
    }
}
