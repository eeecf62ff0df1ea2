//! PriorityClasses.

use serde_json::Value;

use crate::error::Result;
use crate::kinds::common::columns::number;
use crate::kinds::{Description, FieldErrors, Refusal, Row, Written};
use crate::object::Object;
use crate::object::tree::Tree;

const HIGHEST_FOR_USERS: i64 = 1_000_000_000;

/// The value of a class that every cluster has, and that nobody can change.
pub(crate) fn system_priority(class: &str) -> Option<i64> {
    match class {
        "system-cluster-critical" => Some(2_000_000_000),
        "system-node-critical" => Some(2_000_001_000),
        _ => None,
    }
}

pub(super) struct PriorityClasses;

impl Description for PriorityClasses {
    fn fill_defaults(&self, tree: &mut Value) {
        tree.set_default("/preemptionPolicy", "PreemptLowerPriority");
    }

    fn validate(&self, Written { object: class, tree, .. }: Written<'_>, errors: &mut FieldErrors) -> Result<()> {
        match class.name() {
            name if system_priority(name).is_some() => {}
            name if name.starts_with("system-") => {
                let why = format!(
                    "priority class names with 'system-' prefix are reserved for system use only. \
                     error: {name} is not a known system priority class"
                );
                errors.forbidden("metadata.name", &why);
            }
            _ if tree["value"].as_i64() > Some(HIGHEST_FOR_USERS) => {
                let why = format!("maximum allowed value of a user defined priority is {HIGHEST_FOR_USERS}");
                errors.forbidden("value", &why);
            }
            _ => {}
        }
        errors.one_of("preemptionPolicy", tree.text("/preemptionPolicy"), &["PreemptLowerPriority", "Never"]);
        Ok(())
    }

    fn validate_update(&self, tree: &Value, was: &Value, errors: &mut FieldErrors) {
        if tree["value"] != was["value"] {
            errors.forbidden("value", "may not be changed in an update.");
        }
        if tree["preemptionPolicy"] != was["preemptionPolicy"] {
            errors.immutable("preemptionPolicy", tree.text("/preemptionPolicy"));
        }
    }

    fn is_implicit(&self, class: &Object) -> bool {
        system_priority(class.name()).is_some()
    }

    fn admit_deletion(&self, stored: &Object) -> Result<(), Refusal> {
        if system_priority(stored.name()).is_some() {
            return Err(Refusal::forbidden(stored.key(), "this is a system priority class and cannot be deleted"));
        }
        Ok(())
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let class = row.object.tree();
        row.cell("VALUE", number(&class, "/value")).cell("GLOBAL-DEFAULT", class["globalDefault"] == true).age();
        row.cell("PREEMPTIONPOLICY", class.text("/preemptionPolicy"));
        Ok(())
    }
}
