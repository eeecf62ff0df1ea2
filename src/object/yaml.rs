//! Writing JSON as YAML with sorted keys, indented as kubectl does.
//!
//! The serializer escapes only control characters. So a NUL is put in front of every other character that a terminal
//! would obey. That gets its string into double quotes, where the pair is then replaced by an escape.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;

use super::sorted::SortedJson;
use crate::display::{by_line, steers_terminal};

/// `tree` as one document.
pub(crate) fn to_yaml(tree: Value) -> String {
    let (json, mut yaml) = (tree.to_string(), Vec::new());
    write(&mut yaml, &SortedJson::Text(&json).with_strings(flagged)).expect("every JSON tree can be written as YAML");
    String::from_utf8(yaml).expect("YAML is text")
}

/// Writes `json` as an item of a list.
pub(crate) fn write_yaml_item(out: &mut dyn Write, json: &SortedJson<'_>) -> io::Result<()> {
    write(out, &vec![json.with_strings(flagged)])
}

fn write(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    let options = serde_saphyr::ser_options! { compact_list_indent: true, folded_wrap_chars: usize::MAX };
    by_line(out, flags_to_escapes, |mut lines| {
        serde_saphyr::to_io_writer_with_options(&mut lines, value, options).map_err(io::Error::other)
    })
}

fn needs_flag(character: char) -> bool {
    steers_terminal(character) && !character.is_control()
}

fn flagged(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    text.chars().flat_map(|character| needs_flag(character).then_some('\0').into_iter().chain([character])).collect()
}

fn flags_to_escapes(line: &str) -> Cow<'_, str> {
    if line.is_ascii() {
        return line.into();
    }
    let mut escaped = String::with_capacity(line.len());
    for character in line.chars() {
        match escaped.strip_suffix("\\0").filter(|_| needs_flag(character)).map(str::len) {
            Some(flag) => escaped.replace_range(flag.., &format!("\\u{:04X}", u32::from(character))),
            None => escaped.push(character),
        }
    }
    escaped.into()
}
