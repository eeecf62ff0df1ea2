//! `namespace`: empties a terminating namespace, and then lets it go.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::time::Duration;

use serde_json::json;

use super::FAMILY;
use crate::api::{DeleteOptions, Propagation, Subresource, Write};
use crate::engine::{Context, Plan, Queue, Reconciler, Setting, Spec, Unknown, View};
use crate::object::views::{Condition, Conditions, NAMESPACES, Namespace, PODS, Pod};
use crate::object::{Key, Kind, Map, Object, Set, Text, Time, Typed, seconds};
use crate::reconcilers::features::{Feature, Features};
use crate::reconcilers::marks::controller_manager;
use crate::store::{Change, Index, Query};

/// Lets every API server learn of the deletion, so that none admits an object after the sweep.
const START_DELAY: Duration = Duration::from_secs(5);

/// The real controller does not watch the contents, but sweeps them, at least this often. A sweep
/// can take as long, since it also covers the kinds that a trace lacks.
const LONGEST_SWEEP: Duration = Duration::from_secs(60);

/// The server deletes a collection one object at a time, and the next kind waits for that.
const TIME_PER_DELETION: Duration = Duration::from_millis(100);

const WORKERS: NonZeroU32 = NonZeroU32::new(10).unwrap();
const WORKERS_SETTING: &str = "concurrentNamespaceSyncs";

const FINALIZER: &str = "kubernetes";
const CONTENT_REMAINING: &str = "NamespaceContentRemaining";
const REMAINING_INTRO: &str = "Some resources are remaining: ";

/// Troubles that the simulated server never has, with the reason and message of their absence.
const FAILURES: [(&str, &str, &str); 3] = [
    ("NamespaceDeletionDiscoveryFailure", "ResourcesDiscovered", "All resources successfully discovered"),
    ("NamespaceDeletionGroupVersionParsingFailure", "ParsedGroupVersions", "All legacy kube types successfully parsed"),
    (
        "NamespaceDeletionContentFailure",
        "ContentDeleted",
        "All content successfully deleted, may be waiting on finalization",
    ),
];

#[derive(Clone)]
pub(super) struct NamespaceController {
    workers: NonZeroU32,
    /// The namespaces in which anything has been seen. The others may not have been watched.
    non_empty: Set<Text>,
    /// The longest grace period among the pods that were seen to leave each terminating namespace.
    longest_grace: Map<Text, Duration>,
    /// The namespaces that were terminating when first seen, and have not been swept since.
    joined_late: Set<Text>,
}

impl Default for NamespaceController {
    fn default() -> Self {
        Self { workers: WORKERS, non_empty: Set::default(), longest_grace: Map::default(), joined_late: Set::default() }
    }
}

impl Reconciler for NamespaceController {
    fn spec(&self) -> Spec {
        controller_manager("namespace", FAMILY).reads(NAMESPACES).reads_everything().tends_derived()
    }

    fn settings(&mut self) -> Vec<Setting<'_>> {
        vec![Setting::new(WORKERS_SETTING, &mut self.workers)]
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        let key = change.key();
        if change.before().is_none() {
            self.non_empty.insert(key.namespace().into());
        }
        if key.kind() == Kind::NAMESPACE {
            if change.after().is_none() {
                self.non_empty.swap_remove(key.name());
                self.longest_grace.swap_remove(key.name());
            }
            if change.before().is_none() && change.object().meta().is_terminating() {
                self.joined_late.insert(key.name().into());
            } else if change.after().is_none() || change.alters_any(&["/status/conditions"]) {
                self.joined_late.swap_remove(key.name());
            }
            queue.add(key.clone());
        } else if change.alters(|object| (&object.meta().finalizers, object.meta().is_terminating())) {
            let namespace = key.sibling(NAMESPACES, key.namespace());
            if view.peek(&namespace).is_some_and(|namespace| namespace.meta().is_terminating()) {
                if key.kind() == Kind::POD {
                    let longest = self.longest_grace.entry(key.namespace().into()).or_default();
                    *longest = grace_period(change.object()).max(*longest);
                }
                queue.add(namespace);
            }
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        // A new namespace may have this name, and an object that a view lacks would be left behind.
        cx.caught_up(cx.fresh().kinds())?;
        let Some(namespace) =
            cx.get(NAMESPACES, key)?.filter(|namespace| namespace.spec.finalizers.contains(&FINALIZER.into()))
        else {
            return Ok(Plan::none());
        };
        let Some(start) = namespace.meta().deletion.map(|deletion| deletion + START_DELAY) else {
            return Ok(Plan::none());
        };
        if cx.now() < start {
            return Ok(Plan::none().again_at(start));
        }

        Ok(self.in_turn(self.sweep(namespace, cx), key.name(), cx))
    }
}

