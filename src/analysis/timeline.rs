//! What happened, in order, one line each.

use std::io::{self, Write};

use serde::Serialize;

use super::json::named;
use super::narrate::{Step, Warning, ready_addresses, was_only_listed};
use super::writer::Writer;
use super::{Clock, counted};
use crate::display::printable;
use crate::engine::Observer;
use crate::object::views::{Pod, ReplicaSet};
use crate::object::{Key, Kind, Labels, Map, Object, Time};
use crate::store::{Change, Filter, Query, Store};
use crate::trace::{Event, Fact};

#[derive(Clone, Serialize)]
pub(crate) struct Timeline {
    #[serde(skip)]
    filter: Filter,
    #[serde(skip)]
    from: Time,
    #[serde(skip)]
    only_people: bool,
    /// The only writers whose changes are kept, unless it is empty.
    #[serde(skip)]
    users: Vec<String>,
    #[serde(skip)]
    start: Option<Time>,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Serialize)]
pub(crate) struct Entry {
    time: Time,
    #[serde(serialize_with = "named")]
    object: Key,
    message: String,
    writer: Option<Writer>,
    #[serde(skip)]
    is_refusal: bool,
}

impl Timeline {
    pub fn new(filter: Filter, from: Option<Time>, only_people: bool, users: Vec<String>) -> Self {
        Self { filter, from: from.unwrap_or_default(), only_people, users, start: None, entries: Vec::new() }
    }

    pub fn write_text(&self, out: &mut dyn Write, clock: &Clock) -> io::Result<()> {
        let mut day = String::new();
        for (Entry { time, object, message, writer, .. }, count, last) in self.folded() {
            if day != clock.format(*time, "%F %Z") {
                day = clock.format(*time, "%F %Z");
                writeln!(out, "{day}")?;
            }
            let writer = writer.as_ref().map(|writer| format!("  [{writer}]")).unwrap_or_default();
            let repeats =
                if count > 1 { format!("  ({count} times, until {})", clock.show(last)) } else { String::new() };
            let line = format!("{object} {message}{writer}{repeats}");
            writeln!(out, "{}  {}", clock.format(*time, "%T%.3f"), printable(&line))?;
        }
        Ok(())
    }

    /// Each entry that does not repeat its object's last one, with how often it came, and when last.
    fn folded(&self) -> Vec<(&Entry, usize, Time)> {
        // A refusal quotes the random name of each try.
        let unquoted = |entry: &Entry| entry.message.split('"').step_by(2).collect::<String>();
        let mut lines: Vec<(&Entry, usize, Time)> = Vec::new();
        let mut latest = Map::<&Key, usize>::default();
        for entry in &self.entries {
            let is_repeated = |(first, ..): &&mut (&Entry, _, _)| {
                first.writer == entry.writer
                    && (first.message == entry.message || (first.is_refusal && unquoted(first) == unquoted(entry)))
            };
            match latest.get(&entry.object).map(|line| &mut lines[*line]).filter(is_repeated) {
                Some((_, count, last)) => (*count, *last) = (*count + 1, entry.time),
                None => {
                    latest.insert(&entry.object, lines.len());
                    lines.push((entry, 1, entry.time));
                }
            }
        }
        lines
    }

    fn add(&mut self, time: Time, object: Key, store: &Store, message: String, writer: Option<Writer>) {
        let labels = store.get(&object).map(Object::labels).cloned().unwrap_or_default();
        self.add_labelled(Entry { time, object, message, writer, is_refusal: false }, &labels);
    }

    fn add_labelled(&mut self, entry: Entry, labels: &Labels) {
        let is_by = |user: &String| entry.writer.as_ref().is_some_and(|writer| writer.is_called(user));
        if self.filter.passes(&entry.object, labels) && (self.users.is_empty() || self.users.iter().any(is_by)) {
            self.entries.push(entry);
        }
    }

    /// Adds the lines that stand for Events and Endpoints, which are about other objects.
    fn add_news(&mut self, time: Time, change: &Change, store: &Store) {
        if let Some((warning, about)) = Warning::of(change.object()).filter(|_| change.before().is_none()) {
            self.add(time, about, store, format!("got the warning {}: {}", warning.reason, warning.message), None);
        }
        if let Some(endpoints) = change.after().filter(|after| after.kind() == Kind::ENDPOINTS) {
            let (had, has) =
                (change.before().map(|before| ready_addresses(before).len()), ready_addresses(endpoints).len());
            if had != Some(has) {
                let earlier = had
                    .map(|had| format!(", {} from {had}", if had < has { "up" } else { "down" }))
                    .unwrap_or_default();
                let message = format!("has {}{earlier}", counted(has as u64, "ready endpoint"));
                self.add(time, change.key().namesake(Kind::SERVICE), store, message, None);
            }
        }
    }
}

