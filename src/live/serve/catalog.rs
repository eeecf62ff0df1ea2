//! The kinds that are served: the built-in ones, those that are defined, and those that the trace has.

use std::rc::Rc;

use serde_json::Value;

use super::cache::Cache;
use crate::object::schema::{ApiResource, Definition};
use crate::object::{Cluster, Kind, Object, Set, intern};

/// The subresources that are served, of those that a kind has on a real server.
const SUBRESOURCES: [&str; 6] = ["status", "scale", "finalize", "binding", "eviction", "token"];

/// Each subresource that is served, with what discovery says of it.
pub(super) fn subresources(resource: &ApiResource) -> impl Iterator<Item = (&'static str, &Value)> {
    SUBRESOURCES.into_iter().filter_map(|name| Some((name, resource.subresources.get(name)?)))
}

/// `api/v1` or `apis/apps/v1`.
pub(super) fn root(resource: &ApiResource) -> String {
    format!("{}/{}", if resource.kind.group().is_empty() { "api" } else { "apis" }, resource.api_version)
}

/// The version without its group.
pub(super) fn version(resource: &ApiResource) -> &str {
    resource.api_version.rsplit('/').next().unwrap_or_default()
}

pub(super) struct Catalog {
    pub resources: Vec<Rc<ApiResource>>,
    /// The CustomResourceDefinitions.
    pub definitions: Vec<Object>,
    pub writable: bool,
    ever_defined: Set<Kind>,
}

impl Catalog {
    /// The catalog that follows an `earlier` one.
    pub fn new(cache: &Cache, cluster: Cluster, writable: bool, earlier: Option<&Self>) -> Self {
        let mut ever_defined = earlier.map(|earlier| earlier.ever_defined.clone()).unwrap_or_default();
        let built_in = Kind::all_built_in().filter(|kind| !kind.is_custom()).filter_map(Kind::built_in);
        let built_in = built_in.chain(ApiResource::reviews());
        let definitions: Vec<Object> =
            cache.feed(cluster, Kind::CUSTOM_RESOURCE_DEFINITION).objects().cloned().collect();
        let defined =
            definitions.iter().filter_map(|found| found.view::<Definition>().ok()).flat_map(|found| &found.versions);
        let mut resources: Vec<ApiResource> =
            built_in.cloned().chain(defined.filter(|version| version.defined["served"] != false).cloned()).collect();
        ever_defined
            .extend(resources.iter().filter(|resource| !resource.defined.is_null()).map(|resource| resource.kind));

        for (sample, is_inhabited) in cache.samples(cluster) {
            let kind = sample.kind();
            let (api_version, namespaced) = (sample.api_version(), !sample.key().namespace().is_empty());
            let is_of_group = api_version.rsplit_once('/').map_or("", |(group, _)| group) == kind.group();
            match resources.iter_mut().find(|resource| resource.kind == kind) {
                // Nothing here converts, so a kind is served in the version that was recorded.
                Some(resource) if resource.defined.is_null() && is_of_group && !kind.group().is_empty() => {
                    resource.api_version = intern(api_version)
                }
                // Its definition was deleted, and took its objects along.
                None if !is_inhabited && ever_defined.contains(&kind) => {}
                None if is_of_group && !api_version.is_empty() => {
                    resources.push(ApiResource::guess(api_version, kind, namespaced))
                }
                _ => {}
            }
        }
        Self { resources: resources.into_iter().map(Rc::new).collect(), definitions, writable, ever_defined }
    }

    pub fn has_group(&self, group: &str) -> bool {
        self.resources.iter().any(|resource| resource.kind.group() == group)
    }

    pub fn find(&self, api_version: &str, plural: &str) -> Option<Rc<ApiResource>> {
        self.resources.iter().find(|resource| resource.api_version == api_version && resource.plural == plural).cloned()
    }
}
