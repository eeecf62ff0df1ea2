//! The defaults that a definition declares.

use serde_json::Value;

use super::Schema;
use crate::object::density::{MAX_TREE_BYTES, tree_bytes};

impl Schema {
    /// Gives `value` its defaults. A null counts as missing unless it is allowed.
    ///
    /// Built-in types are left alone: most of their defaults are Go's zero values, which are not stored. Defaults
    /// within defaults can multiply without end, so this stops once `value` is too large to be stored.
    pub fn fill_defaults(&self, value: &mut Value) {
        self.fill(value, &mut 0);
    }

    /// What has been `added` is never overstated, or an object would be stored with only some of its defaults.
    fn fill(&self, value: &mut Value, added: &mut usize) {
        if self.constraints.is_none() || *added > MAX_TREE_BYTES {
            return;
        }
        match value {
            Value::Null if !self.is_nullable && self.default.is_some() => {
                *value = self.default.clone().unwrap_or_default();
                *added += tree_bytes(&value.to_string());
                if !value.is_null() {
                    self.fill(value, added);
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.item().fill(item, added)),
            Value::Object(fields) => {
                for name in self.defaulted.iter().map(|name| name.as_str()) {
                    if !fields.contains_key(name) {
                        let default = self.field(name).default.clone().unwrap_or_default();
                        *added +=
                            name.len() + tree_bytes(&format!("{}{default}", if fields.is_empty() { "" } else { "," }));
                        fields.insert(name.into(), default);
                    }
                }
                fields.retain(|name, value| {
                    let field = self.field(name);
                    field.fill(value, added);
                    !value.is_null() || field.is_nullable || field.constraints.is_none()
                });
            }
            _ => {}
        }
    }
}
