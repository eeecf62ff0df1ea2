//! Who made a change: from the audit log if there is one, and otherwise from `managedFields`.

use std::fmt;

use serde::{Serialize, Serializer};

use super::fields::{FieldChange, intents_between};
use super::managed_fields::manager_behind;
use crate::object::Text;
use crate::store::Change;
use crate::trace::{Event, Origin};

/// How the users and programs of the control plane and the nodes begin.
const MACHINERY: [&str; 12] = [
    "kube-",
    "kubelet",
    "cloud-controller-manager",
    "k3s",
    "system:apiserver",
    "system:kube-",
    "system:node",
    "system:cloud-controller-manager",
    "system:serviceaccount:kube-system:",
    "eks:",
    "aksService",
    "system:gke-",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Writer {
    user: Option<Text>,
    program: Option<Text>,
    /// Who authenticated, if they impersonated the user.
    impersonator: Option<Text>,
    /// Whether it is one of our reconcilers, in this run.
    derived: bool,
}

impl Writer {
    /// The writer that `event` names.
    pub fn named_in(event: &Event) -> Option<Self> {
        let derived = matches!(event.origin, Origin::Derived(_));
        let impersonator = event.request.as_ref().and_then(|request| request.impersonator.clone());
        let (user, program) = (event.writer.clone(), event.agent.clone());
        user.is_some().then_some(Self { user, program, impersonator, derived })
    }

    /// The writer of a `change` to these `fields`. `managedFields` never tell who deleted something.
    pub(super) fn of(event: &Event, change: &Change, fields: &[FieldChange]) -> Option<Self> {
        Self::named_in(event).or_else(|| {
            let manager = manager_behind(change.before(), change.after()?, fields)?;
            Some(Self { user: None, program: Some(manager), impersonator: None, derived: false })
        })
    }

    /// The writer of what `change` asks for.
    pub fn behind(event: &Event, change: &Change) -> Option<Self> {
        let fields = change.before().zip(change.after()).map(|(before, after)| intents_between(before, after));
        Self::of(event, change, &fields.unwrap_or_default())
    }

    /// Whether it is part of Kubernetes itself.
    pub fn is_machinery(&self) -> bool {
        self.derived
            || self.user.iter().chain(&self.program).any(|name| MACHINERY.iter().any(|start| name.starts_with(start)))
    }

    /// The user or, in a watch log, the field manager.
    pub fn name(&self) -> &str {
        self.user.as_deref().or(self.program.as_deref()).unwrap_or_default()
    }

    /// Whether `name` is its user, its program or its impersonator, or a ServiceAccount's name alone.
    pub(super) fn is_called(&self, name: &str) -> bool {
        let mut names = self.user.iter().chain(&self.program).chain(&self.impersonator);
        names.any(|own| own.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with(':')))
    }

    pub(super) fn is_user(&self) -> bool {
        self.user.is_some()
    }

    pub fn is_kubectl(&self) -> bool {
        self.program.as_ref().is_some_and(|program| program.starts_with("kubectl"))
    }
}

impl fmt::Display for Writer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let user = self.user.as_deref().map(|user| user.trim_start_matches("system:serviceaccount:kube-system:"));
        match (user, &self.program) {
            (Some(reconciler), _) if self.derived => write!(f, "{reconciler} (derived)"),
            (Some(user), Some(program)) if !user.ends_with("-controller") && !user.ends_with(program.as_str()) => {
                write!(f, "{user} ({program})")
            }
            (Some(user), _) => f.write_str(user),
            (None, program) => f.write_str(program.as_deref().unwrap_or_default()),
        }?;
        self.impersonator.iter().try_for_each(|impersonator| write!(f, " via {impersonator}"))
    }
}

impl Serialize for Writer {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// ` by kubectl`, if the writer is known.
pub(super) fn by(writer: Option<&Writer>) -> String {
    writer.map(|writer| format!(" by {writer}")).unwrap_or_default()
}
