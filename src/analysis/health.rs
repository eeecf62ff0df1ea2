//! What is wrong with an object at one moment.

use serde::Deserialize;

use super::narrate::{conditions, ready_addresses};
use super::{counted, some_of};
use crate::kinds::pod_status;
use crate::object::views::{Condition, Deployment, Phase, Pod, Service};
use crate::object::{Kind, Object, Time, Typed};
use crate::store::{Query, Store};
use crate::trace::Scope;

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

pub(super) struct Trouble {
    /// One of the types of symptom that `docs/incidents.md` lists.
    pub r#type: &'static str,
    /// What follows the object's name.
    pub detail: String,
    /// When it began or will begin to count, if the object says.
    pub since: Option<Time>,
    /// How many pods a workload lacks.
    pub missing: i64,
}

fn trouble(r#type: &'static str, detail: impl Into<String>) -> Trouble {
    Trouble { r#type, detail: detail.into(), since: None, missing: 0 }
}

pub(super) fn troubles(object: &Object, store: &Store) -> Vec<Trouble> {
    if object.meta().is_terminating() {
        return vec![held_deletion(object)];
    }
    match object.kind() {
        Kind::POD => object.typed().map(pod_troubles).unwrap_or_default(),
        Kind::SERVICE => object.typed().ok().and_then(|service| service_trouble(service, store)).into_iter().collect(),
        Kind::ENDPOINTS | Kind::ENDPOINT_SLICE | Kind::LEASE | Kind::EVENT => Vec::new(),
        // The Deployment tells its ReplicaSets' story.
        Kind::REPLICA_SET if controller(object, store).is_some() => Vec::new(),
        _ => general_troubles(object, store),
    }
}

/// The object's controller, if the store has it.
pub(super) fn controller<'a>(object: &Object, store: &'a Store) -> Option<&'a Object> {
    let owner = object.meta().controller()?;
    store.get(&owner.key(object.key())).filter(|found| owner.refers_to(found))
}

/// The pods of a workload, through its ReplicaSets too.
pub(super) fn pods_of<'a>(workload: &'a Object, store: &'a Store) -> impl Iterator<Item = Typed<'a, Pod>> {
    let owned = move |kind, owner| store.select(workload.key().cluster(), kind, Query::OwnedBy(owner));
    let owners = owned(Kind::REPLICA_SET, workload).into_iter().chain([workload]);
    owners.flat_map(move |owner| owned(Kind::POD, owner)).filter_map(|pod| pod.typed().ok())
}

pub(super) fn is_ailing(pod: &Typed<'_, Pod>) -> bool {
    !pod.is_ready() && pod.is_active()
}

fn held_deletion(object: &Object) -> Trouble {
    let meta = object.meta();
    let contents = conditions(object)
        .filter(|_| object.kind() == Kind::NAMESPACE)
        .and_then(|all| all.0.iter().rfind(|it| it.holds()));
    let detail = match contents {
        Some(condition) => format!("is terminating: {}", condition.message),
        None if meta.finalizers.is_empty() => "is terminating".into(),
        None => format!("is terminating, held by the finalizer {}", meta.finalizers.join(", ")),
    };
    Trouble { since: meta.deletion, ..trouble("held-deletion", detail) }
}

fn pod_troubles(pod: Typed<'_, Pod>) -> Vec<Trouble> {
    let statuses = &pod.status.container_statuses;
    let mut endings = statuses
        .iter()
        .flat_map(|status| [&status.state, &status.last_state])
        .filter_map(|state| state.terminated.as_ref());
    let killed = endings.find(|end| end.reason == "OOMKilled").filter(|_| !pod.is_ready());
    let killed = killed
        .map(|end| Trouble { since: end.finished_at, ..trouble("oom-killed", "was killed for running out of memory") });

    let condition = |name| pod.view().status.conditions.get(name).filter(|condition| !condition.holds());
    let state = if pod.is_ready() || pod.status.phase == Phase::Succeeded {
        None
    } else if let Some(unplaced) = condition("PodScheduled") {
        let reason = unplaced.message.split(". ").next().unwrap_or_default();
        Some(Trouble {
            since: unplaced.last_transition_time,
            ..trouble("unschedulable", format!("cannot be scheduled: {reason}"))
        })
    } else {
        let (status, images) =
            (pod_status(pod), some_of(pod.spec.containers.iter().map(|container| &container.image), 2));
        let found = if status.ends_with("CrashLoopBackOff") || (pod.restarts() > 2 && !pod.is_finished()) {
            trouble(
                "crash-loop",
                format!("keeps crashing ({}, image {images})", counted(pod.restarts().unsigned_abs(), "restart")),
            )
        } else {
            trouble("unready", format!("is not ready ({status}, image {images})"))
        };
        Some(Trouble { since: condition("Ready").and_then(|ready| ready.last_transition_time), ..found })
    };
    state.into_iter().chain(killed).collect()
}

