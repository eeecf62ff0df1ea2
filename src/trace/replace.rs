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
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // Made by hand, since tempfile's own are readable by their owner alone.
        let file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path));
        file.and_then(|file| Ok((file.reopen()?, file)))
            .map(|(handle, file)| (Self { file, path }, handle))
            .map_err(|error| unwritable(path, &error))
    }

    pub fn finish(self) -> Result<()> {
        let Self { file, path } = self;
        file.as_file()
            .sync_all()
            .and_then(|()| Ok(file.persist(path).map(drop)?))
            .map_err(|error| unwritable(path, &error))
    }
}

/// Puts what `write` writes in the place of `path`.
pub(crate) fn replace_file(path: &Path, write: impl FnOnce(File) -> io::Result<()>) -> Result<()> {
    let (draft, handle) = Draft::of(path)?;
    write(handle).map_err(|error| unwritable(path, &error))?;
    draft.finish()
}

fn unwritable(path: &Path, error: &io::Error) -> Error {
    Error::new(format!("cannot be written: {}", error.kind())).at(path.display())
}
