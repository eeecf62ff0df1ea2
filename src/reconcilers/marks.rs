//! Recognising what the real kube-controller-manager has written.

use crate::engine::Spec;
use crate::object::views::{Deployment, Endpoints, Job, ReplicaSet};
use crate::object::{Kind, Object};

pub(super) const ENDPOINTS_MANAGER: (&str, &str) = ("endpoints.kubernetes.io/managed-by", "endpoint-controller");
pub(super) const SLICE_MANAGER_LABEL: &str = "endpointslice.kubernetes.io/managed-by";
pub(super) const SLICE_CONTROLLER: &str = "endpointslice-controller.k8s.io";
pub(super) const MIRRORING_CONTROLLER: &str = "endpointslicemirroring-controller.k8s.io";

/// The spec of a controller of kube-controller-manager. They are one program, so a mark of any
/// of them shows that all are installed.
pub(super) fn controller_manager(name: &'static str, family: &'static str) -> Spec {
    Spec::new(name).family(family).marked_by(is_mark).keeps_pods_apart()
}

fn is_mark(object: &Object) -> bool {
    let controllers =
        [Kind::REPLICA_SET, Kind::REPLICATION_CONTROLLER, Kind::STATEFUL_SET, Kind::DAEMON_SET, Kind::JOB];
    match object.kind() {
        Kind::POD => is_controlled_by(object, &controllers),
        Kind::ENDPOINTS => is_controller_endpoints(object),
        Kind::ENDPOINT_SLICE => {
            matches!(object.labels().get(SLICE_MANAGER_LABEL), Some(SLICE_CONTROLLER | MIRRORING_CONTROLLER))
        }
        Kind::DEPLOYMENT => object.view::<Deployment>().is_ok_and(|view| view.status.observed_generation > 0),
        Kind::REPLICA_SET | Kind::REPLICATION_CONTROLLER => {
            object.view::<ReplicaSet>().is_ok_and(|set| set.status.observed_generation > 0 || set.status.replicas > 0)
        }
        Kind::NODE => {
            object.annotations().is_ok_and(|annotations| annotations.get("node.alpha.kubernetes.io/ttl").is_some())
        }
        _ => false,
    }
}

/// Whether the controller of the workloads of `kind` has made `object`, or written its status.
pub(super) fn is_work_of(kind: Kind, object: &Object) -> bool {
    match object.kind() {
        Kind::POD | Kind::CONTROLLER_REVISION => is_controlled_by(object, &[kind]),
        Kind::JOB if kind == Kind::JOB => object.view::<Job>().is_ok_and(|job| {
            !job.spec.is_managed_elsewhere()
                && (job.status.start_time.is_some() || job.status.conditions.holds("Suspended"))
        }),
        Kind::CRON_JOB if kind == Kind::CRON_JOB => object.value_at("/status/lastScheduleTime").is_some(),
        own => own == kind && object.value_at("/status/observedGeneration").is_some_and(|observed| observed != 0),
    }
}

pub(super) fn is_controlled_by(object: &Object, kinds: &[Kind]) -> bool {
    object.meta().controller().is_some_and(|owner| kinds.contains(&Kind::of(&owner.api_version, &owner.kind)))
}

pub(super) fn field_managers(json: &str) -> impl Iterator<Item = &str> {
    let entries = json.split_once(r#""managedFields":"#).map_or("", |(_, rest)| rest);
    entries.split(r#""manager":""#).skip(1).filter_map(|rest| rest.split('"').next())
}

/// A field manager is named after its program, and some distributions build the controllers into their own.
pub(super) fn is_controller_manager(manager: &str) -> bool {
    ["kube-controller-manager", "hyperkube", "k3s", "k3s-server", "kubelite", "microshift"].contains(&manager)
}

/// The label exists only since 1.33, and kubectl leaves out `managedFields`, so there are fallbacks.
pub(super) fn is_controller_endpoints(endpoints: &Object) -> bool {
    let (label, manager) = ENDPOINTS_MANAGER;
    if endpoints.labels().get(label) == Some(manager) || endpoints.predates_endpoints_labels() {
        return true;
    }
    let lists_pods = |view: &Endpoints| {
        let mut addresses = view.subsets.iter().flat_map(|subset| subset.all_addresses());
        addresses.any(|(address, _)| address.target_ref.as_ref().is_some_and(|target| target.kind == "Pod"))
    };
    let json = endpoints.text();
    let has_trigger_time = json.contains("endpoints.kubernetes.io/last-change-trigger-time");
    if json.contains(r#""managedFields":"#) {
        // Under another name it takes both signs: operators list pods too, and annotations get copied.
        return field_managers(&json).any(is_controller_manager)
            || (has_trigger_time && endpoints.view().is_ok_and(lists_pods));
    }
    has_trigger_time || endpoints.view().is_ok_and(lists_pods)
}
