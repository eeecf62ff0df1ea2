//! The life of one pod on its node: accepting it, mounting its volumes, and stopping it.

use std::net::Ipv4Addr;

use smol_str::ToSmolStr;

use super::behaviour::{Exit, START_DELAY_ANNOTATION, STOP_DELAY_ANNOTATION, delay};
use super::informed::Informant;
use super::needs;
use super::spec::{KubeletPod, Role, containers_of};
use super::status::StatusEdit;
use crate::api::{DeleteOptions, Write};
use crate::engine::{ApiEvent, Context, Plan};
use crate::error::Result;
use crate::object::views::{Condition, Container, ContainerStatus, Node, PODS, Phase, Pod};
use crate::object::{Text, Time, Typed, seconds};
use crate::store::{Index, Query};

/// Pod addresses come from 10.128.0.0/9.
const POD_NETWORK: Ipv4Addr = Ipv4Addr::new(10, 128, 0, 0);
const POD_NETWORK_SIZE: u64 = 1 << 23;

const BY_IP: Index =
    Index::new("kreplay/pod-ip", |pod| pod.view::<Pod>().into_iter().flat_map(Pod::ips).cloned().collect());

const PAST_DEADLINE: &str = "Pod was active on the node longer than the specified deadline";

/// One look at a pod.
pub(super) struct PodSync<'a, 'c> {
    pub pod: Typed<'a, Pod>,
    pub node: Typed<'a, Node>,
    pub informant: Option<&'a Informant>,
    pub cx: &'a Context<'c>,
}

