//! Admission: the chain of plugins that may complete a write, warn of it, or refuse it.
//!
//! A plugin goes only by what the store is sure of. What a trace does not cover refuses nothing.

mod escalation;
mod limit_range;
mod matching;
mod pod_security;
mod policy;
mod priority;
mod quota;
mod service_account;
mod webhook;

use serde_json::Value;
pub(crate) use webhook::uncalled_webhooks;

use super::rbac::User;
use super::{Refusal, Request, Sender, Subresource};
use crate::object::{Key, Kind, Object, Set};
use crate::store::Query;
use crate::trace::Fact;

/// In the real server's order. The quota comes last, so that it is not charged for what another plugin refuses.
const CHAIN: [&dyn Plugin; 8] = [
    &escalation::Escalation,
    &limit_range::LimitRanger,
    &service_account::ServiceAccounts,
    &pod_security::PodSecurity,
    &priority::Priority,
    &policy::Policies,
    &webhook::Webhooks,
    &quota::Quotas,
];

/// Every plugin mutates, then the kind's own validation runs, and then every plugin validates.
trait Plugin {
    /// Completes a new object, or one that `was`.
    fn mutate(&self, _request: &Request<'_>, _tree: &mut Value, _was: Option<&Value>) -> Result<(), Refusal> {
        Ok(())
    }

    fn validate(&self, _request: &Request<'_>, _attempt: &mut Attempt<'_>) -> Result<(), Refusal> {
        Ok(())
    }
}

/// One version of an object, and its tree.
pub(super) type Version<'a> = (&'a Object, &'a Value);

/// A valid write, as the plugins judge it.
struct Attempt<'a> {
    /// With the whole name, if that is generated.
    key: &'a Key,
    subresource: Option<Subresource>,
    /// `None` for a deletion.
    new: Option<Version<'a>>,
    /// `None` for a creation.
    old: Option<Version<'a>>,
    /// What the server itself writes if the write is accepted.
    side_effects: Vec<Fact>,
}

impl<'a> Attempt<'a> {
    /// The new version, if the object is of `kind` and is written as a whole.
    fn writes(&self, kind: Kind) -> Option<Version<'a>> {
        self.new.filter(|_| self.key.kind() == kind && self.subresource.is_none())
    }

    fn operation(&self) -> &'static str {
        match (self.old, self.new) {
            (None, _) => "CREATE",
            (_, Some(_)) => "UPDATE",
            (_, None) => "DELETE",
        }
    }

    fn forbidden(&self, why: impl std::fmt::Display) -> Refusal {
        Refusal::forbidden(self.key, why)
    }
}

impl<'a> Request<'a> {
    pub(super) fn mutate(&self, tree: &mut Value, was: Option<&Value>) -> Result<(), Refusal> {
        self.plugins().iter().try_for_each(|plugin| plugin.mutate(self, tree, was))
    }

    /// Lets the plugins judge the change from `old` to `new`. Returns what else the server writes because of it.
    pub(super) fn admit(
        &self,
        subresource: Option<Subresource>,
        old: Option<Version<'_>>,
        new: Option<Version<'_>>,
    ) -> Result<Vec<Fact>, Refusal> {
        let key = new.map_or(self.key, |(object, _)| object.key());
        let mut attempt = Attempt { key, subresource, new, old, side_effects: Vec::new() };
        self.plugins().iter().try_for_each(|plugin| plugin.validate(self, &mut attempt))?;
        Ok(attempt.side_effects)
    }

    /// The stored object, if the plugins let it be deleted.
    pub(super) fn admit_deletion(&self) -> Result<&'a Object, Refusal> {
        let stored = self.stored()?;
        if self.has_custom_admission() {
            self.admit(None, Some((stored, &stored.tree())), None)?;
        }
        Ok(stored)
    }

    /// Whether there is a policy or a webhook. Only those look at deletions and at a status.
    pub(super) fn has_custom_admission(&self) -> bool {
        let has = |kind| self.store.has_any(self.key.cluster(), kind, Query::All);
        has(Kind::VALIDATING_ADMISSION_POLICY_BINDING)
            || (self.authenticated.is_some() && webhook::CONFIGURATIONS.into_iter().any(has))
    }

    /// A shadow wants what the real controller would try. `verify` asks later whether that was refused.
    fn plugins(&self) -> &'static [&'static dyn Plugin] {
        if matches!(self.sender, Sender::Shadow) { &[] } else { &CHAIN }
    }

    fn user(&self) -> User {
        match self.sender {
            Sender::Driver(name) | Sender::Replayed(name) => User::controller(name),
            Sender::Client | Sender::Shadow => self.authenticated.cloned().unwrap_or_else(User::admin),
        }
    }

    /// The object at `key`, unless what is held of it may be outdated.
    fn known(&self, key: &Key) -> Option<&'a Object> {
        self.store.get(key).filter(|_| self.store.knows(key))
    }

    fn is_absent(&self, key: &Key) -> bool {
        self.store.get(key).is_none() && self.store.knows(key)
    }

    fn all(&self, kind: Kind) -> Vec<&'a Object> {
        self.select(kind, Query::All)
    }

    pub(super) fn in_namespace(&self, kind: Kind) -> Vec<&'a Object> {
        self.select(kind, Query::InNamespace(self.key.namespace()))
    }

    fn select(&self, kind: Kind, query: Query<'_>) -> Vec<&'a Object> {
        let mut found = self.store.select(self.key.cluster(), kind, query);
        found.retain(|object| self.store.knows(object.key()));
        found
    }

    fn namespace(&self) -> Option<&'a Object> {
        self.known(&self.key.sibling(Kind::NAMESPACE, self.key.namespace()))
    }
}

/// Several errors as the server joins them.
fn joined(errors: impl IntoIterator<Item = String>) -> Option<String> {
    let errors: Vec<String> = errors.into_iter().collect::<Set<_>>().into_iter().collect();
    match &errors[..] {
        [] => None,
        [only] => Some(only.clone()),
        several => Some(format!("[{}]", several.join(", "))),
    }
}
