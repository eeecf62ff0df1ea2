//! Events, the files that hold them, and what those files leave unknown.

mod census;
mod documents;
mod event;
mod file;
mod input;
mod merge;
mod moment;
mod timing;
mod watch;

use std::path::Path;

pub(crate) use census::Census;
pub use event::{Event, Fact, Origin, Scope};
use input::Input;
use input::files_under;
pub(crate) use input::read_text;
pub use merge::{Events, Reading};
pub use moment::Moment;
pub use watch::write_jsonl;

use crate::error::{Error, Result};
use crate::object::Cluster;

/// The files of a recording. A trace can be read any number of times, and is never held in memory.
#[derive(Clone, Default)]
pub struct Trace {
    inputs: Vec<Input>,
    skip_bad: bool,
    /// About files in a folder that were passed over.
    warnings: Vec<Error>,
}

impl Trace {
    /// The trace in a file or folder, or on standard input if `path` is `-`.
    ///
    /// # Errors
    /// If the path cannot be read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::default().and(Cluster::default(), path)
    }

    /// The trace in `bytes`, which errors call `name`.
    pub fn from_bytes(name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self { inputs: vec![Input::from_bytes(name, bytes.into())], ..Self::default() }
    }

    /// Adds a file or folder, whose events belong to `cluster` unless they name another.
    ///
    /// # Errors
    /// If the path cannot be read.
    pub fn and(mut self, cluster: Cluster, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if !path.is_dir() {
            self.inputs.push(Input::from_path(cluster, path)?);
            return Ok(self);
        }
        for path in files_under(path)? {
            let input = Input::from_path(cluster, &path)?;
            if watch::recognises(&input.head()?) {
                self.inputs.push(input);
            } else {
                self.warnings.push(Error::new("skipped, as it holds no watch events").at(path.display()));
            }
        }
        Ok(self)
    }

    /// Whether damaged events are skipped and counted. By default they are an error.
    #[must_use]
    pub fn skip_bad(self, skip_bad: bool) -> Self {
        Self { skip_bad, ..self }
    }

    /// Reads the recorded events, merged by time and with each file's order kept.
    ///
    /// # Errors
    /// If a file cannot be opened. Damage inside a file is an error of the iterator.
    pub fn events(&self) -> Result<Events> {
        Events::new(self, &Census::default())
    }

    /// As [`Trace::events`], with the coverage that `census` inferred in between.
    pub(crate) fn events_with(&self, census: &Census) -> Result<Events> {
        Events::new(self, census)
    }

    /// The clusters that the files were given for, in the order given.
    pub(crate) fn clusters(&self) -> impl Iterator<Item = Cluster> {
        self.inputs.iter().map(|input| input.cluster)
    }
}
