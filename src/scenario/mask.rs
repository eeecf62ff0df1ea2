//! The key `mask` of a scenario file.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::target::Target;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(crate) struct Mask {
    pub object: Target,
    /// JSON pointers, such as `/data/password`. A `*` stands for every item of a list, or key of a map.
    /// `/metadata/name` masks the last part of a name that a controller has made up, wherever that appears.
    fields: Vec<Pointer>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, !try_from, with = "String")]
struct Pointer(Vec<String>);

impl TryFrom<String> for Pointer {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let rest =
            text.strip_prefix('/').ok_or_else(|| format!("`{text}` is no JSON pointer, such as /data/password"))?;
        Ok(Self(rest.split('/').map(|part| part.replace("~1", "/").replace("~0", "~")).collect()))
    }
}

impl Pointer {
    fn is_name(&self) -> bool {
        self.0 == ["metadata", "name"]
    }
}

impl Mask {
    pub fn has_name(&self) -> bool {
        self.fields.iter().any(Pointer::is_name)
    }

    /// Masks the fields other than the name. One that is absent stays so.
    pub fn put_on(&self, tree: &mut Value) {
        self.fields.iter().filter(|pointer| !pointer.is_name()).for_each(|Pointer(path)| cover(tree, path));
    }
}

fn cover(tree: &mut Value, path: &[String]) {
    let Some((wanted, rest)) = path.split_first() else { return *tree = "<masked>".into() };
    let fits = |name: &str| wanted == "*" || wanted == name;
    match tree {
        Value::Object(fields) => fields.iter_mut().filter(|(name, _)| fits(name)).for_each(|(_, it)| cover(it, rest)),
        Value::Array(items) => {
            let items = items.iter_mut().enumerate().filter(|(index, _)| fits(&index.to_string()));
            items.for_each(|(_, item)| cover(item, rest));
        }
        _ => {}
    }
}
