//! Depending through ownership: a pod on its template.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::Search;
use super::pods::Failure;
use super::suspects::{Suspects, Weight};
use crate::analysis::fields::{FieldChange, between_trees};
use crate::analysis::past::Edit;
use crate::analysis::past::paths::{from_pointer, overlap};
use crate::kinds::{self, Sign};
use crate::object::tree::Tree;
use crate::object::{Key, Kind, Object, Time};

/// The fields of a container that bear on what it does once it runs.
const BEHAVIOUR: [&str; 10] = [
    "image",
    "command",
    "args",
    "env",
    "envFrom",
    "workingDir",
    "volumeMounts",
    "securityContext",
    "lifecycle",
    "resources.limits",
];

/// And those of its pod.
const SURROUNDINGS: [&str; 8] = [
    "volumes",
    "securityContext",
    "serviceAccountName",
    "automountServiceAccountToken",
    "hostNetwork",
    "dnsPolicy",
    "dnsConfig",
    "hostAliases",
];

/// What the scheduler or the API server says, and the fields of a pod's spec that it is then about.
const COMPLAINTS: [(&str, &[&str]); 16] = [
    ("Insufficient", &["containers[*].resources", "initContainers[*].resources", "resources"]),
    ("node affinity/selector", &["nodeSelector", "affinity.nodeAffinity"]),
    ("node selector", &["nodeSelector", "affinity.nodeAffinity"]),
    ("taint", &["tolerations"]),
    ("pod affinity", &["affinity.podAffinity"]),
    ("anti-affinity", &["affinity.podAntiAffinity"]),
    ("topology spread", &["topologySpreadConstraints"]),
    ("free ports", &["containers[*].ports", "hostNetwork"]),
    ("olume", &["volumes"]),
    ("quota", &["containers[*].resources", "initContainers[*].resources", "priorityClassName"]),
    (" per Container", &["containers[*].resources", "initContainers[*].resources"]),
    (" per Pod", &["containers[*].resources", "initContainers[*].resources"]),
    (
        "PodSecurity",
        &[
            "securityContext",
            "containers[*].securityContext",
            "containers[*].ports[*].hostPort",
            "hostNetwork",
            "hostPID",
            "hostIPC",
            "volumes[*].hostPath",
        ],
    ),
    ("service account", &["serviceAccountName"]),
    ("PriorityClass", &["priorityClassName"]),
    ("RuntimeClass", &["runtimeClassName"]),
];

impl Search<'_> {
    /// Suspects the edits of the template's fields that bear on the failure.
    pub(super) fn suspect_template(&self, suspects: &mut Suspects<'_>, failure: &Failure<'_>) {
        let (fields, weight) = fields_that_matter(failure.sign, &self.with_policy(suspects.message, failure.workload));
        let template = path_in(failure.workload);
        let in_workload = |path: &str| format!("{template}.{path}").trim_start_matches('.').to_owned();
        let reason = "the pods that work were made without it";
        match (failure.good, failure.pod) {
            (Some(good), Some(pod)) => {
                let matters = |change: &FieldChange| fields.iter().any(|field| overlap(&change.path, field));
                let changed = differences(&good.pod, pod).into_iter().filter(matters).map(|it| in_workload(&it.path));
                // A pod's creation is dated to the second. Its image can also be changed in place.
                let made = pod.meta().created.map_or(Time::MAX, |it| it + Duration::from_secs(1));
                let time = if failure.workload == pod.key() { suspects.until } else { made.min(suspects.until) };
                suspects.differ(failure.workload, changed.collect(), time, weight, reason);
            }
            _ => {
                let fields: Vec<String> = fields.iter().map(|field| in_workload(field)).collect();
                suspects.reads(failure.workload, &fields, weight, "no pod has worked since");
            }
        }
    }

    /// Whether `edit`, whose fields the trace does not show, was followed at once by a new revision of its template.
    pub(super) fn made_new_template(&self, edit: &Edit) -> bool {
        let follows = |made: &&Arc<Edit>| {
            made.is_creation()
                && made.time >= edit.time
                && made.time.since(edit.time) < self.tolerance
                && made
                    .object()
                    .and_then(|it| it.meta().controller())
                    .is_some_and(|owner| owner.key(&made.key) == edit.key)
        };
        let revisions =
            [Kind::REPLICA_SET, Kind::CONTROLLER_REVISION].into_iter().flat_map(|it| self.past.edited(it, &edit.key));
        revisions.flat_map(|key| self.past.edits(key)).any(|made| follows(&made))
    }

    /// The spec of the pod that failed or, if none was made, of the template at `time`.
    pub(super) fn pod_spec(&self, failure: &Failure<'_>, time: Time) -> Value {
        let workload = self.past.at(failure.workload, time, self.store);
        let template =
            || workload.object()?.value_at(&format!("{}/spec", kinds::of(failure.workload.kind()).pod_template()));
        failure.pod.map_or_else(template, |pod| pod.value_at("/spec")).unwrap_or_default()
    }
}

