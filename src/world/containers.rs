//! What a simulated pod's containers do, and the status that reports it. All of a pod's containers behave alike.

use std::time::Duration;

use serde_json::{Value, json};

use crate::api::Write;
use crate::engine::Plan;
use crate::error::{Error, Result};
use crate::object::tree::Tree;
use crate::object::views::{Condition, Pod};
use crate::object::{Time, Typed};

/// Chooses a pod's [`Behaviour`].
pub(crate) const BEHAVIOUR_ANNOTATION: &str = "kreplay/behaviour";

/// The exit code after `SIGKILL`.
pub(super) const KILLED: i32 = 137;

const TIME_TO_CRASH: Duration = Duration::from_secs(1);
const FIRST_BACKOFF: Duration = Duration::from_secs(10);
const LONGEST_BACKOFF: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Behaviour {
    Healthy,
    NeverReady,
    Crashes,
}

impl Behaviour {
    const NAMES: [(&str, Self); 3] =
        [("healthy", Self::Healthy), ("never-ready", Self::NeverReady), ("crashes", Self::Crashes)];

    /// Without the annotation, an image with `broken` in its name never turns ready. The kubelets
    /// of the test cluster in `cluster/` have the same rule.
    pub fn of(pod: Typed<'_, Pod>) -> Result<Self> {
        let Some(name) = pod.object().annotations()?.get(BEHAVIOUR_ANNOTATION) else {
            let is_broken = pod.spec.containers.iter().any(|container| container.image.contains("broken"));
            return Ok(if is_broken { Self::NeverReady } else { Self::Healthy });
        };
        let known = Self::NAMES.iter().find(|(known, _)| *known == name).map(|(_, behaviour)| *behaviour);
        known.ok_or_else(|| Error::unknown_name("behaviour", name, Self::NAMES.map(|(name, _)| name)).at(pod.key()))
    }
}

/// Gives every container this `state`.
pub(super) fn set_state(pod: &mut Value, state: &Value) {
    if pod.items("/status/containerStatuses").is_empty() {
        let status =
            |container: &Value| json!({"name": container["name"], "image": container["image"], "restartCount": 0});
        pod.set("/status/containerStatuses", pod.items("/spec/containers").iter().map(status).collect::<Value>());
    }
    pod.items_mut("/status/containerStatuses").iter_mut().for_each(|status| status.set("/state", state.clone()));
}

pub(super) fn set_running(pod: &mut Value, now: Time) {
    set_state(pod, &json!({"running": {"startedAt": now.whole_seconds()}}));
}

/// Reports the outcome of the readiness probes.
pub(crate) fn set_readiness(pod: &mut Value, ready: bool, now: Time) {
    pod.items_mut("/status/containerStatuses").iter_mut().for_each(|status| status.set("/ready", ready));
    for condition in ["ContainersReady", "Ready"] {
        Condition::new(condition, ready, now).set_on_pod(pod);
    }
}

/// Ends the pod for good.
pub(super) fn finish(pod: &mut Value, exit_code: i32, now: Time) {
    pod.set("/status/phase", if exit_code == 0 { "Succeeded" } else { "Failed" });
    set_state(pod, &terminated(exit_code, now));
    set_readiness(pod, false, now);
}

fn terminated(exit_code: i32, now: Time) -> Value {
    let reason = if exit_code == 0 { "Completed" } else { "Error" };
    json!({"terminated": {"exitCode": exit_code, "reason": reason, "finishedAt": now.whole_seconds()}})
}

/// The next turn of a crash loop: running for a second, then waiting twice as long as the last time.
pub(super) fn crash_loop(pod: Typed<'_, Pod>, now: Time) -> Plan {
    let Some(status) = pod.status.container_statuses.first() else { return Plan::none() };
    let backoff =
        FIRST_BACKOFF.saturating_mul(2_u32.saturating_pow(status.restart_count.unsigned_abs())).min(LONGEST_BACKOFF);
    let due = match &status.state.running {
        Some(running) => running.started_at.map(|started| started + TIME_TO_CRASH),
        None => {
            status.last_state.terminated.as_ref().and_then(|crash| crash.finished_at).map(|crashed| crashed + backoff)
        }
    };
    if due.is_some_and(|due| now < due) {
        return Plan::none().again_at(due);
    }
    let turn = |tree: &mut Value| {
        let (path, value) = if status.state.running.is_none() {
            set_running(tree, now);
            ("/restartCount", json!(status.restart_count.saturating_add(1)))
        } else if tree.at("/spec/restartPolicy") == "Never" {
            return finish(tree, 1, now);
        } else {
            set_state(tree, &json!({"waiting": {"reason": "CrashLoopBackOff"}}));
            ("/lastState", terminated(1, now))
        };
        tree.items_mut("/status/containerStatuses").iter_mut().for_each(|status| status.set(path, value.clone()));
        set_readiness(tree, false, now);
    };
    Write::change_status(pod.object(), turn).into()
}
