//! Updating and patching an object. Every form ends in one pipeline, [`Request::replace`], or in a fast path.

use serde_json::Value;

use super::create::check_identity;
use super::metadata::{validate_metadata, validate_metadata_update};
use super::ownership::{MANAGED_FIELDS, only_times_differ};
use super::{Field, Outcome, Reason, Refusal, Reply, Request, Subresource, VERSION};
use crate::kinds::{FieldErrors, content_differs};
use crate::object::patch::PatchError;
use crate::object::tree::Tree;
use crate::object::{Object, Patch};

const UID: &str = "/metadata/uid";

impl Request<'_> {
    pub(super) fn update(&self, subresource: Option<Subresource>, mut body: Value) -> Outcome {
        self.check_offered(subresource)?;
        if subresource != Some(Subresource::Scale) {
            check_identity(&mut body, self.key)?;
        }
        if subresource.is_none() && self.rules.creates_on_update && self.store.get(self.key).is_none() {
            body.remove(VERSION);
            return self.create(body, false);
        }
        let stored = self.stored()?;
        self.check_uid(stored, body.at(UID).as_str().filter(|uid| !uid.is_empty()))?;
        if self.key.kind().is_custom() && subresource != Some(Subresource::Scale) && body.text(VERSION).is_empty() {
            return Err(Refusal::invalid(
                self.key,
                "metadata.resourceVersion: Invalid value: 0: must be specified for an update",
            ));
        }
        let was = stored.tree();
        let tree = if subresource == Some(Subresource::Scale) { self.scaling().scaled(&was, &body) } else { body };
        self.replace(subresource, stored, was, tree)
    }

    pub(super) fn edit(&self, subresource: Option<Subresource>, base: &Object, fields: &[Field]) -> Outcome {
        self.check_offered(subresource)?;
        let stored = self.stored()?;
        if stored != base {
            return Err(self.modified());
        }
        if let Some(outcome) = self.edit_in_place(subresource, stored, fields) {
            return outcome;
        }
        let was = stored.tree();
        let tree = Field::set_all(fields, was.clone());
        self.replace(subresource, stored, was, tree)
    }

    pub(super) fn patch(&self, subresource: Option<Subresource>, patch: &Patch) -> Outcome {
        self.check_offered(subresource)?;
        if matches!(patch, Patch::Strategic(_)) && self.key.kind().is_custom() {
            return Err(Refusal::new(
                Reason::UnsupportedMediaType,
                "custom resources take only merge and JSON patches",
            ));
        }
        let stored = self.stored()?;
        if subresource == Some(Subresource::Finalize) {
            return Err(Refusal::only_updatable());
        }
        let was = stored.tree();
        let mut tree = match subresource {
            Some(Subresource::Scale) => {
                self.scaling().scaled(&was, &self.patched(self.scaling().scale_of(&was), patch)?)
            }
            _ => self.patched(was.clone(), patch)?,
        };
        check_identity(&mut tree, self.key)?;
        // A body that cannot be decoded is a bad request, but a patch that leads to one is invalid.
        self.replace(subresource, stored, was, tree).map_err(|refusal| match refusal.reason {
            Reason::BadRequest => Refusal::invalid(self.key, format_args!("patch: {}", refusal.message)),
            _ => refusal,
        })
    }

    pub(super) fn patched(&self, mut tree: Value, patch: &Patch) -> Result<Value, Refusal> {
        patch.apply(&mut tree).map_err(|error| match error {
            PatchError::Malformed(why) => Refusal::bad_request(why),
            PatchError::NoMergeKey(_) => Refusal::new(Reason::InternalError, error),
            PatchError::Inapplicable(why) => Refusal::invalid(self.key, why),
        })?;
        Ok(tree)
    }

    /// Replaces `stored`, whose tree is `was`, by as much of `tree` as the subresource may change.
    pub(super) fn replace(
        &self,
        subresource: Option<Subresource>,
        stored: &Object,
        mut was: Value,
        mut tree: Value,
    ) -> Outcome {
        self.decode(&mut tree, Some(&was))?;
        self.check_version(&was, &tree)?;
        self.keep_protected_fields(subresource, &was, &mut tree);
        // The server applies defaults to what it has stored too, so that they never look like a change.
        if !stored.is_normalized() {
            self.normalize(&mut was);
        }
        self.normalize(&mut tree);
        self.track_ownership(subresource, Some(&was), &mut tree);
        if subresource != Some(Subresource::Status) {
            self.mutate(&mut tree, Some(&was))?;
            self.kind.admit(&self.admission(), &mut tree, Some(&was))?;
            if self.rules.counts_generations && self.kind.is_new_generation(&tree, &was) {
                tree.set("/metadata/generation", stored.meta().generation.saturating_add(1));
            }
        }
        if tree == was || only_times_differ(&tree, &was) {
            return Ok(Reply::unchanged(stored));
        }
        let object = self.new_version(&mut tree)?;
        self.validate_replacement(subresource, (&object, &tree), (stored, &was))?;
        let side_effects = self.admit(subresource, Some((stored, &was)), Some((&object, &tree)))?;
        let mut reply = self.keep_or_remove(object);
        reply.facts.extend(side_effects);
        Ok(reply)
    }

    /// A write that has a resourceVersion must have the current one.
    pub(super) fn check_version(&self, was: &Value, tree: &Value) -> Result<(), Refusal> {
        if ["", was.text(VERSION)].contains(&tree.text(VERSION)) { Ok(()) } else { Err(self.modified()) }
    }

    pub(super) fn keep_protected_fields(&self, subresource: Option<Subresource>, was: &Value, tree: &mut Value) {
        tree.set_default(UID, was.at(UID).clone());
        let mut keep = |path| tree.copy_from(was, path);
        ["/apiVersion", VERSION, "/metadata/creationTimestamp", "/metadata/generation"].into_iter().for_each(&mut keep);
        if !was.at("/metadata/deletionTimestamp").is_null() {
            ["/metadata/deletionTimestamp", "/metadata/deletionGracePeriodSeconds"].into_iter().for_each(&mut keep);
        }
        match subresource {
            Some(Subresource::Status) if self.key.kind().is_custom() => {
                let (status, managers) = (tree.remove("/status"), tree.remove(MANAGED_FIELDS));
                *tree = was.clone();
                tree.set("/status", status);
                if !managers.is_null() {
                    tree.set(MANAGED_FIELDS, managers);
                }
            }
            Some(Subresource::Status) => ["/spec"].iter().chain(self.rules.kept_by_status).copied().for_each(keep),
            Some(Subresource::Finalize) => keep("/status"),
            _ => self
                .has_status()
                .then_some("/status")
                .into_iter()
                .chain(self.rules.kept_by_update.iter().copied())
                .for_each(keep),
        }
    }

    fn validate_replacement(
        &self,
        subresource: Option<Subresource>,
        (object, tree): (&Object, &Value),
        (stored, was): (&Object, &Value),
    ) -> Result<(), Refusal> {
        let mut errors = FieldErrors::default();
        validate_metadata_update(object, stored, &mut errors);
        validate_metadata(object, self.store, &mut errors)?;
        if subresource == Some(Subresource::Status) {
            self.validate_custom_status(tree, was, &mut errors);
            self.kind.validate_status(object, &mut errors).map_err(Refusal::bad_request)?;
        } else if content_differs(tree, was) {
            self.validate_content((object, tree), Some((stored, was)), &mut errors)?;
            self.kind.validate_update(tree, was, &mut errors);
        }
        errors.into_result(self.key)
    }

    pub(super) fn check_offered(&self, subresource: Option<Subresource>) -> Result<(), Refusal> {
        let offered = subresource.is_none_or(|subresource| self.has_subresource(subresource));
        offered.then_some(()).ok_or_else(Refusal::no_such_subresource)
    }

    pub(super) fn modified(&self) -> Refusal {
        Refusal::conflict(
            self.key,
            "the object has been modified; please apply your changes to the latest version and try again",
        )
    }
}
