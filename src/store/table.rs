//! The objects of one kind in one cluster.

use std::cell::OnceCell;

use super::Derivation;
use super::index::{Index, Postings};
use crate::object::{Key, Map, Object};

#[derive(Clone, Default)]
pub(super) struct Table {
    entries: Map<Key, Entry>,
    indexes: Indexes,
}

#[derive(Clone)]
pub(super) struct Entry {
    pub object: Object,
    /// The store's revision when this version arrived.
    pub revision: u64,
    pub derivation: Option<Derivation>,
    /// Whether one reconciler has written every version.
    pub has_one_author: bool,
}

/// The indexes that have been asked for: a list that a query can extend through a shared reference.
#[derive(Clone, Default)]
struct Indexes(OnceCell<Box<(Postings, Indexes)>>);

impl Table {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn get(&self, key: &Key) -> Option<&Entry> {
        self.entries.get(key)
    }

    /// Every object, in no particular order.
    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.entries.values().map(|entry| &entry.object)
    }

    /// Returns the version that was replaced.
    pub fn insert(&mut self, entry: Entry) -> Option<Object> {
        let after = entry.object.clone();
        let before = self.entries.insert(after.key().clone(), entry).map(|entry| entry.object);
        self.reindex(after.key(), before.as_ref(), Some(&after));
        before
    }

    pub fn remove(&mut self, key: &Key) -> Option<Object> {
        let before = self.entries.swap_remove(key)?.object;
        self.reindex(key, Some(&before), None);
        Some(before)
    }

    pub fn forget_views(&mut self) {
        self.entries.values_mut().for_each(|entry| entry.object.forget_views());
    }

    pub fn postings(&self, index: Index) -> &Postings {
        let mut indexes = &self.indexes;
        loop {
            let (postings, rest) =
                &**indexes.0.get_or_init(|| Box::new((Postings::build(index, self.objects()), Indexes::default())));
            if postings.index.is(index) {
                return postings;
            }
            indexes = rest;
        }
    }

    fn reindex(&mut self, key: &Key, before: Option<&Object>, after: Option<&Object>) {
        let mut indexes = &mut self.indexes;
        while let Some((postings, rest)) = indexes.0.get_mut().map(Box::as_mut) {
            postings.update(key, before, after);
            indexes = rest;
        }
    }
}
