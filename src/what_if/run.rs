//! One run from a fork: our reconcilers drive, and the outside writes are made again.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::Incident;
use super::containers::Inquiry;
use super::fix::Fix;
use super::history::{Act, Fork, History, OutsideWrite, is_silent, still_holds};
use super::manifest::manifest_of;
use super::rebase::rebase;
use crate::analysis::{Denial, Problem, Verifier, some_of};
use crate::api::{DeleteOptions, Reason, Refusal, Subresource, Write};
use crate::engine::{Engine, Fault, FaultType, Observer, Replayed};
use crate::error::Result;
use crate::object::tree::Tree;
use crate::object::views::Pod;
use crate::object::{Key, Kind, Map, Object, Patch, Set, Time};
use crate::store::{Change, Query, Store};
use crate::trace::{Event, Fact, Reading};
use crate::world::{Kubelet, SILENT_ANNOTATION, workload_of};

/// A series of refused requests goes on unless its next try is this many pauses overdue.
const MISSED_TRIES: u32 = 3;

/// A part had stopped before the first write for which it came too late.
const UNNOTICED: Duration = Duration::from_secs(2);

pub(super) struct Run<'a> {
    incident: &'a Incident<'a>,
    history: &'a History,
    replayed: Replayed<Watcher>,
    pub inquiry: Arc<Inquiry>,
    /// The positions of the writes that it leaves out.
    left_out: &'a [usize],
    /// The position of the next write.
    next: usize,
    /// The pod of this run that stands for a recorded one.
    counterparts: Map<Key, Key>,
    /// The writes that could not be made again, a sentence each.
    pub lost: Set<String>,
    pub made: Vec<Made>,
}

/// A write that was made again.
pub(super) struct Made {
    pub position: usize,
    pub before: Option<Object>,
    pub after: Option<Object>,
}

/// The objects that a fork begins with are no news to its verifier, which therefore joins later.
struct Watcher(Option<Verifier>);

impl Observer for Watcher {
    fn event(&mut self, event: &Event, changes: &[Change], store: &Store) {
        self.0.iter_mut().for_each(|verifier| verifier.event(event, changes, store));
    }
}

impl<'a> Run<'a> {
    pub fn new(incident: &'a Incident<'a>, history: &'a History, fork: &Fork, left_out: &'a [usize]) -> Result<Self> {
        let inquiry = Arc::new(Inquiry::new(history.containers.clone()));
        let kubelet = Kubelet::knowing(inquiry.clone(), fork.configuration.clone());
        let registry = incident.registry.clone().with(kubelet);
        let mut engine = Engine::fork_store(&registry, &fork.store, &incident.clusters, fork.time, 0, Watcher(None))?;
        engine.observer_mut().0 = Some(fork.verifier.clone());
        let refusals = history.refusals.clone();
        engine.refuse_with(Arc::new(move |store, write, writer, now| refusals.of(store, write, writer, now)));
        for stop in incident.stops().filter(|stop| stop.until > fork.time) {
            let targets = engine.fault_targets().filter(|it| stop.halts(it.activity(), it.stands_in()));
            for name in targets.map(|it| it.activity().reconciler).collect::<Vec<_>>() {
                let from = fork.time.max(stop.from - UNNOTICED);
                let pause = Fault::new(FaultType::Slow, name).lasting(stop.until.since(from));
                engine.inject(&pause.after(from.since(fork.time)), stop.part.cluster())?;
            }
        }
        let next = history.writes.partition_point(|write| write.time <= fork.time);
        let (counterparts, lost, made) = Default::default();
        let replayed = Replayed { engine, reading: Reading::default() };
        Ok(Self { incident, history, replayed, inquiry, left_out, next, counterparts, lost, made })
    }

    pub fn store(&self) -> &Store {
        self.replayed.engine.store()
    }

    pub fn problems(&self) -> Vec<Problem> {
        let Watcher(verifier) = self.replayed.engine.observer();
        verifier.iter().flat_map(|verifier| self.incident.problems_of(verifier, &self.replayed)).collect()
    }

