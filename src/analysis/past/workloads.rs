//! What became of one workload's pods.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::Edit;
use crate::object::views::{Phase, Pod};
use crate::object::{Kind, Object, Text, Time};
use crate::store::Change;

/// How many good pods, deletions and refusals of one workload are kept.
const REMEMBERED: usize = 8;

/// A container that crashes sooner than this has not shown that it works.
const MIN_RUN_BEFORE_CRASH: Duration = Duration::from_secs(60);

/// Memory fills slowly. This is how long a container must run for the kubelet to forget its crashes.
const MIN_RUN_BEFORE_OOM: Duration = Duration::from_secs(600);

/// How long a kubelet may take to report that a container has started.
const REPORTING_DELAY: Duration = Duration::from_secs(5);

#[derive(Clone, Default)]
pub(in crate::analysis) struct Workload {
    /// In the order of their start.
    good_pods: VecDeque<GoodPod>,
    /// The deletions of its pods.
    pub deletions: VecDeque<Arc<Edit>>,
    pub refusals: VecDeque<Refusals>,
}

/// A pod that worked: it turned ready and stayed so or, if it is a Job's, it succeeded.
#[derive(Clone)]
pub(in crate::analysis) struct GoodPod {
    pub pod: Object,
    /// When it read its configuration.
    pub started: Time,
    /// How long it took from then to work.
    pub startup: Duration,
    /// When it was seen to begin working, unless that was before the trace.
    ready: Option<Time>,
}

/// A series of refusals to create a workload's pods.
#[derive(Clone)]
pub(in crate::analysis) struct Refusals {
    pub message: Text,
    pub first: Time,
    pub last: Time,
    /// Whether a pod has been created since.
    pub is_over: bool,
}

impl Workload {
    /// The good pod that started last before `time`.
    pub fn last_good_pod(&self, time: Time) -> Option<&GoodPod> {
        self.good_pods.iter().rfind(|good| good.started <= time && good.ready.is_none_or(|ready| ready <= time))
    }

    /// The pods that are remembered, be they good or gone.
    pub(super) fn pods(&self) -> impl Iterator<Item = &Object> {
        self.good_pods.iter().map(|good| &good.pod).chain(self.deletions.iter().filter_map(|edit| edit.object()))
    }

    pub(super) fn see_pod(
        &mut self,
        change: &Change,
        edit: Option<&Arc<Edit>>,
        now: Time,
        start: Time,
        tolerance: Duration,
    ) {
        match edit {
            Some(edit) if edit.is_deletion() => keep(&mut self.deletions, edit.clone()),
            Some(edit) if edit.is_creation() => self.refusals.iter_mut().for_each(|it| it.is_over = true),
            _ => {}
        }
        let object = change.object();
        let Ok(pod) = object.view::<Pod>() else { return };
        let is_task = object.meta().controller().is_some_and(|owner| owner.kind == Kind::JOB.name());
        let works = |pod: &Pod| if is_task { pod.status.phase == Phase::Succeeded } else { pod.is_ready() };
        let worked = change.before().and_then(|before| before.view::<Pod>().ok()).is_some_and(works);
        if works(pod) && !worked {
            let is_old =
                change.before().is_none() && object.meta().created.is_some_and(|it| it < start.whole_seconds());
            let good = GoodPod::new(object, pod, (!is_old).then_some(now), start);
            let place = self.good_pods.partition_point(|other| other.started <= good.started);
            self.good_pods.insert(place, good);
            self.good_pods.drain(..self.good_pods.len().saturating_sub(REMEMBERED));
        } else if worked && !works(pod) && !object.meta().is_terminating() {
            let mut exits = pod.status.container_statuses.iter().flat_map(|it| [&it.state, &it.last_state]);
            let least = match exits.find_map(|state| state.terminated.as_ref()) {
                Some(exit) if exit.reason == "OOMKilled" => MIN_RUN_BEFORE_OOM,
                Some(_) => MIN_RUN_BEFORE_CRASH,
                None => tolerance,
            };
            let was_brief = |good: &GoodPod| good.ready.is_some_and(|ready| now.since(ready) < least);
            self.good_pods.retain(|good| good.pod.meta().uid != object.meta().uid || !was_brief(good));
        }
    }

    pub(super) fn see_refusal(&mut self, message: &str, now: Time) {
        match self.refusals.back_mut().filter(|series| !series.is_over) {
            Some(series) => series.last = now,
            None => {
                keep(&mut self.refusals, Refusals { message: message.into(), first: now, last: now, is_over: false })
            }
        }
    }
}

impl GoodPod {
    fn new(object: &Object, pod: &Pod, ready: Option<Time>, trace_start: Time) -> Self {
        let states = pod.status.container_statuses.iter().map(|status| &status.state);
        let claimed = states.filter_map(|it| it.running.as_ref().or(it.terminated.as_ref())?.started_at).min();
        let created = object.meta().created.unwrap_or_default();
        // The kubelet's clock may be wrong, but a start lies between the pod's creation and the news of it.
        let latest = ready.unwrap_or(trace_start);
        let started = claimed.unwrap_or(created).max(created).min(latest);
        let startup = ready.or(pod.ready_since()).map_or(REPORTING_DELAY, |ready| ready.since(started));
        Self { pod: object.without_views(), started, startup, ready }
    }
}

fn keep<T>(latest: &mut VecDeque<T>, item: T) {
    latest.push_back(item);
    latest.drain(..latest.len().saturating_sub(REMEMBERED));
}
