//! The files of a folder.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::error::{Error, Result};

/// The files in `folder` and below, sorted, without hidden ones and links that lead nowhere.
pub(crate) fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_dead_end = |error: &walkdir::Error| {
        error.loop_ancestor().is_some() || error.path().is_some_and(|path| path.is_symlink() && !path.exists())
    };
    WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.file_name()))
        .filter(|entry| entry.as_ref().map_or_else(|error| !is_dead_end(error), |entry| entry.file_type().is_file()))
        .map(|entry| entry.map(walkdir::DirEntry::into_path).map_err(|error| Error::new(error).at(folder.display())))
        .collect()
}

pub(super) fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}
