//! What is remembered of a trace, so that a cause can be looked for in it.

mod by_label;
mod edit;
pub(super) mod paths;
mod workloads;

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use by_label::ByLabel;
pub(crate) use edit::{Edit, describe_write};
pub(super) use edit::{Version, disruption, disruption_reason};
pub(super) use workloads::{GoodPod, Workload};

use super::narrate::Warning;
use crate::kinds;
use crate::object::views::TEMPLATE_HASH_LABEL;
use crate::object::{Cluster, Key, Kind, Labels, Map, Object, Selector, Set, Text, Time};
use crate::store::{Change, Query, Store};
use crate::trace::{Event, Fact, Scope};

/// Events of different kinds arrive out of order, so a cause may be seen a little after its effect.
pub(super) const DISORDER: Duration = Duration::from_millis(300);

/// The kinds that keep pods running, and so may stand behind a Service.
pub(super) const SERVING_WORKLOADS: [Kind; 4] =
    [Kind::DEPLOYMENT, Kind::STATEFUL_SET, Kind::DAEMON_SET, Kind::REPLICATION_CONTROLLER];

/// How many of an object's edits are kept.
const MAX_EDITS: usize = 32;

/// How many deleted objects are kept: so many pods, and so many others.
const MAX_DELETED: usize = 5000;

/// The latest edits of each object, and what became of each workload's pods.
#[derive(Clone)]
pub(super) struct Past {
    tolerance: Duration,
    start: Option<Time>,
    edits: Map<Key, Vec<Arc<Edit>>>,
    /// The keys of `edits`, by their kind and namespace.
    edited: Map<Scope, Set<Key>>,
    by_label: ByLabel,
    /// In the order of their deletion: other objects, then pods.
    deleted: [VecDeque<Key>; 2],
    workloads: Map<Key, Workload>,
    /// The latest reason that a pod's volumes were not mounted, or that a claim was not bound.
    volume_failures: Map<Key, Text>,
}

impl Past {
    pub fn new(tolerance: Duration) -> Self {
        let (edits, edited, by_label, deleted, workloads, volume_failures) = Default::default();
        Self { tolerance, start: None, edits, edited, by_label, deleted, workloads, volume_failures }
    }

    pub fn start(&self) -> Time {
        self.start.unwrap_or_default()
    }

    /// Takes in `event`, and returns the edit that it is, if it shows the object before and after.
    pub fn see(&mut self, event: &Event, changes: &[Change], store: &Store) -> Option<Arc<Edit>> {
        let (start, mut update) = (*self.start.get_or_insert(event.time), None);
        let numbered = |edit| Arc::new(Edit { revision: store.revision(), ..edit });
        for change in changes {
            match change.key().kind() {
                Kind::LEASE | Kind::ENDPOINTS | Kind::ENDPOINT_SLICE => {}
                kind if kind.name() == "Event" => self.see_warning(change, event.time, store),
                kind => {
                    let edit = Edit::of_change(event, change, start).map(numbered);
                    update = edit.clone().filter(|edit| edit.before.object().and(edit.after.object()).is_some());
                    if kind == Kind::POD {
                        let key = self.workload_of(change.object(), store);
                        self.by_label.touch(&key);
                        let workload = self.workloads.entry(key).or_default();
                        workload.see_pod(change, edit.as_ref(), event.time, start, self.tolerance);
                    } else if SERVING_WORKLOADS.contains(&kind) {
                        self.by_label.touch(change.key());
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
                    .for_each(|it| self.add(numbered(it)));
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
                edit.into_iter().filter(|edit| is_news && edit.is_deletion()).for_each(|edit| self.add(numbered(edit)));
            }
            _ => {}
        }
        update
    }

    fn add(&mut self, edit: Arc<Edit>) {
        let key = edit.key.clone();
        let is_deletion = edit.is_deletion();
        self.by_label.touch(&key);
        let edits = self.edits.entry(key.clone()).or_default();
        if edits.is_empty() {
            self.edited.entry(Scope::around(&key)).or_default().insert(key.clone());
        }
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
            let scope = Scope::around(key);
            if self.edited.get_mut(&scope).is_some_and(|keys| keys.swap_remove(key) && keys.is_empty()) {
                self.edited.swap_remove(&scope);
            }
            self.by_label.touch(key);
            self.edits.swap_remove(key);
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

    /// The workloads and relabelled pods beside `near` that `selector` may match or have matched, as far as is remembered.
    pub fn once_selected(&self, near: &Key, selector: &Selector, store: &Store) -> BTreeSet<Key> {
        let all = || {
            let tables = store.kinds().filter(|(_, kind, _)| SERVING_WORKLOADS.contains(kind));
            let servers = tables.flat_map(|(cluster, kind, _)| store.select(cluster, kind, Query::All));
            self.workloads.keys().chain(self.edits.keys()).chain(servers.map(Object::key)).cloned().collect()
        };
        self.by_label.find(near, selector.exact(), all, |key| self.pod_labels(key, store))
    }

    /// The labels of the pods that `key` has had, or would have made. A pod has those that it lost.
    fn pod_labels(&self, key: &Key, store: &Store) -> Vec<Labels> {
        let mut versions: Vec<&Object> = self.workload(key).into_iter().flat_map(Workload::pods).collect();
        if SERVING_WORKLOADS.contains(&key.kind()) {
            let sides = self.edits(key).iter().flat_map(|edit| [&edit.before, &edit.after]);
            versions.extend(sides.filter_map(Version::object).chain(store.get(key)));
        } else {
            versions.extend(self.edits(key).iter().filter_map(|edit| edit.relabelled_pod()));
        }
        let mut labels: Vec<Labels> = versions.into_iter().filter_map(kinds::pod_labels).collect();
        labels.dedup();
        labels
    }

    pub fn volume_failure(&self, key: &Key) -> Option<&Text> {
        self.volume_failures.get(key)
    }

    /// The edits of `key`, oldest first.
    pub fn edits(&self, key: &Key) -> &[Arc<Edit>] {
        self.edits.get(key).map_or(&[], Vec::as_slice)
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
        let cluster_wide = Scope::kind(near.cluster(), kind);
        let namespaced = Some(cluster_wide.clone().in_namespace(near.namespace())).filter(|it| *it != cluster_wide);
        namespaced.into_iter().chain([cluster_wide]).filter_map(|scope| self.edited.get(&scope)).flatten()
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
