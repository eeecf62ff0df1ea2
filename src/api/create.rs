//! Creating an object.

use serde_json::{Value, json};

use super::metadata::validate_metadata;
use super::{Outcome, Reason, Refusal, Reply, Request, old_api};
use crate::kinds::FieldErrors;
use crate::object::tree::Tree;
use crate::object::{Key, Kind, Object};
use crate::trace::Fact;

/// A generated name is at most this much of its prefix, and five random characters.
const MAX_PREFIX: usize = 58;

impl Request<'_> {
    pub(super) fn create(&self, mut tree: Value, generate_name: bool) -> Outcome {
        let key = if generate_name { self.unused_name() } else { self.key.clone() };
        if generate_name {
            tree.set("/metadata/generateName", self.key.name());
        }
        check_identity(&mut tree, &key)?;
        self.decode(&mut tree, None)?;
        self.admit_to_namespace(&key)?;
        let mut errors = FieldErrors::default();
        errors.name("metadata.name", key.name(), self.rules.name_format);
        errors.into_result(&key)?;

        let had_version = !tree.text("/metadata/resourceVersion").is_empty();
        tree.remove("/metadata/deletionTimestamp");
        tree.remove("/metadata/deletionGracePeriodSeconds");
        tree.set("/metadata/uid", self.new_uid());
        tree.set("/metadata/creationTimestamp", json!(self.now));
        let (object, side_effects) = if old_api::is_old(&tree) {
            (self.create_old(tree)?, Vec::new())
        } else {
            self.create_current(&key, tree)?
        };

        if had_version {
            return Err(Refusal::new(
                Reason::InternalError,
                "resourceVersion should not be set on objects to be created",
            ));
        }
        if self.store.get(&key).is_some() {
            return Err(Refusal::already_exists(&key));
        }
        Ok(Reply::new(201, object.clone(), [vec![Fact::Added(object)], side_effects].concat()))
    }

    /// The new object, and what admission writes because of it.
    fn create_current(&self, key: &Key, mut tree: Value) -> Result<(Object, Vec<Fact>), Refusal> {
        if self.has_status() && !self.rules.keeps_first_status {
            tree.remove("/status");
        }
        tree.set("/metadata/generation", self.rules.counts_generations.then_some(1));
        self.normalize(&mut tree);
        self.track_ownership(None, None, &mut tree);
        self.mutate(&mut tree, None)?;
        self.kind.admit(&self.admission(), &mut tree, None)?;

        let object = self.new_version(&mut tree)?;
        let mut errors = FieldErrors::default();
        validate_metadata(&object, self.store, &mut errors)?;
        self.validate_content((&object, &tree), None, &mut errors)?;
        errors.into_result(key)?;
        let side_effects = self.admit(None, None, Some((&object, &tree)))?;
        Ok((object, side_effects))
    }

    pub(super) fn new_uid(&self) -> String {
        self.admission().draws("uid").uid()
    }

    pub(super) fn unused_name(&self) -> Key {
        let prefix: String = self.key.name().chars().take(MAX_PREFIX).collect();
        let mut draws = self.admission().draws("name");
        loop {
            let key = self.key.sibling(self.key.kind(), &format!("{prefix}{}", draws.name(5)));
            if self.store.get(&key).is_none() {
                return key;
            }
        }
    }

    fn admit_to_namespace(&self, key: &Key) -> Result<(), Refusal> {
        if key.namespace().is_empty() {
            return Ok(());
        }
        let namespace = key.sibling(Kind::NAMESPACE, key.namespace());
        match self.store.get(&namespace) {
            None if self.store.knows(&namespace) => Err(Refusal::not_found(&namespace)),
            Some(found) if found.meta().is_terminating() => {
                let why = format!(
                    "unable to create new content in namespace {} because it is being terminated",
                    found.name()
                );
                Err(Refusal { namespace_terminating: true, ..Refusal::forbidden(key, why) })
            }
            _ => Ok(()),
        }
    }
}

/// Completes a body from the key that it was sent to, and refuses one that names another object.
pub(super) fn check_identity(tree: &mut Value, key: &Key) -> Result<(), Refusal> {
    fill_identity(tree, key)?;
    let kind = Kind::of(tree.text("/apiVersion"), tree.text("/kind"));
    let named = Key::new(key.cluster(), kind, tree.text("/metadata/namespace"), tree.text("/metadata/name"));
    if named != *key {
        return Err(Refusal::bad_request(format!("the body is of {named}, but it was sent to {key}")));
    }
    Ok(())
}

/// Gives a body the version, kind, name and namespace that it leaves out.
pub(super) fn fill_identity(tree: &mut Value, key: &Key) -> Result<(), Refusal> {
    let built_in = key.kind().built_in();
    tree.set_default("/apiVersion", built_in.map(|built_in| built_in.api_version));
    tree.set_default("/kind", key.kind().name());
    tree.set_default("/metadata/name", key.name());
    match key.namespace() {
        "" if built_in.is_some_and(|built_in| built_in.namespaced) => {
            return Err(Refusal::bad_request(format!("a {} needs a namespace", key.kind())));
        }
        "" => drop(tree.remove("/metadata/namespace")),
        namespace => tree.set_default("/metadata/namespace", namespace),
    }
    if tree.text("/apiVersion").is_empty() {
        return Err(Refusal::bad_request(format!("the body of {key} has no apiVersion")));
    }
    Ok(())
}
