//! Timing the controllers in some namespaces only, and telling when that is not enough.

use crate::analysis::symptoms::Symptom;
use crate::object::{Key, Kind};

/// Some namespaces, and the objects that are in none.
pub(super) struct Focus<'a> {
    pub namespaces: &'a [String],
    /// Whether there was a silence that might be taken for a stop of the controller manager.
    pub may_have_stopped: bool,
}

impl Focus<'_> {
    /// Whether `symptom` is told of here, and may be a wait for a controller that is seen to be late only elsewhere.
    pub fn cannot_explain(&self, Symptom { spell, diagnosis, others_affected, .. }: &Symptom) -> bool {
        let is_elsewhere = |key: &Key| !key.namespace().is_empty() && !self.is_about(key);
        let leads_elsewhere = diagnosis.chain.iter().any(|link| is_elsewhere(link.fact.object()));
        others_affected.iter().chain([&spell.key]).any(|key| self.is_about(key))
            && diagnosis.cause().is_none()
            && !diagnosis.is_harmless()
            && (leads_elsewhere || (diagnosis.chain.is_empty() && self.may_have_stopped))
    }

    /// Whether `key` is in one of the namespaces, or is one.
    fn is_about(&self, key: &Key) -> bool {
        let namespace = if key.kind() == Kind::NAMESPACE { key.name() } else { key.namespace() };
        self.namespaces.iter().any(|own| own == namespace)
    }
}
