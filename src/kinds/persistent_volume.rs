//! PersistentVolumes.

use serde_json::{Value, json};

use crate::error::Result;
use crate::kinds::common::columns::{UNSET, access_modes, text_or};
use crate::kinds::common::protection;
use crate::kinds::{Admission, Description, FieldErrors, ImplicitField, Refusal, Row, Rules, Written};
use crate::object::Object;
use crate::object::tree::Tree;
use crate::object::views::{VOLUME_PROTECTION, Volume};
use crate::store::Store;

pub(super) struct Volumes;

impl Description for Volumes {
    fn rules(&self) -> Rules {
        Rules { counts_generations: false, ..Rules::OMIT_EMPTY }
    }

    fn fill_defaults(&self, tree: &mut Value) {
        tree.set_default("/spec/volumeMode", "Filesystem");
        tree.set_default("/spec/persistentVolumeReclaimPolicy", "Retain");
        tree.set_default("/status/phase", "Pending");
        if tree.at("/spec/hostPath").is_object() {
            tree.set_default("/spec/hostPath/type", "");
        }
    }

    fn admit(&self, request: &Admission<'_>, tree: &mut Value, was: Option<&Value>) -> Result<(), Refusal> {
        if was.is_none() {
            protection::add(tree, VOLUME_PROTECTION);
            tree.set("/status/lastPhaseTransitionTime", json!(request.now));
        }
        Ok(())
    }

    fn validate(&self, Written { object, .. }: Written<'_>, _errors: &mut FieldErrors) -> Result<()> {
        object.view::<Volume>().map(drop)
    }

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

    fn holder(&self, object: &Object, _store: &Store) -> Option<String> {
        let volume = object.typed::<Volume>().ok().filter(|volume| volume.status.phase == "Bound")?;
        Some(format!("the claim {}, which is still bound to it", volume.claim_key()?.path()))
    }

    fn implicit_fields(&self) -> &'static [ImplicitField] {
        &[protection::FIELD]
    }
}
