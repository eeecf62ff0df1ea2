//! What depends on what, gathered while the trace is verified.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;

use crate::engine::Observer;
use crate::kinds::{self, Reference};
use crate::object::tree::Tree;
use crate::object::views::{Pod, SERVICE_NAME_LABEL};
use crate::object::{Key, Kind, Labels, Map, Object, Selector, Set, Text, Time};
use crate::store::{Change, Store};
use crate::trace::{Event, Fact, Origin};

/// Amounts by resource name, in thousandths.
pub(super) type Amounts = BTreeMap<Text, i128>;

/// Every object that a trace has shown, with what it depended on at any time.
#[derive(Clone, Default)]
pub(crate) struct Survey {
    pub(super) members: Map<Key, Member>,
    /// The member that stands for each pod.
    pub(super) pods: Map<Key, Key>,
    /// The resources for lack of which a pod had to wait or to go.
    pub(super) scarce: Set<Text>,
    /// The keys that pods read of each ConfigMap and Secret.
    pub(super) keys_read: Map<Key, Set<Text>>,
}

/// One object, together with the pods that it controls or the endpoints that it has.
#[derive(Clone, Default)]
pub(super) struct Member {
    pub needs: Set<Key>,
    /// The objects that it needs and that need it, as an owner and its dependents do.
    pub tied_to: Set<Key>,
    pub selectors: Vec<Selector>,
    /// The labels of its pods, by their text.
    pub pod_labels: Map<String, Labels>,
    /// The resources that its pods request.
    pub resources: Set<Text>,
    /// Whether a change to any node can bear on it, and not only to those that its pods were on.
    pub wants_any_node: bool,
    /// By the pod's uid.
    pub stays: Map<Text, Stay>,
}

/// The room that one pod took on a node.
#[derive(Clone)]
pub(super) struct Stay {
    pub node: Key,
    pub requests: Arc<Amounts>,
    pub from: Time,
    pub until: Time,
}

/// The key of the [`Member`] that stands for `object`.
pub(super) fn member_of(object: &Object) -> Key {
    let key = object.key();
    let other = match key.kind() {
        Kind::POD => object.meta().controller().filter(|owner| owner.kind != "Node").map(|owner| owner.key(key)),
        Kind::ENDPOINTS => Some(key.namesake(Kind::SERVICE)),
        Kind::ENDPOINT_SLICE => object.labels().get(SERVICE_NAME_LABEL).map(|name| key.sibling(Kind::SERVICE, name)),
        _ => None,
    };
    other.unwrap_or_else(|| key.clone())
}

/// Whether objects of `kind` only tell that something is alive, or has happened.
pub(super) fn only_reports(kind: Kind) -> bool {
    kind == Kind::LEASE || kind.name() == "Event"
}

impl Observer for Survey {
    fn event(&mut self, event: &Event, changes: &[Change], _store: &Store) {
        let Some(key) = event.fact.key().filter(|key| !only_reports(key.kind()) && event.origin == Origin::Recorded)
        else {
            return;
        };
        for change in changes {
            if key.kind() == Kind::POD {
                self.see_pod(change, event.time);
            } else if change.object().meta().generation == 0 || change.alters(|it| it.meta().generation) {
                self.see(change.object());
            } else if change.alters(|it| &it.meta().owners) {
                self.see_owners(change.object());
            }
        }
        if changes.is_empty() && !matches!(key.kind(), Kind::POD | Kind::ENDPOINTS | Kind::ENDPOINT_SLICE) {
            self.members.entry(key.clone()).or_default();
            let account =
                event.writer.as_ref().and_then(|it| it.strip_prefix("system:serviceaccount:")?.split_once(':'));
            if let (Fact::Refused { code: 403, .. }, Some((namespace, name))) = (&event.fact, account) {
                let account = Key::new(key.cluster(), Kind::SERVICE_ACCOUNT, namespace, name);
                self.members.entry(account).or_default().needs.insert(key.clone());
            }
        }
    }
}

