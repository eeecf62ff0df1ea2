//! The native log, `.kre`. `docs/formats.md` has its layout.

mod frame;
mod layout;
mod read;
mod write;

pub(super) use frame::recognises;
pub(super) use read::{Reader, recall_census};
pub(super) use write::Writer;
