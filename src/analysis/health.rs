//! What is wrong with an object at one moment, judged by its own state.

use serde::Deserialize;

use super::columns::pod_status;
use super::counted;
use crate::error::Result;
use crate::object::views::{Condition, Conditions, Deployment, Endpoints, Namespace, Phase, Pod, Service};
use crate::object::{Kind, Object, Span, Time, Typed};
use crate::store::{Query, Store};
use crate::trace::Scope;

/// Conditions that are bad news when they have this status, on any kind.
const FAILING: [(&str, bool); 7] = [
    ("ReplicaFailure", true),
    ("Failed", true),
    ("Degraded", true),
    ("Stalled", true),
    ("Progressing", false),
    ("Available", false),
    ("Ready", false),
];

/// What ails `object`, in a few words.
pub(super) fn ailment(object: &Object, store: &Store, now: Time) -> Option<String> {
    if object.meta().is_terminating() {
        return stuck_deletion(object, now);
    }
    let ailment = match object.kind() {
        Kind::POD => object.typed().map(|pod| pod_ailment(pod, now)),
        Kind::SERVICE => object.typed().and_then(|service| service_ailment(service, store)),
        Kind::DEPLOYMENT => object.view().map(deployment_ailment),
        // The Deployment tells its ReplicaSets' story.
        Kind::REPLICA_SET if object.meta().controller().is_some() => Ok(None),
        _ => object.view().map(general_ailment),
    };
    ailment.ok().flatten()
}

fn stuck_deletion(object: &Object, now: Time) -> Option<String> {
    let meta = object.meta();
    let since = meta.terminating_since().filter(|_| meta.deletion < Some(now))?;
    let contents = (object.kind() == Kind::NAMESPACE).then(|| object.view::<Namespace>().ok()).flatten();
    let cause = match contents
        .and_then(|namespace| namespace.status.conditions.0.iter().rfind(|condition| condition.holds()))
    {
        Some(condition) => format!(": {}", condition.message),
        None if meta.finalizers.is_empty() => String::new(),
        None => format!(", held by {}", meta.finalizers.join(", ")),
    };
    Some(format!("terminating for {}{cause}", Span(now.since(since))))
}

fn pod_ailment(pod: Typed<'_, Pod>, now: Time) -> Option<String> {
    let conditions = &pod.status.conditions;
    if pod.is_ready() || pod.status.phase == Phase::Succeeded {
        return None;
    }
    if let Some(unplaced) = conditions.get("PodScheduled").filter(|scheduled| !scheduled.holds()) {
        return Some(format!("not scheduled: {}", unplaced.message));
    }
    let since = conditions.get("Ready").and_then(|ready| ready.last_transition_time).or(pod.meta().created);
    let duration = since.map(|since| format!(" for {}", Span(now.since(since)))).unwrap_or_default();
    Some(format!("not ready{duration} ({})", pod_status(pod)))
}

fn service_ailment(service: Typed<'_, Service>, store: &Store) -> Result<Option<String>> {
    let key = service.key();
    if let Some(selector) = service.pod_selector() {
        let endpoints = store.get(&key.namesake(Kind::ENDPOINTS)).map(Object::view::<Endpoints>).transpose()?;
        let has_ready = endpoints.map(|endpoints| endpoints.subsets.iter().any(|subset| !subset.addresses.is_empty()));
        let knows_pods = store.covers(&Scope::around(&key.namesake(Kind::POD)));
        let pods = store.select(key.cluster(), Kind::POD, Query::Matching(key.namespace(), selector));
        if knows_pods && pods.is_empty() {
            return Ok(Some(format!("no pod matches its selector {selector}")));
        }
        if has_ready == Some(false) {
            let selected =
                if pods.is_empty() { String::new() } else { format!(" among {}", counted(pods.len() as u64, "pod")) };
            return Ok(Some(format!("no ready endpoint{selected}")));
        }
    }
    let lacks_address = service.is_load_balancer() && service.status.load_balancer.ingress.is_empty();
    Ok(lacks_address.then(|| "its load balancer has no address".into()))
}

fn deployment_ailment(deployment: &Deployment) -> Option<String> {
    let (status, wanted) = (&deployment.status, deployment.replicas());
    let failure = failing(&status.conditions).filter(|condition| condition.r#type != "Available").map(describe);
    let shortfall = if status.available_replicas < wanted {
        Some(format!("{} of {wanted} pods available", status.available_replicas))
    } else {
        (status.updated_replicas < wanted).then(|| format!("{} of {wanted} pods updated", status.updated_replicas))
    };
    shortfall.into_iter().chain(failure).reduce(|first, second| format!("{first}; {second}"))
}

/// The fields by which most kinds tell how they are doing.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Reporting {
    status: ReportedStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ReportedStatus {
    conditions: Conditions,
    #[serde(alias = "desiredNumberScheduled")]
    replicas: i64,
    #[serde(alias = "numberReady")]
    ready_replicas: Option<i64>,
    /// A StatefulSet always has this, and leaves `readyReplicas` out when it is zero.
    available_replicas: Option<i64>,
}

fn general_ailment(Reporting { status }: &Reporting) -> Option<String> {
    let ready = status.ready_replicas.or(status.available_replicas).filter(|ready| *ready < status.replicas);
    failing(&status.conditions)
        .map(describe)
        .or(ready.map(|ready| format!("{ready} of {} pods ready", status.replicas)))
}

fn failing(conditions: &Conditions) -> Option<&Condition> {
    let bad = |(r#type, when): (&str, bool)| {
        // A paused rollout's progress is unknown, and that is as asked for.
        conditions.get(r#type).filter(|found| found.holds() == when && (found.status != "Unknown" || r#type == "Ready"))
    };
    FAILING.into_iter().find_map(bad)
}

fn describe(condition: &Condition) -> String {
    let detail = if condition.message.is_empty() { &condition.reason } else { &condition.message };
    format!("{}={}{}{detail}", condition.r#type, condition.status, if detail.is_empty() { "" } else { ": " })
}
