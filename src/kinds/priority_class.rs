//! PriorityClasses.

use serde_json::Value;

use crate::kinds::Description;
use crate::object::tree::Tree;

pub(super) struct PriorityClasses;

impl Description for PriorityClasses {
    fn fill_defaults(&self, tree: &mut Value) {
        tree.set_default("/preemptionPolicy", "PreemptLowerPriority");
    }
}
