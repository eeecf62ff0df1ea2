//! A reconciler's own copy of the store, which it has only while a view of it is behind.

use std::collections::VecDeque;

use crate::object::{Cluster, Kind, Map, Object, Time};
use crate::store::{Change, Query, Store};
use crate::trace::{Event, Fact, Scope};

/// One kind in one cluster: what one watch covers.
pub(super) type Watch = (Cluster, Kind);

#[derive(Clone)]
pub(in crate::engine) struct Cache {
    pub store: Store,
    holds: Map<Watch, Hold>,
    /// The watches that a restarted reconciler has yet to open, and any stale list that each will get.
    unopened: Map<Watch, Option<Vec<Object>>>,
}

/// A watch that delivers nothing for now.
#[derive(Clone)]
struct Hold {
    until: Time,
    /// The changes that it has yet to deliver, or `None` if it will list anew.
    backlog: Option<VecDeque<Change>>,
    /// How many of them came after `until`. These are delivered together, at the end. One at a time, a
    /// reconciler that answers each change with another would never catch up.
    late: usize,
}

impl Cache {
    pub fn new(store: &Store) -> Self {
        Self { store: store.clone(), holds: Map::default(), unopened: Map::default() }
    }

    pub fn is_current(&self) -> bool {
        self.holds.is_empty() && self.unopened.is_empty()
    }

    pub fn is_behind(&self, watch: Watch) -> bool {
        self.holds.get(&watch).is_some_and(|hold| hold.backlog.as_ref().is_none_or(|backlog| !backlog.is_empty()))
    }

    pub fn next_release(&self) -> Option<Time> {
        self.holds.values().map(|hold| hold.until).min().filter(|_| self.unopened.is_empty())
    }

    pub fn hold(&mut self, watch: Watch, until: Time, skips: bool) {
        let hold = self.holds.entry(watch).or_insert(Hold { until, backlog: Some(VecDeque::new()), late: 0 });
        (hold.until, hold.late) = (hold.until.max(until), 0);
        if skips || !self.unopened.is_empty() {
            hold.backlog = None;
        }
    }

    /// Forgets every object, as a new process has none.
    pub fn close(&mut self, watches: impl IntoIterator<Item = Watch>, now: Time) {
        for watch @ (cluster, kind) in watches {
            let held = self.store.select(cluster, kind, Query::All).into_iter().cloned().map(Fact::Deleted);
            let facts: Vec<Fact> = held.chain([Fact::Gap(Scope::kind(cluster, kind))]).collect();
            facts.into_iter().for_each(|fact| drop(self.store.apply(&Event::inferred(now, fact))));
            self.unopened.insert(watch, None);
        }
        self.holds.values_mut().for_each(|hold| hold.backlog = None);
    }

    /// Lets the first list of a closed watch be `objects`, and the true one follow at `until`.
    pub fn serve_stale(&mut self, watch: Watch, objects: Vec<Object>, until: Time) {
        self.unopened.insert(watch, Some(objects));
        self.hold(watch, until, true);
    }

    /// The first lists after a restart. A held watch gets its list when the hold ends.
    pub fn open(&mut self, server: &Store) -> Vec<Fact> {
        let mut facts = Vec::new();
        for (watch, stale) in std::mem::take(&mut self.unopened) {
            match stale {
                Some(objects) => facts.extend(self.relist(watch, objects)),
                None if self.holds.contains_key(&watch) => {}
                None => facts.extend(self.relist(watch, list(server, watch))),
            }
        }
        facts
    }

    /// What the view gets of `change` now: nothing, if its watch is held or not yet open.
    pub fn receive(&mut self, change: &Change, now: Time) -> Option<Fact> {
        let watch = (change.key().cluster(), change.key().kind());
        if !self.unopened.is_empty() {
            // The first object of its kind.
            self.unopened.entry(watch).or_default();
            return None;
        }
        let Some(hold) = self.holds.get_mut(&watch) else { return Some(fact_of(change)) };
        if let Some(backlog) = &mut hold.backlog {
            backlog.push_back(change.clone());
            hold.late += usize::from(hold.until <= now);
        }
        None
    }

    /// The next facts from a watch whose hold is over.
    pub fn release(&mut self, server: &Store, now: Time) -> Vec<Fact> {
        let Some((&watch, hold)) = self.holds.iter_mut().find(|(_, hold)| hold.until <= now) else { return Vec::new() };
        if let Some(backlog) = hold.backlog.as_mut().filter(|backlog| backlog.len() > hold.late + 1) {
            return backlog.pop_front().iter().map(fact_of).collect();
        }
        match self.holds.shift_remove(&watch).and_then(|hold| hold.backlog) {
            Some(rest) => rest.iter().map(fact_of).collect(),
            None => self.relist(watch, list(server, watch)),
        }
    }

    fn relist(&self, (cluster, kind): Watch, objects: Vec<Object>) -> Vec<Fact> {
        let held = self.store.select(cluster, kind, Query::All).into_iter();
        let gone = held.filter(|held| objects.binary_search_by_key(&held.key(), Object::key).is_err());
        let gone: Vec<Fact> = gone.cloned().map(Fact::Deleted).collect();
        objects.into_iter().map(Fact::Added).chain(gone).chain([Fact::Listed(Scope::kind(cluster, kind))]).collect()
    }
}

pub(super) fn list(store: &Store, (cluster, kind): Watch) -> Vec<Object> {
    store.select(cluster, kind, Query::All).into_iter().cloned().collect()
}

fn fact_of(change: &Change) -> Fact {
    change.after().cloned().map_or_else(|| Fact::Deleted(change.object().clone()), Fact::Added)
}
