//! A watch and an audit log of the same time: contents from the one, writers and refusals from the other.

use std::time::Duration;

use crate::error::Result;
use crate::object::{Key, Map, Object, Set, Time};
use crate::trace::audit::Writers;
use crate::trace::event::{Event, Fact, Scope};
use crate::trace::tombstones::Tombstones;

/// How long after a watch's end its objects are trusted, where the log would not show a change to them.
const STILL_FRESH: Duration = Duration::from_secs(10);

pub(super) struct Overlap {
    writers: Writers,
    /// The last version of each live object that a watch has been read up to.
    read: Map<Key, Object>,
    /// The version of each live object that a watch has shown, and the objects whose end it has shown.
    shown: Map<Key, Option<u64>>,
    /// The objects whose creation was left to a watch, which has yet to show it.
    awaited: Set<Key>,
    gone: Tombstones,
    /// The scopes that a watch has listed.
    listed: Set<Scope>,
    /// How many watch files have not ended, and the time of their last event.
    pub open_watches: usize,
    last_watched: Time,
}

impl Overlap {
    pub fn new(writers: Writers, open_watches: usize) -> Self {
        let (read, shown, awaited, gone, listed) = Default::default();
        Self { writers, read, shown, awaited, gone, listed, open_watches, last_watched: Time::EPOCH }
    }

    /// Gives a watch's event its writer, and the write's time if it has none of its own.
    pub fn attribute(&mut self, event: Event) -> Result<Event> {
        let before = match &event.fact {
            Fact::Added(object) | Fact::Modified(object) => self.read.insert(object.key().clone(), object.clone()),
            Fact::Deleted(object) => self.read.swap_remove(object.key()),
            _ => return Ok(event),
        };
        Ok(match self.writers.behind(&event, before.as_ref())? {
            Some((time, entry)) if event.time_inferred => {
                entry.attribute(Event { time, time_inferred: false, ..event })
            }
            Some((_, entry)) => entry.attribute(event),
            None => event,
        })
    }

    /// Takes in a watch's event, whose turn has come.
    pub fn show(&mut self, event: &Event) {
        self.last_watched = event.time;
        match &event.fact {
            Fact::Added(object) | Fact::Modified(object) => {
                self.awaited.swap_remove(object.key());
                self.shown.insert(object.key().clone(), object.meta().version());
            }
            Fact::Deleted(object) => {
                self.shown.swap_remove(object.key());
                self.awaited.swap_remove(object.key());
                self.gone.insert(object);
            }
            Fact::Listed(scope) => drop(self.listed.insert(scope.clone())),
            Fact::Gap(gap) => self.listed.retain(|scope| !gap.contains(scope)),
            _ => {}
        }
    }

    /// What is to be made of an audit log's event, whose turn has come.
    pub fn admit(&mut self, event: Event) -> Vec<Event> {
        let key = event.fact.key().filter(|_| !matches!(event.fact, Fact::Refused { .. })).cloned();
        if key.as_ref().is_some_and(|key| self.is_left_to_watch(key, &event)) {
            let is_awaited = |key: &Key| matches!(event.fact, Fact::Added(_)) && !self.shown.contains_key(key);
            self.awaited.extend(key.filter(is_awaited));
            return Vec::new();
        }
        let mut events = self.gaps_before(event.time);
        // A result that was inferred has an old resourceVersion, and would be dropped as outdated.
        let watched = key.as_ref().and_then(|key| self.shown.swap_remove(key)).flatten();
        if matches!(&event.fact, Fact::Modified(object) if object.meta().version() < watched) {
            events.extend(key.map(|key| Event::inferred(event.time, Fact::Unknown(key))));
        }
        events.push(event);
        events
    }

    fn is_left_to_watch(&self, key: &Key, event: &Event) -> bool {
        let is_listed = || {
            let scope = Scope::around(key);
            [Scope::cluster(scope.cluster), scope.clone().in_namespace(""), scope]
                .iter()
                .any(|it| self.listed.contains(it))
        };
        let is_watched = || {
            let may_be_new = matches!(event.fact, Fact::Added(_) | Fact::Unknown(_));
            self.shown.contains_key(key)
                || self.awaited.contains(key)
                || self.gone.has_namesake(key)
                || (may_be_new && is_listed())
        };
        self.writers.is_matched(key, event.time) || (self.open_watches > 0 && is_watched())
    }

    /// Once the log has gone on alone for a while, the kinds of which it leaves writes out are no longer known.
    fn gaps_before(&mut self, time: Time) -> Vec<Event> {
        if self.open_watches > 0 || time <= self.last_watched + STILL_FRESH {
            return Vec::new();
        }
        let is_left_out = |scope: &Scope| {
            let policies = self.writers.logs().iter().filter(|log| log.cluster == scope.cluster).map(|log| &log.policy);
            policies.zip(scope.kind).any(|(policy, kind)| policy.omits(kind) || policy.omits_status(kind))
        };
        let lost = std::mem::take(&mut self.listed).into_iter().filter(is_left_out);
        lost.map(|scope| Event::inferred(self.last_watched + STILL_FRESH, Fact::Gap(scope))).collect()
    }
}
