//! Services.

use serde::{Deserialize, Serialize};

use super::{AddressType, IntOrString, Protocol, nullable};
use crate::object::{Selector, Text, Typed};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Service {
    pub spec: ServiceSpec,
    pub status: ServiceStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ServiceSpec {
    pub r#type: Text,
    pub selector: Option<Selector>,
    #[serde(deserialize_with = "nullable")]
    pub ports: Vec<ServicePort>,
    #[serde(rename = "clusterIP")]
    pub cluster_ip: Text,
    #[serde(rename = "clusterIPs", deserialize_with = "nullable")]
    pub cluster_ips: Vec<Text>,
    #[serde(rename = "externalIPs", deserialize_with = "nullable")]
    pub external_ips: Vec<Text>,
    #[serde(deserialize_with = "nullable")]
    pub ip_families: Vec<AddressType>,
    pub external_name: Text,
    pub publish_not_ready_addresses: bool,
    pub traffic_distribution: Text,
    pub load_balancer_class: Option<Text>,
    pub health_check_node_port: i32,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ServicePort {
    pub name: Text,
    pub port: i32,
    pub protocol: Protocol,
    pub app_protocol: Option<Text>,
    pub target_port: Option<IntOrString>,
    pub node_port: i32,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ServiceStatus {
    pub load_balancer: LoadBalancerStatus,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct LoadBalancerStatus {
    #[serde(deserialize_with = "nullable")]
    pub ingress: Vec<Ingress>,
}

/// An address of a load balancer. Two are equal when both strings are.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Ingress {
    #[serde(skip_serializing_if = "Text::is_empty")]
    pub ip: Text,
    #[serde(skip_serializing_if = "Text::is_empty")]
    pub hostname: Text,
}

impl Service {
    pub fn is_headless(&self) -> bool {
        self.spec.cluster_ip == "None"
    }

    pub fn is_external_name(&self) -> bool {
        self.spec.r#type == "ExternalName"
    }

    pub fn is_load_balancer(&self) -> bool {
        self.spec.r#type == "LoadBalancer"
    }

    /// The Service's IP families, the primary one first.
    pub fn families(&self) -> Vec<AddressType> {
        match &self.spec.ip_families[..] {
            [] => vec![AddressType::of(&self.spec.cluster_ip)],
            families => families.to_vec(),
        }
    }
}

impl<'a> Typed<'a, Service> {
    /// The selector, if controllers keep this Service's endpoints from it.
    pub(crate) fn pod_selector(self) -> Option<&'a Selector> {
        let selector = self.view().spec.selector.as_ref()?;
        (!self.is_external_name() && (!selector.is_empty() || self.object().empty_selector_selects_all()))
            .then_some(selector)
    }
}
