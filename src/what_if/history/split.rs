//! Telling what people and outside programs wrote from what Kubernetes did about it.

use std::time::Duration;

use serde_json::Value;

use super::placeholders::is_unseen;
use crate::analysis::{Writer, describe_write, would_machinery_delete};
use crate::api::{DeleteOptions, FOREGROUND_FINALIZER, ORPHAN_FINALIZER, Propagation};
use crate::engine::{Registry, Spec};
use crate::kinds::conditions;
use crate::object::tree::Tree;
use crate::object::{Key, Kind, Map, Object, OwnerRef, Set, Text, Time};
use crate::store::{Change, Query, Store};
use crate::trace::{Event, Fact, Origin};
use crate::what_if::manifest::{is_built_in_finalizer, is_made_by_controller, manifest_of};
use crate::what_if::survey::{only_reports, scale_target};

/// How far from its owner's change a watch may show the deletion of a pod that follows from it.
const DISORDER: Duration = Duration::from_secs(1);

/// A write that no reconciler of ours would make, and that a run has to repeat.
#[derive(Clone)]
pub(in crate::what_if) struct OutsideWrite {
    pub time: Time,
    pub key: Key,
    pub act: Act,
    /// The object as the write found it, if the trace shows that.
    pub target: Option<Object>,
    pub writer: Text,
    /// Whether it is a change of a person or a program that is no part of Kubernetes.
    pub is_change: bool,
    /// `deployer deleted Secret shop/database`.
    pub summary: String,
}

#[derive(Clone)]
pub(in crate::what_if) enum Act {
    Create(Object),
    /// From one manifest to another. An autoscaler's change needs that autoscaler.
    Change {
        before: Value,
        after: Value,
        autoscaler: Option<Key>,
    },
    /// What a node's machine says of itself: its room, and its conditions.
    Report {
        before: Value,
        after: Value,
    },
    Delete(DeleteOptions),
    /// An eviction, whether it was granted or not.
    Evict {
        was_refused: bool,
    },
    /// A request that was refused for lack of a permission.
    Forbidden(Fact),
    /// The trace does not show what was written, or what it replaced.
    Unseen,
}

pub(super) struct Split<'a> {
    /// The reconcilers that are no part of Kubernetes, and that drive in place of some outside program.
    operators: &'a [Spec],
    registry: &'a Registry,
    /// Those programs.
    replaced: Set<Text>,
    /// When each workload was asked for something new.
    edits: Map<Key, Vec<Time>>,
    /// The objects that stand in for their own past, until the trace first shows them.
    backdated: Set<Key>,
    start: Time,
    writes: Vec<OutsideWrite>,
}

impl<'a> Split<'a> {
    pub fn new(operators: &'a [Spec], registry: &'a Registry, start: Time) -> Self {
        let (replaced, edits, backdated, writes) = Default::default();
        Self { operators, registry, replaced, edits, backdated, start, writes }
    }

    pub fn see(&mut self, event: &Event, changes: &[Change], store: &Store) {
        let Some(key) = event.fact.key().filter(|key| !only_reports(key.kind())) else { return };
        if event.origin != Origin::Recorded {
            self.backdated.extend(event.fact.object().filter(|it| !is_unseen(it)).map(|it| it.key().clone()));
            return;
        }
        let is_first_sight = !matches!(event.fact, Fact::Refused { .. }) && self.backdated.swap_remove(key);
        for change in changes {
            if change.before().is_some() && change.alters(|it| it.meta().generation) {
                self.edits.entry(key.clone()).or_default().push(event.time);
            }
            self.see_change(event, change, store);
        }
        let writer = Writer::named_in(event).filter(|_| changes.is_empty());
        let is_outside = writer.as_ref().is_some_and(|it| self.is_outside(it));
        let subresource = event.request.as_ref().map_or("", |request| &request.subresource);
        let act = match &event.fact {
            Fact::Refused { code: 429 | 500, .. } if subresource == "eviction" && store.get(key).is_some() => {
                Act::Evict { was_refused: true }
            }
            Fact::Refused { code: 403, .. } if is_outside => Act::Forbidden(event.fact.clone()),
            Fact::Unknown(_) if is_outside && matches!(subresource, "" | "scale") => Act::Unseen,
            Fact::Deleted(_) if is_outside && !matches!(key.kind(), Kind::POD | Kind::ENDPOINTS) => Act::Unseen,
            Fact::Modified(_) if is_outside && subresource != "status" && is_first_sight => Act::Unseen,
            _ => return,
        };
        self.add(event, None, writer.as_ref(), act, store.get(key));
    }

