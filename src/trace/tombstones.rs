//! The objects that were deleted lately, so that a late event of one does not bring it back.

use crate::object::{Key, Map, Object, Text};

/// Between this many deletions and twice as many are remembered.
const GENERATION: usize = 16 << 10;

#[derive(Default)]
pub(super) struct Tombstones {
    newer: Map<Key, Tombstone>,
    older: Map<Key, Tombstone>,
}

struct Tombstone {
    uid: Text,
    version: Option<u64>,
}

impl Tombstones {
    pub fn insert(&mut self, object: &Object) {
        if self.newer.len() == GENERATION {
            self.older = std::mem::take(&mut self.newer);
        }
        let tombstone = Tombstone { uid: object.meta().uid.clone(), version: object.meta().version() };
        self.newer.insert(object.key().clone(), tombstone);
    }

    /// Whether some object of this name was deleted.
    pub fn has_namesake(&self, key: &Key) -> bool {
        self.tombstone(key).is_some()
    }

    /// Whether this very object was deleted.
    pub fn has(&self, object: &Object) -> bool {
        self.tombstone(object.key())
            .is_some_and(|tombstone| !tombstone.uid.is_empty() && tombstone.uid == object.meta().uid)
    }

    /// Whether this very object was deleted, and in a later version.
    pub fn has_later(&self, object: &Object) -> bool {
        let versions =
            self.tombstone(object.key()).and_then(|tombstone| tombstone.version.zip(object.meta().version()));
        versions.is_some_and(|(deleted, version)| deleted > version) && self.has(object)
    }

    fn tombstone(&self, key: &Key) -> Option<&Tombstone> {
        self.newer.get(key).or_else(|| self.older.get(key))
    }
}
