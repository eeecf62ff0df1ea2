//! Telling findings that have one cause as one incident.

use std::time::Duration;

use serde::Serialize;

use super::Notice;
use super::pace::Silence;
use crate::object::{Map, Span, Time};

#[derive(Clone, Serialize)]
pub(crate) struct Incident {
    pub from: Time,
    pub until: Option<Time>,
    pub message: String,
    /// Positions in the list of findings.
    pub findings: Vec<usize>,
}

/// Groups the `findings`, which are sorted by their start. Those that spent most of their time, and of `tolerance`,
/// in the same silence of all controllers belong together; every other stands alone.
pub(super) fn group(findings: &[Notice], silences: &[Silence], tolerance: Duration, end: Time) -> Vec<Incident> {
    let silence_of = |finding: &Notice| {
        let overlap =
            |silence: &Silence| finding.until.unwrap_or(end).min(silence.until).since(finding.from.max(silence.from));
        let least = tolerance.max(finding.until.unwrap_or(end).since(finding.from)) / 2;
        let holds = |silence: &Silence| silence.cluster == finding.object.cluster() && overlap(silence) > least;
        silences.iter().position(holds).filter(|_| finding.r#type == "stalled")
    };
    let mut groups = Map::<Result<usize, usize>, Vec<usize>>::default();
    for (index, finding) in findings.iter().enumerate() {
        groups.entry(silence_of(finding).ok_or(index)).or_default().push(index);
    }
    groups.into_iter().map(|(silence, members)| incident(findings, members, silence.is_ok(), end)).collect()
}

fn incident(findings: &[Notice], members: Vec<usize>, in_silence: bool, end: Time) -> Incident {
    let first = &findings[members[0]];
    let until = members.iter().try_fold(first.from, |latest, index| Some(latest.max(findings[*index].until?)));
    let length = Span(until.unwrap_or(end).since(first.from));
    let several = members.iter().any(|index| findings[*index].reconciler != first.reconciler);
    let message = match (first.reconciler, first.r#type) {
        _ if in_silence && several => {
            format!("no controller wrote anything for {length}; look at kube-controller-manager")
        }
        (Some(reconciler), "stalled") => format!("the {reconciler} controller fell behind for {length}"),
        (Some(reconciler), _) => format!("what the {reconciler} controller keeps was wrong for {length}"),
        (None, _) => "something happened that never should; the trace may be damaged or mix two clusters".into(),
    };
    Incident { from: first.from, until, message, findings: members }
}
