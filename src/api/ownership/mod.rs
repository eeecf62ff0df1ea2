//! Who owns which fields of an object: `managedFields`, and server-side apply.

mod apply;
mod compare;
mod fields;
mod managers;
mod merge;
mod parts;

use compare::Difference;
use managers::{Manager, Managers, Operation};
use serde_json::{Value, json};

use super::{Request, Subresource};
use crate::kinds::content_differs;
use crate::object::tree::Tree;

pub(super) const MANAGED_FIELDS: &str = "/metadata/managedFields";

impl Request<'_> {
    /// Gives the writer the fields in which `tree` differs from what it `was`, if updates are tracked.
    ///
    /// This runs after defaulting, so the writer owns the defaults, and before admission, so nobody owns its changes.
    pub(super) fn track_ownership(&self, subresource: Option<Subresource>, was: Option<&Value>, tree: &mut Value) {
        let Some(name) = self.field_manager else { return };
        let (sent, held) = (tree.remove(MANAGED_FIELDS), was.map_or(&Value::Null, |was| was.at(MANAGED_FIELDS)));
        // A client may write the entries itself, and clears them with one that is empty.
        let mut managers = if subresource.is_none() { Managers::read(&sent) } else { Managers::default() };
        if managers.is_empty() && (subresource.is_some() || sent != json!([{}])) {
            managers = Managers::read(held);
        }
        // An object without owners gets none until it is applied.
        if managers.is_empty() && was.is_some() {
            return;
        }

        let updater = manager(name, Operation::Update, tree, subresource);
        let mut difference = Difference::between(self.schema(&updater.api_version), was, tree);
        if self.has_status() && subresource != Some(Subresource::Status) {
            difference.changed.take_field("status");
        }
        managers.release(&difference);
        // A `Scale` leaves out a count of zero, so nobody comes to own that.
        if subresource != Some(Subresource::Scale) || tree.at("/spec/replicas") != 0 {
            managers.grant(&updater, difference.changed, Some(self.now));
        }
        tree.set(MANAGED_FIELDS, managers.into_tree());
    }
}

/// Whether `tree` and `was` differ only in the timestamps of `managedFields`, which makes no new version.
pub(super) fn only_times_differ(tree: &Value, was: &Value) -> bool {
    let (entries, earlier) = (tree.items(MANAGED_FIELDS), was.items(MANAGED_FIELDS));
    let untimed = |entry: &Value| {
        ["manager", "operation", "apiVersion", "subresource", "fieldsV1"].map(|part| entry[part].clone())
    };
    if entries == earlier || entries.len() != earlier.len() || content_differs(tree, was) {
        return false;
    }
    let mut metadata = tree["metadata"].clone();
    metadata.set("/managedFields", earlier);
    metadata == was["metadata"]
        && entries.iter().all(|entry| earlier.iter().any(|other| untimed(entry) == untimed(other)))
}

fn manager(name: &str, operation: Operation, tree: &Value, subresource: Option<Subresource>) -> Manager {
    let subresource = match subresource {
        None | Some(Subresource::Finalize) => "",
        Some(named) => named.name(),
    };
    Manager {
        name: name.into(),
        api_version: tree.text("/apiVersion").into(),
        subresource: subresource.into(),
        operation,
    }
}
