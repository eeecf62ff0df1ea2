//! Threads and timing, which no run may see.

pub(crate) mod parallel;
