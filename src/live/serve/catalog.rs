//! The kinds that are served: the built-in ones, those that are defined, and those that the trace has.

use std::rc::Rc;

use serde_json::Value;

use super::cache::Cache;
use crate::api::SCALABLE;
use crate::object::tree::Tree;
use crate::object::{Cluster, Kind, Set};

/// The built-in kinds that nothing else in kreplay needs to know: version, kind, short name, and whether namespaced.
const MORE_BUILT_IN: [(&str, &str, Option<&str>, bool); 10] = [
    ("v1", "PodTemplate", None, true),
    ("certificates.k8s.io/v1", "CertificateSigningRequest", Some("csr"), false),
    ("events.k8s.io/v1", "Event", None, true),
    ("resource.k8s.io/v1", "DeviceClass", None, false),
    ("resource.k8s.io/v1", "ResourceClaim", None, true),
    ("resource.k8s.io/v1", "ResourceSlice", None, false),
    ("storage.k8s.io/v1", "CSIDriver", None, false),
    ("storage.k8s.io/v1", "CSINode", None, false),
    ("storage.k8s.io/v1", "CSIStorageCapacity", None, true),
    ("storage.k8s.io/v1", "VolumeAttachment", None, false),
];

/// What `kubectl get all` shows.
const ALL: [&str; 10] = [
    "Pod",
    "ReplicationController",
    "Service",
    "DaemonSet",
    "Deployment",
    "ReplicaSet",
    "StatefulSet",
    "HorizontalPodAutoscaler",
    "CronJob",
    "Job",
];

/// The built-in kinds that have a status, beside [`ALL`].
const WITH_STATUS: [&str; 11] = [
    "Namespace",
    "Node",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "ResourceQuota",
    "Ingress",
    "PodDisruptionBudget",
    "CustomResourceDefinition",
    "CertificateSigningRequest",
    "ResourceClaim",
    "VolumeAttachment",
];

/// A kind in one version.
pub(super) struct Resource {
    pub kind: Kind,
    pub api_version: String,
    pub plural: String,
    pub singular: String,
    pub namespaced: bool,
    pub short_names: Vec<String>,
    pub categories: Vec<String>,
    /// This version's entry in its definition; null without one.
    pub defined: Value,
}

impl Resource {
    fn new(api_version: &str, kind: &str, short_name: Option<&str>, namespaced: bool) -> Self {
        let kind = Kind::of(api_version, kind);
        Self {
            kind,
            api_version: api_version.into(),
            plural: kind.plural(),
            singular: kind.name().to_lowercase(),
            namespaced,
            short_names: short_name.into_iter().map(Into::into).collect(),
            categories: (kind.built_in().is_some() && ALL.contains(&kind.name()))
                .then(|| "all".into())
                .into_iter()
                .collect(),
            defined: Value::Null,
        }
    }

    fn all_defined_by(definition: &Value) -> Vec<Self> {
        let (spec, names) = (&definition["spec"], definition.at("/spec/names"));
        let words = |path| names.items(path).iter().filter_map(Value::as_str).map(Into::into).collect();
        let resource = |version: &Value| {
            let api_version = format!("{}/{}", spec.text("/group"), version.text("/name"));
            let guessed = Self::new(&api_version, names.text("/kind"), None, spec["scope"] != "Cluster");
            Self {
                plural: names.text("/plural").into(),
                singular: names["singular"].as_str().map_or(guessed.singular.clone(), Into::into),
                short_names: words("/shortNames"),
                categories: words("/categories"),
                defined: version.clone(),
                ..guessed
            }
        };
        spec.items("/versions").iter().filter(|version| version["served"] != false).map(resource).collect()
    }

    /// The version without its group.
    pub fn version(&self) -> &str {
        self.api_version.rsplit('/').next().unwrap_or_default()
    }

    /// Each subresource, with its verbs.
    pub fn subresources(&self) -> impl Iterator<Item = (&'static str, &'static [&'static str])> {
        const PART: &[&str] = &["get", "patch", "update"];
        let has_status = match &self.defined {
            Value::Null => {
                self.kind.is_custom() || ALL.contains(&self.kind.name()) || WITH_STATUS.contains(&self.kind.name())
            }
            defined => !defined.at("/subresources/status").is_null(),
        };
        let offers: [(bool, (&str, &[&str])); 5] = [
            (has_status, ("status", PART)),
            (SCALABLE.contains(&self.kind), ("scale", PART)),
            (self.kind == Kind::NAMESPACE, ("finalize", &["update"])),
            (self.kind == Kind::POD, ("binding", &["create"])),
            (self.kind == Kind::POD, ("eviction", &["create"])),
        ];
        offers.into_iter().filter_map(|(is_offered, subresource)| is_offered.then_some(subresource))
    }
}

pub(super) struct Catalog {
    pub resources: Vec<Rc<Resource>>,
    pub writable: bool,
    ever_defined: Set<Kind>,
}

impl Catalog {
    /// The catalog that follows an `earlier` one.
    pub fn new(cache: &Cache, cluster: Cluster, writable: bool, earlier: Option<&Self>) -> Self {
        let mut ever_defined = earlier.map(|earlier| earlier.ever_defined.clone()).unwrap_or_default();
        let known = Kind::all_built_in().filter(|kind| !kind.is_custom()).filter_map(Kind::built_in);
        let known = known.map(|known| (known.api_version, known.kind.name(), known.short_name, known.namespaced));
        let built_in = known
            .chain(MORE_BUILT_IN)
            .map(|(version, kind, short, namespaced)| Resource::new(version, kind, short, namespaced));
        let mut resources: Vec<Resource> = built_in.collect();
        let definitions = cache.feed(cluster, Kind::CUSTOM_RESOURCE_DEFINITION).objects();
        resources
            .extend(definitions.filter_map(|definition| definition.view().ok()).flat_map(Resource::all_defined_by));
        ever_defined
            .extend(resources.iter().filter(|resource| !resource.defined.is_null()).map(|resource| resource.kind));

        for (sample, is_inhabited) in cache.samples(cluster) {
            let kind = sample.kind();
            let (api_version, namespaced) = (sample.api_version(), !sample.key().namespace().is_empty());
            let is_of_group = api_version.rsplit_once('/').map_or("", |(group, _)| group) == kind.group();
            match resources.iter_mut().find(|resource| resource.kind == kind) {
                // Nothing here converts, so a kind is served in the version that was recorded.
                Some(resource) if resource.defined.is_null() && is_of_group && !kind.group().is_empty() => {
                    resource.api_version = api_version.into()
                }
                // Its definition was deleted, and took its objects along.
                None if !is_inhabited && ever_defined.contains(&kind) => {}
                None if is_of_group && !api_version.is_empty() => {
                    resources.push(Resource::new(api_version, kind.name(), None, namespaced))
                }
                _ => {}
            }
        }
        Self { resources: resources.into_iter().map(Rc::new).collect(), writable, ever_defined }
    }

    pub fn find(&self, api_version: &str, plural: &str) -> Option<Rc<Resource>> {
        self.resources.iter().find(|resource| resource.api_version == api_version && resource.plural == plural).cloned()
    }
}
