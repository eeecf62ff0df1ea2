//! The three kinds of patch.

mod operations;
mod strategic;

use serde_json::Value;

use super::Kind;
use super::schema::Schema;
use super::tree::Tree;

/// A change to an object, in one of the API server's patch formats.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Patch {
    /// A JSON merge patch (RFC 7386): maps merge, null removes, lists are replaced whole.
    Merge(Value),
    /// A strategic merge patch: as a merge patch, but well-known lists merge by their key.
    Strategic(Value),
    /// A JSON patch (RFC 6902): a list of operations.
    Json(Value),
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum PatchError {
    /// It is no patch of its format.
    #[error("{0}")]
    Malformed(String),
    /// It does not fit this object.
    #[error("{0}")]
    Inapplicable(String),
    #[error("an item of `{0}` does not contain its merge key")]
    NoMergeKey(String),
}

impl Patch {
    /// The patch that `kubectl apply` sends for `manifest`. It also removes what only the `previous` manifest had.
    pub(crate) fn three_way(kind: Kind, previous: &Value, manifest: &Value) -> Self {
        if kind.is_custom() {
            Self::Merge(strategic::with_removals(previous, manifest, Schema::any()))
        } else {
            Self::Strategic(strategic::with_removals(previous, manifest, schema_of(manifest)))
        }
    }

    pub(crate) fn apply(&self, tree: &mut Value) -> Result<(), PatchError> {
        match self {
            Self::Merge(patch @ Value::Object(_)) => {
                json_patch::merge(tree, patch);
                Ok(())
            }
            Self::Strategic(patch @ Value::Object(_)) => strategic::merge(tree, patch, schema_of(tree)),
            Self::Merge(_) | Self::Strategic(_) => Err(PatchError::Malformed("a merge patch must be a map".into())),
            Self::Json(operations) => operations::apply(tree, operations),
        }
    }
}

/// Only built-in kinds take strategic patches, so no definition is needed.
fn schema_of(object: &Value) -> &'static Schema {
    let api_version = object.text("/apiVersion");
    Schema::of(Kind::of(api_version, object.text("/kind")).built_in_versions(), api_version)
}
