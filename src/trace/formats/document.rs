//! What a JSON document is, told from its keys.

use super::audit::{self, Export, Line};
use super::item::{Envelope, Item};
use super::{kwok, watch};
use crate::object::json::{Cursor, ScanError, ScanResult};
use crate::object::tree::Tree;
use crate::object::{Cluster, Header, Object};

const NO_EVENT: &str = "is not a watch event, which has a `type` and an `object`";

/// How a document begins.
pub(super) enum Start {
    Item(Item),
    /// It is a list, which may be of any size. The cursor is at the bracket.
    List(Envelope),
}

/// What a document lies in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Enclosure {
    File,
    Array,
    List,
}

enum Shape {
    Watch,
    Audit(Export),
    List,
}

/// Reads a document of `cluster`. Looking for the key that tells costs a watch event a few dozen bytes.
pub(super) fn read(cursor: &mut Cursor<'_>, cluster: Cluster, enclosure: Enclosure) -> ScanResult<Start> {
    let (mut lookahead, mut envelope) = (cursor.clone(), Envelope::default());
    let shape = lookahead.find_member(|lookahead, key| {
        Ok(Some(match key {
            "object" if lookahead.peek()? == b'{' => Shape::Watch,
            "auditID" | "requestURI" => Shape::Audit(Export::Plain),
            "protoPayload" | "insertId" => Shape::Audit(Export::CloudLogging),
            "AuditId" => Shape::Audit(Export::AksTable),
            _ if envelope.may_list_under(key) && lookahead.peek()? == b'[' => Shape::List,
            _ => return envelope.read_member(lookahead, key).map(|()| None),
        }))
    })?;
    let is_reply = envelope.kind.ends_with("List") || matches!(envelope.kind.as_str(), "Status" | "Table");
    Ok(Start::Item(match shape {
        Some(Shape::List) => {
            *cursor = lookahead;
            return Ok(Start::List(envelope));
        }
        Some(Shape::Watch) => Item::Event(watch::read(cursor, cluster)?),
        Some(Shape::Audit(export)) => entries_or(export.read(cursor)?, NO_EVENT),
        None if envelope.has_name || is_reply || envelope.api_version.starts_with(kwok::GROUP) => {
            read_object(cursor, envelope, cluster, enclosure)?
        }
        None if envelope.kind.is_empty() => read_wrapped_audit(cursor)?,
        None => entries_or(audit::entries_in(cursor.raw()?)?, "has no `metadata.name`"),
    }))
}

/// Reads a value that is of some other program, and may have audit entries inside.
pub(super) fn read_wrapped_audit(cursor: &mut Cursor<'_>) -> ScanResult<Item> {
    Ok(entries_or(audit::entries_in(cursor.raw()?)?, NO_EVENT))
}

fn entries_or(entries: Vec<Line>, lack: &'static str) -> Item {
    if entries.is_empty() { Item::Foreign(lack) } else { Item::Audit(entries) }
}

fn read_object(
    cursor: &mut Cursor<'_>,
    envelope: Envelope,
    cluster: Cluster,
    enclosure: Enclosure,
) -> ScanResult<Item> {
    let header = Header::read(cursor)?;
    let is_listed = enclosure == Enclosure::List || (enclosure == Enclosure::Array && envelope.kind.is_empty());
    match (envelope.kind.as_str(), envelope.has_name) {
        (kind, false) if kind.ends_with("List") => Ok(Item::ListEnd(envelope)),
        ("Status", false) => {
            let status: serde_json::Value = serde_json::from_str(&header.json).unwrap_or_default();
            Err(ScanError::of_document(format!("is an error from the API server: {}", status.text("/message"))))
        }
        ("Table", false) => Err(ScanError::of_document("is a table, which cannot be replayed")),
        _ if envelope.api_version.starts_with(kwok::GROUP) => {
            Ok(kwok::read(&header)?.map_or_else(|| Item::ListEnd(Envelope::default()), Item::Kwok))
        }
        (_, true) if is_listed && !header.name.is_empty() => Ok(Item::Listed(Box::new(header))),
        ("", _) => Ok(entries_or(audit::entries_in(&header.json)?, "has no `kind`")),
        _ => in_default_namespace(header, cluster).map(Item::Object),
    }
}

/// The object of a manifest, which kubectl would put in `default` if it names no namespace.
pub(in crate::trace) fn in_default_namespace(header: Header, cluster: Cluster) -> ScanResult<Object> {
    let object = header.into_object(cluster)?;
    let is_namespaced = object.kind().built_in().is_some_and(|built_in| built_in.namespaced);
    if !is_namespaced || !object.key().namespace().is_empty() || object.is_old() {
        return Ok(object);
    }
    let mut tree = object.tree();
    tree.set("/metadata/namespace", "default");
    object.with_tree(&tree).map_err(ScanError::of_document)
}
