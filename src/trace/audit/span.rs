//! The time that a log covers, leaving out a single entry whose time is absurd.

use std::time::Duration;

use crate::error::Error;
use crate::object::{Map, Time};

/// An entry that lies this far outside all others is misdated.
const FAR: Duration = Duration::from_secs(7 * 24 * 3600);

/// In a shorter log there is no telling which entry is the odd one.
const MIN_ENTRIES: u64 = 16;

/// How many places of jumps are remembered.
const MAX_JUMPS: usize = 1000;

#[derive(Default)]
pub(super) struct SpanFinder {
    entries: u64,
    /// The two earliest times and the two latest, in order.
    edges: Vec<Time>,
    previous: Option<Time>,
    /// For each time that is far from that of the line before: its place, and that other time.
    jumps: Map<Time, (String, Option<Time>)>,
}

/// A misdated entry.
pub(super) struct Stray {
    pub time: Time,
    pub instead: Time,
    pub warning: Error,
}

impl SpanFinder {
    pub fn see(&mut self, time: Time, place: impl FnOnce() -> String) {
        self.entries += 1;
        self.edges.insert(self.edges.partition_point(|edge| *edge < time), time);
        if self.edges.len() > 4 {
            self.edges.remove(2);
        }
        let previous = self.previous.replace(time);
        if previous.is_none_or(|previous| are_far(previous, time)) && self.jumps.len() < MAX_JUMPS {
            self.jumps.insert(time, (place(), previous));
        }
    }

    /// The times of the first entry and the last, and the entries that do not count.
    pub fn finish(&self) -> ((Time, Time), Vec<Stray>) {
        let whole = (self.edges.first().copied().unwrap_or_default(), self.edges.last().copied().unwrap_or_default());
        let (&[first, second, last_but_one, last], MIN_ENTRIES..) = (&self.edges[..], self.entries) else {
            return (whole, Vec::new());
        };
        let edge = |outer, inner| if are_far(outer, inner) && self.jumps.contains_key(&outer) { inner } else { outer };
        let (start, end) = (edge(first, second), edge(last, last_but_one));
        let stray = |time: Time| {
            let (place, previous) = self.jumps.get(&time).filter(|_| !(start..=end).contains(&time))?;
            let instead = previous.unwrap_or(start).clamp(start, end);
            let warning = Error::new(format!("the time jumps to {time}, which does not fit the rest of the log"));
            Some(Stray { time, instead, warning: warning.at(place).note(format!("it is taken to be {instead}")) })
        };
        ((start, end), [first, last].into_iter().filter_map(stray).collect())
    }
}

fn are_far(a: Time, b: Time) -> bool {
    a.since(b).max(b.since(a)) > FAR
}
