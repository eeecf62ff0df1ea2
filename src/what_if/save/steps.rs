//! Objects, writes and learned behaviour as a scenario spells them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::kinds;
use crate::object::tree::{LAST_APPLIED, Tree};
use crate::object::{Key, Kind, Object};
use crate::what_if::containers::Lesson;
use crate::what_if::history::{Act, OutsideWrite, UNSEEN};
use crate::what_if::manifest::{is_made_by_controller, keep_entries, manifest_of};
use crate::what_if::run::Made;

/// `deployment/web`, with its namespace unless that is the scenario's `home`. A key without a name stands for all.
pub(super) fn target(key: &Key, home: &str) -> String {
    let kind = key.kind().name().to_lowercase();
    let object = if key.name().is_empty() { key.kind().plural() } else { format!("{kind}/{}", key.name()) };
    if ["", home].contains(&key.namespace()) { object } else { format!("{object} -n {}", key.namespace()) }
}

/// The order in which objects can be applied. Rules of admission come before what they judge.
pub(super) fn rank(object: &Object) -> (bool, bool, bool, bool) {
    let has_pods = object.kind() == Kind::POD || matches!(object.kind().group(), "apps" | "batch");
    (object.kind() != Kind::NAMESPACE, !object.key().namespace().is_empty(), has_pods, !object.meta().owners.is_empty())
}

/// The steps that bring `object` about, unless a new cluster or one of its controllers does.
pub(super) fn set_up(object: &Object, home: &str) -> Vec<Value> {
    let (key, kind) = (object.key(), object.kind());
    let is_given = is_made_by_controller(object)
        || object.meta().is_terminating()
        || kinds::of(kind).is_implicit(object)
        || ["system:", "system-"].iter().any(|start| key.name().starts_with(start))
        || kind.group() == Kind::ROLE.group()
        || ["IPAddress", "ServiceCIDR", "CSINode"].contains(&kind.name())
        || (key.namespace(), key.name()) == ("default", "kubernetes");
    let room = object.value_at("/status/allocatable").filter(|_| kind == Kind::NODE).map(|room| {
        let status = json!({"status": {"capacity": room, "allocatable": room}});
        json!({"patch": {"object": target(key, home), "subresource": "status", "merge": status}})
    });
    [json!({"apply": manifest(object, home)})].into_iter().chain(room).filter(|_| !is_given).collect()
}

pub(super) fn repeat(write: &OutsideWrite, made: &Made, home: &str) -> Option<Value> {
    let one = |pod: &Object| {
        let is_named =
            pod.kind() != Kind::POD || pod.meta().controller().is_none_or(|owner| owner.kind == "StatefulSet");
        let is_lasting = |(name, _): &(&str, &str)| {
            !["-hash", "-generation", "-uid", "job-name"].iter().any(|it| name.ends_with(it))
        };
        let labels: Vec<String> =
            pod.labels().iter().filter(is_lasting).map(|(name, value)| format!("{name}={value}")).collect();
        match target(&pod.key().sibling(Kind::POD, ""), home) {
            _ if is_named => target(pod.key(), home),
            pods if labels.is_empty() => format!("{pods} --first 1"),
            pods => format!("{pods} -l {} --first 1", labels.join(",")),
        }
    };
    match (&write.act, &made.before, &made.after) {
        (Act::Create(_), None, Some(created)) => Some(json!({"apply": manifest(created, home)})),
        (Act::Change { .. }, Some(before), Some(after)) => {
            patch(&one(before), &manifest(before, home), &manifest(after, home))
        }
        (Act::Delete(_), Some(deleted), _) if !deleted.meta().is_terminating() => Some(json!({"delete": one(deleted)})),
        (Act::Evict { .. }, Some(evicted), _) => Some(json!({"evict": one(evicted)})),
        _ => None,
    }
}

/// The step of a fix. An object that was taken from a cluster replaces the `stored` one.
pub(super) fn replace(object: &Object, stored: Option<&Object>, home: &str) -> Value {
    let stored = stored.filter(|_| !object.meta().uid.is_empty());
    let patch = stored.and_then(|it| patch(&target(it.key(), home), &manifest(it, home), &manifest(object, home)));
    patch.unwrap_or_else(|| json!({"apply": manifest(object, home)}))
}

