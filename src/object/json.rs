//! A validating cursor over JSON text.
//!
//! One pass finds where an object ends, reads its header, bounds its nesting and notices white
//! space. With `serde_json` that takes three passes, and reading events is most of a replay's
//! time. Whatever the cursor accepts, `serde_json` can decode.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use serde::de::DeserializeOwned;

use super::Text;
use super::scan::{compact_length, plain_length};
use crate::error::Error;

/// How deep an object may nest. Real ones, CustomResourceDefinitions included, stay under 60.
pub(crate) const MAX_DEPTH: usize = 128;

/// Why reading stopped, and at which byte.
#[derive(Debug)]
pub(crate) struct ScanError {
    pub offset: usize,
    pub kind: ScanErrorKind,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum ScanErrorKind {
    /// The text, or the line of a string, ended too soon.
    BreaksOff {
        in_string: bool,
    },
    Invalid(String),
}

impl std::fmt::Display for ScanErrorKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::BreaksOff { in_string: true } => f.write_str("breaks off inside a string"),
            Self::BreaksOff { in_string: false } => f.write_str("breaks off before its end"),
            Self::Invalid(problem) => f.write_str(problem),
        }
    }
}

impl ScanError {
    /// What is wrong with a document as a whole.
    pub fn of_document(problem: impl ToString) -> Self {
        Self { offset: 0, kind: ScanErrorKind::Invalid(problem.to_string()) }
    }

    /// The error of an object that is in no file, so that a position would mean nothing.
    pub(super) fn of_object(self) -> Error {
        Error::new(format!("the object {}", self.kind))
    }
}

pub(crate) type ScanResult<T> = Result<T, ScanError>;

