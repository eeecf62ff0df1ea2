//! The files of a trace: which they are, what each holds, and its events.

mod bundle;
mod events;
mod file;
mod objects;

pub(super) use bundle::files_at;
pub(super) use events::FileEvents;
pub(super) use file::{Content, Given, TraceFile};
