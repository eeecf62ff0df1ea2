//! The names of kinds. What else is known of them is in [`super::schema`].

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Mutex, PoisonError};

/// A kind of object: its API group and name. All versions of a kind are one `Kind`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Kind {
    /// A hash of the group and name. It is compared first, so that unequal kinds seldom compare strings.
    fingerprint: u64,
    group: &'static str,
    name: &'static str,
}

macro_rules! kind_constants {
    ($($constant:ident = $group:literal $name:literal;)*) => {
        impl Kind {
            $(
                #[doc = concat!("The kind `", $name, "`.")]
                pub const $constant: Self = Self::new($group, $name);
            )*
        }

        /// The commonest first.
        const CONSTANTS: &[Kind] = &[$(Kind::$constant),*];
    };
}

kind_constants! {
    POD = "" "Pod";
    ENDPOINTS = "" "Endpoints";
    ENDPOINT_SLICE = "discovery.k8s.io" "EndpointSlice";
    REPLICA_SET = "apps" "ReplicaSet";
    DEPLOYMENT = "apps" "Deployment";
    LEASE = "coordination.k8s.io" "Lease";
    SERVICE = "" "Service";
    NODE = "" "Node";
    NAMESPACE = "" "Namespace";
    EVENT = "" "Event";
    REPLICATION_CONTROLLER = "" "ReplicationController";
    CONFIG_MAP = "" "ConfigMap";
    SECRET = "" "Secret";
    SERVICE_ACCOUNT = "" "ServiceAccount";
    RESOURCE_QUOTA = "" "ResourceQuota";
    PERSISTENT_VOLUME_CLAIM = "" "PersistentVolumeClaim";
    PERSISTENT_VOLUME = "" "PersistentVolume";
    STATEFUL_SET = "apps" "StatefulSet";
    DAEMON_SET = "apps" "DaemonSet";
    JOB = "batch" "Job";
    CRON_JOB = "batch" "CronJob";
    INGRESS = "networking.k8s.io" "Ingress";
    HORIZONTAL_POD_AUTOSCALER = "autoscaling" "HorizontalPodAutoscaler";
    POD_DISRUPTION_BUDGET = "policy" "PodDisruptionBudget";
    CLUSTER_ROLE = "rbac.authorization.k8s.io" "ClusterRole";
    CLUSTER_ROLE_BINDING = "rbac.authorization.k8s.io" "ClusterRoleBinding";
    STORAGE_CLASS = "storage.k8s.io" "StorageClass";
    CUSTOM_RESOURCE_DEFINITION = "apiextensions.k8s.io" "CustomResourceDefinition";
    PRIORITY_CLASS = "scheduling.k8s.io" "PriorityClass";
    LIMIT_RANGE = "" "LimitRange";
    NETWORK_POLICY = "networking.k8s.io" "NetworkPolicy";
    INGRESS_CLASS = "networking.k8s.io" "IngressClass";
    RUNTIME_CLASS = "node.k8s.io" "RuntimeClass";
    ROLE = "rbac.authorization.k8s.io" "Role";
    ROLE_BINDING = "rbac.authorization.k8s.io" "RoleBinding";
    CONTROLLER_REVISION = "apps" "ControllerRevision";
    MUTATING_WEBHOOK_CONFIGURATION = "admissionregistration.k8s.io" "MutatingWebhookConfiguration";
    VALIDATING_WEBHOOK_CONFIGURATION = "admissionregistration.k8s.io" "ValidatingWebhookConfiguration";
    VALIDATING_ADMISSION_POLICY = "admissionregistration.k8s.io" "ValidatingAdmissionPolicy";
    VALIDATING_ADMISSION_POLICY_BINDING = "admissionregistration.k8s.io" "ValidatingAdmissionPolicyBinding";
    SERVICE_BROKER = "servicecatalog.k8s.io" "ServiceBroker";
    SERVICE_CLASS = "servicecatalog.k8s.io" "ServiceClass";
    SERVICE_PLAN = "servicecatalog.k8s.io" "ServicePlan";
    SERVICE_INSTANCE = "servicecatalog.k8s.io" "ServiceInstance";
    CLUSTER_SERVICE_BROKER = "servicecatalog.k8s.io" "ClusterServiceBroker";
    CLUSTER_SERVICE_CLASS = "servicecatalog.k8s.io" "ClusterServiceClass";
    CLUSTER_SERVICE_PLAN = "servicecatalog.k8s.io" "ClusterServicePlan";
}

impl Kind {
    /// The kind `name` of an API group; the core group is empty.
    pub const fn new(group: &'static str, name: &'static str) -> Self {
        // An empty literal has no real address, and comparing one takes a vectorised `memcmp` thirty times as long.
        let group = if group.is_empty() { name.split_at(0).0 } else { group };
        Self { fingerprint: fnv(fnv(FNV_OFFSET, group), name), group, name }
    }

    /// The kind that an object's `apiVersion` and `kind` fields name.
    pub fn of(api_version: &str, name: &str) -> Self {
        let group = match (api_version.bytes().position(|byte| byte == b'/').map(|slash| &api_version[..slash]), name) {
            // These moved to `apps`, and owner references from before the move still name them so.
            (Some("extensions"), "Deployment" | "ReplicaSet" | "DaemonSet") => "apps",
            (Some(group), _) => group,
            (None, _) => &api_version[..0],
        };
        let constant = CONSTANTS.iter().find(|kind| kind.name == name && kind.group == group);
        constant.copied().unwrap_or_else(|| Self::new(intern(group), intern(name)))
    }

    /// The API group; empty for the core group.
    pub const fn group(self) -> &'static str {
        self.group
    }

    /// The name, such as `Pod`.
    pub const fn name(self) -> &'static str {
        self.name
    }

    /// `name` followed by the group, as in `deployments.apps`.
    pub(crate) fn qualify(self, name: &str) -> String {
        if self.group.is_empty() { name.to_owned() } else { format!("{name}.{}", self.group) }
    }
}

const FNV_OFFSET: u64 = 0xcbf2_9ce4_8422_2325;

/// FNV-1a, which is simple enough for a constant.
const fn fnv(mut hash: u64, text: &str) -> u64 {
    let mut bytes = text.as_bytes();
    while let [byte, rest @ ..] = bytes {
        (hash, bytes) = ((hash ^ *byte as u64).wrapping_mul(0x100_0000_01b3), rest);
    }
    hash
}

impl Hash for Kind {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fingerprint.hash(state);
    }
}

impl Ord for Kind {
    fn cmp(&self, other: &Self) -> Ordering {
        // Most kinds that are compared are one and the same.
        if std::ptr::eq(self.name, other.name) && std::ptr::eq(self.group, other.group) {
            return Ordering::Equal;
        }
        (self.name, self.group).cmp(&(other.name, other.group))
    }
}

impl PartialOrd for Kind {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl fmt::Debug for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.qualify(self.name))
    }
}

/// Leaks one copy of each distinct name of a kind, version or cluster. They are few, and this makes them `Copy`.
pub(crate) fn intern(name: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = names.get(name) {
        return known;
    }
    let kept = String::from(name).leak();
    names.insert(kept);
    kept
}
