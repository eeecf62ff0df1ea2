//! Views of the built-in kinds, with only the fields that kreplay reads.

mod budget;
mod common;
mod endpoints;
mod job;
mod namespace;
mod network_policy;
mod node;
mod placement;
mod pod;
mod rbac;
mod resources;
mod service;
mod sets;
mod template;
mod volume;
mod workload;

use serde::{Deserialize, Deserializer};

pub(crate) use budget::*;
pub(crate) use common::*;
pub use common::{Condition, Conditions};
pub(crate) use endpoints::*;
pub(crate) use job::*;
pub(crate) use namespace::*;
pub(crate) use network_policy::*;
pub(crate) use node::*;
pub(crate) use placement::*;
pub(crate) use pod::*;
pub(crate) use rbac::*;
pub(crate) use resources::*;
pub(crate) use service::*;
pub(crate) use sets::*;
pub(crate) use template::*;
pub(crate) use volume::*;
pub(crate) use workload::*;

use super::{Kind, Resource};

pub(crate) const CONTROLLER_REVISIONS: Resource<ControllerRevision> = Resource::new(Kind::CONTROLLER_REVISION);
pub(crate) const DAEMON_SETS: Resource<DaemonSet> = Resource::new(Kind::DAEMON_SET);
pub(crate) const DEPLOYMENTS: Resource<Deployment> = Resource::new(Kind::DEPLOYMENT);
pub(crate) const ENDPOINTS: Resource<Endpoints> = Resource::new(Kind::ENDPOINTS);
pub(crate) const ENDPOINT_SLICES: Resource<EndpointSlice> = Resource::new(Kind::ENDPOINT_SLICE);
pub(crate) const LEASES: Resource<Lease> = Resource::new(Kind::LEASE);
pub(crate) const NAMESPACES: Resource<Namespace> = Resource::new(Kind::NAMESPACE);
pub(crate) const NODES: Resource<Node> = Resource::new(Kind::NODE);
pub(crate) const PODS: Resource<Pod> = Resource::new(Kind::POD);
pub(crate) const REPLICA_SETS: Resource<ReplicaSet> = Resource::new(Kind::REPLICA_SET);
pub(crate) const SERVICES: Resource<Service> = Resource::new(Kind::SERVICE);
pub(crate) const STATEFUL_SETS: Resource<StatefulSet> = Resource::new(Kind::STATEFUL_SET);

/// Reads `null` as the default, which is how Go writes an empty list.
pub(crate) fn nullable<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

/// Whether Go leaves the value out of a field that is marked `omitempty`.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
