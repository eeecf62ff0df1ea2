//! What a pod asks of its node, and of the other pods there.

use serde::Deserialize;

use super::{Taint, Toleration, nullable};
use crate::object::shared::Shared;
use crate::object::{Labels, Object, Text};

pub(crate) const UNSCHEDULABLE_TAINT: &str = "node.kubernetes.io/unschedulable";

/// The only field of a node that a selector can test.
pub(crate) const NODE_NAME_FIELD: &str = "metadata.name";

/// A pod or a pod template, as far as its placement goes. Few reconcilers need this, so it is no part of `Pod`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Placement {
    pub spec: Shared<PlacementSpec>,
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
    pub host_network: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Affinity {
    #[serde(deserialize_with = "nullable")]
    pub node_affinity: NodeAffinity,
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
}

impl NodeSelector {
    pub fn matches(&self, node: &Object) -> bool {
        self.terms.iter().any(|term| term.matches(node))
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
