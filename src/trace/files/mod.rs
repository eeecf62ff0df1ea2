//! Bytes: where they are stored, how they were packed, and replacing a file with new ones.

mod archive;
mod input;
mod replace;
mod spool;
mod walk;

pub(super) use archive::unpack;
pub(crate) use input::read_text;
pub(super) use input::{Input, unreadable};
#[cfg(feature = "live")]
pub(crate) use replace::folder_of;
pub(crate) use replace::{Draft, replace_file};
pub(crate) use walk::files_under;