impl Survey {
    /// Takes note of one version of an object.
    pub(super) fn see(&mut self, object: &Object) {
        let (key, description) = (object.key(), kinds::of(object.kind()));
        if matches!(key.kind(), Kind::ENDPOINTS | Kind::ENDPOINT_SLICE) {
            return;
        }
        self.see_owners(object);
        self.see_references(key, description.references(object));
        if let Some(template) = object.value_at(description.pod_template()).filter(|it| it["spec"].is_object()) {
            self.see_references(key, kinds::pod_references(key, &template["spec"]));
            let member = &mut self.members[key];
            member.add_pod_labels(&Labels::deserialize(template.at("/metadata/labels")).unwrap_or_default());
            member.wants_any_node |= key.kind() == Kind::DAEMON_SET;
        }
        let member = &mut self.members[key];
        let spec = || object.value_at("/spec").unwrap_or_default();
        match key.kind() {
            Kind::SERVICE | Kind::POD_DISRUPTION_BUDGET => {
                let selector = Selector::deserialize(&spec()["selector"]).ok();
                member.selectors.extend(selector.filter(|it| !it.is_empty() || key.kind() != Kind::SERVICE));
            }
            Kind::HORIZONTAL_POD_AUTOSCALER => drop(member.tied_to.insert(scale_target(object))),
            Kind::PERSISTENT_VOLUME => {
                let spec = spec();
                let [namespace, name] = ["/claimRef/namespace", "/claimRef/name"].map(|path| spec.text(path));
                if name.is_empty() {
                    // Any claim of its class may take it.
                    let class = key.sibling(Kind::STORAGE_CLASS, spec.text("/storageClassName"));
                    member.needs.insert(class);
                } else {
                    member.tied_to.insert(Key::new(key.cluster(), Kind::PERSISTENT_VOLUME_CLAIM, namespace, name));
                }
            }
            Kind::VALIDATING_ADMISSION_POLICY_BINDING => {
                let spec = spec();
                let [namespace, name] = ["/paramRef/namespace", "/paramRef/name"].map(|path| spec.text(path));
                let parameters = Key::new(key.cluster(), Kind::CONFIG_MAP, namespace, name);
                member.needs.extend((!namespace.is_empty()).then_some(parameters));
            }
            _ => {}
        }
    }

    fn see_owners(&mut self, object: &Object) {
        let owners = object.meta().owners.iter().map(|owner| owner.key(object.key()));
        let member = self.members.entry(object.key().clone()).or_default();
        member.tied_to.extend(owners.filter(|owner| owner.kind() != Kind::NODE));
    }

    fn see_references(&mut self, user: &Key, references: Vec<Reference>) {
        for Reference { target, part, .. } in references {
            if matches!(target.kind(), Kind::CONFIG_MAP | Kind::SECRET) {
                self.keys_read.entry(target.clone()).or_default().extend(part);
            }
            // A claim that is deleted is held by the pods that use it.
            let member = &mut self.members[user];
            let is_claim = target.kind() == Kind::PERSISTENT_VOLUME_CLAIM;
            if is_claim { &mut member.tied_to } else { &mut member.needs }.insert(target);
        }
    }

    fn see_pod(&mut self, change: &Change, now: Time) {
        let (object, key) = (change.object(), member_of(change.object()));
        let Ok(pod) = object.view::<Pod>() else { return };
        if change.after().is_some() && change.alters(|it| (it.labels(), &it.meta().owners)) {
            let earlier = self.pods.insert(object.key().clone(), key.clone()).filter(|earlier| *earlier != key);
            let member = self.members.entry(key.clone()).or_default();
            // The pods of a ReplicaSet or a Job all name the same objects.
            let is_like_others = !member.resources.is_empty() && matches!(key.kind(), Kind::REPLICA_SET | Kind::JOB);
            member.tied_to.extend(earlier);
            member.add_pod_labels(object.labels());
            if !is_like_others {
                member.resources.extend(pod.requests().into_keys());
                self.see_references(&key, kinds::of(Kind::POD).references(object));
            }
        }
        let member = self.members.entry(key).or_default();
        let conditions = &pod.status.conditions;
        if let Some(unplaced) = conditions.get("PodScheduled").filter(|it| !it.holds()) {
            member.wants_any_node = true;
            let is_short = |resource: &&Text| unplaced.message.contains(&format!("Insufficient {resource}"));
            self.scarce.extend(member.resources.iter().filter(is_short).cloned());
        }
        if conditions.get("DisruptionTarget").is_some_and(|it| it.reason.starts_with("Preemption")) {
            self.scarce.extend(member.resources.iter().filter(|resource| *resource != "pods").cloned());
        }
        if !pod.spec.node_name.is_empty() {
            member.see_stay(object, pod, now, change.after().is_none() || pod.is_finished());
        }
    }
}

impl Member {
    fn add_pod_labels(&mut self, labels: &Labels) {
        if self.pod_labels.last().is_none_or(|(_, last)| last != labels) {
            self.pod_labels.insert(labels.to_string(), labels.clone());
        }
    }

    fn see_stay(&mut self, object: &Object, pod: &Pod, now: Time, is_over: bool) {
        let uid = &object.meta().uid;
        if !self.stays.contains_key(uid) {
            let (node, requests) = (object.key().sibling(Kind::NODE, &pod.spec.node_name), pod.requests());
            let same = self.stays.last().map(|(_, last)| &last.requests).filter(|last| ***last == requests);
            let requests = same.cloned().unwrap_or_else(|| requests.into());
            self.needs.insert(node.clone());
            self.stays.insert(uid.clone(), Stay { node, requests, from: now, until: Time::MAX });
        }
        if is_over {
            self.stays[uid].until = self.stays[uid].until.min(now);
        }
    }
}

/// What a HorizontalPodAutoscaler scales.
pub(super) fn scale_target(autoscaler: &Object) -> Key {
    let target = autoscaler.value_at("/spec/scaleTargetRef").unwrap_or_default();
    autoscaler.key().sibling(Kind::of(target.text("/apiVersion"), target.text("/kind")), target.text("/name"))
}
