//! The time of each event of a file: inferred where there is none, and corrected where a clock was wrong.

mod dating;
mod jumps;
mod stamps;

pub(super) use dating::{Clock, Corrections};
pub(super) use jumps::JumpFinder;
pub(super) use stamps::{TrustedClocks, kubelet_is_in_step, latest_time_in, seconds_between};
