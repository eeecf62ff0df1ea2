//! The defects of the original, each of which can be switched on.

use std::str::FromStr;

use crate::error::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quirk {
    SeparateBatches,
    OriginNotStamped,
    SweepIgnoresSources,
    StaleTarget,
    LastWriteWins,
    MergeDropsFields,
    TargetPortOverwritten,
    NullWeight,
    PortlessServiceAborts,
}

/// Each quirk, its name, and what it does. The broadest comes first, so that an
/// explanation drops it first.
const ALL: [(Quirk, &str, &str); 9] = [
    (Quirk::SeparateBatches, "separate-batches", "only the kind that changed is merged"),
    (Quirk::OriginNotStamped, "origin-not-stamped", "a new record is not marked as owned"),
    (Quirk::SweepIgnoresSources, "sweep-ignores-sources", "an owned record is deleted though it has a source"),
    (Quirk::StaleTarget, "stale-target", "a target outlives its source"),
    (Quirk::LastWriteWins, "last-write-wins", "of a batch's changes to one record only the last is stored"),
    (Quirk::MergeDropsFields, "merge-drops-fields", "a merge loses `clobber`, `origin` and other fields"),
    (Quirk::TargetPortOverwritten, "target-port-overwritten", "a Service's port replaces its `targetPort`"),
    (Quirk::NullWeight, "null-weight", "a weight that is no number is stored as null"),
    (Quirk::PortlessServiceAborts, "portless-service-aborts", "a Service without ports drops the whole batch"),
];

/// A set of quirks. The default is empty.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Quirks(u16);

impl Quirks {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self((1 << ALL.len()) - 1);

    pub fn has(self, quirk: Quirk) -> bool {
        self.0 & 1 << quirk as u16 != 0
    }

    pub fn without(self, quirk: Quirk) -> Self {
        Self(self.0 & !(1 << quirk as u16))
    }

    /// Each of these quirks, with its name and what it does.
    pub fn iter(self) -> impl Iterator<Item = (Quirk, &'static str, &'static str)> {
        ALL.into_iter().filter(move |(quirk, ..)| self.has(*quirk))
    }
}

/// Reads `all`, `none`, or names with commas between them.
impl FromStr for Quirks {
    type Err = Error;

    fn from_str(list: &str) -> Result<Self> {
        let named = ALL.map(|(quirk, name, _)| (name, Self(1 << quirk as u16)));
        let known = [&named[..], &[("all", Self::ALL), ("none", Self::NONE)]].concat();
        list.split(',').map(str::trim).filter(|name| !name.is_empty()).try_fold(Self::NONE, |quirks, name| {
            let unknown = || Error::unknown_name("quirk", name, known.iter().map(|(name, _)| *name));
            let (_, more) = known.iter().find(|(own, _)| *own == name).ok_or_else(unknown)?;
            Ok(Self(quirks.0 | more.0))
        })
    }
}
