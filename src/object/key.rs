//! What identifies an object.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{Arc, LazyLock};

use foldhash::fast::RandomState;

use super::Text;
use super::kind::{Kind, intern};

/// The name of a cluster. The default is the unnamed cluster of a trace that has only one.
#[derive(Clone, Copy, Debug, Default, Eq)]
pub struct Cluster(&'static str);

/// Names are interned, so that their addresses tell them apart.
impl PartialEq for Cluster {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0) || (self.0.is_empty() && other.0.is_empty())
    }
}

/// Equality is tested first, because comparing two empty names takes a vectorised `memcmp` thirty times as long.
impl Ord for Cluster {
    fn cmp(&self, other: &Self) -> Ordering {
        if self == other { Ordering::Equal } else { self.0.cmp(other.0) }
    }
}

impl PartialOrd for Cluster {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Cluster {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.len().hash(state);
    }
}

impl Cluster {
    /// The cluster called `name`.
    pub fn named(name: &str) -> Self {
        Self(intern(name))
    }

    /// The name; empty for the unnamed cluster.
    pub fn name(self) -> &'static str {
        self.0
    }
}

impl fmt::Display for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0)
    }
}

/// Where an object lives: cluster, kind, namespace and name. Keys sort in that order, and are
/// cheap to clone.
#[derive(Clone, PartialEq, Eq)]
pub struct Key(Arc<Parts>);

#[derive(PartialEq, Eq)]
struct Parts {
    /// The hash of the kind, namespace and name. A key is looked up far more often than it is made.
    hash: u64,
    cluster: Cluster,
    kind: Kind,
    namespace: Text,
    name: Text,
}

impl Key {
    /// The key of an object. The namespace is empty for a cluster-wide one.
    pub fn new(cluster: Cluster, kind: impl Into<Kind>, namespace: &str, name: &str) -> Self {
        Self::of_texts(cluster, kind.into(), namespace.into(), name.into())
    }

    pub(super) fn of_texts(cluster: Cluster, kind: Kind, namespace: Text, name: Text) -> Self {
        static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::default);
        let hash = HASHER.hash_one((kind, &namespace, &name));
        Self(Arc::new(Parts { hash, cluster, kind, namespace, name }))
    }

    /// The cluster.
    pub fn cluster(&self) -> Cluster {
        self.0.cluster
    }

    /// The kind.
    pub fn kind(&self) -> Kind {
        self.0.kind
    }

    /// The namespace; empty for a cluster-wide object.
    pub fn namespace(&self) -> &str {
        &self.0.namespace
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The namespace and the name, for a caller that keeps them.
    pub(super) fn texts(&self) -> (Text, Text) {
        (self.0.namespace.clone(), self.0.name.clone())
    }

    /// The object of another kind with the same name, as a Service's Endpoints are.
    #[must_use]
    pub fn namesake(&self, kind: impl Into<Kind>) -> Self {
        self.sibling_named(kind.into(), self.0.name.clone())
    }

    /// An object in the same namespace, or in none if its kind is a cluster-wide built-in one.
    #[must_use]
    pub fn sibling(&self, kind: impl Into<Kind>, name: &str) -> Self {
        self.sibling_named(kind.into(), name.into())
    }

    /// As [`Key::sibling`], sharing the name's text.
    pub(super) fn sibling_named(&self, kind: Kind, name: Text) -> Self {
        let namespaced = kind.built_in().is_none_or(|built_in| built_in.namespaced);
        let namespace = if namespaced { self.0.namespace.clone() } else { Text::default() };
        Self::of_texts(self.cluster(), kind, namespace, name)
    }

    /// The key without its kind: `shop/cart`, or `east:shop/cart` in a named cluster.
    pub(crate) fn path(&self) -> String {
        let before = |part: &str, separator| if part.is_empty() { String::new() } else { format!("{part}{separator}") };
        before(self.cluster().name(), ':') + &before(self.namespace(), '/') + self.name()
    }
}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash.hash(state);
    }
}

impl Ord for Key {
    fn cmp(&self, other: &Self) -> Ordering {
        let (ours, theirs) = (&*self.0, &*other.0);
        if std::ptr::eq(ours, theirs) {
            return Ordering::Equal;
        }
        (ours.cluster, ours.kind, &ours.namespace, &ours.name).cmp(&(
            theirs.cluster,
            theirs.kind,
            &theirs.namespace,
            &theirs.name,
        ))
    }
}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind(), self.path())
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
