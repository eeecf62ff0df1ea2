//! What a pod asks of its node, and of the other pods there.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Protocol, Taint, Toleration, nullable};
use crate::object::shared::Shared;
use crate::object::{Labels, Object, Selector, Text};

pub(crate) const UNSCHEDULABLE_TAINT: &str = "node.kubernetes.io/unschedulable";

/// The only field of a node that a selector can test.
pub(crate) const NODE_NAME_FIELD: &str = "metadata.name";

/// A pod or a pod template, as far as its placement goes. Few reconcilers need this, so it is no part of `Pod`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Placement {
    pub spec: Shared<PlacementSpec>,
    #[serde(deserialize_with = "nullable")]
    pub status: PlacementStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PlacementSpec {
    pub node_name: Text,
    pub node_selector: Labels,
    #[serde(deserialize_with = "nullable")]
    pub affinity: Affinity,
    #[serde(deserialize_with = "nullable")]
    pub tolerations: Vec<Toleration>,
    #[serde(deserialize_with = "nullable")]
    pub topology_spread_constraints: Vec<SpreadConstraint>,
    pub scheduler_name: Text,
    #[serde(deserialize_with = "nullable")]
    pub scheduling_gates: Vec<IgnoredAny>,
    pub priority: i32,
    pub preemption_policy: Text,
    pub host_network: bool,
    #[serde(deserialize_with = "nullable")]
    containers: Vec<Listener>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PlacementStatus {
    pub nominated_node_name: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Listener {
    #[serde(deserialize_with = "nullable")]
    ports: Vec<ListenerPort>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ListenerPort {
    container_port: i32,
    host_port: i32,
    #[serde(rename = "hostIP")]
    host_ip: Text,
    protocol: Protocol,
}

/// A port of its node that a pod takes.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct HostPort {
    port: (i32, Protocol),
    /// `None` for all of the node's addresses.
    address: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Affinity {
    #[serde(deserialize_with = "nullable")]
    pub node_affinity: NodeAffinity,
    #[serde(deserialize_with = "nullable")]
    pub pod_affinity: PodAffinity,
    #[serde(deserialize_with = "nullable")]
    pub pod_anti_affinity: PodAffinity,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct PodAffinity {
    #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution", deserialize_with = "nullable")]
    pub required: Vec<PodTerm>,
}

/// Some pods, and the label by which nodes are grouped into domains, such as zones.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PodTerm {
    pub topology_key: Text,
    pub label_selector: Option<Selector>,
    #[serde(deserialize_with = "nullable")]
    pub match_label_keys: Vec<Text>,
    #[serde(deserialize_with = "nullable")]
    pub mismatch_label_keys: Vec<Text>,
    #[serde(deserialize_with = "nullable")]
    pub namespaces: Vec<Text>,
    pub namespace_selector: Option<Selector>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct SpreadConstraint {
    pub topology_key: Text,
    pub label_selector: Option<Selector>,
    #[serde(deserialize_with = "nullable")]
    pub match_label_keys: Vec<Text>,
    pub max_skew: i64,
    pub min_domains: Option<usize>,
    pub when_unsatisfiable: Text,
    pub node_affinity_policy: Text,
    pub node_taints_policy: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct NodeAffinity {
    #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
    pub required: Option<NodeSelector>,
}

/// The nodes that a pod or a volume is limited to: those that meet any of the terms.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct NodeSelector {
    #[serde(rename = "nodeSelectorTerms", deserialize_with = "nullable")]
    terms: Vec<NodeTerm>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct NodeTerm {
    #[serde(deserialize_with = "nullable")]
    match_expressions: Vec<NodeRequirement>,
    #[serde(deserialize_with = "nullable")]
    match_fields: Vec<NodeRequirement>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NodeRequirement {
    key: Text,
    operator: Text,
    #[serde(deserialize_with = "nullable")]
    values: Vec<Text>,
}

impl Placement {
    /// Whether `node` meets the node selector and the required node affinity.
    pub fn selects(&self, node: &Object) -> bool {
        node.labels().includes(&self.spec.node_selector) && self.required_nodes().is_none_or(|it| it.matches(node))
    }

    /// Whether `taint` keeps a new pod off its node.
    pub fn is_repelled_by(&self, taint: &Taint) -> bool {
        taint.effect != "PreferNoSchedule" && !self.spec.tolerations.iter().any(|it| it.tolerates(taint))
    }

    pub fn required_nodes(&self) -> Option<&NodeSelector> {
        self.spec.affinity.node_affinity.required.as_ref()
    }

    /// The node that the pod is on or, as a DaemonSet's is before that, tied to by name.
    pub fn target_node(&self) -> Option<&str> {
        let mut fields = self.required_nodes().into_iter().flat_map(|it| &it.terms).flat_map(|it| &it.match_fields);
        match self.spec.node_name.as_str() {
            "" => fields.find_map(|field| match &field.values[..] {
                [name] if field.key == NODE_NAME_FIELD && field.operator == "In" => Some(name.as_str()),
                _ => None,
            }),
            bound => Some(bound),
        }
    }

    pub fn host_ports(&self) -> impl Iterator<Item = HostPort> {
        self.spec.containers.iter().flat_map(|container| &container.ports).filter_map(|port| {
            let number = if self.spec.host_network { port.container_port } else { port.host_port };
            let address = Some(port.host_ip.clone()).filter(|address| !address.is_empty() && address != "0.0.0.0");
            (number > 0).then_some(HostPort { port: (number, port.protocol), address })
        })
    }
}

impl HostPort {
    pub fn clashes_with(&self, other: &Self) -> bool {
        self.port == other.port && self.address.as_ref().zip(other.address.as_ref()).is_none_or(|(a, b)| a == b)
    }
}

impl NodeSelector {
    pub fn matches(&self, node: &Object) -> bool {
        self.terms.iter().any(|term| term.matches(node))
    }

    /// Whether every term lists its nodes by name, and none lists this one.
    pub fn names_only_others(&self, node: &str) -> bool {
        let omits_it = |field: &NodeRequirement| field.operator == "In" && !field.is_met_by(Some(node));
        !self.terms.is_empty() && self.terms.iter().all(|term| term.match_fields.iter().any(omits_it))
    }

    /// The labels that it tests.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        self.terms.iter().flat_map(|term| &term.match_expressions).map(|requirement| requirement.key.as_str())
    }
}

impl NodeTerm {
    /// An empty term matches no node.
    pub fn matches(&self, node: &Object) -> bool {
        !(self.match_expressions.is_empty() && self.match_fields.is_empty())
            && self.match_expressions.iter().all(|it| it.is_met_by(node.labels().get(&it.key)))
            && self.match_fields.iter().all(|it| it.is_met_by((it.key == NODE_NAME_FIELD).then(|| node.name())))
    }
}

impl NodeRequirement {
    fn is_met_by(&self, value: Option<&str>) -> bool {
        let is_listed = value.is_some_and(|value| self.values.iter().any(|listed| listed == value));
        let numbers = || value?.parse::<i64>().ok().zip(self.values.first()?.parse::<i64>().ok());
        match self.operator.as_str() {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => value.is_some(),
            "DoesNotExist" => value.is_none(),
            "Gt" => numbers().is_some_and(|(own, bound)| own > bound),
            "Lt" => numbers().is_some_and(|(own, bound)| own < bound),
            _ => false,
        }
    }
}
