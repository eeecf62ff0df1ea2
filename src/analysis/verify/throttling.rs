//! Telling a controller that is at its rate limit from one that has stalled.

use std::time::Duration;

use super::{Detail, Notice};
use crate::object::{Cluster, Map, Time};

/// The least time that a recorded write is taken to cost. The rate limit is 20 requests a second, and some change nothing.
const LEAST_PER_WRITE: Duration = Duration::from_millis(100);

/// The most time that one is taken to cost. A late write may have queued behind writes to kinds that the trace lacks.
const MOST_PER_WRITE: Duration = Duration::from_secs(1);

/// How much time each real controller has spent on writes.
#[derive(Clone, Default)]
pub(super) struct BusyTime(Map<(&'static str, Cluster), Spent>);

#[derive(Clone, Copy)]
struct Spent {
    total: Duration,
    /// No moment counts twice, so a burst after a stall does not excuse the stall.
    until: Time,
}

impl BusyTime {
    /// Counts a write that had been due for `waited`.
    pub fn add_write(&mut self, reconciler: &'static str, cluster: Cluster, waited: Duration, now: Time) {
        let spent = self.0.entry((reconciler, cluster)).or_insert(Spent { total: Duration::ZERO, until: Time::EPOCH });
        let from = spent.until.max(now - MOST_PER_WRITE);
        spent.until = now.min(from + waited.max(LEAST_PER_WRITE));
        spent.total += spent.until.since(from);
    }

    pub fn spent(&self, reconciler: &'static str, cluster: Cluster) -> Duration {
        self.0.get(&(reconciler, cluster)).map_or(Duration::ZERO, |spent| spent.total)
    }
}

/// Makes one symptom of a controller's throttled waits that lie no more than `gap` apart, named after the longest.
/// The `symptoms` are sorted by their start.
pub(super) fn merge(symptoms: &mut Vec<Notice>, gap: Duration, end: Time) {
    let until = |wait: &Notice| wait.until.unwrap_or(Time::MAX);
    let mut stretches = Map::<_, Vec<(Time, Vec<Notice>)>>::default();
    for wait in symptoms.extract_if(.., |notice| matches!(notice.detail, Detail::Throttled { .. })) {
        let own = stretches.entry((wait.reconciler(), wait.object.cluster())).or_default();
        match own.last_mut().filter(|(last_end, _)| wait.from.since(*last_end) <= gap) {
            Some((last_end, waits)) => {
                *last_end = until(&wait).max(*last_end);
                waits.push(wait);
            }
            None => own.push((until(&wait), vec![wait])),
        }
    }
    let tell = |(last_end, waits): (Time, Vec<Notice>)| {
        let longest = waits.iter().max_by_key(|wait| until(wait).min(end).since(wait.from))?;
        Some(Notice {
            from: waits[0].from,
            until: (last_end < Time::MAX).then_some(last_end),
            detail: Detail::Throttled { longest: longest.late_write()?.clone(), writes: waits.len() as u64 },
            ..longest.clone()
        })
    };
    symptoms.extend(stretches.into_values().flatten().filter_map(tell));
    symptoms.sort_by_key(|notice| notice.from);
}
