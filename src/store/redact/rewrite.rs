//! Copying an object's JSON with placeholders for what is hidden.
//!
//! It builds no tree, which for a dense object would take a hundred times the memory of its text.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use super::placeholders::{Place, Placeholders};
use super::{Redaction, messages};
use crate::error::{Error, Result};
use crate::object::json::{Cursor, ScanResult};
use crate::object::{Key, Object};

/// The fields of a Secret and of its metadata that are kept. `id` is the name in 2015's API.
const HARMLESS: [&str; 19] = [
    "apiVersion",
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "finalizers",
    "generateName",
    "generation",
    "id",
    "immutable",
    "kind",
    "labels",
    "managedFields",
    "name",
    "namespace",
    "ownerReferences",
    "resourceVersion",
    "selfLink",
    "type",
    "uid",
];

/// How the annotations end in which kubectl, kapp, Rancher, Banzai Cloud's operators and kopf keep a whole manifest.
const COPIES: [&str; 5] =
    ["last-applied-configuration", "kapp.k14s.io/original", "/applied", "last-applied", "last-handled-configuration"];

pub(super) struct Rewriter<'a> {
    key: &'a Key,
    redaction: Redaction,
    placeholders: &'a mut dyn Placeholders,
    /// Whether the object is an Event about one whose contents are hidden.
    is_event_about_hidden: bool,
    json: String,
}

impl<'a> Rewriter<'a> {
    pub fn rewrite(object: &'a Object, redaction: Redaction, placeholders: &'a mut dyn Placeholders) -> Result<Object> {
        let is_hidden = |path| object.value_at(path).is_some_and(|kind| redaction.hides(kind.as_str().unwrap_or("")));
        let mut rewriter = Self {
            key: object.key(),
            redaction,
            placeholders,
            is_event_about_hidden: object.kind().name() == "Event"
                && ["/involvedObject/kind", "/regarding/kind"].into_iter().any(is_hidden),
            json: String::with_capacity(object.json().len()),
        };
        let cursor = &mut Cursor::new(object.json().as_bytes());
        let outcome = if redaction.hides(object.kind().name()) {
            rewriter.hidden_object(cursor)
        } else {
            rewriter.value(cursor, "")
        };
        outcome.map_err(|error| Error::new(format!("{} {}", object.key(), error.kind)))?;
        if rewriter.json == object.json() {
            return Ok(object.clone());
        }
        Object::parse(object.key().cluster(), &rewriter.json)
            .map_err(|error| error.at(object.key()).note("that is with placeholders for its hidden values"))
    }

    /// Copies a Secret or the like, or its metadata.
    fn hidden_object(&mut self, cursor: &mut Cursor<'_>) -> ScanResult<()> {
        self.map(cursor, false, |this, cursor, field| match cursor.peek()? {
            _ if HARMLESS.contains(&field) => this.keep(cursor),
            b'{' if field == "metadata" => this.hidden_object(cursor),
            b'{' => this.map(cursor, field == "annotations", |this, cursor, name| this.hide_entry(cursor, field, name)),
            _ => this.hide_entry(cursor, field, ""),
        })
    }

    /// Copies any other value, which is that of `field` or an item of it. Templates lie at any depth.
    fn value(&mut self, cursor: &mut Cursor<'_>, field: &str) -> ScanResult<()> {
        let hides_configuration = self.redaction == Redaction::Configuration;
        match cursor.peek()? {
            b'{' if self.is_embedded_manifest(cursor.clone())? => self.hidden_object(cursor),
            b'{' => {
                let is_variable = hides_configuration && matches!(field, "env" | "httpHeaders");
                self.map(cursor, hides_configuration && field == "annotations", |this, cursor, inner| match inner {
                    "value" if is_variable => this.hide(cursor, Place::Variable),
                    _ => this.value(cursor, inner),
                })
            }
            b'[' => {
                self.json.push('[');
                cursor.items(|cursor| {
                    self.separate();
                    self.value(cursor, field)
                })?;
                self.json.push(']');
                Ok(())
            }
            b'"' if self.is_event_about_hidden && matches!(field, "message" | "note") => {
                cursor.string().map(|message| self.write(messages::harmless_part(&message)))
            }
            b'"' if messages::quotes_a_secret(&cursor.clone().string()?) => self.hide(cursor, Place::Quotation),
            _ => self.keep(cursor),
        }
    }

    /// Whether the map at `cursor` is a whole Secret or the like inside another object, and no mere reference to one.
    fn is_embedded_manifest(&self, mut cursor: Cursor<'_>) -> ScanResult<bool> {
        let (mut is_hidden_kind, mut has_data) = (false, false);
        cursor.members(|cursor, field| {
            let text = cursor.raw()?;
            is_hidden_kind |= field == "kind" && self.redaction.hides(text.trim_matches('"'));
            has_data |= matches!(field, "data" | "stringData" | "binaryData");
            Ok(())
        })?;
        Ok(is_hidden_kind && has_data)
    }

    /// Copies a map, whose values `member` copies.
    fn map(
        &mut self,
        cursor: &mut Cursor<'_>,
        drops_copies: bool,
        mut member: impl FnMut(&mut Self, &mut Cursor<'_>, &str) -> ScanResult<()>,
    ) -> ScanResult<()> {
        self.json.push('{');
        cursor.members(|cursor, name| {
            if drops_copies && COPIES.iter().any(|ending| name.ends_with(ending)) {
                return cursor.skip();
            }
            self.separate();
            self.write(name);
            self.json.push(':');
            member(self, cursor, name)
        })?;
        self.json.push('}');
        Ok(())
    }

    fn keep(&mut self, cursor: &mut Cursor<'_>) -> ScanResult<()> {
        cursor.raw().map(|text| self.json.push_str(text))
    }

    fn hide_entry(&mut self, cursor: &mut Cursor<'_>, field: &str, name: &str) -> ScanResult<()> {
        self.hide(cursor, Place::Entry { object: self.key, field, name })
    }

    fn hide(&mut self, cursor: &mut Cursor<'_>, place: Place<'_>) -> ScanResult<()> {
        let value = match cursor.peek()? {
            b'n' => return self.keep(cursor),
            b'"' => cursor.string()?,
            _ => Cow::from(cursor.raw()?),
        };
        let placeholder = self.placeholders.placeholder(place, &value);
        // A client that is served a ConfigMap decodes these.
        let is_binary = matches!(place, Place::Entry { field: "binaryData", .. });
        self.write(if is_binary { STANDARD.encode(placeholder) } else { placeholder });
        Ok(())
    }

    fn separate(&mut self) {
        if !self.json.ends_with(['{', '[']) {
            self.json.push(',');
        }
    }

    fn write(&mut self, text: impl Into<Value>) {
        self.json.push_str(&text.into().to_string());
    }
}
