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
            // A definition from before pruning can only be a recorded one, and its schema need not be structural.
            let validation = entry.remove("/schema");
            let schema = validation.get("openAPIV3Schema").filter(|_| spec["preserveUnknownFields"] != true);
            let offered =
                |path, facts| (path, if entry["subresources"].at(path).is_null() { Value::Null } else { facts });
            let verbs = usual.subresources.at("/status/verbs");
            ApiResource {
                plural: names.text("/plural").into(),
                singular: names["singular"].as_str().map_or(usual.singular, Into::into),
                short_names: words(&names["shortNames"]),
                categories: words(&names["categories"]),
                subresources: Value::from_fields([
                    offered("/status", usual.subresources["status"].clone()),
                    offered(
                        "/scale",
                        json!({"kind": "Scale", "group": "autoscaling", "version": "v1", "verbs": verbs}),
                    ),
                ]),
                schema: Schema::of_custom_resource(schema.unwrap_or(&Value::Null)).into(),
                defined: entry.take(),
                ..usual
            }
        };
        Self { kind, versions: entries.items_mut("").iter_mut().map(version).collect() }
    }
}
