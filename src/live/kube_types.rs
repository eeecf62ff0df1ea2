//! Reading objects as the types of kube-rs.

use crate::object::{Kind, Resource};

impl<K: kube::Resource<DynamicType = ()>> Resource<K> {
    /// The resource of a `k8s-openapi` type, or of one that derives kube's `CustomResource`. Needs the feature `live`.
    ///
    /// ```
    /// # use k8s_openapi::api::apps::v1::Deployment;
    /// # use kreplay::{Kind, Resource};
    /// assert_eq!(Kind::from(Resource::<Deployment>::from_kube()), Kind::DEPLOYMENT);
    /// ```
    pub fn from_kube() -> Self {
        Self::new(Kind::of(&K::api_version(&()), &K::kind(&())))
    }
}
