//! What a request for objects is about.

use std::rc::Rc;

use super::events;
use super::request::Request;
use crate::object::schema::ApiResource;
use crate::object::{Cluster, Key, Kind};

/// A part that the path does not have is empty.
pub(super) struct Target<'a> {
    pub cluster: Cluster,
    pub resource: Rc<ApiResource>,
    pub namespace: &'a str,
    pub name: &'a str,
    pub subresource: &'a str,
}

impl Target<'_> {
    /// The kind under which the objects are stored.
    pub fn kind(&self) -> Kind {
        if self.resource.kind == events::NEWER { Kind::EVENT } else { self.resource.kind }
    }

    pub fn key(&self) -> Key {
        self.key_of(self.name)
    }

    pub fn key_of(&self, name: &str) -> Key {
        Key::new(self.cluster, self.kind(), self.namespace, name)
    }

    pub fn verb(&self, request: &Request) -> &'static str {
        request.verb(self.name)
    }
}