impl Observer for Timeline {
    fn event(&mut self, event: &Event, changes: &[Change], store: &Store) {
        let start = *self.start.get_or_insert(event.time);
        if event.time < self.from {
            return;
        }
        for change in changes.iter().filter(|change| event.request.is_some() || !was_only_listed(change, start)) {
            if !self.only_people {
                self.add_news(event.time, change, store);
            }
            let (key, labels) = (change.key(), change.object().labels());
            if key.kind() == Kind::LEASE || key.kind().name() == "Event" || !self.filter.passes(key, labels) {
                continue;
            }
            let step = Step::new(event, change);
            let is_routine = matches!(key.kind(), Kind::ENDPOINTS | Kind::ENDPOINT_SLICE);
            if let Some(message) =
                step.phrase().filter(|_| !(is_routine || self.only_people) || is_by_person(&step, store))
            {
                self.add_labelled(
                    Entry { time: event.time, object: key.clone(), message, writer: step.writer, is_refusal: false },
                    labels,
                );
            }
        }

        let writer = Writer::named_in(event);
        let is_person = writer.as_ref().is_some_and(|writer| !writer.is_machinery());
        match &event.fact {
            // Controllers meet conflicts and missing objects all the time, and retry.
            Fact::Refused { key, verb, code, message }
                if is_person || !(self.only_people || [404, 409].contains(code)) =>
            {
                let (message, labels) = (refusal(verb, *code, message), store.get(key).map(Object::labels));
                let entry = Entry { time: event.time, object: key.clone(), message, writer, is_refusal: true };
                self.add_labelled(entry, &labels.cloned().unwrap_or_default());
            }
            Fact::Unknown(key) if is_person => {
                self.add(event.time, key.clone(), store, "was written; the log has no body".into(), writer)
            }
            Fact::Deleted(unseen) if is_person && changes.is_empty() => {
                self.add(event.time, unseen.key().clone(), store, "was deleted".into(), writer)
            }
            _ => {}
        }
    }
}

/// A refused write in words. `verb` is the API's, and after a space any subresource.
fn refusal(verb: &str, code: u16, message: &str) -> String {
    let what = match verb.split_once(' ').unwrap_or((verb, "")) {
        (_, "eviction") => "be evicted".into(),
        (_, "binding") => "be bound to a node".into(),
        (_, "scale") => "be scaled".into(),
        ("create", "") => "be created".into(),
        ("delete" | "deletecollection", "") => "be deleted".into(),
        (_, "") => "be changed".into(),
        (_, subresource) => format!("have its {subresource} written"),
    };
    format!("could not {what} ({code}){}{message}", if message.is_empty() { "" } else { ": " })
}

/// Whether a person or a deploy tool made the change. An operator's status write is neither.
fn is_by_person(step: &Step, store: &Store) -> bool {
    let change = &step.change;
    match &step.writer {
        Some(writer) if writer.is_machinery() => false,
        Some(writer) => {
            writer.is_kubectl()
                || step.fields.is_empty()
                || step.fields.iter().any(|field| !field.path.starts_with("status"))
        }
        None => change.begins_deletion() && !would_machinery_delete(change.object(), store),
    }
}

/// A watch log does not say who deleted something, so a deletion is a person's unless a controller had cause.
pub(crate) fn would_machinery_delete(object: &Object, store: &Store) -> bool {
    let key = object.key();
    let is_going = |key: Key| store.get(&key).map_or(store.knows(&key), |found| found.meta().is_terminating());
    if matches!(key.kind(), Kind::ENDPOINTS | Kind::ENDPOINT_SLICE)
        || (!key.namespace().is_empty() && is_going(key.sibling(Kind::NAMESPACE, key.namespace())))
    {
        return true;
    }
    let pod = (key.kind() == Kind::POD).then(|| object.view::<Pod>().ok()).flatten();
    let disruption = pod.and_then(|pod| pod.status.conditions.get("DisruptionTarget"));
    if let Some(disruption) = disruption {
        return disruption.reason != "EvictionByEvictionAPI";
    }
    let controller = object.meta().controller().and_then(|owner| store.get(&owner.key(key)));
    let Some(set) = controller.filter(|owner| matches!(owner.kind(), Kind::REPLICA_SET | Kind::REPLICATION_CONTROLLER))
    else {
        return !object.meta().owners.is_empty();
    };
    let others = store.select(key.cluster(), Kind::POD, Query::OwnedBy(set));
    let left = others.iter().filter(|pod| pod.typed::<Pod>().is_ok_and(|pod| pod.is_active())).count();
    set.meta().is_terminating() || set.view::<ReplicaSet>().is_ok_and(|set| left as i64 >= set.replicas())
}