impl<'a> PodSync<'a, '_> {
    pub fn plan(&self) -> Result<Plan> {
        let (pod, now) = (self.pod, self.cx.now());
        if let Some(since) = pod.meta().terminating_since() {
            return self.stop(since);
        }
        let is_listed = || containers_of(&pod).all(|container| self.status_of(container).is_some());
        let accepted = match (pod.status.phase, pod.status.start_time) {
            (Phase::Pending, Some(accepted)) if is_listed() => accepted,
            (Phase::Pending, _) => return self.accept(),
            (Phase::Running, accepted) => accepted.unwrap_or(now),
            _ => return Ok(Plan::none()),
        };
        let deadline =
            pod.object().view::<KubeletPod>()?.spec.active_deadline_seconds.map(|limit| accepted + seconds(limit));
        if deadline.is_some_and(|deadline| deadline <= now) {
            return self.fail_for_deadline();
        }
        Ok(self.run(accepted + delay(pod, START_DELAY_ANNOTATION)?)?.again_at(deadline))
    }

    pub fn status_of(&self, container: &Container) -> Option<&'a ContainerStatus> {
        let status = &self.pod.view().status;
        status.init_container_statuses.iter().chain(&status.container_statuses).find(|own| own.name == container.name)
    }

    pub fn normal(&self, reason: &str, message: impl Into<String>) -> ApiEvent {
        ApiEvent::normal(self.pod.object(), reason, message).on_host(self.node.name())
    }

    pub fn warning(&self, reason: &str, message: impl Into<String>) -> ApiEvent {
        ApiEvent::warning(self.pod.object(), reason, message).on_host(self.node.name())
    }

    fn edit(&self) -> Result<StatusEdit<'a>> {
        StatusEdit::of(self.pod.object(), self.cx.now())
    }

    fn accept(&self) -> Result<Plan> {
        let host = self.node.status.addresses.iter().find(|address| address.r#type == "InternalIP");
        Ok(self.edit()?.accepted(host.map(|host| &host.address)).write().into())
    }

    /// No container starts before `earliest`, nor before the volumes are mounted.
    fn run(&self, earliest: Time) -> Result<Plan> {
        let pod = self.pod;
        if pod.status.phase == Phase::Pending && self.cx.now() < earliest {
            return Ok(Plan::none().again_at(earliest));
        }
        let needs_sandbox = pod.status.phase == Phase::Pending && pod.status.pod_ip.is_empty();
        if needs_sandbox {
            let errors = needs::mount_errors(pod.object(), self.cx);
            if !errors.is_empty() {
                let tell = |plan: Plan, error: String| plan.record([self.warning("FailedMount", &error)]).report(error);
                return Ok(errors.into_iter().fold(Plan::none(), tell));
            }
        }
        let (changes, plan) = self.sync_containers(earliest)?;
        if changes.is_empty() {
            return Ok(plan.and(self.correct_readiness()?));
        }
        let mut edit = self.edit()?;
        if let Some(ip) = needs_sandbox.then(|| self.free_ip()).flatten() {
            edit.set_pod_ip(ip);
        }
        for (container, change) in changes {
            if let Some(report) = edit.container(&container.name) {
                change.apply(report, pod, container, self.cx.now());
            }
        }
        Ok(plan.and([edit.summarized().write()]))
    }

    /// Random for each pod, not sequential, so that it does not depend on the other pods.
    fn free_ip(&self) -> Option<Text> {
        let start = self.cx.random(&format!("pod IP {}", self.pod.meta().uid), self.pod.key()) % POD_NETWORK_SIZE;
        (start..POD_NETWORK_SIZE)
            .chain(0..start)
            .map(|host| Ipv4Addr::from_bits(POD_NETWORK.to_bits() + host as u32))
            .filter(|ip| !matches!(ip.octets()[3], 0 | 255))
            .map(|ip| ip.to_smolstr())
            .find(|ip| self.cx.seen(PODS, Query::Indexed(BY_IP, ip)).is_empty())
    }

    /// Follows the readiness gates. And a kubelet that comes back undoes the node controller's mark on its pods.
    fn correct_readiness(&self) -> Result<Option<Write>> {
        let (pod, conditions) = (self.pod, &self.pod.status.conditions);
        let gates = &pod.object().view::<KubeletPod>()?.spec.readiness_gates;
        let is_ready =
            conditions.holds("ContainersReady") && gates.iter().all(|gate| conditions.holds(&gate.condition_type));
        let changed = |condition: Option<&Condition>| condition?.last_transition_time;
        let came_back = changed(self.node.status.conditions.get("Ready"));
        let was_marked = came_back.is_some() && changed(conditions.get("Ready")) <= came_back;
        Ok(match (is_ready, conditions.get("Ready").map(Condition::holds)) {
            (true, Some(false)) if was_marked || !gates.is_empty() => Some(self.edit()?.probed(true).write()),
            (false, Some(true)) if !gates.is_empty() => Some(self.edit()?.summarized().write()),
            _ => None,
        })
    }

    fn fail_for_deadline(&self) -> Result<Plan> {
        let mut edit = self.edit()?.finished(Exit::INTERRUPTED);
        (edit.status.reason, edit.status.message) = (Some("DeadlineExceeded".into()), Some(PAST_DEADLINE.into()));
        Ok(Plan::from(edit.write()).record([self.normal("DeadlineExceeded", PAST_DEADLINE)]).record(self.killings()))
    }

    /// A server shuts down cleanly, but work that is interrupted fails. What outlasts the grace period is killed.
    fn stop(&self, since: Time) -> Result<Plan> {
        let (pod, now) = (self.pod, self.cx.now());
        let stopped = since + delay(pod, STOP_DELAY_ANNOTATION)?;
        let killed = pod.meta().deletion.filter(|deadline| *deadline < stopped);
        let end = killed.unwrap_or(stopped);
        if now < end && !pod.is_finished() {
            return Ok(Plan::none().again_at(end).record(self.killings().filter(|_| now.whole_seconds() <= since)));
        }
        let code = match killed {
            Some(_) => Exit::KILLED,
            None if Role::Main.restarts(&pod.spec.restart_policy, 0) => 0,
            None => Exit::INTERRUPTED,
        };
        let report = if pod.is_finished() { None } else { Some(self.edit()?.finished(code).write()) };
        let options = DeleteOptions { grace_seconds: Some(0), ..DeleteOptions::of(pod.object()) };
        Ok(Plan::none().and(report).and([Write::delete_with(pod.key(), options)]))
    }

    fn killings(&self) -> impl Iterator<Item = ApiEvent> {
        let is_running =
            |container: &&Container| self.status_of(container).is_some_and(|it| it.state.running.is_some());
        containers_of(self.pod.view()).filter(is_running).map(|container| {
            let path = Role::of(&self.pod, container).field_path(&container.name);
            self.normal("Killing", format!("Stopping container {}", container.name)).at_field(&path)
        })
    }
}
