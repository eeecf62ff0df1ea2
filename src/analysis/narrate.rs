//! A change in words: "turned unready", "was scaled from 2 to 5".

use std::collections::BTreeSet;

use serde::Deserialize;

use super::fields::{self, FieldChange};
use super::past::disruption;
use super::some_of;
use super::writer::Writer;
use crate::kinds::conditions;
use crate::object::views::{EndpointSlice, Endpoints, Node, Pod};
use crate::object::{Key, Kind, Object, OwnerRef, Text, Time};
use crate::store::Change;
use crate::trace::{Event, Fact};

/// A change, when it happened, and who made it.
#[derive(Clone)]
pub(super) struct Step {
    pub time: Time,
    pub change: Change,
    pub fields: Vec<FieldChange>,
    pub writer: Option<Writer>,
    /// Whether it is a logged write to an object that the trace had not shown before.
    pub is_first_write: bool,
}

impl Step {
    pub fn new(event: &Event, change: &Change) -> Self {
        Self::with_fields(event, change, changed_fields(change))
    }

    /// For a caller that wants only the phrase and the writer.
    pub fn rough(event: &Event, change: &Change) -> Self {
        let fields = change.before().zip(change.after()).map(|(before, after)| fields::roughly_between(before, after));
        Self::with_fields(event, change, fields.unwrap_or_default())
    }

    fn with_fields(event: &Event, change: &Change, fields: Vec<FieldChange>) -> Self {
        let is_first_write =
            change.before().is_none() && event.request.is_some() && matches!(event.fact, Fact::Modified(_));
        let writer = Writer::of(event, change, &fields);
        Self { time: event.time, writer, change: change.clone(), fields, is_first_write }
    }

    /// A change that does not show, as to a Secret whose contents are left out, is none.
    pub fn is_heartbeat(&self) -> bool {
        !self.fields.is_empty() && self.fields.iter().all(FieldChange::is_heartbeat)
    }

    pub fn was_only_listed(&self, trace_start: Time) -> bool {
        !self.is_first_write && was_only_listed(&self.change, trace_start)
    }

    pub fn phrase(&self) -> Option<String> {
        if self.is_first_write {
            return Some("was changed; the trace does not show how it was before".into());
        }
        phrase(&self.change, &self.fields)
    }
}

pub(super) fn changed_fields(change: &Change) -> Vec<FieldChange> {
    change.before().zip(change.after()).map(|(before, after)| fields::between(before, after)).unwrap_or_default()
}

/// Whether the object is first seen long after its creation, and so was only listed.
pub(super) fn was_only_listed(change: &Change, trace_start: Time) -> bool {
    change.before().is_none()
        && change.object().meta().created.is_some_and(|created| created < trace_start.whole_seconds())
}

/// What happened to the object, to follow its name. `None` if it is nothing worth a line.
pub(super) fn phrase(change: &Change, fields: &[FieldChange]) -> Option<String> {
    let (before, after) = match (change.before(), change.after()) {
        (None, _) => return Some("was created".into()),
        (Some(before), None) => {
            return Some(if before.meta().is_terminating() { "was removed".into() } else { ending(before) });
        }
        (Some(before), Some(after)) => (before, after),
    };
    if after.meta().is_terminating() && !before.meta().is_terminating() {
        return Some(format!("{}, and began terminating", ending(after)));
    }
    let special = match after.kind() {
        Kind::POD => pod_phrase(before.view().ok()?, after.view().ok()?),
        Kind::NODE => node_phrase(before.view().ok()?, after.view().ok()?),
        Kind::ENDPOINTS | Kind::ENDPOINT_SLICE => Some(routing_phrase(before, after)),
        _ => None,
    };
    let intents: Vec<&FieldChange> = fields.iter().filter(|field| field.is_intent()).collect();
    special.or_else(|| match intents[..] {
        [] if after.kind() == Kind::POD => None,
        [] => conditions_phrase(before, after),
        [scaling] if scaling.path == "spec.replicas" => {
            Some(format!("was scaled from {} to {}", scaling.from, scaling.to))
        }
        _ => Some(format!("changed {}", some_of(intents.iter().map(|field| field.brief()), 3))),
    })
}

fn ending(object: &Object) -> String {
    format!("was {}", disruption(object).unwrap_or("deleted"))
}

