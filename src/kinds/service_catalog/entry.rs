//! The entries of a broker's catalog: classes and plans.

use serde_json::Value;
use sha2::{Digest, Sha224};

use super::{EXTERNAL_FIELDS, MAX_LENGTH, pointer};
use crate::error::Result;
use crate::kinds::{Admission, Description, FieldErrors, Refusal, Row, Written};
use crate::object::tree::Tree;

pub(in crate::kinds) struct Entries {
    /// The fields that name the entry's broker and class.
    parents: &'static [&'static str],
}

pub(in crate::kinds) const CLASSES: Entries = Entries { parents: &["spec.serviceBrokerName"] };
pub(in crate::kinds) const PLANS: Entries =
    Entries { parents: &["spec.serviceBrokerName", "spec.serviceClassRef.name"] };
pub(in crate::kinds) const CLUSTER_CLASSES: Entries = Entries { parents: &["spec.clusterServiceBrokerName"] };
pub(in crate::kinds) const CLUSTER_PLANS: Entries =
    Entries { parents: &["spec.clusterServiceBrokerName", "spec.clusterServiceClassRef.name"] };

impl Description for Entries {
    /// The labels hold hashes, because not every name is a valid label value.
    fn admit(&self, _request: &Admission<'_>, tree: &mut Value, was: Option<&Value>) -> Result<(), Refusal> {
        if let Some(was) = was {
            self.parents.iter().for_each(|field| tree.copy_from(was, &pointer(field)));
        }
        for field in EXTERNAL_FIELDS.iter().chain(self.parents) {
            let hash: String =
                Sha224::digest(tree.text(&pointer(field))).iter().map(|byte| format!("{byte:02x}")).collect();
            tree.set(&format!("/metadata/labels/servicecatalog.k8s.io~1{field}"), hash);
        }
        Ok(())
    }

    fn validate(&self, Written { tree, .. }: Written<'_>, errors: &mut FieldErrors) -> Result<()> {
        for field in EXTERNAL_FIELDS.iter().chain(&["spec.description"]).chain(self.parents) {
            match tree.text(&pointer(field)) {
                "" => errors.required(field),
                value if value.len() > MAX_LENGTH && EXTERNAL_FIELDS.contains(field) => {
                    errors.invalid(field, value, &format!("must be no more than {MAX_LENGTH} characters"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let entry = row.object.tree();
        row.cell("EXTERNAL-NAME", entry.text("/spec/externalName"));
        row.cells(["BROKER", "CLASS"].into_iter().zip(self.parents.iter().map(|field| entry.text(&pointer(field)))));
        row.cells((entry.at("/status/removedFromBrokerCatalog") == true).then_some(("STATUS", "Removed"))).age();
        Ok(())
    }
}
