//! JSON patch, with the limits checked before each operation. A few copies can make an object of any size and depth.

use json_patch::PatchOperation::{Add, Copy, Move, Remove, Replace, Test};
use json_patch::jsonptr::Pointer;
use json_patch::{CopyOperation, MoveOperation};
use serde::Deserialize;
use serde_json::Value;

use super::PatchError;
use crate::object::density::{MAX_TREE_BYTES, TOO_DENSE, tree_bytes};
use crate::object::json::MAX_DEPTH;

// As the real server's limits.
const MAX_OPERATIONS: usize = 10_000;
const MAX_COPIED_BYTES: usize = 3 << 20;

/// After an error, `tree` has the operations before it.
pub(super) fn apply(tree: &mut Value, operations: &Value) -> Result<(), PatchError> {
    let operations =
        json_patch::Patch::deserialize(operations).map_err(|error| PatchError::Malformed(error.to_string()))?;
    if operations.len() > MAX_OPERATIONS {
        return Err(PatchError::Inapplicable(format!("a JSON patch has at most {MAX_OPERATIONS} operations")));
    }
    let mut copied = Copied::default();
    for (index, operation) in operations.iter().enumerate() {
        let placed = match operation {
            Add(add) => Some(&add.value),
            Replace(replace) => Some(&replace.value),
            Copy(CopyOperation { from, .. }) => copied.count(tree, from)?,
            // Measuring it takes as long as a copy would.
            Move(MoveOperation { from, path }) if path.count() > from.count() => copied.count(tree, from)?,
            Move(_) | Remove(_) | Test(_) => None,
        };
        if placed.is_some_and(|value| operation.path().count() + depth(value) > MAX_DEPTH) {
            return Err(PatchError::Inapplicable(format!("it would nest deeper than the limit of {MAX_DEPTH} levels")));
        }
        json_patch::patch_unsafe(tree, std::slice::from_ref(operation)).map_err(|mut error| {
            error.operation = index;
            PatchError::Inapplicable(error.to_string())
        })?;
    }
    Ok(())
}

#[derive(Default)]
struct Copied {
    bytes: usize,
    tree_bytes: usize,
}

impl Copied {
    /// Counts the value at `from`, and returns it.
    fn count<'a>(&mut self, tree: &'a Value, from: &Pointer) -> Result<Option<&'a Value>, PatchError> {
        let Some(value) = tree.pointer(from.as_str()) else { return Ok(None) };
        let json = value.to_string();
        self.bytes += json.len();
        self.tree_bytes += tree_bytes(&json);
        if self.bytes > MAX_COPIED_BYTES {
            Err(PatchError::Inapplicable(format!("the patch copies more than the limit of {MAX_COPIED_BYTES} bytes")))
        } else if self.tree_bytes > MAX_TREE_BYTES {
            Err(PatchError::Inapplicable(format!("what the patch copies {TOO_DENSE}")))
        } else {
            Ok(Some(value))
        }
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
