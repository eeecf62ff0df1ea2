//! Threads and timing, which no run may see.

pub(crate) mod bench;
pub(crate) mod parallel;
