//! Evidence that the API server did not let a controller make a write.

use std::time::Duration;

use super::notice::LateWrite;
use super::permissions::{Permissions, Revocation};
use super::wait::Verb;
use crate::analysis::narrate::Warning;
use crate::analysis::writer::Writer;
use crate::api::rbac::account_of;
use crate::api::{Action, Server, Write};
use crate::engine::ShadowPass;
use crate::kinds::conditions;
use crate::object::{Key, Kind, Map, Text, Time};
use crate::store::{Change, Store};
use crate::trace::{Event, Fact};

/// Watches of different kinds are not in step, so a refusal may be recorded before the change that led to the write.
const CLOCK_SLACK: Duration = Duration::from_secs(1);

/// How a trace shows that a write was refused.
#[derive(Clone, Debug)]
pub(crate) enum RefusalEvidence {
    /// The audit log has the request. The `verb` includes any subresource, as in `update status`.
    Logged { verb: Text, code: u16, message: Text, writer: Option<Writer> },
    /// The controller quoted the server, in a warning Event or a `ReplicaFailure` condition.
    Reported { message: Text },
    /// No refusal was recorded, but a quota or a policy in the trace forbids the write.
    Foreseen { message: Text },
    /// No refusal was recorded, but the controller had lost permissions.
    Revoked(Box<Revocation>),
}

impl RefusalEvidence {
    /// The server's own words.
    pub fn message(&self) -> Option<&str> {
        match self {
            Self::Logged { message, .. } | Self::Reported { message } => Some(message.as_str()),
            Self::Foreseen { message } => Some(message.as_str()),
            Self::Revoked(_) => None,
        }
        .filter(|message| !message.is_empty())
    }

    /// Whether it explains a late `write` to the reconciled object itself. That takes more evidence: the refused
    /// request may have been a person's, and a warning Event is mostly about writes to the object's dependents.
    fn explains_own_write(&self, write: &Write) -> bool {
        match self {
            Self::Logged { verb, writer, .. } => {
                let is_by_controller = verb.ends_with(" status") || writer.as_ref().is_some_and(Writer::is_machinery);
                is_by_controller && Verb::logged_as(verb) == Verb::of(write)
            }
            // The authorizer's wording. A controller that lacks one permission may well lack others.
            Self::Reported { message } => message.contains("is forbidden: User \""),
            Self::Foreseen { .. } | Self::Revoked(_) => true,
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Refusals {
    /// The latest that concern each object, oldest first: one for each verb, and one that was reported.
    latest: Map<Key, Vec<(Time, RefusalEvidence)>>,
    /// For each reconciled object, when admission would last have refused to create its dependent, and why.
    foreseen: Map<Key, (Time, Text)>,
    pub permissions: Permissions,
}

impl Refusals {
    pub fn see(&mut self, event: &Event, changes: &[Change]) {
        // A conflict or a missing object is a race, which the next try wins.
        if let Fact::Refused { key, verb, code, message } = &event.fact
            && ![404, 409].contains(code)
        {
            let (verb, message, writer) = (verb.clone(), message.clone(), Writer::named_in(event));
            self.insert(key.clone(), event.time, RefusalEvidence::Logged { verb, code: *code, message, writer });
        }
        for change in changes {
            self.permissions.see(event, change);
            match change.after().map(Warning::of) {
                None => drop((self.latest.swap_remove(change.key()), self.foreseen.swap_remove(change.key()))),
                Some(Some((warning, about))) if is_about_a_write(&warning.reason, &warning.message) => {
                    self.insert(about, event.time, RefusalEvidence::Reported { message: warning.message.clone() });
                }
                Some(_) => {}
            }
        }
    }

    /// Asks admission about the `create` of a pass. What forbids it now may be gone by the time that it is judged.
    pub fn foresee(&mut self, pass: &ShadowPass<'_>, create: &Write, store: &Store) {
        if let Some(refusal) = Server::foreseen_refusal(store, create, pass.reconciler, pass.time) {
            self.foreseen.insert(pass.key.clone(), (pass.time, refusal.message.into()));
        }
    }

    /// The real counterpart of `reconciler` has made a write for `key`.
    pub fn see_write(&mut self, reconciler: &str, key: &Key, now: Time) {
        if let Some(account) = account_of(reconciler, key.kind()) {
            self.permissions.see_write(key.cluster(), account, now);
        }
    }

    /// Evidence that the `late` write was refused. It became overdue `allowed` after it was due.
    pub fn find(&self, late: &LateWrite, allowed: Duration, store: &Store) -> Option<RefusalEvidence> {
        let (key, write) = (&late.key, &late.writes[0]);
        let foreseen = || {
            let (_, message) = self.foreseen.get(key).filter(|(time, _)| *time >= late.due)?;
            (Verb::of(write) == Verb::Create).then(|| RefusalEvidence::Foreseen { message: message.clone() })
        };
        replica_failure(key, write, store).or_else(|| self.recorded(key, write, late.due)).or_else(foreseen).or_else(
            || {
                let account = account_of(late.reconciler, key.kind())?;
                let revocation = self.permissions.revoked(key.cluster(), account, late.due, late.due + allowed)?;
                Some(RefusalEvidence::Revoked(Box::new(revocation.clone())))
            },
        )
    }

    fn recorded(&self, key: &Key, write: &Write, since: Time) -> Option<RefusalEvidence> {
        let target = write.key();
        let applies = |(time, refusal): &&(Time, RefusalEvidence)| {
            *time + CLOCK_SLACK >= since && (target != key || refusal.explains_own_write(write))
        };
        // A create that is refused before its body is read has no name.
        let subjects = [target.clone(), target.sibling(target.kind(), ""), key.clone()];
        let mut recent = subjects.iter().filter_map(|subject| self.latest.get(subject)?.iter().rfind(applies));
        recent.next().map(|(_, refusal)| refusal.clone())
    }

    fn insert(&mut self, subject: Key, time: Time, refusal: RefusalEvidence) {
        let verb = |refusal: &RefusalEvidence| match refusal {
            RefusalEvidence::Logged { verb, .. } => Some(Verb::logged_as(verb)),
            _ => None,
        };
        let known = self.latest.entry(subject).or_default();
        known.retain(|(_, earlier)| verb(earlier) != verb(&refusal));
        known.push((time, refusal));
    }
}

fn replica_failure(key: &Key, write: &Write, store: &Store) -> Option<RefusalEvidence> {
    let scales = write.key().kind() == Kind::POD && matches!(write.action(), Action::Generate(_) | Action::Delete(_));
    let failure = conditions(store.get(key)?)?.get("ReplicaFailure").filter(|failure| scales && failure.holds())?;
    Some(RefusalEvidence::Reported { message: failure.message.clone() })
}

/// Such as `FailedCreate`, `FailedToUpdateEndpoint` and `ReplicaSetCreateError`. Under such a reason the slice
/// controller also tells of a pod that it skips for lack of its node, while it writes the rest.
fn is_about_a_write(reason: &str, message: &str) -> bool {
    ["Create", "Update", "Delete"].iter().any(|verb| reason.contains(verb)) && !message.contains(": skipping Pod ")
}
