//! Writes as values.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Field;
use super::rbac::User;
use crate::object::tree::Tree;
use crate::object::{Key, Object, Patch, Text};

/// Holds an object until the garbage collector has released its dependents.
pub(crate) const ORPHAN_FINALIZER: &str = "orphan";

/// Holds an object until the garbage collector has deleted its dependents.
pub(crate) const FOREGROUND_FINALIZER: &str = "foregroundDeletion";

/// A request to the API server.
///
/// A body may leave out what its key says: `kind`, the name, the namespace and, for a built-in
/// kind, `apiVersion`.
#[derive(Clone, Debug)]
pub struct Write {
    key: Key,
    /// Shared, since whatever keeps track of a shadow holds on to its writes.
    action: Arc<Action>,
    /// Who sends it, if it is the request of a server's client.
    user: Option<Arc<User>>,
    pub(super) field_validation: FieldValidation,
}

/// What a [`Write`] does. Each variant has a constructor there.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Action {
    /// Creates the object.
    Create(Value),
    /// Creates an object whose name is the key's with a random ending.
    Generate(Value),
    /// Replaces the object, or a subresource of it.
    Update(Option<Subresource>, Value),
    /// Updates a version that was read, with some fields changed.
    #[non_exhaustive]
    Edit {
        /// Where the update is sent.
        subresource: Option<Subresource>,
        /// The version that was read.
        base: Object,
        /// What it sets, in order.
        fields: Vec<Field>,
    },
    /// Patches the object, or a subresource of it.
    Patch(Option<Subresource>, Patch),
    /// Applies a configuration on the server's side, to the object or a subresource of it.
    #[non_exhaustive]
    Apply {
        /// Where the configuration is sent.
        subresource: Option<Subresource>,
        /// Who comes to own its fields.
        manager: Text,
        /// The fields that the manager has an opinion on.
        config: Value,
        /// Whether fields are taken from their owners. Otherwise changing one is a conflict.
        force: bool,
    },
    /// Deletes the object.
    Delete(DeleteOptions),
    /// Binds the pod to the node of this name.
    Bind(Text),
    /// Evicts the pod.
    Evict(DeleteOptions),
}

/// A part of an object that is written on its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Subresource {
    /// The status. The spec that is sent with it is ignored.
    Status,
    /// The number of replicas, as an `autoscaling/v1` `Scale`.
    Scale,
    /// A namespace's `spec.finalizers`.
    Finalize,
}

impl Subresource {
    /// Its name in a URL.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Status => "status",
            Self::Scale => "scale",
            Self::Finalize => "finalize",
        }
    }
}

/// What the server does about the fields of a write that its kind does not have. It never stores them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum FieldValidation {
    /// It says nothing.
    Ignore,
    /// It warns of each.
    #[default]
    Warn,
    /// It refuses the write, as kubectl asks it to.
    Strict,
}

/// How to delete an object.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeleteOptions {
    /// How long a pod has to stop; by default, what its spec says.
    pub grace_seconds: Option<i64>,
    /// What becomes of the object's dependents.
    pub propagation: Option<Propagation>,
    /// Refuse unless the object has this uid.
    pub uid: Option<Text>,
    /// Refuse unless the object has this resourceVersion.
    pub resource_version: Option<Text>,
}

/// What becomes of a deleted object's dependents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Propagation {
    /// They are deleted after it.
    #[serde(alias = "background")]
    Background,
    /// They are deleted before it.
    #[serde(alias = "foreground")]
    Foreground,
    /// They stay, without their owner.
    #[serde(alias = "orphan")]
    Orphan,
}

/// Clones are told to be equal at a glance.
impl PartialEq for Write {
    fn eq(&self, other: &Self) -> bool {
        (&self.key, &self.user, self.field_validation) == (&other.key, &other.user, other.field_validation)
            && (Arc::ptr_eq(&self.action, &other.action) || self.action == other.action)
    }
}

impl Write {
    /// Creates the object at `key`.
    pub fn create(key: &Key, body: Value) -> Self {
        Self::new(key, Action::Create(body))
    }

    /// Creates an object whose name is that of `prefix` with a random ending, as `generateName` does.
    pub fn generate(prefix: &Key, body: Value) -> Self {
        Self::new(prefix, Action::Generate(body))
    }

    /// Replaces the object at `key`. A `resourceVersion` in the body must be the current one.
    pub fn update(key: &Key, body: Value) -> Self {
        Self::new(key, Action::Update(None, body))
    }

    /// Sets fields of `object`, each named by a JSON pointer; null removes one. As with any update,
    /// the write is refused if the object has changed since it was read.
    pub fn edit<P: Into<String>>(object: &Object, fields: impl IntoIterator<Item = (P, Value)>) -> Self {
        Self::set(object, fields.into_iter().map(|(path, value)| Field::new(path.into(), value)))
    }

    /// As [`Write::edit`], with values of any type that serializes.
    pub fn set(object: &Object, fields: impl IntoIterator<Item = Field>) -> Self {
        let fields = fields.into_iter().collect();
        Self::new(object.key(), Action::Edit { subresource: None, base: object.clone(), fields })
    }

