//! Pods.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize};

use super::{AddressType, Conditions, IntOrString, Protocol, ServicePort, Taint, nullable};
use crate::object::quantity::Quantity;
use crate::object::shared::Shared;
use crate::object::{Labels, Text, Time, Typed};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Pod {
    pub spec: Shared<PodSpec>,
    pub status: PodStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PodSpec {
    pub node_name: Text,
    pub hostname: Text,
    pub subdomain: Text,
    #[serde(deserialize_with = "nullable")]
    pub containers: Box<[Container]>,
    #[serde(deserialize_with = "nullable")]
    pub init_containers: Box<[Container]>,
    #[serde(deserialize_with = "nullable")]
    pub tolerations: Shared<Box<[Toleration]>>,
    pub node_selector: Labels,
    pub restart_policy: Text,
    pub termination_grace_period_seconds: Option<i64>,
    #[serde(rename = "volumes", deserialize_with = "only_claims")]
    pub claim_volumes: Box<[ClaimVolume]>,
}

/// A volume that names a claim or, if it is ephemeral, gets one of its own.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ClaimVolume {
    pub name: Text,
    persistent_volume_claim: Option<ClaimSource>,
    ephemeral: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ClaimSource {
    claim_name: Text,
}

impl ClaimVolume {
    /// `None` if it is ephemeral.
    pub fn named_claim(&self) -> Option<&str> {
        Some(&self.persistent_volume_claim.as_ref()?.claim_name)
    }
}

fn only_claims<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Box<[ClaimVolume]>, D::Error> {
    let volumes: Vec<ClaimVolume> = nullable(deserializer)?;
    Ok(volumes.into_iter().filter(|it| it.persistent_volume_claim.is_some() || it.ephemeral.is_some()).collect())
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Container {
    pub name: Text,
    pub image: Text,
    #[serde(deserialize_with = "nullable")]
    pub ports: Box<[ContainerPort]>,
    pub resources: Shared<Resources>,
    pub restart_policy: Text,
}

impl Container {
    /// Whether this init container keeps running beside the others.
    pub fn is_sidecar(&self) -> bool {
        self.restart_policy == "Always"
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ContainerPort {
    pub name: Text,
    pub container_port: i32,
    pub protocol: Protocol,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Resources {
    #[serde(deserialize_with = "nullable")]
    pub requests: BTreeMap<Text, Quantity>,
    #[serde(deserialize_with = "nullable")]
    pub limits: BTreeMap<Text, Quantity>,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Toleration {
    pub key: Text,
    pub operator: Text,
    pub value: Text,
    pub effect: Text,
    pub toleration_seconds: Option<i64>,
}

impl Toleration {
    pub fn tolerates(&self, taint: &Taint) -> bool {
        let numbers = taint.value.parse::<i64>().ok().zip(self.value.parse::<i64>().ok());
        (self.effect.is_empty() || self.effect == taint.effect)
            && (self.key.is_empty() || self.key == taint.key)
            && match self.operator.as_str() {
                "Exists" => true,
                "Gt" => numbers.is_some_and(|(tainted, own)| tainted > own),
                "Lt" => numbers.is_some_and(|(tainted, own)| tainted < own),
                _ => self.value == taint.value,
            }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PodStatus {
    pub phase: Phase,
    pub reason: Text,
    pub message: Text,
    #[serde(rename = "podIP")]
    pub pod_ip: Text,
    #[serde(rename = "podIPs", deserialize_with = "nullable")]
    pub pod_ips: Box<[PodIp]>,
    pub start_time: Option<Time>,
    pub conditions: Shared<Conditions>,
    #[serde(deserialize_with = "nullable")]
    pub container_statuses: Box<[ContainerStatus]>,
    #[serde(deserialize_with = "nullable")]
    pub init_container_statuses: Box<[ContainerStatus]>,
}

/// In the order in which a ReplicaSet gives up its pods.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Phase {
    #[default]
    #[serde(alias = "")]
    Pending,
    Unknown,
    Running,
    Succeeded,
    Failed,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct PodIp {
    pub ip: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ContainerStatus {
    pub name: Text,
    pub ready: bool,
    pub restart_count: i32,
    pub state: ContainerState,
    pub last_state: ContainerState,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ContainerState {
    pub waiting: Option<Box<StateDetail>>,
    pub running: Option<Box<StateDetail>>,
    pub terminated: Option<Box<StateDetail>>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct StateDetail {
    pub reason: Text,
    pub message: Text,
    pub exit_code: i32,
    pub started_at: Option<Time>,
    pub finished_at: Option<Time>,
}

impl Pod {
    pub fn is_ready(&self) -> bool {
        self.status.conditions.holds("Ready")
    }

    pub fn ready_since(&self) -> Option<Time> {
        self.status.conditions.get("Ready").filter(|ready| ready.holds())?.last_transition_time
    }

    /// When the pod has been ready for `min_ready`, if it is ready.
    pub fn available_from(&self, min_ready: Duration) -> Option<Time> {
        if min_ready.is_zero() { self.is_ready().then_some(Time::EPOCH) } else { Some(self.ready_since()? + min_ready) }
    }

    pub fn is_finished(&self) -> bool {
        matches!(self.status.phase, Phase::Succeeded | Phase::Failed)
    }

    pub fn restarts(&self) -> i64 {
        self.status.container_statuses.iter().map(|status| i64::from(status.restart_count)).sum()
    }

    /// What it takes of a node, in thousandths by resource, with one of the resource `pods`.
    ///
    /// Containers and sidecars run together. Other init containers run one at a time, before them.
    pub fn requests(&self) -> BTreeMap<Text, i128> {
        let (sidecars, steps): (Vec<&Container>, Vec<_>) =
            self.spec.init_containers.iter().partition(|init| init.is_sidecar());
        let mut amounts = BTreeMap::from([("pods".into(), Quantity::ONE.0)]);
        for (resource, amount) in self.spec.containers.iter().chain(sidecars).flat_map(|it| &it.resources.requests) {
            *amounts.entry(resource.clone()).or_default() += amount.0;
        }
        for (resource, amount) in steps.into_iter().flat_map(|container| &container.resources.requests) {
            let most = amounts.entry(resource.clone()).or_default();
            *most = amount.0.max(*most);
        }
        amounts
    }

    /// The pod's addresses. Before dual stack there was only `podIP`.
    pub fn ips(&self) -> impl Iterator<Item = &Text> {
        let only = self.status.pod_ips.is_empty().then_some(&self.status.pod_ip);
        self.status.pod_ips.iter().map(|entry| &entry.ip).chain(only).filter(|ip| !ip.is_empty())
    }

    pub fn ip(&self, family: AddressType) -> Option<&Text> {
        self.ips().find(|ip| AddressType::of(ip) == family)
    }

    /// The port of this pod that a Service's port leads to.
    pub fn target_of(&self, port: &ServicePort) -> Option<i32> {
        port.target_among(self.spec.containers.iter().chain(self.sidecars()))
    }

    /// The claims that it names.
    pub fn claims(&self) -> impl Iterator<Item = &str> {
        self.spec.claim_volumes.iter().filter_map(ClaimVolume::named_claim)
    }

    pub fn sidecars(&self) -> impl Iterator<Item = &Container> {
        self.spec.init_containers.iter().filter(|container| container.is_sidecar())
    }
}

impl ServicePort {
    /// The port of one of these containers that it leads to.
    pub fn target_among<'a>(&self, containers: impl Iterator<Item = &'a Container>) -> Option<i32> {
        let mut ports = containers.flat_map(|container| &container.ports);
        let found = match &self.target_port {
            None | Some(IntOrString::Int(0)) => return Some(self.port),
            Some(IntOrString::Int(number)) => return Some(*number),
            // Only a Service of 2015 has an empty name here, and means the pod's first port by it.
            Some(IntOrString::String(name)) if name.is_empty() => ports.next(),
            Some(IntOrString::String(name)) => ports.find(|port| port.name == *name && port.protocol == self.protocol),
        };
        found.map(|port| port.container_port)
    }
}

impl Typed<'_, Pod> {
    /// Whether the pod counts towards its controller's replicas.
    pub(crate) fn is_active(self) -> bool {
        !self.is_finished() && !self.meta().is_terminating()
    }
}
