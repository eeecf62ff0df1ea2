//! The fields in which two versions of an object differ.

use std::fmt;

use serde::Serialize;
use serde_json::Value;

use super::compare::compare;
use crate::display::shortened;
use crate::object::tree::{LAST_APPLIED, Tree, annotation};
use crate::object::views::TEMPLATE_GENERATION;
use crate::object::{Kind, Member, Object};

/// The longest value that a line of text shows whole.
const MAX_SHOWN: usize = 100;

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
    if object.annotations().is_ok_and(|all| all.get(LAST_APPLIED).is_none()) {
        return object.partial_json(|member| !is_bookkeeping(member));
    }
    let mut tree = object.partial_tree(|member| !is_bookkeeping(member));
    tree.remove(&annotation(LAST_APPLIED));
    tree.to_string()
}

fn is_bookkeeping(member: &Member<'_>) -> bool {
    member.in_metadata && matches!(&*member.key, "managedFields" | "resourceVersion")
}

pub(super) fn between(before: &Object, after: &Object) -> Vec<FieldChange> {
    between_members(before, after, |_| true, |_| false)
}

/// As [`between`], but the long lists that one kubelet or controller keeps are only named. Most changes are to these.
pub(super) fn roughly_between(before: &Object, after: &Object) -> Vec<FieldChange> {
    let is_enough: fn(&str) -> bool = match after.kind() {
        Kind::POD => |path| matches!(path, "status.containerStatuses" | "status.initContainerStatuses"),
        Kind::ENDPOINTS | Kind::ENDPOINT_SLICE => |path| matches!(path, "subsets" | "endpoints"),
        _ => |_| false,
    };
    between_members(before, after, |_| true, is_enough)
}

/// The changes that are [intents](FieldChange::is_intent). Most versions bring only a status, which is not even read.
pub(super) fn intents_between(before: &Object, after: &Object) -> Vec<FieldChange> {
    let mut changes = between_members(before, after, |member| member.key != "status" || member.in_metadata, |_| false);
    changes.retain(FieldChange::is_intent);
    changes
}

fn between_members(
    before: &Object,
    after: &Object,
    wanted: fn(&Member<'_>) -> bool,
    is_enough: fn(&str) -> bool,
) -> Vec<FieldChange> {
    let mut changes = Vec::new();
    let is_compared = |member: &Member<'_>| wanted(member) && !is_bookkeeping(member);
    before.differing_members(after, is_compared, |path, texts| add_changes(path, texts, is_enough, &mut changes));
    changes.retain(|change| change.path.strip_prefix("metadata.annotations.") != Some(LAST_APPLIED));
    changes
}

pub(super) fn between_trees(before: &Value, after: &Value) -> Vec<FieldChange> {
    let mut changes = Vec::new();
    add_changes("", [&before.to_string(), &after.to_string()], |_| false, &mut changes);
    changes
}

fn add_changes(path: &str, texts: [&str; 2], is_enough: fn(&str) -> bool, changes: &mut Vec<FieldChange>) {
    compare(&mut path.into(), texts, is_enough, &mut |path, [from, to]| {
        changes.push(FieldChange { path: path.into(), from, to });
    });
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