    /// Replaces the status of `object`, unless it has changed since it was read.
    pub fn status(object: &Object, status: Value) -> Self {
        Self::set_status(object, status)
    }

    /// As [`Write::status`], with a value of any type that serializes.
    pub fn set_status(object: &Object, status: impl Serialize + Send + Sync + 'static) -> Self {
        Self::set(object, [Field::new("/status", status)]).to(Subresource::Status)
    }

    /// As [`Write::status`], but keeps every field that `change` does not touch. It is given the whole object.
    pub fn change_status(object: &Object, change: impl FnOnce(&mut Value)) -> Self {
        let mut tree = object.tree();
        change(&mut tree);
        Self::status(object, tree.remove("/status"))
    }

    /// Adds a finalizer that `object` does not have yet.
    pub fn add_finalizer(object: &Object, finalizer: &str) -> Self {
        let held = object.meta().finalizers.iter().map(Text::as_str);
        Self::edit(object, [("/metadata/finalizers", held.chain([finalizer]).collect())])
    }

    /// Removes a finalizer from `object`.
    pub fn remove_finalizer(object: &Object, finalizer: &str) -> Self {
        let held = object.meta().finalizers.iter().map(Text::as_str);
        Self::edit(object, [("/metadata/finalizers", held.filter(|held| *held != finalizer).collect())])
    }

    /// Patches the object at `key`, whatever its version.
    pub fn patch(key: &Key, patch: Patch) -> Self {
        Self::new(key, Action::Patch(None, patch))
    }

    /// Server-side apply: makes the object at `key` agree with `config`, creating it if need be, and
    /// removes what only `manager`'s last configuration had. With `force` it wins every conflict.
    pub fn apply(key: &Key, manager: &str, config: Value, force: bool) -> Self {
        Self::new(key, Action::Apply { subresource: None, manager: manager.into(), config, force })
    }

    /// Deletes `object`, but not a successor of the same name.
    pub fn delete(object: &Object) -> Self {
        Self::delete_with(object.key(), DeleteOptions::of(object))
    }

    /// Deletes whatever is at `key`, as `options` say.
    pub fn delete_with(key: &Key, options: DeleteOptions) -> Self {
        Self::new(key, Action::Delete(options))
    }

    /// Binds the pod at `key` to a node.
    pub fn bind(key: &Key, node: &str) -> Self {
        Self::new(key, Action::Bind(node.into()))
    }

    /// Evicts the pod at `key`.
    pub fn evict(key: &Key, options: DeleteOptions) -> Self {
        Self::new(key, Action::Evict(options))
    }

    /// Sends this update, edit, patch or apply to a subresource.
    ///
    /// # Panics
    /// If the write is of another sort.
    #[must_use]
    pub fn to(mut self, target: Subresource) -> Self {
        match Arc::make_mut(&mut self.action) {
            Action::Update(subresource, _)
            | Action::Patch(subresource, _)
            | Action::Edit { subresource, .. }
            | Action::Apply { subresource, .. } => {
                *subresource = Some(target);
            }
            _ => panic!("only an update, an edit, a patch or an apply can go to a subresource"),
        }
        self
    }

    /// Says what is to happen if the write has unknown fields.
    #[must_use]
    pub fn validating_fields(self, field_validation: FieldValidation) -> Self {
        Self { field_validation, ..self }
    }

    /// The object that is written.
    pub fn key(&self) -> &Key {
        &self.key
    }

    /// What is done to it.
    pub fn action(&self) -> &Action {
        &self.action
    }

    /// The same write, sent by `user`.
    #[cfg(feature = "live")]
    pub(crate) fn by(self, user: Option<Arc<User>>) -> Self {
        Self { user, ..self }
    }

    pub(super) fn user(&self) -> Option<&User> {
        self.user.as_deref()
    }

    fn new(key: &Key, action: Action) -> Self {
        Self { key: key.clone(), action: action.into(), user: None, field_validation: FieldValidation::default() }
    }
}

impl DeleteOptions {
    /// Options that spare a successor of `object` with the same name.
    pub fn of(object: &Object) -> Self {
        let uid = &object.meta().uid;
        Self { uid: (!uid.is_empty()).then(|| uid.clone()), ..Self::default() }
    }
}

/// Writes `update the status of Pod shop/cart`.
impl fmt::Display for Write {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = &self.key;
        match self.action() {
            Action::Create(_) => write!(f, "create {key}"),
            Action::Generate(_) => write!(f, "create {key}*"),
            Action::Update(part, _)
            | Action::Patch(part, _)
            | Action::Edit { subresource: part, .. }
            | Action::Apply { subresource: part, .. } => match part {
                None => write!(f, "update {key}"),
                Some(Subresource::Status) => write!(f, "update the status of {key}"),
                Some(Subresource::Scale) => write!(f, "scale {key}"),
                Some(Subresource::Finalize) => write!(f, "finalize {key}"),
            },
            Action::Delete(_) => write!(f, "delete {key}"),
            Action::Bind(node) => write!(f, "bind {key} to {node}"),
            Action::Evict(_) => write!(f, "evict {key}"),
        }
    }
}
