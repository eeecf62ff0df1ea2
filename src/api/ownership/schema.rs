//! Which parts of a value can have owners of their own.

use std::collections::BTreeMap;

use serde_json::Value;

use super::fields::field_step;
use crate::kinds::{STRING_MAPS, schema_of};
use crate::object::patch::merge_keys;
use crate::object::tree::Tree;
use crate::object::{Key, Kind};
use crate::store::Store;

/// What is known of one place in an object.
#[derive(Clone, Copy)]
pub(super) enum Schema<'a> {
    /// The server takes this from its Go types; the names of a field and its parent say as much.
    BuiltIn { kind: Kind, parent: &'a str, name: &'a str },
    /// A custom resource as a whole. Its metadata is built in.
    CustomRoot(&'a Value),
    /// A part of a definition's `openAPIV3Schema`. Where that says nothing, maps are split and lists are not.
    Custom(&'a Value),
}

/// A field of a map, or an item of a list.
pub(super) struct Part<'a> {
    pub step: String,
    pub value: &'a Value,
    pub schema: Schema<'a>,
    /// Whether it is a field that the schema names. Anything else is there only as long as someone wants it.
    pub is_declared: bool,
}

impl<'a> Schema<'a> {
    pub fn of(key: &Key, api_version: &str, store: &'a Store) -> Self {
        let definition = store.definition(key.cluster(), key.kind());
        if definition.is_none() && !key.kind().is_custom() {
            return Self::BuiltIn { kind: key.kind(), parent: "", name: "" };
        }
        Self::CustomRoot(definition.map_or(&Value::Null, |found| schema_of(found, api_version)))
    }

    /// The parts of `value`, unless it is owned as a whole.
    pub fn parts(self, value: &'a Value) -> Option<Vec<Part<'a>>> {
        match value {
            Value::Object(fields) if !self.is_whole_map() => {
                let part = |(name, value): (&'a String, _)| Part {
                    step: field_step(name),
                    value,
                    schema: self.field(name),
                    is_declared: self.declares(name),
                };
                Some(fields.iter().map(part).collect())
            }
            Value::Array(items) => {
                let (keys, schema) = (self.list_keys()?, self.item());
                let part = |value| Part { step: schema.item_step(&keys, value), value, schema, is_declared: false };
                Some(items.iter().map(part).collect())
            }
            _ => None,
        }
    }

    /// Whether the Go type has this place even in an empty object, so that nobody ever adds it.
    pub fn always_exists(self, is_list: bool) -> bool {
        let Self::BuiltIn { kind, parent, name } = self else { return false };
        match (parent, name) {
            ("spec", "template") | ("template", "metadata" | "spec") => kind != Kind::REPLICATION_CONTROLLER,
            ("spec", "containers") => is_list && kind != Kind::REPLICATION_CONTROLLER,
            ("", "metadata" | "spec" | "status") | ("jobTemplate", "metadata" | "spec") => true,
            ("spec", "strategy" | "updateStrategy" | "jobTemplate" | "resources" | "names") => true,
            _ => matches!((parent, name), ("status", "loadBalancer" | "nodeInfo" | "daemonEndpoints")),
        }
    }

    fn field(self, name: &'a str) -> Self {
        match self {
            Self::BuiltIn { kind, name: parent, .. } => Self::BuiltIn { kind, parent, name },
            Self::CustomRoot(_) if name == "metadata" => Self::BuiltIn { kind: Kind::CONFIG_MAP, parent: "", name },
            Self::CustomRoot(schema) | Self::Custom(schema) => {
                Self::Custom(schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]))
            }
        }
    }

    fn item(self) -> Self {
        match self {
            Self::Custom(schema) => Self::Custom(&schema["items"]),
            _ => self,
        }
    }

    fn declares(self, field: &str) -> bool {
        match self {
            Self::BuiltIn { name, .. } => !STRING_MAPS.contains(&name),
            Self::CustomRoot(_) if field == "metadata" => true,
            Self::CustomRoot(schema) | Self::Custom(schema) => schema["properties"].get(field).is_some(),
        }
    }

    fn is_whole_map(self) -> bool {
        match self {
            Self::BuiltIn { parent, name, .. } => matches!(
                (parent, name),
                (
                    "spec",
                    "selector" | "nodeSelector" | "podSelector" | "scopeSelector" | "dataSource" | "imagePullSecrets"
                ) | ("", "involvedObject" | "related" | "regarding" | "roleRef" | "secrets")
                    | ("metadata", "ownerReferences")
                    | ("nodeAffinity", "required" | "requiredDuringSchedulingIgnoredDuringExecution")
                    | ("valueFrom", _)
                    | (_, "labelSelector" | "namespaceSelector" | "objectSelector" | "secretRef")
            ),
            Self::CustomRoot(schema) | Self::Custom(schema) => schema["x-kubernetes-map-type"] == "atomic",
        }
    }

    /// The fields that tell a list's items apart; none in a set of values. `None` if the list is one value.
    fn list_keys(self) -> Option<Vec<&'a str>> {
        match self {
            // Strategic patches merge these two all the same.
            Self::BuiltIn { name: "hostIPs", .. } | Self::BuiltIn { kind: Kind::JOB, name: "conditions", .. } => None,
            Self::BuiltIn { parent, name, .. } => merge_keys(parent, name).map(Vec::from),
            Self::CustomRoot(schema) | Self::Custom(schema) => {
                matches!(schema.text("/x-kubernetes-list-type"), "map" | "set")
                    .then(|| schema.items("/x-kubernetes-list-map-keys").iter().filter_map(Value::as_str).collect())
            }
        }
    }

    fn item_step(self, keys: &[&str], item: &Value) -> String {
        if keys.is_empty() {
            return format!("v:{item}");
        }
        let keys: BTreeMap<_, _> =
            keys.iter().map(|key| (key, self.key_value(key, item))).filter(|(_, value)| !value.is_null()).collect();
        format!("k:{}", serde_json::json!(keys))
    }

    fn key_value(self, key: &str, item: &Value) -> Value {
        match (&item[key], self) {
            (Value::Null, Self::BuiltIn { .. }) => match key {
                "protocol" => "TCP".into(),
                "port" | "containerPort" => 0.into(),
                _ => "".into(),
            },
            (Value::Null, Self::Custom(schema)) => schema["properties"][key]["default"].clone(),
            (value, _) => value.clone(),
        }
    }
}
