//! Objects seen through a Rust type.

use std::marker::PhantomData;
use std::ops::Deref;

use super::{Key, Kind, Labels, Meta, Object};

/// A kind together with the type that its objects are read as.
///
/// Any `Deserialize` type will do: one from `k8s-openapi`, or a struct with just the fields you need.
///
/// ```
/// # use kreplay::{Kind, Resource};
/// #[derive(serde::Deserialize)]
/// struct Website {
///     spec: serde_json::Value,
/// }
/// const WEBSITES: Resource<Website> = Resource::new(Kind::new("example.com", "Website"));
/// ```
pub struct Resource<T> {
    kind: Kind,
    view: PhantomData<fn() -> T>,
}

impl<T> Resource<T> {
    /// Reads objects of `kind` as `T`.
    pub const fn new(kind: Kind) -> Self {
        Self { kind, view: PhantomData }
    }
}

impl<T> Clone for Resource<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Resource<T> {}

impl<T> From<Resource<T>> for Kind {
    fn from(resource: Resource<T>) -> Self {
        resource.kind
    }
}

/// An object and its view as a `T`, to which it dereferences.
pub struct Typed<'a, T> {
    object: &'a Object,
    view: &'a T,
}

impl<'a, T> Typed<'a, T> {
    pub(super) fn new(object: &'a Object, view: &'a T) -> Self {
        Self { object, view }
    }

    /// The whole object.
    pub fn object(self) -> &'a Object {
        self.object
    }

    /// The view, for as long as the object lives.
    pub fn view(self) -> &'a T {
        self.view
    }

    /// Where the object lives.
    pub fn key(self) -> &'a Key {
        self.object.key()
    }

    /// The object's name.
    pub fn name(self) -> &'a str {
        self.object.name()
    }

    /// The object's metadata.
    pub fn meta(self) -> &'a Meta {
        self.object.meta()
    }

    /// The object's labels.
    pub fn labels(self) -> &'a Labels {
        self.object.labels()
    }
}

impl<T> Clone for Typed<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Typed<'_, T> {}

impl<T> Deref for Typed<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.view
    }
}
