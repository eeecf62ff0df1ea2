//! Turning writes into events. It takes the objects so far, as many writes are logged only in part.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::baseline::Opening;
use super::effects::{self, Certainty};
use super::entry::Entry;
use super::log::Log;
use crate::error::Result;
use crate::object::tree::Tree;
use crate::object::{Key, Kind, Object, Text, Time};
use crate::trace::graveyard::Graveyard;
use crate::trace::{Event, Fact, Scope, Verb};

/// How much later than a write to it an object's creation may be logged. Watchers hear of it first.
const OVERTAKING: Duration = Duration::from_secs(2);

pub(in crate::trace) struct AuditEvents {
    opened: Arc<(Log, Opening)>,
    /// The number of the next write; `None` after the last.
    index: Option<usize>,
    now: Time,
    held: BTreeMap<Key, Object>,
    /// The objects that are unknown, held or not.
    doubted: BTreeSet<Key>,
    gone: Graveyard,
    /// Recent writes to objects that were not there.
    early: VecDeque<(Time, Key, Entry)>,
    ready: VecDeque<Event>,
}

impl AuditEvents {
    pub(super) fn new(opened: Arc<(Log, Opening)>) -> Self {
        let (log, opening) = &*opened;
        let mut events = Self {
            opened: opened.clone(),
            index: Some(0),
            now: log.span.0,
            held: BTreeMap::new(),
            doubted: BTreeSet::new(),
            gone: Graveyard::default(),
            early: VecDeque::new(),
            ready: VecDeque::new(),
        };
        opening.facts.iter().for_each(|fact| events.emit(fact.clone(), None));
        events
    }

    pub fn next(&mut self) -> Result<Option<Event>> {
        let opened = self.opened.clone();
        let (log, _) = &*opened;
        while self.ready.is_empty()
            && let Some(index) = self.index
        {
            let write = log.get(index)?;
            self.index = write.is_some().then_some(index + 1);
            // Reads before the first write and after the last show that nothing changed then.
            let time = write.as_ref().map_or(log.span.1, |(time, _)| *time);
            if time > self.now && (index == 0 || write.is_none()) {
                let edge = if index == 0 { self.now } else { time };
                self.ready.push_back(Event::new(edge, Fact::Bookmark(Scope::cluster(log.cluster))));
            }
            self.now = time;
            if let Some((_, entry)) = write {
                self.fold(&log.key_of(&entry), &entry);
            }
        }
        Ok(self.ready.pop_front())
    }

    fn fold(&mut self, key: &Key, entry: &Entry) {
        if entry.timed_out {
            return self.emit(Fact::Unknown(key.clone()), Some(entry));
        }
        if !entry.succeeded() {
            return self.emit(refusal(key, entry), Some(entry));
        }
        let results = effects::results(entry, key);
        if entry.verb == Verb::DeleteCollection {
            return self.delete_collection(key, &results, entry);
        }
        match results.into_iter().next() {
            Some(object) => self.take_result(object, entry),
            None => self.work_out(key, entry),
        }
    }

    fn take_result(&mut self, object: Object, entry: &Entry) {
        let held = self.held.get(object.key()).filter(|held| held.meta().uid == object.meta().uid);
        let versions = held.and_then(|held| held.meta().version().zip(object.meta().version()));
        if self.gone.has(&object) || versions.is_some_and(|(held, written)| written < held) {
            return;
        }
        let key = object.key().clone();
        self.settle(object, Certainty::Sure, entry);
        if entry.creates() {
            self.follow_creation(&key);
        }
    }

    fn follow_creation(&mut self, key: &Key) {
        if key.kind() == Kind::NAMESPACE && !self.opened.0.policy.has_birth {
            for kind in self.opened.0.policy.kinds_with_bodies() {
                if kind.built_in().is_some_and(|built_in| built_in.namespaced) {
                    self.emit(Fact::Listed(Scope::kind(key.cluster(), kind).in_namespace(key.name())), None);
                }
            }
        }
        self.forget_early();
        let overtakers: Vec<Entry> =
            self.early.iter().filter(|(_, early, _)| early == key).map(|(.., entry)| entry.clone()).collect();
        self.early.retain(|(_, early, _)| early != key);
        overtakers.iter().for_each(|entry| self.work_out(key, entry));
    }

    /// Deals with a write whose response is less than the object.
    fn work_out(&mut self, key: &Key, entry: &Entry) {
        if entry.creates() {
            return match Object::from_tree(key.cluster(), &requested(key, entry)) {
                Ok(object) if object.key() == key => self.settle(object, Certainty::Guess, entry),
                _ => self.emit(Fact::Unknown(key.clone()), Some(entry)),
            };
        }
        if let Some(uid) = entry.removed_uid() {
            return self.confirm_deletion(key, &uid, entry);
        }
        let could_race = entry.request.is_some() || entry.response.is_some() || !entry.target.subresource.is_empty();
        let (base, certainty) = match (self.held.get(key), self.opened.1.late.get(key)) {
            (Some(held), _) if self.doubted.contains(key) => (held, Certainty::Guess),
            (Some(held), _) => (held, Certainty::Sure),
            // A write that was under way as the object went.
            (None, _) if could_race && self.gone.has_namesake(key) && !self.doubted.contains(key) => return,
            (None, Some((time, listed))) if *time <= self.now => (listed, Certainty::Sure),
            (None, _) => {
                self.forget_early();
                self.early.push_back((self.now, key.clone(), entry.clone()));
                if entry.verb.deletes() {
                    self.confirm_deletion(key, "", entry);
                    // A finalizer or a grace period may hold it still.
                    return self.emit(Fact::Unknown(key.clone()), None);
                }
                return self.emit(Fact::Unknown(key.clone()), Some(entry));
            }
        };
        let mut tree = base.tree();
        let effect = effects::apply(entry, key.kind(), &mut tree, self.now);
        match effect.zip(base.with_tree(&tree).ok().filter(|object| object.key() == key)) {
            Some((Certainty::Sure, object)) => self.settle(object, certainty, entry),
            Some((guess, object)) => self.settle(object, guess, entry),
            None => self.emit(Fact::Unknown(key.clone()), Some(entry)),
        }
    }

