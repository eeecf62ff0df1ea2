//! Every version of one object, as changes to its fields.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::json;

use super::Clock;
use super::fields::FieldChange;
use super::json::Named;
use super::narrate::Step;
use super::writer::{Writer, by};
use super::{Subject, counted};
use crate::display::printable;
use crate::engine::Observer;
use crate::error::Result;
use crate::object::{Key, Time};
use crate::store::{Change, Store};
use crate::trace::{Event, Fact};

#[derive(Clone)]
pub(crate) struct History {
    subject: Subject,
    shows_heartbeats: bool,
    start: Option<Time>,
    entries: Vec<Entry>,
}

#[derive(Clone, Serialize)]
struct Entry {
    time: Time,
    #[serde(rename = "timeInferred", skip_serializing_if = "std::ops::Not::not")]
    time_inferred: bool,
    /// `listed`, `created`, `changed`, `deleted`, `heartbeats`, `refused` or `unknown`.
    r#type: &'static str,
    writer: Option<Writer>,
    changes: Vec<FieldChange>,
    /// The uid of a new object, or the server's reason for a refusal.
    #[serde(skip_serializing_if = "String::is_empty")]
    note: String,
    /// How many versions this stands for: one, but for folded heartbeats.
    versions: u64,
}

impl History {
    pub fn new(subject: Subject, shows_heartbeats: bool) -> Self {
        Self { subject, shows_heartbeats, start: None, entries: Vec::new() }
    }

    /// The object's key, once the trace has been replayed into `store`.
    pub fn key(&self, store: &Store) -> Result<&Key> {
        self.subject.resolve(store)
    }

    pub fn json(&self, key: &Key) -> impl Serialize {
        json!({"object": Named::from(key), "versions": self.entries})
    }

    pub fn write_text(&self, out: &mut dyn Write, key: &Key, clock: &Clock) -> io::Result<()> {
        writeln!(out, "{}", printable(&key.to_string()))?;
        if self.entries.iter().any(|entry| entry.time_inferred) {
            writeln!(out, "Times with a ~ are inferred from the objects, and may be early.")?;
        }
        for Entry { time, time_inferred, r#type, writer, changes, note, versions } in &self.entries {
            let what = match *r#type {
                "heartbeats" => counted(*versions, "heartbeat"),
                "unknown" => "written, with a result that was not logged,".into(),
                other => other.into(),
            };
            let line = format!(
                "{}{}  {what}{}{}{note}",
                if *time_inferred { "~" } else { "" },
                clock.show_exactly(*time),
                by(writer.as_ref()),
                if note.is_empty() { "" } else { ": " }
            );
            writeln!(out, "{}", printable(&line))?;
            changes.iter().try_for_each(|change| writeln!(out, "    {}", printable(&change.to_string())))?;
        }
        Ok(())
    }

    fn add_version(&mut self, step: Step, start: Time, time_inferred: bool) {
        let r#type = match (step.change.before(), step.change.after()) {
            _ if step.was_only_listed(start) => "listed",
            _ if step.is_first_write => "changed",
            (None, _) => "created",
            (_, None) => "deleted",
            _ if !self.shows_heartbeats && step.is_heartbeat() => "heartbeats",
            _ => "changed",
        };
        if let Some(folded) = self.entries.last_mut().filter(|last| r#type == "heartbeats" && last.r#type == r#type) {
            folded.versions += 1;
            return;
        }
        let uid = &step.change.object().meta().uid;
        let note = if step.change.before().is_none() && !uid.is_empty() { format!("uid {uid}") } else { String::new() };
        let mut changes = step.fields;
        changes.retain(|change| self.shows_heartbeats || !change.is_heartbeat());
        self.entries.push(Entry {
            time: step.time,
            time_inferred,
            r#type,
            writer: step.writer.filter(|_| r#type != "listed"),
            changes,
            note,
            versions: 1,
        });
    }
}

impl Observer for History {
    fn event(&mut self, event: &Event, changes: &[Change], _store: &Store) {
        let start = *self.start.get_or_insert(event.time);
        for change in changes {
            if change.before().is_none() {
                self.subject.meet(change.key());
            }
            if self.subject.fits(change.key()) {
                self.add_version(Step::new(event, change), start, event.time_inferred);
            }
        }
        let (key, r#type, note) = match &event.fact {
            Fact::Refused { key, verb, code, message } => (key, "refused", format!("{verb} got {code} {message}")),
            Fact::Unknown(key) if event.writer.is_some() => (key, "unknown", String::new()),
            Fact::Deleted(unseen) if changes.is_empty() && event.request.is_some() => {
                (unseen.key(), "deleted", String::new())
            }
            _ => return,
        };
        self.subject.meet(key);
        if self.subject.fits(key) {
            self.entries.push(Entry {
                time: event.time,
                time_inferred: event.time_inferred,
                r#type,
                writer: Writer::named_in(event),
                changes: Vec::new(),
                note,
                versions: 1,
            });
        }
    }
}
