//! What a DaemonSet does next: first it gives each node the pods that it should have, and only then it updates.

use std::time::Duration;

use super::backoff::{self, Backoffs};
use super::{Daemons, Fit, Host};
use crate::api::Write;
use crate::engine::ApiEvent;
use crate::object::views::{IntOrString, Phase, Pod, RollingUpdate};
use crate::object::{Time, Typed};
use crate::reconcilers::features::Feature;

/// The most pods that one pass creates or deletes.
const BURST: usize = 250;

#[derive(Default)]
pub(super) struct Step {
    pub writes: Vec<Write>,
    pub events: Vec<ApiEvent>,
    /// When a back-off ends.
    pub again: Option<Time>,
    /// How long the real controller may wait before these writes.
    pub delay: Duration,
}

fn delete(pod: Typed<'_, Pod>) -> Write {
    Write::delete(pod.object())
}

impl<'a> Host<'a> {
    fn staying(&self) -> impl Iterator<Item = Typed<'a, Pod>> {
        self.pods.iter().copied().filter(|pod| !pod.meta().is_terminating())
    }
}

impl<'a> Daemons<'a> {
    pub(super) fn next_step(&self, backoffs: &Backoffs) -> Step {
        let mut step = Step::default();
        for (node, host) in &self.hosts {
            match host.fit {
                _ if step.writes.len() >= BURST => break,
                Fit::Unfit => step.writes.extend(host.staying().map(delete)),
                // A pod that was bound is left to `pod-gc`.
                Fit::Gone => step.writes.extend(host.staying().filter(|pod| pod.spec.node_name.is_empty()).map(delete)),
                Fit::Wanted | Fit::Tolerated => {
                    self.remove_finished(host, backoffs.end(self.set.key(), node), &mut step);
                    step.writes.extend(self.keep_one(node, host));
                }
            }
        }
        if step.writes.is_empty() && self.set.spec.update_strategy.is_rolling() {
            step.writes = if self.surges() { self.surge() } else { self.replace() };
            step.writes.truncate(BURST);
        }
        step
    }

    fn remove_finished(&self, host: &Host<'_>, backoff_end: Option<Time>, step: &mut Step) {
        for pod in host.staying().filter(|pod| pod.is_finished()) {
            let (set, place) = (self.set.object(), format!("{} on node {}", pod.key().path(), pod.spec.node_name));
            match (pod.status.phase, backoff_end.filter(|end| *end > self.now)) {
                (Phase::Failed, Some(end)) => step.again = Some(step.again.map_or(end, |again| again.min(end))),
                (Phase::Failed, None) => {
                    // The real back-off may have grown before the trace began.
                    step.delay = 2 * backoff::LONGEST;
                    step.writes.push(delete(pod));
                    let message = format!("Found failed daemon pod {place}, will try to kill it");
                    step.events.push(ApiEvent::warning(set, "FailedDaemonPod", message));
                }
                (Phase::Succeeded, _) if !self.features.may_lack(Feature::SucceededPodsReplaced) => {
                    step.writes.push(delete(pod));
                    let message = format!("Found succeeded daemon pod {place}, will try to delete it");
                    step.events.push(ApiEvent::normal(set, "SucceededDaemonPod", message));
                }
                _ => {}
            }
        }
    }

    /// Leaves a node with one pod or, during a surge, with an old one that serves and a new one that does not yet.
    fn keep_one(&self, node: &str, host: &Host<'a>) -> Vec<Write> {
        let running: Vec<_> = host.staying().filter(|pod| !pod.is_finished()).collect();
        // Without a surge, the last pod has to be gone first: it may hold a port of the host.
        let is_vacant = if self.surges() { running.is_empty() } else { host.pods.is_empty() };
        if is_vacant && host.fit == Fit::Wanted {
            return vec![self.create_pod(node)];
        }
        if !self.surges() {
            return running.into_iter().skip(1).map(delete).collect();
        }
        let (new, old): (Vec<_>, Vec<_>) = running.into_iter().partition(|pod| self.is_updated(*pod));
        let is_relieved =
            new.first().zip(old.first()).is_some_and(|(new, old)| self.is_available(new) || !old.is_ready());
        new.into_iter().skip(1).chain(old.into_iter().skip(usize::from(!is_relieved))).map(delete).collect()
    }

    /// Deletes old pods, as long as no more than `maxUnavailable` nodes are without a pod that serves.
    fn replace(&self) -> Vec<Write> {
        let serving = |host: &Host<'a>| self.only_pod(host).filter(|pod| self.is_available(pod));
        let unavailable = self.hosts.values().filter(|host| serving(host).is_none()).count();
        let room = self.limit(|rolling| &rolling.max_unavailable).max(1).saturating_sub(unavailable);
        let old = self.hosts.values().filter_map(|host| self.only_pod(host)).filter(|pod| !self.is_updated(*pod));
        let (up, down): (Vec<_>, Vec<_>) = old.partition(|pod| self.is_available(pod));
        down.into_iter().chain(up.into_iter().take(room)).map(delete).collect()
    }

    /// Starts new pods beside old ones, on at most `maxSurge` nodes where the old one serves.
    fn surge(&self) -> Vec<Write> {
        let surging = self.hosts.values().filter(|host| host.staying().count() > 1).count();
        let mut room = self.limit(|rolling| &rolling.max_surge).saturating_sub(surging);
        let serves = |host: &&Host<'_>| host.staying().next().is_some_and(|pod| self.is_available(&pod));
        let mut spare = self.hosts.values().filter(serves).count().saturating_sub(self.desired());
        let take_one = |count: &mut usize| count.checked_sub(1).map(|left| *count = left).is_some();

        let mut writes = Vec::new();
        for (node, host) in &self.hosts {
            let Some(old) = self.only_pod(host).filter(|pod| !self.is_updated(*pod)) else { continue };
            let is_down = !self.is_available(&old);
            match host.fit {
                Fit::Wanted if is_down || take_one(&mut room) => writes.push(self.create_pod(node)),
                Fit::Tolerated if self.features.may_lack(Feature::SurgeLeavesTaintedNodes) => {}
                Fit::Tolerated if is_down || take_one(&mut spare) => writes.push(delete(old)),
                _ => {}
            }
        }
        writes
    }

    fn only_pod(&self, host: &Host<'a>) -> Option<Typed<'a, Pod>> {
        let mut pods = host.staying();
        pods.next().filter(|_| pods.next().is_none())
    }

    fn surges(&self) -> bool {
        let strategy = &self.set.spec.update_strategy;
        let surge = strategy.rolling_update.as_ref().and_then(|rolling| rolling.max_surge.as_ref());
        strategy.is_rolling() && surge.and_then(|surge| surge.scaled(1, true)).is_some_and(|surge| surge > 0)
    }

    /// A percentage is of the nodes that should have a pod, and rounds up.
    fn limit(&self, field: fn(&RollingUpdate) -> &Option<IntOrString>) -> usize {
        let limit = self.set.spec.update_strategy.rolling_update.as_ref().and_then(|rolling| field(rolling).as_ref());
        limit.and_then(|limit| limit.scaled(self.desired() as i64, true)?.try_into().ok()).unwrap_or(0)
    }
}
