//! Notices and incidents in words. Nothing reads these sentences back.

use std::fmt::{self, Display, Formatter};

use serde_json::Value;

use super::incidents::Failure;
use super::notice::{BrokenInvariant, Defect, LateWrite};
use super::refusals::RefusalEvidence;
use super::{Detail, Notice};
use crate::analysis::fields::{between_trees, show_value};
use crate::analysis::narrate::{changed_fields, phrase, readiness_changes};
use crate::analysis::writer::by;
use crate::analysis::{Clock, counted, some_of};
use crate::api::{Action, Field};
use crate::object::{Key, Kind, Object, Span};
use crate::store::Change;

impl Notice {
    pub(crate) fn worded(&self, clock: &Clock) -> String {
        let object = &self.object;
        match &self.detail {
            Detail::Stalled(late) | Detail::Contradicted(late) | Detail::Undecided(late) => late.worded(clock),
            Detail::Refused(late, refusal) => format!("{}; {}", late.worded(clock), refusal.worded(clock)),
            Detail::Throttled { longest, writes } => {
                let waited =
                    if *writes == 1 { "a write waited".into() } else { format!("{writes} writes waited; at worst") };
                format!("the {} controller was busy, and {waited}: {}", longest.reconciler, longest.worded(clock))
            }
            Detail::Invariant(broken) => {
                format!("{object} {broken} at {}, which the API server never allows", clock.show(self.from))
            }
            Detail::Symptom { text, .. } => format!("{object} {text}"),
        }
    }
}

impl Display for Notice {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.worded(&Clock::UTC))
    }
}

/// "Endpoints shop/cart kept 10.244.1.3 as ready for 41s after pod cart-x turned unready at 10:42:07".
impl LateWrite {
    fn worded(&self, clock: &Clock) -> String {
        let (object, defect) = self.defect();
        let several = |kind: Kind| counted(self.writes.len() as u64, &kind.name().to_lowercase());
        let defect = match (defect, self.writes[0].action()) {
            (Defect::Missing, _) => "was missing".into(),
            (Defect::NotDeleted, _) => "was not deleted".into(),
            (Defect::TooFew(kind), _) => format!("was short of {}", several(kind)),
            // These replace a pod by deleting it first, so their count may well be right.
            (Defect::TooMany(kind), _) if matches!(object.kind(), Kind::STATEFUL_SET | Kind::DAEMON_SET) => {
                format!("kept {} that it should have deleted", several(kind))
            }
            (Defect::TooMany(kind), _) => format!("had {} too many", several(kind)),
            (Defect::Outdated, Action::Edit { base, fields, .. }) => describe_edit(base, fields),
            (Defect::Outdated, Action::Bind(_)) => "was neither bound nor marked unschedulable".into(),
            (Defect::Outdated, _) => "was not updated".into(),
        };
        let due = clock.show(self.due);
        let start = match &self.woken_by {
            Some(_) if self.is_contradiction => format!("after a write at {due} made it wrong"),
            Some(change) => format!("after {} at {due}", describe_change(change, object)),
            None => format!("from {due}"),
        };
        let settings: Vec<_> =
            self.assumptions.iter().map(|setting| format!("--set {}.{setting}", self.reconciler)).collect();
        let assuming = if settings.is_empty() { String::new() } else { format!(" (assuming {})", settings.join(" ")) };
        format!("{object} {defect} for {} {start}{assuming}", Span(self.waited))
    }
}

impl RefusalEvidence {
    fn worded(&self, clock: &Clock) -> String {
        match self {
            Self::Logged { code, message, .. } if message.is_empty() => {
                format!("the write was tried and refused: status {code}")
            }
            Self::Logged { message, .. } | Self::Reported { message } => {
                format!("the write was tried and refused: {message}")
            }
            Self::Foreseen { message } => format!("the write was probably refused: {message}"),
            Self::Revoked(revocation) => {
                let (key, time) = (revocation.change.key(), clock.show(revocation.time));
                let verb = if revocation.change.after().is_none() { "deleted" } else { "narrowed" };
                let writer = by(revocation.writer.as_ref());
                format!("the write was probably refused, as {key} was {verb}{writer} at {time}")
            }
        }
    }
}

impl Display for BrokenInvariant {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::DeletionUndone => f.write_str("stopped terminating"),
            Self::NodeChanged { from, to } => write!(f, "moved from node {from} to {to}"),
            Self::ClusterIpChanged { from, to } => write!(f, "changed its cluster IP from {from} to {to}"),
        }
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::AllSilent { length } => {
                write!(f, "no controller wrote anything for {}; look at kube-controller-manager", Span(length))
            }
            Self::SchedulerSilent { length } => {
                write!(f, "no pod was scheduled for {}; look at kube-scheduler", Span(length))
            }
            Self::FellBehind { reconciler, length } => {
                write!(f, "the {reconciler} controller fell behind for {}", Span(length))
            }
            Self::LeftWrong { reconciler, length } => {
                write!(f, "the {reconciler} controller left a wrong value in place for {}", Span(length))
            }
            Self::ImpossibleChange => {
                f.write_str("the trace shows a change that cannot happen; it may be damaged or mix two clusters")
            }
        }
    }
}

fn describe_change(change: &Change, object: &Key) -> String {
    let key = change.key();
    let subject =
        if key == object { "it".into() } else { format!("{} {}", key.kind().name().to_lowercase(), key.name()) };
    if change.begins_deletion() {
        return format!("{subject} was deleted");
    }
    format!("{subject} {}", phrase(change, &changed_fields(change)).as_deref().unwrap_or("changed"))
}

fn describe_edit(base: &Object, fields: &[Field]) -> String {
    let current = base.tree();
    let wanted = Field::set_all(fields, current.clone());
    if let Some(lack) = base.with_tree(&wanted).ok().and_then(|wanted| describe_routing(base, &wanted)) {
        return lack;
    }
    // The server drops the empty values that a write may spell out.
    let is_empty =
        |value: &Value| value.is_null() || value == 0 || value == "" || value.as_array().is_some_and(Vec::is_empty);
    let mut changes = between_trees(&current, &wanted);
    changes.retain(|change| !(change.path.ends_with("Time") || [&change.from, &change.to].into_iter().all(is_empty)));
    let kept = changes.iter().map(|change| {
        let [from, to] = [&change.from, &change.to].map(|value| {
            if value.is_null() && (change.from.is_number() || change.to.is_number()) {
                "0".into()
            } else {
                show_value(value)
            }
        });
        format!("{} at {from} instead of {to}", change.path.trim_start_matches("status."))
    });
    if changes.is_empty() { "was not updated".into() } else { format!("kept {}", some_of(kept, 2)) }
}

fn describe_routing(current: &Object, wanted: &Object) -> Option<String> {
    let [stale, missing] = readiness_changes(current, wanted);
    match (stale.as_str(), missing.as_str()) {
        ("", "") => None,
        (stale, "") => Some(format!("kept {stale} as ready")),
        ("", missing) => Some(format!("did not list {missing} as ready")),
        (stale, missing) => Some(format!("kept {stale} as ready, and did not list {missing},")),
    }
}
