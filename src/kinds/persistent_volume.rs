//! PersistentVolumes.

use crate::error::Result;
use crate::kinds::common::columns::{UNSET, access_modes, text_or};
use crate::kinds::{Description, Row};
use crate::object::tree::Tree;

pub(super) struct Volumes;

impl Description for Volumes {
    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let volume = row.object.tree();
        let spec = &volume["spec"];
        let phase = if row.object.meta().is_terminating() { "Terminating" } else { volume.text("/status/phase") };
        let claim = spec.get("claimRef").map(|claim| format!("{}/{}", claim.text("/namespace"), claim.text("/name")));
        row.cell("CAPACITY", spec.text("/capacity/storage")).cells([access_modes(spec.items("/accessModes"))]);
        row.cell("RECLAIM POLICY", spec.text("/persistentVolumeReclaimPolicy")).cell("STATUS", phase);
        row.cell("CLAIM", claim.unwrap_or_default()).cell("STORAGECLASS", spec.text("/storageClassName"));
        row.cell("VOLUMEATTRIBUTESCLASS", text_or(spec, "/volumeAttributesClassName", UNSET));
        row.cell("REASON", volume.text("/status/reason")).age();
        row.wide(|_| [("VOLUMEMODE", text_or(spec, "/volumeMode", UNSET))]);
        Ok(())
    }
}
