//! What `kubectl get pods` shows.

use serde_json::Value;

use crate::kinds::Row;
use crate::kinds::common::columns::{NONE, age, text_or};
use crate::object::Typed;
use crate::object::tree::Tree;
use crate::object::views::{ContainerStatus, Pod, StateDetail};

pub(super) fn fill(pod: Typed<'_, Pod>, row: &mut Row<'_>) {
    let statuses = &pod.status.container_statuses;
    let ready = statuses.iter().filter(|status| status.ready && status.state.running.is_some()).count();
    let last_restart = statuses.iter().filter_map(|status| status.last_state.terminated.as_ref()?.finished_at).max();
    let restarts = match last_restart.filter(|_| pod.restarts() > 0) {
        Some(time) => format!("{} ({} ago)", pod.restarts(), age(Some(time), row.now)),
        None => pod.restarts().to_string(),
    };
    row.cell("READY", format!("{ready}/{}", pod.spec.containers.len()));
    row.cell("STATUS", pod_status(pod)).cell("RESTARTS", restarts).age();
    row.wide(|pod| {
        [
            ("IP", text_or(pod, "/status/podIP", NONE)),
            ("NODE", text_or(pod, "/spec/nodeName", NONE)),
            ("NOMINATED NODE", text_or(pod, "/status/nominatedNodeName", NONE)),
            ("READINESS GATES", readiness_gates(pod)),
        ]
    });
}

/// The one word that says most about a pod.
pub(super) fn pod_status(pod: Typed<'_, Pod>) -> String {
    let ended = |end: &StateDetail| {
        if end.reason.is_empty() { format!("ExitCode:{}", end.exit_code) } else { end.reason.to_string() }
    };
    let trouble = |status: &ContainerStatus| {
        let waiting =
            status.state.waiting.as_ref().map(|waiting| waiting.reason.to_string()).filter(|reason| !reason.is_empty());
        waiting.or_else(|| status.state.terminated.as_deref().map(ended))
    };
    let status = &pod.status;
    if pod.meta().is_terminating() && !pod.is_finished() {
        return "Terminating".into();
    }
    let is_unfinished = |init: &ContainerStatus| init.state.terminated.as_ref().is_none_or(|end| end.exit_code != 0);
    if let Some(step) = status
        .init_container_statuses
        .iter()
        .position(is_unfinished)
        .filter(|_| !status.conditions.holds("Initialized"))
    {
        let why = trouble(&status.init_container_statuses[step]).filter(|reason| reason != "PodInitializing");
        return format!("Init:{}", why.unwrap_or_else(|| format!("{step}/{}", pod.spec.init_containers.len())));
    }
    let is_running = status.container_statuses.iter().any(|status| status.ready && status.state.running.is_some());
    match status.container_statuses.iter().find_map(trouble) {
        Some(reason) if reason == "Completed" && is_running => {
            if pod.is_ready() { "Running" } else { "NotReady" }.into()
        }
        Some(reason) => reason,
        None if status.reason.is_empty() => format!("{:?}", status.phase),
        None => status.reason.to_string(),
    }
}

fn readiness_gates(pod: &Value) -> String {
    let holds = |gate: &&Value| {
        pod.items("/status/conditions")
            .iter()
            .any(|condition| condition["type"] == gate["conditionType"] && condition["status"] == "True")
    };
    match pod.items("/spec/readinessGates") {
        [] => NONE.into(),
        gates => format!("{}/{}", gates.iter().filter(holds).count(), gates.len()),
    }
}