    /// Goes on to `time`, with the writes up to then.
    pub fn advance_to(&mut self, time: Time) -> Result<()> {
        let history = self.history;
        while let Some(write) = history.writes.get(self.next).filter(|write| write.time <= time) {
            if !self.left_out.contains(&self.next) {
                self.replayed.engine.advance_to(write.time)?;
                self.repeat(write)?;
            }
            self.next += 1;
        }
        self.replayed.engine.advance_to(time)
    }

    /// Goes on past the end of the trace, in which the requests that kept being refused are tried as before.
    pub fn outlast_trace(&mut self, time: Time) -> Result<()> {
        self.advance_to(self.incident.end)?;
        let mut series = Map::<(&Key, &str), (&OutsideWrite, Duration)>::default();
        let is_refused =
            |write: &&OutsideWrite| matches!(write.act, Act::Forbidden(_) | Act::Evict { was_refused: true });
        for write in self.history.writes.iter().filter(is_refused) {
            let last = series.entry((&write.key, &write.writer)).or_insert((write, Duration::ZERO));
            *last = (write, write.time.since(last.0.time));
        }
        let mut tries = Vec::new();
        for (last, pause) in
            series.into_values().filter(|(last, pause)| last.time + *pause * MISSED_TRIES > self.incident.end)
        {
            let times = std::iter::successors(Some(last.time), |it| Some(*it + pause.max(Duration::from_secs(1))));
            tries.extend(times.skip(1).take_while(|it| *it <= time).map(|it| (it, last)));
        }
        tries.sort_by_key(|(time, _)| *time);
        for (time, write) in tries {
            self.replayed.engine.advance_to(time)?;
            self.repeat(write)?;
        }
        self.replayed.engine.advance_to(time)
    }

    pub fn apply(&mut self, fix: &Fix) -> Result<()> {
        self.advance_to(fix.time)?;
        fix.make(&mut self.replayed.engine)
    }

    fn repeat(&mut self, write: &OutsideWrite) -> Result<()> {
        let key = self.counterpart(write);
        let before = self.store().get(&key).cloned();
        match self.attempt(write, &key, before.as_ref())? {
            Some(why) if write.is_change => {
                let time = self.incident.clock.show(write.time);
                self.lost.insert(format!("the change of {time}, in which {}, {why}", write.summary));
            }
            _ => {}
        }
        self.made.push(Made { position: self.next, before, after: self.store().get(&key).cloned() });
        Ok(())
    }

    /// Returns why the write could not be made in full.
    fn attempt(&mut self, write: &OutsideWrite, key: &Key, stored: Option<&Object>) -> Result<Option<String>> {
        let mut lost = Vec::new();
        let request = match (&write.act, stored) {
            (Act::Unseen, _) => return Ok(Some("is not made again, since the trace does not show what it did".into())),
            (Act::Forbidden(refusal @ Fact::Refused { message, .. }), _) => {
                let holds = Denial::in_message(message).is_some_and(|it| still_holds(&it, key, self.store()));
                return if holds { self.tell(write, refusal.clone()).map(|()| None) } else { Ok(None) };
            }
            (Act::Forbidden(_), _) | (Act::Delete(_) | Act::Evict { .. }, None) => return Ok(None),
            (Act::Change { autoscaler: Some(it), .. }, _) if self.store().get(it).is_none() => return Ok(None),
            (Act::Create(_), Some(_)) => return Ok(Some("can no longer be applied: it exists already".into())),
            (Act::Create(object), None) => {
                let mut manifest = self.with_own_uids(manifest_of(object), key);
                manifest.set("/status", object.value_at("/status").filter(|_| key.kind() == Kind::NODE));
                Write::create(key, manifest)
            }
            (_, None) => return Ok(Some("can no longer be applied: there is no such object".into())),
            (Act::Change { before, after, .. }, Some(stored)) => {
                let mut tree = stored.tree();
                let [before, after] = [before, after].map(|it| self.with_own_uids(it.clone(), key));
                lost = rebase(&before, &after, &mut tree);
                Write::update(key, tree)
            }
            (Act::Report { before, after }, Some(stored)) => {
                let mut status = stored.value_at("/status").unwrap_or_default();
                rebase(before, after, &mut status);
                let silence = json!({"metadata": {"annotations": {SILENT_ANNOTATION: is_silent(after).then_some("")}}});
                _ = self.replayed.engine.write_as("kubelet", &Write::patch(key, Patch::Merge(silence)));
                Write::patch(key, Patch::Merge(json!({"status": status}))).to(Subresource::Status)
            }
            (Act::Delete(options), Some(_)) => Write::delete_with(key, options.clone()),
            (Act::Evict { .. }, Some(stored)) if stored.meta().is_terminating() => return Ok(None),
            (Act::Evict { .. }, Some(_)) => Write::evict(key, DeleteOptions::default()),
        };
        Ok(match (self.replayed.engine.write_as(&write.writer, &request), &write.act) {
            (Err(Refusal { reason, message, .. }), Act::Evict { .. }) if reason != Reason::NotFound => {
                let (verb, code) = ("create eviction".into(), reason.code());
                self.tell(write, Fact::Refused { key: key.clone(), verb, code, message: message.into() })?;
                None
            }
            (Err(refusal), _) => Some(format!("can no longer be applied: {}", refusal.message)),
            (Ok(_), _) if lost.is_empty() => None,
            (Ok(_), _) => Some(format!("can no longer be applied to {}", some_of(lost, 3))),
        })
    }

