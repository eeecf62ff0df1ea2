//! StorageClasses.

use serde_json::Value;

use crate::error::Result;
use crate::kinds::{Description, Row, Rules};
use crate::object::Object;
use crate::object::tree::Tree;
use crate::object::views::{DEFAULT_CLASS, default_class};

pub(super) struct StorageClasses;

impl Description for StorageClasses {
    fn rules(&self) -> Rules {
        Rules { counts_generations: false, ..Rules::OMIT_EMPTY }
    }

    fn fill_defaults(&self, tree: &mut Value) {
        tree.set_default("/reclaimPolicy", "Delete");
        tree.set_default("/volumeBindingMode", "Immediate");
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let class = row.object.tree();
        if default_class(vec![row.object]).is_some() {
            row.remark_on_name(" (default)");
        }
        row.cell("PROVISIONER", class.text("/provisioner")).cell("RECLAIMPOLICY", class.text("/reclaimPolicy"));
        row.cell("VOLUMEBINDINGMODE", class.text("/volumeBindingMode"));
        row.cell("ALLOWVOLUMEEXPANSION", class["allowVolumeExpansion"] == true).age();
        Ok(())
    }

    fn is_implicit(&self, class: &Object) -> bool {
        class.name() == DEFAULT_CLASS
    }
}
