//! Another version of an object, made by replacing parts of its text. What stays is neither parsed nor checked again.

use std::borrow::Cow;

use serde_json::Value;

use super::json::{Cursor, ScanError, ScanResult, members_of};
use super::outline::{INNER, Member};
use super::scan::plain_length;
use super::tree::{first_step, segments, within_metadata};
use super::{Field, Header, Map, Object, Outline};
use crate::error::Result;

const NULL: &str = "null";

/// The keys of a map, each with the JSON of its value.
pub(super) type Level<'a> = Vec<(Cow<'a, str>, Cow<'a, str>)>;

impl Object {
    /// This object with `fields` set, none of which may be the whole metadata. Keys that were sorted stay so.
    pub(crate) fn with_fields(&self, fields: &[Field]) -> Result<Self> {
        if self.is_old() {
            return self.with_tree(&Field::set_all(fields, self.tree()));
        }
        self.spliced(fields).map_err(ScanError::of_object)
    }

    /// This object after `edit` of its tree. What stays keeps its text and its order, so the two are quickly compared.
    pub(crate) fn with_edit<T>(&self, edit: impl FnOnce(&mut Value) -> Option<T>) -> Option<(T, Self)> {
        let was = self.tree();
        let mut tree = was.clone();
        let outcome = edit(&mut tree)?;
        let edited = if self.is_old() {
            self.with_tree(&tree)
        } else {
            Self::parse(self.key().cluster(), &edited_text(&self.text(), &was, &tree))
        };
        Some((outcome, edited.ok()?))
    }

    fn spliced(&self, fields: &[Field]) -> ScanResult<Self> {
        let (outlined, mut header) = (self.outlined(), self.header());
        let [mut root, mut metadata] = levels(outlined.members());
        for field in fields {
            let (path, json) = (field.path(), field.json());
            Cursor::at_depth(json.as_bytes(), segments(path).count()).skip()?;
            let inner = within_metadata(path);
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

/// The JSON of `tree`, with as much as possible of the `text` of what it `was`.
fn edited_text<'a>(text: &'a str, was: &Value, tree: &'a Value) -> Cow<'a, str> {
    let (before, after) = match (was, tree) {
        _ if was == tree => return text.into(),
        (Value::Object(before), Value::Object(after)) => (before, after),
        _ => return tree.to_string().into(),
    };
    // Of a key that comes twice, the last counts.
    let present: Map<_, _> = members_of(text).collect();
    let kept = present.into_iter().filter_map(|(key, text)| {
        let text = edited_text(text, before.get(&*key)?, after.get(&*key)?);
        Some((key, text))
    });
    let added = after.iter().filter(|(key, _)| !before.contains_key(*key));
    let members = kept.chain(added.map(|(key, value)| (key.into(), value.to_string().into()))).collect();
    let mut edited = String::with_capacity(text.len() + 256);
    write_map(&mut edited, &members, |edited, _, json| edited.push_str(json));
    edited.into()
}

/// Puts `json` at `path`, making maps of whatever lies on the way. Returns the member of `level` that holds it.
fn set<'l, 'a>(level: &'l mut Level<'a>, path: &'a str, json: String) -> (Cow<'a, str>, &'l str) {
    let (key, rest) = first_step(path);
    let present = level.iter().rfind(|(other, _)| *other == key).map(|(_, text)| &**text);
    let text = match present {
        _ if rest.is_empty() => json,
        _ if json == NULL && !present.is_some_and(|text| text.starts_with('{')) => present.unwrap_or(NULL).into(),
        _ => {
            let present = present.unwrap_or_default();
            let mut text = String::with_capacity(present.len() + rest.len() + json.len() + 8);
            let mut inner = members_of(present).map(|(key, text)| (key, text.into())).collect();
            set(&mut inner, rest, json);
            write_map(&mut text, &inner, |text, _, json| text.push_str(json));
            text
        }
    };
    level.retain(|(other, _)| *other != key);
    if text == NULL {
        return (key, NULL);
    }
    let place = level.partition_point(|(other, _)| *other < key);
    level.insert(place, (key.clone(), text.into()));
    (key, &level[place].1)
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
    let (mut text, mut ends) = (String::with_capacity(room), Vec::with_capacity(root.len() + metadata.len()));
    write_map(&mut text, root, |text, key, json| {
        if key == "metadata" {
            write_map(text, metadata, |text, _, json| {
                text.push_str(json);
                ends.push(Outline::end_at(text.len()) | INNER);
            });
        } else {
            text.push_str(json);
        }
        ends.push(Outline::end_at(text.len()));
    });
    (text, Outline(ends.into()))
}

fn write_map(text: &mut String, members: &Level<'_>, mut write_value: impl FnMut(&mut String, &str, &str)) {
    text.push('{');
    for (index, (key, json)) in members.iter().enumerate() {
        text.extend((index > 0).then_some(','));
        if plain_length(key.as_bytes()) == key.len() {
            text.extend(["\"", key, "\":"]);
        } else {
            text.extend([&Value::from(&**key).to_string(), ":"]);
        }
        write_value(text, key, json);
    }
    text.push('}');
}
