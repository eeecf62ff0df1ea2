//! Brokers, classes and plans, with only the fields that are read. Each view fits both scopes.

use serde::Deserialize;

use crate::engine::{Unknown, View};
use crate::object::views::{Conditions, nullable};
use crate::object::{Key, Kind, Resource, Text, Time, Typed};
use crate::store::Query;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Broker {
    pub spec: BrokerSpec,
    pub status: BrokerStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct BrokerSpec {
    pub relist_behavior: Text,
    pub relist_duration: Option<Text>,
    #[serde(deserialize_with = "nullable")]
    pub catalog_restrictions: Restrictions,
    #[serde(deserialize_with = "nullable")]
    pub auth_info: AuthInfo,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Restrictions {
    #[serde(deserialize_with = "nullable")]
    pub service_class: Vec<Text>,
    #[serde(deserialize_with = "nullable")]
    pub service_plan: Vec<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct AuthInfo {
    pub basic: Option<Auth>,
    pub bearer: Option<Auth>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Auth {
    #[serde(deserialize_with = "nullable")]
    pub secret_ref: SecretRef,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct SecretRef {
    pub namespace: Text,
    pub name: Text,
}

#[derive(Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct BrokerStatus {
    pub conditions: Conditions,
    pub reconciled_generation: i64,
    /// Since when every fetch has failed.
    pub operation_start_time: Option<Time>,
    pub last_catalog_retrieval_time: Option<Time>,
}

/// A class or a plan.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Entry {
    pub spec: EntrySpec,
    pub status: EntryStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct EntrySpec {
    #[serde(rename = "serviceBrokerName", alias = "clusterServiceBrokerName")]
    pub broker: Text,
    #[serde(rename = "externalID")]
    pub external_id: Text,
    pub external_name: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct EntryStatus {
    pub removed_from_broker_catalog: bool,
}

/// The entries of `kind` that belong to `broker`.
pub(super) fn entries_of<'a>(broker: &Key, kind: Kind, view: &View<'a>) -> Result<Vec<Typed<'a, Entry>>, Unknown> {
    let mut entries = view.list(Resource::<Entry>::new(kind), Query::InNamespace(broker.namespace()))?;
    entries.retain(|entry| entry.spec.broker == broker.name());
    Ok(entries)
}
