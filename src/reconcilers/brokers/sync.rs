//! The writes that make a broker's classes and plans follow its catalog.

use serde_json::{Value, json};

use super::convert::Listed;
use super::scope::{EntryType, Scope, describe};
use super::views::{Broker, Entry};
use crate::api::{Subresource, Write};
use crate::engine::{Unknown, View};
use crate::object::tree::Tree;
use crate::object::{Key, Patch, Resource, Set, Typed};

pub(super) struct Sync<'a> {
    pub scope: &'a Scope,
    pub broker: Typed<'a, Broker>,
    pub view: &'a View<'a>,
    pub writes: Vec<Write>,
}

impl Sync<'_> {
    /// Plans the `listed` entries in order, and then marks the other `existing` ones as removed.
    ///
    /// Returns the first conflict, if there is one. What was planned before it stands.
    pub fn entries(&mut self, listed: &[Listed], existing: &[Typed<'_, Entry>]) -> Result<Option<String>, Unknown> {
        for entry in listed {
            let Some(present) = self.view.get(Resource::<Entry>::new(entry.key.kind()), &entry.key)? else {
                self.writes.push(self.create(entry));
                continue;
            };
            if let Some(conflict) = self.conflict(entry, present) {
                let cause = format!("{} {conflict}", entry.describe());
                return Ok(Some(failure(self.broker.key(), &entry.key, entry.spec.text("/externalName"), &cause)));
            }
            self.writes.extend(self.update(entry, present));
            self.mark(present, false);
        }
        let listed: Set<&Key> = listed.iter().map(|entry| &entry.key).collect();
        for &entry in existing {
            if !listed.contains(entry.key()) && self.scope.manages(entry.object()) {
                self.mark(entry, true);
            }
        }
        Ok(None)
    }

    fn conflict(&self, entry: &Listed, present: Typed<'_, Entry>) -> Option<String> {
        let (held, id) = (&present.spec.external_id, entry.spec.text("/externalID"));
        if present.spec.broker != self.broker.name() {
            return Some(format!("already exists for Broker {:?}", present.spec.broker));
        }
        (held != id).then(|| format!("already exists with OSB guid {held:?}, received different guid {id:?}"))
    }

    fn create(&self, entry: &Listed) -> Write {
        let mut body = Value::from_fields(fields(entry));
        body.set(&format!("/spec/{}", self.scope.broker_field), self.broker.name());
        body.set(&format!("/spec/{}/name", self.scope.reference(EntryType::Class)), entry.class.as_deref());
        body.set("/metadata/ownerReferences", self.scope.owner(self.broker.object()).map(|owner| json!([owner])));
        Write::create(&entry.key, body)
    }

    /// A user's own entry is adopted once the catalog lists it.
    fn update(&self, entry: &Listed, present: Typed<'_, Entry>) -> Option<Write> {
        let tree = present.object().tree();
        let mut changes: Vec<_> = fields(entry).filter(|(path, value)| tree.at(path) != value).collect();
        if let Some(owner) = self.scope.owner(self.broker.object()).filter(|_| !self.scope.manages(present.object())) {
            let owners: Vec<_> = present.meta().owners.iter().chain([&owner]).collect();
            changes.push(("/metadata/ownerReferences".into(), json!(owners)));
        }
        (!changes.is_empty()).then(|| Write::edit(present.object(), changes))
    }

    /// A patch, because an update of the spec may come first.
    fn mark(&mut self, entry: Typed<'_, Entry>, removed: bool) {
        if entry.status.removed_from_broker_catalog != removed {
            let patch = Patch::Merge(json!({"status": {"removedFromBrokerCatalog": removed}}));
            self.writes.push(Write::patch(entry.key(), patch).to(Subresource::Status));
        }
    }
}

fn fields(entry: &Listed) -> impl Iterator<Item = (String, Value)> {
    entry.spec.as_object().into_iter().flatten().map(|(field, value)| (format!("/spec/{field}"), value.clone()))
}

/// How the real controller words the failure to write an entry.
pub(super) fn failure(broker: &Key, entry: &Key, external_name: &str, cause: &str) -> String {
    let is_class = Scope::of(entry.kind()).is_some_and(|scope| scope.kind(EntryType::Class) == entry.kind());
    let whose = if is_class { format!(" (broker {:?})", broker.name()) } else { String::new() };
    format!("Error reconciling {}{whose}: {cause}", describe(entry, external_name))
}
