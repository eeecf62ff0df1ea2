//! Namespaces and nodes.

use serde_json::{Value, json};

use super::Rules;
use crate::api::validation::{NameFormat, Problems};
use crate::api::{Refusal, Request};
use crate::error::Result;
use crate::object::Object;
use crate::object::tree::Tree;
use crate::object::views::{NOT_READY_TAINT, Namespace, Node, Taint};

pub(super) struct Namespaces;

impl Rules for Namespaces {
    fn name_format(&self) -> NameFormat {
        NameFormat::Label
    }

    fn kept_by_update(&self) -> Option<&'static str> {
        Some("/spec/finalizers")
    }

    fn fill_defaults(&self, tree: &mut Value) {
        tree.set("/metadata/labels/kubernetes.io~1metadata.name", tree.at("/metadata/name").clone());
        tree.set_default("/spec", json!({}));
        tree.set_default("/status/phase", "Active");
    }

    fn prepare(&self, _request: &Request<'_>, tree: &mut Value, was: Option<&Value>) -> Result<(), Refusal> {
        if was.is_none() && !tree.items("/spec/finalizers").contains(&json!("kubernetes")) {
            tree.push("/spec/finalizers", json!("kubernetes"));
        }
        Ok(())
    }

    fn check_status(&self, object: &Object, problems: &mut Problems) -> Result<()> {
        let fitting = if object.meta().is_terminating() { "Terminating" } else { "Active" };
        problems.one_of("status.phase", &object.view::<Namespace>()?.status.phase, &[fitting]);
        Ok(())
    }
}

pub(super) struct Nodes;

impl Rules for Nodes {
    fn keeps_first_status(&self) -> bool {
        true
    }

    fn fill_defaults(&self, tree: &mut Value) {
        tree.set_default("/spec", json!({}));
        tree.set_default("/status/allocatable", tree.at("/status/capacity").clone());
    }

    /// A new node takes no pods until the node controller has seen it ready.
    fn prepare(&self, _request: &Request<'_>, tree: &mut Value, was: Option<&Value>) -> Result<(), Refusal> {
        let not_ready = json!(Taint::new(NOT_READY_TAINT, "NoSchedule"));
        if was.is_none() && !tree.items("/spec/taints").contains(&not_ready) {
            tree.push("/spec/taints", not_ready);
        }
        Ok(())
    }

    fn check(&self, _request: &Request<'_>, object: &Object, _tree: &Value, problems: &mut Problems) -> Result<()> {
        for (index, taint) in object.view::<Node>()?.spec.taints.iter().enumerate() {
            problems.name(format_args!("spec.taints[{index}].key"), &taint.key, NameFormat::Qualified);
            let effects = ["NoSchedule", "PreferNoSchedule", "NoExecute"];
            problems.one_of(format_args!("spec.taints[{index}].effect"), &taint.effect, &effects);
        }
        Ok(())
    }

    fn check_status(&self, object: &Object, _problems: &mut Problems) -> Result<()> {
        object.view::<Node>().map(drop)
    }
}
