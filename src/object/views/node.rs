//! Nodes and their Leases.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Conditions, nullable};
use crate::object::quantity::Quantity;
use crate::object::{Text, Time};

pub(crate) const ZONE_LABEL: &str = "topology.kubernetes.io/zone";
pub(crate) const NOT_READY_TAINT: &str = "node.kubernetes.io/not-ready";
pub(crate) const UNREACHABLE_TAINT: &str = "node.kubernetes.io/unreachable";
pub(crate) const NODE_LEASE_NAMESPACE: &str = "kube-node-lease";

/// What a simulated node reports in place of its versions and ids, and the size of its disk.
pub(crate) const SIMULATED: &str = "simulated";
pub(crate) const NODE_DISK: &str = "1Ti";

/// What a kubelet labels its node with, beside the host's name, on the commonest platform.
pub(crate) const PLATFORM_LABELS: [(&str, &str); 4] = [
    ("kubernetes.io/os", "linux"),
    ("kubernetes.io/arch", "amd64"),
    ("beta.kubernetes.io/os", "linux"),
    ("beta.kubernetes.io/arch", "amd64"),
];

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Node {
    pub spec: NodeSpec,
    pub status: NodeStatus,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct NodeSpec {
    pub unschedulable: bool,
    #[serde(deserialize_with = "nullable")]
    pub taints: Vec<Taint>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Taint {
    pub key: Text,
    #[serde(skip_serializing_if = "Text::is_empty")]
    pub value: Text,
    pub effect: Text,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_added: Option<Time>,
}

impl Taint {
    pub fn new(key: &str, effect: &str) -> Self {
        Self { key: key.into(), effect: effect.into(), ..Self::default() }
    }

    pub fn evicts(&self) -> bool {
        self.effect == "NoExecute"
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct NodeStatus {
    pub conditions: Conditions,
    #[serde(deserialize_with = "nullable")]
    pub allocatable: BTreeMap<Text, Quantity>,
    #[serde(deserialize_with = "nullable")]
    pub addresses: Vec<NodeAddress>,
    pub node_info: NodeInfo,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct NodeAddress {
    pub r#type: Text,
    pub address: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct NodeInfo {
    pub kubelet_version: Text,
}

impl Node {
    pub fn is_ready(&self) -> bool {
        self.status.conditions.holds("Ready")
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Lease {
    pub spec: LeaseSpec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct LeaseSpec {
    pub holder_identity: Option<Text>,
    pub renew_time: Option<Time>,
}
