//! The API server of 2015, which decides the writes to objects of its versions.
//!
//! It has no defaults, admission, field managers or graceful deletion, and validates little. A write is decided on
//! the object's `v1` form, and stored in the object's own version.

use serde_json::Value;

use super::create::fill_identity;
use super::metadata::{validate_metadata, validate_metadata_update};
use super::{Action, Field, Outcome, Reason, Refusal, Reply, Request, Subresource, VERSION, storable};
use crate::kinds::FieldErrors;
use crate::object::tree::Tree;
use crate::object::{Kind, Object, old_api};

/// A request's body in its `v1` form. An old body keeps its `apiVersion`.
pub(super) fn read(body: &Value) -> Result<Value, Refusal> {
    if !body.is_object() {
        return Err(Refusal::bad_request("the body is not a map"));
    }
    if !is_old(body) {
        return Ok(body.clone());
    }
    let mut v1 = old_api::to_v1(body).map_err(Refusal::bad_request)?;
    v1.copy_from(body, "/apiVersion");
    Ok(v1)
}

pub(super) fn is_old(body: &Value) -> bool {
    old_api::is_old(body.text("/apiVersion"), Kind::of("v1", body.text("/kind")))
}

impl<'a> Request<'a> {
    /// The stored object, if it is of the old API.
    pub(super) fn stored_old(&self) -> Option<&'a Object> {
        self.store.get(self.key).filter(|stored| stored.is_old())
    }

    pub(super) fn create_old(&self, mut tree: Value) -> Result<Object, Refusal> {
        tree.set(VERSION, self.next_version());
        let old = old_api::from_v1(&tree, tree.text("/apiVersion"));
        old.and_then(|old| Object::from_tree(self.key.cluster(), &old)).map_err(Refusal::bad_request)
    }

    /// Decides a write to the key of an old object.
    pub(super) fn decide_old(&self, stored: &Object, action: &Action) -> Outcome {
        match action {
            Action::Create(body) => self.create(read(body)?, false),
            Action::Generate(body) => self.create(read(body)?, true),
            Action::Update(scale @ Some(Subresource::Scale), body) => {
                self.replace_old(*scale, stored, self.scaling().scaled(&stored.tree(), body))
            }
            Action::Update(subresource, body) => self.replace_old(*subresource, stored, read(body)?),
            Action::Edit { base, .. } if base != stored => Err(self.modified()),
            Action::Edit { subresource, fields, .. } => {
                self.replace_old(*subresource, stored, Field::set_all(fields, stored.tree()))
            }
            Action::Patch(None, patch) => self.replace_old(None, stored, self.patched(stored.tree(), patch)?),
            Action::Patch(subresource, _) => self.check_offered(*subresource).and(Err(Refusal::only_updatable())),
            Action::Apply { .. } => {
                Err(Refusal::new(Reason::UnsupportedMediaType, "the API of 2015 has no server-side apply"))
            }
            Action::Delete(options) => self.check_preconditions(stored, options).map(|()| self.remove(stored.clone())),
            Action::Evict(options) => {
                self.check_preconditions(self.stored_pod()?.object(), options)?;
                Ok(Reply { code: 201, ..self.remove(stored.clone()) })
            }
            Action::Bind(node) => self.bind_old(stored, node),
        }
    }

    fn replace_old(&self, subresource: Option<Subresource>, stored: &Object, mut tree: Value) -> Outcome {
        self.check_offered(subresource)?;
        fill_identity(&mut tree, self.key)?;
        if tree.text("/kind") != stored.kind().name() {
            return Err(Refusal::bad_request(format!("the body of {} is of another kind", self.key)));
        }
        let mut was = stored.tree();
        self.check_version(&was, &tree)?;
        self.keep_protected_fields(subresource, &was, &mut tree);
        let object = self.new_old_version(&mut tree, stored)?;
        // The old version may have no field for what changed.
        if self.new_old_version(&mut was, stored)? == object {
            return Ok(Reply::unchanged(stored));
        }

        let mut errors = FieldErrors::default();
        validate_metadata_update(&object, stored, &mut errors);
        validate_metadata(&object, self.store, &mut errors)?;
        match (stored.kind(), subresource) {
            (Kind::POD, Some(Subresource::Status)) if status_host(&object) != status_host(stored) => {
                errors.invalid("status.host", status_host(&object), "pod host cannot be changed directly");
            }
            (Kind::POD, None) if tree.at("/spec/nodeName") != was.at("/spec/nodeName") => {
                errors.immutable("spec.host", tree.text("/spec/nodeName"));
            }
            _ => {}
        }
        errors.into_result(self.key)?;
        Ok(self.keep_or_remove(object))
    }

    fn new_old_version(&self, tree: &mut Value, stored: &Object) -> Result<Object, Refusal> {
        tree.set(VERSION, self.next_version());
        storable(stored.with_tree(tree), false)
    }

    fn bind_old(&self, stored: &Object, node: &str) -> Outcome {
        let mut bound = self.edited(stored, vec![self.assignment(node)?])?;
        // Before `v1beta3` a binding also set the host in the pod's state.
        if bound.api_version() != "v1beta3" {
            let mut old = bound.recorded_tree();
            old.set("/currentState/host", node);
            bound = Object::from_tree(self.key.cluster(), &old).map_err(Refusal::bad_request)?;
        }
        Ok(Reply { code: 201, ..Reply::modified(bound) })
    }
}

fn status_host(pod: &Object) -> String {
    let path = if pod.api_version() == "v1beta3" { "/status/host" } else { "/currentState/host" };
    pod.recorded_tree().text(path).to_owned()
}
