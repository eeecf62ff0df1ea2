//! The next step of a rollout, by `RollingUpdate` or `Recreate`.

use std::time::Duration;

use super::{Rollout, Set};
use crate::api::Write;
use crate::engine::{Unknown, View};
use crate::object::views::{PODS, Pod, ReplicaSet};
use crate::store::Query;

pub(super) enum Step {
    CreateNewSet,
    Scale(Vec<Write>),
    Wait,
}

impl Rollout<'_> {
    pub(super) fn next_step(&self, view: &View<'_>) -> Result<Step, Unknown> {
        if self.deployment.recreates() {
            if let stop @ Step::Scale(_) = self.step(self.old.iter().map(|set| (*set, 0))) {
                return Ok(stop);
            }
            if self.has_old_pods(view)? {
                return Ok(Step::Wait);
            }
        }
        let Some(new) = self.new else { return Ok(Step::CreateNewSet) };
        Ok(match self.step([(new, self.room_for_new_set(new.replicas()))]) {
            Step::Wait => self.step(self.shrunk_old_sets(new)),
            grow => grow,
        })
    }

    /// How long the real controller may sleep through a step. Under `Recreate` it is woken when the last old pod is
    /// deleted, and one that has finished need never be.
    pub(super) fn idle_time(&self, view: &View<'_>) -> Duration {
        let is_waiting = self.deployment.recreates()
            && self.new.is_none_or(|new| new.replicas() == 0)
            && self.old.iter().all(|set| set.replicas() == 0);
        let mut pods = self.old.iter().flat_map(|set| view.seen(PODS, Query::OwnedBy(set.object())));
        if is_waiting && pods.any(|pod| pod.view().is_ok_and(Pod::is_finished)) {
            Duration::MAX
        } else {
            Duration::ZERO
        }
    }

    /// The size that the new set may have, given that it has `current` replicas.
    pub(super) fn room_for_new_set(&self, current: i64) -> i64 {
        let wanted = self.deployment.replicas();
        let spare = wanted + self.deployment.max_surge() - self.total(ReplicaSet::replicas);
        if self.deployment.recreates() { wanted } else { wanted.min(current + spare.max(0)) }
    }

    fn step<'a>(&self, sizes: impl IntoIterator<Item = (Set<'a>, i64)>) -> Step {
        let writes = self.resize_all(sizes);
        if writes.is_empty() { Step::Wait } else { Step::Scale(writes) }
    }

    /// Takes from the old sets, oldest first: their unavailable pods, then as many others as can be spared.
    fn shrunk_old_sets(&self, new: Set<'_>) -> Vec<(Set<'_>, i64)> {
        // A set that has just been scaled down still reports the pods that it is about to delete.
        let available = |set: &ReplicaSet| set.status.available_replicas.min(set.replicas());
        let needed = self.deployment.replicas() - self.deployment.max_unavailable();
        // New pods that are not available use up the allowance too, so that a bad release stops early.
        let mut allowance = self.total(ReplicaSet::replicas) - needed - (new.replicas() - available(&new));
        let mut spare = self.total(available) - needed;
        // The real controller shrinks nothing further until such a set has caught up, unless it is to be empty.
        let is_behind = |set: &Set<'_>| 0 < set.replicas() && set.replicas() < set.status.available_replicas;
        if allowance <= 0 || self.old.iter().any(is_behind) {
            return Vec::new();
        }
        let take = |budget: &mut i64, most: i64| {
            let taken = most.min(*budget).max(0);
            *budget -= taken;
            taken
        };
        let shrink = |&set: &Set<'_>| {
            let without_unavailable = set.replicas() - take(&mut allowance, set.replicas() - available(&set));
            without_unavailable - take(&mut spare, without_unavailable)
        };
        self.old.iter().copied().zip(self.old.iter().map(shrink)).collect()
    }

    /// Terminating pods count, which is why the sets' status is not enough.
    fn has_old_pods(&self, view: &View<'_>) -> Result<bool, Unknown> {
        for set in &self.old {
            if set.status.replicas > 0
                || view.list(PODS, Query::OwnedBy(set.object()))?.iter().any(|pod| !pod.is_finished())
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
