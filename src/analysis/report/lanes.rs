//! What the report's timeline shows of each object.

use serde::Serialize;
use serde_json::{Value, json};

use crate::analysis::fields::{self, FieldChange};
use crate::analysis::health::troubles;
use crate::analysis::json::named;
use crate::analysis::narrate::{Step, ready_addresses};
use crate::analysis::writer::Writer;
use crate::engine::Observer;
use crate::object::{Key, Kind, Map, Object, Text, Time};
use crate::store::{Change, Filter, Store};
use crate::trace::Event;

/// Past this many bytes of objects and changes, versions keep only their line of text.
const MAX_DETAIL_BYTES: usize = 48 << 20;

/// Past this many versions, only those that change an object's state are kept.
const MAX_VERSIONS: usize = 300_000;

/// Past this many lanes, further objects are left out.
const MAX_LANES: usize = 50_000;

/// Collects a lane for each object that passes a filter.
#[derive(Clone, Default)]
pub(crate) struct Lanes {
    filter: Filter,
    start: Option<Time>,
    lanes: Map<Key, Lane>,
    detail_bytes: usize,
    versions: usize,
    left_out: LeftOut,
}

#[derive(Clone, Default, Serialize)]
struct LeftOut {
    details: u64,
    versions: u64,
    objects: u64,
}

#[derive(Clone, Serialize)]
struct Lane {
    #[serde(serialize_with = "named")]
    object: Key,
    #[serde(skip)]
    owner: Option<Key>,
    versions: Vec<Version>,
    /// For a Service: milliseconds, and its ready endpoints from then on.
    ready: Vec<(u128, usize)>,
}

#[derive(Clone, Serialize)]
struct Version {
    /// Milliseconds since the start.
    at: u128,
    /// `well`, `unwell`, `terminating` or `gone`.
    state: &'static str,
    text: String,
    writer: Option<Writer>,
    /// As JSON text, which the page parses only when the version is clicked.
    detail: Option<Text>,
}

impl Lanes {
    pub fn new(filter: Filter) -> Self {
        Self { filter, ..Self::default() }
    }

    /// Each lane, with the position of its owner's.
    pub(super) fn json(&self) -> Value {
        let owners: Vec<_> = self.lanes.values().map(|lane| self.lanes.get_index_of(lane.owner.as_ref()?)).collect();
        json!({"lanes": self.lanes.values().collect::<Vec<_>>(), "owners": owners, "leftOut": self.left_out})
    }

    fn lane(&mut self, key: &Key) -> Option<&mut Lane> {
        let lane = || Lane { object: key.clone(), owner: None, versions: Vec::new(), ready: Vec::new() };
        (self.lanes.len() < MAX_LANES || self.lanes.contains_key(key))
            .then(|| self.lanes.entry(key.clone()).or_insert_with(lane))
    }

    fn add(&mut self, event: &Event, change: &Change, start: Time, store: &Store) {
        let (key, object) = (change.key(), change.object());
        if self.lane(key).is_none() {
            return self.left_out.objects += u64::from(change.before().is_none());
        }
        let state = match change.after() {
            None => "gone",
            Some(after) if after.meta().is_terminating() => "terminating",
            // A Service's lane shows its health as a count of endpoints.
            Some(_) if key.kind() == Kind::SERVICE || troubles(object, store).is_empty() => "well",
            Some(_) => "unwell",
        };
        let is_crowded = self.versions >= MAX_VERSIONS;
        let lane = &mut self.lanes[key];
        let is_service_output = key.kind() == Kind::ENDPOINTS;
        lane.owner = object
            .meta()
            .controller()
            .map(|owner| owner.key(key))
            .or(is_service_output.then(|| key.namesake(Kind::SERVICE)));
        if is_crowded && lane.versions.last().is_some_and(|last| last.state == state) {
            return self.left_out.versions += 1;
        }
        let step = Step::new(event, change);
        if !step.fields.is_empty() && step.fields.iter().all(FieldChange::is_heartbeat) {
            return;
        }
        let is_listed = step.was_only_listed(start);
        let text = if is_listed {
            "was there when the trace began".into()
        } else {
            step.phrase().unwrap_or_else(|| "changed".into())
        };
        let detail = (self.detail_bytes < MAX_DETAIL_BYTES).then(|| detail(&step));
        self.detail_bytes += detail.as_ref().map_or(0, Text::len);
        self.left_out.details += u64::from(detail.is_none());
        self.versions += 1;
        let at = event.time.since(start).as_millis();
        self.lanes[key].versions.push(Version { at, state, text, writer: step.writer.filter(|_| !is_listed), detail });
    }
}

/// The changed fields for people, and a JSON patch from the version before for the page.
fn detail(step: &Step) -> Text {
    let shown = |side: Option<&Object>| side.map(fields::shown).unwrap_or_default();
    let patch = step.change.after().map(|after| json_patch::diff(&shown(step.change.before()), &fields::shown(after)));
    json!({"changes": step.fields, "patch": patch.unwrap_or_default()}).to_string().into()
}

impl Observer for Lanes {
    fn event(&mut self, event: &Event, changes: &[Change], store: &Store) {
        let start = *self.start.get_or_insert(event.time);
        for change in changes {
            let (key, labels) = (change.key(), change.object().labels());
            if key.kind() != Kind::LEASE && key.kind().name() != "Event" && self.filter.passes(key, labels) {
                self.add(event, change, start, store);
            }
            if key.kind() == Kind::ENDPOINTS
                && let service = key.namesake(Kind::SERVICE)
                && self.filter.passes(&service, labels)
                && let Some(lane) = self.lane(&service)
            {
                let count = change.after().map_or(0, |endpoints| ready_addresses(endpoints).len());
                let is_news = lane.ready.last().is_none_or(|(_, last)| *last != count);
                lane.ready.extend(is_news.then_some((event.time.since(start).as_millis(), count)));
            }
        }
    }
}
