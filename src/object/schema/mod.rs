//! What an API server publishes about its kinds: names, scope and subresources, and the types of their fields.
//!
//! `cluster/schema.py` derives the built-in kinds' facts from a real server into `schema/kubernetes`, and
//! `cluster/rules.py` the rules on their fields. A CustomResourceDefinition gives the same facts about its own kind.

mod constraints;
mod defaults;
mod definition;
mod resource;
mod types;

pub(crate) use constraints::{Bound, Constraints, FieldRule, Rule, Sizes};
pub(crate) use definition::Definition;
pub(crate) use resource::ApiResource;
pub(crate) use types::{PatchStrategy, Schema};
