//! What is wrong with a pod.

use std::time::Duration;

use super::pod_status;
use crate::kinds::{Sign, Trouble};
use crate::object::Typed;
use crate::object::views::{ContainerStatus, Phase, Pod, StateDetail};

/// A container's last state is kept for the pod's life. An exit this long before the pod turned unready is history.
const RECENT: Duration = Duration::from_secs(60);

const PULL_FAILURES: [&str; 5] =
    ["ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "ImageInspectError"];

pub(super) fn troubles(pod: Typed<'_, Pod>) -> Vec<Trouble> {
    if pod.is_ready() || pod.status.phase == Phase::Succeeded {
        return Vec::new();
    }
    let unready_since = pod.status.conditions.get("Ready").and_then(|ready| ready.last_transition_time);
    let statuses = || pod.view().status.init_container_statuses.iter().chain(&pod.view().status.container_statuses);
    let exit = |status: &ContainerStatus| {
        let is_recent = |exit: &&StateDetail| {
            status.state.waiting.is_some()
                || exit.finished_at.zip(unready_since).is_none_or(|(finished, unready)| finished + RECENT >= unready)
        };
        let last = || status.last_state.terminated.as_deref().filter(is_recent);
        let exit = status.state.terminated.as_deref().map_or_else(last, |exit| (exit.exit_code != 0).then_some(exit));
        exit.filter(|_| !status.ready || status.state.terminated.is_some()).cloned()
    };
    let exits: Vec<(&ContainerStatus, StateDetail)> = statuses().filter_map(|it| Some((it, exit(it)?))).collect();
    let killed = exits.iter().find(|(_, exit)| exit.reason == "OOMKilled");
    let killed =
        killed.map(|(_, it)| Sign::OutOfMemory.told("was killed for running out of memory").since(it.finished_at));

    let waiting = || statuses().filter_map(|status| status.state.waiting.as_deref());
    let is_backing_off = waiting().any(|it| it.reason == "CrashLoopBackOff");
    let images = || pod.spec.containers.iter().take(2).map(|it| it.image.as_str()).collect::<Vec<_>>().join(", ");
    let plainly = |sign: Sign| sign.told(format!("is not ready ({}, image {})", pod_status(pod), images()));
    let exited =
        exits.first().map(|(status, exit)| format!("container {} exited with code {}", status.name, exit.exit_code));

    let state = if pod.status.reason == "Evicted" {
        Sign::Evicted.told("was evicted by its kubelet").quoting(&pod.status.message)
    } else if pod.is_finished() {
        Sign::PodFailed.told("failed").quoting(exited.as_deref().unwrap_or(&pod.status.message))
    } else if let Some(unplaced) = pod.status.conditions.get("PodScheduled").filter(|it| !it.holds()) {
        let reason = unplaced.message.split(". ").next().unwrap_or_default();
        let sign = if unplaced.reason == "SchedulingGated" { Sign::Unscheduled } else { Sign::Unschedulable };
        return vec![sign.told("cannot be scheduled").quoting(reason).since(unplaced.last_transition_time)];
    } else if pod.spec.node_name.is_empty() && statuses().next().is_none() && pod.status.phase == Phase::Pending {
        Sign::Unscheduled.told("has not been scheduled, and the scheduler has not said why")
    } else if let Some(pull) = waiting().find(|it| PULL_FAILURES.contains(&it.reason.as_str())) {
        let waits = |it: &&ContainerStatus| it.state.waiting.as_ref().is_some_and(|it| it.reason == pull.reason);
        let name = statuses().find(waits).map(|status| &status.name);
        let container = pod.spec.init_containers.iter().chain(&pod.spec.containers).find(|it| Some(&it.name) == name);
        let image = container.map_or_else(images, |container| container.image.to_string());
        // The runtime's message repeats the image three times before it comes to the point.
        let point = pull.message.rsplit_once(": ").map(|(_, point)| format!(": {point}")).unwrap_or_default();
        let trouble = Sign::CannotPull.told(format!("cannot pull the image {image} ({}{point})", pull.reason));
        Trouble { message: pull.message.clone(), ..trouble }
    } else if let Some(config) = waiting().find(|it| it.reason.starts_with("CreateContainer")) {
        Sign::CannotConfigure.told("cannot start").quoting(if config.message.is_empty() {
            &config.reason
        } else {
            &config.message
        })
    } else if is_backing_off || exits.iter().any(|(status, _)| status.restart_count > 2) {
        let restarts: i64 = statuses().map(|status| i64::from(status.restart_count)).sum();
        let detail =
            format!("keeps crashing ({restarts} restart{}, image {})", if restarts == 1 { "" } else { "s" }, images());
        Sign::CrashLoop.told(detail).quoting(&exited.unwrap_or_default())
    } else if let Some(exited) = exited {
        Sign::Restarting.told("is not ready").quoting(&exited)
    } else if pod.status.phase == Phase::Pending {
        plainly(Sign::Starting)
    } else {
        plainly(Sign::Unready)
    };
    [state.since(unready_since)].into_iter().chain(killed).collect()
}
