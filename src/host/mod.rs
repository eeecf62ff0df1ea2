//! Threads and timing, which no run may see.
