//! Timing the controllers in some namespaces only, and telling when that is not enough.

use std::time::Duration;

use super::reactions::Reactions;
use crate::analysis::narrate::was_only_listed;
use crate::analysis::symptoms::Symptom;
use crate::object::{Cluster, Key, Kind, Map, Time};
use crate::store::Change;

/// Some namespaces, and the objects that are in none. The default has everything.
#[derive(Clone, Default)]
pub(super) struct Focus {
    namespaces: Vec<String>,
    /// The controller manager is never taken to have stopped if it writes this often.
    longest_pause: Duration,
    start: Option<Time>,
    /// When the controllers of each cluster were last seen to write, in any namespace.
    last_write: Map<Cluster, Time>,
    has_seen_silence: bool,
}

impl Focus {
    pub fn on(namespaces: &[String], tolerance: Duration) -> Self {
        Self { namespaces: namespaces.to_vec(), longest_pause: tolerance / 2, ..Self::default() }
    }

    /// Takes in a recorded change.
    pub fn see(&mut self, change: &Change, now: Time, reactions: &Reactions) {
        if self.namespaces.is_empty() || self.has_seen_silence {
            return;
        }
        let start = *self.start.get_or_insert(now);
        let last_write = self.last_write.entry(change.key().cluster()).or_insert(start);
        let pause = now.since(*last_write);
        self.has_seen_silence = pause > self.longest_pause;
        // Telling whose a write is takes time, and most follow another closely.
        if pause > self.longest_pause / 8 && !was_only_listed(change, start) && reactions.is_by_controller(change) {
            *last_write = now;
        }
    }

    /// Whether `symptom` is told of here, and may be a wait for a controller that is seen to be late only elsewhere.
    pub fn cannot_explain(&self, Symptom { spell, diagnosis, others_affected, .. }: &Symptom, end: Time) -> bool {
        let may_have_stopped =
            self.has_seen_silence || self.last_write.values().any(|last| end.since(*last) > self.longest_pause);
        let is_elsewhere = |key: &Key| !key.namespace().is_empty() && !self.is_about(key);
        let leads_elsewhere = diagnosis.chain.iter().any(|link| is_elsewhere(link.fact.object()));
        others_affected.iter().chain([&spell.key]).any(|key| self.is_about(key))
            && diagnosis.cause().is_none()
            && !diagnosis.is_harmless()
            && (leads_elsewhere || (diagnosis.chain.is_empty() && may_have_stopped))
    }

    /// Whether `key` is in one of the namespaces, or is one.
    fn is_about(&self, key: &Key) -> bool {
        let namespace = if key.kind() == Kind::NAMESPACE { key.name() } else { key.namespace() };
        self.namespaces.is_empty() || self.namespaces.iter().any(|own| own == namespace)
    }
}