/// The path of the pod template in `workload`.
pub(super) fn path_in(workload: &Key) -> String {
    from_pointer(kinds::of(workload.kind()).pod_template())
}

/// The fields of a pod that can give it `sign`, and whether a change to one is enough to tell.
fn fields_that_matter(sign: Sign, message: &str) -> (Vec<String>, Weight) {
    let of_pod = |fields: &[&str]| fields.iter().map(|field| format!("spec.{field}")).collect::<Vec<_>>();
    let of_containers = |fields: &[&str]| {
        let lists = ["containers", "initContainers"];
        fields.iter().flat_map(|field| lists.map(|list| format!("spec.{list}[*].{field}"))).collect::<Vec<_>>()
    };
    let running = |probes: &[&str]| [of_containers(&BEHAVIOUR), of_containers(probes), of_pod(&SURROUNDINGS)].concat();
    let complained =
        || COMPLAINTS.iter().filter(|(words, _)| message.contains(words)).flat_map(|it| of_pod(it.1)).collect();
    match sign {
        Sign::CannotPull => {
            ([of_containers(&["image", "imagePullPolicy"]), of_pod(&["imagePullSecrets"])].concat(), Weight::Certain)
        }
        Sign::CannotConfigure if message.contains("not found") || message.contains("couldn't find key") => {
            (of_containers(&["env[*].valueFrom", "envFrom"]), Weight::Possible)
        }
        Sign::Starting if message.is_empty() => {
            (of_pod(&["volumes", "initContainers", "runtimeClassName"]), Weight::Possible)
        }
        Sign::Starting => (of_pod(&["volumes"]), Weight::Possible),
        Sign::OutOfMemory => {
            (of_containers(&["resources.limits.memory", "image", "command", "args", "env"]), Weight::Possible)
        }
        Sign::Unready => (
            [running(&["readinessProbe", "startupProbe", "ports"]), of_pod(&["readinessGates"])].concat(),
            Weight::Possible,
        ),
        Sign::Evicted => (
            [of_containers(&["resources.limits.ephemeral-storage"]), of_pod(&["volumes[*].emptyDir"])].concat(),
            Weight::Possible,
        ),
        Sign::Unscheduled => (of_pod(&["schedulerName", "schedulingGates"]), Weight::Certain),
        Sign::Refused if message.contains("denied") || message.contains("is invalid") => {
            let is_mentioned = |field: &String| field.rsplit('.').next().is_some_and(|name| message.contains(name));
            let mut fields =
                [running(&["resources", "ports", "readinessProbe", "livenessProbe"]), vec!["metadata.labels".into()]]
                    .concat();
            fields.retain(is_mentioned);
            (if fields.is_empty() { vec!["spec".into(), "metadata".into()] } else { fields }, Weight::Possible)
        }
        Sign::Unschedulable | Sign::Refused => (complained(), Weight::Certain),
        _ => (
            [running(&["livenessProbe", "startupProbe", "ports"]), of_pod(&["activeDeadlineSeconds"])].concat(),
            Weight::Possible,
        ),
    }
}

/// How the spec of `pod` differs from that of `good`, beyond what always tells two pods apart.
pub(super) fn differences(good: &Object, pod: &Object) -> Vec<FieldChange> {
    between_trees(&as_template(good), &as_template(pod))
}

fn as_template(pod: &Object) -> Value {
    let mut spec = pod.value_at("/spec").unwrap_or_default();
    let is_own = |item: &Value| {
        let claim = item.text("/persistentVolumeClaim/claimName");
        item.text("/name").starts_with("kube-api-access-")
            || item.text("/name").contains("-token-")
            || claim.ends_with(pod.name())
    };
    let drop_own = |list: &mut Value| list.as_array_mut().into_iter().for_each(|items| items.retain(|it| !is_own(it)));
    drop_own(spec.entry("/volumes"));
    for list in ["/containers", "/initContainers"] {
        spec.items_mut(list).iter_mut().for_each(|container| drop_own(container.entry("/volumeMounts")));
    }
    // A DaemonSet pins each pod to its node.
    let terms =
        spec.items_mut("/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms");
    terms.iter_mut().for_each(|term| drop(term.remove("/matchFields")));
    ["/nodeName", "/hostname"].iter().for_each(|path| drop(spec.remove(path)));
    Value::from_fields([("/spec", spec)])
}
