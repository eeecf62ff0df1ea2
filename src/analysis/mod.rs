//! What people are shown of a run.

mod causes;
mod clock;
mod compare;
mod diff;
mod fields;
mod history;
mod json;
mod list;
mod managed_fields;
mod narrate;
mod past;
mod problems;
mod report;
mod spells;
mod subject;
mod summary;
mod symptoms;
mod table;
mod timeline;
mod verify;
mod why;
mod writer;

pub(crate) use causes::{Denial, between};
pub(crate) use clock::Clock;
pub(crate) use diff::Difference;
pub(crate) use history::History;
pub(crate) use json::pretty_json;
#[cfg(feature = "live")]
pub(crate) use list::DERIVED_ANNOTATION;
pub(crate) use list::{ListFormat, write_list};
pub(crate) use past::describe_write;
pub(crate) use problems::{Cause, Hints, Problem, Severity};
pub(crate) use report::{Lanes, Report};
pub(crate) use subject::Subject;
pub(crate) use summary::write_summary;
pub(crate) use table::{TableForm, write_aligned, write_tables};
pub(crate) use timeline::{Timeline, would_machinery_delete};
pub use verify::{Notice, Verification};
pub(crate) use verify::{Scrutiny, Selection, Verdict, Verifier, broken_invariant};
pub(crate) use why::Why;
pub(crate) use writer::Writer;

/// `1 event`, `2 events`.
pub(crate) fn counted(count: impl Into<u64>, noun: &str) -> String {
    let count = count.into();
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `a, b and 3 more`.
pub(crate) fn some_of(items: impl IntoIterator<Item = impl ToString>, limit: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(limit).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
