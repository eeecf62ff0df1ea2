//! What identifies an object.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::Text;
use super::kind::{Kind, intern};

/// The name of a cluster. The default is the unnamed cluster of a trace that has only one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cluster(&'static str);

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
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(Arc<Parts>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Parts {
    cluster: Cluster,
    kind: Kind,
    namespace: Text,
    name: Text,
}

impl Key {
    /// The key of an object. The namespace is empty for a cluster-wide one.
    pub fn new(cluster: Cluster, kind: impl Into<Kind>, namespace: &str, name: &str) -> Self {
        Self(Arc::new(Parts { cluster, kind: kind.into(), namespace: namespace.into(), name: name.into() }))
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

    /// The object of another kind with the same name, as a Service's Endpoints are.
    #[must_use]
    pub fn namesake(&self, kind: impl Into<Kind>) -> Self {
        self.sibling(kind, self.name())
    }

    /// An object in the same namespace, or in none if its kind is a cluster-wide built-in one.
    #[must_use]
    pub fn sibling(&self, kind: impl Into<Kind>, name: &str) -> Self {
        let kind = kind.into();
        let namespaced = kind.built_in().is_none_or(|built_in| built_in.namespaced);
        Self::new(self.cluster(), kind, if namespaced { self.namespace() } else { "" }, name)
    }

    /// The key without its kind: `shop/cart`, or `east:shop/cart` in a named cluster.
    pub(crate) fn path(&self) -> String {
        let before = |part: &str, separator| if part.is_empty() { String::new() } else { format!("{part}{separator}") };
        before(self.cluster().name(), ':') + &before(self.namespace(), '/') + self.name()
    }
}

impl Hash for Key {
    // Keys that differ only in cluster or kind are few, so hashing those would be wasted work.
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.namespace(), self.name()).hash(state);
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
