//! Noticing that the watch of pods broke off. Nothing in a plain watch log says so, and every controller then looks wrong.

use super::Notice;
use crate::analysis::Clock;
use crate::error::Error;
use crate::object::{Cluster, Kind, Map, Time};
use crate::store::Change;

/// The kinds that change this often only because pods do.
const FOLLOWERS: [Kind; 3] = [Kind::REPLICA_SET, Kind::ENDPOINTS, Kind::ENDPOINT_SLICE];
const MOST_CHANGES_ALONE: u64 = 30;

/// For each cluster, when a pod last changed, and how often its followers have since.
#[derive(Clone, Default)]
pub(super) struct PodWatch(Map<Cluster, (Time, u64)>);

impl PodWatch {
    pub fn see(&mut self, change: &Change, now: Time) {
        let key = change.key();
        if key.kind() == Kind::POD {
            self.0.insert(key.cluster(), (now, 0));
        } else if change.before().is_some() && FOLLOWERS.contains(&key.kind()) {
            self.0.entry(key.cluster()).and_modify(|(_, changes)| *changes += 1);
        }
    }

    /// A warning, if any of the `findings` would be false had the watch ended.
    pub fn warning(&self, findings: &[Notice], clock: &Clock) -> Option<Error> {
        let (last, changes) = findings.iter().find_map(|finding| {
            let (last, changes) = self.0.get(&finding.object.cluster())?;
            (*changes > MOST_CHANGES_ALONE && finding.until.is_none_or(|until| until > *last))
                .then_some((last, changes))
        })?;
        let warning = Error::new(format!("the watch of pods may have broken off at {}", clock.show(*last)))
            .note(format!("no pod changed after that, but ReplicaSets and endpoints did {changes} times"));
        Some(warning.help(format!("findings up to then can be trusted: cut the trace with `convert --to {last}`")))
    }
}
