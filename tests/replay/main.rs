//! Replaying watch logs, through the library and the command line.

#[path = "../support/mod.rs"]
mod support;

mod driving;
mod engine;
mod essence;
mod input;
mod laws;
mod marks;
mod old_api;
mod output;
mod shadowing;
mod short_cuts;

use kreplay::{Registry, Replay, Replayed, Trace};
use serde_json::Value;
use support::samples::{event, lines_of, pod, service};

fn trace_of<'a>(events: impl IntoIterator<Item = &'a Value>) -> Trace {
    Trace::from_bytes("trace", lines_of(events))
}

fn replay(trace: &Trace) -> Replayed {
    Replay::new(trace, &Registry::built_in()).run().unwrap()
}
