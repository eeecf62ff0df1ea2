//! The facts that a CustomResourceDefinition gives about its kind.

use serde::Deserialize;
use serde_json::{Value, json};

use super::resource::words;
use super::{ApiResource, Schema};
use crate::object::Kind;
use crate::object::tree::Tree;

/// The view of a CustomResourceDefinition.
#[derive(Deserialize)]
#[serde(from = "Value")]
pub(crate) struct Definition {
    pub kind: Kind,
    /// All of them, served or not, in the definition's order.
    pub versions: Vec<ApiResource>,
}

impl From<Value> for Definition {
    fn from(mut tree: Value) -> Self {
        let mut entries = tree.remove("/spec/versions");
        let (spec, names) = (&tree["spec"], tree.at("/spec/names"));
        let group = spec.text("/group");
        let kind = Kind::of(&format!("{group}/"), names.text("/kind"));
        let version = |entry: &mut Value| {
            let api_version = format!("{group}/{}", entry.text("/name"));
            let usual = ApiResource::guess(&api_version, kind, spec["scope"] != "Cluster");
            ApiResource {
                plural: names.text("/plural").into(),
                singular: names["singular"].as_str().map_or(usual.singular, Into::into),
                short_names: words(&names["shortNames"]),
                categories: words(&names["categories"]),
                // A definition's `scale` has paths of its own, which the API layer does not follow.
                subresources: if entry.at("/subresources/status").is_null() { json!({}) } else { usual.subresources },
                schema: Schema::of_custom_resource(&entry.remove("/schema")["openAPIV3Schema"]).into(),
                defined: entry.take(),
                ..usual
            }
        };
        Self { kind, versions: entries.items_mut("").iter_mut().map(version).collect() }
    }
}
