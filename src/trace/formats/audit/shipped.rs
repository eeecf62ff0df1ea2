//! Finding audit entries in other programs' records: at any depth, as an object or as text.

use memchr::memmem;

use super::entry::Line;
use crate::object::json::{self, Cursor, ScanError, ScanResult};
use crate::object::tree::Tree;
use crate::object::{Set, Time};

const ID: &str = "auditID";

/// The entries in a JSON value. A record that has one both as text and parsed gives it once.
pub(in crate::trace::formats) fn entries_in(record: &str) -> ScanResult<Vec<Line>> {
    let mut finder = EntryFinder::default();
    finder.value(record, false)?;
    let EntryFinder { quoted, parsed } = finder;
    // Parsing may have flattened or cut the entry, so the text counts first.
    let mut lines = match quoted.is_empty() {
        true => parsed.into_iter().collect::<ScanResult<Vec<Line>>>()?,
        false => quoted.into_iter().chain(parsed.into_iter().flatten()).collect(),
    };
    let mut seen = Set::<(Time, String)>::default();
    lines.retain(|line| line.write.as_ref().is_none_or(|write| seen.insert((line.time, write.id.clone()))));
    if !lines.is_empty() {
        let cluster = azure_cluster(record)?;
        lines.iter_mut().for_each(|line| line.cluster.clone_from(&cluster));
    }
    Ok(lines)
}

/// Whether `text` begins a record that holds entries, and is itself neither an entry nor an object.
pub(in crate::trace::formats) fn is_batch(text: &[u8]) -> bool {
    let is_single = |key: &str| matches!(key, ID | "AuditId" | "protoPayload" | "object" | "apiVersion");
    text.starts_with(b"{") && memmem::find(text, ID.as_bytes()).is_some() && !has_key(text, is_single)
}

/// The cluster that a record of Azure Monitor is from, or nothing.
pub(super) fn azure_cluster(record: &str) -> ScanResult<String> {
    let mut id = serde_json::Value::Null;
    if record.starts_with('{') {
        Cursor::new(record.as_bytes()).members(|cursor, key| match key {
            "resourceId" | "_ResourceId" => cursor.raw().map(|text| id = json::decode(text).unwrap_or_default()),
            _ => cursor.skip(),
        })?;
    }
    Ok(id.text("").rsplit('/').next().unwrap_or_default().to_lowercase())
}

#[derive(Default)]
struct EntryFinder {
    quoted: Vec<Line>,
    parsed: Vec<ScanResult<Line>>,
}

impl EntryFinder {
    fn value(&mut self, value: &str, is_quoted: bool) -> ScanResult<()> {
        if !value.contains(ID) {
            return Ok(());
        }
        let mut cursor = Cursor::new(value.as_bytes());
        match cursor.peek()? {
            b'"' => self.text(&cursor.string()?),
            b'[' => cursor.items(|cursor| self.value(cursor.raw()?, is_quoted)),
            _ if has_key(value.as_bytes(), |key| key == ID) && value.contains("\"stage") => {
                let line = Line::parse(value);
                if is_quoted {
                    return line.map(|line| self.quoted.push(line));
                }
                self.parsed.push(line);
                // The bodies are not searched, as an object may quote an entry.
                cursor.values(
                    |cursor| if cursor.peek()? == b'"' { self.value(cursor.raw()?, false) } else { cursor.skip() },
                )
            }
            _ => cursor.values(|cursor| self.value(cursor.raw()?, is_quoted)),
        }
    }

    fn text(&mut self, text: &str) -> ScanResult<()> {
        // A prefix may have braces of its own, but no JSON.
        let mut braces = text.match_indices('{').map(|(start, _)| &text[start..]);
        let Some(json) = braces.find(|rest| rest[1..].trim_start().starts_with('"')) else { return Ok(()) };
        match Cursor::new(json.as_bytes()).raw() {
            Ok(value) => self.value(value, true),
            Err(error) if json.contains("\"auditID\"") => {
                Err(ScanError::of_document(format!("holds an audit entry that {}", error.kind)))
            }
            Err(_) => Ok(()),
        }
    }
}

/// Whether the object that `text` begins has such a key, as far as it can be read.
fn has_key(text: &[u8], is_wanted: impl Fn(&str) -> bool) -> bool {
    let found = Cursor::new(text)
        .find_member(|cursor, key| if is_wanted(key) { Ok(Some(())) } else { cursor.skip().map(|()| None) });
    matches!(found, Ok(Some(())))
}
