//! Serializing JSON text with its keys sorted, one level at a time, so that its tree is never in memory.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::json::Cursor;

/// JSON text, of which the maps that have been edited are taken apart.
pub(crate) enum SortedJson<'a> {
    Text(&'a str),
    Map(Members<'a>),
    String(&'a str),
}

type Members<'a> = BTreeMap<String, SortedJson<'a>>;

/// What each key and string goes through on its way out.
type Rewrite = fn(&str) -> Cow<'_, str>;

impl<'a> SortedJson<'a> {
    /// The members of the map at `path`, which is made if need be.
    pub fn map_at(&mut self, path: &[&str]) -> &mut Members<'a> {
        match (self, path) {
            (Self::Map(members), []) => members,
            (Self::Map(members), [key, rest @ ..]) => {
                members.entry((*key).into()).or_insert(Self::Text("{}")).map_at(rest)
            }
            (other, _) => {
                *other = Self::Map(if let Self::Text(json) = other { members(json) } else { Members::new() });
                other.map_at(path)
            }
        }
    }

    /// Serializes with each key and string passed through `rewrite`.
    pub fn with_strings(&self, rewrite: Rewrite) -> impl Serialize {
        Rewritten(self, rewrite)
    }
}

impl Serialize for SortedJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.with_strings(|text| text.into()).serialize(serializer)
    }
}

struct Rewritten<T>(T, Rewrite);

impl Serialize for Rewritten<&SortedJson<'_>> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let &Self(json, rewrite) = self;
        match json {
            SortedJson::Text(json) => Rewritten(*json, rewrite).serialize(serializer),
            SortedJson::String(text) => serializer.serialize_str(&rewrite(text)),
            SortedJson::Map(members) => {
                serializer.collect_map(members.iter().map(|(key, value)| (rewrite(key), Rewritten(value, rewrite))))
            }
        }
    }
}

impl Serialize for Rewritten<&str> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let &Self(json, rewrite) = self;
        match json.bytes().next() {
            Some(b'{') => Rewritten(&SortedJson::Map(members(json)), rewrite).serialize(serializer),
            Some(b'[') => serializer.collect_seq(items(json).into_iter().map(|item| Rewritten(item, rewrite))),
            _ => match serde_json::from_str(json).unwrap_or_default() {
                Value::String(text) => serializer.serialize_str(&rewrite(&text)),
                scalar => scalar.serialize(serializer),
            },
        }
    }
}

/// Empty if `json` is no map.
fn members(json: &str) -> Members<'_> {
    let mut members = Members::new();
    let _ = Cursor::new(json.as_bytes())
        .members(|cursor, key| cursor.raw().map(|text| drop(members.insert(key.into(), SortedJson::Text(text)))));
    members
}

fn items(json: &str) -> Vec<&str> {
    let mut items = Vec::new();
    let _ = Cursor::new(json.as_bytes()).items(|cursor| cursor.raw().map(|text| items.push(text)));
    items
}
