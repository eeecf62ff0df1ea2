//! The identities of Kubernetes' own controllers.

use super::User;
use crate::object::Kind;

impl User {
    /// The real counterpart of a reconciler, as an admission policy sees it.
    pub fn controller(reconciler: &str) -> Self {
        match (account_of(reconciler, Kind::REPLICA_SET), reconciler) {
            (Some(account), _) => Self::service_account("kube-system", account),
            (None, "kubelet") => Self::named("system:node:simulated", vec!["system:nodes".into()]),
            (None, "scheduler") => Self::named("system:kube-scheduler", Vec::new()),
            (None, other) => Self::named(other, Vec::new()),
        }
    }
}

/// The service account under which the real counterpart of `reconciler` works on keys of `kind`.
pub(crate) fn account_of(reconciler: &str, kind: Kind) -> Option<&'static str> {
    Some(match reconciler {
        "endpoints" => "endpoint-controller",
        "endpoint-slices" => "endpointslice-controller",
        "slice-mirroring" => "endpointslicemirroring-controller",
        "load-balancer" => "service-controller",
        "replica-set" if kind == Kind::REPLICA_SET => "replicaset-controller",
        "replica-set" => "replication-controller",
        "deployment" => "deployment-controller",
        "stateful-set" => "statefulset-controller",
        "daemon-set" => "daemon-set-controller",
        "job" => "job-controller",
        "cron-job" => "cronjob-controller",
        "job-ttl" => "ttl-after-finished-controller",
        "disruption" => "disruption-controller",
        "garbage-collector" => "generic-garbage-collector",
        "pod-gc" => "pod-garbage-collector",
        "quota" => "resourcequota-controller",
        "service-account" => "service-account-controller",
        "namespace" => "namespace-controller",
        "node-lifecycle" | "taint-eviction" => "node-controller",
        _ => return None,
    })
}
