//! The commonest writes, decided without a tree of the whole object.
//!
//! Each short cut gives the answer that the long way would, or none.

use serde_json::Value;

use super::normalize::prune;
use super::validation::{Problems, check_metadata};
use super::{Action, Outcome, Refusal, Reply, Request, Subresource};
use crate::object::tree::Tree;
use crate::object::views::{Deployment, EndpointSlice, Endpoints, ReplicaSet};
use crate::object::{Kind, Member, Object};

impl Request<'_> {
    /// Sets `fields` in the status of an object that has all its defaults, and keeps the text of the rest.
    pub(super) fn edit_status_alone(&self, stored: &Object, fields: &[(String, Value)]) -> Option<Outcome> {
        let is_in_status = |path: &str| path == "/status" || path.starts_with("/status/");
        if !stored.is_normal() || !fields.iter().all(|(path, _)| is_in_status(path)) {
            return None;
        }
        let is_tracked = self.updater.is_some();
        let was = stored.tree_of(|member| match (member.in_metadata, &*member.key) {
            (false, "status") => true,
            (false, "apiVersion") | (true, "managedFields") => is_tracked,
            _ => false,
        });
        let replaces_all = !is_tracked && fields.first().is_some_and(|(path, _)| path == "/status");
        let mut tree = if replaces_all { Value::Null } else { was.clone() };
        fields.iter().for_each(|(path, value)| tree.set(path, value.clone()));
        let kept = self.rules.kept_by_status().iter().filter(|path| is_in_status(path));
        kept.for_each(|path| tree.copy_from(&was, path));
        prune(&mut tree);
        self.rules.fill_status_defaults(&mut tree);
        if tree["status"] == was["status"] {
            return Some(Ok(Reply::unchanged(stored)));
        }
        self.track(Some(Subresource::Status), Some(&was), &mut tree);

        let version = self.store.next_version(self.key.cluster()).to_string().into();
        let changes = [("/status", &tree["status"]), ("/metadata/resourceVersion", &version)];
        let owners = is_tracked.then(|| ("/metadata/managedFields", tree.at("/metadata/managedFields")));
        let object = stored.with_members(changes.into_iter().chain(owners))?.into_normal();
        Some(self.check_content(Some(Subresource::Status), &object).map(|()| self.keep_or_remove(object)))
    }

    /// Whether `action` is sure to be accepted and to change the store. Shadows ask this of every write that they plan.
    pub(super) fn surely_changes(&self, action: &Action) -> bool {
        let Some(stored) = self.store.get(self.key).filter(|stored| !stored.is_old()) else { return false };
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
                self.edit_shows(*subresource, stored, fields) == Some(true)
            }
            _ => false,
        }
    }

    /// Whether an edit is valid, and shows in the object's view. These views read a missing
    /// field as its default, so that neither side needs its defaults filled in.
    fn edit_shows(
        &self,
        subresource: Option<Subresource>,
        stored: &Object,
        fields: &[(String, Value)],
    ) -> Option<bool> {
        type Differs = fn(&Object, &Object) -> Option<bool>;
        let (paths, differs): (&[&str], Differs) = match (stored.kind(), subresource) {
            (Kind::REPLICA_SET, Some(Subresource::Status)) => {
                (&["/status"], |a, b| Some(a.view::<ReplicaSet>().ok()?.status != b.view::<ReplicaSet>().ok()?.status))
            }
            (Kind::DEPLOYMENT, Some(Subresource::Status)) => {
                (&["/status"], |a, b| Some(a.view::<Deployment>().ok()?.status != b.view::<Deployment>().ok()?.status))
            }
            (Kind::ENDPOINTS, None) => (&["/subsets", "/metadata/labels"], |a, b| {
                Some(a.view::<Endpoints>().ok()? != b.view::<Endpoints>().ok()?)
            }),
            (Kind::ENDPOINT_SLICE, None) => (&["/ports", "/endpoints", "/metadata/labels"], |a, b| {
                Some(a.view::<EndpointSlice>().ok()? != b.view::<EndpointSlice>().ok()?)
            }),
            _ => return None,
        };
        let changes = fields.iter().filter(|(path, value)| !value.is_null() || stored.value_at(path).is_some());
        let changes: Vec<_> = changes.map(|(path, value)| (path.as_str(), value)).collect();
        if !changes.iter().all(|(path, _)| paths.contains(path)) {
            return None;
        }
        let object = stored.with_members(changes.into_iter().chain([("/metadata/managedFields", &Value::Null)]))?;
        Some(differs(&object, stored)? && self.check_content(subresource, &object).is_ok())
    }

    /// Checks a version whose name, uid and deletion are as they were, of a kind that a short cut takes.
    fn check_content(&self, subresource: Option<Subresource>, object: &Object) -> Result<(), Refusal> {
        let mut problems = Problems::default();
        check_metadata(object, self.store, &mut problems)?;
        let checked = if subresource == Some(Subresource::Status) {
            self.rules.check_status(object, &mut problems)
        } else {
            // The checks take all else from the view.
            let tree = object.tree_of(|member: &Member<'_>| member.key == "addressType");
            self.rules.check(self, object, &tree, &mut problems)
        };
        checked.map_err(Refusal::bad_request)?;
        problems.into_result(self.key)
    }
}
