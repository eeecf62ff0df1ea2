//! A cause, a trigger or a suspect, as it is shown.

use serde::Serialize;

use crate::analysis::causes::{Evidence, Link};
use crate::analysis::json::named;
use crate::analysis::past::Edit;
use crate::analysis::verify::{Failure, Incident, Notice};
use crate::object::{Key, Kind, Time};

/// The kind of a part of the control plane, which has no object.
const COMPONENT: Kind = Kind::new("kreplay", "Component");

const CONTROLLER_MANAGER: &str = "kube-controller-manager";
const SCHEDULER: &str = "kube-scheduler";

/// One recorded change, or a part of the cluster that stopped.
#[derive(Clone, Serialize)]
pub(crate) struct Cause {
    #[serde(serialize_with = "named")]
    pub object: Key,
    /// The API's verb, or `stop`.
    pub verb: &'static str,
    pub fields: Vec<String>,
    /// The user or, in a watch log, the field manager.
    pub writer: Option<String>,
    pub time: Time,
    pub basis: &'static str,
    pub summary: String,
}

impl Cause {
    pub(super) fn of_edit(edit: &Edit, basis: &'static str) -> Self {
        Self {
            object: edit.key.clone(),
            verb: edit.verb.name(),
            fields: edit.fields.iter().flatten().map(|field| field.path.clone()).collect(),
            writer: edit.writer.as_ref().map(|writer| writer.name().into()),
            time: edit.time,
            basis,
            summary: edit.sentence(),
        }
    }

    pub(super) fn of_link(link: &Link) -> Self {
        match &link.fact {
            Evidence::Edit(edit) => Self::of_edit(edit, link.basis.r#type),
            Evidence::State { object, detail, since, .. } => {
                Self::stop(object.clone(), *since, link.basis.r#type, format!("{object} {detail}"))
            }
        }
    }

    /// The controller that stopped, if that is what `incident` is. It began with `first`.
    pub(super) fn of_incident(incident: &Incident, first: &Notice) -> Option<Self> {
        let (name, summary) = match incident.failure {
            Failure::AllSilent { .. } => (CONTROLLER_MANAGER, format!("{CONTROLLER_MANAGER} seems to have stopped")),
            Failure::SchedulerSilent { .. } => (SCHEDULER, format!("{SCHEDULER} seems to have stopped")),
            Failure::FellBehind { reconciler, .. } => {
                (reconciler, format!("the {reconciler} controller did not make writes that were due"))
            }
            _ => return None,
        };
        Some(Self::stop(Key::new(first.object.cluster(), COMPONENT, "", name), incident.from, "inferred", summary))
    }

    fn stop(object: Key, time: Time, basis: &'static str, summary: String) -> Self {
        Self { object, verb: "stop", fields: Vec::new(), writer: None, time, basis, summary }
    }

    /// Whether somebody made it, as against a part that stopped.
    pub fn is_change(&self) -> bool {
        self.verb != "stop"
    }

    pub fn is_component(&self) -> bool {
        self.object.kind() == COMPONENT
    }

    pub(super) fn is_scheduler(&self) -> bool {
        self.is_component() && self.object.name() == SCHEDULER
    }

    pub fn is_controller_manager(&self) -> bool {
        self.is_component() && self.object.name() == CONTROLLER_MANAGER
    }
}
