//! What is read of every version of an object: what it is, and its [`Meta`].

use std::sync::Arc;

use super::json::{self, Cursor, ScanError, ScanErrorKind, ScanResult};
use super::outline::{Member, Outline};
use super::{Meta, Text};

/// What one pass over a JSON object finds. Unlike an `Object` it needs no name, which a bookmark lacks.
#[derive(Default)]
pub(crate) struct Header {
    pub api_version: Text,
    pub kind: Text,
    pub namespace: Text,
    pub name: Text,
    pub json: Arc<str>,
    pub(super) outline: Outline,
    pub(super) meta: Meta,
    pub(super) has_annotations: bool,
    pub(super) offset: usize,
}

impl Header {
    pub fn read(cursor: &mut Cursor<'_>) -> ScanResult<Self> {
        cursor.peek()?;
        let offset = cursor.offset();
        let outline = cursor.as_root(Outline::scan)?;
        let text = cursor.text_since(offset)?;
        let mut header = Self::outlined(text, outline, offset)?;
        if cursor.passed_space_since(offset) {
            header.json = json::compact(text).into();
            header.outline = Outline::scan(&mut Cursor::new(header.json.as_bytes()))?;
        }
        Ok(header)
    }

    /// The header of `json`, which begins at `offset`. Only the members that it holds are looked at.
    pub(super) fn outlined(json: &str, outline: Outline, offset: usize) -> ScanResult<Self> {
        let mut header = Self { json: json.into(), offset, ..Self::default() };
        for member in outline.all_members(json) {
            header.take(&member, offset + (member.text.as_ptr().addr() - json.as_ptr().addr()))?;
        }
        header.outline = outline;
        Ok(header)
    }

    /// Takes in a `member`, whose value begins at `offset`.
    pub(super) fn take(&mut self, member: &Member<'_>, offset: usize) -> ScanResult<()> {
        self.decode(member).map_err(|error| {
            let parent = if member.in_metadata { "metadata." } else { "" };
            let problem = format!("has a bad `{parent}{}`: {}", member.key, json::without_position(&error));
            ScanError { offset, kind: ScanErrorKind::Invalid(problem) }
        })
    }

    fn decode(&mut self, Member { in_metadata, key, text }: &Member<'_>) -> serde_json::Result<()> {
        match (in_metadata, &**key) {
            (false, "apiVersion") => self.api_version = json::text(text)?,
            (false, "kind") => self.kind = json::text(text)?,
            (false, _) => {}
            (true, "name") => self.name = json::text(text)?,
            (true, "namespace") => self.namespace = json::text(text)?,
            (true, "annotations") => self.has_annotations = true,
            (true, key) => self.meta.take(key, text)?,
        }
        Ok(())
    }
}
