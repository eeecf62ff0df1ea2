//! What a cluster's objects tell of its version of Kubernetes.

use crate::object::views::Node;
use crate::object::{Kind, Object};

/// What has been seen of a cluster's version. Versions are minor ones: 34 is Kubernetes 1.34.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClusterVersion {
    /// That of the newest kubelet. The control plane is upgraded first, so it may be newer.
    pub kubelet: Option<u32>,
    /// The oldest that could have written the objects seen. Zero if they do not tell.
    pub at_least: u32,
}

impl ClusterVersion {
    pub(super) const SHOWN_BY: [Kind; 3] = [Kind::NODE, Kind::ENDPOINTS, Kind::ENDPOINT_SLICE];

    pub(super) fn see(&mut self, object: &Object) {
        let introduced_in = match object.kind() {
            Kind::NODE => return self.kubelet = self.kubelet.max(object.view().ok().and_then(kubelet_version)),
            Kind::ENDPOINT_SLICE if object.api_version() == "discovery.k8s.io/v1" => 21,
            Kind::ENDPOINTS if object.labels().get("endpoints.kubernetes.io/managed-by").is_some() => 33,
            _ => 0,
        };
        self.at_least = self.at_least.max(introduced_in);
    }
}

/// Distributions add to the end, as in `v1.31.5+k3s1` and `v1.29.8-eks-a737599`.
fn kubelet_version(node: &Node) -> Option<u32> {
    node.status.node_info.kubelet_version.strip_prefix("v1.")?.split('.').next()?.parse().ok()
}
