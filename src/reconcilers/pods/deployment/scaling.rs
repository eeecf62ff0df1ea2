//! Following a change of a Deployment's `replicas`, also in the middle of a rollout.

use std::cmp::Reverse;

use serde_json::json;

use super::revisions::{DESIRED_REPLICAS, MAX_REPLICAS, annotated};
use super::{Rollout, Set};
use crate::api::Write;
use crate::object::Labels;
use crate::object::views::ReplicaSet;

impl<'a> Rollout<'a> {
    /// Whether a set with pods was sized for another number of replicas.
    pub(super) fn is_being_scaled(&self) -> bool {
        self.active()
            .any(|set| annotated(set, DESIRED_REPLICAS).is_some_and(|desired| desired != self.deployment.replicas()))
    }

    pub(super) fn rescale(&self) -> Vec<Write> {
        let wanted = self.deployment.replicas();
        let is_saturated = |new: Set<'_>| {
            [Some(new.replicas()), Some(new.status.available_replicas), annotated(new, DESIRED_REPLICAS)]
                == [Some(wanted); 3]
        };
        if self.active().count() <= 1 {
            self.resize_all(self.active().next().or(self.sets().last()).map(|set| (set, wanted)))
        } else if self.new.is_some_and(is_saturated) {
            self.resize_all(self.old.iter().map(|set| (*set, 0)))
        } else if self.deployment.recreates() {
            Vec::new()
        } else {
            self.proportional_sizes().into_iter().filter_map(|(set, size)| self.resize(set, size)).collect()
        }
    }

    /// Resizes the sets whose size differs.
    pub(super) fn resize_all<'s>(&self, sizes: impl IntoIterator<Item = (Set<'s>, i64)>) -> Vec<Write> {
        sizes
            .into_iter()
            .filter(|(set, size)| set.replicas() != *size)
            .filter_map(|(set, size)| self.resize(set, size))
            .collect()
    }

    /// Notes what a set's size was chosen for, so that a later change can keep the proportion.
    pub(super) fn with_size_annotations(&self, mut annotations: Labels) -> Labels {
        annotations.insert(DESIRED_REPLICAS, &self.deployment.replicas().to_string());
        annotations.insert(MAX_REPLICAS, &self.most_pods().to_string());
        annotations
    }

    fn active(&self) -> impl Iterator<Item = Set<'a>> {
        self.sets().filter(|set| set.replicas() > 0)
    }

    fn most_pods(&self) -> i64 {
        self.deployment.replicas() + self.deployment.max_surge()
    }

    fn resize(&self, set: Set<'_>, size: i64) -> Option<Write> {
        let current = set.object().annotations().ok()?;
        let annotations = self.with_size_annotations(current.clone());
        (size != set.replicas() || annotations != *current).then(|| {
            Write::edit(set.object(), [("/spec/replicas", json!(size)), ("/metadata/annotations", json!(annotations))])
        })
    }

    /// Spreads the change over the active sets by their size, so that scaling neither speeds up
    /// nor undoes the rollout. The largest takes what rounding leaves over.
    fn proportional_sizes(&self) -> Vec<(Set<'a>, i64)> {
        let target = if self.deployment.replicas() == 0 { 0 } else { self.most_pods() };
        let mut left = target - self.total(ReplicaSet::replicas);
        let grows = left > 0;

        // Of equal sets the newer grows first, and the older shrinks first.
        let mut sets: Vec<Set<'a>> = self.active().collect();
        sets.sort_by_key(|set| set.meta().created);
        if grows {
            sets.reverse();
        }
        sets.sort_by_key(|set| Reverse(set.replicas()));

        let mut sizes = Vec::new();
        for set in sets {
            let sized_for =
                annotated(set, MAX_REPLICAS).filter(|most| *most > 0).unwrap_or(self.deployment.status.replicas);
            let fair = (set.replicas() as f64 * target as f64 / sized_for as f64).round() as i32;
            let change = match i64::from(fair) - set.replicas() {
                _ if left == 0 || (sized_for == 0 && target > 0) => 0,
                change if grows => change.min(left),
                change => change.max(left),
            };
            left -= change;
            sizes.push((set, set.replicas() + change));
        }
        if let Some((_, largest)) = sizes.first_mut() {
            *largest = (*largest + left).max(0);
        }
        sizes
    }
}
