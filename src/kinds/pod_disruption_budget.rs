//! PodDisruptionBudgets.

use serde_json::Value;

use crate::kinds::common::workload;
use crate::kinds::{Description, Rules};
use crate::object::tree::Tree;

pub(super) struct Budgets;

impl Description for Budgets {
    fn rules(&self) -> Rules {
        Rules::OMIT_EMPTY
    }

    fn fill_defaults(&self, tree: &mut Value) {
        tree.items_mut("/status/conditions").iter_mut().for_each(|condition| condition.set_default("/message", ""));
        workload::fill_zero_counts(tree, &["currentHealthy", "desiredHealthy", "disruptionsAllowed", "expectedPods"]);
    }
}
