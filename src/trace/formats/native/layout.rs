//! What frames hold. These types are the stored format: a change to any of them is a new version.

use std::time::Duration;

use bincode::config::{self, Config};
use bincode::{BorrowDecode, Decode, Encode};

use super::frame::MAX_PAYLOAD_BYTES;
use crate::error::Result;
use crate::object::{Cluster, Key, Kind, Object, Outline, Text, Time};
use crate::trace::event::{Event, Fact, Origin, Scope};
use crate::trace::request::{Request, Verb};

pub(super) fn config() -> impl Config {
    config::standard().with_limit::<MAX_PAYLOAD_BYTES>()
}

#[derive(Encode, BorrowDecode)]
pub(super) struct StoredEvent<'a> {
    time: Nanos,
    time_inferred: bool,
    /// Whether it is coverage that a census found, and so is not counted.
    inferred: bool,
    cluster: &'a str,
    writer: Option<&'a str>,
    agent: Option<&'a str>,
    fact: StoredFact<'a>,
}

#[derive(Encode, BorrowDecode)]
enum StoredFact<'a> {
    Added(&'a str),
    Modified(&'a str),
    Deleted(&'a str),
    Listed(Place<'a>),
    Gap(Place<'a>),
    Unknown(Place<'a>),
    Bookmark(Place<'a>, Option<&'a str>),
    WatchError(&'a str),
    Refused {
        place: Place<'a>,
        verb: &'a str,
        code: u16,
        message: &'a str,
    },
    /// Since version 2: the first three, each with the object's outline.
    OutlinedAdded(&'a str, Box<[u32]>),
    OutlinedModified(&'a str, Box<[u32]>),
    OutlinedDeleted(&'a str, Box<[u32]>),
}

#[derive(Encode, BorrowDecode)]
pub(super) struct StoredRequest<'a> {
    /// Where its event begins in the next frame's payload.
    pub event_offset: u32,
    verb: &'a str,
    subresource: &'a str,
    patch: Option<&'a str>,
    impersonator: Option<&'a str>,
    timed_out: bool,
}

/// A key, or with empty parts a scope.
#[derive(Encode, BorrowDecode)]
struct Place<'a> {
    group: &'a str,
    kind: &'a str,
    namespace: &'a str,
    name: &'a str,
}

/// A time, since the start of 1970.
#[derive(Clone, Copy, Encode, Decode)]
pub(super) struct Nanos(i64);

#[derive(Default, Encode, Decode)]
pub(super) struct Index {
    pub seen: Vec<StoredScope>,
    pub listed: Vec<StoredScope>,
    pub unknown: Vec<StoredScope>,
    /// Each reconciler whose marks were looked for, and where they were found.
    pub marks: Vec<(String, Vec<StoredScope>)>,
    pub checkpoints: Vec<Checkpoint>,
}

/// A kind in a cluster, or with an empty kind all of them.
#[derive(Encode, Decode)]
pub(super) struct StoredScope {
    cluster: String,
    group: String,
    kind: String,
}

/// Where a checkpoint's first frame is, and what came before it.
#[derive(Encode, Decode)]
pub(super) struct Checkpoint {
    pub offset: u64,
    pub events: u64,
    pub inferred_times: u64,
    pub start: Nanos,
    pub time: Nanos,
}

impl<'a> From<&'a Event> for StoredEvent<'a> {
    fn from(event: &'a Event) -> Self {
        let ends = |object: &Object| object.outline().0.clone();
        let fact = match &event.fact {
            Fact::Added(object) if object.is_old() => StoredFact::Added(object.json()),
            Fact::Modified(object) if object.is_old() => StoredFact::Modified(object.json()),
            Fact::Deleted(object) if object.is_old() => StoredFact::Deleted(object.json()),
            Fact::Added(object) => StoredFact::OutlinedAdded(object.json(), ends(object)),
            Fact::Modified(object) => StoredFact::OutlinedModified(object.json(), ends(object)),
            Fact::Deleted(object) => StoredFact::OutlinedDeleted(object.json(), ends(object)),
            Fact::Listed(scope) => StoredFact::Listed(scope.into()),
            Fact::Gap(scope) => StoredFact::Gap(scope.into()),
            Fact::Unknown(key) => StoredFact::Unknown(key.into()),
            Fact::Bookmark(scope) => StoredFact::Bookmark(scope.into(), event.bookmark.as_deref()),
            Fact::WatchError(_, status) => StoredFact::WatchError(status),
            Fact::Refused { key, verb, code, message } => {
                StoredFact::Refused { place: key.into(), verb, code: *code, message }
            }
        };
        Self {
            time: event.time.into(),
            time_inferred: event.time_inferred,
            inferred: event.origin == Origin::Inferred,
            cluster: event.fact.cluster().name(),
            writer: event.writer.as_deref(),
            agent: event.agent.as_deref(),
            fact,
        }
    }
}

impl StoredEvent<'_> {
    /// The event, which belongs to `cluster` unless it names another.
    pub fn restore(self, cluster: Cluster) -> Result<Event> {
        let cluster = named_or(self.cluster, cluster);
        let mut bookmark = None;
        let fact = match self.fact {
            StoredFact::Added(json) => Fact::Added(Object::parse(cluster, json)?),
            StoredFact::Modified(json) => Fact::Modified(Object::parse(cluster, json)?),
            StoredFact::Deleted(json) => Fact::Deleted(Object::parse(cluster, json)?),
            StoredFact::OutlinedAdded(json, ends) => Fact::Added(Object::restore(cluster, json, Outline(ends))?),
            StoredFact::OutlinedModified(json, ends) => Fact::Modified(Object::restore(cluster, json, Outline(ends))?),
            StoredFact::OutlinedDeleted(json, ends) => Fact::Deleted(Object::restore(cluster, json, Outline(ends))?),
            StoredFact::Listed(place) => Fact::Listed(place.scope(cluster)),
            StoredFact::Gap(place) => Fact::Gap(place.scope(cluster)),
            StoredFact::Unknown(place) => Fact::Unknown(place.key(cluster)),
            StoredFact::Bookmark(place, json) => {
                bookmark = json.map(Text::from);
                Fact::Bookmark(place.scope(cluster))
            }
            StoredFact::WatchError(status) => Fact::WatchError(cluster, status.into()),
            StoredFact::Refused { place, verb, code, message } => {
                Fact::Refused { key: place.key(cluster), verb: verb.into(), code, message: message.into() }
            }
        };
        Ok(Event {
            time: self.time.into(),
            time_inferred: self.time_inferred,
            fact,
            origin: if self.inferred { Origin::Inferred } else { Origin::Recorded },
            writer: self.writer.map(Text::from),
            agent: self.agent.map(Text::from),
            request: None,
            bookmark,
        })
    }
}

impl<'a> StoredRequest<'a> {
    pub fn new(event_offset: u32, request: &'a Request) -> Self {
        Self {
            event_offset,
            verb: request.verb.name(),
            subresource: &request.subresource,
            patch: request.patch.as_deref(),
            impersonator: request.impersonator.as_deref(),
            timed_out: request.timed_out,
        }
    }

    pub fn restore(self) -> Option<Request> {
        Some(Request {
            verb: Verb::named(self.verb)?,
            subresource: self.subresource.into(),
            patch: self.patch.map(Text::from),
            impersonator: self.impersonator.map(Text::from),
            timed_out: self.timed_out,
        })
    }
}

impl<'a> From<&'a Scope> for Place<'a> {
    fn from(scope: &'a Scope) -> Self {
        let (group, kind) = scope.kind.map_or(("", ""), |kind| (kind.group(), kind.name()));
        Self { group, kind, namespace: scope.namespace.as_deref().unwrap_or_default(), name: "" }
    }
}

impl<'a> From<&'a Key> for Place<'a> {
    fn from(key: &'a Key) -> Self {
        Self { group: key.kind().group(), kind: key.kind().name(), namespace: key.namespace(), name: key.name() }
    }
}

impl Place<'_> {
    fn kind(&self) -> Kind {
        Kind::of(&format!("{}/", self.group), self.kind)
    }

    fn scope(&self, cluster: Cluster) -> Scope {
        Scope { cluster, kind: (!self.kind.is_empty()).then(|| self.kind()), namespace: None }
            .in_namespace(self.namespace)
    }

    fn key(&self, cluster: Cluster) -> Key {
        Key::new(cluster, self.kind(), self.namespace, self.name)
    }
}

impl From<&Scope> for StoredScope {
    fn from(scope: &Scope) -> Self {
        let Place { group, kind, .. } = scope.into();
        Self { cluster: scope.cluster.name().into(), group: group.into(), kind: kind.into() }
    }
}

impl StoredScope {
    pub fn restore(&self, cluster: Cluster) -> Scope {
        Place { group: &self.group, kind: &self.kind, namespace: "", name: "" }.scope(named_or(&self.cluster, cluster))
    }
}

impl From<Time> for Nanos {
    fn from(time: Time) -> Self {
        let [after, before] = [time.since(Time::EPOCH), Time::EPOCH.since(time)].map(|span| span.as_nanos() as i64);
        Self(after - before)
    }
}

impl From<Nanos> for Time {
    fn from(Nanos(nanos): Nanos) -> Self {
        let distance = Duration::from_nanos(nanos.unsigned_abs());
        if nanos < 0 { Self::EPOCH - distance } else { Self::EPOCH + distance }
    }
}

fn named_or(name: &str, cluster: Cluster) -> Cluster {
    if name.is_empty() { cluster } else { Cluster::named(name) }
}
