//! Fast paths for the commonest writes, which avoid decoding the whole object.
//!
//! Each gives the same answer as the full pipeline, or declines.

use serde_json::Value;

use super::metadata::validate_metadata;
use super::{Action, Field, Outcome, Refusal, Reply, Request, Subresource};
use crate::kinds::{FieldErrors, omit_empty};
use crate::object::tree::Tree;
use crate::object::{Kind, Labels, Object};

impl Request<'_> {
    /// Sets `fields` in the status of an object that has all its defaults, and keeps the text of the rest.
    pub(super) fn edit_status_only(&self, stored: &Object, fields: &[Field]) -> Option<Outcome> {
        let is_in_status = |path: &str| path == "/status" || path.starts_with("/status/");
        if !stored.is_normalized()
            || !fields.iter().all(|field| is_in_status(field.path()))
            || self.has_custom_admission()
        {
            return None;
        }
        let is_tracked = self.field_manager.is_some();
        let was = stored.partial_tree(|member| match (member.in_metadata, &*member.key) {
            (false, "status") => true,
            (false, "apiVersion") | (true, "managedFields") => is_tracked,
            _ => false,
        });
        let replaces_all = !is_tracked && fields.first().is_some_and(|field| field.path() == "/status");
        let mut tree = Field::set_all(fields, if replaces_all { Value::Null } else { was.clone() });
        if !self.decodes_cleanly(stored.api_version(), &mut tree) {
            return None;
        }
        let kept = self.rules.kept_by_status.iter().filter(|path| is_in_status(path));
        kept.for_each(|path| tree.copy_from(&was, path));
        omit_empty(&mut tree, self.schema(stored.api_version()));
        self.kind.fill_status_defaults(&mut tree);
        if tree["status"] == was["status"] {
            return Some(Ok(Reply::unchanged(stored)));
        }
        self.track_ownership(Some(Subresource::Status), Some(&was), &mut tree);

        let version = self.store.next_version(self.key.cluster()).to_string().into();
        let changes = [("/status", &tree["status"]), ("/metadata/resourceVersion", &version)];
        let owners = is_tracked.then(|| ("/metadata/managedFields", tree.at("/metadata/managedFields")));
        let object = stored.with_members(changes.into_iter().chain(owners))?.into_normalized();
        Some(self.validate_status(&object).map(|()| self.keep_or_remove(object)))
    }

    /// Whether `action` is sure to be accepted and to change the store. Shadows ask this of every write that they plan.
    pub(super) fn is_sure_to_change(&self, action: &Action) -> bool {
        let Some(stored) = self.store.get(self.key) else { return false };
        match action {
            Action::Delete(options) => {
                stored.kind() != Kind::NAMESPACE
                    && !stored.meta().is_terminating()
                    && options.uid.as_ref().is_none_or(|uid| *uid == stored.meta().uid)
                    && options
                        .resource_version
                        .as_ref()
                        .is_none_or(|version| *version == stored.meta().resource_version)
            }
            Action::Edit { subresource, base, fields } if base == stored => {
                self.is_effective_edit(*subresource, stored, fields) == Some(true)
            }
            _ => false,
        }
    }

    /// Whether an edit is valid and changes the object's view. `None` if only the full pipeline can tell.
    fn is_effective_edit(&self, subresource: Option<Subresource>, stored: &Object, fields: &[Field]) -> Option<bool> {
        let (mut errors, mut changes) = (FieldErrors::default(), false);
        validate_metadata(stored, self.store, &mut errors).ok()?;
        for field in fields {
            let is_as_stored = || match field.content::<Labels>() {
                Some(labels) if field.path() == "/metadata/labels" => labels == stored.labels(),
                _ => stored.value_at(field.path()).unwrap_or_default() == field.value(),
            };
            let is_settable = subresource == (field.path() == "/status").then_some(Subresource::Status);
            let differs = is_settable.then(|| self.kind.validate_field(stored, field, &mut errors)).flatten();
            changes |= differs.or_else(|| is_as_stored().then_some(false))?;
        }
        Some(changes && errors.into_result(self.key).is_ok())
    }

    /// Checks a version in which only the status is new.
    fn validate_status(&self, object: &Object) -> Result<(), Refusal> {
        let mut errors = FieldErrors::default();
        validate_metadata(object, self.store, &mut errors)?;
        self.kind.validate_status(object, &mut errors).map_err(Refusal::bad_request)?;
        errors.into_result(self.key)
    }
}
