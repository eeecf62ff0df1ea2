//! What a cluster adds by itself. Nobody asked for it, so snapshots leave it out.

use serde_json::Value;

use crate::object::tree::Tree;

/// A field that a cluster adds to objects of some kind.
#[derive(Clone, Copy)]
pub(crate) struct ImplicitField {
    /// What a snapshot's `show` calls it.
    pub name: &'static str,
    /// Takes it out of an object's tree. It spares a value that a user must have written, as far as it can tell.
    pub remove: fn(&mut Value),
}

/// Removes the items that pass `test` from the list at `path`, and the list if they were all that it had.
pub(crate) fn remove_items(tree: &mut Value, path: &str, test: impl Fn(&Value) -> bool) {
    let Some(items) = tree.pointer_mut(path).and_then(Value::as_array_mut).filter(|items| !items.is_empty()) else {
        return;
    };
    items.retain(|item| !test(item));
    if items.is_empty() {
        tree.remove(path);
    }
}
