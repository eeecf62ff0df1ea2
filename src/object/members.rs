//! Reading and comparing parts of an object without building the whole tree.

use serde_json::{Map, Value};

use super::Object;
use super::density::{MAX_TREE_BYTES, is_too_dense, tree_bytes};
use super::json::{members_of, pair_differing};
use super::outline::{Member, Outlined};
use super::splice::{assemble, levels};
use super::tree::{first_step, within_metadata};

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
        let members = [(&both[0], &both[1]), (&both[1], &both[0])].map(|(own, other)| {
            own.members_unlike(other)
                .filter(|it| !it.is_metadata() && wanted(it))
                .map(|it| (if it.in_metadata { ("metadata".into(), Some(it.key)) } else { (it.key, None) }, it.text))
        });
        for ((top, inner), texts) in pair_differing(members).into_iter().filter(|(_, [ours, theirs])| ours != theirs) {
            found(&inner.map_or(top, |inner| format!("metadata.{inner}").into()), texts);
        }
    }

    /// As [`Object::partial_tree`], as text.
    pub(crate) fn partial_json(&self, wanted: impl FnMut(&Member<'_>) -> bool) -> String {
        let outlined = self.outlined();
        if is_too_dense(&outlined.json) {
            return self.partial_tree(wanted).to_string();
        }
        let [root, metadata] = levels(outlined.members().filter(wanted));
        assemble(&root, &metadata).0
    }

    /// The value at a JSON pointer, if there is one.
    pub(crate) fn value_at(&self, path: &str) -> Option<Value> {
        let outlined = self.outlined();
        value_in(narrowed(member_around(&outlined, path)?)?)
    }

    /// Whether `other` has a different value at a JSON pointer.
    pub(crate) fn differs_at(&self, other: &Self, path: &str) -> bool {
        let both = [self.outlined(), other.outlined()];
        let [ours, theirs] = both.each_ref().map(|it| member_around(it, path));
        ours != theirs && differ([ours, theirs].map(|it| narrowed(it?)))
    }

    /// Whether the value at a JSON pointer is that of `json`. Null stands for absence.
    pub(crate) fn has_at(&self, path: &str, json: &str) -> bool {
        let outlined = self.outlined();
        match member_around(&outlined, path).and_then(narrowed) {
            Some(own @ (_, "")) => !differ([Some(own), Some((json, ""))]),
            own => own.and_then(value_in).unwrap_or_default() == parse(json),
        }
    }
}

fn differ(sides: [Option<Pointed<'_, '_>>; 2]) -> bool {
    match sides {
        [ours, theirs] if ours == theirs => false,
        [Some((ours, "")), Some((theirs, ""))] if !may_be_equal(ours, theirs) => true,
        [ours, theirs] => ours.and_then(value_in) != theirs.and_then(value_in),
    }
}

/// Some JSON, and a pointer into it.
type Pointed<'a, 'p> = (&'a str, &'p str);

/// The member of the object or of its metadata that holds `path`.
fn member_around<'a, 'p>(object: &'a Outlined<'_>, path: &'p str) -> Option<Pointed<'a, 'p>> {
    if !path.starts_with('/') {
        return Some((&object.json, path));
    }
    let inner = within_metadata(path);
    let (key, rest) = first_step(inner.unwrap_or(path));
    Some((if inner.is_some() { object.metadata(&key) } else { object.member(&key) }?, rest))
}

/// Follows the pointer for as long as it leads through maps.
fn narrowed<'a, 'p>((mut text, mut path): Pointed<'a, 'p>) -> Option<Pointed<'a, 'p>> {
    while path.starts_with('/') && text.starts_with('{') {
        let (key, rest) = first_step(path);
        (text, path) = (members_of(text).filter(|(other, _)| *other == key).last()?.1, rest);
    }
    Some((text, path))
}

fn value_in((text, path): Pointed<'_, '_>) -> Option<Value> {
    parse(text).pointer_mut(path).map(Value::take)
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_default()
}

/// Equal values can have different texts in two ways: by key order, which keeps the sum of the bytes, or by escapes.
fn may_be_equal(a: &str, b: &str) -> bool {
    let sum = |text: &str| text.bytes().map(u32::from).fold(0, u32::wrapping_add);
    sum(a) == sum(b) || [a, b].iter().any(|text| text.contains("\\u") || text.contains("\\/"))
}
