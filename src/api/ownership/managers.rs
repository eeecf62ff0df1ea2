//! The entries of `metadata.managedFields`.

use std::fmt;

use serde_json::{Value, json};

use super::compare::Difference;
use super::fields::{Fields, field_step};
use crate::object::tree::Tree;
use crate::object::{Text, Time};

/// Beyond this many entries of updates, the oldest are merged into one.
const MAX_UPDATERS: usize = 10;
const MERGED_UPDATERS: &str = "ancient-changes";

/// The metadata that nobody owns.
const UNOWNED: [&str; 8] =
    ["name", "namespace", "uid", "resourceVersion", "generation", "creationTimestamp", "selfLink", "managedFields"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Operation {
    Apply,
    Update,
}

/// Who writes, and how. One name may have several entries.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Manager {
    pub name: Text,
    pub api_version: Text,
    pub subresource: Text,
    pub operation: Operation,
}

struct Entry {
    manager: Manager,
    time: Option<Time>,
    fields: Fields,
}

#[derive(Default)]
pub(super) struct Managers(Vec<Entry>);

impl Manager {
    /// An applier is the same one in every version of the API.
    fn is(&self, other: &Self) -> bool {
        (&self.name, self.operation, &self.subresource) == (&other.name, other.operation, &other.subresource)
            && (self.operation == Operation::Apply || self.api_version == other.api_version)
    }
}

/// The form used in a conflict's message.
impl fmt::Display for Manager {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.name)?;
        if !self.subresource.is_empty() {
            write!(f, " with subresource {:?}", self.subresource)?;
        }
        if self.operation == Operation::Update { write!(f, " using {}", self.api_version) } else { Ok(()) }
    }
}

impl Managers {
    /// If one entry is malformed all are dropped, as on the real server.
    pub fn read(entries: &Value) -> Self {
        let entry = |entry: &Value| {
            let operation = match entry.text("/operation") {
                "Apply" => Operation::Apply,
                "Update" => Operation::Update,
                _ => return None,
            };
            let [name, api_version, subresource] =
                ["/manager", "/apiVersion", "/subresource"].map(|path| entry.text(path).into());
            let manager = Manager { name, api_version, subresource, operation };
            Some(Entry { manager, time: entry.text("/time").parse().ok(), fields: Fields::read(&entry["fieldsV1"]) })
        };
        Self(entries.items("").iter().map(entry).collect::<Option<_>>().unwrap_or_default())
    }

    /// Null if nobody owns anything.
    pub fn into_tree(mut self) -> Value {
        self.0.retain(|entry| !entry.fields.is_empty());
        self.sort();
        self.merge_oldest();
        let entry = |Entry { manager, time, fields }| {
            let operation = if manager.operation == Operation::Apply { "Apply" } else { "Update" };
            let mut entry = json!({"manager": manager.name, "operation": operation, "apiVersion": manager.api_version, "fieldsType": "FieldsV1"});
            entry.set("/fieldsV1", Fields::into_tree(fields));
            entry.set("/time", json!(time));
            entry.set("/subresource", Some(manager.subresource.as_str()).filter(|name| !name.is_empty()));
            entry
        };
        if self.is_empty() { Value::Null } else { self.0.into_iter().map(entry).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn fields_of(&self, manager: &Manager) -> Option<&Fields> {
        self.0.iter().find(|entry| entry.manager.is(manager)).map(|entry| &entry.fields)
    }

    /// Each of the others, with its fields.
    pub fn other_than(&self, manager: &Manager) -> impl Iterator<Item = (&Manager, &Fields)> {
        self.0.iter().filter(|entry| !entry.manager.is(manager)).map(|entry| (&entry.manager, &entry.fields))
    }

    /// Whatever a write changes or removes, its owners lose.
    pub fn release(&mut self, difference: &Difference) {
        for entry in &mut self.0 {
            entry.fields.subtract(&difference.changed);
            entry.fields.subtract(&difference.removed);
        }
    }

    /// Gives `manager` these fields. An update adds to the fields that it owns, and an apply replaces them.
    pub fn grant(&mut self, manager: &Manager, mut fields: Fields, time: Option<Time>) {
        strip_unowned(&mut fields);
        if fields.is_empty() && manager.operation == Operation::Update {
            return;
        }
        let earlier = self.0.iter().position(|entry| entry.manager.is(manager)).map(|index| self.0.swap_remove(index));
        if let Some(earlier) = earlier.as_ref().filter(|_| manager.operation == Operation::Update) {
            fields.add(&earlier.fields);
        }
        let time = time.or(earlier.and_then(|entry| entry.time)).filter(|_| manager.subresource != "scale");
        self.0.push(Entry { manager: manager.clone(), time, fields });
    }

    fn sort(&mut self) {
        self.0
            .sort_by(|a, b| (a.manager.operation, a.time, &a.manager).cmp(&(b.manager.operation, b.time, &b.manager)));
    }

    fn merge_oldest(&mut self) {
        let first = self.0.partition_point(|entry| entry.manager.operation == Operation::Apply);
        while self.0.len() - first > MAX_UPDATERS {
            let oldest = self.0.remove(first);
            let next = &mut self.0[first];
            next.fields.add(&oldest.fields);
            (next.manager.name, next.manager.subresource) = (MERGED_UPDATERS.into(), Text::default());
        }
    }
}

pub(super) fn strip_unowned(fields: &mut Fields) {
    let mut metadata = fields.take_field("metadata");
    UNOWNED.into_iter().for_each(|name| drop(metadata.take_field(name)));
    ["apiVersion", "kind"].into_iter().for_each(|name| drop(fields.take_field(name)));
    (fields.is_member, metadata.is_member) = (false, false);
    fields.put(field_step("metadata"), metadata);
}
