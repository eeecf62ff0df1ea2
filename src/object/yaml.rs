//! Writing trees as YAML.

use serde_json::Value;

use crate::display::steers_terminal;

/// `tree` as one YAML document with sorted keys, indented as kubectl does.
pub(crate) fn to_yaml(mut tree: Value) -> String {
    // Another crate in the build may have switched serde_json to keeping insertion order.
    tree.sort_all_objects();
    let yaml = serialize(&tree);
    let mut reordering: Vec<char> = yaml.chars().filter(|character| reorders_text(*character)).collect();
    if reordering.is_empty() {
        return yaml;
    }
    // The serializer escapes only control characters. A NUL before each character that reorders text
    // forces its string into double quotes, where the two can be replaced by an escape.
    reordering.sort_unstable();
    reordering.dedup();
    let escape = |yaml: String, character: &char| {
        yaml.replace(&format!("\\0{character}"), &format!("\\u{:04X}", u32::from(*character)))
    };
    reordering.iter().fold(serialize(&flagged(tree)), escape)
}

fn serialize(tree: &Value) -> String {
    let options = serde_saphyr::ser_options! { compact_list_indent: true, folded_wrap_chars: usize::MAX };
    serde_saphyr::to_string_with_options(tree, options).expect("every JSON tree can be written as YAML")
}

fn reorders_text(character: char) -> bool {
    steers_terminal(character) && !character.is_control()
}

/// `tree` with a NUL before each character that reorders text.
fn flagged(tree: Value) -> Value {
    let flag = |text: String| -> String {
        text.chars()
            .flat_map(|character| reorders_text(character).then_some('\0').into_iter().chain([character]))
            .collect()
    };
    match tree {
        Value::String(text) => flag(text).into(),
        Value::Array(items) => items.into_iter().map(flagged).collect(),
        Value::Object(fields) => {
            Value::Object(fields.into_iter().map(|(key, value)| (flag(key), flagged(value))).collect())
        }
        other => other,
    }
}
