//! Collecting a lane for each object during a replay.

use std::io;

use serde::Serialize;

use super::contents::{Packs, compressed};
use super::lane::{Lane, State, Version};
use crate::analysis::Verdict;
use crate::analysis::json::Named;
use crate::analysis::narrate::{Step, ready_addresses};
use crate::analysis::writer::Writer;
use crate::engine::Observer;
use crate::kinds;
use crate::object::{Key, Kind, Labels, Map, Object, Set, Time};
use crate::store::{Change, Filter, Store};
use crate::trace::{Event, Fact, Verb};

/// Past this many bytes of differences, before compression, versions keep only their line of text.
const MAX_CONTENT_BYTES: usize = 128 << 20;

/// Past this many versions, only those that change an object's state are kept.
const MAX_VERSIONS: usize = 300_000;

/// Past this many lanes, further objects are left out.
const MAX_LANES: usize = 50_000;

/// Collects a lane for each object that passes a filter.
#[derive(Clone, Default)]
pub(crate) struct Lanes {
    filter: Filter,
    /// These have a lane whatever the filter and the limit.
    causes: Set<Key>,
    start: Option<Time>,
    lanes: Map<Key, Lane>,
    content_bytes: usize,
    versions: usize,
    left_out: LeftOut,
}

#[derive(Clone, Copy, Default, Serialize)]
struct LeftOut {
    contents: u64,
    versions: u64,
    objects: u64,
}

/// The lanes as the page gets them.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Packed {
    /// A list of [`Placed`], as compressed JSON.
    lanes: String,
    packs: Vec<String>,
    left_out: LeftOut,
}

#[derive(Serialize)]
struct Placed<'a> {
    object: Named,
    /// The position of the owner's lane.
    owner: Option<usize>,
    /// The pack that has the contents, and their first line in it.
    place: (usize, usize),
    #[serde(flatten)]
    lane: &'a Lane,
}

impl Lanes {
    pub fn new(filter: Filter) -> Self {
        Self { filter, ..Self::default() }
    }

    /// Lanes for the objects in no namespace, if `filter` leaves them out. Such an object is often a problem's cause.
    pub fn in_reserve(filter: &Filter) -> Option<Self> {
        (!filter.namespaces.is_empty())
            .then(|| Self::new(Filter { namespaces: vec![String::new()], ..Filter::default() }))
    }

    /// Takes the causes and triggers of the `verdict` from the `reserve`. If any is still lacking, returns new lanes
    /// that would have all after another replay.
    pub fn widen_for(&mut self, verdict: &Verdict, reserve: Option<Self>) -> Option<Self> {
        let acts = verdict.problems.iter().flat_map(|it| it.cause.iter().chain(&it.triggers).chain(&it.suspects));
        let causes: Set<Key> = acts.filter(|act| !act.is_component()).map(|act| act.object.clone()).collect();
        let whole = reserve.filter(|it| it.left_out.contents + it.left_out.versions == 0);
        self.lanes.extend(whole.into_iter().flat_map(|it| it.lanes).filter(|(key, _)| causes.contains(key)));
        let lacks_any = causes.iter().any(|key| !self.lanes.contains_key(key));
        lacks_any.then(|| Self { causes, ..Self::new(self.filter.clone()) })
    }

    pub(super) fn pack(&self) -> io::Result<Packed> {
        // Objects of one kind and workload are alike, and compress best side by side.
        let mut sorted: Map<&Key, &Lane> = self.lanes.iter().collect();
        sorted.sort_unstable_keys();
        let mut packs = Packs::default();
        let mut placed = Vec::new();
        for (&key, &lane) in &sorted {
            let owner = lane.owner.as_ref().and_then(|owner| sorted.get_index_of(&owner));
            placed.push(Placed { object: key.into(), owner, place: packs.add(&lane.contents)?, lane });
        }
        let lanes = compressed(&serde_json::to_vec(&placed)?)?;
        Ok(Packed { lanes, packs: packs.finish()?, left_out: self.left_out })
    }

    /// Whether the object has a lane, which it is given if it should have one. It keeps it if its labels change.
    fn admit(&mut self, key: &Key, labels: &Labels, is_new: bool) -> bool {
        if self.lanes.contains_key(key) {
            return true;
        }
        if !self.causes.contains(key) {
            if key.kind() == Kind::LEASE || key.kind().name() == "Event" || !self.filter.passes(key, labels) {
                return false;
            }
            if self.lanes.len() >= MAX_LANES {
                self.left_out.objects += u64::from(is_new);
                return false;
            }
        }
        self.lanes.insert(key.clone(), Lane::default());
        true
    }

    /// Whether a version in this `state` is kept, which is counted either way.
    fn has_room(&mut self, key: &Key, state: State) -> bool {
        let is_turn = self.lanes[key].versions.last().is_none_or(|last| last.state != state);
        let has_room = is_turn || self.versions < MAX_VERSIONS;
        self.versions += usize::from(has_room);
        self.left_out.versions += u64::from(!has_room);
        has_room
    }

