//! How long a replay leaves a key alone after reconciling it.
//!
//! A shadow reconciles after every change, to time the real controller, and so does whatever derives objects that the
//! trace lacks. If each reconcile lists thousands of pods, a rollout costs the square of their number. So a long
//! reconcile is followed by a rest, whose changes share the next. A real controller's batches come about in the same way.

use std::time::Duration;

use super::Engine;
use super::agenda::Task;

/// A reconcile that lists no more objects than this needs no rest.
const MOST_WITHOUT_REST: u32 = 500;

const REST_PER_OBJECT: Duration = Duration::from_micros(250);

/// The limit while the real controller is at work. A finding may be this much off, so it is well below the default tolerance.
const LONGEST_REST: Duration = Duration::from_secs(3);

/// A real controller that leaves a due want unanswered for longer than this has probably stopped.
pub(super) const LONG_SILENCE: Duration = Duration::from_secs(10);

/// Rests then grow to this share of the silence, so an outage takes a number of reconciles that is logarithmic in its length.
const RESTS_PER_SILENCE: u32 = 16;

impl<O> Engine<O> {
    /// Lets `task` rest after it has listed so many `objects`, and returns for how long. Its want has been unanswered
    /// for `silence`.
    pub(super) fn rest(&mut self, task: &Task, objects: usize, silence: Duration) -> Duration {
        let rest = if self.is_catching_up { Duration::ZERO } else { rest_after(objects, silence) };
        if !rest.is_zero() {
            self.agenda.rest(task, self.now + rest);
        }
        rest
    }
}

fn rest_after(objects: usize, silence: Duration) -> Duration {
    let for_silence = if silence > LONG_SILENCE { silence / RESTS_PER_SILENCE } else { Duration::ZERO };
    match u32::try_from(objects).unwrap_or(u32::MAX) {
        ..=MOST_WITHOUT_REST => Duration::ZERO,
        objects => LONGEST_REST.min(REST_PER_OBJECT * objects).max(for_silence),
    }
}
