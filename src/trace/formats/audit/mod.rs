//! The entries of an audit log, as the API server writes them and as other programs hand them on.

mod entry;
mod exports;
mod repair;
mod shipped;

pub(in crate::trace) use entry::{Entry, Line, ObjectRef};
pub(in crate::trace) use exports::WHAT_TO_EXPORT;
pub(super) use exports::{Export, aks_columns};
pub(super) use shipped::{entries_in, is_batch};
