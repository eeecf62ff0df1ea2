//! What is hand-written about each kind: one file for each, which implements [`Description`].

mod admission_policy;
mod common;
mod config_map;
pub(crate) mod conformance;
mod controller_revision;
mod cron_job;
mod custom_resource_definition;
mod daemon_set;
mod deployment;
mod endpoint_slice;
mod endpoints;
mod event;
mod ingress;
mod job;
mod lease;
mod limit_range;
mod namespace;
mod network_policy;
mod node;
mod persistent_volume;
mod persistent_volume_claim;
mod pod;
mod pod_disruption_budget;
mod priority_class;
mod rbac;
mod replica_set;
pub(crate) mod resource_quota;
mod route;
mod secret;
mod service;
mod service_account;
pub(crate) mod service_catalog;
mod stateful_set;
mod storage_class;
mod webhook;

#[cfg(feature = "live")]
pub(crate) use common::columns::age;
pub(crate) use common::columns::{Cell, NAME, Row};
pub(crate) use common::description::{Admission, Description, Rules, Written, content_differs};
pub(crate) use common::draws::SeededRandom;
pub(crate) use common::health::{Sign, Trouble, conditions};
pub(crate) use common::implicit::{ImplicitField, remove_items};
pub(crate) use common::omit_empty::omit_empty;
pub(crate) use common::reference::{Reference, Usage};
pub(crate) use common::refusal::Warnings;
pub use common::refusal::{Reason, Refusal};
pub(crate) use common::validation::FieldErrors;
pub(crate) use conformance::Decoder;
pub(crate) use network_policy::{isolates, let_in};
pub(crate) use pod::{references as pod_references, status as pod_status};
pub(crate) use priority_class::system_priority;
pub(crate) use service::declares;

pub(crate) use crate::object::NameFormat;
use crate::object::{Kind, Labels, Object, Time};
use crate::store::Store;

/// The description of `kind`.
pub(crate) fn of(kind: Kind) -> &'static dyn Description {
    match kind {
        Kind::CONFIG_MAP => &config_map::ConfigMaps,
        Kind::CONTROLLER_REVISION => &controller_revision::Revisions,
        Kind::CRON_JOB => &cron_job::CronJobs,
        Kind::CUSTOM_RESOURCE_DEFINITION => &custom_resource_definition::Definitions,
        Kind::DAEMON_SET => &daemon_set::DaemonSets,
        Kind::DEPLOYMENT => &deployment::Deployments,
        Kind::ENDPOINT_SLICE => &endpoint_slice::EndpointSlices,
        Kind::ENDPOINTS => &endpoints::EndpointsKind,
        Kind::EVENT => &event::Events,
        Kind::INGRESS => &ingress::Ingresses,
        Kind::JOB => &job::Jobs,
        Kind::LEASE => &lease::Leases,
        Kind::LIMIT_RANGE => &limit_range::LimitRanges,
        Kind::NAMESPACE => &namespace::Namespaces,
        Kind::NETWORK_POLICY => &network_policy::NetworkPolicies,
        Kind::NODE => &node::Nodes,
        Kind::PERSISTENT_VOLUME => &persistent_volume::Volumes,
        Kind::PERSISTENT_VOLUME_CLAIM => &persistent_volume_claim::Claims,
        Kind::POD => &pod::Pods,
        Kind::POD_DISRUPTION_BUDGET => &pod_disruption_budget::Budgets,
        Kind::PRIORITY_CLASS => &priority_class::PriorityClasses,
        Kind::REPLICA_SET => &replica_set::REPLICA_SETS,
        Kind::REPLICATION_CONTROLLER => &replica_set::REPLICATION_CONTROLLERS,
        Kind::RESOURCE_QUOTA => &resource_quota::ResourceQuotas,
        Kind::ROLE | Kind::CLUSTER_ROLE => &rbac::Roles,
        Kind::ROLE_BINDING | Kind::CLUSTER_ROLE_BINDING => &rbac::Bindings,
        Kind::SECRET => &secret::Secrets,
        Kind::SERVICE => &service::Services,
        Kind::SERVICE_ACCOUNT => &service_account::ServiceAccounts,
        Kind::STATEFUL_SET => &stateful_set::StatefulSets,
        Kind::STORAGE_CLASS => &storage_class::StorageClasses,
        Kind::VALIDATING_ADMISSION_POLICY => &admission_policy::Policies,
        Kind::VALIDATING_ADMISSION_POLICY_BINDING => &admission_policy::Bindings,
        Kind::SERVICE_BROKER | Kind::CLUSTER_SERVICE_BROKER => &service_catalog::broker::Brokers,
        Kind::SERVICE_CLASS => &service_catalog::entry::CLASSES,
        Kind::SERVICE_PLAN => &service_catalog::entry::PLANS,
        Kind::CLUSTER_SERVICE_CLASS => &service_catalog::entry::CLUSTER_CLASSES,
        Kind::CLUSTER_SERVICE_PLAN => &service_catalog::entry::CLUSTER_PLANS,
        Kind::SERVICE_INSTANCE => &service_catalog::instance::Instances,
        Kind::MUTATING_WEBHOOK_CONFIGURATION | Kind::VALIDATING_WEBHOOK_CONFIGURATION => &webhook::Webhooks,
        route::HTTP | route::GRPC | route::TLS | route::TCP | route::OPENSHIFT => &route::Routes,
        _ => &Undescribed,
    }
}

struct Undescribed;

impl Description for Undescribed {}

/// The row that `kubectl get` has for `object`. One that does not fit its kind shows only its name and age.
pub(crate) fn row(object: &Object, now: Time, is_wide: bool) -> Vec<Cell> {
    let mut row = Row::new(object, now, is_wide);
    if of(object.kind()).columns(&mut row).is_err() {
        row = Row::new(object, now, is_wide);
        row.age();
    }
    row.into_cells()
}

/// Takes the [implicit fields](Description::implicit_fields) out of the `tree` of an object, but for those `shown`.
pub(crate) fn remove_implicit_fields(kind: Kind, tree: &mut serde_json::Value, shown: &[String]) {
    let fields = of(kind).implicit_fields().iter();
    fields.filter(|field| !shown.iter().any(|name| name == field.name)).for_each(|field| (field.remove)(tree));
}

/// The kinds that pass requests on to Services.
pub(crate) const FRONTS: [Kind; 8] = [
    Kind::INGRESS,
    Kind::MUTATING_WEBHOOK_CONFIGURATION,
    Kind::VALIDATING_WEBHOOK_CONFIGURATION,
    route::HTTP,
    route::GRPC,
    route::TLS,
    route::TCP,
    route::OPENSHIFT,
];

/// What is wrong with `object`. `None` if its kind has no rule to tell by.
pub(crate) fn troubles(object: &Object, store: &Store) -> Option<Vec<Trouble>> {
    let description = of(object.kind());
    if object.meta().is_terminating() {
        return Some(vec![common::health::held_deletion(object, description.holder(object, store))]);
    }
    description.troubles(object, store)
}

/// The labels of a pod, or of those that a workload makes.
pub(crate) fn pod_labels(object: &Object) -> Option<Labels> {
    if object.kind() == Kind::POD {
        return Some(object.labels().clone());
    }
    serde_json::from_value(object.value_at(&format!("{}/metadata/labels", of(object.kind()).pod_template()))?).ok()
}
