//! The state that a run ends in, without the fields that depend on how it got there.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::aliases::Aliases;
use super::run::Run;
use super::tally::is_history;
use super::violation::{Oracle, Violation};
use crate::error::Error;
use crate::kinds::remove_implicit_fields;
use crate::object::tree::Tree;
use crate::object::views::ReplicaSet;
use crate::object::{Key, Kind, Object, Set, Time};
use crate::scenario::Testbed;
use crate::scenario::recent::{differences, last_events};

/// Left out at any depth: counters of history, and where the scheduler and the allocators happened to put things.
const INCIDENTAL: &[&str] = &[
    "resourceVersion",
    "managedFields",
    "generation",
    "observedGeneration",
    "reconciledGeneration",
    "collisionCount",
    "lastCatalogRetrievalTime",
    "deployment.kubernetes.io/revision",
    "deployment.kubernetes.io/revision-history",
    "containerStatuses",
    "deletionGracePeriodSeconds",
    "endpoints.kubernetes.io/last-change-trigger-time",
    "nodeName",
    "nominatedNodeName",
    "volume.kubernetes.io/selected-node",
    "hostIP",
    "hostIPs",
    "zone",
    "forZones",
    "forNodes",
    "clusterIPs",
    "nodePort",
    "healthCheckNodePort",
];

#[derive(Clone)]
pub(super) struct EndState {
    /// By their key, with any generated name replaced by its alias.
    groups: BTreeMap<Key, Group>,
    /// The [histories](crate::Engine::shared_history) that have been seen to end in the same objects.
    equal_histories: RefCell<Set<usize>>,
}

#[derive(Clone, Default)]
struct Group {
    objects: Vec<Object>,
    comparable: OnceCell<Vec<Value>>,
}

impl EndState {
    pub fn of(run: &Run<'_>) -> Self {
        let mut groups = BTreeMap::<Key, Group>::new();
        let counts = |object: &&Object| {
            !is_retired_replica_set(object)
                && !is_history(object)
                && run.free_fields(object).all(|fields| !fields.is_empty())
        };
        for object in run.simulation.store().objects().filter(counts) {
            groups.entry(run.tally.aliases.key(object.key())).or_default().objects.push(object.clone());
        }
        Self { groups, equal_histories: RefCell::default() }
    }

    /// The first way in which the end state of `run` differs from this one, which is that of `fault_free`.
    pub fn compare(&self, fault_free: &Run<'_>, run: &Run<'_>) -> Option<Violation> {
        let history = run.simulation.engine.shared_history();
        if !history.is_some_and(|history| self.equal_histories.borrow().contains(&history)) {
            if let Some(violation) = self.compare_objects(fault_free, run) {
                return Some(violation);
            }
            self.equal_histories.borrow_mut().extend(history);
        }
        compare_inventories(fault_free, run)
    }

    fn compare_objects(&self, fault_free: &Run<'_>, run: &Run<'_>) -> Option<Violation> {
        let (actual, none) = (Self::of(run), Group::default());
        let keys: BTreeSet<&Key> = self.groups.keys().chain(actual.groups.keys()).collect();
        let violations = keys.into_iter().filter_map(|key| {
            let [wanted, found] = [self, &actual].map(|end_state| end_state.groups.get(key).unwrap_or(&none));
            (!wanted.is_written_as(found)).then(|| differ(key, (wanted, fault_free), (found, run)))?
        });
        // What is missing or left over is usually the cause of the other differences.
        violations.min_by_key(|violation| violation.oracle)
    }
}

fn compare_inventories(fault_free: &Run<'_>, run: &Run<'_>) -> Option<Violation> {
    let [mut wanted, mut found] = [fault_free, run].map(|run| run.simulation.engine.inventory());
    wanted.sort();
    found.sort();
    let count = |inventory: &[String], item: &String| inventory.iter().filter(|own| *own == item).count();
    let mut counts = wanted.iter().chain(&found).map(|item| (item, count(&wanted, item), count(&found, item)));
    counts.find(|(_, wanted, found)| wanted != found).map(|(item, wanted, found)| miscount(item, None, wanted, found))
}

fn differ(key: &Key, (wanted, fault_free): (&Group, &Run<'_>), (found, run): (&Group, &Run<'_>)) -> Option<Violation> {
    let (ours, theirs) = (found.comparable(run), wanted.comparable(fault_free));
    if ours == theirs {
        return None;
    }
    let mut violation = if ours.len() == theirs.len() {
        let lacking = |own: &'_ [Value], other: &[Value]| own.iter().find(|it| !other.contains(it)).cloned();
        let (before, after) = (theirs.iter().zip(ours)).find(|(before, after)| before != after)?;
        let fields = differences(
            &lacking(theirs, ours).unwrap_or(before.clone()),
            &lacking(ours, theirs).unwrap_or(after.clone()),
        );
        let error = Error::new(format!("{key} ends differently than without faults"));
        Violation::new(Oracle::SameEnding, Some(key), error.note(format!("without -> with faults:{fields}")))
    } else {
        miscount(key, Some(key), theirs.len(), ours.len())
    };
    let mut keys = run.simulation.events().iter().rev().filter_map(|event| Some(event.fact.object()?.key()));
    if let Some(last) = keys.find(|own| own.kind() == key.kind() && run.tally.aliases.key(own) == *key) {
        violation.error = violation.error.note(last_events(run.simulation.events(), last));
    }
    Some(violation)
}

