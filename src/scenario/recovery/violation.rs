//! What can be wrong with a run under faults.

use crate::error::Error;
use crate::object::Key;

/// The checks. Of several that fail, the first is reported, since it says most about the cause.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Oracle {
    Invariant,
    Settles,
    NoLoss,
    NoLeak,
    NoneMissing,
    SameEnding,
}

#[derive(Clone)]
pub(crate) struct Violation {
    pub oracle: Oracle,
    subject: Option<Key>,
    pub error: Error,
}

impl Violation {
    pub fn new(oracle: Oracle, subject: Option<&Key>, error: Error) -> Self {
        Self { oracle, subject: subject.cloned(), error }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        (self.oracle, &self.subject) == (other.oracle, &other.subject)
    }
}
