//! Reading, comparing and replacing parts of an object without building the whole tree.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::Object;
use super::density::{MAX_TREE_BYTES, is_too_dense, tree_bytes};
use super::json::pair_differing;
use super::outline::{Member, Outlined};
use super::tree::unescape;

impl Object {
    /// As [`Object::tree`], with only the members of the object and of its metadata that are `wanted`.
    ///
    /// A member that would take the tree past its limit is described in a string.
    pub(crate) fn partial_tree(&self, mut wanted: impl FnMut(&Member<'_>) -> bool) -> Value {
        let (mut root, mut metadata) = (Map::new(), Map::new());
        let outlined = self.outlined();
        let mut room = is_too_dense(&outlined.json).then_some(MAX_TREE_BYTES);
        let mut parse = |text: &str| match room.map(|room| room.checked_sub(tree_bytes(text))) {
            Some(None) if text.starts_with(['{', '[']) => {
                format!("<{} bytes of JSON with the checksum {:08x}>", text.len(), crc32fast::hash(text.as_bytes()))
                    .into()
            }
            left => {
                room = left.flatten().or(room);
                parse(text)
            }
        };
        for member in outlined.members() {
            if member.is_metadata() && member.text.starts_with('{') {
                root.insert(member.key.into(), std::mem::take(&mut metadata).into());
            } else if wanted(&member) {
                if member.in_metadata { &mut metadata } else { &mut root }
                    .insert(member.key.into(), parse(member.text));
            }
        }
        root.into()
    }

    /// Whether `other` has the very same text in all the `wanted` members.
    pub(crate) fn agrees_with(&self, other: &Self, wanted: impl Fn(&Member<'_>) -> bool) -> bool {
        let both = [self.outlined(), other.outlined()];
        let [ours, theirs] = both.each_ref().map(|it| it.members().filter(|it| !it.is_metadata() && wanted(it)));
        ours.eq(theirs)
    }

    /// Tells `found` of each `wanted` member whose text differs in `other`: its dotted path, and both texts. Null stands for absence.
    pub(crate) fn differing_members(
        &self,
        other: &Self,
        wanted: impl Fn(&Member<'_>) -> bool,
        mut found: impl FnMut(&str, [&str; 2]),
    ) {
        let both = [self.outlined(), other.outlined()];
        if both.iter().any(|it| is_too_dense(&it.json)) {
            let [ours, theirs] = [self, other].map(|it| it.partial_tree(&wanted).to_string());
            return found("", [&ours, &theirs]);
        }
        let members = both.each_ref().map(|it| {
            it.members()
                .filter(|it| !it.is_metadata() && wanted(it))
                .map(|it| (if it.in_metadata { ("metadata".into(), it.key) } else { (it.key, Cow::from("")) }, it.text))
        });
        for ((top, inner), texts) in pair_differing(members).into_iter().filter(|(_, [ours, theirs])| ours != theirs) {
            found(&if inner.is_empty() { top } else { format!("{top}.{inner}").into() }, texts);
        }
    }

    /// As [`Object::partial_tree`], as text.
    pub(crate) fn partial_json(&self, wanted: impl FnMut(&Member<'_>) -> bool) -> Option<String> {
        let outlined = self.outlined();
        if is_too_dense(&outlined.json) {
            return Some(self.partial_tree(wanted).to_string());
        }
        let [root, metadata] = levels(outlined.members().filter(wanted));
        assemble(root, &metadata)
    }

    /// The value at a JSON pointer, if there is one.
    pub(crate) fn value_at(&self, path: &str) -> Option<Value> {
        let outlined = self.outlined();
        let (text, rest) = text_around(&outlined, path)?;
        parse(text).pointer_mut(rest).map(Value::take)
    }

    /// Whether `other` has a different value at a JSON pointer.
    pub(crate) fn differs_at(&self, other: &Self, path: &str) -> bool {
        let [ours, theirs] = [self.outlined(), other.outlined()];
        match (text_around(&ours, path), text_around(&theirs, path)) {
            (ours, theirs) if ours == theirs => false,
            (Some((ours, "")), Some((theirs, ""))) if !may_be_equal(ours, theirs) => true,
            _ => self.value_at(path) != other.value_at(path),
        }
    }

    /// This object with other values at some paths, each of which names a member of it or of its
    /// metadata. Null removes one. The rest keeps its text, and stays sorted if it was.
    pub(crate) fn with_members<'a>(&self, changes: impl IntoIterator<Item = (&'a str, &'a Value)>) -> Option<Self> {
        let outlined = self.outlined();
        let [mut root, mut metadata] = levels(outlined.members());
        for (path, value) in changes {
            let (members, key) = match path.strip_prefix("/metadata/") {
                Some(key) => (&mut metadata, key),
                None => (&mut root, path.strip_prefix('/')?),
            };
            members.retain(|(other, _)| other != key);
            if !value.is_null() {
                let place = members.partition_point(|(other, _)| **other < *key);
                members.insert(place, (key.into(), serde_json::to_string(value).ok()?.into()));
            }
        }
        Self::parse(self.key().cluster(), &assemble(root, &metadata)?).ok()
    }
}

/// The text of the smallest member that holds `path`, and the rest of the path.
fn text_around<'a, 'p>(object: &'a Outlined<'_>, path: &'p str) -> Option<(&'a str, &'p str)> {
    let in_metadata = path.starts_with("/metadata/");
    let Some(inner) = path.strip_prefix(if in_metadata { "/metadata/" } else { "/" }) else {
        return Some((&object.json, path));
    };
    let (key, rest) = inner.split_at(inner.find('/').unwrap_or(inner.len()));
    let key = unescape(key);
    Some((if in_metadata { object.metadata(&key) } else { object.member(&key) }?, rest))
}

/// Keys, each with the JSON of its value.
type Level<'a> = Vec<(Cow<'a, str>, Cow<'a, str>)>;

/// The members of an object itself, and those of its metadata.
fn levels<'a>(members: impl Iterator<Item = Member<'a>>) -> [Level<'a>; 2] {
    let [mut root, mut metadata] = [Vec::with_capacity(8), Vec::with_capacity(16)];
    for Member { in_metadata, key, text } in members {
        if in_metadata { &mut metadata } else { &mut root }.push((key, Cow::from(text)));
    }
    [root, metadata]
}

/// The JSON of an object, from what [`levels`] gives.
fn assemble(mut root: Level<'_>, metadata: &Level<'_>) -> Option<String> {
    root.iter_mut().find(|(key, _)| key == "metadata")?.1 = join(metadata)?.into();
    join(&root)
}

/// The JSON of a map with these keys and values.
fn join(members: &Level<'_>) -> Option<String> {
    let mut json = Vec::with_capacity(members.iter().map(|(key, text)| key.len() + text.len() + 4).sum::<usize>() + 2);
    json.push(b'{');
    for (index, (key, text)) in members.iter().enumerate() {
        json.extend((index > 0).then_some(b','));
        serde_json::to_writer(&mut json, key).ok()?;
        json.push(b':');
        json.extend_from_slice(text.as_bytes());
    }
    json.push(b'}');
    String::from_utf8(json).ok()
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_default()
}

/// Equal values can have different texts in two ways: by key order, which keeps the sum of the bytes, or by escapes.
fn may_be_equal(a: &str, b: &str) -> bool {
    let sum = |text: &str| text.bytes().map(u32::from).fold(0, u32::wrapping_add);
    sum(a) == sum(b) || [a, b].iter().any(|text| text.contains("\\u") || text.contains("\\/"))
}
