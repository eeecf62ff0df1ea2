//! What ConfigMaps and Secrets share.

use serde_json::Value;

use crate::kinds::{FieldErrors, NameFormat};
use crate::object::Place;
use crate::object::formats::base64_length;

pub const MAX_BYTES: usize = 1 << 20;

/// Validates the keys of `data`, and returns how many bytes its values hold.
pub fn validate_entries(data: Place<'_, '_>, is_encoded: bool, errors: &mut FieldErrors) -> usize {
    let size = |(key, value): (&str, Place<'_, '_>)| {
        errors.name(value, key, NameFormat::ConfigKey);
        if is_encoded { base64_length(value.text()).unwrap_or(0) } else { value.text().len() }
    };
    data.entries().map(size).sum()
}

pub fn validate_frozen(tree: &Value, was: &Value, errors: &mut FieldErrors) {
    let has_content = |value: &Value| value.as_object().is_none_or(|entries| !entries.is_empty()) && !value.is_null();
    for field in ["immutable", "data", "binaryData"].into_iter().filter(|_| was["immutable"] == true) {
        if tree[field] != was[field] && (has_content(&tree[field]) || has_content(&was[field])) {
            errors.forbidden(field, "field is immutable when `immutable` is set");
        }
    }
}
