//! Reading the YAML of scenarios and manifests.

use std::fmt;
use std::marker::PhantomData;
use std::path::Path;
use std::str::FromStr;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_saphyr::{DuplicateKeyPolicy, Location, Options, UserMessageFormatter};

use crate::error::{Error, Result};
use crate::object::MAX_OBJECT_BYTES;
use crate::trace::read_text;

const MAX_DOCUMENTS: usize = 10_000;

pub(super) fn read(path: &Path) -> Result<String> {
    read_text(path, MAX_OBJECT_BYTES)
}

pub(super) fn parse<T: DeserializeOwned>(text: &str, path: &Path) -> Result<T> {
    serde_saphyr::from_str_with_options(text, options()).map_err(|error| explain(&error, text, path))
}

/// The objects in YAML or JSON text: each document, or the items of one that is a list.
pub(super) fn manifests(text: &str, path: &Path) -> Result<Vec<Value>> {
    let mut options = options();
    // Real charts repeat keys, and kubectl lets them.
    options.duplicate_keys = DuplicateKeyPolicy::LastWins;
    options.budget = serde_saphyr::budget! { max_documents: MAX_DOCUMENTS };
    let documents: Vec<Value> = serde_saphyr::from_str_multiple_with_options::<Value, _>(text, options)
        .map_err(|error| explain(&error, text, path))?;
    let unpack = |mut document: Value| match document.get_mut("items").map(Value::take) {
        Some(Value::Array(items)) => items,
        _ if document.is_null() => Vec::new(),
        _ => vec![document],
    };
    Ok(documents.into_iter().flat_map(unpack).collect())
}

pub(super) fn place(path: &Path, location: Location) -> String {
    format!("{}:{}:{}", path.display(), location.line(), location.column())
}

/// kubectl reads YAML 1.1, in which a mode such as `0644` is octal.
fn options() -> Options {
    serde_saphyr::options! { with_snippet: false, legacy_octal_numbers: true }
}

fn explain(error: &serde_saphyr::Error, text: &str, path: &Path) -> Error {
    use serde_saphyr::Error::{Eof, NullIntoString, SerdeUnknownField, SerdeUnknownVariant, Unexpected};
    let explained = match error {
        SerdeUnknownField { field, expected, .. } => Error::unknown_name("key", field, expected.iter().copied()),
        SerdeUnknownVariant { variant, expected, .. } => {
            Error::unknown_name("choice", variant, expected.iter().copied())
        }
        Eof { .. } => Error::new("the file is empty, or ends too soon"),
        NullIntoString { .. } => Error::new("a value is missing here"),
        Unexpected { expected: "mapping start", .. } => Error::new("expected a map, as in `key: value`"),
        Unexpected { expected: "sequence start", .. } => Error::new("expected a list, as in `[a, b]`"),
        Unexpected { expected: "string scalar", .. } => Error::new("expected text; quote it if it begins with [ or {"),
        _ => {
            let message = error.render_with_formatter(&UserMessageFormatter);
            Error::new(message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message))
        }
    };
    let explained = no_break_space(text).into_iter().fold(explained, Error::note);
    explained.at(error.location().map_or(path.display().to_string(), |location| place(path, location)))
}

/// Text that is copied from a web page or a chat has them, and nothing shows it.
fn no_break_space(text: &str) -> Option<String> {
    let stands_for_a_space = |line: &str| {
        line.split_once('\u{a0}')
            .is_some_and(|(before, _)| before.trim().is_empty() || before.ends_with([':', '-', ',']))
    };
    let line = text.lines().position(stands_for_a_space)? + 1;
    Some(format!("line {line} has a no-break space (U+00A0), which YAML does not take for a space"))
}

/// Reads a string, and parses it.
pub(super) fn parsed<'de, D: Deserializer<'de>, T: FromStr<Err = Error>>(deserializer: D) -> Result<T, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(|error: Error| de::Error::custom(error.one_line()))
}

/// Reads a map as a `T`, or a string as its short form.
pub(super) fn short_or_long<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + FromStr<Err = Error>,
{
    struct Either<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de> + FromStr<Err = Error>> Visitor<'de> for Either<T> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a string or a map")
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
            text.parse().map_err(|error: Error| E::custom(error.one_line()))
        }

        fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
            T::deserialize(MapAccessDeserializer::new(map))
        }
    }

    deserializer.deserialize_any(Either(PhantomData))
}
