//! The types of fields, as OpenAPI gives them.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{Constraints, FieldRule};
use crate::object::tree::Tree;
use crate::object::{Map, Text};

const METADATA: &str = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta";

/// The built-in types by name. Each is decoded when it is first needed.
static BUILT_IN: LazyLock<Map<&str, (&RawValue, OnceLock<Schema>)>> = LazyLock::new(|| {
    let types: BTreeMap<&str, &RawValue> = serde_json::from_str(include_str!("../../../schema/kubernetes/types.json"))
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

/// The rules for the fields of each built-in type that has any.
static RULES: LazyLock<BTreeMap<&str, &RawValue>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../schema/kubernetes/rules.json")).expect("the table of rules is JSON")
});

/// The type of an object, or of one of its fields.
#[derive(Default)]
pub(crate) struct Schema {
    /// `$ref`: the built-in type whose fields this has. The markers here override that type's.
    reference: Option<(Text, OnceLock<&'static Schema>)>,
    properties: Map<Text, Schema>,
    additional_properties: Option<Box<Schema>>,
    items: Option<Box<Schema>>,
    pub is_nullable: bool,
    /// `x-kubernetes-map-type`, if there is one.
    is_atomic: Option<bool>,
    /// `string`, `integer` and so on; empty for a reference.
    pub r#type: Text,
    /// `int32`, `date-time`, `int-or-string` and so on.
    pub format: Text,
    /// A built-in type's full name.
    pub name: &'static str,
    /// Whether the fields that it does not declare are dropped.
    pub prunes: bool,
    /// Whether it is a whole object within another, with a kind and metadata.
    pub is_embedded: bool,
    pub default: Option<Value>,
    /// The properties that get their default when they are absent: in a built-in type, the required ones with a zero.
    pub defaulted: Vec<Text>,
    /// Every part of a definition's schema has these, and no part of a built-in one.
    pub constraints: Option<Box<Constraints>>,
    /// Whether there are rules in CEL here or anywhere within.
    pub has_rules: bool,
    pub field_rules: BTreeMap<Text, FieldRule>,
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

    /// Reads a definition's `openAPIV3Schema`.
    pub(super) fn of_custom_resource(tree: &Value) -> Self {
        let mut schema = Self::of_definition(tree);
        schema.declare_identity();
        schema.properties["metadata"].is_always_encoded = true;
        schema
    }

    /// Reads any part of a definition's schema.
    pub fn of_definition(tree: &Value) -> Self {
        let mut schema = Self::read_with(tree, Self::of_definition);
        let (constraints, keeps_unknown) =
            (Constraints::read(tree), tree["x-kubernetes-preserve-unknown-fields"] == true);
        schema.reference = None;
        schema.prunes = schema.r#type == "object" && !keeps_unknown && tree["additionalProperties"] != true;
        schema.items.iter_mut().for_each(|item| item.prunes &= !keeps_unknown);
        if tree["x-kubernetes-int-or-string"] == true {
            schema.format = "int-or-string".into();
        }
        let defaulted = schema.properties.iter().filter(|(_, it)| it.default.as_ref().is_some_and(|it| !it.is_null()));
        schema.defaulted = defaulted.map(|(name, _)| name.clone()).collect();
        let mut inner =
            schema.properties.values().chain(schema.items.as_deref()).chain(schema.additional_properties.as_deref());
        schema.has_rules = !constraints.rules.is_empty() || inner.any(|inner| inner.has_rules);
        schema.constraints = Some(constraints.into());
        if tree["x-kubernetes-embedded-resource"] == true {
            schema.is_embedded = true;
            schema.declare_identity();
        }
        schema
    }

    /// Adds the fields that every object has. Of the metadata, a definition can limit only the name.
    fn declare_identity(&mut self) {
        let limited = self.properties.swap_remove("metadata").unwrap_or_default();
        let reference = Self::read(&json!({"$ref": METADATA}));
        self.properties.insert(
            "metadata".into(),
            Self { properties: limited.properties, has_rules: limited.has_rules, ..reference },
        );
        self.defaulted.retain(|name| name != "metadata");
        for name in ["apiVersion", "kind"] {
            self.properties.entry(name.into()).or_default();
        }
    }

    /// Reads a part of the table of built-in types.
    pub(super) fn read(tree: &Value) -> Self {
        Self::read_with(tree, Self::read)
    }

    /// Whatever is malformed counts as absent, so that one odd keyword does not cost the rest.
    fn read_with(tree: &Value, read_inner: fn(&Value) -> Self) -> Self {
        let inner = |keyword| tree.get(keyword).filter(|inner| inner.is_object()).map(read_inner).map(Box::new);
        let has_strategy = |name| tree.text("/x-kubernetes-patch-strategy").split(',').any(|held| held == name);
        let properties = tree["properties"].as_object().into_iter().flatten();
        let list_keys = tree.items("/x-kubernetes-list-map-keys").iter().map(|key| key.text("").into());
        let retains_keys = has_strategy("retainKeys");
        Self {
            reference: tree["$ref"].as_str().map(|name| (name.into(), OnceLock::new())),
            properties: properties.map(|(name, field)| (name.into(), read_inner(field))).collect(),
            additional_properties: inner("additionalProperties"),
            items: inner("items").map(|item| Box::new(Self { retains_keys, ..*item })),
            format: tree.text("/format").into(),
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
            ..Self::default()
        }
    }

    fn read_built_in(name: &'static str, text: &RawValue) -> Self {
        let tree: Value = serde_json::from_str(text.get()).expect("a raw value is JSON");
        let rules = RULES.get(name).map(|rules| serde_json::from_str(rules.get()).expect("the rules are well formed"));
        let prunes = tree.get("properties").is_some();
        let mut schema = Self { name, prunes, field_rules: rules.unwrap_or_default(), ..Self::read(&tree) };
        for (name, field) in &mut schema.properties {
            // A struct that is not behind a pointer has the default `{}`. A required list lacks `omitempty`.
            let is_required = tree.items("/required").iter().any(|required| required == name.as_str());
            field.is_always_encoded = field.default == Some(json!({})) || (is_required && field.items.is_some());
            let has_zero = field.default.as_ref().is_some_and(|zero| !zero.is_object());
            schema.defaulted.extend((is_required && has_zero).then(|| name.clone()));
        }
        schema
    }

    /// The type that this refers to, or else itself.
    pub fn target(&self) -> &Self {
        let Some((name, target)) = &self.reference else { return self };
        target.get_or_init(|| match BUILT_IN.get_key_value(name.as_str()) {
            Some((name, (text, schema))) => schema.get_or_init(|| Self::read_built_in(name, text)),
            None => Self::any(),
        })
    }

    /// The schema of a struct's field, or of a map's entry.
    pub fn field(&self, name: &str) -> &Self {
        self.known_field(name).unwrap_or(Self::any())
    }

    /// As [`Schema::field`], if the schema has a place for it.
    pub fn known_field(&self, name: &str) -> Option<&Self> {
        let target = self.target();
        target.properties.get(name).or(target.additional_properties.as_deref())
    }

    /// As [`Schema::known_field`], but with the limits that a definition sets on the name in the metadata.
    pub fn limited_field(&self, name: &str) -> Option<&Self> {
        self.properties.get(name).or_else(|| self.known_field(name))
    }

    /// The schema of a list's items.
    pub fn item(&self) -> &Self {
        self.items.as_deref().unwrap_or(Self::any())
    }

    /// The values of the fields that identify `item` in this list, as JSON; for a set, the item itself.
    pub fn identity_of(&self, item: &Value) -> Option<String> {
        let keys = self.list_keys.as_ref()?;
        let fields = || keys.iter().filter_map(|key| Some((key.to_string(), item.get(key.as_str())?.clone())));
        Some(if keys.is_empty() { item.to_string() } else { Value::Object(fields().collect()).to_string() })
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
}
