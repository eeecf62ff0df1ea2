//! Replacing a file at once, so that a failure leaves the old one.

use std::fs::File;
use std::io;
use std::path::Path;

use crate::error::{Error, Result};

/// Puts what `write` writes in the place of `path`.
pub(crate) fn replace_file(path: &Path, write: impl FnOnce(File) -> io::Result<()>) -> Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let replace = || -> io::Result<()> {
        // Made by hand, since tempfile's own are readable by their owner alone.
        let draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        write(draft.reopen()?)?;
        Ok(draft.persist(path).map(drop)?)
    };
    replace().map_err(|error| Error::new(format!("cannot be written: {}", error.kind())).at(path.display()))
}
