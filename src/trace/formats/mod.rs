//! The formats of traces: telling them apart by content, and reading and writing each.

pub(super) mod audit;
mod detect;
mod document;
mod item;
mod items;
pub(super) mod kwok;
pub(super) mod native;
mod simkube;
mod text;
mod watch;
mod writer;

pub(super) use detect::{Format, begins_with_prose, mentions_objects};
pub(super) use document::in_default_namespace;
pub(super) use item::{Envelope, Item, Parsed};
pub(super) use items::{HOW_TO_RECORD, Items};
pub(super) use text::lines::excerpt;
pub(super) use watch::Record;
pub use watch::write_jsonl;
pub(crate) use writer::{Encoding, TraceWriter};