fn miscount(what: impl std::fmt::Display, key: Option<&Key>, wanted: usize, found: usize) -> Violation {
    let (oracle, verb) =
        if found > wanted { (Oracle::NoLeak, "has leaked") } else { (Oracle::NoneMissing, "is missing") };
    let error = Error::new(format!("{what} {verb}: the run ends with {found}, and without faults with {wanted}"));
    Violation::new(oracle, key, error)
}

impl Group {
    /// Whether the texts are the same, but for incidental metadata. Most are, and need not be normalized.
    fn is_written_as(&self, other: &Self) -> bool {
        let agree = |(ours, theirs): (&Object, &Object)| {
            ours == theirs || ours.agrees_with(theirs, |member| !INCIDENTAL.contains(&&*member.key))
        };
        self.objects.len() == other.objects.len() && self.objects.iter().zip(&other.objects).all(agree)
    }

    fn comparable(&self, run: &Run<'_>) -> &[Value] {
        self.comparable.get_or_init(|| {
            let mut trees: Vec<Value> = self.objects.iter().map(|object| comparable(object, run)).collect();
            if self.objects.first().is_some_and(|object| object.kind() == Kind::ENDPOINT_SLICE) {
                trees = unpacked(trees);
            }
            sort(&mut trees);
            trees
        })
    }
}

fn comparable(object: &Object, run: &Run<'_>) -> Value {
    let mut tree = object.tree();
    run.free_fields(object).flatten().for_each(|path| drop(tree.remove(path)));
    remove_implicit_fields(object.kind(), &mut tree, &[]);
    tree.set("/metadata/name", run.tally.aliases.name(object.name()).as_str());
    if object.kind() == Kind::SERVICE && tree.at("/spec/clusterIP") != "None" {
        tree.remove("/spec/clusterIP");
    }
    if object.kind() == Kind::CRON_JOB {
        tree.remove("/status/active");
    }
    if object.kind() == Kind::PERSISTENT_VOLUME {
        tree.remove("/spec/nodeAffinity");
    }
    for condition in tree.items_mut("/status/conditions") {
        condition.as_object_mut().into_iter().for_each(|it| it.retain(|name, _| name == "type" || name == "status"));
    }
    let masks = run.scenario.file.mask.iter().filter(|mask| run.names(&mask.object, object));
    masks.for_each(|mask| mask.put_on(&mut tree));
    normalize(&mut tree, &run.tally.aliases);
    run.tally.aliases.drawn.mask(&mut tree);
    tree
}

fn normalize(tree: &mut Value, aliases: &Aliases) {
    match tree {
        Value::Object(fields) => {
            fields.retain(|name, _| !INCIDENTAL.contains(&name.as_str()));
            fields.values_mut().for_each(|value| normalize(value, aliases));
            // Go writes these, or leaves them out, as it happens.
            fields.retain(|_, value| *value != false && value.as_object().is_none_or(|inner| !inner.is_empty()));
            fields.sort_keys();
        }
        Value::Array(items) => {
            items.iter_mut().for_each(|item| normalize(item, aliases));
            sort(items);
        }
        Value::String(text) if text.as_bytes().get(10) == Some(&b'T') && text.parse::<Time>().is_ok() => {
            *text = "<time>".into();
        }
        // Such as a record in a ConfigMap, whose lists are as free as any.
        Value::String(text) if text.starts_with('{') => {
            if let Ok(embedded) = text.parse() {
                *tree = embedded;
                normalize(tree, aliases);
            }
        }
        // Such as a list in an annotation.
        Value::String(text) if text.contains(',') => {
            let mut items: Vec<&str> = text.split(',').collect();
            items.sort_unstable();
            *text = items.join(",");
        }
        Value::String(text) => aliases.of(text).into_iter().for_each(|alias| *text = alias),
        _ => {}
    }
}

fn sort(items: &mut [Value]) {
    items.sort_by_cached_key(Value::to_string);
}

/// Joins the slices that differ only in their endpoints. An empty one beside them is left over, and stays.
fn unpacked(slices: Vec<Value>) -> Vec<Value> {
    let mut joined: Vec<(Value, Vec<Value>)> = Vec::new();
    for mut slice in slices {
        let endpoints = slice.remove("/endpoints").as_array_mut().map(std::mem::take).unwrap_or_default();
        match joined.iter_mut().find(|(shape, own)| *shape == slice && !own.is_empty() && !endpoints.is_empty()) {
            Some((_, own)) => own.extend(endpoints),
            None => joined.push((slice, endpoints)),
        }
    }
    let rejoin = |(mut slice, mut endpoints): (Value, Vec<Value>)| {
        sort(&mut endpoints);
        slice.set("/endpoints", endpoints);
        slice
    };
    joined.into_iter().map(rejoin).collect()
}

/// A Deployment's controller that skips a template makes no ReplicaSet for it.
pub(super) fn is_retired_replica_set(object: &Object) -> bool {
    object.kind() == Kind::REPLICA_SET
        && object.meta().controller().is_some()
        && object.view::<ReplicaSet>().is_ok_and(|set| set.replicas() == 0 && set.status.replicas == 0)
}
