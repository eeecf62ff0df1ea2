//! What can be wrong with an object, and the rules that hold for most kinds.

use serde::Deserialize;

use crate::object::views::{Condition, Conditions};
use crate::object::{Object, Text, Time};

/// Conditions that are bad news when they have this status, on any kind.
const FAILING: [(&str, &str); 7] = [
    ("Failed", "True"),
    ("Degraded", "True"),
    ("Stalled", "True"),
    ("Progressing", "False"),
    ("Available", "False"),
    ("Ready", "False"),
    ("Ready", "Unknown"),
];

/// One thing that is wrong with an object at one moment.
#[derive(Clone, Debug)]
pub(crate) struct Trouble {
    pub sign: Sign,
    /// What follows the object's name.
    pub detail: String,
    /// The cluster's own words for it, which often name what is at fault.
    pub message: Text,
    /// When it began, if the object says.
    pub since: Option<Time>,
    /// When it will begin to count, if it is a deadline that may yet be met.
    pub due: Option<Time>,
    /// How many pods a workload lacks.
    pub missing: i64,
}

/// The evidence in a [`Trouble`], which decides where its cause is looked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sign {
    /// A pod has neither a node nor a word from the scheduler.
    Unscheduled,
    Unschedulable,
    /// A pod's volumes, sandbox or init containers are not done.
    Starting,
    CannotPull,
    CannotConfigure,
    /// A container has exited, but not yet often.
    Restarting,
    CrashLoop,
    OutOfMemory,
    /// A pod runs, and is not ready.
    Unready,
    PodFailed,
    /// A pod was ended by its kubelet, for lack of some resource.
    Evicted,

    /// A workload has fewer available pods than it asks for.
    Degraded,
    /// It has none at all, which may hold for only a part of the time that it is degraded.
    Down,
    RollingOut,
    AbandonedRelease,
    /// A workload's controller is not let to create its pods.
    Refused,
    /// A workload's pods or ReplicaSets are made again and again.
    Churn,
    JobFailed,
    MissedRuns,
    /// A CronJob's Jobs outlast its period.
    Overrunning,

    NoEndpoints,
    NoAddress,
    UndeclaredPort,
    Isolated,
    NoBackend,

    Unbound,
    NodeNotReady,
    NodePressure,
    EvictionRefused,
    Forbidden,
    DeletedInUse,
    HeldDeletion,
    FailingCondition,
    GenerationLag,
    Fight,
}

impl Sign {
    /// The type of symptom, as `docs/problems.md` lists it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unscheduled
            | Self::Starting
            | Self::CannotPull
            | Self::CannotConfigure
            | Self::Restarting
            | Self::Unready
            | Self::PodFailed
            | Self::Evicted => "unready",
            Self::Unschedulable => "unschedulable",
            Self::CrashLoop => "crash-loop",
            Self::OutOfMemory => "oom-killed",
            Self::Degraded | Self::Down => "unavailable",
            Self::RollingOut => "stuck-rollout",
            Self::AbandonedRelease => "abandoned-release",
            Self::Refused => "refused",
            Self::Churn => "churn",
            Self::JobFailed => "job-failed",
            Self::MissedRuns => "missed-runs",
            Self::Overrunning => "overrunning",
            Self::NoEndpoints => "no-endpoints",
            Self::NoAddress => "no-address",
            Self::UndeclaredPort => "undeclared-port",
            Self::Isolated => "isolated",
            Self::NoBackend => "no-backend",
            Self::Unbound => "unbound",
            Self::NodePressure => "node-pressure",
            Self::EvictionRefused => "eviction-refused",
            Self::Forbidden => "forbidden",
            Self::DeletedInUse => "deleted-in-use",
            Self::HeldDeletion => "held-deletion",
            Self::NodeNotReady | Self::FailingCondition => "failing-condition",
            Self::GenerationLag => "generation-lag",
            Self::Fight => "fight",
        }
    }

    /// Whether healthy clusters show it too, so that it is a symptom only together with a fault behind it.
    pub fn is_tentative(self) -> bool {
        matches!(self, Self::RollingOut | Self::UndeclaredPort)
    }

    pub fn told(self, detail: impl Into<String>) -> Trouble {
        Trouble { sign: self, detail: detail.into(), message: Text::default(), since: None, due: None, missing: 0 }
    }
}

impl Trouble {
    pub fn quoting(self, message: &str) -> Self {
        let detail = if message.is_empty() { self.detail } else { format!("{}: {}", self.detail, message.trim_end()) };
        Self { detail, message: message.into(), ..self }
    }

    pub fn since(self, since: Option<Time>) -> Self {
        Self { since, ..self }
    }

    pub fn due(self, due: Option<Time>) -> Self {
        Self { due, since: due, ..self }
    }
}