/// A merge patch reads best, but replaces a list whole, and so would repeat what earlier steps did to it.
fn patch(object: &str, before: &Value, after: &Value) -> Option<Value> {
    let operations = serde_json::to_value(json_patch::diff(before, after)).ok()?;
    let is_in_list = |operation: &Value| operation.text("/path").split('/').any(|it| it.parse::<usize>().is_ok());
    if operations.items("").iter().any(is_in_list) {
        return Some(json!({"patch": {"object": object, "json": operations}}));
    }
    let mut merge = Value::Null;
    for operation in operations.items("") {
        // What was applied as `stringData` is stored as `data`.
        let path = operation.text("/path");
        let path = if operation["op"] == "remove" { path.replacen("/stringData", "/data", 1) } else { path.into() };
        *merge.entry(&path) = operation["value"].clone();
    }
    (!merge.is_null()).then(|| json!({"patch": {"object": object, "merge": merge}}))
}

fn manifest(object: &Object, home: &str) -> Value {
    let mut tree = manifest_of(object);
    keep_entries(&mut tree, "/metadata/annotations", |name| name != LAST_APPLIED && name != UNSEEN);
    tree.items_mut("/metadata/ownerReferences").iter_mut().for_each(|owner| drop(owner.remove("/uid")));
    if object.key().namespace() == home {
        tree.remove("/metadata/namespace");
    }
    match object.kind() {
        Kind::POD => drop(tree.remove("/spec/nodeName")),
        Kind::SERVICE if tree.at("/spec/ipFamilyPolicy") == "SingleStack" => {
            ["/spec/ipFamilies", "/spec/ipFamilyPolicy"].into_iter().for_each(|path| drop(tree.remove(path)));
        }
        Kind::NODE => ["/spec/podCIDR", "/spec/podCIDRs"].into_iter().for_each(|path| drop(tree.remove(path))),
        // The values are placeholders.
        Kind::SECRET => {
            let plain = |value: &Value| {
                String::from_utf8_lossy(&STANDARD.decode(value.text("")).unwrap_or_default()).into_owned()
            };
            let data = tree.remove("/data");
            let entries =
                data.as_object().map(|data| data.iter().map(|(name, value)| (name, plain(value))).collect::<Value>());
            tree.set("/stringData", entries);
        }
        _ => {}
    }
    without_defaults(object.kind(), tree)
}

/// Drops each field that the API server would fill in as it is.
fn without_defaults(kind: Kind, mut tree: Value) -> Value {
    let filled = |tree: &Value| {
        let mut tree = tree.clone();
        kinds::of(kind).fill_defaults(&mut tree);
        tree
    };
    let (whole, mut paths) = (filled(&tree), vec!["/spec".to_owned()]);
    while let Some(path) = paths.pop() {
        let mut smaller = tree.clone();
        let (parent, name) = path.rsplit_once('/').unwrap_or_default();
        let was_there =
            smaller.pointer_mut(parent).and_then(Value::as_object_mut).and_then(|it| it.remove(name)).is_some();
        match tree.at(&path) {
            _ if was_there && filled(&smaller) == whole => tree = smaller,
            Value::Object(fields) => {
                paths.extend(fields.keys().filter(|it| !it.contains(['/', '~'])).map(|it| format!("{path}/{it}")))
            }
            Value::Array(items) => paths.extend((0..items.len()).map(|index| format!("{path}/{index}"))),
            _ => {}
        }
    }
    tree
}

pub(super) fn rule(lesson: &Lesson<'_>, home: &str) -> Value {
    let behaviour = lesson.conduct.behaviour();
    let mut rule =
        json!({"of": target(lesson.workload, home), "name": lesson.container, "behaviour": behaviour.to_string()});
    rule.set("/when", Some(json!(lesson.when)).filter(|_| !lesson.when.is_empty()));
    rule
}