    /// Lets the verifier know of a refusal, as an audit log would.
    fn tell(&mut self, write: &OutsideWrite, refusal: Fact) -> Result<()> {
        let engine = &mut self.replayed.engine;
        engine.apply(Event { writer: Some(write.writer.clone()), ..Event::new(engine.now(), refusal) })
    }

    /// An owner that was created after the fork has another uid here.
    fn with_own_uids(&self, mut manifest: Value, key: &Key) -> Value {
        for owner in manifest.items_mut("/metadata/ownerReferences") {
            let named = key.sibling(Kind::of(owner.text("/apiVersion"), owner.text("/kind")), owner.text("/name"));
            self.store().get(&named).into_iter().for_each(|found| owner.set("/uid", found.meta().uid.as_str()));
        }
        manifest
    }

    /// The object that `write` is for. A pod that only the recording had gives way to one of the same workload, and
    /// a pod that a drain evicted to one on the same node.
    fn counterpart(&mut self, write: &OutsideWrite) -> Key {
        let (store, key) = (self.replayed.engine.store(), &write.key);
        let is_replaceable = |pod: &&Object| {
            pod.kind() == Kind::POD && pod.meta().controller().is_some_and(|it| it.kind != "StatefulSet")
        };
        let Some(recorded) = write.target.as_ref().filter(is_replaceable) else { return key.clone() };
        if store.get(key).is_some() || self.counterparts.contains_key(key) {
            return self.counterparts.get(key).unwrap_or(key).clone();
        }
        let standing =
            |pod: &Object| pod.view::<Pod>().map(|it| (it.spec.node_name.clone(), it.is_ready())).unwrap_or_default();
        let (workload, (node, is_ready)) = (workload_of(recorded), standing(recorded));
        let is_bound_to_node = matches!(write.act, Act::Evict { .. }) || workload.kind() == Kind::DAEMON_SET;
        let query = if is_bound_to_node { Query::OnNode(&node) } else { Query::InNamespace(key.namespace()) };
        let mut pods = store.select(key.cluster(), Kind::POD, query);
        pods.retain(|pod| !pod.meta().is_terminating() && workload_of(pod) == workload);
        pods.retain(|pod| !self.counterparts.values().any(|taken| taken == pod.key()));
        let unlikeness =
            |pod: &&Object| (self.incident.survey.pods.contains_key(pod.key()), standing(pod).1 != is_ready);
        let found = pods.into_iter().min_by_key(unlikeness).map_or(key, Object::key).clone();
        self.counterparts.insert(key.clone(), found.clone());
        found
    }
}
