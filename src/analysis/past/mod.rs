//! What is remembered of a trace, so that a cause can be looked for in it.

mod edit;
pub(super) mod paths;
mod workloads;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use edit::{Edit, describe_write};
pub(super) use edit::{Version, disruption, disruption_reason};
pub(super) use workloads::{GoodPod, Workload};

use super::narrate::Warning;
use crate::object::views::TEMPLATE_HASH_LABEL;
use crate::object::{Cluster, Key, Kind, Map, Object, Text, Time};
use crate::store::{Change, Query, Store};
use crate::trace::{Event, Fact};

/// Events of different kinds arrive out of order, so a cause may be seen a little after its effect.
pub(super) const DISORDER: Duration = Duration::from_millis(300);

/// How many of an object's edits are kept.
const MAX_EDITS: usize = 32;

/// How many deleted objects are kept: so many pods, and so many others.
const MAX_DELETED: usize = 5000;

/// The latest edits of each object, and what became of each workload's pods.
#[derive(Clone)]
pub(super) struct Past {
    tolerance: Duration,
    start: Option<Time>,
    edits: Map<Kind, Map<Key, Vec<Arc<Edit>>>>,
    /// In the order of their deletion: other objects, then pods.
    deleted: [VecDeque<Key>; 2],
    workloads: Map<Key, Workload>,
    /// The latest reason that a pod's volumes were not mounted, or that a claim was not bound.
    volume_failures: Map<Key, Text>,
}

impl Past {
    pub fn new(tolerance: Duration) -> Self {
        let (edits, workloads, volume_failures) = Default::default();
        Self { tolerance, start: None, edits, deleted: Default::default(), workloads, volume_failures }
    }

    pub fn start(&self) -> Time {
        self.start.unwrap_or_default()
    }

    /// Takes in `event`, and returns the edit that it is, if it shows the object before and after.
    pub fn see(&mut self, event: &Event, changes: &[Change], store: &Store) -> Option<Arc<Edit>> {
        let (start, mut update) = (*self.start.get_or_insert(event.time), None);
        for change in changes {
            match change.key().kind() {
                Kind::LEASE | Kind::ENDPOINTS | Kind::ENDPOINT_SLICE => {}
                kind if kind.name() == "Event" => self.see_warning(change, event.time, store),
                kind => {
                    let edit = Edit::of_change(event, change, start).map(Arc::new);
                    update = edit.clone().filter(|edit| edit.before.object().and(edit.after.object()).is_some());
                    if kind == Kind::POD {
                        let workload = self.workloads.entry(self.workload_of(change.object(), store)).or_default();
                        workload.see_pod(change, edit.as_ref(), event.time, start, self.tolerance);
                    }
                    let is_routine = |it: &Edit| it.is_creation() && edit::is_owned_pod(change.object());
                    edit.into_iter().filter(|edit| !is_routine(edit)).for_each(|edit| self.add(edit));
                }
            }
        }
        match &event.fact {
            Fact::Refused { key, verb, code, message } if verb == "create" && *code != 409 => {
                if let Some(owner) = self.creator_of(key, store) {
                    self.workloads.entry(owner).or_default().see_refusal(message, event.time);
                }
            }
            Fact::Unknown(key) if !is_routine(key.kind()) => {
                let before = self.last_edit(key).map(|edit| edit.after.clone());
                let before = before.or_else(|| store.get(key).cloned().map(Version::Known));
                let before = before.filter(Version::exists).unwrap_or(Version::Unknown);
                Edit::of_request(event, key, before, Version::Unknown)
                    .into_iter()
                    .for_each(|it| self.add(Arc::new(it)));
            }
            Fact::Deleted(unseen)
                if changes.is_empty() && !is_routine(unseen.kind()) && edit::is_just_deleted(unseen, event.time) =>
            {
                let before = if unseen.value_at("/metadata/creationTimestamp").is_some() {
                    Version::Known(unseen.clone())
                } else {
                    Version::Unknown
                };
                let edit = Edit::of_request(event, unseen.key(), before, Version::Absent);
                let is_news = self.last_edit(unseen.key()).is_none_or(|last| !last.is_deletion());
                edit.into_iter().filter(|edit| is_news && edit.is_deletion()).for_each(|edit| self.add(Arc::new(edit)));
            }
            _ => {}
        }
        update
    }

