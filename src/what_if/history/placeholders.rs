//! Stand-ins for the objects that a run needs, and that the trace names but does not show.

use serde_json::{Value, json};

use crate::object::tree::{Tree, annotation};
use crate::object::views::Pod;
use crate::object::{Key, Kind, Map, Object, Set, Time};
use crate::store::Store;
use crate::trace::{Event, Fact, Verb};
use crate::what_if::manifest::{encode_placeholders, is_made_by_controller};
use crate::what_if::slice::Slice;
use crate::what_if::survey::Survey;

/// Marks an object of which only the name is known, or only that it was written.
pub(in crate::what_if) const UNSEEN: &str = "kreplay/unseen";

pub(in crate::what_if) fn is_unseen(object: &Object) -> bool {
    object.annotations().is_ok_and(|annotations| annotations.get(UNSEEN).is_some())
}

fn is_configuration(key: &Key) -> bool {
    matches!(key.kind(), Kind::CONFIG_MAP | Kind::SECRET)
}

/// `events`, with a version for each write to a ConfigMap or Secret that has no body, and at `start` the objects
/// that must have been there all along. `recorded` is the store at the end of the trace.
pub(super) fn fill_in(events: Vec<Event>, start: Time, slice: &Slice, survey: &Survey, recorded: &Store) -> Vec<Event> {
    let mut all_along = Map::<Key, Option<Object>>::default();
    let mut latest = Map::<Key, Object>::default();
    let mut first_users = Map::<Key, Object>::default();
    let mut filled = Vec::with_capacity(events.len());
    for mut event in events {
        let Some(key) = event.fact.key().filter(|_| !matches!(event.fact, Fact::Refused { .. })).cloned() else {
            filled.push(event);
            continue;
        };
        let verb = event.request.as_ref().map(|request| request.verb);
        if !all_along.contains_key(&key) {
            let earlier = match (&event.fact, verb) {
                (_, None | Some(Verb::Create)) => None,
                (Fact::Modified(first) | Fact::Deleted(first), _) if first.meta().created.is_some() => {
                    (!is_made_by_controller(first) && !first.meta().is_terminating()).then(|| first.clone())
                }
                _ => placeholder(&key, None, None, survey),
            };
            latest.extend(earlier.clone().filter(|_| is_configuration(&key)).map(|it| (key.clone(), it)));
            all_along.insert(key.clone(), earlier);
        }
        match &mut event.fact {
            Fact::Unknown(_) if is_configuration(&key) => {
                let Some(version) = verb.and_then(|_| placeholder(&key, latest.get(&key), Some(event.time), survey))
                else {
                    continue;
                };
                let is_new = latest.insert(key, version.clone()).is_none();
                event.fact = if is_new { Fact::Added(version) } else { Fact::Modified(version) };
            }
            Fact::Added(object) | Fact::Modified(object) if is_configuration(&key) => {
                *object = with_encoded_data(object);
                latest.insert(key, object.clone());
            }
            Fact::Deleted(_) => drop(latest.swap_remove(&key)),
            Fact::Added(pod) | Fact::Modified(pod) if key.kind() == Kind::POD => {
                needed_by(pod).for_each(|needed| _ = first_users.entry(needed).or_insert_with(|| pod.clone()));
            }
            _ => {}
        }
        filled.push(event);
    }
    let never_shown: Set<&Key> =
        slice.0.iter().filter(|key| !all_along.contains_key(*key) && !recorded.knows(key)).collect();
    let guessed = never_shown.into_iter().filter_map(|key| match first_users.get(key) {
        Some(pod) => as_used_by(key, pod),
        None if is_configuration(key) || key.kind() == Kind::SERVICE_ACCOUNT => placeholder(key, None, None, survey),
        None => None,
    });
    let first = all_along.values().flatten().map(with_encoded_data).chain(guessed);
    first.map(|object| Event::inferred(start, Fact::Added(object))).chain(filled).collect()
}

/// A version of the object at `key` that differs from all others. A ConfigMap or Secret has every key that is read.
fn placeholder(key: &Key, earlier: Option<&Object>, written: Option<Time>, survey: &Survey) -> Option<Object> {
    let mut tree = earlier.map(Object::tree).or_else(|| blank(key))?;
    tree.set(&annotation(UNSEEN), "");
    if is_configuration(key) {
        let value =
            written.map_or("<hidden at first>".into(), |time| format!("<hidden since {}>", time.format("%T%.3f")));
        let read = survey.keys_read.get(key).into_iter().flatten().map(|name| name.to_string());
        let held = tree["data"].as_object().into_iter().flat_map(|data| data.keys().cloned());
        let names: Vec<String> = read.chain(held).chain(["contents".into()]).collect();
        tree.set("/data", names.into_iter().map(|name| (name, value.as_str())).collect::<Value>());
    }
    Some(with_encoded_data(&Object::from_tree(key.cluster(), &tree).ok()?))
}

/// Only the kinds whose objects do no harm if they are empty.
fn blank(key: &Key) -> Option<Value> {
    let is_harmless = is_configuration(key)
        || [Kind::SERVICE_ACCOUNT, Kind::NODE, Kind::PRIORITY_CLASS].contains(&key.kind())
        || key.kind().group() == Kind::ROLE.group();
    let api_version = key.kind().built_in().filter(|_| is_harmless)?.api_version;
    let mut tree = json!({"apiVersion": api_version, "kind": key.kind().name(), "metadata": {"name": key.name()}});
    tree.set("/metadata/namespace", Some(key.namespace()).filter(|name| !name.is_empty()));
    Some(tree)
}

fn with_encoded_data(object: &Object) -> Object {
    let encoded = (object.kind() == Kind::SECRET).then(|| {
        let mut tree = object.tree();
        encode_placeholders(&mut tree);
        object.with_tree(&tree).ok()
    });
    encoded.flatten().unwrap_or_else(|| object.clone())
}

/// The objects of which `pod` tells enough to stand in for them.
fn needed_by(pod: &Object) -> impl Iterator<Item = Key> {
    let node = pod.view::<Pod>().ok().map(|view| pod.key().sibling(Kind::NODE, &view.spec.node_name));
    let class = || Some(pod.key().sibling(Kind::PRIORITY_CLASS, pod.value_at("/spec/priorityClassName")?.as_str()?));
    node.into_iter().chain(pod.text().contains("\"priorityClassName\"").then(class).flatten())
}

fn as_used_by(key: &Key, pod: &Object) -> Option<Object> {
    let (mut tree, spec) = (blank(key)?, pod.value_at("/spec")?);
    tree.set(&annotation(UNSEEN), "");
    if key.kind() == Kind::NODE {
        tree.set("/metadata/labels", spec["nodeSelector"].clone());
        tree.set("/metadata/labels/kubernetes.io~1hostname", key.name());
        let room = json!({"cpu": "1k", "memory": "1Pi", "pods": "1k"});
        let ready = json!({"type": "Ready", "status": "True"});
        tree.set("/status", json!({"capacity": room, "allocatable": room, "conditions": [ready]}));
    } else {
        tree.set("/value", spec["priority"].clone());
    }
    Object::from_tree(key.cluster(), &tree).ok()
}
