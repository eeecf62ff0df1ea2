//! Replacing a file at once, so that a failure leaves the old one.

use std::fs::File;
use std::io;
use std::path::Path;

use tempfile::NamedTempFile;

use crate::error::{Error, Result};

/// A file that takes the place of another once it is whole, and is removed if it never is.
pub(crate) struct Draft<'a> {
    file: NamedTempFile,
    path: &'a Path,
}

impl<'a> Draft<'a> {
    /// A draft of `path`, and a handle for writing it.
    pub fn of(path: &'a Path) -> Result<(Self, File)> {
        // Made by hand, since tempfile's own are readable by their owner alone.
        let file = tempfile::Builder::new().make_in(folder_of(path), |path| File::create_new(path));
        file.and_then(|file| Ok((file.reopen()?, file)))
            .map(|(handle, file)| (Self { file, path }, handle))
            .map_err(|error| Error::unwritable(path, error.kind()))
    }

    pub fn finish(self) -> Result<()> {
        let Self { file, path } = self;
        file.as_file()
            .sync_all()
            .and_then(|()| Ok(file.persist(path).map(drop)?))
            .map_err(|error| Error::unwritable(path, error.kind()))
    }
}

/// Puts what `write` writes in the place of `path`.
pub(crate) fn replace_file(path: &Path, write: impl FnOnce(File) -> io::Result<()>) -> Result<()> {
    let (draft, handle) = Draft::of(path)?;
    write(handle).map_err(|error| Error::unwritable(path, error.kind()))?;
    draft.finish()
}

/// The folder that `path` lies in, which for a bare name is the current one.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
