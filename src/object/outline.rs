//! Where the members of an object end in its text, so that a reader can go straight to those it wants.

use std::borrow::Cow;
use std::ops::Range;

use serde::de::value::MapDeserializer;
use serde::de::{DeserializeOwned, Deserializer, IntoDeserializer, Visitor};

use super::json::{self, Cursor, ScanResult};
use super::scan::plain_length;
use super::shared::AS_TEXT;

const METADATA: &str = "metadata";

/// The low bit of an entry, set for a member of the metadata.
pub(super) const INNER: u32 = 1;

/// An index of the members of an object and of its metadata, in text order. Each entry is the offset of the
/// member's end, shifted left by one bit for [`INNER`]. The native log stores these numbers.
#[derive(Clone, Default)]
pub(crate) struct Outline(pub Box<[u32]>);

/// A key and its value, at the top of an object or of its metadata.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Member<'a> {
    pub in_metadata: bool,
    pub key: Cow<'a, str>,
    /// The value's JSON.
    pub text: &'a str,
}

impl Outline {
    /// Indexes the object at the cursor, and moves past it.
    pub(super) fn scan(cursor: &mut Cursor<'_>) -> ScanResult<Self> {
        let (start, mut ends) = (cursor.offset(), Vec::with_capacity(20));
        let end = |cursor: &Cursor<'_>| Self::end_at(cursor.offset() - start);
        cursor.members(|cursor, key| {
            if key == METADATA && cursor.peek()? == b'{' {
                cursor.values(|cursor| cursor.skip().map(|()| ends.push(end(cursor) | INNER)))?;
            } else {
                cursor.skip()?;
            }
            ends.push(end(cursor));
            Ok(())
        })?;
        Ok(Self(ends.as_slice().into()))
    }

    /// The entry of a member that ends at `offset`. An object that is too long for this is refused for its size.
    pub(super) fn end_at(offset: usize) -> u32 {
        (offset as u32) << 1
    }

    /// The top-level members of `json`.
    pub(super) fn members<'a>(&'a self, json: &'a str) -> impl Iterator<Item = Member<'a>> {
        let mut start = 0;
        self.0.iter().filter(|end| *end & INNER == 0).map_while(move |end| Span::next(&mut start, *end).member(json))
    }

    /// As [`Outline::members`], with those of the metadata before the metadata itself.
    pub(super) fn all_members<'a>(&'a self, json: &'a str) -> impl Iterator<Item = Member<'a>> {
        self.spans(json).map_while(|span| span.member(json))
    }

    fn spans(&self, json: &str) -> impl Iterator<Item = Span> {
        let (mut start, mut inner_start) = (0, None);
        self.0.iter().map_while(move |&end| {
            if end & INNER == 0 {
                inner_start = None;
                return Some(Span::next(&mut start, end));
            }
            Some(Span::next(inner_start.insert(inner_start.or_else(|| Some(key_after(json, start)?.1))?), end))
        })
    }
}

/// Where a member lies, from the brace or comma before its key.
struct Span {
    in_metadata: bool,
    bytes: Range<usize>,
}

impl Span {
    /// That from `start` to the entry `end`, to which `start` then moves.
    #[inline]
    fn next(start: &mut usize, end: u32) -> Self {
        let offset = (end >> 1) as usize;
        Self { in_metadata: end & INNER != 0, bytes: std::mem::replace(start, offset)..offset }
    }

    #[inline(always)]
    fn member(self, json: &str) -> Option<Member<'_>> {
        let (key, value) = key_after(json, self.bytes.start)?;
        Some(Member { in_metadata: self.in_metadata, key, text: json.get(value..self.bytes.end)? })
    }
}

/// An object's text with its outline.
pub(crate) struct Outlined<'a> {
    pub(super) json: Cow<'a, str>,
    pub(super) outline: &'a Outline,
}

impl Outlined<'_> {
    /// The members of the object and of its metadata.
    pub fn members(&self) -> impl Iterator<Item = Member<'_>> {
        self.outline.all_members(&self.json)
    }

    /// Those of its [members](Self::members) that `other` does not have in the same position, with the same text.
    pub(super) fn members_unlike<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Member<'a>> {
        let whole = |object: &'a Self, span: &Span| (span.in_metadata, object.json.get(span.bytes.clone()));
        let mut theirs = other.outline.spans(&other.json).map(move |span| whole(other, &span));
        let unlike = self.outline.spans(&self.json).filter(move |span| theirs.next() != Some(whole(self, span)));
        unlike.map_while(|span| span.member(&self.json))
    }

    /// The JSON of a member of the object itself.
    pub fn member(&self, key: &str) -> Option<&str> {
        Some(self.outline.members(&self.json).filter(|member| member.key == key).last()?.text)
    }

    /// The JSON of a member of the metadata.
    pub fn metadata(&self, key: &str) -> Option<&str> {
        Some(self.members().filter(|member| member.in_metadata && member.key == key).last()?.text)
    }

    /// A member that `T` ignores is not even scanned.
    pub(super) fn decode<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        let members = self.outline.members(&self.json).map(|member| (member.key, Unread(member.text)));
        // Some types cannot be decoded member by member. The text of a restored object has not been validated yet.
        T::deserialize(MapDeserializer::new(members)).or_else(|error| match Cursor::new(self.json.as_bytes()).skip() {
            Ok(()) => json::decode(&self.json),
            Err(_) => Err(error),
        })
    }
}

impl Member<'_> {
    pub(super) fn is_metadata(&self) -> bool {
        !self.in_metadata && self.key == METADATA
    }
}

/// The key after the brace or comma at `at`, and where its value begins.
#[inline(always)]
fn key_after(json: &str, at: usize) -> Option<(Cow<'_, str>, usize)> {
    if let [b'{' | b',', b'"', rest @ ..] = json.as_bytes().get(at..)?
        && let length = plain_length(rest)
        && let [b'"', b':', b'!'..=u8::MAX, ..] = rest[length..]
    {
        return Some((json.get(at + 2..at + 2 + length)?.into(), at + 4 + length));
    }
    unusual_key_after(json, at)
}

/// As [`key_after`], with white space or escapes.
#[cold]
fn unusual_key_after(json: &str, at: usize) -> Option<(Cow<'_, str>, usize)> {
    let text = json.get(at..)?.trim_ascii_start().get(1..)?;
    let mut cursor = Cursor::new(text.as_bytes());
    let key = cursor.string().ok()?;
    let value = text[cursor.offset()..].trim_ascii_start().strip_prefix(':')?.trim_ascii_start();
    Some((key, json.len() - value.len()))
}

/// A value that goes to `serde_json` only if it is wanted.
struct Unread<'a>(&'a str);

macro_rules! forward_to_serde_json {
    ($($method:ident($($argument:ident: $type:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $($argument: $type,)* visitor: V) -> serde_json::Result<V::Value> {
            serde_json::Deserializer::from_str(self.0).$method($($argument,)* visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Unread<'de> {
    type Error = serde_json::Error;

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> serde_json::Result<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> serde_json::Result<V::Value> {
        if name == AS_TEXT {
            return visitor.visit_borrowed_str(self.0);
        }
        serde_json::Deserializer::from_str(self.0).deserialize_newtype_struct(name, visitor)
    }

    forward_to_serde_json! {
        deserialize_any()
        deserialize_option()
        deserialize_struct(name: &'static str, fields: &'static [&'static str])
        deserialize_enum(name: &'static str, variants: &'static [&'static str])
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf
        unit unit_struct seq tuple tuple_struct map identifier
    }
}

impl<'de> IntoDeserializer<'de, serde_json::Error> for Unread<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
