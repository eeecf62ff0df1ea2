//! Which parts of each cluster are known whole.

use crate::object::Map;
use crate::trace::Scope;

#[derive(Clone, Default)]
pub(super) struct Coverage {
    marks: Map<Scope, Mark>,
    /// The gaps that no list has closed yet. They are few, unlike the marks.
    gaps: Vec<Scope>,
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
        let all_namespaces = Scope { namespace: None, ..*scope };
        let all_kinds = Scope { kind: None, ..scope.clone() };
        [scope, &all_namespaces, &all_kinds, &Scope::cluster(scope.cluster)]
            .into_iter()
            .filter_map(|wider| self.marks.get(wider).copied())
            .max_by_key(|mark| mark.revision)
    }

    pub fn covers(&self, scope: &Scope) -> bool {
        self.latest(scope).is_some_and(|mark| mark.listed) && !self.gaps.iter().any(|gap| scope.contains(gap))
    }
}