    fn add(&mut self, edit: Arc<Edit>) {
        let key = edit.key.clone();
        let is_deletion = edit.is_deletion();
        let edits = self.edits.entry(key.kind()).or_default().entry(key.clone()).or_default();
        if edits.len() == MAX_EDITS {
            // Autoscalers and operators write these all day, and would push out the edits that matter.
            let is_chatter = |path: &str| path.starts_with("metadata.annotations") || path == "spec.replicas";
            let chatter =
                |it: &Arc<Edit>| it.fields.as_ref().is_some_and(|all| all.iter().all(|it| is_chatter(&it.path)));
            edits.remove(edits.iter().position(chatter).unwrap_or(0));
        }
        edits.push(edit);
        if is_deletion {
            let deleted = &mut self.deleted[usize::from(key.kind() == Kind::POD)];
            deleted.push_back(key);
            if let Some(oldest) = (deleted.len() > MAX_DELETED).then(|| deleted.pop_front()).flatten() {
                self.forget(&oldest);
            }
        }
    }

    fn forget(&mut self, key: &Key) {
        if self.last_edit(key).is_some_and(|last| last.is_deletion()) {
            self.edits.entry(key.kind()).or_default().swap_remove(key);
            self.workloads.swap_remove(key);
            self.volume_failures.swap_remove(key);
        }
    }

    fn see_warning(&mut self, change: &Change, now: Time, store: &Store) {
        let Some((warning, about)) = change.after().and_then(Warning::of) else { return };
        match warning.reason.as_str() {
            "FailedMount" | "FailedAttachVolume" | "ProvisioningFailed" => {
                drop(self.volume_failures.insert(about, warning.message.clone()))
            }
            // An Event outlives by an hour what it tells of.
            "FailedCreate"
                if now > self.start()
                    && let Some(owner) = store.get(&about) =>
            {
                let message = warning.message.split_once("Error creating: ").map_or(&*warning.message, |(_, it)| it);
                self.workloads.entry(self.workload_of(owner, store)).or_default().see_refusal(message, now);
            }
            _ => {}
        }
    }

    /// The workload whose controller would create the pod or Job `key`, whose name is the workload's and an ending.
    fn creator_of(&self, key: &Key, store: &Store) -> Option<Key> {
        let kinds: &[Kind] = match key.kind() {
            Kind::POD => {
                &[Kind::REPLICA_SET, Kind::STATEFUL_SET, Kind::DAEMON_SET, Kind::JOB, Kind::REPLICATION_CONTROLLER]
            }
            Kind::JOB => &[Kind::CRON_JOB],
            _ => return None,
        };
        let names = key.name().rmatch_indices('-').take(2).map(|(end, _)| &key.name()[..end]);
        let mut owners = names.flat_map(|name| kinds.iter().filter_map(|kind| store.get(&key.sibling(*kind, name))));
        owners.next().map(|owner| self.workload_of(owner, store))
    }

    /// The object whose template `object` is made from, through a ReplicaSet or Job. Anything else is its own.
    pub fn workload_of(&self, object: &Object, store: &Store) -> Key {
        let key = object.key();
        let is_made = |kind| matches!(kind, Kind::POD | Kind::REPLICA_SET | Kind::JOB);
        let owner = object.meta().controller().map(|owner| owner.key(key));
        let Some(owner) = owner.filter(|owner| is_made(key.kind()) && owner.kind() != Kind::NODE) else {
            return key.clone();
        };
        if key.kind() != Kind::POD || !is_made(owner.kind()) {
            return owner;
        }
        if let Some(found) = self.latest(&owner, store) {
            return found.meta().controller().map_or(owner, |above| above.key(key));
        }
        // A list may have pods before their owners, whose names then tell what made them.
        match (owner.name().rsplit_once('-'), owner.kind()) {
            (Some((name, hash)), Kind::REPLICA_SET) if object.labels().get(TEMPLATE_HASH_LABEL) == Some(hash) => {
                key.sibling(Kind::DEPLOYMENT, name)
            }
            (Some((name, minute)), Kind::JOB) if minute.len() == 8 && minute.parse::<u32>().is_ok() => {
                key.sibling(Kind::CRON_JOB, name)
            }
            _ => owner,
        }
    }

