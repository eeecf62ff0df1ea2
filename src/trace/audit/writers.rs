//! Finding the audited write behind a watch event.
//!
//! A write whose response was logged is known by its resourceVersion. Any other is known by its time and by
//! what it can have changed. Where that leaves several users, nobody is named.

use std::sync::Arc;
use std::time::Duration;

use super::effects::results;
use super::log::Log;
use crate::error::Result;
use crate::object::{Key, Map, Object, Time};
use crate::trace::event::{Event, Fact};
use crate::trace::formats::audit::Entry;
use crate::trace::request::Verb;

/// How far apart the times of a write and its event may lie: if their versions agree, and if the write has none.
const WITH_VERSION: Duration = Duration::from_secs(30);
const WITHOUT_VERSION: Duration = Duration::from_secs(2);

/// How many writes to one object are considered for an event.
const MAX_CANDIDATES: usize = 256;

/// The successful writes of some logs, by the object that they were made to.
#[derive(Clone, Default)]
pub(in crate::trace) struct Writers {
    logs: Vec<Arc<Log>>,
    writes: Map<Key, Vec<AuditedWrite>>,
}

#[derive(Clone, Copy)]
struct AuditedWrite {
    time: Time,
    /// Its number in its log.
    number: usize,
    version: Option<u64>,
    reach: Reach,
    /// Whether the log shows that the object was gone after it.
    removes: bool,
    is_matched: bool,
}

/// What a write can change.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Creation,
    Status,
    Binding,
    Deletion,
    Rest,
}

impl Writers {
    pub fn add(&mut self, log: &Arc<Log>) -> Result<()> {
        for write in log.successes() {
            let (number, time, entry) = write?;
            let (target, reach) = (log.key_of(&entry), Reach::of(&entry));
            let removes = entry.removed_uid().is_some();
            let unversioned = AuditedWrite { time, number, version: None, reach, removes, is_matched: false };
            let results = results(&entry, &target);
            if results.is_empty() && !target.name().is_empty() {
                let version =
                    entry.response_tree()["metadata"]["resourceVersion"].as_str().and_then(|it| it.parse().ok());
                self.writes.entry(target).or_default().push(AuditedWrite { version, ..unversioned });
            }
            for result in results {
                let write = match entry.verb {
                    // Its response has the objects as they were before.
                    Verb::DeleteCollection => unversioned,
                    verb => {
                        let removes =
                            result.is_due_for_removal() || (verb.deletes() && !result.meta().is_terminating());
                        AuditedWrite { version: result.meta().version(), removes, ..unversioned }
                    }
                };
                self.writes.entry(result.key().clone()).or_default().push(write);
            }
        }
        self.logs.push(log.clone());
        Ok(())
    }

    pub fn logs(&self) -> &[Arc<Log>] {
        &self.logs
    }

    /// When the write that made this very version was logged.
    pub fn time_of(&self, object: &Object) -> Option<Time> {
        let version = object.meta().version()?;
        let mut writes = self.writes.get(object.key())?.iter().take(MAX_CANDIDATES);
        writes.find(|write| write.version == Some(version)).map(|write| write.time)
    }

    /// Whether a watch has shown the write to `key` that was logged at `time`.
    pub fn is_matched(&self, key: &Key, time: Time) -> bool {
        let writes = self.writes.get(key).map_or(&[][..], Vec::as_slice);
        let later = &writes[writes.partition_point(|write| write.time < time)..];
        later.iter().take_while(|write| write.time == time).any(|write| write.is_matched)
    }

    /// The write that made `event` of the version `before`, and its time.
    pub fn behind(&mut self, event: &Event, before: Option<&Object>) -> Result<Option<(Time, Entry)>> {
        let Some(key) = event.fact.object().map(Object::key) else { return Ok(None) };
        let log = self.logs.iter().find(|log| log.cluster == key.cluster());
        let Some((log, writes)) = log.zip(self.writes.get_mut(key)) else { return Ok(None) };
        let mut found: Option<(usize, (Time, Entry))> = None;
        for index in candidates(writes, event, before) {
            match (&found, log.get(writes[index].number)?) {
                (None, Some(write)) => found = Some((index, write)),
                (Some((_, (_, first))), Some((_, other))) if first.user != other.user => return Ok(None),
                _ => {}
            }
        }
        Ok(found.map(|(index, write)| {
            writes[index].is_matched = true;
            write
        }))
    }
}

/// The positions of the writes that may have made `event`, the likeliest first.
fn candidates(writes: &[AuditedWrite], event: &Event, before: Option<&Object>) -> Vec<usize> {
    let Some(after) = event.fact.object() else { return Vec::new() };
    // An inferred time may be early by any amount.
    let within = |distance: Duration| {
        let start = writes.partition_point(|write| write.time + distance < event.time);
        let is_near =
            move |(_, write): &(usize, &AuditedWrite)| event.time_inferred || write.time <= event.time + distance;
        (start..).zip(&writes[start..]).take_while(is_near).take(MAX_CANDIDATES)
    };
    let version = after.meta().version();
    let is_not_later =
        |(_, write): &(usize, &AuditedWrite)| write.version.zip(version).is_none_or(|(own, seen)| own <= seen);
    let near = || within(WITHOUT_VERSION).take_while(is_not_later);

    if let Fact::Deleted(_) = event.fact {
        // A pod's last deletion shows as two events, so one that is matched already still counts.
        return match near().find(|(_, write)| write.removes) {
            Some((index, _)) => vec![index],
            None => near()
                .filter(|(_, write)| write.version.is_none() && write.may_remove(after))
                .map(|(index, _)| index)
                .collect(),
        };
    }
    // A listed object was not written when it was listed.
    let fits = |write: &AuditedWrite| {
        !write.is_matched && matches!(event.fact, Fact::Added(_)) == (write.reach == Reach::Creation)
    };
    // Later writes that change nothing answer with the same version.
    if let Some((index, write)) = within(WITH_VERSION).find(|(_, write)| version.is_some() && write.version == version)
    {
        return fits(write).then_some(index).into_iter().collect();
    }
    let unversioned = near().filter(|(_, write)| write.version.is_none() && fits(write));
    unversioned.filter(|(_, write)| write.reach.explains(before, after)).map(|(index, _)| index).collect()
}

impl AuditedWrite {
    fn may_remove(&self, last: &Object) -> bool {
        // With a finalizer the object goes by the write that takes it off.
        self.reach == Reach::Deletion || (self.reach == Reach::Rest && last.meta().is_terminating())
    }
}

impl Reach {
    fn of(entry: &Entry) -> Self {
        match entry.target.subresource.as_str() {
            _ if entry.creates() => Self::Creation,
            "status" => Self::Status,
            "binding" => Self::Binding,
            subresource if subresource == "eviction" || entry.verb.deletes() => Self::Deletion,
            _ => Self::Rest,
        }
    }

    fn explains(self, before: Option<&Object>, after: &Object) -> bool {
        let Some(before) = before else { return true };
        let differs = |path| before.differs_at(after, path);
        let is_evicted = |pod: &Object| pod.text().contains("\"reason\":\"EvictionByEvictionAPI\"");
        let reach = if differs("/metadata/deletionTimestamp") || (is_evicted(after) && !is_evicted(before)) {
            Self::Deletion
        } else if differs("/spec/nodeName") {
            Self::Binding
        } else if differs("/status") && !differs("/spec") {
            Self::Status
        } else {
            Self::Rest
        };
        reach == self
    }
}
