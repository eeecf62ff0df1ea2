//! Writing trees as YAML.

use serde_json::Value;

/// `tree` as one YAML document with sorted keys, indented as kubectl does.
pub(crate) fn to_yaml(mut tree: Value) -> String {
    // Another crate in the build may have switched serde_json to keeping insertion order.
    tree.sort_all_objects();
    let options = serde_saphyr::ser_options! { compact_list_indent: true, folded_wrap_chars: usize::MAX };
    serde_saphyr::to_string_with_options(&tree, options).expect("every JSON tree can be written as YAML")
}
