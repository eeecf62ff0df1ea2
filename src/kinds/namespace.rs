//! Namespaces.

use serde_json::{Value, json};

use crate::error::Result;
use crate::kinds::common::health;
use crate::kinds::{Admission, Description, FieldErrors, NameFormat, Refusal, Row, Rules};
use crate::object::Object;
use crate::object::tree::Tree;
use crate::object::views::Namespace;
use crate::store::Store;

pub(super) struct Namespaces;

impl Description for Namespaces {
    fn rules(&self) -> Rules {
        Rules {
            name_format: NameFormat::Label,
            kept_by_update: &["/spec/finalizers"],
            counts_generations: false,
            ..Rules::OMIT_EMPTY
        }
    }

    fn fill_defaults(&self, tree: &mut Value) {
        tree.set("/metadata/labels/kubernetes.io~1metadata.name", tree.at("/metadata/name").clone());
        tree.set_default("/spec", json!({}));
        tree.set_default("/status/phase", "Active");
    }

    fn admit(&self, _request: &Admission<'_>, tree: &mut Value, was: Option<&Value>) -> Result<(), Refusal> {
        if was.is_none() && !tree.items("/spec/finalizers").contains(&json!("kubernetes")) {
            tree.push("/spec/finalizers", json!("kubernetes"));
        }
        Ok(())
    }

    fn validate_status(&self, object: &Object, errors: &mut FieldErrors) -> Result<()> {
        let fitting = if object.meta().is_terminating() { "Terminating" } else { "Active" };
        errors.one_of("status.phase", &object.view::<Namespace>()?.status.phase, &[fitting]);
        Ok(())
    }

    fn admit_deletion(&self, stored: &Object) -> Result<(), Refusal> {
        match stored.name() {
            "default" | "kube-system" | "kube-public" => {
                Err(Refusal::forbidden(stored.key(), "this namespace may not be deleted"))
            }
            _ => Ok(()),
        }
    }

    fn selectable_field<'a>(&self, label: &'a str) -> Option<&'a str> {
        (label == "status.phase").then_some(label)
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        row.cell("STATUS", &row.object.view::<Namespace>()?.status.phase).age();
        Ok(())
    }

    fn holder(&self, object: &Object, _store: &Store) -> Option<String> {
        let condition = health::conditions(object)?.0.iter().rfind(|condition| condition.holds())?;
        Some(format!("its content: {}", condition.message))
    }
}
