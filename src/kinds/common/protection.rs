//! The finalizers that keep a claim or a volume while it is in use.

use serde_json::Value;

use super::implicit::{ImplicitField, remove_items};
use crate::object::tree::Tree;
use crate::object::views::{CLAIM_PROTECTION, VOLUME_PROTECTION};

const FINALIZERS: &str = "/metadata/finalizers";

/// It is shown while it holds up a deletion.
pub const FIELD: ImplicitField = ImplicitField {
    name: "protection",
    remove: |tree| {
        if tree.at("/metadata/deletionTimestamp").is_null() {
            remove_items(tree, FINALIZERS, |finalizer| finalizer == CLAIM_PROTECTION || finalizer == VOLUME_PROTECTION);
        }
    },
};

pub fn add(tree: &mut Value, finalizer: &str) {
    if !tree.items(FINALIZERS).iter().any(|present| present == finalizer) {
        tree.push(FINALIZERS, finalizer.into());
    }
}
