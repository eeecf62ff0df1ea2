//! The files that a live run is saved in: one, or a ring of them.

use std::fs::{self, File};
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::engine::Registry;
use crate::error::{Error, Result};
use crate::object::Time;
use crate::save::Saver;
use crate::trace::{Encoding, folder_of};

/// In a rotated file's name. It sorts by time.
const STAMP: &str = "%Y%m%dT%H%M%SZ";

pub(crate) struct Destination {
    path: PathBuf,
    encoding: Encoding,
    pub(super) rotate: Option<Duration>,
    keep: Option<NonZeroUsize>,
}

impl Destination {
    pub fn new(path: PathBuf, rotate: Option<Duration>, keep: Option<NonZeroUsize>) -> Result<Self> {
        let destination = Self { encoding: Encoding::of(&path)?, path, rotate, keep };
        if destination.is_standard_output() && rotate.is_some() {
            return Err(Error::new("standard output cannot be rotated").help("give --out a file's name"));
        }
        Ok(destination)
    }

    /// A new file. Such a run cannot be made again, so none is ever overwritten.
    pub(super) fn create(&self, now: Time, registry: &Registry) -> Result<(PathBuf, Saver)> {
        let stamped =
            || self.path.with_file_name(format!("{}{}{}", self.prefix(), now.format(STAMP), self.encoding.ending()));
        let path = if self.rotate.is_some() { stamped() } else { self.path.clone() };
        let open = || -> io::Result<Box<dyn Write>> {
            if self.is_standard_output() {
                return Ok(Box::new(io::stdout()));
            }
            fs::create_dir_all(self.folder())?;
            Ok(Box::new(File::create_new(&path)?))
        };
        match open().and_then(|out| Saver::new(self.encoding, out, registry.markers())) {
            Ok(saver) => Ok((path, saver)),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                Err(Error::new("exists already").at(path.display()).help("choose another name, or remove it"))
            }
            Err(error) => Err(Error::unwritable(&path, error)),
        }
    }

    /// Deletes the oldest files past the number to keep, those of earlier runs too.
    pub(super) fn prune(&self) -> Result<()> {
        let Some(keep) = self.keep else { return Ok(()) };
        let failed =
            |error: io::Error| Error::new(format!("cannot delete old files: {error}")).at(self.folder().display());
        let is_ours = |name: &String| {
            let stamp = name.strip_prefix(&self.prefix()).and_then(|rest| rest.strip_suffix(self.encoding.ending()));
            stamp.is_some_and(|stamp| jiff::civil::DateTime::strptime(STAMP, stamp).is_ok())
        };
        let names = self
            .folder()
            .read_dir()
            .map_err(failed)?
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok());
        let mut names: Vec<String> = names.filter(is_ours).collect();
        names.sort();
        names
            .iter()
            .rev()
            .skip(keep.get())
            .try_for_each(|name| fs::remove_file(self.folder().join(name)).map_err(failed))
    }

    pub(super) fn remove(&self, path: &Path) {
        if !self.is_standard_output() {
            // An empty file does no harm, and the error that led here matters more.
            let _ = fs::remove_file(path);
        }
    }

    fn is_standard_output(&self) -> bool {
        self.path == Path::new("-")
    }

    fn folder(&self) -> &Path {
        folder_of(&self.path)
    }

    /// What comes before the time in a rotated file's name.
    fn prefix(&self) -> String {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        format!("{}-", name.trim_end_matches(self.encoding.ending()))
    }
}