    fn confirm_deletion(&mut self, key: &Key, uid: &str, entry: &Entry) {
        let last = match self.held.get(key) {
            // Its successor has the name already.
            Some(held) if !uid.is_empty() && ![uid, ""].contains(&&*held.meta().uid) => None,
            Some(held) => Some(held.clone()),
            None => mere_name(key, &entry.target.group_version(), uid),
        };
        last.into_iter().for_each(|object| self.remove(object, entry));
    }

    /// The response has the objects as they were before.
    fn delete_collection(&mut self, collection: &Key, results: &[Object], entry: &Entry) {
        if entry.response.is_none() {
            let scope = Scope::around(collection);
            let is_member = |key: &&Key| scope.contains(&Scope::around(key));
            let held = self.held.range(collection..).map(|(key, _)| key).take_while(is_member);
            let doubted = self.doubted.range(collection..).take_while(is_member).filter(|key| !key.name().is_empty());
            let members: BTreeSet<Key> = held.chain(doubted).cloned().collect();
            for key in members {
                if entry.is_selective { self.emit(Fact::Unknown(key), Some(entry)) } else { self.work_out(&key, entry) }
            }
        }
        for object in results {
            let mut tree = object.tree();
            effects::begin_deletion(object.kind(), &mut tree, &entry.delete_options(), self.now);
            object.with_tree(&tree).into_iter().for_each(|object| self.take_result(object, entry));
        }
    }

    /// Emits the object that a write left, or its end if nothing holds it any more.
    fn settle(&mut self, object: Object, certainty: Certainty, entry: &Entry) {
        if object.is_released() || (entry.verb == Verb::Delete && !object.meta().is_terminating()) {
            return self.remove(object, entry);
        }
        let key = object.key().clone();
        self.emit(if entry.creates() { Fact::Added(object) } else { Fact::Modified(object) }, Some(entry));
        if certainty == Certainty::Guess {
            self.emit(Fact::Unknown(key), None);
        }
    }

    fn remove(&mut self, object: Object, entry: &Entry) {
        let key = object.key().clone();
        self.emit(Fact::Deleted(object), Some(entry));
        // The server deletes a Service's Endpoints itself, without an entry.
        if key.kind() == Kind::SERVICE {
            let key = key.namesake(Kind::ENDPOINTS);
            let unseen = || mere_name(&key, "v1", "").filter(|_| self.doubted.contains(&key));
            let endpoints = self.held.get(&key).cloned().or_else(unseen);
            endpoints.into_iter().for_each(|endpoints| self.emit(Fact::Deleted(endpoints), Some(entry)));
        }
    }

    fn forget_early(&mut self) {
        while self.early.pop_front_if(|(time, ..)| *time + OVERTAKING < self.now).is_some() {}
    }

    fn emit(&mut self, fact: Fact, entry: Option<&Entry>) {
        let mut omitted = None;
        match &fact {
            Fact::Added(object) | Fact::Modified(object) => {
                self.doubted.remove(object.key());
                self.held.insert(object.key().clone(), object.clone());
                omitted = Some(object.key().clone()).filter(|key| self.opened.0.policy.may_omit(key));
            }
            Fact::Deleted(object) => {
                self.doubted.remove(object.key());
                self.held.remove(object.key());
                self.gone.bury(object);
            }
            Fact::Unknown(key) => drop(self.doubted.insert(key.clone())),
            _ => {}
        }
        let text = |text: &String| (!text.is_empty()).then(|| Text::from(text));
        self.ready.push_back(match entry {
            Some(entry) => Event {
                writer: text(&entry.user),
                agent: text(&entry.agent),
                request: Some(Arc::new(entry.to_request())),
                ..Event::new(self.now, fact)
            },
            None if fact.is_coverage() => Event::inferred(self.now, fact),
            None => Event::new(self.now, fact),
        });
        omitted.into_iter().for_each(|key| self.emit(Fact::Unknown(key), None));
    }
}

fn refusal(key: &Key, entry: &Entry) -> Fact {
    let prefix = || key.sibling(key.kind(), entry.request_tree().text("/metadata/generateName"));
    let key = if key.name().is_empty() { prefix() } else { key.clone() };
    let response = entry.response_tree();
    let message = if entry.message.is_empty() { response.text("/message") } else { &entry.message };
    Fact::Refused { key, verb: entry.action().into(), code: entry.code, message: message.into() }
}

/// The object that a request asks for, which may leave its namespace to the URL.
fn requested(key: &Key, entry: &Entry) -> serde_json::Value {
    let mut tree = entry.request_tree();
    tree.set("/metadata/namespace", Scope::around(key).namespace.as_deref());
    tree
}

/// The last state of an object that the log never showed.
fn mere_name(key: &Key, api_version: &str, uid: &str) -> Option<Object> {
    let mut tree = json!({"apiVersion": api_version, "kind": key.kind().name(), "metadata": {"name": key.name()}});
    tree.set("/metadata/namespace", Scope::around(key).namespace.as_deref());
    tree.set("/metadata/uid", Some(uid).filter(|uid| !uid.is_empty()));
    Object::from_tree(key.cluster(), &tree).ok()
}
