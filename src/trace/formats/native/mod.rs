//! The native log, `.kre`. `docs/formats.md` has its layout.

mod frame;
mod layout;
mod read;
mod write;

pub(super) use frame::recognises;
pub(in crate::trace) use read::{Reader, recall_inventory};
pub(super) use write::Writer;
