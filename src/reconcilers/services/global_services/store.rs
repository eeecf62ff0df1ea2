//! Which clusters offer each global Service, and what it looks like.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::error::{Error, Result};
use crate::object::tree::Tree;
use crate::object::{Labels, Object, Text};

pub(super) const LABEL: (&str, &str) = ("global-svc", "true");
pub(super) const CLUSTERS_ANNOTATION: &str = "global-svc-clusters";
pub(super) const HINTS_ANNOTATION: &str = "service.kubernetes.io/topology-aware-hints";

/// The Services of one name and namespace in several clusters, merged.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GlobalService {
    /// The name of the Services.
    pub name: Text,
    /// Their namespace.
    pub namespace: Text,
    /// The whole `spec.ports` of the one that was added or updated last.
    pub ports: Vec<Value>,
    /// Whether they have no cluster IP. The first to arrive decides.
    pub headless: bool,
    /// Whether the one that was added or updated last asked for topology hints.
    pub hints: bool,
    /// The clusters, in order of arrival. The last takes the place of one that leaves.
    pub clusters: Vec<Text>,
}

impl GlobalService {
    /// The name of the Service that stands for them: `gl-<namespace>-73736d-<name>`.
    pub fn global_name(&self) -> String {
        global_name(&self.name, &self.namespace)
    }

    /// The labels of that Service.
    pub fn labels(&self) -> Labels {
        Labels::from_iter([LABEL])
    }

    /// The annotations of that Service: the clusters and, if they were asked for, the hints.
    pub fn annotations(&self) -> Labels {
        let hints = self.hints.then_some((HINTS_ANNOTATION, "auto"));
        [(CLUSTERS_ANNOTATION, &*self.clusters.join(","))].into_iter().chain(hints).collect()
    }

    /// What `service` alone would make, in no cluster yet.
    pub(super) fn of(service: &Object, hints: bool) -> Self {
        let tree = service.tree();
        Self {
            name: service.name().into(),
            namespace: service.key().namespace().into(),
            ports: tree.items("/spec/ports").to_vec(),
            headless: tree.at("/spec/clusterIP") == "None",
            hints,
            clusters: Vec::new(),
        }
    }
}

/// The store behind `global-services`.
///
/// ```
/// use kreplay::{Cluster, GlobalServiceStore, Object};
///
/// let web = r#"{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web", "namespace": "shop"}}"#;
/// let web = Object::parse(Cluster::default(), web)?;
/// let mut store = GlobalServiceStore::default();
/// store.add_or_update(&web, "east", false)?;
/// store.add_or_update(&web, "west", false)?;
/// assert_eq!(store.len(), 1);
/// assert_eq!(store.get("web", "shop")?.clusters, ["east", "west"]);
/// # Ok::<(), kreplay::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct GlobalServiceStore(BTreeMap<String, GlobalService>);

impl GlobalServiceStore {
    /// Takes in the `service` of `cluster`, whose ports and `hints` replace the entry's.
    ///
    /// # Errors
    /// If one of the Service and the entry is headless and the other is not. Nothing changes then.
    pub fn add_or_update(&mut self, service: &Object, cluster: &str, hints: bool) -> Result<&GlobalService> {
        let offered = GlobalService::of(service, hints);
        let entry = self.0.entry(offered.global_name()).or_insert_with(|| offered.clone());
        if entry.headless != offered.headless {
            return Err(Error::new(mismatch(&offered, cluster)));
        }
        (entry.ports, entry.hints) = (offered.ports, hints);
        if !entry.clusters.iter().any(|listed| listed == cluster) {
            entry.clusters.push(cluster.into());
        }
        Ok(entry)
    }

    /// Takes `cluster` out of an entry, and returns what is left of it. It goes with its last cluster.
    pub fn delete(&mut self, name: &str, namespace: &str, cluster: &str) -> Option<&GlobalService> {
        let key = global_name(name, namespace);
        let clusters = &mut self.0.get_mut(&key)?.clusters;
        if let Some(index) = clusters.iter().position(|listed| listed == cluster) {
            clusters.swap_remove(index);
        }
        if clusters.is_empty() {
            self.0.remove(&key);
        }
        self.0.get(&key)
    }

    /// The entry for the Services of this name and namespace.
    ///
    /// # Errors
    /// If there is none.
    pub fn get(&self, name: &str, namespace: &str) -> Result<&GlobalService> {
        self.named(&global_name(name, namespace))
            .ok_or_else(|| Error::new(format!("global service {namespace}/{name} not found")))
    }

    /// How many entries there are.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn named(&self, global_name: &str) -> Option<&GlobalService> {
        self.0.get(global_name)
    }
}

pub(super) fn global_name(name: &str, namespace: &str) -> String {
    format!("gl-{namespace}-73736d-{name}")
}

/// The namespace and name that a global name was made of.
pub(super) fn split_global_name(global_name: &str) -> Option<(&str, &str)> {
    global_name.strip_prefix("gl-")?.split_once("-73736d-")
}

/// Why the Service that `cluster` has `offered` is refused.
pub(super) fn mismatch(offered: &GlobalService, cluster: &str) -> String {
    let (own, other) = if offered.headless { ("is", "is not") } else { ("is not", "is") };
    format!(
        "{}/{} of cluster {cluster} is refused: it {own} headless, and the global Service {other}",
        offered.namespace, offered.name
    )
}
