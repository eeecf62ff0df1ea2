//! Who made a change: from the audit log if there is one, and otherwise from `managedFields`.

use std::fmt;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::fields::FieldChange;
use crate::object::tree::Tree;
use crate::object::{Object, Text, Time};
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
    pub(super) fn named_in(event: &Event) -> Option<Self> {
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

    /// Whether it is part of Kubernetes itself.
    pub(super) fn is_machinery(&self) -> bool {
        self.derived
            || self.user.iter().chain(&self.program).any(|name| MACHINERY.iter().any(|start| name.starts_with(start)))
    }

    /// The user or, in a watch log, the field manager.
    pub(super) fn name(&self) -> &str {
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

    pub(super) fn is_kubectl(&self) -> bool {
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

/// An entry of `managedFields`. Its fields are most of an object's text, and are parsed only if they may matter.
#[derive(Deserialize)]
struct Managed<'a> {
    #[serde(default)]
    manager: Text,
    operation: Option<Text>,
    subresource: Option<Text>,
    time: Option<Text>,
    #[serde(borrow, rename = "fieldsV1")]
    fields: Option<&'a RawValue>,
}

impl<'a> Managed<'a> {
    fn all_of(object: &'a Object) -> Vec<Self> {
        let member = object.members().find(|member| member.in_metadata && member.key == "managedFields");
        member.and_then(|member| serde_json::from_str(member.text).ok()).unwrap_or_default()
    }

    fn writer(&self) -> (&Text, &Option<Text>, &Option<Text>) {
        (&self.manager, &self.operation, &self.subresource)
    }

    fn text(&self) -> &str {
        self.fields.map_or("", RawValue::get)
    }

    /// How many of the `fields` it holds.
    fn owned(&self, fields: &[FieldChange]) -> usize {
        let may_own =
            |field: &FieldChange| field.path.split(['.', '[']).next().is_some_and(|top| self.text().contains(top));
        if !fields.iter().any(may_own) {
            return 0;
        }
        let set = serde_json::from_str(self.text()).unwrap_or_default();
        fields.iter().filter(|field| owns(&set, &field.path)).count()
    }
}

/// A write takes over the fields that it changes and moves its entry's time. Within one second
/// that time stands still, and a `scale` has none, so ownership counts first.
fn manager_behind(before: Option<&Object>, after: &Object, fields: &[FieldChange]) -> Option<Text> {
    let (earlier, later) = (before.map(Managed::all_of).unwrap_or_default(), Managed::all_of(after));
    let score = |entry: &Managed<'_>| {
        let previous = earlier.iter().find(|other| other.writer() == entry.writer());
        let moved = previous.is_none_or(|previous| previous.time != entry.time);
        let grew = previous.is_some_and(|previous| previous.text().len() < entry.text().len());
        let owned = entry.owned(fields);
        let time = entry.time.as_ref().and_then(|time| time.parse::<Time>().ok());
        // Of an object's first version, the first writer of more than its status is the creator.
        let is_creator = before.is_none() && entry.subresource.is_none();
        (owned > 0 || moved || grew).then_some((is_creator, owned, moved, grew, time))
    };
    let scored = later.iter().filter_map(|entry| Some((score(entry)?, &entry.manager)));
    scored.max_by_key(|(score, _)| *score).map(|(_, manager)| manager.clone())
}

/// When the manager of one of these `fields` last wrote `object`.
pub(super) fn last_written(object: &Object, fields: &[impl AsRef<str>]) -> Option<Time> {
    let entries = object.value_at("/metadata/managedFields")?;
    let managers = entries.items("").iter().filter(|it| fields.iter().any(|path| owns(&it["fieldsV1"], path.as_ref())));
    managers.filter_map(|entry| entry.text("/time").parse().ok()).max()
}

/// Whether a set of managed fields holds `path`, whose keys may have dots of their own.
fn owns(set: &Value, path: &str) -> bool {
    let Some(members) = set.as_object().filter(|members| !members.is_empty() && !path.is_empty()) else {
        return set.is_object();
    };
    members.iter().any(|(member, inner)| {
        let rest = match (member.split_once(':'), path.strip_prefix('[').and_then(|item| item.split_once(']'))) {
            (Some(("k", key)), Some((name, rest))) => {
                (key.contains(&format!("\"{name}\"")) || name.parse::<usize>().is_ok()).then_some(rest)
            }
            (Some(("f", field)), None) => {
                path.strip_prefix(field).filter(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
            }
            _ => None,
        };
        rest.is_some_and(|rest| owns(inner, rest.trim_start_matches('.')))
    })
}
