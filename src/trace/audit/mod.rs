//! API server audit logs: sorted by time, set on a baseline, and folded into events.

mod baseline;
mod effects;
mod entry;
mod exports;
mod fold;
mod log;
mod policy;

use std::sync::Arc;

pub(super) use entry::Line;
pub(super) use exports::{Export, WRAPPER_KEYS};
pub(super) use fold::AuditEvents;
use log::Log;

use self::baseline::Opening;
use super::format::{Content, Member};
use super::item::Item;
use super::pieces::Items;
use super::{Reading, Trace};
use crate::error::{Error, Result};
use crate::object::{Cluster, Map};

/// The audit logs of a trace, one for each cluster.
pub(super) struct AuditLogs {
    logs: Vec<Arc<(Log, Opening)>>,
    /// What reading them passed over.
    pub reading: Reading,
}

impl AuditLogs {
    pub fn sort(trace: &Trace) -> Result<Self> {
        let mut reading = Reading::default();
        let mut logs = read(trace, &mut reading)?;
        // A cloud's export names its clusters, which matters only if it has several.
        if logs.keys().filter(|(given, _)| *given == Cluster::default()).count() > 1 {
            let named = logs.iter_mut().filter(|((_, name), _)| !name.is_empty());
            named.for_each(|((_, name), log)| log.cluster = Cluster::named(name));
        }
        let mut opened = Vec::new();
        for mut log in logs.into_values() {
            log.finish()?;
            let members = trace.members.iter().filter(|member| is_baseline(member, &log)).cloned().collect();
            let opening =
                Opening::of(&mut log, &Trace { members, skip_bad: trace.skip_bad, ..Trace::default() }, &mut reading)?;
            opened.push(Arc::new((log, opening)));
        }
        Ok(Self { logs: opened, reading })
    }

    /// Whether `member` has been taken in as a baseline.
    pub fn rest_on(&self, member: &Member) -> bool {
        self.logs.iter().any(|opened| is_baseline(member, &opened.0))
    }

    pub fn events(&self) -> impl Iterator<Item = AuditEvents> {
        self.logs.iter().cloned().map(AuditEvents::new)
    }
}

fn is_baseline(member: &Member, log: &Log) -> bool {
    member.content == Content::Objects && member.input.cluster == log.cluster
}

/// The logs, by the cluster that their files were given for and the one that their entries name.
fn read(trace: &Trace, reading: &mut Reading) -> Result<Map<(Cluster, String), Log>> {
    let mut logs = Map::<_, Log>::default();
    let members = || trace.members.iter().filter(|member| member.content == Content::Audit);
    for member in members() {
        let (name, given) = (&member.input.name, member.input.cluster);
        let mut items = Items::new(member, member.open()?, trace.skip_bad);
        while let Some(item) = items.next(reading)? {
            match item {
                Item::Audit(line) => {
                    let Line { time, cluster, write } = *line;
                    let named = if given == Cluster::default() { cluster } else { String::new() };
                    logs.entry((given, named)).or_insert_with(|| Log::new(name, given, time)).add(time, write)?;
                }
                Item::Foreign | Item::ListEnd(_) => {}
                _ => items.reject(Error::new("this is no log entry, in a file that began as a log"), reading)?,
            }
        }
    }
    match members().next() {
        Some(first) if logs.is_empty() => {
            let error = Error::new("has no audit entry of a Kubernetes API server").at(&first.input.name);
            Err(error.help(exports::WHAT_TO_EXPORT))
        }
        _ => Ok(logs),
    }
}
