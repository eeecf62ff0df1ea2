//! Events, the files that hold them, and what those files leave unknown.
//!
//! ```text
//! input ─► format ─► text/, native/, simkube ─► item ─┬─► file ───┬─► census, merge
//!                                                     └─► audit/ ─┘
//! ```

mod audit;
mod census;
mod event;
mod file;
mod folder;
mod format;
mod graveyard;
mod input;
mod item;
mod kwok;
mod lists;
mod merge;
mod moment;
mod native;
mod objects;
mod pieces;
mod reading;
mod replace;
mod request;
mod simkube;
mod source;
mod text;
mod timing;
mod watch;
mod writer;

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use audit::AuditLogs;
pub(crate) use census::{Census, Marker};
pub use event::{Event, Fact, Origin, Scope};
pub(crate) use folder::files_under;
use format::{Content, Format, Member};
use input::Input;
pub(crate) use input::read_text;
pub use merge::Events;
pub use moment::Moment;
pub use reading::Reading;
#[cfg(feature = "live")]
pub(crate) use replace::folder_of;
pub(crate) use replace::{Draft, replace_file};
pub(crate) use request::{Request, Verb};
pub use watch::write_jsonl;
pub(crate) use writer::{Encoding, TraceWriter};

use crate::error::{Error, Result};
use crate::object::Cluster;

/// The files of a recording, in any format. A trace can be read any number of times, and is never held in memory.
#[derive(Clone, Default)]
pub struct Trace {
    members: Vec<Member>,
    skip_bad: bool,
    /// About files in a folder that were passed over.
    warnings: Vec<Error>,
    /// The audit logs in order of time, once they have been needed.
    audit: OnceLock<Result<Arc<AuditLogs>>>,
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
        Self { members: vec![Member::of(Input::from_bytes(name, bytes.into()))], ..Self::default() }
    }

    /// Adds a file or folder, whose events belong to `cluster` unless they name another.
    ///
    /// # Errors
    /// If the path cannot be read.
    pub fn and(mut self, cluster: Cluster, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if path.is_dir() {
            self.members.extend(folder::members(cluster, path, &mut self.warnings)?);
        } else {
            self.members.push(Member::of(Input::from_path(cluster, path)?));
        }
        Ok(Self { audit: OnceLock::new(), ..self })
    }

    /// Adds a listing of `cluster`, from which its audit log takes the objects that it does not show.
    ///
    /// The listing may have been made before the log, during it or after it. Without an audit log
    /// it is a file like any other.
    ///
    /// # Errors
    /// If the path cannot be read, or is an audit log itself.
    pub fn baseline(self, cluster: Cluster, path: impl AsRef<Path>) -> Result<Self> {
        let before = self.members.len();
        let mut trace = self.and(cluster, path)?;
        for member in &mut trace.members[before..] {
            if member.content == Content::Audit {
                let error = Error::new("is an audit log, and a baseline is a listing").at(&member.input.name);
                return Err(error.help("give it as one more TRACE"));
            }
            member.content = Content::Objects;
        }
        Ok(trace)
    }

    /// Whether damaged events are skipped and counted. By default they are an error.
    #[must_use]
    pub fn skip_bad(self, skip_bad: bool) -> Self {
        Self { skip_bad, audit: OnceLock::new(), ..self }
    }

    /// Reads the recorded events, merged by time and with each watch file's order kept.
    ///
    /// # Errors
    /// If a file cannot be opened, or an audit log cannot be replayed. Damage inside any other
    /// file is an error of the iterator.
    pub fn events(&self) -> Result<Events> {
        Events::new(self, &Census::default())
    }

    /// As [`Trace::events`], with the coverage that `census` inferred in between.
    pub(crate) fn events_with(&self, census: &Census) -> Result<Events> {
        Events::new(self, census)
    }

    /// The events from the last checkpoint that lies `lead_in` or more before `moment`, if the trace has one.
    pub(crate) fn events_near(&self, moment: Moment, lead_in: Duration) -> Result<Option<Events>> {
        let [member @ Member { format: Format::Native, .. }] = &self.members[..] else { return Ok(None) };
        let resumed = native::Reader::near(&member.input, moment, lead_in)?;
        Ok(resumed.map(|(reader, reading)| Events::resumed(self, member, reader, reading)))
    }

    /// Whether a copy of the recorded events alone would get the same coverage from its own census.
    pub(crate) fn implies_its_coverage(&self) -> bool {
        matches!(self.members[..], [Member { content: Content::Events { .. }, .. }])
    }

    /// The size of the files, and a function that tells any thread how much of that the present pass has read.
    pub(crate) fn meter(&self) -> (u64, impl Fn() -> u64 + Send + use<>) {
        let inputs: Vec<Input> = self.members.iter().map(|member| member.input.clone()).collect();
        (inputs.iter().map(Input::size).sum(), move || inputs.iter().map(Input::position).sum())
    }

    /// The clusters that the files were given for, in the order given.
    pub(crate) fn clusters(&self) -> impl Iterator<Item = Cluster> {
        self.members.iter().map(|member| member.input.cluster)
    }
}
