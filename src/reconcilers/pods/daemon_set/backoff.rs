//! Replacing failed pods ever more slowly, since a kubelet that rejects one will reject the next.

use std::time::Duration;

use super::KIND;
use crate::object::views::{Phase, Pod};
use crate::object::{Key, Kind, Map, Object, Text, Time};
use crate::store::Change;

const FIRST: Duration = Duration::from_secs(1);
pub(super) const LONGEST: Duration = Duration::from_secs(15 * 60);

/// For each set and node, when a failed pod was last deleted, and how long the next has to wait.
#[derive(Clone, Default)]
pub(super) struct Backoffs(Map<Key, Map<Text, (Time, Duration)>>);

impl Backoffs {
    pub fn observe(&mut self, change: &Change, now: Time) {
        match change.key().kind() {
            // A new spec may be the cure.
            Kind::DAEMON_SET if change.alters(|set| set.meta().generation) => drop(self.0.swap_remove(change.key())),
            Kind::POD if change.after().is_none_or(|pod| pod.meta().is_terminating()) => {
                if let Some((set, node)) = change.before().and_then(failed_daemon) {
                    let nodes = self.0.entry(set).or_default();
                    let recent = nodes.get(node).filter(|(last, _)| now.since(*last) <= 2 * LONGEST);
                    let pause = recent.map_or(FIRST, |(_, pause)| LONGEST.min(2 * *pause));
                    nodes.insert(node.clone(), (now, pause));
                }
            }
            _ => {}
        }
    }

    /// When the failed pod of `set` on `node` may be deleted.
    pub fn end(&self, set: &Key, node: &str) -> Option<Time> {
        let (last, pause) = self.0.get(set)?.get(node)?;
        Some(*last + *pause)
    }
}

/// The set and the node of a pod that has failed and is not being deleted.
fn failed_daemon(pod: &Object) -> Option<(Key, &Text)> {
    let view = pod.view::<Pod>().ok().filter(|it| it.status.phase == Phase::Failed && !pod.meta().is_terminating())?;
    let set = pod.meta().controller()?.key(pod.key());
    KIND.contains(&set.kind()).then_some((set, &view.spec.node_name))
}
