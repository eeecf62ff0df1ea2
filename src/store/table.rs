//! The objects of one kind in one cluster.

use std::cell::OnceCell;

use super::Derivation;
use super::index::{Index, Postings, Slot};
use crate::object::{Key, Map, Object};

#[derive(Clone, Default)]
pub(super) struct Table {
    /// An object keeps its slot for life, so that an index leads to it without a search.
    entries: Vec<Option<Entry>>,
    slots: Map<Key, Slot>,
    vacant: Vec<Slot>,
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
        self.slots.len()
    }

    pub fn get(&self, key: &Key) -> Option<&Entry> {
        self.entries[*self.slots.get(key)?].as_ref()
    }

    pub fn object_in(&self, slot: Slot) -> &Object {
        &self.entries[slot].as_ref().expect("the indexes are kept up").object
    }

    /// Every object, in no particular order.
    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.slots.values().map(|slot| self.object_in(*slot))
    }

    /// Returns the version that was replaced.
    pub fn insert(&mut self, entry: Entry) -> Option<Object> {
        let slot = *self.slots.entry(entry.object.key().clone()).or_insert_with(|| {
            self.vacant.pop().unwrap_or_else(|| {
                self.entries.push(None);
                self.entries.len() - 1
            })
        });
        let before = self.entries[slot].take().map(|entry| entry.object);
        self.indexes.update(slot, before.as_ref(), Some(&entry.object));
        self.entries[slot] = Some(entry);
        before
    }

    pub fn remove(&mut self, key: &Key) -> Option<Object> {
        let slot = self.slots.swap_remove(key)?;
        let before = self.entries[slot].take()?.object;
        self.vacant.push(slot);
        self.indexes.update(slot, Some(&before), None);
        Some(before)
    }

    pub fn forget_views(&mut self) {
        self.entries.iter_mut().flatten().for_each(|entry| entry.object.forget_views());
    }

    pub fn postings(&self, index: Index) -> &Postings {
        let build = || Postings::build(index, self.slots.values().map(|slot| (*slot, self.object_in(*slot))));
        let mut indexes = &self.indexes;
        loop {
            let (postings, rest) = &**indexes.0.get_or_init(|| Box::new((build(), Indexes::default())));
            if postings.index.is(index) {
                return postings;
            }
            indexes = rest;
        }
    }
}

impl Indexes {
    fn update(&mut self, slot: Slot, before: Option<&Object>, after: Option<&Object>) {
        let mut indexes = self;
        while let Some((postings, rest)) = indexes.0.get_mut().map(Box::as_mut) {
            postings.update(slot, before, after);
            indexes = rest;
        }
    }
}