impl NamespaceController {
    fn sweep(&self, namespace: Typed<'_, Namespace>, cx: &Context<'_>) -> Vec<Write> {
        let (name, features) = (namespace.name(), Features::of(cx));
        let pods = cx.seen(PODS, Query::InNamespace(name));
        let waits_for_pods = !pods.is_empty() && features.may_have(Feature::PodsDeletedFirst);
        let contents: Vec<&Object> = if waits_for_pods {
            pods
        } else {
            cx.kinds().flat_map(|kind| cx.seen(kind, Query::InNamespace(name))).collect()
        };
        let live = contents.iter().filter(|object| !object.meta().is_terminating());
        let deletions: Vec<Write> = live.map(|object| delete(object)).collect();
        let is_exact = cx.sees_everything_in(name);
        let is_watched = is_exact || self.non_empty.contains(name);
        // What the conditions say while pods are left differs between patch releases.
        if !deletions.is_empty()
            || !is_watched
            || is_blocked_by_unrecorded(namespace, cx)
            || (waits_for_pods && cx.is_shadow())
        {
            return deletions;
        }

        // The real controller counts nothing until the pods are gone.
        let conditions =
            conditions(&namespace.status.conditions, if waits_for_pods { &[] } else { &contents }, cx.now());
        // The messages count what is left, so they can be judged only if everything is seen.
        let agrees =
            |(ours, theirs): (&Condition, &Condition)| ours.holds() == theirs.holds() && (!is_exact || ours == theirs);
        let published = &namespace.status.conditions.0;
        if !features.may_lack(Feature::NamespaceConditions)
            && (conditions.0.len() != published.len() || !conditions.0.iter().zip(published).all(agrees))
        {
            let report = Write::edit(namespace.object(), [("/status/conditions", json!(conditions))]);
            return vec![report.to(Subresource::Status)];
        }
        let others: Vec<_> = namespace.spec.finalizers.iter().filter(|finalizer| *finalizer != FINALIZER).collect();
        let finalize = Write::edit(namespace.object(), [("/spec/finalizers", json!(others))]).to(Subresource::Finalize);
        contents.is_empty().then_some(finalize).into_iter().collect()
    }

    /// Allows for the real controller's pause after its last sweep, for the namespaces ahead in its queue, and for this sweep.
    fn in_turn(&self, writes: Vec<Write>, name: &str, view: &View<'_>) -> Plan {
        const TERMINATING: Index = Index::new("kreplay/terminating", |object| {
            object.meta().is_terminating().then(Text::default).into_iter().collect()
        });
        if writes.is_empty() {
            return Plan::none();
        }
        let count = |length: usize| u32::try_from(length).unwrap_or(u32::MAX);
        let turns = count(view.seen(NAMESPACES, Query::Indexed(TERMINATING, "")).len()).div_ceil(self.workers.get());
        let sweeping = LONGEST_SWEEP * turns + TIME_PER_DELETION * count(writes.len());
        let plan = Plan::none().and(writes).within(self.pause(name, view).saturating_add(sweeping));
        if turns > 1 { plan.assuming(WORKERS_SETTING, self.workers) } else { plan }
    }

    /// After a sweep that deletes pods, the real controller pauses for half of their longest grace period and a second.
    /// There is no bound if it may have found pods that the trace does not show.
    fn pause(&self, name: &str, view: &View<'_>) -> Duration {
        if self.joined_late.contains(name) || !view.has_listed(PODS, name) {
            return Duration::MAX;
        }
        let leaving = view.seen(PODS, Query::InNamespace(name)).into_iter().filter(|pod| pod.meta().is_terminating());
        let longest = leaving.map(grace_period).chain(self.longest_grace.get(name).copied()).max();
        longest.map_or(Duration::ZERO, |grace| grace / 2 + Duration::from_secs(1))
    }
}

fn grace_period(pod: &Object) -> Duration {
    seconds(pod.view::<Pod>().ok().and_then(|pod| pod.spec.termination_grace_period_seconds).unwrap_or(0))
}

fn delete(object: &Object) -> Write {
    Write::delete_with(
        object.key(),
        DeleteOptions { propagation: Some(Propagation::Background), ..DeleteOptions::of(object) },
    )
}

/// Whether the recorded conditions tell of a trouble, or of a kind, that the trace cannot show.
fn is_blocked_by_unrecorded(namespace: Typed<'_, Namespace>, view: &View<'_>) -> bool {
    let conditions = &namespace.status.conditions;
    let is_seen = |resource: &str| {
        view.kinds().any(|kind| {
            resource_name(kind) == resource && view.objects(kind, Query::InNamespace(namespace.name())).is_ok()
        })
    };
    let remaining =
        conditions.get(CONTENT_REMAINING).and_then(|condition| condition.message.strip_prefix(REMAINING_INTRO));
    let mut resources =
        remaining.into_iter().flat_map(|list| list.split(", ")).filter_map(|item| item.split(' ').next());
    FAILURES.iter().any(|(failure, ..)| conditions.holds(failure)) || !resources.all(is_seen)
}

/// With the dot even for the core group, as the real messages have it.
fn resource_name(kind: Kind) -> String {
    format!("{}.{}", kind.plural(), kind.group())
}

fn conditions(current: &Conditions, contents: &[&Object], now: Time) -> Conditions {
    let mut conditions = current.clone();
    for (r#type, reason, message) in FAILURES {
        conditions.set(Condition::new(r#type, false, now).because(reason, message));
    }
    let resources = tally(contents.iter().map(|object| resource_name(object.kind())), "has");
    conditions.set(match resources {
        Some(list) => Condition::new(CONTENT_REMAINING, true, now)
            .because("SomeResourcesRemain", &format!("{REMAINING_INTRO}{list}")),
        None => {
            Condition::new(CONTENT_REMAINING, false, now).because("ContentRemoved", "All content successfully removed")
        }
    });
    let finalizers = tally(contents.iter().flat_map(|object| &object.meta().finalizers).map(ToString::to_string), "in");
    let held = Condition::new("NamespaceFinalizersRemaining", finalizers.is_some(), now);
    conditions.set(match finalizers {
        Some(list) => held.because(
            "SomeFinalizersRemain",
            &format!("Some content in the namespace has finalizers remaining: {list}"),
        ),
        None => held.because("ContentHasNoFinalizers", "All content-preserving finalizers finished"),
    });
    conditions
}

/// `pods. has 2 resource instances, …`, if there is anything to count.
fn tally(names: impl Iterator<Item = String>, verb: &str) -> Option<String> {
    let mut counts = BTreeMap::<String, usize>::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    let items: Vec<String> =
        counts.iter().map(|(name, count)| format!("{name} {verb} {count} resource instances")).collect();
    (!items.is_empty()).then(|| items.join(", "))
}
