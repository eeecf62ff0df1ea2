//! What all JSON output has in common.

use std::fmt::Write;
use std::io;

use serde::{Serialize, Serializer};
use serde_json::ser::PrettyFormatter;

use crate::display::steers_terminal;
use crate::object::{Key, Text};

/// An object's key in JSON output.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Named {
    #[serde(skip_serializing_if = "str::is_empty")]
    cluster: &'static str,
    kind: &'static str,
    namespace: Text,
    name: Text,
}

impl From<&Key> for Named {
    fn from(key: &Key) -> Self {
        Self {
            cluster: key.cluster().name(),
            kind: key.kind().name(),
            namespace: key.namespace().into(),
            name: key.name().into(),
        }
    }
}

/// Serializes a key as [`Named`].
pub(super) fn named<S: Serializer>(key: &Key, serializer: S) -> Result<S::Ok, S::Error> {
    Named::from(key).serialize(serializer)
}

/// Indented as kubectl does, and with nothing left in a string that a terminal would obey.
pub(crate) fn pretty_json(value: &impl Serialize) -> String {
    let mut bytes = Vec::new();
    write_indented(&mut bytes, value).expect("our own values have only strings as keys");
    escape_in_strings(&String::from_utf8_lossy(&bytes), |_| false)
}

pub(super) fn write_indented(out: &mut dyn io::Write, value: &impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut serde_json::Serializer::with_formatter(out, PrettyFormatter::with_indent(b"    ")))?)
}

/// `json` with escapes for what a terminal would obey, and for characters that are `unwanted`
/// and no part of JSON's own syntax.
pub(super) fn escape_in_strings(json: &str, unwanted: impl Fn(char) -> bool) -> String {
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if (character != '\n' && steers_terminal(character)) || unwanted(character) {
            let _ = write!(escaped, "\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}