    /// A trace that a simulation wrote has our reconcilers for writers.
    fn is_outside(&self, writer: &Writer) -> bool {
        !writer.is_machinery() && self.registry.chosen().all(|spec| spec.name() != writer.name())
    }

    fn see_change(&mut self, event: &Event, change: &Change, store: &Store) {
        if let (Kind::NODE, Some(before), Some(after)) = (change.key().kind(), change.before(), change.after()) {
            let [before, after] = [before, after].map(report_of);
            if before != after {
                self.add(event, None, None, Act::Report { before, after }, change.before());
            }
        }
        let is_live = |object: Option<&Object>| object.is_some_and(|it| !it.meta().is_terminating());
        let only_status = change.before().zip(change.after()).is_some_and(|(before, after)| {
            before.agrees_with(after, |member| !matches!(&*member.key, "status" | "managedFields" | "resourceVersion"))
        });
        let is_by_operator = self.operators.iter().any(|spec| spec.owns_change(change) == Some(true));
        if only_status && !is_by_operator {
            return;
        }
        let begins_deletion = is_live(change.before()) && !is_live(change.after());
        let writer = if begins_deletion { Writer::named_in(event) } else { Writer::behind(event, change) };
        if is_by_operator || writer.as_ref().is_some_and(|it| self.replaced.contains(it.name())) {
            return self.replaced.extend(writer.filter(|it| !it.is_kubectl()).map(|it| it.name().into()));
        }
        let is_outside = writer.as_ref().map(|writer| self.is_outside(writer));
        let is_kept = is_outside == Some(true) || !change.versions().any(is_made_by_controller);
        let act = match (change.before(), change.after()) {
            (Some(_), _) if begins_deletion => deletion(event, change, is_outside, store),
            (None, Some(new)) => self.creation(event, new, is_outside).filter(|_| is_kept),
            (Some(before), Some(after)) if is_kept => edit(before, after, is_outside, store),
            (Some(before), None) => removal(before, is_outside),
            _ => None,
        };
        let shown = Some(change).filter(|change| begins_deletion || !change.versions().any(is_unseen));
        act.into_iter().for_each(|act| self.add(event, shown, writer.as_ref(), act, change.before()));
    }

    fn creation(&self, event: &Event, new: &Object, is_outside: Option<bool>) -> Option<Act> {
        if matches!(event.fact, Fact::Modified(_)) && event.request.is_some() {
            return (is_outside == Some(true)).then_some(Act::Unseen);
        }
        let is_listed = new.meta().created.map_or(event.time <= self.start, |it| it < self.start.whole_seconds());
        let is_provisioned = new.annotations().is_ok_and(|it| it.get("pv.kubernetes.io/provisioned-by").is_some());
        let is_ours = match new.kind() {
            Kind::PERSISTENT_VOLUME => is_provisioned,
            Kind::PERSISTENT_VOLUME_CLAIM => is_outside == Some(false),
            Kind::SERVICE_ACCOUNT => new.name() == "default",
            Kind::CONFIG_MAP => new.name() == "kube-root-ca.crt",
            _ => false,
        };
        (!is_listed && !is_ours).then(|| Act::Create(new.clone()))
    }

    fn add(
        &mut self,
        event: &Event,
        change: Option<&Change>,
        writer: Option<&Writer>,
        act: Act,
        target: Option<&Object>,
    ) {
        let Some(key) = event.fact.key().cloned() else { return };
        let is_try = matches!(act, Act::Report { .. } | Act::Forbidden(_) | Act::Evict { was_refused: true });
        let name = writer.map_or("someone", Writer::name);
        let is_change = !is_try && writer.is_none_or(|writer| self.is_outside(writer));
        self.writes.push(OutsideWrite {
            time: event.time,
            is_change,
            summary: describe_write(event, change, self.start).unwrap_or_else(|| format!("{name} changed {key}")),
            writer: name.into(),
            target: target.cloned(),
            key,
            act,
        });
    }

    pub fn finish(mut self) -> Vec<OutsideWrite> {
        let follows_owner = |write: &OutsideWrite| {
            let owner = write.target.as_ref().and_then(|it| Some(it.meta().controller()?.key(it.key())));
            let mut edits = owner.and_then(|owner| self.edits.get(&owner)).into_iter().flatten();
            edits.any(|time| (write.time - DISORDER..write.time + DISORDER).contains(time))
        };
        self.writes.retain(|it| !(matches!(it.act, Act::Delete(_)) && it.writer == "someone" && follows_owner(it)));
        self.writes
    }
}

