//! Nodes.

use serde_json::{Value, json};

use crate::error::Result;
use crate::kinds::common::columns::{NONE, listed, text_or};
use crate::kinds::common::health;
use crate::kinds::{
    Admission, Description, FieldErrors, ImplicitField, NameFormat, Refusal, Row, Rules, Sign, Trouble, Written,
};
use crate::object::Object;
use crate::object::tree::Tree;
use crate::object::views::{Condition, NODE_DISK, NOT_READY_TAINT, Node, PLATFORM_LABELS, SIMULATED, Taint};
use crate::store::Store;

pub(super) struct Nodes;

impl Description for Nodes {
    fn rules(&self) -> Rules {
        Rules { keeps_first_status: true, counts_generations: false, ..Rules::OMIT_EMPTY }
    }

    fn fill_defaults(&self, tree: &mut Value) {
        tree.set_default("/spec", json!({}));
        tree.set_default("/status/allocatable", tree.at("/status/capacity").clone());
    }

    /// A new node takes no pods until the node controller has seen it ready.
    fn admit(&self, _request: &Admission<'_>, tree: &mut Value, was: Option<&Value>) -> Result<(), Refusal> {
        let not_ready = json!(Taint::new(NOT_READY_TAINT, "NoSchedule"));
        if was.is_none() && !tree.items("/spec/taints").contains(&not_ready) {
            tree.push("/spec/taints", not_ready);
        }
        Ok(())
    }

    fn validate(&self, Written { object, .. }: Written<'_>, errors: &mut FieldErrors) -> Result<()> {
        for (index, taint) in object.view::<Node>()?.spec.taints.iter().enumerate() {
            errors.name(format_args!("spec.taints[{index}].key"), &taint.key, NameFormat::Qualified);
            let effects = ["NoSchedule", "PreferNoSchedule", "NoExecute"];
            errors.one_of(format_args!("spec.taints[{index}].effect"), &taint.effect, &effects);
        }
        Ok(())
    }

    fn validate_status(&self, object: &Object, _errors: &mut FieldErrors) -> Result<()> {
        object.view::<Node>().map(drop)
    }

    fn selectable_field<'a>(&self, label: &'a str) -> Option<&'a str> {
        (label == "spec.unschedulable").then_some(label)
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let node = row.object.typed::<Node>()?;
        let readiness = node
            .status
            .conditions
            .get("Ready")
            .map_or("Unknown", |ready| if ready.holds() { "Ready" } else { "NotReady" });
        let cordon = if node.spec.unschedulable { ",SchedulingDisabled" } else { "" };
        let roles = node.labels().iter().filter_map(|(key, _)| key.strip_prefix("node-role.kubernetes.io/"));
        row.cell("STATUS", format!("{readiness}{cordon}")).cell("ROLES", listed(roles, usize::MAX, NONE)).age();
        row.cell("VERSION", &node.status.node_info.kubelet_version);
        row.wide(|node| {
            let address = |r#type: &str| {
                let found = node.items("/status/addresses").iter().find(|address| address["type"] == r#type);
                found.map_or(NONE, |address| address.text("/address")).to_owned()
            };
            let info = |path| text_or(node.at("/status/nodeInfo"), path, "<unknown>");
            [
                ("INTERNAL-IP", address("InternalIP")),
                ("EXTERNAL-IP", address("ExternalIP")),
                ("OS-IMAGE", info("/osImage")),
                ("KERNEL-VERSION", info("/kernelVersion")),
                ("CONTAINER-RUNTIME", info("/containerRuntimeVersion")),
            ]
        });
        Ok(())
    }

    fn implicit_fields(&self) -> &'static [ImplicitField] {
        &[
            ImplicitField { name: "platformLabels", remove: remove_platform_labels },
            ImplicitField { name: "nodeInfo", remove: remove_machine },
        ]
    }

    fn troubles(&self, object: &Object, _store: &Store) -> Option<Vec<Trouble>> {
        let conditions = &object.view::<Node>().ok()?.status.conditions;
        let unready = conditions.get("Ready").filter(|ready| !ready.holds());
        let is_pressure = |it: &&Condition| it.r#type.ends_with("Pressure") || it.r#type == "NetworkUnavailable";
        let pressure = conditions.0.iter().filter(is_pressure).find(|it| it.holds());
        let signs = [(Sign::NodeNotReady, unready), (Sign::NodePressure, pressure)];
        Some(signs.into_iter().filter_map(|(sign, condition)| Some(health::reported(sign, condition?))).collect())
    }
}

/// A user who labels a node by hand hardly sets all of them.
fn remove_platform_labels(node: &mut Value) {
    let Some(labels) = node.pointer_mut("/metadata/labels").and_then(Value::as_object_mut) else { return };
    if PLATFORM_LABELS.iter().all(|(key, _)| labels.contains_key(*key)) {
        labels.retain(|key, value| !PLATFORM_LABELS.contains(&(key, value.as_str().unwrap_or_default())));
    }
}

fn remove_machine(node: &mut Value) {
    if node.at("/status/nodeInfo/kubeletVersion") == SIMULATED {
        node.remove("/status/nodeInfo");
    }
    for path in ["/status/capacity/ephemeral-storage", "/status/allocatable/ephemeral-storage"] {
        if node.at(path) == NODE_DISK {
            node.remove(path);
        }
    }
}
