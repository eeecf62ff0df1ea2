//! The parts of a pod's spec that only a kubelet reads.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::object::views::{Container, Pod, TOKEN_VOLUME_PREFIX, nullable};
use crate::object::{Shared, Text};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct KubeletPod {
    pub spec: Shared<KubeletSpec>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct KubeletSpec {
    #[serde(deserialize_with = "nullable")]
    containers: Box<[Process]>,
    #[serde(deserialize_with = "nullable")]
    init_containers: Box<[Process]>,
    #[serde(deserialize_with = "nullable")]
    pub readiness_gates: Box<[ReadinessGate]>,
    pub active_deadline_seconds: Option<i64>,
    #[serde(deserialize_with = "nullable")]
    volumes: Box<[Volume]>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Volume {
    name: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Variable {
    value_from: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Process {
    name: Text,
    #[serde(deserialize_with = "nullable")]
    command: Box<[Text]>,
    #[serde(deserialize_with = "nullable")]
    args: Box<[Text]>,
    #[serde(deserialize_with = "nullable")]
    env: Box<[Variable]>,
    env_from: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ReadinessGate {
    pub condition_type: Text,
}

impl KubeletSpec {
    /// Whether it has no volume but its token, and takes no variable from elsewhere.
    pub fn is_self_contained(&self) -> bool {
        let has_own_values = |it: &Process| it.env_from.is_none() && it.env.iter().all(|it| it.value_from.is_none());
        self.volumes.iter().all(|volume| volume.name.starts_with(TOKEN_VOLUME_PREFIX))
            && self.containers.iter().chain(&self.init_containers).all(has_own_values)
    }

    /// The program and the arguments of a container, as far as the spec gives them.
    pub fn command_line(&self, container: &str) -> Vec<&str> {
        let own = self.containers.iter().chain(&self.init_containers).filter(|process| process.name == container);
        own.flat_map(|process| process.command.iter().chain(&process.args)).map(Text::as_str).collect()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It has to succeed before the next container starts.
    Init,
    Sidecar,
    Main,
}

impl Role {
    pub fn of(pod: &Pod, container: &Container) -> Self {
        match pod.spec.init_containers.iter().any(|init| init.name == container.name) {
            true if container.is_sidecar() => Self::Sidecar,
            true => Self::Init,
            false => Self::Main,
        }
    }

    /// Whether a container that exits with `code` is started again, in a pod of this restart `policy`.
    pub fn restarts(self, policy: &str, code: i32) -> bool {
        match (self, policy) {
            (Self::Sidecar, _) => true,
            (_, "Never") => false,
            (Self::Init, _) | (_, "OnFailure") => code != 0,
            _ => true,
        }
    }

    pub fn field_path(self, container: &str) -> String {
        format!("spec.{}{{{container}}}", if self == Self::Main { "containers" } else { "initContainers" })
    }
}

/// The containers in the order in which they start.
pub(super) fn containers_of(pod: &Pod) -> impl Iterator<Item = &Container> {
    pod.spec.init_containers.iter().chain(&pod.spec.containers)
}
