//! The streams that a trace is merged from: one for each file, but one for all audit logs of a cluster.

use std::sync::Arc;

use super::audit::{AuditEvents, AuditLogs};
use super::file::FileEvents;
use super::format::{Content, Member};
use super::{Event, Reading, Trace};
use crate::error::Result;

pub(super) enum Source {
    File(Box<FileEvents>),
    Audit(Box<AuditEvents>),
}

impl Source {
    pub fn next(&mut self, reading: &mut Reading) -> Result<Option<Event>> {
        match self {
            Self::File(events) => events.next(reading),
            Self::Audit(events) => events.next(),
        }
    }
}

impl Trace {
    /// Each source, with its file if it is one. What sorting the audit logs passed over is noted in `reading`.
    pub(super) fn sources(&self, reading: &mut Reading) -> Result<Vec<(Source, Option<&Member>)>> {
        let logs = self.audit.get_or_init(|| AuditLogs::sort(self).map(Arc::new)).clone()?;
        reading.include(&logs.reading);
        let mut sources = Vec::new();
        for member in self.members.iter().filter(|member| member.content != Content::Audit && !logs.rest_on(member)) {
            let events = FileEvents::new(member, member.open()?, self.skip_bad);
            sources.push((Source::File(Box::new(events)), Some(member)));
        }
        sources.extend(logs.events().map(|events| (Source::Audit(Box::new(events)), None)));
        Ok(sources)
    }
}
