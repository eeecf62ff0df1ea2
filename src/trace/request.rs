//! The API request behind an event, as an audit log tells of it.

use bincode::{Decode, Encode};
use serde::{Deserialize, Serialize};

use crate::object::Text;

/// How a write was asked for. Only events from an audit log have one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Request {
    pub verb: Verb,
    /// Such as `status`, `scale`, `binding` or `eviction`; empty for the object itself.
    #[serde(default, skip_serializing_if = "str::is_empty")]
    pub subresource: Text,
    /// The body of a patch as JSON, if it was logged. A Secret's is never kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub patch: Option<Text>,
    /// The user who authenticated, if they impersonated the event's writer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub impersonator: Option<Text>,
    /// Whether the server gave up waiting for the write, which may have been stored or not.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub timed_out: bool,
}

/// The API's verbs that write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Encode, Decode, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verb {
    Create,
    Update,
    Patch,
    Delete,
    DeleteCollection,
}

impl Verb {
    const ALL: [Self; 5] = [Self::Create, Self::Update, Self::Patch, Self::Delete, Self::DeleteCollection];

    /// The verb of this name, unless it only reads.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|verb| verb.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Create => "create",
            Self::Update => "update",
            Self::Patch => "patch",
            Self::Delete => "delete",
            Self::DeleteCollection => "deletecollection",
        }
    }

    pub fn deletes(self) -> bool {
        matches!(self, Self::Delete | Self::DeleteCollection)
    }
}
