//! Kinds, and what is known of the built-in ones.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Mutex, PoisonError};

/// A kind of object: its API group and name. All versions of a kind are one `Kind`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Kind {
    /// A hash of the names. It comes first, so that two kinds mostly differ without a look at those.
    fingerprint: u64,
    group: &'static str,
    name: &'static str,
}

/// How the API server presents a built-in kind.
pub(crate) struct BuiltIn {
    pub kind: Kind,
    pub api_version: &'static str,
    pub short_name: Option<&'static str>,
    pub namespaced: bool,
}

macro_rules! built_in_kinds {
    ($($constant:ident = $group:literal $name:literal, $api_version:literal, $short_name:expr, $namespaced:expr;)*) => {
        impl Kind {
            $(
                #[doc = concat!("`", $name, "` of `", $api_version, "`.")]
                pub const $constant: Self = Self::new($group, $name);
            )*
        }

        const BUILT_IN: &[BuiltIn] = &[$(
            BuiltIn { kind: Kind::$constant, api_version: $api_version, short_name: $short_name, namespaced: $namespaced },
        )*];
    };
}

const NAMESPACED: bool = true;
const CLUSTER_WIDE: bool = false;

built_in_kinds! {
    POD = "" "Pod", "v1", Some("po"), NAMESPACED;
    ENDPOINTS = "" "Endpoints", "v1", Some("ep"), NAMESPACED;
    ENDPOINT_SLICE = "discovery.k8s.io" "EndpointSlice", "discovery.k8s.io/v1", None, NAMESPACED;
    REPLICA_SET = "apps" "ReplicaSet", "apps/v1", Some("rs"), NAMESPACED;
    DEPLOYMENT = "apps" "Deployment", "apps/v1", Some("deploy"), NAMESPACED;
    LEASE = "coordination.k8s.io" "Lease", "coordination.k8s.io/v1", None, NAMESPACED;
    SERVICE = "" "Service", "v1", Some("svc"), NAMESPACED;
    NODE = "" "Node", "v1", Some("no"), CLUSTER_WIDE;
    NAMESPACE = "" "Namespace", "v1", Some("ns"), CLUSTER_WIDE;
    EVENT = "" "Event", "v1", Some("ev"), NAMESPACED;
    REPLICATION_CONTROLLER = "" "ReplicationController", "v1", Some("rc"), NAMESPACED;
    CONFIG_MAP = "" "ConfigMap", "v1", Some("cm"), NAMESPACED;
    SECRET = "" "Secret", "v1", None, NAMESPACED;
    SERVICE_ACCOUNT = "" "ServiceAccount", "v1", Some("sa"), NAMESPACED;
    RESOURCE_QUOTA = "" "ResourceQuota", "v1", Some("quota"), NAMESPACED;
    PERSISTENT_VOLUME_CLAIM = "" "PersistentVolumeClaim", "v1", Some("pvc"), NAMESPACED;
    PERSISTENT_VOLUME = "" "PersistentVolume", "v1", Some("pv"), CLUSTER_WIDE;
    STATEFUL_SET = "apps" "StatefulSet", "apps/v1", Some("sts"), NAMESPACED;
    DAEMON_SET = "apps" "DaemonSet", "apps/v1", Some("ds"), NAMESPACED;
    JOB = "batch" "Job", "batch/v1", None, NAMESPACED;
    CRON_JOB = "batch" "CronJob", "batch/v1", Some("cj"), NAMESPACED;
    INGRESS = "networking.k8s.io" "Ingress", "networking.k8s.io/v1", Some("ing"), NAMESPACED;
    HORIZONTAL_POD_AUTOSCALER = "autoscaling" "HorizontalPodAutoscaler", "autoscaling/v2", Some("hpa"), NAMESPACED;
    POD_DISRUPTION_BUDGET = "policy" "PodDisruptionBudget", "policy/v1", Some("pdb"), NAMESPACED;
    CLUSTER_ROLE = "rbac.authorization.k8s.io" "ClusterRole", "rbac.authorization.k8s.io/v1", None, CLUSTER_WIDE;
    CLUSTER_ROLE_BINDING = "rbac.authorization.k8s.io" "ClusterRoleBinding", "rbac.authorization.k8s.io/v1", None, CLUSTER_WIDE;
    STORAGE_CLASS = "storage.k8s.io" "StorageClass", "storage.k8s.io/v1", Some("sc"), CLUSTER_WIDE;
    CUSTOM_RESOURCE_DEFINITION = "apiextensions.k8s.io" "CustomResourceDefinition", "apiextensions.k8s.io/v1", Some("crd"), CLUSTER_WIDE;
    PRIORITY_CLASS = "scheduling.k8s.io" "PriorityClass", "scheduling.k8s.io/v1", Some("pc"), CLUSTER_WIDE;
    LIMIT_RANGE = "" "LimitRange", "v1", Some("limits"), NAMESPACED;
    NETWORK_POLICY = "networking.k8s.io" "NetworkPolicy", "networking.k8s.io/v1", Some("netpol"), NAMESPACED;
    INGRESS_CLASS = "networking.k8s.io" "IngressClass", "networking.k8s.io/v1", None, CLUSTER_WIDE;
    RUNTIME_CLASS = "node.k8s.io" "RuntimeClass", "node.k8s.io/v1", None, CLUSTER_WIDE;
    ROLE = "rbac.authorization.k8s.io" "Role", "rbac.authorization.k8s.io/v1", None, NAMESPACED;
    ROLE_BINDING = "rbac.authorization.k8s.io" "RoleBinding", "rbac.authorization.k8s.io/v1", None, NAMESPACED;
    CONTROLLER_REVISION = "apps" "ControllerRevision", "apps/v1", None, NAMESPACED;
    MUTATING_WEBHOOK_CONFIGURATION = "admissionregistration.k8s.io" "MutatingWebhookConfiguration", "admissionregistration.k8s.io/v1", None, CLUSTER_WIDE;
    VALIDATING_WEBHOOK_CONFIGURATION = "admissionregistration.k8s.io" "ValidatingWebhookConfiguration", "admissionregistration.k8s.io/v1", None, CLUSTER_WIDE;
    VALIDATING_ADMISSION_POLICY = "admissionregistration.k8s.io" "ValidatingAdmissionPolicy", "admissionregistration.k8s.io/v1", None, CLUSTER_WIDE;
    VALIDATING_ADMISSION_POLICY_BINDING = "admissionregistration.k8s.io" "ValidatingAdmissionPolicyBinding", "admissionregistration.k8s.io/v1", None, CLUSTER_WIDE;
    SERVICE_BROKER = "servicecatalog.k8s.io" "ServiceBroker", "servicecatalog.k8s.io/v1beta1", None, NAMESPACED;
    SERVICE_CLASS = "servicecatalog.k8s.io" "ServiceClass", "servicecatalog.k8s.io/v1beta1", None, NAMESPACED;
    SERVICE_PLAN = "servicecatalog.k8s.io" "ServicePlan", "servicecatalog.k8s.io/v1beta1", None, NAMESPACED;
    SERVICE_INSTANCE = "servicecatalog.k8s.io" "ServiceInstance", "servicecatalog.k8s.io/v1beta1", None, NAMESPACED;
    CLUSTER_SERVICE_BROKER = "servicecatalog.k8s.io" "ClusterServiceBroker", "servicecatalog.k8s.io/v1beta1", None, CLUSTER_WIDE;
    CLUSTER_SERVICE_CLASS = "servicecatalog.k8s.io" "ClusterServiceClass", "servicecatalog.k8s.io/v1beta1", None, CLUSTER_WIDE;
    CLUSTER_SERVICE_PLAN = "servicecatalog.k8s.io" "ClusterServicePlan", "servicecatalog.k8s.io/v1beta1", None, CLUSTER_WIDE;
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
        let group = match (api_version.split_once('/'), name) {
            // These moved to `apps`, and owner references from before the move still name them so.
            (Some(("extensions", _)), "Deployment" | "ReplicaSet" | "DaemonSet") => "apps",
            (Some((group, _)), _) => group,
            (None, _) => &api_version[..0],
        };
        Self::all_built_in()
            .find(|kind| kind.name == name && kind.group == group)
            .unwrap_or_else(|| Self::new(intern(group), intern(name)))
    }

    /// The API group; empty for the core group.
    pub const fn group(self) -> &'static str {
        self.group
    }

    /// The name, such as `Pod`.
    pub const fn name(self) -> &'static str {
        self.name
    }

    pub(crate) fn all_built_in() -> impl Iterator<Item = Self> {
        BUILT_IN.iter().map(|built_in| built_in.kind)
    }

    /// The built-in kind of its group that this is a misspelling of.
    pub(crate) fn likely_meant(self) -> Option<Self> {
        let distance =
            |other: &Self| strsim::damerau_levenshtein(&self.name.to_lowercase(), &other.name.to_lowercase());
        let others = self.built_in().is_none().then(Self::all_built_in);
        others?.find(|kind| kind.group == self.group && distance(kind) <= 2)
    }

    pub(crate) fn built_in(self) -> Option<&'static BuiltIn> {
        BUILT_IN.iter().find(|built_in| built_in.kind == self)
    }

    /// Whether the kind comes from a CustomResourceDefinition, judged by its group.
    pub(crate) fn is_custom(self) -> bool {
        self.group.contains('.') && !self.group.ends_with(".k8s.io") || self.group.ends_with("servicecatalog.k8s.io")
    }

    /// The resource's name in URLs, guessed as Kubernetes' own clients do without discovery.
    pub(crate) fn plural(self) -> String {
        let singular = self.name.to_lowercase();
        if singular.ends_with("endpoints") {
            return singular;
        }
        match singular.strip_suffix('y') {
            Some(stem) if !stem.ends_with(['a', 'e', 'o']) => format!("{stem}ies"),
            _ if singular.ends_with(['s', 'x']) => singular + "es",
            _ => singular + "s",
        }
    }

    /// `name` followed by the group, as in `deployments.apps`.
    pub(crate) fn qualify(self, name: &str) -> String {
        if self.group.is_empty() { name.to_owned() } else { format!("{name}.{}", self.group) }
    }

    /// Whether kubectl would take `word` for this kind: `Service`, `services`, `svc`, `deploy.apps`.
    pub(crate) fn is_called(self, word: &str) -> bool {
        let word = word.to_lowercase();
        let (name, group) = word.split_once('.').unwrap_or((&word, self.group));
        group == self.group
            && (name.eq_ignore_ascii_case(self.name)
                || name == self.plural()
                || self.built_in().is_some_and(|built_in| built_in.short_name == Some(name)))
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

/// Keeps each distinct name of a kind or cluster for good. They are few, and this makes them `Copy`.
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
