//! The only thing that changes a store.

use std::fmt;
use std::sync::Arc;

use super::request::Request;
use crate::object::{Cluster, Key, Kind, Object, Text, Time};

/// Something that became true at a moment.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// When it happened.
    pub time: Time,
    /// Whether that was inferred from the objects, and so may be early.
    pub time_inferred: bool,
    /// What happened.
    pub fact: Fact,
    /// How kreplay knows.
    pub origin: Origin,
    /// Who made the write, where that is known.
    pub writer: Option<Text>,
    /// The program that made it, such as `kubectl`, where that is known.
    pub agent: Option<Text>,
    /// How the write was asked for, where an audit log tells.
    pub(crate) request: Option<Arc<Request>>,
    /// The JSON of a server's bookmark, which is kept only to be written again.
    pub(crate) bookmark: Option<Text>,
}

impl Event {
    /// A recorded event with no known writer.
    pub fn new(time: Time, fact: Fact) -> Self {
        Self {
            time,
            time_inferred: false,
            fact,
            origin: Origin::Recorded,
            writer: None,
            agent: None,
            request: None,
            bookmark: None,
        }
    }

    pub(crate) fn inferred(time: Time, fact: Fact) -> Self {
        Self { origin: Origin::Inferred, ..Self::new(time, fact) }
    }
}

/// What an event says: about an object, or about how much of the cluster is known.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fact {
    /// The object was created, or is part of a list.
    Added(Object),
    /// The object changed.
    Modified(Object),
    /// The object is gone. This was its last state.
    Deleted(Object),
    /// Every object in the scope has been seen, so from now on a missing one is absent.
    Listed(Scope),
    /// Changes in the scope may be missed from now on, until it is listed again.
    Gap(Scope),
    /// The object's state is unknown until its next event. With a writer, it is a write whose result was not logged.
    Unknown(Key),
    /// The server refused a write, which changed nothing.
    Refused {
        /// What was to be written. An object that was to get a generated name has only its prefix, or no name.
        key: Key,
        /// The API's verb, such as `create`, and after a space any subresource: `update status`.
        verb: Text,
        /// The HTTP status.
        code: u16,
        /// The server's explanation, if it was logged.
        message: Text,
    },
    /// The watch of the scope was alive, and nothing changed.
    Bookmark(Scope),
    /// A watch of the cluster ended with an error, given as the JSON of its `Status`.
    WatchError(Cluster, Text),
}

impl Fact {
    /// The object that was added, modified or deleted.
    pub fn object(&self) -> Option<&Object> {
        match self {
            Self::Added(object) | Self::Modified(object) | Self::Deleted(object) => Some(object),
            _ => None,
        }
    }

    /// The cluster that the fact is about.
    pub fn cluster(&self) -> Cluster {
        match self {
            Self::Added(object) | Self::Modified(object) | Self::Deleted(object) => object.key().cluster(),
            Self::Listed(scope) | Self::Gap(scope) | Self::Bookmark(scope) => scope.cluster,
            Self::Unknown(key) | Self::Refused { key, .. } => key.cluster(),
            Self::WatchError(cluster, _) => *cluster,
        }
    }

    /// The object that the fact is about, whether or not it shows that object.
    pub(crate) fn key(&self) -> Option<&Key> {
        match self {
            Self::Unknown(key) | Self::Refused { key, .. } => Some(key),
            _ => self.object().map(Object::key),
        }
    }

    pub(crate) fn is_coverage(&self) -> bool {
        matches!(self, Self::Listed(_) | Self::Gap(_) | Self::Unknown(_))
    }
}

/// How kreplay knows of an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// It is in the trace, or a scenario's step wrote it.
    Recorded,
    /// It is coverage that follows from the trace.
    Inferred,
    /// The reconciler of this name wrote it in this run.
    Derived(&'static str),
}

/// A part of a cluster that one list or watch covers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Scope {
    /// The cluster.
    pub cluster: Cluster,
    /// The kind, or every kind.
    pub kind: Option<Kind>,
    /// The namespace, or every namespace.
    pub namespace: Option<Text>,
}

impl Scope {
    /// Everything in a cluster.
    pub fn cluster(cluster: Cluster) -> Self {
        Self { cluster, kind: None, namespace: None }
    }

    /// One kind, in every namespace.
    pub fn kind(cluster: Cluster, kind: Kind) -> Self {
        Self { kind: Some(kind), ..Self::cluster(cluster) }
    }

    /// This scope in one namespace, or in all if `namespace` is empty.
    #[must_use]
    pub fn in_namespace(self, namespace: &str) -> Self {
        Self { namespace: (!namespace.is_empty()).then(|| namespace.into()), ..self }
    }

    /// The smallest scope that holds `key`.
    pub(crate) fn around(key: &Key) -> Self {
        Self::kind(key.cluster(), key.kind()).in_namespace(key.namespace())
    }

    pub(crate) fn contains(&self, other: &Self) -> bool {
        self.cluster == other.cluster
            && (self.kind.is_none() || self.kind == other.kind)
            && (self.namespace.is_none() || self.namespace == other.namespace)
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.kind.map_or("objects".into(), Kind::plural))?;
        if let Some(namespace) = &self.namespace {
            write!(f, " in namespace {namespace}")?;
        }
        match self.cluster.name() {
            "" => Ok(()),
            cluster => write!(f, " of cluster {cluster}"),
        }
    }
}
