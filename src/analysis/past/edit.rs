//! A recorded change to what is asked of an object.

use std::time::Duration;

use super::paths;
use crate::analysis::fields::{FieldChange, intents_between, show_value};
use crate::analysis::some_of;
use crate::analysis::writer::{Writer, by};
use crate::kinds::conditions;
use crate::object::views::Pod;
use crate::object::{Key, Kind, Object, Time};
use crate::store::Change;
use crate::trace::{Event, Fact, Verb};

const RESTARTED_AT: &str = "annotations.kubectl.kubernetes.io/restartedAt";

/// An object at one moment, as far as the trace shows it.
#[derive(Clone, Debug)]
pub(in crate::analysis) enum Version {
    Absent,
    /// It exists, or may.
    Unknown,
    Known(Object),
}

impl Version {
    pub fn object(&self) -> Option<&Object> {
        match self {
            Self::Known(object) => Some(object),
            _ => None,
        }
    }

    /// Whether it passes `test`, which is `if_absent` if there is no object to ask.
    pub fn passes(&self, if_absent: Option<bool>, test: impl FnOnce(&Object) -> bool) -> Option<bool> {
        match self {
            Self::Absent => if_absent,
            Self::Unknown => None,
            Self::Known(object) => Some(test(object)),
        }
    }

