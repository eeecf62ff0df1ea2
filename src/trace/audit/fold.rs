//! Turning writes into events. It takes the objects so far, as many writes are logged only in part.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::baseline::Baseline;
use super::effects::{self, Certainty};
use super::log::Log;
use crate::error::{Error, Result};
use crate::object::tree::Tree;
use crate::object::{Key, Kind, Object, Packer, Time};
use crate::trace::event::{Event, Fact, Scope};
use crate::trace::formats::audit::Entry;
use crate::trace::reading::Reading;
use crate::trace::request::Verb;
use crate::trace::tombstones::Tombstones;

/// How much later than a write to it an object's creation may be logged. Watchers hear of it first.
const CREATION_LOG_DELAY: Duration = Duration::from_secs(2);

pub(in crate::trace) struct AuditEvents {
    log: Arc<Log>,
    baseline: Arc<Baseline>,
    /// The number of the next write; `None` after the last.
    index: Option<usize>,
    now: Time,
    held: BTreeMap<Key, Object>,
    packer: Packer,
    /// The objects that are unknown, held or not.
    unknown: BTreeSet<Key>,
    gone: Tombstones,
    /// Recent writes to objects that were not there.
    early: VecDeque<(Time, Key, Entry)>,
    ready: VecDeque<Event>,
    /// How many writes had a body that cannot be read, and the first of them.
    lost_bodies: Option<(u64, Time, Key)>,
}

impl AuditEvents {
    pub fn new(log: &Arc<Log>, baseline: &Arc<Baseline>) -> Self {
        let mut events = Self {
            log: log.clone(),
            baseline: baseline.clone(),
            index: Some(0),
            now: log.span.0,
            held: BTreeMap::new(),
            packer: Packer::default(),
            unknown: BTreeSet::new(),
            gone: Tombstones::default(),
            early: VecDeque::new(),
            ready: VecDeque::new(),
            lost_bodies: None,
        };
        baseline.facts.iter().for_each(|fact| events.emit(fact.clone(), None));
        events
    }

    pub fn next(&mut self, reading: &mut Reading) -> Result<Option<Event>> {
        let log = self.log.clone();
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
        if let Some((count, time, key)) = self.lost_bodies.take_if(|_| self.index.is_none()) {
            let others = if count > 1 { format!(", nor can those of {} more", count - 1) } else { String::new() };
            let warning = Error::new(format!("the body of the write to {key} at {time} cannot be read{others}"));
            reading.warn(warning.at(&log.name).note("it was cut or garbled on its way, so the object may be unknown"));
        }
        Ok(self.ready.pop_front())
    }

