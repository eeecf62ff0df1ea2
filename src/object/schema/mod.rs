//! What an API server publishes about its kinds: names, scope and subresources, and the types of their fields.
//!
//! `cluster/schema.py` derives the built-in kinds' facts from a real server into `schema/kubernetes`. A
//! CustomResourceDefinition gives the same facts about its own kind.

mod definition;
mod resource;
mod types;

pub(crate) use definition::Definition;
pub(crate) use resource::ApiResource;
pub(crate) use types::{PatchStrategy, Schema};