    pub fn exists(&self) -> bool {
        !matches!(self, Self::Absent)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Edit {
    pub key: Key,
    pub time: Time,
    /// The store's, which orders the edits of one instant. It is set when the edit is remembered.
    pub(in crate::analysis) revision: u64,
    pub(in crate::analysis) verb: Verb,
    pub writer: Option<Writer>,
    pub(in crate::analysis) before: Version,
    /// An object is absent from the moment that its deletion begins.
    pub(in crate::analysis) after: Version,
    /// `None` if the trace does not show which fields changed, and for a creation or deletion.
    pub fields: Option<Vec<FieldChange>>,
    pub(in crate::analysis) is_eviction: bool,
}

impl Edit {
    /// The edit that `change` is, unless it brings only a status or an object that was there all along.
    pub(super) fn of_change(event: &Event, change: &Change, trace_start: Time) -> Option<Self> {
        let object = change.object();
        let is_live = |object: &&Object| !object.meta().is_terminating();
        let is_write =
            event.request.as_ref().is_some_and(|it| !matches!(it.subresource.as_str(), "status" | "binding"));
        let known = || Version::Known(object.without_views());
        let (verb, before, after, fields) = match (change.before(), change.after().filter(is_live)) {
            (Some(before), _) if !is_live(&before) => return None,
            // Its last version has the condition that says why a pod had to go.
            (Some(_), None) => (
                Verb::Delete,
                event
                    .fact
                    .object()
                    .filter(|it| it.meta().uid == object.meta().uid)
                    .map_or_else(known, |last| Version::Known(last.without_views())),
                Version::Absent,
                None,
            ),
            (None, None) if is_write && is_just_deleted(object, event.time) => {
                (Verb::Delete, known(), Version::Absent, None)
            }
            (None, None) => return None,
            (None, Some(_)) if event.request.is_some() && matches!(event.fact, Fact::Modified(_)) => {
                return is_write.then(|| Self::of_request(event, object.key(), Version::Unknown, known())).flatten();
            }
            (None, Some(_)) => {
                let is_new =
                    object.meta().created.map_or(event.time > trace_start, |it| it >= trace_start.whole_seconds());
                (is_new.then_some(Verb::Create)?, Version::Absent, known(), None)
            }
            (Some(before), Some(after)) => {
                let mut fields = intents_between(before, after);
                fields.retain(|field| field.path != "spec.nodeName");
                fields.extend(marked_unready(event, change));
                let verb = event.request.as_ref().map_or(Verb::Update, |request| request.verb);
                (verb, Version::Known(before.without_views()), known(), Some(Some(fields).filter(|it| !it.is_empty())?))
            }
        };
        let writer = match verb {
            // A terminating object's managers tell who changed it, not who deleted it.
            Verb::Delete => Writer::named_in(event),
            Verb::Create if is_owned_pod(object) => Writer::named_in(event),
            _ => Writer::of(event, change, fields.as_deref().unwrap_or_default()),
        };
        let key = object.key().clone();
        let (time, is_eviction) = (event.time, is_eviction(event));
        Some(Self { key, time, revision: 0, verb, writer, before, after, fields, is_eviction })
    }

    /// The edit that an audit entry stands for, where one of its sides is unknown.
    pub(super) fn of_request(event: &Event, key: &Key, before: Version, after: Version) -> Option<Self> {
        let request = event.request.as_ref().filter(|it| !matches!(it.subresource.as_str(), "status" | "binding"))?;
        let (verb, before, after) = match request.verb {
            verb if verb.deletes() || is_eviction(event) => (Verb::Delete, before, Version::Absent),
            Verb::Create if request.subresource.is_empty() => (Verb::Create, Version::Absent, after),
            Verb::Create => return None,
            verb => (verb, before, after),
        };
        let patch = request.patch.as_ref().and_then(|patch| serde_json::from_str(patch).ok());
        let scaled = || vec![FieldChange { path: "spec.replicas".into(), from: ().into(), to: ().into() }];
        let fields = patch.and_then(|it| paths::set_by(&it)).or_else(|| (request.subresource == "scale").then(scaled));
        let (key, writer) = (key.clone(), Writer::named_in(event));
        let (time, is_eviction) = (event.time, is_eviction(event));
        Some(Self { key, time, revision: 0, verb, writer, before, after, fields, is_eviction })
    }

    /// The object as the edit left it or, failing that, found it.
    pub(in crate::analysis) fn object(&self) -> Option<&Object> {
        self.after.object().or(self.before.object())
    }

    /// The pod as it was, if the edit changed its labels.
    pub(in crate::analysis) fn relabelled_pod(&self) -> Option<&Object> {
        self.before.object().filter(|_| self.key.kind() == Kind::POD && self.changes("metadata.labels"))
    }

    pub(in crate::analysis) fn is_creation(&self) -> bool {
        self.verb == Verb::Create
    }

    pub(in crate::analysis) fn is_deletion(&self) -> bool {
        self.verb == Verb::Delete
    }

    /// Whether it is known to have changed the field at `path`.
    pub(in crate::analysis) fn changes(&self, path: &str) -> bool {
        self.field(path).is_some()
    }

    pub(in crate::analysis) fn field(&self, path: &str) -> Option<&FieldChange> {
        self.fields.iter().flatten().find(|field| paths::overlap(&field.path, path))
    }

    pub(in crate::analysis) fn is_by_machinery(&self) -> bool {
        self.writer.as_ref().is_some_and(Writer::is_machinery)
    }

    /// What was done, to follow the object's name: `was deleted by deployer`.
    pub(in crate::analysis) fn phrase(&self) -> String {
        let (action, detail) = self.action();
        let writer = by(self.writer.as_ref());
        if detail.starts_with(" (") {
            format!("was {action}{writer}{detail}")
        } else {
            format!("was {action}{detail}{writer}")
        }
    }

    /// `deployer deleted Secret shop/database`.
    pub(in crate::analysis) fn sentence(&self) -> String {
        let ((action, detail), key) = (self.action(), &self.key);
        match &self.writer {
            Some(writer) => format!("{writer} {action} {key}{detail}"),
            None => format!("{key} was {action}{detail}"),
        }
    }

    fn action(&self) -> (&'static str, String) {
        let is_before_known = self.before.object().is_some();
        let told = |field: &FieldChange| if is_before_known { field.brief() } else { field.brief_setting() };
        let action = match self.fields.as_deref() {
            _ if self.is_creation() => "created",
            _ if self.is_deletion() => self.before.object().and_then(disruption).unwrap_or(if self.is_eviction {
                "evicted"
            } else {
                "deleted"
            }),
            None | Some([]) => return ("changed", " (the trace does not show how)".into()),
            Some([field]) if field.path.starts_with("status") => return ("marked", " as unready".into()),
            Some([field]) if field.path.ends_with(RESTARTED_AT) => "restarted",
            Some([field]) if field.path == "spec.unschedulable" => {
                if field.to == true {
                    "cordoned"
                } else {
                    "uncordoned"
                }
            }
            Some([field]) if field.path == "spec.replicas" => {
                let from = if is_before_known { format!(" from {}", show_value(&field.from)) } else { String::new() };
                let to = if field.to.is_null() { String::new() } else { format!(" to {}", field.to) };
                return ("scaled", from + &to);
            }
            Some(fields) => return ("changed", format!(" ({})", some_of(fields.iter().map(told), 3))),
        };
        (action, String::new())
    }
}

/// Such a pod's creation is told by its owner, and is not kept.
pub(super) fn is_owned_pod(object: &Object) -> bool {
    object.kind() == Kind::POD && object.meta().controller().is_some()
}

/// `deployer deleted Secret shop/database`. Without its `change`, a write is told by its request alone.
pub(crate) fn describe_write(event: &Event, change: Option<&Change>, trace_start: Time) -> Option<String> {
    let edit = match change {
        Some(change) => Edit::of_change(event, change, trace_start),
        None => Edit::of_request(event, event.fact.key()?, Version::Unknown, Version::Unknown),
    };
    edit.as_ref().map(Edit::sentence)
}

/// Whether the deletion of `object` began at `time`, and was not only asked for again. Its own times are whole seconds.
pub(super) fn is_just_deleted(object: &Object, time: Time) -> bool {
    object.meta().terminating_since().is_none_or(|since| time.since(since) < Duration::from_secs(2))
}

/// The change by which a person, and not its kubelet, has marked a pod as unready.
fn marked_unready(event: &Event, change: &Change) -> Option<FieldChange> {
    let [was_ready, is_ready] = [change.before()?, change.after()?]
        .map(|it| it.kind() == Kind::POD && it.view::<Pod>().is_ok_and(Pod::is_ready));
    let field =
        || FieldChange { path: "status.conditions[Ready].status".into(), from: "True".into(), to: "False".into() };
    let field = (was_ready && !is_ready).then(field)?;
    Writer::of(event, change, std::slice::from_ref(&field))?.is_kubectl().then_some(field)
}

fn is_eviction(event: &Event) -> bool {
    event.request.as_ref().is_some_and(|request| request.subresource == "eviction")
}

/// The reason in a pod's `DisruptionTarget` condition.
pub(in crate::analysis) fn disruption_reason(pod: &Object) -> Option<&str> {
    let condition = conditions(pod)?.get("DisruptionTarget").filter(|it| it.holds())?;
    Some(&condition.reason)
}

/// What was done to a pod that did not go of its owner's will.
pub(in crate::analysis) fn disruption(pod: &Object) -> Option<&'static str> {
    match disruption_reason(pod)? {
        "PreemptionByScheduler" | "PreemptionByKubeScheduler" => Some("preempted"),
        "DeletionByPodGC" => None,
        _ => Some("evicted"),
    }
}
