//! Telling findings that have one cause as one incident.

use std::time::Duration;

use serde::{Serialize, Serializer};

use super::reactions::Silence;
use super::scheduling::SCHEDULER;
use super::{Detail, Notice};
use crate::object::{Cluster, Map, Set, Time};

#[derive(Clone, Serialize)]
pub(crate) struct Incident {
    pub from: Time,
    pub until: Option<Time>,
    #[serde(rename = "message", serialize_with = "in_words")]
    pub failure: Failure,
    /// Positions in the list of findings.
    pub findings: Vec<usize>,
}

/// What went wrong in an [`Incident`].
#[derive(Clone, Copy, Debug)]
pub(crate) enum Failure {
    /// Several controllers stalled while none wrote anything, so their manager had probably stopped.
    AllSilent {
        length: Duration,
    },
    SchedulerSilent {
        length: Duration,
    },
    FellBehind {
        reconciler: &'static str,
        length: Duration,
    },
    LeftWrong {
        reconciler: &'static str,
        length: Duration,
    },
    ImpossibleChange,
}

fn in_words<S: Serializer>(failure: &Failure, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(failure)
}

/// Groups the `findings`, which are sorted by their start. Those that spent most of their time, and of `tolerance`,
/// in the same silence of all controllers belong together if one is a stall; so do the scheduler's that
/// overlap, as that is a program of its own. Every other stands alone.
pub(super) fn group(findings: &[Notice], silences: &[Silence], tolerance: Duration, end: Time) -> Vec<Incident> {
    let silence_of = |finding: &Notice| {
        let until = Some(finding.until.unwrap_or(end)).filter(|_| finding.reconciler() != Some(SCHEDULER))?;
        let least = tolerance.max(until.since(finding.from)) / 2;
        silences.iter().position(|it| it.cluster == finding.object.cluster() && it.overlap(finding.from, until) > least)
    };
    let silences_of: Vec<Option<usize>> = findings.iter().map(silence_of).collect();
    let stalled = findings.iter().zip(&silences_of).filter(|(finding, _)| matches!(finding.detail, Detail::Stalled(_)));
    let stalls: Set<usize> = stalled.filter_map(|(_, silence)| *silence).collect();
    let mut groups = Map::<Result<usize, usize>, Vec<usize>>::default();
    // For each cluster, the first finding of the scheduler's latest stall, and the end of that stall.
    let mut unscheduled = Map::<Cluster, (usize, Time)>::default();
    for (index, finding) in findings.iter().enumerate() {
        let mut first = index;
        if finding.reconciler() == Some(SCHEDULER) {
            let stall = unscheduled.entry(finding.object.cluster()).or_insert((index, finding.from));
            first = if finding.from <= stall.1 { stall.0 } else { index };
            *stall = (first, stall.1.max(finding.until.unwrap_or(end)));
        }
        let silence = silences_of[index].filter(|silence| stalls.contains(silence) && finding.reconciler().is_some());
        groups.entry(silence.ok_or(first)).or_default().push(index);
    }
    let tell = |(silence, members): (Result<usize, _>, _)| {
        incident(findings, members, silence.ok().map(|index| silences[index]), end)
    };
    groups.into_iter().map(tell).collect()
}

fn incident(findings: &[Notice], members: Vec<usize>, silence: Option<Silence>, end: Time) -> Incident {
    let first = &findings[members[0]];
    let until = members.iter().try_fold(first.from, |latest, index| Some(latest.max(findings[*index].until?)));
    let length = until.unwrap_or(end).since(first.from);
    let several = members.iter().any(|index| findings[*index].reconciler() != first.reconciler());
    let failure = match (&first.detail, silence.filter(|_| several)) {
        (_, Some(silence)) => Failure::AllSilent { length: silence.overlap(first.from, until.unwrap_or(end)) },
        (Detail::Stalled(late), _) if late.reconciler == SCHEDULER => Failure::SchedulerSilent { length },
        (Detail::Stalled(late), _) => Failure::FellBehind { reconciler: late.reconciler, length },
        (Detail::Contradicted(late), _) => Failure::LeftWrong { reconciler: late.reconciler, length },
        _ => Failure::ImpossibleChange,
    };
    Incident { from: first.from, until, failure, findings: members }
}
