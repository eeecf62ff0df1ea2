//! Another version of an object, made by replacing parts of its text. What stays is neither parsed nor checked again.

use std::borrow::Cow;

use super::json::{Cursor, ScanResult, members_of};
use super::outline::{INNER, Member};
use super::tree::{segments, unescape};
use super::{Field, Header, Object, Outline};
use crate::error::{Error, Result};

const NULL: &str = "null";

/// The keys of a map, each with the JSON of its value.
pub(super) type Level<'a> = Vec<(Cow<'a, str>, Cow<'a, str>)>;

impl Object {
    /// This object with `fields` set, none of which may be the whole metadata. Keys that were sorted stay so.
    pub(crate) fn with_fields(&self, fields: &[Field]) -> Result<Self> {
        if self.is_old() {
            return self.with_tree(&Field::set_all(fields, self.tree()));
        }
        self.spliced(fields).map_err(|error| Error::new(format!("the object {}", error.kind)))
    }

    fn spliced(&self, fields: &[Field]) -> ScanResult<Self> {
        let (outlined, mut header) = (self.outlined(), self.header());
        let [mut root, mut metadata] = levels(outlined.members());
        for field in fields {
            let (path, json) = (field.path(), field.json());
            Cursor::at_depth(json.as_bytes(), segments(path).count()).skip()?;
            let inner = path.strip_prefix("/metadata").filter(|inner| inner.starts_with('/'));
            let level = if inner.is_some() { &mut metadata } else { &mut root };
            let (key, text) = set(level, inner.unwrap_or(path), json);
            header.take(&Member { in_metadata: inner.is_some(), key, text }, 0)?;
        }
        let (json, outline) = assemble(&root, &metadata);
        let mut object = Header { json: json.into(), outline, ..header }.into_object(self.key().cluster())?;
        object.share_key_with(self);
        Ok(object)
    }
}

/// Puts `json` at `path`, making maps of whatever lies on the way. Returns the member of `level` that holds it.
fn set<'l, 'p>(level: &'l mut Level<'_>, path: &'p str, json: String) -> (Cow<'p, str>, &'l str) {
    let (key, rest) = first_step(path);
    let present = level.iter().rfind(|(other, _)| *other == key).map(|(_, text)| &**text);
    let text = match present {
        _ if rest.is_empty() => json,
        _ if json == NULL && !present.is_some_and(|text| text.starts_with('{')) => present.unwrap_or(NULL).into(),
        _ => {
            let mut inner = members_of(present.unwrap_or_default()).map(|(key, text)| (key, text.into())).collect();
            set(&mut inner, rest, json);
            let mut text = Vec::new();
            write_map(&mut text, &inner, |text, _, json| text.extend(json.as_bytes()));
            String::from_utf8(text).expect("it is made of strings")
        }
    };
    level.retain(|(other, _)| *other != key);
    if text == NULL {
        return (key, NULL);
    }
    let place = level.partition_point(|(other, _)| *other < key);
    level.insert(place, (key.to_string().into(), text.into()));
    (key, &level[place].1)
}

/// The first key of a JSON pointer, and the pointer from there.
pub(super) fn first_step(path: &str) -> (Cow<'_, str>, &str) {
    let path = path.strip_prefix('/').unwrap_or(path);
    let (key, rest) = path.split_at(path.bytes().position(|byte| byte == b'/').unwrap_or(path.len()));
    (unescape(key), rest)
}

/// The members of an object itself, and those of its metadata.
pub(super) fn levels<'a>(members: impl Iterator<Item = Member<'a>>) -> [Level<'a>; 2] {
    let [mut root, mut metadata] = [Vec::with_capacity(8), Vec::with_capacity(16)];
    for Member { in_metadata, key, text } in members {
        if in_metadata { &mut metadata } else { &mut root }.push((key, Cow::from(text)));
    }
    [root, metadata]
}

/// The JSON of an object and its outline, from what [`levels`] gives.
pub(super) fn assemble(root: &Level<'_>, metadata: &Level<'_>) -> (String, Outline) {
    let room = root.iter().map(|(key, json)| key.len() + json.len() + 4).sum::<usize>() + 256;
    let (mut text, mut ends) = (Vec::with_capacity(room), Vec::with_capacity(root.len() + metadata.len()));
    write_map(&mut text, root, |text, key, json| {
        if key == "metadata" {
            write_map(text, metadata, |text, _, json| {
                text.extend(json.as_bytes());
                ends.push(Outline::end_at(text.len()) | INNER);
            });
        } else {
            text.extend(json.as_bytes());
        }
        ends.push(Outline::end_at(text.len()));
    });
    (String::from_utf8(text).expect("it is made of strings"), Outline(ends.into()))
}

fn write_map(text: &mut Vec<u8>, members: &Level<'_>, mut write_value: impl FnMut(&mut Vec<u8>, &str, &str)) {
    text.push(b'{');
    for (index, (key, json)) in members.iter().enumerate() {
        text.extend((index > 0).then_some(b','));
        serde_json::to_writer(&mut *text, key).expect("a string can be written to memory");
        text.push(b':');
        write_value(text, key, json);
    }
    text.push(b'}');
}
