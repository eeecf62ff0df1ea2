//! The types of fields, as OpenAPI gives them.

use std::sync::{LazyLock, OnceLock};

use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::object::tree::Tree;
use crate::object::{Map, Text};

const METADATA: &str = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta";

/// The built-in types by name. Each is decoded when it is first needed.
static BUILT_IN: LazyLock<Map<&str, (&RawValue, OnceLock<Schema>)>> = LazyLock::new(|| {
    let types: std::collections::BTreeMap<&str, &RawValue> =
        serde_json::from_str(include_str!("../../../schema/kubernetes/types.json"))
            .expect("the table of types is JSON");
    types.into_iter().map(|(name, text)| (name, (text, OnceLock::new()))).collect()
});

#[cfg(feature = "live")]
impl Schema {
    /// The name of the built-in type that this refers to.
    pub fn referent(&self) -> Option<&str> {
        self.reference.as_ref().map(|(name, _)| name.as_str())
    }

    /// A built-in type as the table has it.
    pub fn entry_in_table(name: &str) -> Option<Value> {
        serde_json::from_str(BUILT_IN.get(name)?.0.get()).ok()
    }
}

/// The type of an object, or of one of its fields.
#[derive(Default)]
pub(crate) struct Schema {
    /// `$ref`: the built-in type whose fields this has. The markers here override that type's.
    reference: Option<(Text, OnceLock<&'static Schema>)>,
    properties: Map<Text, Schema>,
    additional_properties: Option<Box<Schema>>,
    items: Option<Box<Schema>>,
    is_nullable: bool,
    /// `x-kubernetes-map-type`, if there is one.
    is_atomic: Option<bool>,
    /// `string`, `integer` and so on; empty for a reference.
    #[cfg_attr(not(feature = "live"), expect(dead_code, reason = "only the field selectors of `serve` ask"))]
    pub r#type: Text,
    pub default: Option<Value>,
    /// For server-side apply, the fields that identify a list's items; empty for a set, and `None` for an atomic list.
    pub list_keys: Option<Vec<Text>>,
    pub patch_strategy: PatchStrategy,
    /// Whether `kubectl apply` clears the fields here that its manifest does not have.
    pub retains_keys: bool,
    /// Whether Go encodes this map or list even when nobody has set it.
    pub is_always_encoded: bool,
}

/// How a strategic merge patch treats a field.
#[derive(Default)]
pub(crate) enum PatchStrategy {
    /// A map is merged, and a list is replaced.
    #[default]
    Default,
    Replace,
    /// A list is merged by this field of its items.
    MergeByKey(Text),
    /// A list of plain values is merged as a set.
    MergeByValue,
}

impl Schema {
    /// The schema of a value of which nothing is known.
    pub fn any() -> &'static Self {
        static ANY: LazyLock<Schema> = LazyLock::new(Schema::default);
        &ANY
    }

