//! What differs from kind to kind: defaults, admission and validation.

mod cluster;
mod definition;
mod endpoints;
mod generic;
mod pod;
mod secret;
mod service;
mod service_addresses;
pub(crate) mod service_catalog;
mod unreconciled;
mod workload;

pub(super) use definition::schema_of;
use serde_json::Value;

use super::validation::{NameFormat, Problems};
use super::{Refusal, Request, normalize};
use crate::api::Field;
use crate::error::Result;
use crate::object::tree::Tree;
use crate::object::{Key, Kind, Object};
use crate::store::Store;

/// The rules of one kind. A check's `Err` says that the object cannot even be decoded.
pub(super) trait Rules {
    fn name_format(&self) -> NameFormat {
        NameFormat::Subdomain
    }

    /// Whether the status is a subresource, which other writes leave alone.
    fn has_status(&self) -> bool {
        true
    }

    /// Whether an object may be created with a status.
    fn keeps_first_status(&self) -> bool {
        false
    }

    /// What a status write leaves alone, beside the spec.
    fn kept_by_status(&self) -> &'static [&'static str] {
        &[]
    }

    /// What an ordinary write leaves alone, beside the status.
    fn kept_by_update(&self) -> Option<&'static str> {
        None
    }

    fn creates_on_update(&self) -> bool {
        false
    }

    fn counts_generations(&self) -> bool {
        false
    }

    fn is_new_generation(&self, tree: &Value, was: &Value) -> bool {
        content_differs(tree, was)
    }

    /// Drops empty values and fills in defaults.
    fn normalize(&self, tree: &mut Value) {
        normalize::prune(tree);
        self.fill_defaults(tree);
        self.fill_status_defaults(tree);
    }

    fn fill_defaults(&self, _tree: &mut Value) {}

    /// The defaults of the status, for a kind that [stays normal](Rules::stays_normal). They need nothing else of the tree.
    fn fill_status_defaults(&self, _tree: &mut Value) {}

    /// Whether nothing that the server does to a normalized object needs normalizing again.
    fn stays_normal(&self) -> bool {
        false
    }

    /// Admission and allocation, for a new object or for an ordinary write to one that `was`.
    fn prepare(&self, _request: &Request<'_>, _tree: &mut Value, _was: Option<&Value>) -> Result<(), Refusal> {
        Ok(())
    }

    fn check(&self, _request: &Request<'_>, _object: &Object, _tree: &Value, _problems: &mut Problems) -> Result<()> {
        Ok(())
    }

    /// Checks `stored` as it would be with a `field` whose value has the type that the kind's view has
    /// there, and returns whether the view would differ. `None` for any other field.
    fn check_field(&self, _stored: &Object, _field: &Field, _problems: &mut Problems) -> Option<bool> {
        None
    }

    fn check_update(&self, _tree: &Value, _was: &Value, _problems: &mut Problems) {}

    fn check_status(&self, _object: &Object, _problems: &mut Problems) -> Result<()> {
        Ok(())
    }
}

pub(super) fn of(key: &Key, store: &Store) -> &'static dyn Rules {
    match key.kind() {
        Kind::POD => &pod::Pods,
        Kind::SERVICE => &service::Services,
        Kind::ENDPOINTS => &endpoints::EndpointsRules,
        Kind::ENDPOINT_SLICE => &endpoints::Slices,
        Kind::DEPLOYMENT => &workload::Deployments,
        Kind::REPLICA_SET | Kind::REPLICATION_CONTROLLER => &workload::ReplicaSets,
        Kind::STATEFUL_SET => &unreconciled::StatefulSets,
        Kind::DAEMON_SET => &unreconciled::DaemonSets,
        Kind::JOB => &unreconciled::Jobs,
        Kind::CRON_JOB => &unreconciled::CronJobs,
        Kind::PERSISTENT_VOLUME_CLAIM => &unreconciled::Claims,
        Kind::NAMESPACE => &cluster::Namespaces,
        Kind::NODE => &cluster::Nodes,
        Kind::SECRET => &secret::Secrets,
        Kind::CUSTOM_RESOURCE_DEFINITION => &definition::Definitions,
        Kind::SERVICE_BROKER | Kind::CLUSTER_SERVICE_BROKER => &service_catalog::Brokers,
        Kind::SERVICE_CLASS => &service_catalog::CLASSES,
        Kind::SERVICE_PLAN => &service_catalog::PLANS,
        Kind::CLUSTER_SERVICE_CLASS => &service_catalog::CLUSTER_CLASSES,
        Kind::CLUSTER_SERVICE_PLAN => &service_catalog::CLUSTER_PLANS,
        _ => generic::of(key, store),
    }
}

impl Request<'_> {
    /// Drops empty values, and fills in the defaults of the kind or of its definition.
    pub(super) fn normalize(&self, tree: &mut Value) {
        self.rules.normalize(tree);
        let kind = self.key.kind();
        // Only a group with a dot can have a definition.
        if kind.group().contains('.')
            && let Some(found) = self.store.definition(self.key.cluster(), kind)
        {
            definition::fill_schema_defaults(schema_of(found, tree.text("/apiVersion")), tree);
        }
    }
}

/// Whether anything differs outside the metadata.
pub(super) fn content_differs(tree: &Value, was: &Value) -> bool {
    let mut fields = [tree, was].into_iter().filter_map(Value::as_object).flat_map(serde_json::Map::keys);
    fields.any(|field| field != "metadata" && tree[field] != was[field])
}