#[derive(Clone)]
pub(crate) struct Cursor<'a> {
    text: &'a [u8],
    /// The same text, if it is known to be UTF-8.
    checked: Option<&'a str>,
    offset: usize,
    depth: usize,
    /// Where white space between tokens was last passed.
    last_space: Option<usize>,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, checked: None, offset: 0, depth: 0, last_space: None }
    }

    pub fn of_text(text: &'a str) -> Self {
        Self { checked: Some(text), ..Self::new(text.as_bytes()) }
    }

    /// A cursor on a value that is to lie inside so many maps and lists.
    pub fn at_depth(text: &'a [u8], depth: usize) -> Self {
        Self { depth: depth.min(MAX_DEPTH), ..Self::new(text) }
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    pub fn invalid(&self, problem: impl Into<String>) -> ScanError {
        ScanError { offset: self.offset, kind: ScanErrorKind::Invalid(problem.into()) }
    }

    /// The first byte of the next token.
    #[inline]
    pub fn peek(&mut self) -> ScanResult<u8> {
        loop {
            match self.text.get(self.offset) {
                Some(b' ' | b'\n' | b'\r' | b'\t') => {
                    self.last_space = Some(self.offset);
                    self.offset += 1;
                }
                Some(&byte) => return Ok(byte),
                None => return Err(self.breaks_off(false)),
            }
        }
    }

    /// Runs `read` on a value whose nesting is counted from here, not from its envelope.
    pub fn as_root<T>(&mut self, read: impl FnOnce(&mut Self) -> ScanResult<T>) -> ScanResult<T> {
        let outer = std::mem::take(&mut self.depth);
        let value = read(self);
        self.depth = outer;
        value
    }

    /// Reads an object. `member` is given each key, and must read or skip its value.
    pub fn members(&mut self, mut member: impl FnMut(&mut Self, &str) -> ScanResult<()>) -> ScanResult<()> {
        self.sequence(b'{', b'}', |cursor| {
            let key = cursor.string()?;
            cursor.expect(b':')?;
            member(cursor, &key)
        })
    }

    /// As [`Cursor::members`], but stops inside the object as soon as `member` finds something.
    pub fn find_member<T>(
        &mut self,
        mut member: impl FnMut(&mut Self, &str) -> ScanResult<Option<T>>,
    ) -> ScanResult<Option<T>> {
        self.expect(b'{')?;
        let mut is_first = true;
        while let Some(key) = self.next_key(std::mem::take(&mut is_first))? {
            if let Some(found) = member(self, &key)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// As [`Cursor::find_member`], in a list. `null` is an empty one.
    pub fn find_item<T>(&mut self, mut item: impl FnMut(&mut Self) -> ScanResult<Option<T>>) -> ScanResult<Option<T>> {
        if self.peek()? == b'n' {
            return self.word("null").map(|()| None);
        }
        let mut before = b'[';
        while self.peek()? != b']' || before == b'[' {
            self.expect(std::mem::replace(&mut before, b','))?;
            if self.peek()? != b']'
                && let Some(found) = item(self)?
            {
                return Ok(Some(found));
            }
        }
        self.expect(b']').map(|()| None)
    }

    /// Reads what is left of an object after one of its values.
    pub fn later_members(&mut self, mut member: impl FnMut(&mut Self, &str) -> ScanResult<()>) -> ScanResult<()> {
        while let Some(key) = self.next_key(false)? {
            member(self, &key)?;
        }
        Ok(())
    }

    /// Passes over a value, and returns its text.
    pub fn raw(&mut self) -> ScanResult<&'a str> {
        let span = self.span()?;
        self.text_since(span.start)
    }

    /// Passes over a value, and returns where it lies.
    pub fn span(&mut self) -> ScanResult<Range<usize>> {
        self.peek()?;
        let start = self.offset;
        self.skip().map(|()| start..self.offset)
    }

    /// As [`Cursor::members`], for a reader that does not care for the keys.
    pub fn values(&mut self, mut value: impl FnMut(&mut Self) -> ScanResult<()>) -> ScanResult<()> {
        self.sequence(b'{', b'}', |cursor| {
            cursor.skip_string()?;
            cursor.expect(b':')?;
            value(cursor)
        })
    }

    /// Reads a list. `item` must read or skip one value.
    pub fn items(&mut self, item: impl FnMut(&mut Self) -> ScanResult<()>) -> ScanResult<()> {
        self.sequence(b'[', b']', item)
    }

    /// Passes over a value of any type.
    #[inline]
    pub fn skip(&mut self) -> ScanResult<()> {
        match self.peek()? {
            b'"' => self.skip_string().map(drop),
            b'{' | b'[' if let Some(length) = compact_length(&self.text[self.offset..], MAX_DEPTH - self.depth) => {
                self.offset += length;
                Ok(())
            }
            _ => self.skip_by_token(),
        }
    }

    fn skip_by_token(&mut self) -> ScanResult<()> {
        match self.peek()? {
            b'"' => self.skip_string().map(drop),
            b'{' => self.values(Self::skip_by_token),
            b'[' => self.items(Self::skip_by_token),
            b't' => self.word("true"),
            b'f' => self.word("false"),
            b'n' => self.word("null"),
            b'-' | b'0'..=b'9' => self.skip_number(),
            _ => Err(self.unexpected("a value")),
        }
    }

    pub fn string(&mut self) -> ScanResult<Cow<'a, str>> {
        self.peek()?;
        let start = self.offset;
        let escaped = self.skip_string()?;
        let quoted = self.text_since(start)?;
        if escaped {
            serde_json::from_str(quoted).map(Cow::Owned).map_err(|error| self.invalid(error.to_string()))
        } else {
            Ok(Cow::Borrowed(&quoted[1..quoted.len() - 1]))
        }
    }

    /// Decodes the value of the field `name`. `null` gives the default.
    pub fn field<T: DeserializeOwned + Default>(&mut self, name: &str) -> ScanResult<T> {
        self.peek()?;
        let start = self.offset;
        or_default(self.raw()?).map_err(|error| {
            self.offset = start;
            self.invalid(format!("has a bad `{name}`: {}", without_position(&error)))
        })
    }

    /// Whether there is white space between the tokens from `start` to here.
    pub fn passed_space_since(&self, start: usize) -> bool {
        self.last_space.is_some_and(|space| space >= start)
    }

    fn next_key(&mut self, is_first: bool) -> ScanResult<Option<Cow<'a, str>>> {
        match self.peek()? {
            b',' if !is_first => self.offset += 1,
            byte if is_first && byte != b'}' => {}
            _ => return self.expect(b'}').map(|()| None),
        }
        let key = self.string()?;
        self.expect(b':').map(|()| Some(key))
    }

    pub fn text_since(&self, start: usize) -> ScanResult<&'a str> {
        if let Some(text) = self.checked.and_then(|text| text.get(start..self.offset)) {
            return Ok(text);
        }
        str::from_utf8(&self.text[start..self.offset]).map_err(|error| ScanError {
            offset: start + error.valid_up_to(),
            kind: ScanErrorKind::Invalid("has bytes that are not UTF-8".into()),
        })
    }

    #[inline]
    fn sequence(&mut self, open: u8, close: u8, mut item: impl FnMut(&mut Self) -> ScanResult<()>) -> ScanResult<()> {
        self.expect(open)?;
        if self.depth == MAX_DEPTH {
            return Err(self.invalid(format!("nests deeper than the limit of {MAX_DEPTH} levels")));
        }
        self.depth += 1;
        if self.peek()? != close {
            item(self)?;
            while self.peek()? == b',' {
                self.offset += 1;
                item(self)?;
            }
        }
        self.depth -= 1;
        self.expect(close)
    }

    #[inline]
    fn expect(&mut self, wanted: u8) -> ScanResult<()> {
        if self.peek()? != wanted {
            return Err(self.unexpected(&format!("`{}`", char::from(wanted))));
        }
        self.offset += 1;
        Ok(())
    }

    /// Returns whether the string has escapes.
    #[inline]
    fn skip_string(&mut self) -> ScanResult<bool> {
        self.expect(b'"')?;
        let mut escaped = false;
        loop {
            self.offset += plain_length(&self.text[self.offset..]);
            match self.text.get(self.offset) {
                Some(b'"') => {
                    self.offset += 1;
                    return Ok(escaped);
                }
                Some(b'\\') => {
                    escaped = true;
                    self.skip_escape()?;
                }
                None | Some(b'\n' | b'\r') => return Err(self.breaks_off(true)),
                Some(_) => return Err(self.invalid("has a control character inside a string")),
            }
        }
    }

    fn skip_escape(&mut self) -> ScanResult<()> {
        let length = match &self.text[self.offset + 1..] {
            [b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => {
                self.offset += 2;
                return Ok(());
            }
            // The first half of a surrogate pair is valid only with the second.
            [b'u', b'd' | b'D', b'8' | b'9' | b'a' | b'b' | b'A' | b'B', ..] => 12,
            [b'u', ..] => 6,
            _ => 2,
        };
        let escape = self.text[self.offset..].iter().take(length).take_while(|byte| !matches!(byte, b'\n' | b'\r'));
        let quoted: Vec<u8> = b"\"".iter().chain(escape).chain(b"\"").copied().collect();
        if serde_json::from_slice::<char>(&quoted).is_ok() && quoted.len() == length + 2 {
            self.offset += length;
            Ok(())
        } else if quoted.len() < length + 2 {
            self.offset += quoted.len() - 2;
            Err(self.breaks_off(true))
        } else {
            Err(self.invalid("has a bad escape inside a string"))
        }
    }

    fn skip_number(&mut self) -> ScanResult<()> {
        let rest = &self.text[self.offset..];
        let length =
            rest.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E')).count();
        let number = &rest[..length];
        let is_plain = length < 19 && number.iter().all(u8::is_ascii_digit) && (length == 1 || number[0] != b'0');
        // A number at the very end may be incomplete, and whatever holds it certainly is.
        if !is_plain && length < rest.len() && serde_json::from_slice::<serde_json::Number>(number).is_err() {
            if matches!(rest[length], b'\n' | b'\r') && !number[length - 1].is_ascii_digit() {
                self.offset += length;
                return Err(self.breaks_off(false));
            }
            return Err(self.invalid("has a malformed number"));
        }
        self.offset += length;
        Ok(())
    }

    fn word(&mut self, word: &str) -> ScanResult<()> {
        for wanted in word.bytes() {
            match self.text.get(self.offset) {
                Some(&byte) if byte == wanted => self.offset += 1,
                None | Some(b'\n' | b'\r') => return Err(self.breaks_off(false)),
                Some(_) => return Err(self.unexpected(&format!("the rest of `{word}`"))),
            }
        }
        Ok(())
    }

    #[cold]
    fn breaks_off(&self, in_string: bool) -> ScanError {
        ScanError { offset: self.offset, kind: ScanErrorKind::BreaksOff { in_string } }
    }

    #[cold]
    fn unexpected(&self, wanted: &str) -> ScanError {
        let byte = self.text[self.offset];
        let found =
            if byte.is_ascii_graphic() { format!("`{}`", char::from(byte)) } else { format!("the byte {byte:#04x}") };
        self.invalid(format!("has {found} where JSON needs {wanted}"))
    }
}

