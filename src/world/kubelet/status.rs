//! Editing the status of a pod. A kubelet keeps nothing else: each step follows from the status that the last one left.

use serde_json::{Value, json};

use super::behaviour::Exit;
use super::images;
use super::spec::{KubeletPod, Role, containers_of};
use crate::api::Write;
use crate::kinds::KubeletStatus;
use crate::object::tree::Tree;
use crate::object::views::{Condition, Container, Pod};
use crate::object::{Object, Time};

const INIT_STATUSES: &str = "/status/initContainerStatuses";
const MAIN_STATUSES: &str = "/status/containerStatuses";

/// As [`Write::change_status`], with only as much of the pod as the functions here look at.
pub(super) fn write(pod: &Object, change: impl FnOnce(&mut Value)) -> Write {
    let has_gates = !pod.view::<KubeletPod>().is_ok_and(|pod| pod.spec.readiness_gates.is_empty());
    let paths = ["/status"].into_iter().chain(has_gates.then_some("/spec/readinessGates"));
    let mut tree = Value::from_fields(paths.map(|path| (path, pod.value_at(path).unwrap_or_default())));
    change(&mut tree);
    Write::set_status(pod, KubeletStatus::of(tree))
}

/// Gives each container a status, unless it has one.
pub(super) fn list_containers(tree: &mut Value, pod: &Pod) {
    let reason = if pod.spec.init_containers.is_empty() { "ContainerCreating" } else { "PodInitializing" };
    for container in containers_of(pod) {
        if status_of(tree, &container.name).is_none() {
            let Container { name, image, .. } = container;
            let mut status = json!({"name": name, "image": image, "imageID": "", "restartCount": 0});
            set_waiting(&mut status, reason, "");
            tree.push(if Role::of(pod, container) == Role::Main { MAIN_STATUSES } else { INIT_STATUSES }, status);
        }
    }
}

pub(super) fn status_of<'a>(tree: &'a mut Value, container: &str) -> Option<&'a mut Value> {
    let is_own = |status: &Value| status.text("/name") == container;
    let list = if tree.items(INIT_STATUSES).iter().any(is_own) { INIT_STATUSES } else { MAIN_STATUSES };
    tree.items_mut(list).iter_mut().find(|status| is_own(status))
}

pub(super) fn set_waiting(status: &mut Value, reason: &str, message: &str) {
    set_state(status, json!({"waiting": {"reason": reason}}), false);
    status.set("/state/waiting/message", Some(message).filter(|message| !message.is_empty()));
}

pub(super) fn set_running(status: &mut Value, image: &str, pod_uid: &str, is_ready: bool, now: Time) {
    set_state(status, json!({"running": {"startedAt": now.whole_seconds()}}), is_ready);
    let has_run = !status.at("/lastState/terminated").is_null();
    let restarts = status["restartCount"].as_i64().unwrap_or(0) + i64::from(has_run);
    let id = images::digest(&format!("{pod_uid}/{}/{restarts}", status.text("/name")));
    status.set("/restartCount", restarts);
    status.set("/containerID", format!("containerd://{id}"));
    // A real kubelet's `imageID` stays, as the sign that the container came from a trace.
    if [String::new(), images::id(status.text("/image"))].iter().any(|own| own == status.text("/imageID")) {
        status.set("/image", image);
        status.set("/imageID", images::id(image));
    }
}

/// An init container counts as ready once it has succeeded.
pub(super) fn set_terminated(status: &mut Value, role: Role, exit: &Exit, now: Time) {
    let mut terminated = json!({"exitCode": exit.code, "reason": exit.reason(), "finishedAt": now.whole_seconds()});
    terminated.set("/startedAt", status.at("/state/running/startedAt").clone());
    terminated.set("/containerID", status["containerID"].clone());
    set_state(status, json!({"terminated": terminated}), role == Role::Init && exit.code == 0);
}

fn set_state(status: &mut Value, state: Value, is_ready: bool) {
    if !status.at("/state/terminated").is_null() {
        status.set("/lastState", status["state"].clone());
    }
    status.set("/started", !state["running"].is_null());
    status.set("/state", state);
    status.set("/ready", is_ready);
}

/// Reports the outcome of the readiness probes.
pub(crate) fn set_readiness(tree: &mut Value, ready: bool, now: Time) {
    tree.items_mut(MAIN_STATUSES).iter_mut().for_each(|status| status.set("/ready", ready));
    for condition in ["ContainersReady", "Ready"] {
        Condition::new(condition, ready, now).set_on_pod(tree);
    }
}

/// Ends the running container of this name, or else all that run but the sidecars. Returns whether there was any.
pub(crate) fn end_containers(tree: &mut Value, pod: &Pod, name: Option<&str>, exit: &Exit, now: Time) -> bool {
    let mut was_running = false;
    for container in containers_of(pod) {
        let role = Role::of(pod, container);
        let is_meant = name.map_or(role != Role::Sidecar, |name| name == container.name);
        if let Some(status) = status_of(tree, &container.name).filter(|status| is_meant && is_running(status)) {
            set_terminated(status, role, exit, now);
            was_running = true;
        }
    }
    summarize(tree, pod, now);
    was_running
}

