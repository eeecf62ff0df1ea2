//! One field of an edit, and its new value.

use std::any::Any;
use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};

use super::tree::Tree;
use super::{Labels, Object};

/// A field that an [`Action::Edit`](crate::Action::Edit) sets.
#[derive(Clone)]
pub struct Field {
    path: Cow<'static, str>,
    /// Serialized only on demand, because most writes of shadows are validated but never applied.
    content: Arc<dyn Content>,
}

trait Content: Any + Send + Sync {
    fn tree(&self) -> Value;

    fn json(&self) -> String;
}

impl<T: Serialize + Send + Sync + 'static> Content for T {
    fn tree(&self) -> Value {
        json!(self)
    }

    fn json(&self) -> String {
        serde_json::to_string(self).expect("a field's content is fit for JSON")
    }
}

impl Field {
    /// The field at the JSON pointer `path`, set to `content`. What serializes to null removes it.
    ///
    /// `content` must be fit for JSON, or using the write panics: a map's keys have to be strings or numbers.
    pub fn new(path: impl Into<Cow<'static, str>>, content: impl Serialize + Send + Sync + 'static) -> Self {
        Self { path: path.into(), content: Arc::new(content) }
    }

    /// Its JSON pointer.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Its new value. Null removes the field.
    pub fn value(&self) -> Value {
        self.content().cloned().unwrap_or_else(|| Content::tree(&*self.content))
    }

    pub(super) fn json(&self) -> String {
        Content::json(&*self.content)
    }

    /// The new value, if it was given as a `T`.
    pub(crate) fn content<T: 'static>(&self) -> Option<&T> {
        (&*self.content as &dyn Any).downcast_ref()
    }

    /// Whether `object` has this value already.
    pub(crate) fn is_as_in(&self, object: &Object) -> bool {
        match self.content::<Labels>() {
            Some(labels) if self.path == "/metadata/labels" => labels == object.labels(),
            _ => object.has_at(&self.path, &self.json()),
        }
    }

    /// Whether one of the two paths may lie within the other.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.path.starts_with(other.path()) || other.path.starts_with(self.path())
    }

    /// `tree` with all of `fields` set.
    pub(crate) fn set_all(fields: &[Self], mut tree: Value) -> Value {
        fields.iter().for_each(|field| tree.set(field.path(), field.value()));
        tree
    }
}

impl PartialEq for Field {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path && (self.json() == other.json() || self.value() == other.value())
    }
}

impl fmt::Debug for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path, self.value())
    }
}
