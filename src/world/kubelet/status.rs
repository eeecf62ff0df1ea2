//! Editing the status of a pod. A kubelet keeps nothing else: each step follows from the status that the last one left.

use super::behaviour::Exit;
use super::spec::{KubeletPod, ReadinessGate, Role, containers_of};
use crate::api::Write;
use crate::error::Result;
use crate::kinds::pod_status::{Address, ContainerReport, KubeletStatus};
use crate::object::views::{Condition, Phase, Pod};
use crate::object::{Object, Text, Time, Typed};

/// The next status of a pod.
pub(crate) struct StatusEdit<'a> {
    pod: Typed<'a, Pod>,
    gates: &'a [ReadinessGate],
    now: Time,
    pub status: KubeletStatus,
}

impl<'a> StatusEdit<'a> {
    pub fn of(pod: &'a Object, now: Time) -> Result<Self> {
        let gates = &pod.view::<KubeletPod>()?.spec.readiness_gates;
        Ok(Self { pod: pod.typed()?, gates, now, status: pod.decode_member("status")? })
    }

    pub fn write(self) -> Write {
        Write::set_status(self.pod.object(), self.status)
    }

    /// Reports the outcome of the readiness probes.
    pub fn probed(mut self, is_ready: bool) -> Self {
        self.status.container_statuses.iter_mut().for_each(|container| container.ready = Some(is_ready));
        for r#type in ["ContainersReady", "Ready"] {
            self.status.conditions.set(Condition::new(r#type, is_ready, self.now));
        }
        self
    }

    /// Ends the running container of this name, or else all that run but the sidecars. `None` if there is none.
    pub fn exited(mut self, name: Option<&str>, exit: &Exit) -> Option<Self> {
        let (pod, now, mut was_running) = (self.pod.view(), self.now, false);
        for container in containers_of(pod) {
            let role = Role::of(pod, container);
            let is_meant = name.map_or(role != Role::Sidecar, |name| name == container.name);
            if let Some(report) = self.container(&container.name).filter(|it| is_meant && it.running().is_some()) {
                report.set_terminated(role, exit, now);
                was_running = true;
            }
        }
        was_running.then(|| self.summarized())
    }

    /// The kubelet of the node at `host_ip` takes the pod on.
    pub(super) fn accepted(mut self, host_ip: Option<&Text>) -> Self {
        if let Some(ip) = host_ip {
            (self.status.host_ip, self.status.host_ips) = (Some(ip.clone()), vec![Address { ip: ip.clone() }]);
        }
        self.status.start_time.get_or_insert(self.now.whole_seconds());
        self.status.conditions.set(Condition::new("PodScheduled", true, self.now));
        self.list_containers();
        self.summarized()
    }

    /// Ends the pod for good. Its running containers exit with `code`.
    pub(super) fn finished(mut self, code: i32) -> Self {
        let (pod, now) = (self.pod.view(), self.now);
        self.list_containers();
        for container in containers_of(pod) {
            self.container(&container.name).into_iter().for_each(|it| it.finish(Role::of(pod, container), code, now));
        }
        let has_succeeded = self.status.container_statuses.iter().all(|report| report.exit_code() == Some(0));
        self.in_phase(if has_succeeded { Phase::Succeeded } else { Phase::Failed })
    }

    /// Makes the phase and the conditions follow the containers' states.
    pub(super) fn summarized(mut self) -> Self {
        let (pod, status) = (self.pod.view(), &mut self.status);
        let final_code = |role: Role, report: &ContainerReport| {
            report.exit_code().filter(|code| !role.restarts(&pod.spec.restart_policy, *code))
        };
        let init_has_failed = (pod.spec.init_containers.iter().zip(&status.init_container_statuses))
            .any(|(init, report)| final_code(Role::of(pod, init), report).is_some_and(|code| code != 0));
        let mains = &status.container_statuses;
        let phase = match mains.iter().map(|report| final_code(Role::Main, report)).collect::<Option<Vec<_>>>() {
            _ if init_has_failed => Phase::Failed,
            Some(codes) if codes.iter().all(|code| *code == 0) => Phase::Succeeded,
            Some(_) => Phase::Failed,
            None if mains.iter().all(ContainerReport::has_started) => Phase::Running,
            None => Phase::Pending,
        };
        if matches!(phase, Phase::Succeeded | Phase::Failed) {
            for sidecar in status.init_container_statuses.iter_mut().filter(|report| report.running().is_some()) {
                sidecar.set_terminated(Role::Sidecar, &Exit::with_code(0), self.now);
            }
        }
        self.in_phase(phase)
    }

    pub(super) fn set_pod_ip(&mut self, ip: Text) {
        (self.status.pod_ip, self.status.pod_ips) = (Some(ip.clone()), vec![Address { ip }]);
    }

    pub(super) fn container(&mut self, name: &str) -> Option<&mut ContainerReport> {
        let KubeletStatus { init_container_statuses, container_statuses, .. } = &mut self.status;
        init_container_statuses.iter_mut().chain(container_statuses).find(|report| report.name == name)
    }

    /// Gives each container a status, unless it has one.
    fn list_containers(&mut self) {
        let pod = self.pod.view();
        let reason = if pod.spec.init_containers.is_empty() { "ContainerCreating" } else { "PodInitializing" };
        for container in containers_of(pod) {
            if self.container(&container.name).is_none() {
                let list = match Role::of(pod, container) {
                    Role::Main => &mut self.status.container_statuses,
                    Role::Init | Role::Sidecar => &mut self.status.init_container_statuses,
                };
                list.push(ContainerReport::waiting(container, reason));
            }
        }
    }

    fn in_phase(mut self, phase: Phase) -> Self {
        let (status, now) = (&self.status, self.now);
        let inits = || self.pod.spec.init_containers.iter().zip(&status.init_container_statuses);
        let incomplete = names(inits().filter_map(|(init, report)| {
            let is_done = if init.is_sidecar() { report.has_started() } else { report.exit_code() == Some(0) };
            (!is_done).then_some(report)
        }));
        let sidecars = inits().filter(|(init, _)| init.is_sidecar()).map(|(_, report)| report);
        let unready = names(sidecars.chain(&status.container_statuses).filter(|report| report.ready != Some(true)));

        let condition = |r#type, failure: Option<(&str, String)>| match failure {
            Some((reason, message)) => Condition::new(r#type, false, now).because(reason, &message),
            None => Condition::new(r#type, true, now),
        };
        let uninitialized =
            incomplete.map(|names| ("ContainersNotInitialized", format!("containers with incomplete status: {names}")));
        let unready = match phase {
            Phase::Succeeded => Some(("PodCompleted", String::new())),
            Phase::Failed => Some(("PodFailed", String::new())),
            _ => unready.map(|names| ("ContainersNotReady", format!("containers with unready status: {names}"))),
        };
        let has_sandbox =
            matches!(phase, Phase::Pending | Phase::Running) && status.pod_ip.as_ref().is_some_and(|ip| !ip.is_empty());
        let conditions = [
            condition("Initialized", uninitialized),
            condition("ContainersReady", unready.clone()),
            condition("Ready", unready.or_else(|| Some(("ReadinessGatesNotReady", self.closed_gates()?)))),
            Condition::new("PodReadyToStartContainers", has_sandbox, now),
        ];
        conditions.into_iter().for_each(|condition| self.status.conditions.set(condition));
        self.status.phase = Some(phase);
        self
    }

    fn closed_gates(&self) -> Option<String> {
        let why = |ReadinessGate { condition_type: name }: &ReadinessGate| match self.status.conditions.get(name) {
            None => Some(format!("corresponding condition of pod readiness gate {name:?} does not exist.")),
            Some(condition) if condition.holds() => None,
            Some(Condition { status, .. }) => {
                Some(format!("the status of pod readiness gate {name:?} is not \"True\", but {status}"))
            }
        };
        let reasons: Vec<String> = self.gates.iter().filter_map(why).collect();
        (!reasons.is_empty()).then(|| reasons.join(", "))
    }
}

/// [`ContainerReport::image_pulled_here`] of one of the containers of `pod`.
pub(super) fn image_pulled_here(pod: &Object, container: &str) -> Option<Text> {
    let status: KubeletStatus = pod.decode_member("status").ok()?;
    let mut reports = status.init_container_statuses.iter().chain(&status.container_statuses);
    reports.find(|report| report.name == container)?.image_pulled_here().cloned()
}

/// `[app proxy]`, if there is any.
fn names<'a>(reports: impl Iterator<Item = &'a ContainerReport>) -> Option<String> {
    let names: Vec<&str> = reports.map(|report| report.name.as_str()).collect();
    (!names.is_empty()).then(|| format!("[{}]", names.join(" ")))
}
