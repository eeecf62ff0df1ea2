//! Watch events as JSON: what the API server sends, and what kreplay saves.
//!
//! kreplay's additions (`time`, `cluster`, `writer`, `coverage` and more) are extra keys, and its coverage
//! events are bookmarks, so other readers of watch events can take its files as they are.

use std::io::{self, Write};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

use crate::object::json::{Cursor, ScanError, ScanResult};
use crate::object::tree::Tree;
use crate::object::{Cluster, Header, Key, Kind, Text, Time};
use crate::trace::event::{Event, Fact, Scope};
use crate::trace::request::Request;

/// An event as a file gives it, perhaps without a time.
pub(in crate::trace) struct Record {
    pub event: Event,
    pub is_timed: bool,
}

impl Record {
    pub fn new(time: Option<Time>, fact: Fact) -> Self {
        Self { event: Event::new(time.unwrap_or_default(), fact), is_timed: time.is_some() }
    }
}

#[derive(Serialize, Deserialize)]
struct RefusedWrite {
    verb: Text,
    code: u16,
    message: Text,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum EventType {
    Added,
    Modified,
    Deleted,
    Bookmark,
    Error,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Coverage {
    Listed,
    Gap,
    Unknown,
}

/// Reads one event, which belongs to `cluster` unless it names another.
pub(super) fn read(cursor: &mut Cursor<'_>, cluster: Cluster) -> ScanResult<Record> {
    let (mut r#type, mut time, mut writer, mut coverage, mut header) = (None, None, None, None, None);
    let (mut agent, mut request, mut refused, mut time_inferred) = (None, None, None, false);
    let mut own_cluster = Text::default();
    cursor.members(|cursor, key| {
        match key {
            "object" => header = Some(Header::read(cursor)?),
            "type" => r#type = cursor.field(key)?,
            "time" => time = cursor.field(key)?,
            "timeInferred" => time_inferred = cursor.field(key)?,
            "cluster" => own_cluster = cursor.field(key)?,
            "writer" => writer = cursor.field(key)?,
            "agent" => agent = cursor.field(key)?,
            // Other programs' records may have a key of this name too.
            "request" => request = serde_json::from_str(cursor.raw()?).ok().map(Arc::new),
            "refused" => refused = cursor.field(key)?,
            "coverage" => coverage = cursor.field(key)?,
            _ => cursor.skip()?,
        }
        Ok(())
    })?;
    let (Some(r#type), Some(header)) = (r#type, header) else {
        return Err(ScanError::of_document("is not a watch event, which has a `type` and an `object`"));
    };
    let cluster = if own_cluster.is_empty() { cluster } else { Cluster::named(&own_cluster) };
    let is_plain_bookmark = matches!(r#type, EventType::Bookmark) && coverage.is_none() && refused.is_none();
    let bookmark_json = is_plain_bookmark.then(|| Text::from(&*header.json));
    let fact = match r#type {
        EventType::Added => Fact::Added(header.into_object(cluster)?),
        EventType::Modified => Fact::Modified(header.into_object(cluster)?),
        EventType::Deleted => Fact::Deleted(header.into_object(cluster)?),
        EventType::Bookmark => match refused {
            Some(RefusedWrite { verb, code, message }) => {
                let key =
                    Key::new(cluster, Kind::of(&header.api_version, &header.kind), &header.namespace, &header.name);
                Fact::Refused { key, verb, code, message }
            }
            None => bookmark(&header, cluster, coverage),
        },
        EventType::Error => Fact::WatchError(cluster, Text::from(&*header.json)),
    };
    let Record { event, is_timed } = Record::new(time, fact);
    Ok(Record { event: Event { time_inferred, writer, agent, request, bookmark: bookmark_json, ..event }, is_timed })
}

fn bookmark(header: &Header, cluster: Cluster, coverage: Option<Coverage>) -> Fact {
    let kind = (!header.kind.is_empty()).then(|| Kind::of(&header.api_version, &header.kind));
    let scope = Scope { cluster, kind, namespace: None }.in_namespace(&header.namespace);
    match (coverage, kind) {
        (None, _) => Fact::Bookmark(scope),
        (Some(Coverage::Listed), _) => Fact::Listed(scope),
        (Some(Coverage::Unknown), Some(kind)) => {
            Fact::Unknown(Key::new(cluster, kind, &header.namespace, &header.name))
        }
        (Some(Coverage::Gap | Coverage::Unknown), _) => Fact::Gap(scope),
    }
}

#[derive(Serialize)]
struct JsonLine<'a> {
    time: Time,
    #[serde(rename = "timeInferred", skip_serializing_if = "std::ops::Not::not")]
    time_inferred: bool,
    #[serde(skip_serializing_if = "str::is_empty")]
    cluster: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    writer: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    agent: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    request: Option<&'a Request>,
    r#type: EventType,
    #[serde(skip_serializing_if = "Option::is_none")]
    refused: Option<RefusedWrite>,
    #[serde(skip_serializing_if = "Option::is_none")]
    coverage: Option<Coverage>,
    object: &'a RawValue,
}

/// Writes `event` as one line of JSON, which a [`Trace`](crate::Trace) reads back as the same fact.
///
/// # Errors
/// If `out` fails.
pub fn write_jsonl(out: &mut impl Write, event: &Event) -> io::Result<()> {
    let (r#type, coverage, object) = match &event.fact {
        Fact::Added(object) => (EventType::Added, None, object.json()),
        Fact::Modified(object) => (EventType::Modified, None, object.json()),
        Fact::Deleted(object) => (EventType::Deleted, None, object.json()),
        Fact::WatchError(_, status) => (EventType::Error, None, status.as_str()),
        Fact::Bookmark(scope) => (EventType::Bookmark, None, &*stub(scope, None)),
        Fact::Listed(scope) => (EventType::Bookmark, Some(Coverage::Listed), &*stub(scope, None)),
        Fact::Gap(scope) => (EventType::Bookmark, Some(Coverage::Gap), &*stub(scope, None)),
        Fact::Unknown(key) => {
            (EventType::Bookmark, Some(Coverage::Unknown), &*stub(&Scope::around(key), Some(key.name())))
        }
        Fact::Refused { key, .. } => (EventType::Bookmark, None, &*stub(&Scope::around(key), Some(key.name()))),
    };
    let refused = match &event.fact {
        Fact::Refused { verb, code, message, .. } => {
            Some(RefusedWrite { verb: verb.clone(), code: *code, message: message.clone() })
        }
        _ => None,
    };
    let line = JsonLine {
        time: event.time,
        time_inferred: event.time_inferred,
        cluster: event.fact.cluster().name(),
        writer: event.writer.as_deref(),
        agent: event.agent.as_deref(),
        request: event.request.as_deref(),
        r#type,
        refused,
        coverage,
        object: serde_json::from_str(
            event.bookmark.as_deref().filter(|_| matches!(event.fact, Fact::Bookmark(_))).unwrap_or(object),
        )?,
    };
    serde_json::to_writer(&mut *out, &line)?;
    out.write_all(b"\n")
}

/// A bookmark's object: no more than says what it is about.
fn stub(scope: &Scope, name: Option<&str>) -> String {
    let mut stub = json!({"metadata": {}});
    if let Some(kind) = scope.kind {
        stub.set(
            "/apiVersion",
            kind.built_in().map_or(format!("{}/v1", kind.group()), |known| known.api_version.into()),
        );
        stub.set("/kind", kind.name());
    }
    stub.set("/metadata/namespace", scope.namespace.as_deref());
    stub.set("/metadata/name", name);
    stub.to_string()
}