    /// The controllers above `object`, from its own to the top.
    pub fn owners_of(&self, object: &Object, store: &Store) -> Vec<Key> {
        let above = |object: &Object| Some(object.meta().controller()?.key(object.key()));
        // Owner references can form a cycle.
        std::iter::successors(above(object), |owner| above(self.latest(owner, store)?)).take(8).collect()
    }

    pub fn workload(&self, key: &Key) -> Option<&Workload> {
        self.workloads.get(key)
    }

    /// The workloads of the namespace of `key` whose pods have been seen.
    pub fn workloads_near<'a>(&'a self, key: &'a Key) -> impl Iterator<Item = (&'a Key, &'a Workload)> {
        self.workloads.iter().filter(|(it, _)| (it.cluster(), it.namespace()) == (key.cluster(), key.namespace()))
    }

    pub fn volume_failure(&self, key: &Key) -> Option<&Text> {
        self.volume_failures.get(key)
    }

    /// The edits of `key`, oldest first.
    pub fn edits(&self, key: &Key) -> &[Arc<Edit>] {
        self.edits.get(&key.kind()).and_then(|of_kind| of_kind.get(key)).map_or(&[], Vec::as_slice)
    }

    fn last_edit(&self, key: &Key) -> Option<&Arc<Edit>> {
        self.edits(key).last()
    }

    /// The edits of `key` that could have brought about something seen at `time`, latest first.
    pub fn edits_before(&self, key: &Key, time: Time) -> impl Iterator<Item = &Arc<Edit>> + use<'_> {
        self.edits(key).iter().rev().filter(move |edit| edit.time <= time + DISORDER)
    }

    /// The last creation of `key` by `time`, if the trace shows one.
    pub fn creation_of(&self, key: &Key, time: Time) -> Option<&Arc<Edit>> {
        self.edits_before(key, time).find(|edit| edit.is_creation())
    }

    /// The objects of `kind` that have been edited, in the namespace of `near` if they have one.
    pub fn edited<'a>(&'a self, kind: Kind, near: &'a Key) -> impl Iterator<Item = &'a Key> {
        let is_near = |key: &&Key| key.cluster() == near.cluster() && ["", near.namespace()].contains(&key.namespace());
        self.edits.get(&kind).into_iter().flat_map(Map::keys).filter(is_near)
    }

    /// The pods whose deletion began after `time`.
    pub fn deleted_pods(&self, cluster: Cluster, time: Time) -> impl Iterator<Item = &Object> {
        let deletions = self.deleted[1].iter().rev().filter_map(|key| self.last_edit(key));
        let later = deletions.take_while(move |deletion| deletion.time > time).filter_map(|edit| edit.object());
        later.filter(move |pod| pod.key().cluster() == cluster)
    }

    /// The last version of `key` that was seen, also if it is gone.
    pub fn latest<'a>(&'a self, key: &Key, store: &'a Store) -> Option<&'a Object> {
        store.get(key).or_else(|| self.edits(key).iter().rev().find_map(|edit| edit.object()))
    }

    /// What was asked of `key` at `time`. Its status may be a later one.
    pub fn at(&self, key: &Key, time: Time, store: &Store) -> Version {
        match (self.edits_before(key, time).next(), self.edits(key).first(), store.get(key)) {
            (Some(last), ..) => last.after.clone(),
            (None, Some(next), _) => next.before.clone(),
            _ if !store.knows(key) => Version::Unknown,
            (None, None, found) => found.cloned().map_or(Version::Absent, Version::Known),
        }
    }

    /// The objects of `kind` that there were at `time`, in the namespace of `near` if they have one.
    pub fn all_at(&self, kind: Kind, near: &Key, time: Time, store: &Store) -> Vec<Object> {
        let present = store.select(near.cluster(), kind, Query::InNamespace(near.sibling(kind, "").namespace()));
        let gone = self.edited(kind, near).filter(|key| store.get(key).is_none());
        let keys = present.into_iter().map(Object::key).chain(gone);
        keys.filter_map(|key| self.at(key, time, store).object().cloned()).collect()
    }
}

/// Whether objects of `kind` only report, so that no edit of one is a cause.
fn is_routine(kind: Kind) -> bool {
    matches!(kind, Kind::LEASE | Kind::ENDPOINTS | Kind::ENDPOINT_SLICE) || kind.name() == "Event"
}
