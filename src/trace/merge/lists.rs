//! Inferring the coverage that a plain watch log does not state.
//!
//! A watch begins with an `ADDED` event for every object that exists, and nothing marks where that
//! list ends. What tells is age: a listed object is older than its event, a new one is not.

use std::time::Duration;

use crate::error::Error;
use crate::object::{Key, Kind, Map, Object, Set, Text, Time};
use crate::trace::event::{Event, Fact, Scope};

/// How much older than its event a new object can seem. Timestamps are cut to whole seconds.
const AGE_SLACK: Duration = Duration::from_secs(2);

/// How long after a file begins anything may still be part of a first list, whatever its age.
const START_UP: Duration = Duration::from_secs(1);

/// An inferred fact, and how many of its file's events come before it.
#[derive(Clone, PartialEq)]
pub(super) struct InferredFact {
    pub position: u64,
    pub fact: Fact,
}

pub(super) fn missing_from_relist(inferred: &[InferredFact]) -> Option<Error> {
    let mut missing = inferred.iter().filter_map(|found| match &found.fact {
        Fact::Unknown(key) => Some(key),
        _ => None,
    });
    let first = missing.next()?;
    let subject = match missing.count() {
        0 => format!("{first} is"),
        others => format!("{first} and {others} more are"),
    };
    let warning = Error::new(format!("{subject} missing from a relist, and probably gone"));
    Some(warning.note("the last known state is shown, and no reconciler relies on it"))
}

/// What one file shows of the watches behind it.
#[derive(Clone, Default)]
pub(super) struct ListFinder {
    position: u64,
    start: Option<Time>,
    /// The position of the last `ERROR` event.
    last_error: Option<u64>,
    /// Up to two of the namespaces: one means `-n`, two mean all.
    namespaces: Set<Text>,
    /// Whether an object from before the file's start turned up without an `ADDED`.
    has_unlisted_objects: bool,
    watches: Map<Scope, Watch>,
}

/// The events of one kind.
#[derive(Clone, Default)]
struct Watch {
    /// The position of each live object's last event.
    live: Map<Key, u64>,
    /// The position after the watch's last event.
    quiet_since: u64,
    open: Option<AddedRun>,
    /// The position after the first list.
    first_list_end: Option<u64>,
    lists_old_objects: bool,
    relists: Vec<(AddedRun, Vec<Key>)>,
}

/// A run of `ADDED` events that may be a list.
#[derive(Clone)]
struct AddedRun {
    gap_start: u64,
    start: u64,
    end: u64,
    live_before: usize,
    repeats: usize,
    follows_error: bool,
}

impl ListFinder {
    pub fn see(&mut self, event: &Event) {
        let position = self.position;
        self.position += 1;
        let start = *self.start.get_or_insert(event.time);
        let scope = match (&event.fact, event.fact.object()) {
            (_, Some(object)) => Scope::kind(object.key().cluster(), object.kind()),
            (Fact::Bookmark(scope @ Scope { kind: Some(_), .. }), _) => scope.clone().in_namespace(""),
            (Fact::WatchError(..), _) => return self.last_error = Some(position),
            _ => return,
        };
        let watch = self.watches.entry(scope).or_default();
        let follows_error = self.last_error.is_some_and(|error| error >= watch.quiet_since);
        let predates = |object: &Object, time: Time| object.meta().created.map(|created| created + AGE_SLACK < time);

        match &event.fact {
            Fact::Added(object) => {
                let is_old = predates(object, event.time).unwrap_or(true);
                watch.add(object.key(), position, is_old || event.time < start + START_UP, follows_error);
                watch.lists_old_objects |= is_old && watch.first_list_end.is_none();
            }
            Fact::Modified(object) | Fact::Deleted(object) => {
                watch.close();
                let was_live = match event.fact {
                    Fact::Deleted(_) => watch.live.swap_remove(object.key()),
                    _ => watch.live.insert(object.key().clone(), position),
                };
                self.has_unlisted_objects |= was_live.is_none() && predates(object, start) == Some(true);
            }
            _ => watch.close(),
        }
        watch.quiet_since = position + 1;

        let namespace = event.fact.object().map_or("", |object| object.key().namespace());
        if self.namespaces.len() < 2 && !namespace.is_empty() {
            self.namespaces.insert(namespace.into());
        }
    }

    pub fn conclude(mut self) -> Vec<InferredFact> {
        self.watches.values_mut().for_each(Watch::close);
        // With `--watch-only`, or cut from a longer log, a file has no first lists.
        let joined_midway = self.has_unlisted_objects && !self.watches.values().any(|watch| watch.lists_old_objects);
        let only_namespace = if self.namespaces.len() == 1 { self.namespaces[0].as_str() } else { "" };
        // An `ERROR` does not say whose it is.
        let own_error = self.last_error.filter(|_| self.watches.len() == 1);

        let mut inferred = Vec::new();
        let mut insert = |position, fact| inferred.push(InferredFact { position, fact });
        for (scope, watch) in &self.watches {
            let is_cluster_wide = match scope.kind.and_then(Kind::built_in) {
                Some(built_in) => !built_in.namespaced,
                None => watch.live.keys().any(|key| key.namespace().is_empty()),
            };
            let scope = scope.clone().in_namespace(if is_cluster_wide { "" } else { only_namespace });
            if !joined_midway {
                insert(watch.first_list_end.unwrap_or(0), Fact::Listed(scope.clone()));
            }
            for (relist, missing) in &watch.relists {
                insert(relist.gap_start, Fact::Gap(scope.clone()));
                missing.iter().for_each(|key| insert(relist.end, Fact::Unknown(key.clone())));
                insert(relist.end, Fact::Listed(scope.clone()));
            }
            if let Some(error) = own_error.filter(|error| *error >= watch.quiet_since) {
                insert(error, Fact::Gap(scope));
            }
        }
        inferred.sort_by_key(|found| found.position);
        inferred
    }
}

impl Watch {
    fn add(&mut self, key: &Key, position: u64, seems_listed: bool, follows_error: bool) {
        let last_seen = self.live.get(key).copied();
        // No list names an object twice, or outlasts an error.
        if self.open.as_ref().is_some_and(|open| follows_error || last_seen >= Some(open.start)) {
            self.close();
        }
        let is_listed = seems_listed || last_seen.is_some();
        if self.open.is_none() && (is_listed || follows_error || self.first_list_end.is_none()) {
            let (gap_start, live_before) = (self.quiet_since, self.live.len());
            self.open = Some(AddedRun { gap_start, start: position, end: 0, live_before, repeats: 0, follows_error });
        }
        if let Some(open) = self.open.as_mut().filter(|_| is_listed) {
            open.end = position + 1;
            open.repeats += usize::from(last_seen.is_some());
        }
        self.live.insert(key.clone(), position);
    }

    fn close(&mut self) {
        let listing = self.open.take();
        if self.first_list_end.is_none() {
            self.first_list_end = Some(listing.map_or(0, |listing| listing.end));
        } else if let Some(relist) = listing.filter(AddedRun::is_relist) {
            let missing = self.live.extract_if(.., |_, last_seen| *last_seen < relist.start);
            let missing = missing.map(|(key, _)| key).collect();
            self.relists.push((relist, missing));
        }
    }
}

impl AddedRun {
    /// A few repeats prove nothing: files overlap, and lines get doubled.
    fn is_relist(&self) -> bool {
        self.repeats * 2 >= self.live_before && self.repeats >= if self.follows_error { 1 } else { 2 }
    }
}
