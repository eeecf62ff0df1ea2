//! Events, the files that hold them, and what those files leave unknown.
//!
//! Each part uses only those before it:
//!
//! ```text
//! event ─► files ─► formats ─► clock ─► reader ─► audit ─► merge
//! ```

mod audit;
mod clock;
mod event;
mod files;
mod formats;
mod inventory;
mod merge;
mod moment;
mod reader;
mod reading;
mod request;
mod tombstones;

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use clock::Corrections;
pub use event::{Event, Fact, Origin, Scope};
use files::Input;
#[cfg(feature = "live")]
pub(crate) use files::folder_of;
pub(crate) use files::{Draft, files_under, read_text, replace_file};
pub use formats::write_jsonl;
pub(crate) use formats::{Encoding, TraceWriter};
use formats::{Format, Items, native};
pub(crate) use inventory::Marker;
pub(crate) use merge::Census;
pub use merge::Events;
use merge::Sources;
pub use moment::Moment;
use reader::{Content, FileEvents, Given, TraceFile};
pub use reading::Reading;
pub(crate) use request::Verb;

use crate::error::{Error, Result};
use crate::object::Cluster;

/// The files of a recording, in any format. A trace can be read any number of times, and is never held in memory.
#[derive(Clone, Default)]
pub struct Trace {
    /// Sorted by cluster and name, so that the order in which they were given changes nothing.
    files: Vec<TraceFile>,
    skip_bad: bool,
    /// About the files of bundles that were passed over.
    warnings: Vec<Error>,
    /// The files made ready for merging, once that has been needed. It takes sorting the audit logs.
    sources: OnceLock<Result<Arc<Sources>>>,
}

impl Trace {
    /// The trace in a file, a folder, or a tar or zip archive, or on standard input if `path` is `-`.
    ///
    /// # Errors
    /// If the path cannot be read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::default().and(Cluster::default(), path)
    }

    /// The trace in `bytes`, which errors call `name`.
    pub fn from_bytes(name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self::default().with(vec![TraceFile::named(Input::from_bytes(name, bytes.into()), Given::AsBytes)])
    }

    /// Adds a file, folder or archive, whose events belong to `cluster` unless they name another.
    ///
    /// # Errors
    /// If the path cannot be read.
    pub fn and(mut self, cluster: Cluster, path: impl AsRef<Path>) -> Result<Self> {
        let files = reader::files_at(cluster, path.as_ref(), &mut self.warnings)?;
        Ok(self.with(files))
    }

    /// Adds a listing of `cluster`, from which its audit log takes the objects that it does not show.
    ///
    /// The listing may have been made before the log, during it or after it. Without an audit log
    /// it is a file like any other.
    ///
    /// # Errors
    /// If the path cannot be read, or is an audit log itself.
    pub fn baseline(mut self, cluster: Cluster, path: impl AsRef<Path>) -> Result<Self> {
        let mut files = reader::files_at(cluster, path.as_ref(), &mut self.warnings)?;
        for file in &mut files {
            match file.content {
                Content::Audit => {
                    let error = Error::new("is an audit log, and a baseline is a listing").at(&file.input.name);
                    return Err(error.help("give it as one more TRACE"));
                }
                Content::Nothing => return Err(file.holds_nothing()),
                _ => file.content = Content::Objects,
            }
        }
        Ok(self.with(files))
    }

    /// Whether damaged events are skipped and counted. By default they are an error.
    #[must_use]
    pub fn skip_bad(self, skip_bad: bool) -> Self {
        Self { skip_bad, sources: OnceLock::new(), ..self }
    }

    /// Reads the recorded events, merged by time and with each watch file's order kept.
    ///
    /// # Errors
    /// If a file cannot be opened, or an audit log cannot be replayed. Damage inside any other
    /// file is an error of the iterator.
    pub fn events(&self) -> Result<Events> {
        self.events_with(&Census::default())
    }

    /// As [`Trace::events`], with the coverage that `census` inferred in between.
    pub(crate) fn events_with(&self, census: &Census) -> Result<Events> {
        Events::new(&*self.sources()?, census)
    }

    /// The events from the last checkpoint that lies `lead_in` or more before `moment`, if the trace has one.
    pub(crate) fn events_near(&self, moment: Moment, lead_in: Duration) -> Result<Option<Events>> {
        let [file @ TraceFile { format: Format::Native, .. }] = &self.files[..] else { return Ok(None) };
        Ok(native::Reader::near(&file.input, moment, lead_in)?.map(|(reader, reading)| {
            let items = Items::new(Box::new(reader), false, self.skip_bad);
            Events::resumed(FileEvents::new(file, items, Corrections::default()), reading)
        }))
    }

    /// Whether the census can be taken while the events are read for a replay.
    pub(crate) fn can_be_tallied(&self) -> Result<bool> {
        Ok(self.sources()?.can_be_tallied())
    }

    /// Whether a copy of the recorded events alone would get the same coverage from its own census.
    pub(crate) fn implies_its_coverage(&self) -> bool {
        matches!(self.files[..], [TraceFile { content: Content::Events { .. }, .. }])
    }

    /// Whether the times of the events depend on a census: they are not all recorded, or are from several clocks.
    pub(crate) fn needs_census(&self) -> bool {
        let all_hold = |content| self.files.iter().all(|file| file.content == content);
        !all_hold(Content::Events { timed: true }) && !all_hold(Content::Audit)
    }

    /// The size of the files, and a function that tells any thread how much of that the present pass has read.
    pub(crate) fn meter(&self) -> (u64, impl Fn() -> u64 + Send + use<>) {
        let inputs: Vec<Input> = self.files.iter().map(|file| file.input.clone()).collect();
        (inputs.iter().map(Input::size).sum(), move || inputs.iter().map(Input::position).sum())
    }

    /// The clusters that the files were given for.
    pub(crate) fn clusters(&self) -> impl Iterator<Item = Cluster> {
        self.files.iter().map(|file| file.input.cluster)
    }

    fn with(mut self, files: Vec<TraceFile>) -> Self {
        self.files.extend(files);
        self.files.sort_by(|a, b| (a.input.cluster, &a.input.name).cmp(&(b.input.cluster, &b.input.name)));
        self.warnings.sort_by_cached_key(Error::to_string);
        Self { sources: OnceLock::new(), ..self }
    }

    fn sources(&self) -> Result<Arc<Sources>> {
        let prepare = || {
            let mut reading = Reading { files: self.files.len(), ..Reading::default() };
            self.warnings.iter().for_each(|warning| reading.warn(warning.clone()));
            merge::sources_of(&self.files, self.skip_bad, reading).map(Arc::new)
        };
        self.sources.get_or_init(prepare).clone()
    }
}

impl Census {
    /// Reads the whole of `trace`, and looks for the marks of `markers`.
    pub(crate) fn take(trace: &Trace, markers: &[Marker]) -> Result<Self> {
        Self::of(&*trace.sources()?, markers)
    }
}
