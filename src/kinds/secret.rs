//! Secrets.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::error::Result;
use crate::kinds::common::data;
use crate::kinds::{Description, FieldErrors, Row, Rules, Written};
use crate::object::Place;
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
            tree.set(&format!("/data/{}", name.replace('~', "~0").replace('/', "~1")), encoded);
        }
    }

    fn validate(&self, Written { tree, .. }: Written<'_>, errors: &mut FieldErrors) -> Result<()> {
        let secret = Place::root(tree);
        let entries = secret.get("data");
        if data::validate_entries(entries, true, errors) > data::MAX_BYTES {
            errors.too_long(entries, data::MAX_BYTES);
        }
        let mut require = |keys: &[&str]| {
            keys.iter()
                .map(|key| entries.key(key))
                .filter(|entry| !entry.is_set())
                .for_each(|entry| errors.required(entry));
        };
        match tree.text("/type").strip_prefix("kubernetes.io/").unwrap_or_default() {
            "tls" => require(&["tls.crt", "tls.key"]),
            "ssh-auth" => require(&["ssh-privatekey"]),
            "basic-auth" if !entries.key("username").is_set() && !entries.key("password").is_set() => {
                require(&["username", "password"]);
            }
            name @ ("dockercfg" | "dockerconfigjson") => {
                validate_registry_settings(entries.key(&format!(".{name}")), errors)
            }
            "service-account-token" => {
                let annotations = secret.get("metadata.annotations");
                let account = annotations.key("kubernetes.io/service-account.name");
                if account.text().is_empty() {
                    errors.required(account);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn validate_update(&self, tree: &Value, was: &Value, errors: &mut FieldErrors) {
        errors.kept(Place::root(tree), Place::root(was), &["type"]);
        data::validate_frozen(tree, was, errors);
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

fn validate_registry_settings(settings: Place<'_, '_>, errors: &mut FieldErrors) {
    let text = STANDARD.decode(settings.text().replace(['\r', '\n'], "")).unwrap_or_default();
    if !settings.is_set() {
        errors.required(settings);
    } else if !text.trim_ascii_start().starts_with(b"{") || serde_json::from_slice::<IgnoredAny>(&text).is_err() {
        errors.invalid(settings, "<secret contents redacted>", "must be an object in JSON");
    }
}
