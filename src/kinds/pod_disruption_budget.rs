//! PodDisruptionBudgets.

use serde_json::Value;

use crate::error::Result;
use crate::kinds::common::columns::{number, text_or};
use crate::kinds::common::workload;
use crate::kinds::{Description, Row, Rules};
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

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let budget = row.object.tree();
        let amount = |path| match budget.at(path) {
            Value::Number(count) => count.to_string(),
            _ => text_or(&budget, path, "N/A"),
        };
        row.cell("MIN AVAILABLE", amount("/spec/minAvailable")).cell("MAX UNAVAILABLE", amount("/spec/maxUnavailable"));
        row.cell("ALLOWED DISRUPTIONS", number(&budget, "/status/disruptionsAllowed")).age();
        Ok(())
    }
}