fn edit(before: &Object, after: &Object, is_outside: Option<bool>, store: &Store) -> Option<Act> {
    let key = after.key();
    let [mut before, after] = [before, after].map(manifest_of);
    if key.kind() == Kind::POD {
        before.copy_from(&after, "/spec/nodeName");
    }
    let may_be_autoscaled = is_outside != Some(true) && before.at("/spec/replicas") != after.at("/spec/replicas");
    let autoscalers =
        || store.select(key.cluster(), Kind::HORIZONTAL_POD_AUTOSCALER, Query::InNamespace(key.namespace()));
    let autoscaler = may_be_autoscaled.then(autoscalers).into_iter().flatten().find(|it| scale_target(it) == *key);
    (before != after).then(|| Act::Change { before, after, autoscaler: autoscaler.map(|it| it.key().clone()) })
}

fn deletion(event: &Event, change: &Change, is_outside: Option<bool>, store: &Store) -> Option<Act> {
    let object = change.object();
    let disruption = conditions(object).and_then(|all| all.get("DisruptionTarget"));
    // None of Kubernetes' own controllers uses evictions.
    if event.request.as_ref().is_some_and(|request| request.subresource == "eviction")
        || (is_outside.is_none() && disruption.is_some_and(|it| it.reason == "EvictionByEvictionAPI"))
    {
        return Some(Act::Evict { was_refused: false });
    }
    let owners = &object.meta().owners;
    let is_out_of_sight = |owner: &OwnerRef| !store.knows(&owner.key(object.key()));
    let is_kept = match is_outside {
        // Our garbage collector cannot follow an owner that the trace does not show.
        _ if !owners.is_empty() && owners.iter().all(is_out_of_sight) && !is_made_by_controller(object) => true,
        Some(true) => object.kind() != Kind::ENDPOINTS,
        Some(false) => object.kind() == Kind::NODE,
        None => !would_machinery_delete(object, store) || (disruption.is_none() && is_wanted_by_its_set(object, store)),
    };
    let held_for = [(FOREGROUND_FINALIZER, Propagation::Foreground), (ORPHAN_FINALIZER, Propagation::Orphan)];
    let propagation = held_for.into_iter().find(|(finalizer, _)| object.meta().has_finalizer(finalizer));
    is_kept.then(|| {
        Act::Delete(DeleteOptions {
            propagation: Some(propagation.map_or(Propagation::Background, |(_, propagation)| propagation)),
            grace_seconds: event.fact.object().and_then(|last| last.meta().deletion_grace_seconds),
            ..DeleteOptions::default()
        })
    })
}

/// Whether `pod` is one that its StatefulSet asks for, and is up to date.
fn is_wanted_by_its_set(pod: &Object, store: &Store) -> bool {
    let set = pod.meta().controller().and_then(|owner| store.get(&owner.key(pod.key())));
    let Some(set) = set.filter(|set| set.kind() == Kind::STATEFUL_SET && !set.meta().is_terminating()) else {
        return false;
    };
    let (set, ordinal) = (set.tree(), pod.name().rsplit('-').next().and_then(|it| it.parse::<i64>().ok()));
    let first = set.at("/spec/ordinals/start").as_i64().unwrap_or(0);
    ordinal.is_some_and(|ordinal| Some(ordinal - first) < set.at("/spec/replicas").as_i64())
        && pod.labels().get("controller-revision-hash") == Some(set.text("/status/updateRevision"))
        && store
            .get(&pod.key().sibling(Kind::NAMESPACE, pod.key().namespace()))
            .is_none_or(|it| !it.meta().is_terminating())
}

/// What it took from outside for a terminating object to go.
fn removal(last: &Object, is_outside: Option<bool>) -> Option<Act> {
    if last.meta().finalizers.iter().any(|name| !is_built_in_finalizer(name)) {
        let (before, mut after) = (manifest_of(last), manifest_of(last));
        after.remove("/metadata/finalizers");
        return Some(Act::Change { before, after, autoscaler: None });
    }
    let forced = DeleteOptions { grace_seconds: Some(0), ..DeleteOptions::default() };
    (last.kind() == Kind::POD && is_outside == Some(true)).then_some(Act::Delete(forced))
}

fn report_of(node: &Object) -> Value {
    let status = node.value_at("/status").unwrap_or_default();
    let mut report =
        Value::from_fields(["/capacity", "/allocatable", "/conditions"].map(|it| (it, status.at(it).clone())));
    report.items_mut("/conditions").iter_mut().for_each(|condition| drop(condition.remove("/lastHeartbeatTime")));
    report
}
