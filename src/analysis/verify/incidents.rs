//! Telling findings that have one cause as one incident.

use std::time::Duration;

use serde::Serialize;

use super::Notice;
use super::pace::Silence;
use crate::object::{Map, Set, Span, Time};

#[derive(Clone, Serialize)]
pub(crate) struct Incident {
    pub from: Time,
    pub until: Option<Time>,
    pub message: String,
    /// Positions in the list of findings.
    pub findings: Vec<usize>,
}

/// Groups the `findings`, which are sorted by their start. Those that spent most of their time, and of `tolerance`,
/// in the same silence of all controllers belong together if one is a stall; every other stands alone.
pub(super) fn group(findings: &[Notice], silences: &[Silence], tolerance: Duration, end: Time) -> Vec<Incident> {
    let silence_of = |finding: &Notice| {
        let until = finding.until.unwrap_or(end);
        let least = tolerance.max(until.since(finding.from)) / 2;
        silences.iter().position(|it| it.cluster == finding.object.cluster() && it.overlap(finding.from, until) > least)
    };
    let stalls: Set<usize> =
        findings.iter().filter(|finding| finding.r#type == "stalled").filter_map(silence_of).collect();
    let mut groups = Map::<Result<usize, usize>, Vec<usize>>::default();
    for (index, finding) in findings.iter().enumerate() {
        let silence = silence_of(finding).filter(|silence| stalls.contains(silence) && finding.reconciler.is_some());
        groups.entry(silence.ok_or(index)).or_default().push(index);
    }
    let tell = |(silence, members): (Result<usize, _>, _)| {
        incident(findings, members, silence.ok().map(|index| silences[index]), end)
    };
    groups.into_iter().map(tell).collect()
}

fn incident(findings: &[Notice], members: Vec<usize>, silence: Option<Silence>, end: Time) -> Incident {
    let first = &findings[members[0]];
    let until = members.iter().try_fold(first.from, |latest, index| Some(latest.max(findings[*index].until?)));
    let length = Span(until.unwrap_or(end).since(first.from));
    let several = members.iter().any(|index| findings[*index].reconciler != first.reconciler);
    let message = match (first.reconciler, first.r#type) {
        _ if several && let Some(silence) = silence => {
            let length = Span(silence.overlap(first.from, until.unwrap_or(end)));
            format!("no controller wrote anything for {length}; look at kube-controller-manager")
        }
        (Some(reconciler), "stalled") => format!("the {reconciler} controller fell behind for {length}"),
        (Some(reconciler), _) => format!("what the {reconciler} controller keeps was wrong for {length}"),
        (None, _) => "something happened that never should; the trace may be damaged or mix two clusters".into(),
    };
    Incident { from: first.from, until, message, findings: members }
}
