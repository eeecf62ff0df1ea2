//! Endpoints and EndpointSlices. These views are also what their reconcilers write.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::{AddressType, Protocol, nullable};
use crate::object::json::{Cursor, ScanResult};
use crate::object::{Object, Text};

/// The label by which a slice names its Service.
pub(crate) const SERVICE_NAME_LABEL: &str = "kubernetes.io/service-name";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Endpoints {
    #[serde(deserialize_with = "nullable")]
    pub subsets: Vec<Subset>,
}

impl Endpoints {
    /// The first ready address of `endpoints`. The others are not even read, as this is asked of every version.
    pub fn first_ready(endpoints: &Object) -> ScanResult<Option<Address>> {
        let outlined = endpoints.outlined();
        Cursor::of_text(outlined.member("subsets").unwrap_or("null")).find_item(|subset| {
            subset.find_member(|value, key| match key {
                "addresses" => value.find_item(|address| address.field(key).map(Some)),
                _ => value.skip().map(|()| None),
            })
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Subset {
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Vec::is_empty")]
    pub ports: Vec<Port>,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Vec::is_empty")]
    pub addresses: Vec<Address>,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Vec::is_empty")]
    pub not_ready_addresses: Vec<Address>,
}

impl Subset {
    /// Every address with whether it is ready, the ready ones first.
    pub fn all_addresses(&self) -> impl Iterator<Item = (&Address, bool)> {
        let ready = self.addresses.iter().map(|address| (address, true));
        ready.chain(self.not_ready_addresses.iter().map(|address| (address, false)))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Address {
    pub ip: Text,
    #[serde(skip_serializing_if = "Text::is_empty")]
    pub hostname: Text,
    #[serde(skip_serializing_if = "Text::is_empty")]
    pub node_name: Text,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_ref: Option<TargetRef>,
}

/// These two tell nearly all addresses apart.
impl Hash for Address {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.ip, &self.target_ref).hash(state);
    }
}

/// What an address belongs to. Its `resourceVersion`, which old controllers set, is left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TargetRef {
    #[serde(skip_serializing_if = "Text::is_empty")]
    pub kind: Text,
    #[serde(skip_serializing_if = "Text::is_empty")]
    pub namespace: Text,
    #[serde(skip_serializing_if = "Text::is_empty")]
    pub name: Text,
    #[serde(skip_serializing_if = "Text::is_empty")]
    pub uid: Text,
}

impl Hash for TargetRef {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl From<&Object> for TargetRef {
    fn from(object: &Object) -> Self {
        let (namespace, name) = object.key().texts();
        Self { kind: Text::new_static(object.kind().name()), namespace, name, uid: object.meta().uid.clone() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Port {
    #[serde(skip_serializing_if = "Text::is_empty")]
    pub name: Text,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<i32>,
    pub protocol: Protocol,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub app_protocol: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct EndpointSlice {
    pub address_type: AddressType,
    #[serde(deserialize_with = "nullable")]
    pub ports: Vec<Port>,
    #[serde(deserialize_with = "nullable")]
    pub endpoints: Vec<Endpoint>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Endpoint {
    #[serde(deserialize_with = "nullable")]
    pub addresses: Vec<Text>,
    pub conditions: EndpointConditions,
    #[serde(skip_serializing_if = "Text::is_empty")]
    pub hostname: Text,
    #[serde(skip_serializing_if = "Text::is_empty")]
    pub node_name: Text,
    #[serde(skip_serializing_if = "Text::is_empty")]
    pub zone: Text,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_ref: Option<TargetRef>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hints: Option<Hints>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct EndpointConditions {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ready: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub serving: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terminating: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Hints {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub for_zones: Vec<Hint>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub for_nodes: Vec<Hint>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Hint {
    pub name: Text,
}
