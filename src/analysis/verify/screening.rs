//! Finding, among sampled reconciles, the wants that may have lasted too long.
//!
//! A sample does not tell when a want began, or whether it was due. So each is taken to have been due from the moment
//! that its key turned dirty. If even then it did not outlast the tolerance, it is no finding.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use super::lateness::Overdue;
use super::wait::{WriteClass, carried_out};
use crate::analysis::narrate::was_only_listed;
use crate::engine::{Observer, Sampling, ShadowPass, Want};
use crate::object::{Key, Map, Set, Time};
use crate::store::{Change, Store};
use crate::trace::Event;

/// The share of the tolerance that lies between two samples. A want that a sample finds has the rest to be answered in.
const PERIOD: f64 = 0.75;

type Task = (&'static str, Key);

#[derive(Clone)]
pub(super) struct Screening {
    tolerance: Duration,
    start: Time,
    unsettled: Map<Task, Unsettled>,
    suspects: Set<Task>,
    /// The spans of the wants that may be findings.
    spans: Vec<Range<Time>>,
}

/// A task that wants something, or lacks something.
#[derive(Clone, Default)]
struct Unsettled {
    /// Whether a sample found it so.
    was_sampled: bool,
    /// When its present rest began.
    resting_since: Option<Time>,
    waits: BTreeMap<WriteClass, LongestWait>,
    /// The earliest and the latest time at which it may have begun to lack a kind.
    blind_since: Option<(Time, Time)>,
}

#[derive(Clone, Copy)]
struct LongestWait {
    since: Time,
    /// The least that the real controller was allowed beyond the tolerance.
    delay: Duration,
}

impl Screening {
    pub fn new(tolerance: Duration) -> Self {
        let (unsettled, suspects, spans) = Default::default();
        Self { tolerance, start: Time::MAX, unsettled, suspects, spans }
    }

    /// The sampling that follows the suspects so far, and all other keys around them, since a controller that is busy
    /// with those is excused. No window begins after `first_revocation`, as any later write shows that it did no harm.
    pub fn sampling(&self, first_revocation: Option<Time>) -> Sampling {
        let around = |span: &Range<Time>| {
            (span.start - self.tolerance).min(first_revocation.unwrap_or(Time::MAX))..span.end + self.tolerance
        };
        let mut windows: Vec<_> = self.spans.iter().map(around).collect();
        windows.sort_by_key(|window| window.start);
        windows.dedup_by(|later, earlier| {
            let overlaps = later.start <= earlier.end;
            earlier.end = if overlaps { earlier.end.max(later.end) } else { earlier.end };
            overlaps
        });
        Sampling { period: self.tolerance.mul_f64(PERIOD), windows, followed: self.suspects.clone() }
    }

    /// Takes in the `end` of the replay and the findings that need no shadow, and returns whether there is any suspect.
    pub fn finish(&mut self, end: Time, findings: &[Overdue]) -> bool {
        self.spans.extend(findings.iter().map(|it| it.notice.from..it.notice.until.unwrap_or(end)));
        for (task, unsettled) in std::mem::take(&mut self.unsettled) {
            unsettled.waits.values().for_each(|wait| self.end_wait(&task, *wait, end));
            // It may be undecided, and is then told with its times.
            if unsettled.was_sampled && !unsettled.waits.is_empty() {
                self.suspects.insert(task);
            }
        }
        !self.suspects.is_empty() || !self.spans.is_empty()
    }

    fn end_wait(&mut self, task: &Task, wait: LongestWait, now: Time) {
        if now.since(wait.since) > self.tolerance.saturating_add(wait.delay) {
            self.suspects.insert(task.clone());
            self.spans.push(wait.since..now);
        }
    }
}

impl Observer for Screening {
    fn event(&mut self, event: &Event, _changes: &[Change], _store: &Store) {
        self.start = self.start.min(event.time);
    }

    fn recorded(&mut self, event: &Event, change: &Change, wants: &[&Want], _store: &Store) {
        if was_only_listed(change, self.start) {
            return;
        }
        for Want { reconciler, key, writes, .. } in wants {
            let task = (*reconciler, key.clone());
            for class in carried_out(change, writes, key) {
                if let Some(wait) = self.unsettled.get_mut(&task).and_then(|it| it.waits.get_mut(&class)) {
                    let answered = std::mem::replace(wait, LongestWait { since: event.time, delay: Duration::MAX });
                    self.end_wait(&task, answered, event.time);
                }
            }
        }
    }

    fn shadowed(&mut self, pass: &ShadowPass<'_>, _store: &Store) {
        let (task, now) = ((pass.reconciler, pass.key.clone()), pass.time);
        let earlier = self.unsettled.swap_remove(&task).unwrap_or_default();
        let earliest = pass.dirty_since.or(earlier.resting_since).unwrap_or(now);
        let wait = |class| {
            let wait = earlier.waits.get(&class).copied().unwrap_or(LongestWait { since: earliest, delay: pass.delay });
            (class, LongestWait { delay: wait.delay.min(pass.delay), ..wait })
        };
        let unsettled = Unsettled {
            was_sampled: earlier.was_sampled || pass.dirty_since.is_some(),
            resting_since: (!pass.rest.is_zero()).then_some(now),
            waits: pass.writes.iter().map(WriteClass::of).map(wait).collect(),
            blind_since: pass.unknown.map(|_| earlier.blind_since.unwrap_or((earliest, now))),
        };

        let withdrawn = earlier.waits.iter().filter(|(class, _)| !unsettled.waits.contains_key(class));
        withdrawn.for_each(|(_, wait)| self.end_wait(&task, *wait, now));
        if let (Some((earliest, latest)), None) = (earlier.blind_since, unsettled.blind_since)
            && (now.since(latest)..now.since(earliest)).contains(&self.tolerance)
        {
            self.suspects.insert(task.clone());
        }
        if !unsettled.waits.is_empty() || unsettled.blind_since.is_some() {
            self.unsettled.insert(task, unsettled);
        }
    }
}
