//! Namespaces.

use serde::Deserialize;

use super::{Conditions, nullable};
use crate::object::Text;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Namespace {
    pub spec: NamespaceSpec,
    pub status: NamespaceStatus,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct NamespaceSpec {
    #[serde(deserialize_with = "nullable")]
    pub finalizers: Vec<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct NamespaceStatus {
    pub phase: Text,
    pub conditions: Conditions,
}