/// Ends the pod for good. Its running containers exit with `code`.
pub(super) fn finish(tree: &mut Value, pod: &Pod, code: i32, now: Time) {
    list_containers(tree, pod);
    for container in containers_of(pod) {
        let Some(status) = status_of(tree, &container.name) else { continue };
        if is_running(status) {
            set_terminated(status, Role::of(pod, container), &Exit::with_code(code), now);
        } else if status.at("/state/terminated").is_null() {
            let never_ran = json!({"terminated": {"exitCode": Exit::KILLED, "reason": "ContainerStatusUnknown"}});
            let last = status.remove("/lastState");
            set_state(status, if last["terminated"].is_null() { never_ran } else { last }, false);
        }
    }
    let has_succeeded = tree.items(MAIN_STATUSES).iter().all(|status| exit_code(status) == Some(0));
    report(tree, pod, if has_succeeded { "Succeeded" } else { "Failed" }, now);
}

/// Makes the phase and the conditions follow the containers' states.
pub(super) fn summarize(tree: &mut Value, pod: &Pod, now: Time) {
    let final_code =
        |role: Role, status: &Value| exit_code(status).filter(|code| !role.restarts(&pod.spec.restart_policy, *code));
    let init_has_failed = (pod.spec.init_containers.iter().zip(tree.items(INIT_STATUSES)))
        .any(|(init, status)| final_code(Role::of(pod, init), status).is_some_and(|code| code != 0));
    let mains = tree.items(MAIN_STATUSES);
    let phase = match mains.iter().map(|status| final_code(Role::Main, status)).collect::<Option<Vec<_>>>() {
        _ if init_has_failed => "Failed",
        Some(codes) if codes.iter().all(|code| *code == 0) => "Succeeded",
        Some(_) => "Failed",
        None if mains.iter().all(has_started) => "Running",
        None => "Pending",
    };
    if matches!(phase, "Succeeded" | "Failed") {
        for sidecar in tree.items_mut(INIT_STATUSES).iter_mut().filter(|status| is_running(status)) {
            set_terminated(sidecar, Role::Sidecar, &Exit::with_code(0), now);
        }
    }
    report(tree, pod, phase, now);
}

fn report(tree: &mut Value, pod: &Pod, phase: &str, now: Time) {
    let inits = || pod.spec.init_containers.iter().zip(tree.items(INIT_STATUSES));
    let is_done = |(init, status): &(&Container, &Value)| {
        if init.is_sidecar() { has_started(status) } else { exit_code(status) == Some(0) }
    };
    let incomplete = names(inits().filter(|init| !is_done(init)).map(|(_, status)| status));
    let serving =
        inits().filter(|(init, _)| init.is_sidecar()).map(|(_, status)| status).chain(tree.items(MAIN_STATUSES));
    let unready = names(serving.filter(|status| status["ready"] != true));

    let condition = |r#type, failure: Option<(&str, String)>| match failure {
        Some((reason, message)) => Condition::new(r#type, false, now).because(reason, &message),
        None => Condition::new(r#type, true, now),
    };
    let uninitialized =
        incomplete.map(|names| ("ContainersNotInitialized", format!("containers with incomplete status: {names}")));
    let unready = match phase {
        "Succeeded" => Some(("PodCompleted", String::new())),
        "Failed" => Some(("PodFailed", String::new())),
        _ => unready.map(|names| ("ContainersNotReady", format!("containers with unready status: {names}"))),
    };
    let has_sandbox = matches!(phase, "Pending" | "Running") && !tree.text("/status/podIP").is_empty();
    let conditions = [
        condition("Initialized", uninitialized),
        condition("ContainersReady", unready.clone()),
        condition("Ready", unready.or_else(|| Some(("ReadinessGatesNotReady", closed_gates(tree)?)))),
        Condition::new("PodReadyToStartContainers", has_sandbox, now),
    ];
    conditions.into_iter().for_each(|condition| condition.set_on_pod(tree));
    tree.set("/status/phase", phase);
}

fn closed_gates(tree: &Value) -> Option<String> {
    let why = |gate: &Value| {
        let name = gate.text("/conditionType");
        match tree.items("/status/conditions").iter().find(|condition| condition["type"] == name) {
            None => Some(format!("corresponding condition of pod readiness gate {name:?} does not exist.")),
            Some(condition) if condition["status"] == "True" => None,
            Some(condition) => Some(format!(
                "the status of pod readiness gate {name:?} is not \"True\", but {}",
                condition.text("/status")
            )),
        }
    };
    let reasons: Vec<String> = tree.items("/spec/readinessGates").iter().filter_map(why).collect();
    (!reasons.is_empty()).then(|| reasons.join(", "))
}

/// `[app proxy]`, if there is any.
fn names<'a>(statuses: impl Iterator<Item = &'a Value>) -> Option<String> {
    let names: Vec<&str> = statuses.map(|status| status.text("/name")).collect();
    (!names.is_empty()).then(|| format!("[{}]", names.join(" ")))
}

fn is_running(status: &Value) -> bool {
    !status.at("/state/running").is_null()
}

fn has_started(status: &Value) -> bool {
    status.at("/state/waiting").is_null() || !status.at("/lastState/terminated").is_null()
}

fn exit_code(status: &Value) -> Option<i32> {
    status.at("/state/terminated/exitCode").as_i64()?.try_into().ok()
}
