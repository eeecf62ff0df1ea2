//! NetworkPolicies, as far as they restrict what reaches a pod.

use serde::Deserialize;

use super::{IntOrString, Protocol, nullable};
use crate::object::{Selector, Text};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct NetworkPolicy {
    #[serde(deserialize_with = "nullable")]
    pub spec: NetworkPolicySpec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct NetworkPolicySpec {
    pub pod_selector: Selector,
    #[serde(deserialize_with = "nullable")]
    pub policy_types: Vec<Text>,
    #[serde(deserialize_with = "nullable")]
    pub ingress: Vec<IngressRule>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct IngressRule {
    #[serde(deserialize_with = "nullable")]
    pub ports: Vec<AllowedPorts>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct AllowedPorts {
    #[serde(deserialize_with = "nullable")]
    pub protocol: Protocol,
    /// `None` stands for all.
    pub port: Option<IntOrString>,
    pub end_port: Option<i32>,
}