    /// How many writes have been read, and how many there are.
    pub fn progress(&self) -> (u64, u64) {
        let all = self.log.write_count();
        (self.index.unwrap_or(all) as u64, all as u64)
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
            None => {
                if entry.lost_body || effects::has_garbled_response(entry) {
                    self.lost_bodies.get_or_insert((0, self.now, key.clone())).0 += 1;
                }
                self.infer_result(key, entry);
            }
        }
    }

    fn take_result(&mut self, object: Object, entry: &Entry) {
        let held = self.held.get(object.key()).filter(|held| held.meta().uid == object.meta().uid);
        let versions = held.and_then(|held| held.meta().version().zip(object.meta().version()));
        if self.gone.has(&object) || versions.is_some_and(|(held, written)| written < held) {
            return;
        }
        let key = object.key().clone();
        self.emit_result(object, Certainty::Sure, entry);
        if entry.creates() {
            self.follow_creation(&key);
        }
    }

    fn follow_creation(&mut self, key: &Key) {
        if key.kind() == Kind::NAMESPACE && !self.log.policy.has_cluster_start {
            for kind in self.log.policy.kinds_with_bodies() {
                if kind.built_in().is_some_and(|built_in| built_in.namespaced) {
                    self.emit(Fact::Listed(Scope::kind(key.cluster(), kind).in_namespace(key.name())), None);
                }
            }
        }
        self.forget_early();
        let early_writes: Vec<Entry> =
            self.early.iter().filter(|(_, early, _)| early == key).map(|(.., entry)| entry.clone()).collect();
        self.early.retain(|(_, early, _)| early != key);
        early_writes.iter().for_each(|entry| self.infer_result(key, entry));
    }

    /// Deals with a write whose response is less than the object.
    fn infer_result(&mut self, key: &Key, entry: &Entry) {
        if entry.creates() {
            return match Object::from_tree(key.cluster(), &requested(key, entry)) {
                Ok(object) if object.key() == key => self.emit_result(object, Certainty::Guess, entry),
                _ => self.emit(Fact::Unknown(key.clone()), Some(entry)),
            };
        }
        if let Some(uid) = entry.removed_uid() {
            return self.confirm_deletion(key, &uid, entry);
        }
        let could_race = entry.request.is_some() || entry.response.is_some() || !entry.target.subresource.is_empty();
        let (base, certainty) = match (self.held.get(key), self.baseline.late.get(key)) {
            (Some(held), _) if self.unknown.contains(key) => (held, Certainty::Guess),
            (Some(held), _) => (held, Certainty::Sure),
            // A write that was under way as the object went.
            (None, _) if could_race && self.gone.has_namesake(key) && !self.unknown.contains(key) => return,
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
        let effect = base.with_edit(|tree| effects::apply(entry, key.kind(), tree, self.now));
        match effect.filter(|(_, object)| object.key() == key) {
            Some((Certainty::Sure, object)) => self.emit_result(object, certainty, entry),
            Some((guess, object)) => self.emit_result(object, guess, entry),
            None => self.emit(Fact::Unknown(key.clone()), Some(entry)),
        }
    }

    fn confirm_deletion(&mut self, key: &Key, uid: &str, entry: &Entry) {
        let last = match self.held.get(key) {
            // Its successor has the name already.
            Some(held) if !uid.is_empty() && ![uid, ""].contains(&&*held.meta().uid) => None,
            Some(held) => Some(held.clone()),
            None => name_only(key, &entry.target.group_version(), uid),
        };
        last.into_iter().for_each(|object| self.remove(object, entry));
    }

    /// The response has the objects as they were before.
    fn delete_collection(&mut self, collection: &Key, results: &[Object], entry: &Entry) {
        if entry.response.is_none() {
            let scope = Scope::around(collection);
            let is_member = |key: &&Key| scope.contains(&Scope::around(key));
            let held = self.held.range(collection..).map(|(key, _)| key).take_while(is_member);
            let unknown = self.unknown.range(collection..).take_while(is_member).filter(|key| !key.name().is_empty());
            let members: BTreeSet<Key> = held.chain(unknown).cloned().collect();
            for key in members {
                if entry.is_selective {
                    self.emit(Fact::Unknown(key), Some(entry))
                } else {
                    self.infer_result(&key, entry)
                }
            }
        }
        for listed in results {
            // A write may have come between the server's list and its deletions.
            let is_later = |held: &&Object| {
                held.meta().uid == listed.meta().uid && held.meta().version() > listed.meta().version()
            };
            let object = self.held.get(listed.key()).filter(is_later).unwrap_or(listed).clone();
            let mut tree = object.tree();
            effects::begin_deletion(object.kind(), &mut tree, &entry.delete_options(), self.now);
            object.with_tree(&tree).into_iter().for_each(|object| self.take_result(object, entry));
        }
    }

    /// Emits the object that a write left, or its end if nothing holds it any more.
    fn emit_result(&mut self, object: Object, certainty: Certainty, entry: &Entry) {
        if object.is_due_for_removal() || (entry.verb == Verb::Delete && !object.meta().is_terminating()) {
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
            let unseen = || name_only(&key, "v1", "").filter(|_| self.unknown.contains(&key));
            let endpoints = self.held.get(&key).cloned().or_else(unseen);
            endpoints.into_iter().for_each(|endpoints| self.emit(Fact::Deleted(endpoints), Some(entry)));
        }
    }

    fn forget_early(&mut self) {
        while self.early.pop_front_if(|(time, ..)| *time + CREATION_LOG_DELAY < self.now).is_some() {}
    }

    fn emit(&mut self, mut fact: Fact, entry: Option<&Entry>) {
        let mut omitted = None;
        match &mut fact {
            Fact::Added(object) | Fact::Modified(object) => {
                omitted = self.log.policy.may_omit(object).then(|| object.key().clone());
                self.unknown.remove(object.key());
                self.packer.pack(object, self.held.get(object.key()), self.held.len());
                self.held.insert(object.key().clone(), object.without_views());
            }
            Fact::Deleted(object) => {
                self.unknown.remove(object.key());
                self.held.remove(object.key());
                self.gone.insert(object);
            }
            Fact::Unknown(key) => drop(self.unknown.insert(key.clone())),
            _ => {}
        }
        self.ready.push_back(match entry {
            Some(entry) => entry.attribute(Event::new(self.now, fact)),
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
fn name_only(key: &Key, api_version: &str, uid: &str) -> Option<Object> {
    let mut tree = json!({"apiVersion": api_version, "kind": key.kind().name(), "metadata": {"name": key.name()}});
    tree.set("/metadata/namespace", Scope::around(key).namespace.as_deref());
    tree.set("/metadata/uid", Some(uid).filter(|uid| !uid.is_empty()));
    Object::from_tree(key.cluster(), &tree).ok()
}
