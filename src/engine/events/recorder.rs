//! What client-go does between a controller's Event and the write: counting, combining and dropping.

use std::time::Duration;

use serde_json::{Value, json};

use super::ApiEvent;
use crate::api::{DeleteOptions, Write};
use crate::object::tree::Tree;
use crate::object::{Key, Kind, Map, Patch, Text, Time};
use crate::store::Store;

/// One component may write this many Events of one type about one object, and then one more each `REFILL`.
const BURST: u32 = 25;
const REFILL: Duration = Duration::from_secs(300);

/// Events that differ only in their message are combined, once there have been this many within `SIMILAR_WITHIN`.
const MAX_SIMILAR: usize = 9;
const SIMILAR_WITHIN: Duration = Duration::from_secs(600);

/// How long the API server keeps an Event after its last write.
const LIFETIME: Duration = Duration::from_secs(3600);
const EXPIRY_PERIOD: Duration = Duration::from_secs(300);

#[derive(Clone, Default)]
pub(in crate::engine) struct Recorder {
    /// By component, type, and the key and uid of the object.
    histories: Map<(&'static str, &'static str, Key, Text), History>,
    /// The time in the last name, so that no two names are alike.
    last_stamp: Duration,
    next_expiry: Time,
}

#[derive(Clone, Default)]
struct History {
    /// When the whole burst is available again.
    refilled_at: Time,
    series: Vec<Series>,
}

/// The Events that share one stored object.
#[derive(Clone)]
struct Series {
    key: Key,
    reason: Text,
    field_path: Text,
    /// `None` for the one that similar Events are combined in.
    message: Option<String>,
    count: u64,
    first: Time,
    last: Time,
}

impl Recorder {
    /// The write that records `event`, unless it is one too many.
    pub fn write(&mut self, component: &'static str, event: &ApiEvent, store: &Store, now: Time) -> Option<Write> {
        let about = event.about.key();
        let source = (component, event.r#type, about.clone(), event.about.meta().uid.clone());
        let history = self.histories.entry(source).or_default();
        let is_allowed = history.spend(now);
        let series = history.count(event, now, || {
            self.last_stamp = now.since(Time::EPOCH).max(self.last_stamp + Duration::from_nanos(1));
            let namespace = if about.namespace().is_empty() { "default" } else { about.namespace() };
            let name = format!("{}.{:x}", about.name(), self.last_stamp.as_nanos());
            Key::new(about.cluster(), Kind::EVENT, namespace, &name)
        });
        is_allowed.then(|| match store.get(&series.key) {
            Some(_) => Write::patch(&series.key, Patch::Merge(series.latest(event))),
            None => Write::create(&series.key, series.whole(component, event)),
        })
    }

    /// The deletions of the Events that have outlived their time.
    pub fn expire(&mut self, now: Time) -> Vec<Write> {
        let mut deletions = Vec::new();
        if now >= self.next_expiry {
            self.next_expiry = now + EXPIRY_PERIOD;
            self.histories.retain(|_, history| {
                let expired = history.series.extract_if(.., |series| series.last + LIFETIME <= now);
                deletions.extend(expired.map(|series| Write::delete_with(&series.key, DeleteOptions::default())));
                !history.series.is_empty()
            });
        }
        deletions
    }
}

impl History {
    fn spend(&mut self, now: Time) -> bool {
        let is_allowed = self.refilled_at.since(now) <= REFILL * (BURST - 1);
        if is_allowed {
            self.refilled_at = self.refilled_at.max(now) + REFILL;
        }
        is_allowed
    }

    /// Counts `event` in its series, which may be a new one.
    fn count(&mut self, event: &ApiEvent, now: Time, new_key: impl FnOnce() -> Key) -> &Series {
        let is_similar = |series: &&Series| {
            series.reason == event.reason
                && series.message.as_ref() != Some(&event.message)
                && now < series.last + SIMILAR_WITHIN
        };
        let similar: Vec<&Series> = self.series.iter().filter(is_similar).collect();
        let is_combined = similar.len() >= MAX_SIMILAR || similar.iter().any(|series| series.message.is_none());
        let message = (!is_combined).then(|| event.message.clone());
        let is_own = |series: &Series| {
            (&series.reason, &series.message) == (&event.reason, &message)
                && (is_combined || series.field_path == event.field_path)
        };
        let index = self.series.iter().position(is_own).unwrap_or_else(|| {
            let (reason, field_path) = (event.reason.clone(), event.field_path.clone());
            self.series.push(Series { key: new_key(), reason, field_path, message, count: 0, first: now, last: now });
            self.series.len() - 1
        });
        let series = &mut self.series[index];
        (series.count, series.last) = (series.count + 1, now);
        series
    }
}

impl Series {
    /// The fields that a repeat changes.
    fn latest(&self, event: &ApiEvent) -> Value {
        let combined = || format!("(combined from similar events): {}", event.message);
        let message = self.message.clone().unwrap_or_else(combined);
        json!({"message": message, "count": self.count, "lastTimestamp": self.last.whole_seconds()})
    }

    fn whole(&self, component: &str, event: &ApiEvent) -> Value {
        let (about, mut body) = (&event.about, self.latest(event));
        let texts = [
            ("/involvedObject/apiVersion", about.api_version()),
            ("/involvedObject/kind", about.kind().name()),
            ("/involvedObject/namespace", about.key().namespace()),
            ("/involvedObject/name", about.name()),
            ("/involvedObject/uid", &about.meta().uid),
            ("/involvedObject/resourceVersion", &about.meta().resource_version),
            ("/involvedObject/fieldPath", &event.field_path),
            ("/type", event.r#type),
            ("/reason", &event.reason),
            ("/source/component", component),
            ("/source/host", &event.host),
            ("/reportingComponent", component),
            ("/reportingInstance", &event.host),
        ];
        texts.into_iter().filter(|(_, text)| !text.is_empty()).for_each(|(path, text)| body.set(path, text));
        body.set("/firstTimestamp", json!(self.first.whole_seconds()));
        body
    }
}
