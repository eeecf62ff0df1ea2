//! The fields in which two versions of an object differ.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;
use serde_json::Value;

use crate::display::shortened;
use crate::object::tree::{LAST_APPLIED, Tree, annotation};
use crate::object::views::TEMPLATE_GENERATION;
use crate::object::{Map, Member, Object, Set};

/// The longest value that a line of text shows whole.
const MAX_SHOWN: usize = 100;

/// The fields that tell the items of a list apart, in the order in which they are tried.
const IDENTITIES: [&str; 7] = ["/type", "/name", "/targetRef/name", "/ip", "/addresses/0", "/key", "/uid"];

/// Fields that change only to show that their writer is alive.
const HEARTBEATS: [&str; 3] = ["renewTime", "lastHeartbeatTime", "lastProbeTime"];

/// One field's change. Null stands for absence.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct FieldChange {
    /// Such as `spec.containers[app].image`.
    pub path: String,
    pub from: Value,
    pub to: Value,
}

/// The object's JSON as people are shown it in passing: without bookkeeping.
pub(super) fn shown_json(object: &Object) -> String {
    let needs_tree = object.annotations().map_or(true, |all| all.get(LAST_APPLIED).is_some());
    let cut = if needs_tree { None } else { object.json_of(|member| !is_bookkeeping(member)) };
    cut.unwrap_or_else(|| shown_of(object, |_| true).to_string())
}

fn is_bookkeeping(member: &Member<'_>) -> bool {
    member.in_metadata && matches!(&*member.key, "managedFields" | "resourceVersion")
}

fn shown_of(object: &Object, wanted: impl Fn(&Member<'_>) -> bool) -> Value {
    let mut tree = object.tree_of(|member| !is_bookkeeping(member) && wanted(member));
    tree.remove(&annotation(LAST_APPLIED));
    tree
}

pub(super) fn between(before: &Object, after: &Object) -> Vec<FieldChange> {
    between_members(before, after, |_| true)
}

/// The changes that are [intents](FieldChange::is_intent). Most versions bring only a status, which is not even parsed.
pub(super) fn intents_between(before: &Object, after: &Object) -> Vec<FieldChange> {
    let mut changes = between_members(before, after, |member| member.key != "status" || member.in_metadata);
    changes.retain(FieldChange::is_intent);
    changes
}

fn between_members(before: &Object, after: &Object, wanted: fn(&Member<'_>) -> bool) -> Vec<FieldChange> {
    let own_part = |object, other: &Object| {
        let others: Set<_> = other.members().collect();
        shown_of(object, |member| wanted(member) && !others.contains(member))
    };
    between_trees(&own_part(before, after), &own_part(after, before))
}

pub(super) fn between_trees(before: &Value, after: &Value) -> Vec<FieldChange> {
    let mut changes = Vec::new();
    compare("", before, after, &mut changes);
    changes
}

fn compare(path: &str, before: &Value, after: &Value, changes: &mut Vec<FieldChange>) {
    if before == after {
        return;
    }
    match (before, after) {
        // A list's item that comes or goes is one change. A map that does is taken apart.
        (Value::Object(_), Value::Null) | (Value::Null, Value::Object(_)) if path.ends_with(']') => {}
        (Value::Object(_) | Value::Null, Value::Object(_) | Value::Null) => {
            let keys: BTreeSet<&String> =
                [before, after].into_iter().filter_map(Value::as_object).flat_map(|map| map.keys()).collect();
            let dot = if path.is_empty() { "" } else { "." };
            return keys
                .into_iter()
                .for_each(|key| compare(&format!("{path}{dot}{key}"), &before[key], &after[key], changes));
        }
        (Value::Array(_) | Value::Null, Value::Array(_) | Value::Null) => {
            let lists = [before.items(""), after.items("")];
            if lists.iter().copied().flatten().all(Value::is_object) {
                return pair_items(lists)
                    .into_iter()
                    .for_each(|(name, [old, new])| compare(&format!("{path}[{name}]"), old, new, changes));
            }
        }
        _ => {}
    }
    changes.push(FieldChange { path: path.into(), from: before.clone(), to: after.clone() });
}

/// Pairs items by the first field that tells them apart in both lists, or else by position.
fn pair_items(lists: [&[Value]; 2]) -> Map<String, [&Value; 2]> {
    let tells_apart = |field: &&str| {
        lists.iter().all(|list| {
            let names: BTreeSet<&str> = list.iter().map(|item| item.text(field)).collect();
            names.len() == list.len() && !names.contains("")
        })
    };
    let identity = IDENTITIES.into_iter().find(tells_apart);
    let mut pairs = Map::default();
    for (side, list) in lists.into_iter().enumerate() {
        for (index, item) in list.iter().enumerate() {
            let name = identity.map_or_else(|| index.to_string(), |field| item.text(field).to_owned());
            pairs.entry(name).or_insert([&Value::Null; 2])[side] = item;
        }
    }
    pairs
}

impl FieldChange {
    pub(super) fn is_heartbeat(&self) -> bool {
        HEARTBEATS.iter().any(|name| self.path.ends_with(name))
    }

    /// Whether it is a change of what is asked for, as against status and the server's bookkeeping.
    pub(super) fn is_intent(&self) -> bool {
        let is_kept_by_server =
            ["status", "metadata.generation", "metadata.deletion"].iter().any(|start| self.path.starts_with(start));
        let is_counter =
            self.path.contains("annotations.deployment.kubernetes.io/") || self.path.ends_with(TEMPLATE_GENERATION);
        !is_kept_by_server && !is_counter && !self.is_heartbeat()
    }

    /// The change in few words.
    pub(super) fn brief(&self) -> String {
        Self { path: self.short_path(), ..self.clone() }.to_string()
    }

    /// As [`FieldChange::brief`], where the earlier value is unknown.
    pub(super) fn brief_setting(&self) -> String {
        format!("{} set to {}", self.short_path(), show_value(&self.to))
    }

    /// A container's field goes by its container, not by its whole path.
    fn short_path(&self) -> String {
        match self.path.split_once("ontainers[").and_then(|(_, rest)| rest.split_once("].")) {
            Some((container, field)) => format!("{field} of {container}"),
            None => self.path.clone(),
        }
    }
}

impl fmt::Display for FieldChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} -> {}", self.path, show_value(&self.from), show_value(&self.to))
    }
}

pub(super) fn show_value(value: &Value) -> String {
    let text = match value {
        Value::Null => "(none)".into(),
        Value::String(text) if !text.is_empty() => text.clone(),
        // Of a whole condition, this is what a reader wants.
        Value::Object(_) if value["type"].is_string() && value["status"].is_string() => {
            format!("{} {}", value.text("/status"), value.text("/reason")).trim_end().into()
        }
        Value::Object(variable) if variable.len() == 2 && value["name"].is_string() && value["value"].is_string() => {
            show_value(&value["value"])
        }
        other => other.to_string(),
    };
    shortened(text, MAX_SHOWN)
}
