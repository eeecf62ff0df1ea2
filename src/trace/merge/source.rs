//! The streams that a trace is merged from: one for each file, but one for all audit logs of a cluster.

use std::sync::Arc;

use crate::error::Result;
use crate::trace::audit::{AuditEvents, Baseline, Log, Writers};
use crate::trace::clock::Corrections;
use crate::trace::event::Event;
use crate::trace::reader::{FileEvents, TraceFile};
use crate::trace::reading::Reading;

#[derive(Default)]
pub(in crate::trace) struct Sources {
    /// The files that are neither audit logs nor their baselines.
    pub files: Vec<TraceFile>,
    pub logs: Vec<(Arc<Log>, Arc<Baseline>)>,
    /// The writes of the logs that have a watch beside them.
    pub writers: Writers,
    pub skip_bad: bool,
    /// What was passed over in preparing these.
    pub reading: Reading,
}

pub(super) enum Source {
    File(Box<FileEvents>),
    Audit(Box<AuditEvents>),
}

impl Sources {
    pub(super) fn open_file(&self, file: &TraceFile, corrections: Corrections) -> Result<FileEvents> {
        Ok(FileEvents::new(file, file.items(self.skip_bad)?, corrections))
    }

    pub(super) fn open_logs(&self) -> impl Iterator<Item = AuditEvents> {
        self.logs.iter().map(|(log, baseline)| AuditEvents::new(log, baseline))
    }
}

impl Source {
    /// Whether a fiftieth or less is left.
    pub fn is_near_end(&self) -> bool {
        let (done, all) = match self {
            Self::File(events) => (events.file.input.position(), events.size),
            Self::Audit(events) => events.progress(),
        };
        all.saturating_sub(done) <= all / 50
    }

    pub fn next(&mut self, reading: &mut Reading) -> Result<Option<Event>> {
        match self {
            Self::File(events) => events.next(reading),
            Self::Audit(events) => events.next(reading),
        }
    }
}
