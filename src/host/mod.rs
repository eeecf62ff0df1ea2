//! Threads and timing. They lie outside every run, so that runs stay deterministic.

pub(crate) mod bench;
pub(crate) mod parallel;
