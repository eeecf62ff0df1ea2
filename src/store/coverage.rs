//! Which parts of each cluster are known whole.

use crate::object::{Key, Map};
use crate::trace::Scope;

#[derive(Clone, Default)]
pub(super) struct Coverage {
    marks: Map<Scope, Mark>,
    /// The gaps that no list has closed yet. They are few, unlike the marks.
    gaps: Vec<Scope>,
    /// How many objects of each scope may exist, and have never been seen.
    unseen: Map<Scope, usize>,
}

/// The last word on a scope: it was listed, or a gap began.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub listed: bool,
    pub revision: u64,
}

impl Coverage {
    pub fn mark(&mut self, scope: &Scope, listed: bool, revision: u64) {
        self.marks.insert(scope.clone(), Mark { listed, revision });
        self.gaps.retain(|gap| !scope.contains(gap));
        if !listed {
            self.gaps.push(scope.clone());
        }
    }

    /// The latest mark on `scope` or on a scope that contains it.
    pub fn latest(&self, scope: &Scope) -> Option<Mark> {
        and_wider(scope).iter().filter_map(|wider| self.marks.get(wider).copied()).max_by_key(|mark| mark.revision)
    }

    /// Whether the latest mark on `scope` is a list. With no gap open any mark will do, and the widest is the likeliest.
    pub fn is_listed(&self, scope: &Scope) -> bool {
        if !self.gaps.is_empty() {
            return self.latest(scope).is_some_and(|mark| mark.listed);
        }
        self.marks.contains_key(&Scope { namespace: None, ..*scope })
            || self.marks.contains_key(&Scope::cluster(scope.cluster))
            || self.latest(scope).is_some()
    }

    pub fn covers(&self, scope: &Scope) -> bool {
        self.is_listed(scope) && !self.gaps.iter().any(|gap| scope.contains(gap)) && !self.has_unseen(scope)
    }

    pub fn marks(&self) -> impl Iterator<Item = (&Scope, &Mark)> {
        self.marks.iter()
    }

    pub fn has_unseen(&self, scope: &Scope) -> bool {
        !self.unseen.is_empty() && self.unseen.contains_key(scope)
    }

    /// Counts the object at `key` as unseen, or with -1 no longer.
    pub fn count_unseen(&mut self, key: &Key, change: isize) {
        for scope in and_wider(&Scope::around(key)) {
            match self.unseen.get(&scope).unwrap_or(&0).saturating_add_signed(change) {
                0 => self.unseen.swap_remove(&scope),
                count => self.unseen.insert(scope, count),
            };
        }
    }
}

/// `scope`, and those that contain it.
fn and_wider(scope: &Scope) -> [Scope; 4] {
    let all_namespaces = Scope { namespace: None, ..*scope };
    let all_kinds = Scope { kind: None, ..scope.clone() };
    [scope.clone(), all_namespaces, all_kinds, Scope::cluster(scope.cluster)]
}
