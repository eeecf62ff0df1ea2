//! What a JSON document is, told from its keys.

use super::audit::{self, Line};
use super::watch::{self, Record};
use super::{kwok, objects};
use crate::object::json::{Cursor, Fault, Scan};
use crate::object::tree::Tree;
use crate::object::{Cluster, Header, Object, Text};

/// One document of a file, or one item of a list in it.
pub(super) enum Item {
    Event(Record),
    /// An object that stands alone.
    Object(Object),
    /// An object in a list, which may leave its kind to the list.
    Listed(Box<Header>),
    /// The end of a list, whatever it held.
    ListEnd(Envelope),

    Audit(Box<Line>),
    Kwok(Box<kwok::Action>),
    /// Some other line of a cloud's log export.
    Foreign,
}

/// What a list says of itself.
#[derive(Default)]
pub(super) struct Envelope {
    pub api_version: Text,
    pub kind: Text,
    /// Whether it is one page of several, or breaks off.
    pub is_partial: bool,
    has_name: bool,
}

/// How a document begins.
pub(super) enum Start {
    Item(Item),
    /// It is a list, which may be of any size. The cursor is at the bracket.
    List(Envelope),
}

enum Shape {
    Watch,
    Audit(audit::Export),
    List,
}

impl Envelope {
    /// Reads or skips the value of one of the list's keys.
    pub fn read_member(&mut self, cursor: &mut Cursor<'_>, key: &str) -> Scan<()> {
        match key {
            "apiVersion" => self.api_version = cursor.field(key)?,
            "kind" => self.kind = cursor.field(key)?,
            "metadata" if cursor.peek()? == b'{' => cursor.members(|cursor, key| {
                self.has_name |= key == "name";
                match key {
                    "continue" => cursor.field(key).map(|token: Text| self.is_partial |= !token.is_empty()),
                    _ => cursor.skip(),
                }
            })?,
            _ => cursor.skip()?,
        }
        Ok(())
    }

    fn may_list_under(&self, key: &str) -> bool {
        match key {
            "items" => self.kind.is_empty() || self.kind.ends_with("List"),
            "records" | "events" | "logEvents" | "results" | "entries" => {
                self.kind.is_empty() && self.api_version.is_empty()
            }
            _ => false,
        }
    }
}

/// Reads a document of `cluster`. Looking for the key that tells costs a watch event a few dozen bytes.
pub(super) fn read(cursor: &mut Cursor<'_>, cluster: Cluster, in_list: bool) -> Scan<Start> {
    let (mut scout, mut envelope, mut may_wrap) = (cursor.clone(), Envelope::default(), false);
    let shape = scout.find_member(|scout, key| {
        Ok(Some(match key {
            "object" => Shape::Watch,
            "auditID" | "requestURI" => Shape::Audit(audit::Export::Plain),
            "protoPayload" | "insertId" => Shape::Audit(audit::Export::CloudLogging),
            "AuditId" => Shape::Audit(audit::Export::AksTable),
            _ if envelope.may_list_under(key) && scout.peek()? == b'[' => Shape::List,
            _ => {
                may_wrap |= audit::WRAPPER_KEYS.contains(&key);
                return envelope.read_member(scout, key).map(|()| None);
            }
        }))
    })?;
    let is_object = envelope.has_name || !envelope.kind.is_empty();
    Ok(Start::Item(match shape {
        Some(Shape::List) => {
            *cursor = scout;
            return Ok(Start::List(envelope));
        }
        Some(Shape::Audit(export)) => export.read(cursor)?,
        None if is_object => read_object(cursor, envelope, cluster, in_list)?,
        None if may_wrap => audit::Export::Wrapped.read(cursor)?,
        Some(Shape::Watch) | None => Item::Event(watch::read(cursor, cluster)?),
    }))
}

fn read_object(cursor: &mut Cursor<'_>, envelope: Envelope, cluster: Cluster, in_list: bool) -> Scan<Item> {
    let header = Header::read(cursor)?;
    match (envelope.kind.as_str(), envelope.has_name) {
        (kind, false) if kind.ends_with("List") => Ok(Item::ListEnd(envelope)),
        ("Status", false) => {
            let status: serde_json::Value = serde_json::from_str(&header.json).unwrap_or_default();
            Err(Fault::of_document(format!("is an error from the API server: {}", status.text("/message"))))
        }
        ("Table", false) => Err(Fault::of_document("is a table, which cannot be replayed")),
        _ if envelope.api_version.starts_with(kwok::GROUP) => kwok::read(&header),
        (_, true) if in_list && !header.name.is_empty() => Ok(Item::Listed(Box::new(header))),
        _ => objects::in_default_namespace(header, cluster).map(Item::Object),
    }
}
