//! Edits that cost what they change: the rest of the object keeps its text, and is not judged again.
//!
//! Each gives the same answer as the full pipeline, or declines. That our own kubelet's statuses are valid is left to tests.

use serde_json::{Value, json};

use super::metadata::validate_metadata;
use super::ownership::MANAGED_FIELDS;
use super::{Action, Field, Outcome, Refusal, Reply, Request, Subresource};
use crate::kinds::{FieldErrors, omit_empty};
use crate::object::tree::Tree;
use crate::object::{Kind, Object};

const STATUS: &str = "/status";

impl Request<'_> {
    /// Sets `fields` in an object that has all its defaults.
    pub(super) fn edit_in_place(
        &self,
        subresource: Option<Subresource>,
        stored: &Object,
        fields: &[Field],
    ) -> Option<Outcome> {
        match subresource {
            _ if !stored.is_normalized() || has_owner_without_uid(stored) || self.has_custom_admission() => None,
            None => self.edit_known_fields(None, stored, fields),
            Some(Subresource::Status) => {
                self.edit_known_fields(subresource, stored, fields).or_else(|| self.edit_status(stored, fields))
            }
            Some(_) => None,
        }
    }

    fn edit_status(&self, stored: &Object, fields: &[Field]) -> Option<Outcome> {
        let is_in_status = |path: &str| path == STATUS || path.starts_with("/status/");
        if !fields.iter().all(|field| is_in_status(field.path())) {
            return None;
        }
        let is_tracked = self.field_manager.is_some();
        let replaces_all = !is_tracked && fields.first().is_some_and(|field| field.path() == STATUS);
        let was = stored.partial_tree(|member| match (member.in_metadata, &*member.key) {
            (false, "status") => !replaces_all,
            (false, "apiVersion") | (true, "managedFields") => is_tracked,
            _ => false,
        });
        let mut tree = Field::set_all(fields, if replaces_all { Value::Null } else { was.clone() });
        if !self.decodes_cleanly(stored.api_version(), &mut tree) {
            return None;
        }
        for path in self.rules.kept_by_status.iter().filter(|path| is_in_status(path)) {
            tree.set(path, stored.value_at(path));
        }
        omit_empty(&mut tree, self.schema(stored.api_version()));
        self.kind.fill_status_defaults(&mut tree);
        self.track_ownership(Some(Subresource::Status), Some(&was), &mut tree);

        let paths = [STATUS].into_iter().chain(is_tracked.then_some(MANAGED_FIELDS));
        let object = self.edited(stored, paths.map(|path| Field::new(path, tree.remove(path))).collect()).ok()?;
        if !object.differs_at(stored, STATUS) {
            return Some(Ok(Reply::unchanged(stored)));
        }
        Some(self.validate_status(&object).map(|()| self.keep_or_remove(object)))
    }

    /// Sets the fields that the kind can validate one by one.
    fn edit_known_fields(
        &self,
        subresource: Option<Subresource>,
        stored: &Object,
        fields: &[Field],
    ) -> Option<Outcome> {
        let mut changes = self.field_manager.is_none().then(|| self.valid_changes(subresource, stored, fields))??;
        if changes.is_empty() {
            return Some(Ok(Reply::unchanged(stored)));
        }
        let sketch = |side: bool| Value::from_fields(changes.iter().map(|field| (field.path(), side.into())));
        if subresource.is_none()
            && self.rules.counts_generations
            && self.kind.is_new_generation(&sketch(true), &sketch(false))
        {
            changes.push(Field::new("/metadata/generation", json!(stored.meta().generation.saturating_add(1))));
        }
        Some(self.edited(stored, changes).map(|object| self.keep_or_remove(object)))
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
                let mut errors = FieldErrors::default();
                self.valid_changes(*subresource, stored, fields).is_some_and(|changes| !changes.is_empty())
                    && validate_metadata(stored, self.store, &mut errors).is_ok()
                    && errors.is_empty()
            }
            _ => false,
        }
    }

    /// Those of `fields` that change `stored`. `None` if any is invalid, or only the full pipeline can tell.
    fn valid_changes(&self, subresource: Option<Subresource>, stored: &Object, fields: &[Field]) -> Option<Vec<Field>> {
        let (mut errors, mut changes) = (FieldErrors::default(), Vec::new());
        for field in fields {
            let is_settable = subresource == (field.path() == STATUS).then_some(Subresource::Status);
            let differs = is_settable.then(|| self.kind.validate_field(stored, field, &mut errors)).flatten();
            // A field that is set twice may end as it was.
            let is_repeated = changes.iter().any(|earlier: &Field| field.overlaps(earlier));
            if differs.or_else(|| field.is_as_in(stored).then_some(false)).filter(|_| !is_repeated)? {
                changes.push(field.clone());
            }
        }
        errors.is_empty().then_some(changes)
    }

    /// Checks a version in which only the status is new.
    fn validate_status(&self, object: &Object) -> Result<(), Refusal> {
        let mut errors = FieldErrors::default();
        self.kind.validate_status(object, &mut errors).map_err(Refusal::bad_request)?;
        errors.into_result(self.key)
    }
}

/// Metadata that were valid stay so, unless they refer without a uid to an owner, which may have gone.
fn has_owner_without_uid(object: &Object) -> bool {
    object.meta().owners.iter().any(|owner| owner.uid.is_empty())
}