    /// The schema of an object of which only the metadata is known.
    pub fn any_object() -> &'static Self {
        static OBJECT: LazyLock<Schema> = LazyLock::new(|| Schema::of_custom_resource(&Value::Null));
        &OBJECT
    }

    /// Reads a definition's `openAPIV3Schema`, which has no say in the metadata.
    pub(super) fn of_custom_resource(tree: &Value) -> Self {
        let mut schema = Self::read(tree);
        let metadata = Self { is_always_encoded: true, ..Self::read(&json!({"$ref": METADATA})) };
        schema.properties.insert("metadata".into(), metadata);
        schema
    }

    /// Whatever is malformed counts as absent, so that one odd keyword does not cost the rest.
    pub(super) fn read(tree: &Value) -> Self {
        let inner = |keyword| tree.get(keyword).filter(|inner| inner.is_object()).map(Self::read).map(Box::new);
        let has_strategy = |name| tree.text("/x-kubernetes-patch-strategy").split(',').any(|held| held == name);
        let properties = tree["properties"].as_object().into_iter().flatten();
        let list_keys = tree.items("/x-kubernetes-list-map-keys").iter().map(|key| key.text("").into());
        let retains_keys = has_strategy("retainKeys");
        Self {
            reference: tree["$ref"].as_str().map(|name| (name.into(), OnceLock::new())),
            properties: properties.map(|(name, field)| (name.into(), Self::read(field))).collect(),
            additional_properties: inner("additionalProperties"),
            items: inner("items").map(|item| Box::new(Self { retains_keys, ..*item })),
            is_nullable: tree["nullable"] == true,
            is_atomic: tree["x-kubernetes-map-type"].as_str().map(|r#type| r#type == "atomic"),
            r#type: tree.text("/type").into(),
            default: tree.get("default").cloned(),
            list_keys: matches!(tree.text("/x-kubernetes-list-type"), "map" | "set").then(|| list_keys.collect()),
            patch_strategy: match tree["x-kubernetes-patch-merge-key"].as_str() {
                _ if has_strategy("replace") => PatchStrategy::Replace,
                _ if !has_strategy("merge") => PatchStrategy::Default,
                Some(key) => PatchStrategy::MergeByKey(key.into()),
                None => PatchStrategy::MergeByValue,
            },
            retains_keys,
            is_always_encoded: false,
        }
    }

    fn read_built_in(text: &RawValue) -> Self {
        let tree: Value = serde_json::from_str(text.get()).expect("a raw value is JSON");
        let mut schema = Self::read(&tree);
        for (name, field) in &mut schema.properties {
            // A struct that is not behind a pointer has the default `{}`. A required list lacks `omitempty`.
            let is_required = tree.items("/required").iter().any(|required| required == name.as_str());
            field.is_always_encoded = field.default == Some(json!({})) || (is_required && field.items.is_some());
        }
        schema
    }

    /// The type that this refers to, or else itself.
    fn target(&self) -> &Self {
        let Some((name, target)) = &self.reference else { return self };
        target.get_or_init(|| match BUILT_IN.get(name.as_str()) {
            Some((text, schema)) => schema.get_or_init(|| Self::read_built_in(text)),
            None => Self::any(),
        })
    }

    /// The schema of a struct's field, or of a map's entry.
    pub fn field(&self, name: &str) -> &Self {
        let target = self.target();
        target.properties.get(name).or(target.additional_properties.as_deref()).unwrap_or(Self::any())
    }

    /// The schema of a list's items.
    pub fn item(&self) -> &Self {
        self.items.as_deref().unwrap_or(Self::any())
    }

    /// Whether this is a struct with a field of that name.
    pub fn declares(&self, name: &str) -> bool {
        self.target().properties.contains_key(name)
    }

    /// Whether this is a map with any keys, as labels are, and not a struct.
    pub fn is_map(&self) -> bool {
        self.additional_properties.is_some()
    }

    /// Whether server-side apply treats this map or struct as one value.
    pub fn is_atomic(&self) -> bool {
        self.is_atomic.or(self.target().is_atomic) == Some(true)
    }

    /// Gives `value` the defaults that a definition declares. A null counts as missing unless it is allowed.
    ///
    /// References are not followed: most defaults of built-in types are Go's zero values, which are not stored.
    pub fn fill_defaults(&self, value: &mut Value) {
        match value {
            _ if self.reference.is_some() => {}
            Value::Array(items) => items.iter_mut().for_each(|item| self.item().fill_defaults(item)),
            Value::Object(fields) => {
                for (name, property) in &self.properties {
                    if fields.get(name.as_str()).is_none_or(|held| held.is_null() && !property.is_nullable) {
                        fields.remove(name.as_str());
                        fields.extend(property.default.clone().map(|default| (name.to_string(), default)));
                    }
                }
                fields.iter_mut().for_each(|(name, field)| self.field(name).fill_defaults(field));
            }
            _ => {}
        }
    }
}
