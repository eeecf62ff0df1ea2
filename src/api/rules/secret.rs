//! Secrets.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use super::Rules;
use crate::object::tree::Tree;

pub(super) struct Secrets;

impl Rules for Secrets {
    fn has_status(&self) -> bool {
        false
    }

    /// `stringData` is only a way to write `data`.
    fn fill_defaults(&self, tree: &mut Value) {
        tree.set_default("/type", "Opaque");
        for (name, text) in tree.remove("/stringData").as_object().into_iter().flatten() {
            let encoded = text.as_str().map_or(text.clone(), |text| STANDARD.encode(text).into());
            tree.set(&format!("/data/{name}"), encoded);
        }
    }
}
