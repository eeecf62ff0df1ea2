//! Whether the real scheduler was at work. It may pick any node, so it has no shadow: all that it owes a pod of its
//! own is to bind it, or to say why it cannot.

use std::time::Duration;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::lateness::Overdue;
use super::notice::LateWrite;
use super::reactions::Reactions;
use super::{Detail, Notice};
use crate::analysis::narrate::was_only_listed;
use crate::api::Write;
use crate::engine::Spec;
use crate::object::views::{Condition, Phase, Pod, nullable};
use crate::object::{Cluster, Key, Kind, Map, Object, Shared, Text, Time};
use crate::store::{Change, Store};
use crate::trace::{Event, Fact};

pub(super) const SCHEDULER: &str = "scheduler";

#[derive(Clone)]
pub(super) struct Scheduling {
    tolerance: Duration,
    start: Option<Time>,
    clusters: Map<Cluster, Scheduler>,
    pub reactions: Reactions,
}

#[derive(Clone, Default)]
struct Scheduler {
    waiting: Map<Key, Wait>,
    last_write: Time,
    found: Vec<Overdue>,
    seen: Seen,
}

#[derive(Clone)]
struct Wait {
    since: Time,
    cause: Change,
    was_listed: bool,
    /// Whether the scheduler wrote nothing for longer than the tolerance meanwhile. A busy one is not to blame.
    has_met_silence: bool,
}

/// What the trace has shown of pods. An audit policy may leave out either of the scheduler's two writes.
#[derive(Clone, Default)]
struct Seen {
    audit_entry: bool,
    binding: bool,
    status_write: bool,
    scheduled_pod: bool,
    news: bool,
}

impl Seen {
    fn shows_scheduler(&self) -> bool {
        if self.audit_entry { self.binding && self.status_write } else { self.scheduled_pod && self.news }
    }
}

impl Scheduling {
    pub fn new(tolerance: Duration) -> Self {
        let mut reactions = Reactions::new(tolerance);
        reactions.follow(&Spec::new(SCHEDULER));
        Self { tolerance, start: None, clusters: Map::default(), reactions }
    }

    /// Takes in a recorded event.
    pub fn see(&mut self, event: &Event, changes: &[Change], store: &Store) {
        let start = *self.start.get_or_insert(event.time);
        match &event.fact {
            Fact::Gap(_) => self.clusters.values_mut().for_each(|it| it.waiting.retain(|key, _| store.knows(key))),
            Fact::Unknown(key) => drop(self.clusters.get_mut(&key.cluster()).map(|it| it.waiting.swap_remove(key))),
            _ => {}
        }
        for change in changes.iter().filter(|change| change.key().kind() == Kind::POD) {
            self.see_pod(event, change, was_only_listed(change, start), store);
        }
    }

    fn see_pod(&mut self, event: &Event, change: &Change, was_listed: bool, store: &Store) {
        let (key, object) = (change.key(), change.object());
        let scheduler = self.clusters.entry(key.cluster()).or_default();
        let seen = &mut scheduler.seen;
        seen.audit_entry |= event.request.is_some();
        seen.status_write |= event.request.as_ref().map_or(!was_listed, |request| request.subresource == "status");
        seen.news |= !was_listed;

        let Ok(pod) = object.view::<Pod>() else { return };
        let is_bound = !pod.spec.node_name.is_empty();
        seen.scheduled_pod |= is_bound && pod.status.conditions.holds("PodScheduled");
        let was_bound = change.before().is_none_or(|it| it.view::<Pod>().is_ok_and(|it| !it.spec.node_name.is_empty()));
        if (is_bound && was_bound && !scheduler.waiting.contains_key(key)) || !is_for_default_scheduler(object) {
            return;
        }
        if change.after().is_some_and(|pod| is_waiting(pod, store)) {
            let wait = Wait { since: event.time, cause: change.clone(), was_listed, has_met_silence: false };
            scheduler.waiting.entry(key.clone()).or_insert(wait);
            return;
        }

        // If a kubelet has written too, the trace lacks the binding, and only the condition tells its time.
        let is_late_news = pod.status.start_time.is_some() || change.after().is_none();
        let answer = answer(pod);
        let time = answer
            .and_then(|it| it.last_transition_time)
            .filter(|_| is_late_news)
            .unwrap_or(event.time)
            .min(event.time);
        seen.binding |= is_bound && !is_late_news;
        if !was_bound && (is_bound || answer.is_some()) && change.after().is_some() {
            scheduler.end_silence(time, self.tolerance);
        }
        let Some(mut wait) = scheduler.waiting.swap_remove(key) else { return };
        if is_bound || answer.is_some() {
            self.reactions.answered(SCHEDULER, time.since(wait.since));
        }
        wait.has_met_silence |= time.since(wait.since.max(scheduler.last_write)) > self.tolerance;
        scheduler.found.extend(wait.overdue(Some(time), time));
    }

