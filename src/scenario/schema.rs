//! The JSON Schema of scenario files, for editors.

use std::fmt;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeOwned};
use serde_json::{Map, Value};

/// Draft 7 is the latest that the YAML language server supports in full.
pub(super) fn of<T: JsonSchema>() -> String {
    let mut schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<T>().to_value();
    schema.sort_all_objects();
    format!("{schema:#}\n")
}

#[derive(JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
#[expect(dead_code, reason = "only its schema is used")]
pub(super) enum ShortOrLong<T> {
    Short(String),
    Long(T),
}

#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "only its schema is used")]
pub(super) enum Manifests {
    File(String),
    Manifest(Map<String, Value>),
    Several(Vec<Manifests>),
}

/// The words that the enum `T` is read from. It lists them itself when it is given none of them.
pub(super) fn choices<T: DeserializeOwned>(_: &mut SchemaGenerator) -> Schema {
    #[derive(Debug, thiserror::Error)]
    #[error("expected one of {0:?}")]
    struct Expected(&'static [&'static str]);

    impl de::Error for Expected {
        fn custom<M: fmt::Display>(_: M) -> Self {
            Self(&[])
        }

        fn unknown_variant(_: &str, expected: &'static [&'static str]) -> Self {
            Self(expected)
        }
    }

    let words = T::deserialize(StrDeserializer::<Expected>::new("")).err().map(|expected| expected.0);
    json_schema!({"type": "string", "enum": words.unwrap_or_default()})
}
