//! Keeping some namespaces and kinds of a trace, and claiming to cover no more than those.

use crate::error::{Error, Result};
use crate::object::{Key, Kind, Set};
use crate::trace::{Census, Fact, Scope};

/// An empty list keeps all.
pub(super) struct Cut<'a> {
    namespaces: &'a [String],
    kinds: Set<Kind>,
}

impl<'a> Cut<'a> {
    pub fn new(namespaces: &'a [String], words: &[String], census: &Census) -> Result<Self> {
        let mut kinds = Set::default();
        for word in words {
            let mut called = census.kinds().chain(Kind::all_built_in()).filter(|kind| kind.is_called(word)).peekable();
            if called.peek().is_none() {
                let held: Set<String> = census.kinds().map(Kind::plural).collect();
                return Err(Error::unknown_name("kind", word, held.iter().map(String::as_str)));
            }
            kinds.extend(called);
        }
        Ok(Self { namespaces, kinds })
    }

    pub fn is_whole(&self) -> bool {
        self.namespaces.is_empty() && self.kinds.is_empty()
    }

    /// What is left of `fact`.
    pub fn keep(&self, fact: &Fact) -> Vec<Fact> {
        let is_kept = match fact {
            Fact::Added(object) | Fact::Modified(object) | Fact::Deleted(object) => self.has(object.key()),
            Fact::Unknown(key) | Fact::Refused { key, .. } => self.has(key),
            Fact::Listed(scope) => return self.narrow(scope).map(Fact::Listed).collect(),
            Fact::Gap(scope) => return self.narrow(scope).map(Fact::Gap).collect(),
            Fact::Bookmark(scope) => scope.kind.is_none() || self.narrow(scope).next().is_some(),
            Fact::WatchError(..) => true,
        };
        is_kept.then(|| fact.clone()).into_iter().collect()
    }

    fn has(&self, key: &Key) -> bool {
        (self.kinds.is_empty() || self.kinds.contains(&key.kind()))
            && (self.namespaces.is_empty() || self.namespaces.iter().any(|name| name == key.namespace()))
    }

    /// The parts of `scope` that are kept.
    fn narrow(&self, scope: &Scope) -> impl Iterator<Item = Scope> {
        let kinds = or_all(self.kinds.iter().map(|kind| Some(*kind)), scope.kind);
        let namespaces = or_all(self.namespaces.iter().map(|name| Some(name.into())), scope.namespace.clone());
        let is_namespaced = |kind: Kind| kind.built_in().is_none_or(|built_in| built_in.namespaced);
        let parts = kinds.into_iter().flat_map(move |kind| {
            namespaces.clone().into_iter().map(move |namespace| Scope { cluster: scope.cluster, kind, namespace })
        });
        parts.filter(move |part| {
            scope.contains(part) && (part.namespace.is_none() || part.kind.is_none_or(is_namespaced))
        })
    }
}

fn or_all<T>(chosen: impl ExactSizeIterator<Item = T>, all: T) -> Vec<T> {
    if chosen.len() == 0 { vec![all] } else { chosen.collect() }
}