    /// The waits that were too long, and how many more there were in traces that may only lack the scheduler's writes.
    pub fn finish(&mut self, end: Time) -> (Vec<Overdue>, usize) {
        let (mut found, mut doubtful) = (Vec::new(), 0);
        for scheduler in self.clusters.values_mut() {
            scheduler.end_silence(end, self.tolerance);
            scheduler.found.extend(scheduler.waiting.values().filter_map(|wait| wait.overdue(None, end)));
            if scheduler.seen.shows_scheduler() {
                found.append(&mut scheduler.found);
            }
            doubtful += scheduler.found.len();
        }
        (found, doubtful)
    }

    pub fn shows_scheduler(&self) -> bool {
        self.clusters.values().any(|scheduler| scheduler.seen.shows_scheduler())
    }
}

impl Scheduler {
    fn end_silence(&mut self, now: Time, tolerance: Duration) {
        if now.since(self.last_write) > tolerance {
            self.waiting.values_mut().for_each(|wait| wait.has_met_silence |= now.since(wait.since) > tolerance);
        }
        self.last_write = self.last_write.max(now);
    }
}

impl Wait {
    fn overdue(&self, until: Option<Time>, now: Time) -> Option<Overdue> {
        let pod = self.has_met_silence.then(|| self.cause.object())?;
        let late = LateWrite {
            reconciler: SCHEDULER,
            key: pod.key().clone(),
            writes: vec![Write::bind(pod.key(), "")],
            due: self.since,
            waited: now.since(self.since),
            woken_by: (!self.was_listed).then(|| self.cause.clone()),
            is_contradiction: false,
            assumptions: Vec::new(),
        };
        let notice = Notice { until, ..Notice::new(pod, self.since, Detail::Stalled(late)) };
        // The removal of a scheduling gate leaves no timestamp.
        Some(Overdue { notice, is_dated: self.cause.before().is_none() })
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Queued {
    spec: Shared<QueuedSpec>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct QueuedSpec {
    scheduler_name: Text,
    #[serde(deserialize_with = "nullable")]
    scheduling_gates: Vec<IgnoredAny>,
    #[serde(deserialize_with = "nullable")]
    resource_claims: Vec<IgnoredAny>,
}

fn is_for_default_scheduler(pod: &Object) -> bool {
    pod.view::<Queued>().is_ok_and(|pod| pod.spec.scheduler_name == "default-scheduler")
}

/// What the scheduler has said of `pod`.
fn answer(pod: &Pod) -> Option<&Condition> {
    pod.status.conditions.get("PodScheduled").filter(|condition| condition.reason != "SchedulingGated")
}

/// The scheduler says nothing while it waits for a volume or a device to be provided.
fn is_waiting(object: &Object, store: &Store) -> bool {
    let (Ok(pod), Ok(Queued { spec })) = (object.typed::<Pod>(), object.view()) else { return false };
    let is_bound = |claim: &str| {
        let claim = store.get(&object.key().sibling(Kind::PERSISTENT_VOLUME_CLAIM, claim));
        claim.and_then(|it| it.value_at("/status/phase")).is_some_and(|it| it == "Bound")
    };
    pod.spec.node_name.is_empty()
        && pod.is_active()
        && pod.status.phase == Phase::Pending
        && answer(&pod).is_none()
        && spec.scheduling_gates.is_empty()
        && spec.resource_claims.is_empty()
        && pod.spec.claim_volumes.iter().all(|volume| volume.named_claim().is_some_and(is_bound))
}