fn pod_phrase(before: &Pod, after: &Pod) -> Option<String> {
    Some(if before.spec.node_name != after.spec.node_name {
        format!("was scheduled on {}", after.spec.node_name)
    } else if after.restarts() > before.restarts() {
        let ending = after.status.container_statuses.iter().find_map(|status| status.last_state.terminated.as_ref());
        format!(
            "restarted{}",
            ending.map(|end| format!(" after {} (exit code {})", end.reason, end.exit_code)).unwrap_or_default()
        )
    } else if after.status.reason == "Evicted" && !before.is_finished() {
        format!("was evicted by its kubelet: {}", after.status.message)
    } else if after.is_finished() && !before.is_finished() {
        format!("finished as {:?}", after.status.phase)
    } else if after.is_ready() != before.is_ready() {
        if after.is_ready() { "turned ready" } else { "turned unready" }.into()
    } else if before.ips().next().is_none() && after.ips().next().is_some() {
        format!("started at {}", some_of(after.ips(), 2))
    } else {
        let unplaced =
            |pod: &Pod| pod.status.conditions.get("PodScheduled").is_some_and(|scheduled| !scheduled.holds());
        (unplaced(after) && !unplaced(before)).then(|| "could not be scheduled".into())?
    })
}

fn node_phrase(before: &Node, after: &Node) -> Option<String> {
    let [was, is] = [before, after].map(|node| node.status.conditions.get("Ready").map(|ready| ready.status.as_str()));
    let [had, has] = [before, after].map(|node| -> BTreeSet<String> {
        node.spec.taints.iter().map(|taint| format!("{}:{}", taint.key, taint.effect)).collect()
    });
    Some(match is.filter(|_| is != was) {
        Some("True") => "turned ready".into(),
        Some("Unknown") => "was found silent".into(),
        Some(_) => "turned unready".into(),
        None if !has.is_subset(&had) => format!("was tainted {}", some_of(&has - &had, 3)),
        None if has != had => format!("lost the taint {}", some_of(&had - &has, 3)),
        None => return None,
    })
}

fn conditions_phrase(before: &Object, after: &Object) -> Option<String> {
    let was = |r#type: &str| conditions(before)?.get(r#type).map(|condition| (&condition.status, &condition.reason));
    let news = conditions(after)?.0.iter().filter(|now| was(&now.r#type) != Some((&now.status, &now.reason)));
    let news: Vec<String> = news
        .map(|now| {
            format!(
                "{}={}{}",
                now.r#type,
                now.status,
                if now.reason.is_empty() { String::new() } else { format!(" ({})", now.reason) }
            )
        })
        .collect();
    (!news.is_empty()).then(|| format!("reports {}", some_of(news, 3)))
}

fn routing_phrase(before: &Object, after: &Object) -> String {
    let [dropped, added] = readiness_changes(before, after);
    match (dropped.as_str(), added.as_str()) {
        ("", "") => "changed, with the same ready addresses".into(),
        (_, "") => format!("stopped listing {dropped} as ready"),
        ("", _) => format!("listed {added} as ready"),
        _ => format!("listed {added} as ready in place of {dropped}"),
    }
}

/// In words, the addresses of Endpoints or a slice that are ready only `before`, and only `after`.
pub(super) fn readiness_changes(before: &Object, after: &Object) -> [String; 2] {
    let (before, after) = (ready_addresses(before), ready_addresses(after));
    [&before - &after, &after - &before].map(|addresses| some_of(addresses, 3))
}

/// The distinct addresses that Endpoints or a slice list as ready.
pub(super) fn ready_addresses(object: &Object) -> BTreeSet<&Text> {
    if object.kind() == Kind::ENDPOINT_SLICE {
        let endpoints = object.view::<EndpointSlice>().into_iter().flat_map(|slice| &slice.endpoints);
        return endpoints
            .filter(|it| it.conditions.ready != Some(false))
            .filter_map(|it| it.addresses.first())
            .collect();
    }
    let subsets = object.view::<Endpoints>().into_iter().flat_map(|endpoints| &endpoints.subsets);
    subsets.flat_map(|subset| &subset.addresses).map(|address| &address.ip).collect()
}

/// A `Warning` Event, which is how controllers tell of their troubles.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Warning {
    r#type: Text,
    pub reason: Text,
    #[serde(alias = "note")]
    pub message: Text,
    #[serde(alias = "regarding")]
    involved_object: OwnerRef,
}

impl Warning {
    /// The warning that `event` is, and what it is about.
    pub fn of(event: &Object) -> Option<(&Self, Key)> {
        let warning = (event.kind().name() == "Event").then(|| event.view::<Self>().ok())??;
        (warning.r#type == "Warning").then(|| (warning, warning.involved_object.key(event.key())))
    }
}
