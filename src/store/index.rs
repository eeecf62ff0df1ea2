//! Indexes from terms to objects.

use std::collections::BTreeMap;
use std::panic::Location;

use crate::object::{Key, Map, Object, Text};

/// A way to find objects by something other than their key. Query it with
/// [`Query::Indexed`](super::Query::Indexed).
///
/// An index needs no registration. A kind's is built when first queried, and kept up from then on.
///
/// ```
/// # use kreplay::Index;
/// const BY_TEAM: Index = Index::new("team", |object| object.labels().get("team").map(Into::into).into_iter().collect());
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Index {
    name: &'static str,
    made_at: &'static Location<'static>,
    terms: fn(&Object) -> Vec<Text>,
    are_alike: fn(&Object, &Object) -> bool,
}

impl Index {
    /// An index that files each object under its `terms`. No other index of the same kind may have its `name`.
    #[track_caller]
    pub const fn new(name: &'static str, terms: fn(&Object) -> Vec<Text>) -> Self {
        Self { name, made_at: Location::caller(), terms, are_alike: |_, _| false }
    }

    pub(crate) fn name(self) -> &'static str {
        self.name
    }

    pub(crate) fn made_at(self) -> &'static Location<'static> {
        self.made_at
    }

    /// Whether the two surely file objects alike. The compiler may give one function two addresses, so this can be
    /// false of one index, which is then only built twice.
    pub(super) fn is(self, other: Self) -> bool {
        std::ptr::fn_addr_eq(self.terms, other.terms) && self.name == other.name
    }

    /// Whether they are two indexes of one name.
    pub(crate) fn clashes_with(self, other: Self) -> bool {
        self.name == other.name && !self.is(other) && self.made_at != other.made_at
    }

    /// Spares working out the terms of two versions that `are_alike`.
    pub(super) const fn unless(self, are_alike: fn(&Object, &Object) -> bool) -> Self {
        Self { are_alike, ..self }
    }
}

/// Where an object is in its table.
pub(super) type Slot = usize;

/// The objects that are filed under one term.
pub(super) type Filed = BTreeMap<Key, Slot>;

/// One index of one kind's objects.
#[derive(Clone)]
pub(super) struct Postings {
    pub index: Index,
    by_term: Map<Text, Filed>,
}

impl Postings {
    pub fn build<'a>(index: Index, objects: impl Iterator<Item = (Slot, &'a Object)>) -> Self {
        let mut postings = Self { index, by_term: Map::default() };
        objects.for_each(|(slot, object)| postings.update(slot, None, Some(object)));
        postings
    }

    pub fn update(&mut self, slot: Slot, before: Option<&Object>, after: Option<&Object>) {
        let Some(key) = after.or(before).map(Object::key) else { return };
        if before.zip(after).is_some_and(|(before, after)| (self.index.are_alike)(before, after)) {
            return;
        }
        let [before, after] = [before, after].map(|side| side.map(self.index.terms).unwrap_or_default());
        if before == after {
            return;
        }
        for term in before {
            if self.by_term.get_mut(&term).is_some_and(|filed| filed.remove(key).is_some() && filed.is_empty()) {
                self.by_term.swap_remove(&term);
            }
        }
        for term in after {
            self.by_term.entry(term).or_default().insert(key.clone(), slot);
        }
    }

    pub fn get(&self, term: &str) -> &Filed {
        static NONE: Filed = Filed::new();
        self.by_term.get(term).unwrap_or(&NONE)
    }
}
