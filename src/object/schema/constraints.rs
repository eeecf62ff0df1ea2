//! What a schema demands of values, beside their shape.

use serde::Deserialize;
use serde_json::Value;

use super::Schema;
use super::resource::words;
use crate::object::tree::Tree;
use crate::object::{NameFormat, Set, Text};

/// What the real server was seen to enforce on one field of a built-in type. `cluster/rules.py` finds these.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct FieldRule {
    /// Its complaint if the field is absent or empty.
    pub missing: Option<String>,
    pub r#enum: Vec<String>,
    pub name: Option<NameFormat>,
    pub minimum: Option<i64>,
    pub maximum: Option<i64>,
    /// Its words for a number that is out of range.
    pub why: String,
}

/// The keywords with which a definition limits a value.
pub(crate) struct Constraints {
    pub required: Vec<Text>,
    /// Each choice as JSON.
    pub choices: Set<String>,
    pub minimum: Option<Bound>,
    pub maximum: Option<Bound>,
    pub multiple_of: Option<f64>,
    pub length: Sizes,
    pub items: Sizes,
    pub properties: Sizes,
    pub pattern: Option<String>,
    pub all_of: Vec<Schema>,
    pub any_of: Vec<Schema>,
    pub one_of: Vec<Schema>,
    pub not: Option<Schema>,
    pub rules: Vec<Rule>,
}

#[derive(Clone, Copy)]
pub(crate) struct Bound {
    pub limit: f64,
    pub is_exclusive: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Sizes {
    pub least: u64,
    pub most: u64,
}

/// An entry of `x-kubernetes-validations`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Rule {
    pub rule: String,
    pub message: String,
    pub message_expression: String,
    pub reason: String,
    pub field_path: String,
    pub optional_old_self: bool,
}

impl Constraints {
    pub(super) fn read(tree: &Value) -> Self {
        let bound = |limit: &str, exclusive: &str| {
            tree[limit].as_f64().map(|limit| Bound { limit, is_exclusive: tree[exclusive] == true })
        };
        let sizes = |least: &str, most: &str| Sizes {
            least: tree[least].as_u64().unwrap_or(0),
            most: tree[most].as_u64().unwrap_or(u64::MAX),
        };
        let schemas = |path| tree.items(path).iter().map(Schema::of_definition).collect();
        let rules = tree.items("/x-kubernetes-validations").iter();
        Self {
            required: words(&tree["required"]),
            choices: tree.items("/enum").iter().map(Value::to_string).collect(),
            minimum: bound("minimum", "exclusiveMinimum"),
            maximum: bound("maximum", "exclusiveMaximum"),
            multiple_of: tree["multipleOf"].as_f64(),
            length: sizes("minLength", "maxLength"),
            items: sizes("minItems", "maxItems"),
            properties: sizes("minProperties", "maxProperties"),
            pattern: tree["pattern"].as_str().map(Into::into),
            all_of: schemas("/allOf"),
            any_of: schemas("/anyOf"),
            one_of: schemas("/oneOf"),
            not: tree.get("not").map(Schema::of_definition),
            rules: rules.filter_map(|rule| Rule::deserialize(rule).ok()).collect(),
        }
    }
}
