//! What a StatefulSet does next: first it has all its members, then it loses those too many, and only then it updates.
//!
//! That order is why an ordered rollout stays stuck after a revert: the broken pod never lets it reach the update.

use super::{Members, Version, identity, is_running_and_ready, revision_of};
use crate::api::Write;
use crate::engine::{Unknown, View};
use crate::object::Typed;
use crate::object::views::{Phase, Pod};
use crate::reconcilers::features::Feature;

/// About the most writes of one pass.
const BURST: usize = 500;

#[derive(Default)]
pub(super) struct Step {
    pub writes: Vec<Write>,
    /// Why it cannot go on without a person.
    pub obstacle: Option<String>,
}

impl From<Vec<Write>> for Step {
    fn from(writes: Vec<Write>) -> Self {
        Self { writes, obstacle: None }
    }
}

impl<'a> Members<'a> {
    pub(super) fn next_step(&self, view: &View<'a>) -> Result<Step, Unknown> {
        let mut writes = Vec::new();
        for ordinal in self.set.ordinals() {
            let pod = self.pods.get(&ordinal).copied();
            writes.extend(self.bring_up(ordinal, pod, view)?);
            if writes.len() >= BURST || (self.set.is_ordered() && !pod.is_some_and(|pod| self.is_available(pod))) {
                return Ok(writes.into());
            }
            let Some(pod) = pod.filter(|pod| pod.is_active()) else { continue };
            if let Some(claim) = self.unmounted_claim(ordinal, pod) {
                let obstacle = format!("{} was made without {claim}, and must be deleted to get it", pod.key());
                return Ok(Step { writes, obstacle: Some(obstacle) });
            }
            writes.extend(identity::restore_labels(pod, ordinal));
            writes.extend(self.apply_retention(ordinal, &self.storage(ordinal, view)?));
        }
        if self.pods.range(self.set.ordinals()).count() < self.set.replicas() {
            return Ok(writes.into());
        }
        // A pod's claims must name it as their owner before it goes.
        for (ordinal, _) in self.surplus() {
            writes.extend(self.apply_retention(ordinal, &self.storage(ordinal, view)?));
        }
        if writes.is_empty() {
            writes = self.scale_down();
        }
        if writes.is_empty() && (!self.set.is_ordered() || self.surplus().next().is_none()) {
            writes = self.roll();
        }
        Ok(writes.into())
    }

    /// What one member needs in order to run.
    fn bring_up(&self, ordinal: usize, pod: Option<Typed<'_, Pod>>, view: &View<'a>) -> Result<Vec<Write>, Unknown> {
        let Some(pod) = pod else { return self.create_member(ordinal, view) };
        Ok(match pod.status.phase {
            _ if pod.meta().is_terminating() => Vec::new(),
            Phase::Succeeded if self.features.may_lack(Feature::SucceededPodsReplaced) => Vec::new(),
            Phase::Succeeded | Phase::Failed => vec![Write::delete(pod.object())],
            Phase::Pending => self.create_missing_claims(ordinal, &self.storage(ordinal, view)?),
            Phase::Running | Phase::Unknown => Vec::new(),
        })
    }

    fn create_member(&self, ordinal: usize, view: &View<'a>) -> Result<Vec<Write>, Unknown> {
        let storage = self.storage(ordinal, view)?;
        if self.has_doomed_claim(ordinal, &storage) || view.object(&self.pod_key(ordinal))?.is_some() {
            return Ok(Vec::new());
        }
        let mut writes = self.create_missing_claims(ordinal, &storage);
        if writes.is_empty() {
            writes.push(self.create_pod(ordinal, self.version_for(ordinal)));
            writes.extend(self.apply_retention(ordinal, &storage));
        }
        Ok(writes)
    }

    fn version_for(&self, ordinal: usize) -> Version<'a> {
        let strategy = &self.set.spec.update_strategy;
        let kept = match strategy.rolling_update {
            Some(_) => strategy.partition(),
            None if strategy.is_rolling() => self.set.status.current_replicas,
            None => 0,
        };
        if ordinal - self.set.ordinals().start < kept { self.current } else { self.update }
    }

    /// The pods outside the set's ordinals, lowest first.
    fn surplus(&self) -> impl DoubleEndedIterator<Item = (usize, Typed<'a, Pod>)> {
        let wanted = self.set.ordinals();
        self.pods.range(..wanted.start).chain(self.pods.range(wanted.end..)).map(|(ordinal, pod)| (*ordinal, *pod))
    }

    fn scale_down(&self) -> Vec<Write> {
        let mut going: Vec<_> = self.surplus().rev().map(|(_, pod)| pod).collect();
        if self.set.is_ordered() {
            // The highest goes, unless that would leave a second pod down.
            let is_only_one_down = going.iter().skip(1).all(|pod| self.is_available(*pod));
            going.truncate(1);
            going.retain(|pod| is_only_one_down || self.is_available(*pod));
        }
        going.iter().filter(|pod| !pod.meta().is_terminating()).map(|pod| Write::delete(pod.object())).collect()
    }

    /// Deletes the next of the pods that have an old template, highest first.
    fn roll(&self) -> Vec<Write> {
        let (strategy, ordinals) = (&self.set.spec.update_strategy, self.set.ordinals());
        if !strategy.is_rolling() {
            return Vec::new();
        }
        let is_outdated = |pod: &&Typed<'_, Pod>| revision_of(**pod) != self.update.name && pod.is_active();
        let partition = ordinals.start.saturating_add(strategy.partition()).min(ordinals.end)..ordinals.end;

        // Only a server with the feature gate `MaxUnavailableStatefulSet` keeps this field.
        if let Some(limit) = strategy.rolling_update.as_ref().and_then(|rolling| rolling.max_unavailable.as_ref()) {
            let limit = limit.scaled(ordinals.len() as i64, false).unwrap_or(1).max(1) as usize;
            let available = self.pods.range(ordinals.clone()).filter(|(_, pod)| self.is_available(**pod)).count();
            let outdated = self.pods.range(partition).rev().map(|(_, pod)| pod).filter(is_outdated);
            let room = limit.saturating_sub(ordinals.len() - available);
            return outdated.take(room).map(|pod| Write::delete(pod.object())).collect();
        }
        let is_done = |pod: &Typed<'_, Pod>| !is_outdated(&pod) && self.is_available(*pod);
        let next = partition.rev().map(|ordinal| self.pods.get(&ordinal)).find(|pod| !pod.is_some_and(is_done));
        next.flatten().filter(is_outdated).map(|pod| Write::delete(pod.object())).into_iter().collect()
    }

    fn is_available(&self, pod: Typed<'_, Pod>) -> bool {
        is_running_and_ready(&pod)
            && !pod.meta().is_terminating()
            && pod.available_from(self.min_ready()).is_some_and(|time| time <= self.now)
    }
}
