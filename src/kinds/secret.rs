//! Secrets.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use crate::error::Result;
use crate::kinds::{Description, Row, Rules};
use crate::object::tree::Tree;

pub(super) struct Secrets;

impl Description for Secrets {
    fn rules(&self) -> Rules {
        Rules { counts_generations: false, ..Rules::OMIT_EMPTY }
    }

    /// `stringData` is only a way to write `data`.
    fn fill_defaults(&self, tree: &mut Value) {
        tree.set_default("/type", "Opaque");
        for (name, text) in tree.remove("/stringData").as_object().into_iter().flatten() {
            let encoded = text.as_str().map_or(text.clone(), |text| STANDARD.encode(text).into());
            tree.set(&format!("/data/{name}"), encoded);
        }
    }

    fn selectable_field<'a>(&self, label: &'a str) -> Option<&'a str> {
        (label == "type").then_some(label)
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let secret = row.object.tree();
        row.cell("TYPE", secret.text("/type"))
            .cell("DATA", secret["data"].as_object().map_or(0, |data| data.len()))
            .age();
        Ok(())
    }
}
