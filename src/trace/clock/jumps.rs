//! Finding the places where the clock of a file's recorder jumped.
//!
//! A file is cut into runs wherever its times go back or leave a long pause. A pause may be a quiet
//! cluster, so it counts as a jump only if the API server's clock, seen in `managedFields`, did not follow.

use super::stamps::{last_write_time, seconds_between};
use crate::object::{Object, Time};

/// Watches of different kinds may deliver their events this many seconds out of order.
pub(super) const DISORDER: i64 = 5;

/// A pause of more seconds than this may be a jump.
const PAUSE: i64 = 30;

/// No recorder waits this many seconds for its last few events.
const ENDLESS_PAUSE: i64 = 30 * 24 * 3600;

/// So few events may all be misdated together.
const FEW_EVENTS: u64 = 16;

/// How many of a run's first events are compared with the server's clock, and how many readings of it must agree.
const SAMPLED_EVENTS: u64 = 2000;
const AGREEING_READINGS: usize = 3;

/// What to do with the times from an event on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::trace) enum Fix {
    /// Add this many seconds.
    Shift(i64),
    /// Disregard them for this time.
    Replace(Time),
}

#[derive(Default)]
pub(in crate::trace) struct JumpFinder {
    runs: Vec<Run>,
}

struct Run {
    /// How many of the file's events come before it.
    position: u64,
    /// Whether it begins before the run before it ends.
    steps_back: bool,
    events: u64,
    first: Time,
    last: Time,
    /// The least that the recorder's clock was ahead of a write's time, in seconds.
    lead: i64,
    /// The events that agree with that, each with the time of its write.
    readings: Vec<(Time, Time)>,
}

impl JumpFinder {
    /// Takes in the event that `position` others precede.
    pub fn see(&mut self, position: u64, time: Time, object: Option<&Object>) {
        let follows = |run: &Run| (-DISORDER..=PAUSE).contains(&seconds_between(run.last, time));
        if !self.runs.last().is_some_and(follows) {
            let steps_back = self.runs.last().is_some_and(|run| time < run.last);
            let (lead, readings) = (i64::MAX, Vec::new());
            self.runs.push(Run { position, steps_back, events: 0, first: time, last: time, lead, readings });
        }
        self.runs.last_mut().into_iter().for_each(|run| run.add(time, object));
    }

    /// Each change of the fix, and the position of the event that it begins with.
    pub fn fixes(&self) -> Vec<(u64, Fix)> {
        // The clock is taken to have been right when it was nearest to the server's.
        let right_lead = self.runs.iter().map(|run| run.lead).min_by_key(|lead| lead.abs()).unwrap_or(0);
        let (mut fixes, mut shift) = (Vec::new(), 0);
        for (index, run) in self.runs.iter().enumerate() {
            let stray_time = self.time_for_strays(index);
            match run.lead().filter(|_| stray_time.is_none()).map(|lead| right_lead - lead) {
                Some(error) if error.abs() <= DISORDER => shift = 0,
                Some(error) if (error - shift).abs() > DISORDER => shift = error,
                _ => {}
            }
            let fix = stray_time.map_or(Fix::Shift(shift), |time| Fix::Replace(shifted(time, shift)));
            if fixes.last().map_or(Fix::Shift(0), |(_, last)| *last) != fix {
                fixes.push((run.position, fix));
            }
        }
        fixes
    }

    /// If this run is a few events that do not fit between their neighbours, a time that does.
    fn time_for_strays(&self, index: usize) -> Option<Time> {
        let run =
            self.runs.get(index).filter(|run| run.events <= FEW_EVENTS && run.readings.len() < AGREEING_READINGS)?;
        let in_order = |earlier: &Run, later: &Run| seconds_between(earlier.last, later.first) >= -DISORDER;
        match (index.checked_sub(1).map(|index| &self.runs[index]), self.runs.get(index + 1)) {
            (Some(before), Some(after)) => {
                // Where either of two runs could be the stray, it is the shorter.
                let is_ahead = !in_order(run, after) && run.events <= after.events;
                let is_behind = !in_order(before, run) && run.events < before.events;
                (in_order(before, after) && (is_ahead || is_behind)).then_some(before.last)
            }
            (None, Some(after)) => (!in_order(run, after) && run.events < after.events).then_some(after.first),
            (Some(before), None) => {
                let is_far = seconds_between(before.last, run.first).abs() > ENDLESS_PAUSE;
                (is_far && run.position > FEW_EVENTS).then_some(before.last)
            }
            (None, None) => None,
        }
    }
}

impl Run {
    fn add(&mut self, time: Time, object: Option<&Object>) {
        self.events += 1;
        self.last = self.last.max(time);
        let is_settled = self.lead().is_some_and(|lead| lead.abs() <= 1) || self.events > SAMPLED_EVENTS;
        let Some(written) = object.filter(|_| !is_settled).and_then(last_write_time) else { return };
        let lead = seconds_between(written, time);
        if lead.saturating_add(1) < self.lead {
            self.readings.clear();
        }
        self.lead = self.lead.min(lead);
        // Both clocks have to move. A list has old writes, all at one moment.
        let reading = (time.whole_seconds(), written);
        let is_new = self.readings.iter().all(|earlier| earlier.0 != reading.0 && earlier.1 != reading.1);
        if lead <= self.lead + 1 && self.readings.len() < AGREEING_READINGS && is_new {
            self.readings.push(reading);
        }
    }

    fn lead(&self) -> Option<i64> {
        // An object may be written long before its event, but never after.
        let is_surely_behind = self.steps_back && self.lead < -DISORDER;
        (is_surely_behind || self.readings.len() == AGREEING_READINGS).then_some(self.lead)
    }
}

pub(super) fn shifted(time: Time, seconds: i64) -> Time {
    time + crate::object::seconds(seconds.max(0)) - crate::object::seconds((-seconds).max(0))
}
