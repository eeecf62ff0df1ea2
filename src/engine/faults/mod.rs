//! The faults that a real cluster can produce, as a scenario lists them.

mod cache;
pub(crate) mod exact_duration;
mod inject;
mod state;

use std::fmt;
use std::time::Duration;

pub(super) use cache::Cache;
pub(super) use inject::Delivery;
pub use inject::FiredFault;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub(super) use state::FaultState;

use crate::object::Kind;

/// Something that goes wrong for one reconciler.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
#[must_use]
pub struct Fault {
    /// What goes wrong.
    pub r#type: FaultType,
    /// The reconciler that it strikes.
    pub reconciler: String,
    /// Where the reconciler runs or, if it spans clusters, where `kind` lies. By default the current cluster.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    /// For `lag`, `skip` and `stale`: the kind, spelt as for kubectl.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// How long it lasts.
    #[serde(default, with = "exact_duration", skip_serializing_if = "Duration::is_zero")]
    #[schemars(with = "String")]
    pub r#for: Duration,
    /// It waits this long,
    #[serde(default, with = "exact_duration", skip_serializing_if = "Duration::is_zero")]
    #[schemars(with = "String")]
    pub after: Duration,
    /// and until the reconciler has sent this many more writes.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub after_writes: u64,
    /// For `incomplete`: which part of the reply is missing, counted from 0.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub part: u64,
}

/// What goes wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FaultType {
    /// Its view of one kind stands still, and then gets each missed change in turn.
    Lag,
    /// Its view of one kind stands still, and is then listed anew, so it never sees the versions between.
    Skip,
    /// It loses its memory, its queue and its unsent writes, stays down, and lists everything anew.
    Restart,
    /// It restarts against a server that has one kind as it was at this step.
    Stale,
    /// It does no work, so that the others overtake it.
    Slow,
    /// Its next write is slow to arrive, and so rests on an old read.
    LateWrite,
    /// Its next write that carries a resourceVersion is refused as a conflict.
    Conflict,
    /// Its next write fails, and changes nothing.
    FailedWrite,
    /// Its next write succeeds, but reports a failure.
    LostReply,
    /// From its next call to an outside service on, every call fails.
    Outage,
    /// Its next call to an outside service is slow to return.
    SlowCall,
    /// Its next reply from an outside service lacks a part.
    Incomplete,
}

impl FaultType {
    pub(crate) const ALL: [Self; 12] = [
        Self::Lag,
        Self::Skip,
        Self::Restart,
        Self::Stale,
        Self::Slow,
        Self::LateWrite,
        Self::Conflict,
        Self::FailedWrite,
        Self::LostReply,
        Self::Outage,
        Self::SlowCall,
        Self::Incomplete,
    ];

    pub(crate) fn affects_a_view(self) -> bool {
        matches!(self, Self::Lag | Self::Skip | Self::Stale)
    }

    pub(crate) fn affects_a_write(self) -> bool {
        matches!(self, Self::LateWrite | Self::Conflict | Self::FailedWrite | Self::LostReply)
    }

    pub(crate) fn affects_a_call(self) -> bool {
        matches!(self, Self::Outage | Self::SlowCall | Self::Incomplete)
    }

    pub(crate) fn lasts(self) -> bool {
        !matches!(self, Self::Conflict | Self::FailedWrite | Self::LostReply | Self::Incomplete)
    }
}

impl fmt::Display for FaultType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Fault {
    /// A fault for the reconciler of this name, which fires at once or at its next write or call.
    pub fn new(r#type: FaultType, reconciler: &str) -> Self {
        let (r#for, after) = (Duration::ZERO, Duration::ZERO);
        Self {
            r#type,
            reconciler: reconciler.into(),
            cluster: None,
            kind: None,
            r#for,
            after,
            after_writes: 0,
            part: 0,
        }
    }

    /// The kind whose view falls behind, for [`FaultType::Lag`], [`FaultType::Skip`] and [`FaultType::Stale`].
    pub fn of_kind(self, kind: impl Into<Kind>) -> Self {
        let kind = kind.into();
        Self { kind: Some(kind.qualify(kind.name())), ..self }
    }

    /// Makes it last for `duration`.
    pub fn lasting(self, duration: Duration) -> Self {
        Self { r#for: duration, ..self }
    }

    /// Makes it wait for `delay` before it fires.
    pub fn after(self, delay: Duration) -> Self {
        Self { after: delay, ..self }
    }

    /// Makes it wait until the reconciler has sent this many more `writes`.
    pub fn after_writes(self, writes: u64) -> Self {
        Self { after_writes: writes, ..self }
    }

    /// Why its fields do not fit its type, if they do not.
    pub(crate) fn flaw(&self) -> Option<String> {
        let r#type = self.r#type;
        let flaws = [
            (r#type.affects_a_view() && self.kind.is_none(), "needs a `kind`"),
            (!r#type.affects_a_view() && self.kind.is_some(), "takes no `kind`"),
            (r#type.lasts() && r#type != FaultType::Restart && self.r#for.is_zero(), "needs `for`, such as 1ms or 5s"),
            (!r#type.lasts() && !self.r#for.is_zero(), "takes no `for`"),
            (r#type != FaultType::Incomplete && self.part != 0, "takes no `part`"),
        ];
        flaws.into_iter().find(|(applies, _)| *applies).map(|(_, flaw)| format!("the fault `{type}` {flaw}"))
    }
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}