/// The fields by which most kinds tell how they are doing.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Reporting {
    status: Option<Status>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    observed_generation: Option<i64>,
    replicas: i64,
    ready_replicas: Option<i64>,
    available_replicas: Option<i64>,
}

fn status(object: &Object) -> Option<&Status> {
    object.view::<Reporting>().ok()?.status.as_ref()
}

/// The conditions of an object of any kind.
pub(crate) fn conditions(object: &Object) -> Option<&Conditions> {
    #[derive(Deserialize)]
    struct Reporting {
        status: Option<Status>,
    }
    #[derive(Deserialize)]
    struct Status {
        conditions: Option<Conditions>,
    }
    object.view::<Reporting>().ok()?.status.as_ref()?.conditions.as_ref()
}

/// What an object of any kind says of itself in the usual fields. `None` if it has none of them.
pub fn by_convention(object: &Object) -> Option<Vec<Trouble>> {
    let pods = status(object).and_then(|it| Some((it.ready_replicas.or(it.available_replicas)?, it.replicas)));
    let is_understood = |all: &Conditions| FAILING.iter().any(|(r#type, _)| all.get(r#type).is_some());
    (pods.is_some()
        || conditions(object).is_some_and(is_understood)
        || generation_lag(object, observed_generation(object)).is_some())
    .then(|| of_workload(object, pods))
}

/// The troubles of an object that has so many `pods` available, and so many wanted.
pub fn of_workload(object: &Object, pods: Option<(i64, i64)>) -> Vec<Trouble> {
    of_status(object, pods, conditions(object), observed_generation(object))
}

/// As [`of_workload`], for a caller that has decoded the status already.
pub fn of_status(
    object: &Object,
    pods: Option<(i64, i64)>,
    conditions: Option<&Conditions>,
    observed_generation: Option<i64>,
) -> Vec<Trouble> {
    let shortfall = pods.filter(|(ready, wanted)| ready < wanted).map(|(ready, wanted)| Trouble {
        missing: wanted.saturating_sub(ready),
        ..Sign::Degraded.told(format!("has {ready} of {wanted} pods available"))
    });
    let down = shortfall.clone().filter(|_| pods.is_some_and(|(ready, _)| ready == 0));
    let down = down.map(|shortfall| Trouble { sign: Sign::Down, ..shortfall });
    let with_status = |(name, status)| conditions?.get(name).filter(|condition| condition.status == status);
    let refusal = with_status(("ReplicaFailure", "True"))
        .map(|it| Sign::Refused.told("was refused a pod").quoting(&it.message).since(it.last_transition_time));
    let is_bad_news = |condition: &&Condition| match condition.r#type.as_str() {
        "Available" => shortfall.is_none(),
        // OpenShift's operators say this when they have settled.
        "Progressing" => !object.kind().group().ends_with("openshift.io") || condition.reason.contains("Deadline"),
        _ => true,
    };
    let failing = FAILING.into_iter().filter_map(with_status).find(is_bad_news);
    let failing = failing.map(|condition| reported(Sign::FailingCondition, condition));
    [shortfall, down, refusal, failing, generation_lag(object, observed_generation)].into_iter().flatten().collect()
}

pub fn reported(sign: Sign, condition: &Condition) -> Trouble {
    let message = if condition.message.is_empty() { &condition.reason } else { &condition.message };
    let trouble = sign.told(format!("reports {}={}", condition.r#type, condition.status));
    trouble.quoting(message).since(condition.last_transition_time)
}

/// The trouble of a rollout that has so many `new` pods, and so many `old` ones still to replace.
pub fn rolling_out(new: i64, old: i64) -> Option<Trouble> {
    let pods = if old == 1 { "pod" } else { "pods" };
    (old > 0).then(|| Sign::RollingOut.told(format!("is stuck in a rollout, with {new} new and {old} old {pods}")))
}

fn observed_generation(object: &Object) -> Option<i64> {
    status(object)?.observed_generation
}

fn generation_lag(object: &Object, observed: Option<i64>) -> Option<Trouble> {
    let generation = object.meta().generation;
    let observed = observed.filter(|observed| *observed < generation)?;
    Some(
        Sign::GenerationLag.told(format!("is at generation {generation}, but its controller has seen only {observed}")),
    )
}

/// The trouble of an object whose deletion has begun, with the `holder` that its kind knows of.
pub fn held_deletion(object: &Object, holder: Option<String>) -> Trouble {
    let meta = object.meta();
    let finalizers = (!meta.finalizers.is_empty()).then(|| format!("the finalizer {}", meta.finalizers.join(", ")));
    let held = holder.or(finalizers).map(|holder| format!(", held by {holder}")).unwrap_or_default();
    // A grace period that is still running does not count.
    Sign::HeldDeletion.told(format!("is terminating{held}")).due(meta.deletion)
}
