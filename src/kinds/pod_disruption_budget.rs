//! PodDisruptionBudgets.

use serde_json::Value;

use crate::kinds::Description;
use crate::kinds::common::workload;

pub(super) struct Budgets;

impl Description for Budgets {
    fn fill_defaults(&self, tree: &mut Value) {
        workload::fill_zero_counts(tree, &["currentHealthy", "desiredHealthy", "disruptionsAllowed", "expectedPods"]);
    }
}