/// Valid JSON without the white space between its tokens.
pub(super) fn compact(text: &str) -> String {
    let (mut in_string, mut escaped) = (false, false);
    let mut compact = text.to_owned();
    compact.retain(|character| {
        in_string ^= character == '"' && !escaped;
        escaped = character == '\\' && !escaped;
        in_string || !character.is_ascii_whitespace()
    });
    compact
}

/// Decodes a value. `null` gives the default.
pub(crate) fn or_default<T: DeserializeOwned + Default>(json: &str) -> serde_json::Result<T> {
    serde_json::from_str(json).map(Option::unwrap_or_default)
}

/// As [`or_default`], and quick for a string without escapes.
#[inline]
pub(crate) fn text(json: &str) -> serde_json::Result<Text> {
    let inner = json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.filter(|inner| !inner.contains('\\')).map_or_else(|| or_default(json), |inner| Ok(inner.into()))
}

/// Decodes text that the cursor has accepted, and so has bounded in depth already.
pub(crate) fn decode<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    deserializer.disable_recursion_limit();
    T::deserialize(&mut deserializer)
}

/// The error's message without its position, which is one in a fragment that the user never sees.
pub(crate) fn without_position(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message).to_owned()
}

/// The keys of a map, each with the JSON of its value, up to anything that is not valid.
pub(crate) fn members_of(json: &str) -> impl Iterator<Item = (Cow<'_, str>, &str)> {
    let mut cursor = Cursor::of_text(json);
    let (is_map, mut is_first) = (cursor.expect(b'{').is_ok(), true);
    std::iter::from_fn(move || {
        let key = is_map.then(|| cursor.next_key(std::mem::take(&mut is_first)))?.ok()??;
        Some((key, json.get(cursor.span().ok()?)?))
    })
}

/// The JSON of each item of a list, up to anything that is not valid.
pub(crate) fn items_of(json: &str) -> Vec<&str> {
    let mut items = Vec::new();
    let _ = Cursor::new(json.as_bytes()).items(|cursor| cursor.span().map(|span| items.extend(json.get(span))));
    items
}

/// The JSON on both sides of each key, with `null` for absence. Members that are the same at the same place are left out.
pub(crate) fn pair_differing<'a, K: Ord>(sides: [impl Iterator<Item = (K, &'a str)>; 2]) -> BTreeMap<K, [&'a str; 2]> {
    let (mut pairs, [mut ours, mut theirs]) = (BTreeMap::new(), sides.map(Iterator::fuse));
    loop {
        match [ours.next(), theirs.next()] {
            [None, None] => return pairs,
            [ours, theirs] if ours == theirs => {}
            members => {
                for (side, (key, text)) in members.into_iter().enumerate().filter_map(|(side, it)| Some((side, it?))) {
                    pairs.entry(key).or_insert(["null"; 2])[side] = text;
                }
            }
        }
    }
}
