//! PersistentVolumeClaims. A claim gets no protecting finalizer, since nothing here would remove it.

use serde_json::Value;

use crate::error::Result;
use crate::kinds::common::columns::{UNSET, listed, text_or};
use crate::kinds::{Description, Row, Rules};
use crate::object::tree::Tree;

const ACCESS_MODES: [(&str, &str); 4] =
    [("ReadWriteOnce", "RWO"), ("ReadOnlyMany", "ROX"), ("ReadWriteMany", "RWX"), ("ReadWriteOncePod", "RWOP")];

pub(super) struct Claims;

impl Description for Claims {
    fn rules(&self) -> Rules {
        Rules { counts_generations: false, ..Rules::PRUNED }
    }

    fn fill_defaults(&self, tree: &mut Value) {
        tree.set_default("/spec/volumeMode", "Filesystem");
        tree.set_default("/status/phase", "Pending");
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let claim = row.object.tree();
        let modes = ACCESS_MODES
            .into_iter()
            .filter(|(mode, _)| claim.items("/status/accessModes").iter().any(|held| held == mode));
        row.cell(
            "STATUS",
            if row.object.meta().is_terminating() { "Terminating" } else { claim.text("/status/phase") },
        );
        row.cell("VOLUME", claim.text("/spec/volumeName")).cell("CAPACITY", claim.text("/status/capacity/storage"));
        row.cell("ACCESS MODES", listed(modes.map(|(_, short)| short), usize::MAX, ""));
        row.cell("STORAGECLASS", claim.text("/spec/storageClassName"));
        row.cell("VOLUMEATTRIBUTESCLASS", text_or(&claim, "/spec/volumeAttributesClassName", UNSET)).age();
        row.wide(|claim| [("VOLUMEMODE", text_or(claim, "/spec/volumeMode", UNSET))]);
        Ok(())
    }
}
