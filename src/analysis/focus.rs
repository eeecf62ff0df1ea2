//! Looking at some namespaces only, and noticing when that is not enough.

use std::cell::Cell;

use crate::object::{Key, Kind};

/// Some namespaces, and the objects that are in none. The default has everything.
#[derive(Clone, Default)]
pub(super) struct Focus {
    namespaces: Vec<String>,
    /// Whether anything outside was asked about.
    pub has_strayed: Cell<bool>,
}

impl Focus {
    pub fn on(namespaces: &[String]) -> Self {
        Self { namespaces: namespaces.to_vec(), has_strayed: Cell::new(false) }
    }

    pub fn has(&self, key: &Key) -> bool {
        key.namespace().is_empty() || self.is_about(key)
    }

    /// Whether `key` is in one of the namespaces, or is one.
    pub fn is_about(&self, key: &Key) -> bool {
        let namespace = if key.kind() == Kind::NAMESPACE { key.name() } else { key.namespace() };
        self.namespaces.is_empty() || self.namespaces.iter().any(|own| own == namespace)
    }

    /// Notes that `key` is asked about.
    pub fn ask(&self, key: &Key) {
        self.has_strayed.update(|has| has || !self.has(key));
    }

    /// Notes that all namespaces are.
    pub fn ask_all(&self) {
        self.has_strayed.update(|has| has || !self.namespaces.is_empty());
    }
}