fn service_trouble(service: Typed<'_, Service>, store: &Store) -> Option<Trouble> {
    let key = service.key();
    let endpoints = store.get(&key.namesake(Kind::ENDPOINTS)).filter(|endpoints| store.knows(endpoints.key()));
    let has_ready = endpoints.map(|endpoints| !ready_addresses(endpoints).is_empty());
    if let Some(selector) = service.pod_selector().filter(|_| has_ready != Some(true)) {
        let pods = store.select(key.cluster(), Kind::POD, Query::Matching(key.namespace(), selector));
        if pods.is_empty() && store.covers(&Scope::around(&key.namesake(Kind::POD))) {
            return Some(trouble("no-endpoints", format!("has no endpoint: no pod matches its selector {selector}")));
        }
        if has_ready.is_some() {
            let among =
                if pods.is_empty() { String::new() } else { format!(" among {}", counted(pods.len() as u64, "pod")) };
            return Some(trouble("no-endpoints", format!("has no ready endpoint{among}")));
        }
    }
    let lacks_address = service.is_load_balancer() && service.status.load_balancer.ingress.is_empty();
    lacks_address.then(|| trouble("no-address", "has no load balancer address"))
}

/// The fields by which most kinds tell how they are doing.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Reporting {
    status: Counts,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Counts {
    observed_generation: Option<i64>,
    #[serde(alias = "desiredNumberScheduled")]
    replicas: i64,
    #[serde(alias = "numberReady")]
    ready_replicas: Option<i64>,
    /// A StatefulSet always has this, and leaves `readyReplicas` out when it is zero.
    available_replicas: Option<i64>,
}

fn general_troubles(object: &Object, store: &Store) -> Vec<Trouble> {
    let unreadable = Counts::default();
    let counts = object.view::<Reporting>().map_or(&unreadable, |view| &view.status);
    let generation = object.meta().generation;
    let lag = counts.observed_generation.filter(|observed| *observed < generation).map(|observed| {
        trouble("generation-lag", format!("is at generation {generation}, but its controller has seen only {observed}"))
    });

    let deployment = (object.kind() == Kind::DEPLOYMENT).then(|| object.view::<Deployment>().ok()).flatten();
    let pods = match deployment {
        Some(deployment) => {
            counts.observed_generation.map(|_| (deployment.status.available_replicas, deployment.replicas()))
        }
        None => counts.ready_replicas.or(counts.available_replicas).map(|ready| (ready, counts.replicas)),
    };
    let shortfall = pods.filter(|(ready, wanted)| ready < wanted).map(|(ready, wanted)| {
        let example = pods_of(object, store)
            .find(is_ailing)
            .and_then(|pod| Some((pod.name(), pod_troubles(pod).into_iter().next()?)));
        let example = example.map(|(name, found)| format!("; pod {name} {}", found.detail)).unwrap_or_default();
        let detail = format!("has {ready} of {wanted} pods available{example}");
        Trouble { missing: wanted.saturating_sub(ready), ..trouble("unavailable", detail) }
    });

    let with_status = |(name, status)| conditions(object)?.get(name).filter(|condition| condition.status == status);
    let refusal = with_status(("ReplicaFailure", "True"))
        .map(|failure| dated(failure, trouble("refused", format!("was refused a pod: {}", failure.message))));
    let repeats_shortfall = |condition: &&Condition| condition.r#type == "Available" && shortfall.is_some();
    let failing =
        FAILING.into_iter().filter_map(with_status).find(|condition| !repeats_shortfall(condition)).map(|condition| {
            let detail = if condition.message.is_empty() { &condition.reason } else { &condition.message };
            let text = format!(
                "reports {}={}{}{detail}",
                condition.r#type,
                condition.status,
                if detail.is_empty() { "" } else { ": " }
            );
            dated(condition, trouble("failing-condition", text))
        });
    [shortfall, refusal, failing, lag].into_iter().flatten().collect()
}

fn dated(condition: &Condition, trouble: Trouble) -> Trouble {
    Trouble { since: condition.last_transition_time, ..trouble }
}
