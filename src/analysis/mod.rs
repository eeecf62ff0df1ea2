//! What people are shown of a run.

mod columns;
mod health;
mod list;
mod summary;
mod table;

pub(crate) use list::{ListFormat, write_list};
pub(crate) use summary::write_summary;
pub(crate) use table::write_tables;

/// `1 event`, `2 events`.
pub(crate) fn counted(count: impl Into<u64>, noun: &str) -> String {
    let count = count.into();
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
