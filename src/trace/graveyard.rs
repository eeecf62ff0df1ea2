//! The objects that were deleted lately, so that a late word of one does not bring it back.

use crate::object::{Key, Map, Object, Text};

/// Between this many deletions and twice as many are remembered.
const GENERATION: usize = 16 << 10;

#[derive(Default)]
pub(super) struct Graveyard {
    newer: Map<Key, Grave>,
    older: Map<Key, Grave>,
}

struct Grave {
    uid: Text,
    version: Option<u64>,
}

impl Graveyard {
    pub fn bury(&mut self, object: &Object) {
        if self.newer.len() == GENERATION {
            self.older = std::mem::take(&mut self.newer);
        }
        let grave = Grave { uid: object.meta().uid.clone(), version: object.meta().version() };
        self.newer.insert(object.key().clone(), grave);
    }

    /// Whether some object of this name was deleted.
    pub fn has_namesake(&self, key: &Key) -> bool {
        self.grave(key).is_some()
    }

    /// Whether this very object was deleted.
    pub fn has(&self, object: &Object) -> bool {
        self.grave(object.key()).is_some_and(|grave| !grave.uid.is_empty() && grave.uid == object.meta().uid)
    }

    /// Whether this very object was deleted, and in a later version.
    pub fn has_later(&self, object: &Object) -> bool {
        let versions = self.grave(object.key()).and_then(|grave| grave.version.zip(object.meta().version()));
        versions.is_some_and(|(buried, version)| buried > version) && self.has(object)
    }

    fn grave(&self, key: &Key) -> Option<&Grave> {
        self.newer.get(key).or_else(|| self.older.get(key))
    }
}
