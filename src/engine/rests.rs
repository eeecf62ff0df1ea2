//! How long a shadow leaves a key alone after reconciling it.
//!
//! A shadow reconciles after every change, to time the real controller. If each reconcile lists thousands of pods, a
//! rollout costs the square of their number. So a long reconcile is followed by a rest, whose changes share the next.

use std::time::Duration;

/// A reconcile that lists no more objects than this needs no rest.
const MOST_WITHOUT_REST: u32 = 500;

const REST_PER_OBJECT: Duration = Duration::from_micros(250);

/// A finding may be this much off, so it is well below the default tolerance.
const LONGEST_REST: Duration = Duration::from_secs(3);

/// The rest after a reconcile that listed this many `objects`.
pub(super) fn rest_after(objects: usize) -> Duration {
    match u32::try_from(objects).unwrap_or(u32::MAX) {
        ..=MOST_WITHOUT_REST => Duration::ZERO,
        objects => LONGEST_REST.min(REST_PER_OBJECT * objects),
    }
}
