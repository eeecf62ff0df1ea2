//! Replacing a file at once, so that a failure leaves the old one.

use std::fs::File;
use std::io;
use std::path::Path;

use tempfile::{Builder, TempPath};

use crate::error::{Error, Result};

/// A file that takes the place and the mode of another once it is whole, and is removed if it never is.
pub(crate) struct Draft<'a> {
    file: File,
    /// Where the system allows, it has no name until the end, so that not even a signal leaves it behind.
    name: Option<TempPath>,
    path: &'a Path,
}

impl<'a> Draft<'a> {
    /// A draft of `path`, and a handle for writing it.
    pub fn of(path: &'a Path) -> Result<(Self, File)> {
        let create = || {
            let (file, name) = match nameless::create(folder_of(path)) {
                Some(file) => (file, None),
                None => {
                    // Made by hand, since tempfile's own are readable by their owner alone.
                    let (file, name) =
                        Builder::new().make_in(folder_of(path), |path| File::create_new(path))?.into_parts();
                    (file, Some(name))
                }
            };
            if let Some(replaced) = path.metadata().ok().filter(|replaced| replaced.is_file()) {
                file.set_permissions(replaced.permissions())?;
            }
            file.try_clone().map(|handle| (Self { file, name, path }, handle))
        };
        create().map_err(|error: io::Error| Error::unwritable(path, error.kind()))
    }

    pub fn finish(self) -> Result<()> {
        let Self { file, name, path } = self;
        let link = || Builder::new().make_in(folder_of(path), |name| nameless::link(&file, name));
        file.sync_all()
            .and_then(|()| name.map_or_else(|| link().map(|linked| linked.into_temp_path()), Ok))
            .and_then(|name| Ok(name.persist(path)?))
            .map_err(|error| Error::unwritable(path, error.kind()))
    }
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?);
        in_proc(&file).exists().then_some(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, in_proc(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn in_proc(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use super::{File, Path, io};

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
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
