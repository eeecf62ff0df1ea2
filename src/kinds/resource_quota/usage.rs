//! What objects count for under a quota. Admission and the quota controller must agree on it.

use serde_json::Value;

use crate::object::amount::Amount;
use crate::object::tree::Tree;
use crate::object::views::{Pod, PodDemand, ResourceQuota, Service};
use crate::object::{Kind, Object, Text, Time, seconds};

const OF_STORAGE_CLASS: &str = ".storageclass.storage.k8s.io/";

/// The objects that a resource of a quota is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Measured<'a> {
    BuiltIn(Kind),
    /// Those of the CustomResourceDefinition of this name.
    Defined(&'a str),
}

impl<'a> Measured<'a> {
    /// `None` for a resource that nothing counts.
    pub fn by(resource: &'a str) -> Option<Self> {
        if let Some(name) = resource.strip_prefix("count/") {
            let (plural, group) = name.split_once('.').unwrap_or((name, ""));
            let is_it = |kind: &Kind| {
                kind.group() == group && kind.built_in().is_some_and(|it| it.namespaced && it.plural == plural)
            };
            return match Kind::all_built_in().find(is_it) {
                Some(kind) => (kind.name() != "Event").then_some(Self::BuiltIn(kind)),
                None => Some(Self::Defined(name)),
            };
        }
        Some(Self::BuiltIn(match resource {
            "services" | "services.nodeports" | "services.loadbalancers" => Kind::SERVICE,
            "persistentvolumeclaims" | "requests.storage" => Kind::PERSISTENT_VOLUME_CLAIM,
            "configmaps" => Kind::CONFIG_MAP,
            "secrets" => Kind::SECRET,
            "replicationcontrollers" => Kind::REPLICATION_CONTROLLER,
            "resourcequotas" => Kind::RESOURCE_QUOTA,
            "pods" | "cpu" | "memory" | "ephemeral-storage" => Kind::POD,
            "limits.cpu" | "limits.memory" | "limits.ephemeral-storage" => Kind::POD,
            _ if resource.contains(OF_STORAGE_CLASS) => Kind::PERSISTENT_VOLUME_CLAIM,
            _ if resource.starts_with("requests.") || resource.starts_with("hugepages-") => Kind::POD,
            _ => return None,
        }))
    }
}

/// How much `object` takes of a `resource` that is about its kind.
pub(crate) fn share(object: &Object, resource: &str, now: Time) -> Amount {
    let share = match object.kind() {
        _ if resource.starts_with("count/") => Some(count(1)),
        Kind::POD => share_of_pod(object, resource, now),
        Kind::SERVICE => share_of_service(object, resource),
        Kind::PERSISTENT_VOLUME_CLAIM => share_of_claim(&object.tree(), resource),
        _ => Some(count(1)),
    };
    share.unwrap_or_default()
}

/// When a terminating pod stops counting though it is still there, so that a lost node cannot use up a quota.
pub(crate) fn written_off_at(pod: &Object) -> Option<Time> {
    Some(pod.meta().deletion? + seconds(pod.meta().deletion_grace_seconds?))
}

fn count(objects: usize) -> Amount {
    Amount::whole(objects as i64)
}

fn share_of_pod(pod: &Object, resource: &str, now: Time) -> Option<Amount> {
    if pod.view::<Pod>().ok()?.is_finished() || written_off_at(pod).is_some_and(|time| now > time) {
        return None;
    }
    if resource == "pods" {
        return Some(count(1));
    }
    let total = &pod.view::<PodDemand>().ok()?.total;
    match resource.strip_prefix("limits.") {
        Some(name) => total.limits.get(name).copied(),
        None => total.requests.get(resource.strip_prefix("requests.").unwrap_or(resource)).copied(),
    }
}

fn share_of_service(service: &Object, resource: &str) -> Option<Amount> {
    let (ports, sort) = (&service.view::<Service>().ok()?.spec.ports, service.value_at("/spec/type"));
    Some(count(match resource {
        "services.nodeports" => ports.iter().filter(|port| port.node_port != 0).count(),
        "services.loadbalancers" => usize::from(sort? == "LoadBalancer"),
        _ => 1,
    }))
}

fn share_of_claim(claim: &Value, resource: &str) -> Option<Amount> {
    let legacy_class = claim["metadata"]["annotations"]["volume.beta.kubernetes.io/storage-class"].as_str();
    let own_class = legacy_class.unwrap_or(claim.text("/spec/storageClassName"));
    let (class, resource) = resource.split_once(OF_STORAGE_CLASS).unwrap_or((own_class, resource));
    let sizes = ["/status/allocatedResources/storage", "/spec/resources/requests/storage"];
    match resource {
        _ if class != own_class => None,
        "persistentvolumeclaims" => Some(count(1)),
        _ => sizes.iter().filter_map(|path| Amount::parse(claim.text(path))).max(),
    }
}

impl ResourceQuota {
    /// Whether `object` is within all of the quota's scopes.
    pub fn selects(&self, object: &Object) -> bool {
        let plain = self.spec.scopes.iter().map(|scope| (scope, "Exists", &[][..]));
        let selected = self.spec.scope_selector.match_expressions.iter();
        let mut all = plain.chain(selected.map(|it| (&it.scope_name, it.operator.as_str(), &it.values[..])));
        all.all(|(scope, operator, values)| is_in_scope(object, scope, operator, values))
    }
}

fn is_in_scope(object: &Object, scope: &str, operator: &str, values: &[Text]) -> bool {
    let at = |path| object.value_at(path).unwrap_or_default();
    let is_of_class = |path| {
        let class = at(path);
        let (exists, is_listed) = (!class.text("").is_empty(), values.iter().any(|value| value == class.text("")));
        match operator {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "DoesNotExist" => !exists,
            _ => exists,
        }
    };
    match (object.kind(), scope) {
        (Kind::POD, "Terminating") => !at("/spec/activeDeadlineSeconds").is_null(),
        (Kind::POD, "NotTerminating") => at("/spec/activeDeadlineSeconds").is_null(),
        (Kind::POD, "BestEffort") => at("/status/qosClass") == "BestEffort",
        (Kind::POD, "NotBestEffort") => at("/status/qosClass") != "BestEffort",
        (Kind::POD, "PriorityClass") => is_of_class("/spec/priorityClassName"),
        (Kind::POD, "CrossNamespacePodAffinity") => crosses_namespaces(&at("/spec/affinity")),
        (Kind::PERSISTENT_VOLUME_CLAIM, "VolumeAttributesClass") => is_of_class("/spec/volumeAttributesClassName"),
        _ => false,
    }
}

fn crosses_namespaces(affinity: &Value) -> bool {
    ["podAffinity", "podAntiAffinity"].iter().any(|sort| {
        let required = affinity[sort].items("/requiredDuringSchedulingIgnoredDuringExecution");
        let preferred = affinity[sort].items("/preferredDuringSchedulingIgnoredDuringExecution");
        let mut terms = required.iter().chain(preferred.iter().map(|weighted| &weighted["podAffinityTerm"]));
        terms.any(|term| !term.items("/namespaces").is_empty() || !term["namespaceSelector"].is_null())
    })
}
