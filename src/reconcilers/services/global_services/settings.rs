//! How the mirror is configured.

use super::store::{LABEL, global_name};
use crate::engine::{Setting, View};
use crate::error::Error;
use crate::object::{Cluster, Key, Kind, Labels, Object, Selector, Text};

/// Asks for a Service to be mirrored, unless a setting names another label.
const USUAL_LABEL: (&str, &str) = ("mirror.semaphore.uw.io/global-service", "true");

/// Marks a copy of a slice.
pub(super) const COPY_LABEL: (&str, &str) = ("mirrored-endpoint-slice", "true");

#[derive(Clone)]
pub(super) struct Settings {
    /// Picks the Services and slices that are mirrored.
    selector: Selector,
    /// Picks the Services that ask for topology hints.
    routing_selector: Selector,
    namespace: Text,
    /// By default, the first.
    local_cluster: Option<Cluster>,
    pub zones: Vec<Text>,
    /// Whether copies that have no source are deleted.
    pub syncs_slices: bool,
}

impl Default for Settings {
    fn default() -> Self {
        let label = |key: &str, value: &str| Selector::from(Labels::from_iter([(key, value)]));
        Self {
            selector: label(USUAL_LABEL.0, USUAL_LABEL.1),
            routing_selector: label("mirror.semaphore.uw.io/global-service-routing-strategy", "local-first"),
            namespace: "semaphore".into(),
            local_cluster: None,
            zones: vec!["local".into()],
            syncs_slices: false,
        }
    }
}

impl Settings {
    pub fn all(&mut self) -> Vec<Setting<'_>> {
        let Self { selector, routing_selector, namespace, local_cluster, zones, syncs_slices } = self;
        let word = |value: &str| match value.trim() {
            "" => Err(Error::new("a name cannot be empty")),
            word => Ok(Text::from(word)),
        };
        vec![
            Setting::with("globalSvcLabelSelector", |value| value.parse().map(|parsed| *selector = parsed)),
            Setting::with("globalSvcRoutingStrategyLabel", |value| {
                value.parse().map(|parsed| *routing_selector = parsed)
            }),
            Setting::with("mirrorNamespace", move |value| word(value).map(|name| *namespace = name)),
            Setting::with("localCluster", move |value| {
                word(value).map(|name| *local_cluster = Some(Cluster::named(&name)))
            }),
            Setting::with("zones", move |value| {
                value.split(',').map(word).collect::<Result<_, _>>().map(|all| *zones = all)
            }),
            Setting::new("endpointSliceSync", syncs_slices),
        ]
    }

    pub fn local_cluster(&self, view: &View<'_>) -> Cluster {
        self.local_cluster.unwrap_or(view.cluster())
    }

    /// Whether `object` is to be mirrored. What a mirror made never is, or it would feed on itself.
    pub fn is_source(&self, object: &Object) -> bool {
        self.selector.matches(object.labels()) && !is_mirrored(object)
    }

    pub fn has_default_selector(&self) -> bool {
        self.selector == Self::default().selector
    }

    pub fn asks_for_hints(&self, service: &Object) -> bool {
        self.routing_selector.matches(service.labels())
    }

    /// Whether `key` lies where the mirror writes.
    pub fn is_target(&self, key: &Key, view: &View<'_>) -> bool {
        key.namespace() == self.namespace && key.cluster() == self.local_cluster(view) && key.name().starts_with("gl-")
    }

    /// Where the Service or slice at `source` is mirrored to.
    pub fn target_of(&self, source: &Key, view: &View<'_>) -> Key {
        let name = match source.kind() {
            Kind::SERVICE => global_name(source.name(), source.namespace()),
            _ => format!("gl-{}", source.name()),
        };
        Key::new(self.local_cluster(view), source.kind(), &self.namespace, &name)
    }
}

/// Whether a mirror made `object`.
pub(super) fn is_mirrored(object: &Object) -> bool {
    [LABEL, COPY_LABEL].into_iter().any(|(key, value)| object.labels().get(key) == Some(value))
}

/// Whether the mirror, with its usual selector, would read or has written `object`.
pub(super) fn is_relevant_by_default(object: &Object) -> bool {
    object.labels().get(USUAL_LABEL.0) == Some(USUAL_LABEL.1) || is_mirrored(object)
}

/// What lists and labels call `cluster`, which a trace need not name.
pub(super) fn name_of(cluster: Cluster) -> &'static str {
    if cluster.name().is_empty() { "local" } else { cluster.name() }
}