    fn add_change(&mut self, event: &Event, change: &Change, start: Time, store: &Store) {
        let key = change.key();
        let (state, trouble) = health(change.after(), store);
        self.lanes[key].locate(change.object(), event.time);
        if !self.has_room(key, state) {
            return;
        }
        let step = Step::rough(event, change);
        if step.is_heartbeat() && self.lanes[key].versions.last().is_some_and(|last| last.state == state) {
            return self.versions -= 1;
        }
        let (text, writer) = if step.was_only_listed(start) {
            ("was there when the trace began".into(), None)
        } else {
            (wording(&step), step.writer)
        };
        let contents = self.keep_contents(key, change.after());
        self.lanes[key].versions.push(Version { trouble, contents, ..version(event, state, text, writer) });
    }

    fn keep_contents(&mut self, key: &Key, object: Option<&Object>) -> Option<usize> {
        let contents = &mut self.lanes[key].contents;
        let Some(object) = object.filter(|_| self.content_bytes < MAX_CONTENT_BYTES) else {
            self.left_out.contents += u64::from(object.is_some());
            contents.forget_last();
            return None;
        };
        let (position, bytes) = contents.add(object);
        self.content_bytes += bytes;
        Some(position)
    }

    /// An audit entry without a body changes nothing in the store, but may be a problem's cause.
    fn add_unlogged_write(&mut self, event: &Event, store: &Store) {
        let Some((key, request)) = event.fact.key().zip(event.request.as_ref()) else { return };
        let (state, text) = match event.fact {
            Fact::Deleted(_) if store.get(key).is_none() => (State::Gone, "was deleted"),
            Fact::Unknown(_) if request.timed_out => (State::Unknown, "may have been written: the request timed out"),
            Fact::Unknown(_) if request.verb.deletes() => (State::Unknown, "was asked to be deleted"),
            Fact::Unknown(_) if request.verb == Verb::Create && request.subresource.is_empty() => {
                (State::Unknown, "was created")
            }
            Fact::Unknown(_) => (State::Unknown, "was changed"),
            _ => return,
        };
        let is_repeat = |lane: &Lane| state == State::Gone && lane.versions.last().is_some_and(|it| it.state == state);
        let labels = store.get(key).map(Object::labels).cloned().unwrap_or_default();
        if self.admit(key, &labels, false) && !is_repeat(&self.lanes[key]) && self.has_room(key, state) {
            self.lanes[key].versions.push(version(event, state, text.into(), Writer::named_in(event)));
        }
    }

    fn count_endpoints(&mut self, change: &Change, time: Time, store: &Store) {
        let [service, endpoints] = [Kind::SERVICE, Kind::ENDPOINTS].map(|kind| change.key().namesake(kind));
        if let Some(lane) = self.lanes.get_mut(&service) {
            let were_deleted = *change.key() == endpoints && change.after().is_none();
            let count = store.get(&endpoints).map(|it| ready_addresses(it).len()).or(were_deleted.then_some(0));
            lane.ready.set(time, store.get(&service).and(count));
        }
    }
}

fn version(event: &Event, state: State, text: String, writer: Option<Writer>) -> Version {
    let is_external = writer.as_ref().is_some_and(|writer| !writer.is_machinery());
    Version { at: event.time.into(), state, text, trouble: None, writer, is_external, contents: None }
}

fn health(object: Option<&Object>, store: &Store) -> (State, Option<String>) {
    let Some(object) = object else { return (State::Gone, None) };
    let is_terminating = object.meta().is_terminating();
    // A Service's health changes with its endpoints, not with its own versions.
    if object.kind() == Kind::SERVICE && !is_terminating {
        return (State::Well, None);
    }
    // A deadline may yet be met.
    let is_sure = |trouble: &kinds::Trouble| is_terminating || (trouble.due.is_none() && !trouble.sign.is_tentative());
    let trouble = kinds::troubles(object, store).into_iter().flatten().find(is_sure).map(|trouble| trouble.detail);
    match trouble {
        _ if is_terminating => (State::Terminating, trouble),
        Some(_) => (State::Unwell, trouble),
        None => (State::Well, None),
    }
}

fn wording(step: &Step) -> String {
    let is_status = !step.fields.is_empty() && step.fields.iter().all(|field| field.path.starts_with("status"));
    step.phrase().unwrap_or_else(|| if is_status { "got a new status" } else { "changed" }.into())
}

impl Observer for Lanes {
    fn event(&mut self, event: &Event, changes: &[Change], store: &Store) {
        let start = *self.start.get_or_insert(event.time);
        for change in changes {
            if self.admit(change.key(), change.object().labels(), change.before().is_none()) {
                self.add_change(event, change, start, store);
            }
            if matches!(change.key().kind(), Kind::SERVICE | Kind::ENDPOINTS) {
                self.count_endpoints(change, event.time, store);
            }
        }
        if changes.is_empty() {
            self.add_unlogged_write(event, store);
        }
    }
}
