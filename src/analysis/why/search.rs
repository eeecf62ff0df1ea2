//! Following causes from object to object.

use std::time::Duration;

use super::life::Life;
use super::near_misses::near_misses;
use super::{Basis, Explanation, Link};
use crate::analysis::health::{controller, is_ailing, pods_of, troubles};
use crate::analysis::narrate::{Step, Warning, ready_addresses};
use crate::analysis::writer::{Writer, by};
use crate::analysis::{counted, some_of};
use crate::engine::Want;
use crate::object::views::{Endpoints, Pod, SERVICE_NAME_LABEL, Service};
use crate::object::{Key, Kind, Labels, Map, Object, Selector, Span, Time, Typed};
use crate::store::{Query, Store};

/// Events of different kinds arrive out of order, so a cause may be seen a little after its effect.
const DISORDER: Duration = Duration::from_millis(300);

/// Owner references can form a cycle.
const MAX_LINKS: usize = 12;

const fn recorded(reason: &'static str) -> Option<Basis> {
    Some(Basis { r#type: "recorded", reason })
}

const fn inferred(reason: &'static str) -> Option<Basis> {
    Some(Basis { r#type: "inferred", reason })
}

pub(super) struct Search<'a> {
    pub lives: &'a Map<Key, Life>,
    pub store: &'a Store,
    pub found: Explanation,
}

impl<'a> Search<'a> {
    /// Returns whether the chain may go on.
    fn link(&mut self, key: &Key, message: String, time: Option<Time>, basis: Option<Basis>) -> bool {
        self.found.chain.push(Link { object: key.clone(), message, time, basis });
        self.found.chain.len() < MAX_LINKS
    }

    fn link_step(&mut self, step: &Step, basis: Option<Basis>) {
        let message = format!("{}{}", step.phrase().unwrap_or_else(|| "changed".into()), by(step.writer.as_ref()));
        self.link(step.change.key(), message, Some(step.time), basis);
    }

    pub fn state_of(&mut self, object: &'a Object, basis: Option<Basis>) {
        let (key, store) = (object.key(), self.store);
        let ailments: Vec<String> = troubles(object, store).into_iter().map(|trouble| trouble.detail).collect();
        let state = match key.kind() {
            Kind::ENDPOINTS => format!("has {}", counted(ready_addresses(object).len() as u64, "ready endpoint")),
            Kind::REPLICA_SET => {
                format!("is sized for {}", counted(object.tree()["spec"]["replicas"].as_u64().unwrap_or(1), "pod"))
            }
            Kind::SERVICE
                if ailments.is_empty()
                    && let Some(endpoints) = store.get(&key.namesake(Kind::ENDPOINTS)) =>
            {
                format!("has {}", counted(ready_addresses(endpoints).len() as u64, "ready endpoint"))
            }
            _ if ailments.is_empty() => "shows no trouble".into(),
            // The chain goes on to the pod that the detail would name.
            _ => some_of(ailments.iter().map(|detail| detail.split("; pod ").next().unwrap_or(detail)), 3),
        };
        if !self.link(key, state, None, basis) {
            return;
        }
        let service = match key.kind() {
            Kind::SERVICE | Kind::ENDPOINTS => store.get(&key.namesake(Kind::SERVICE)),
            Kind::ENDPOINT_SLICE => {
                object.labels().get(SERVICE_NAME_LABEL).and_then(|name| store.get(&key.sibling(Kind::SERVICE, name)))
            }
            _ => None,
        };
        if object.meta().is_terminating() {
            self.held_deletion(object);
        } else if let Some(service) = service.and_then(|service| service.typed().ok()) {
            self.backends_of(service);
        } else if let Some(pod) = object.typed::<Pod>().ok().filter(|_| key.kind() == Kind::POD) {
            self.readiness_of(pod);
        } else if let Some(pod) = pods_of(object, store).find(is_ailing) {
            self.state_of(pod.object(), recorded("owner reference"));
        } else if let Some(turn) = self.turn_of(key).filter(|_| !ailments.is_empty()) {
            self.link_step(&turn, recorded("its condition"));
        } else if key.kind() == Kind::REPLICA_SET {
            self.origin_of(key, recorded("its history"));
        } else {
            self.last_edit_of(key, Time::MAX, &|_| true, inferred("its last change"));
        }
    }

    fn backends_of(&mut self, service: Typed<'a, Service>) {
        let key = service.key();
        let Some(selector) = service.pod_selector() else {
            return self.last_edit_of(key, Time::MAX, &|_| true, inferred("it has no selector"));
        };
        let pods = self.store.select(key.cluster(), Kind::POD, Query::Matching(key.namespace(), selector));
        if let Some(pod) = pods.iter().filter_map(|pod| pod.typed().ok()).find(is_ailing) {
            return self.state_of(pod.object(), recorded("the selector matches it"));
        }
        let endpoints = self.store.get(&key.namesake(Kind::ENDPOINTS)).and_then(|it| it.view::<Endpoints>().ok());
        let addresses = endpoints.into_iter().flat_map(|it| &it.subsets).flat_map(|subset| &subset.addresses);
        let mut published = addresses.filter_map(|it| Some(key.sibling(Kind::POD, &it.target_ref.as_ref()?.name)));
        if let Some(gone) = published.find(|pod| self.store.knows(pod) && self.store.get(pod).is_none()) {
            self.link(&gone, "is gone".into(), None, recorded("the Endpoints still list it"));
            return;
        }
        if pods.is_empty() {
            self.found.notes.extend(near_misses(key, selector, self.store));
            // The pods may be missing because their workload is gone or has been scaled away.
            if let Some((owner, life)) =
                self.lives.iter().rfind(|(owner, life)| self.once_fed(owner, life, key, selector))
            {
                let basis = inferred("its pods matched the selector");
                return if life.deletion.is_some() {
                    self.deletion_of(owner, basis)
                } else {
                    self.last_edit_of(owner, Time::MAX, &|_| true, basis)
                };
            }
        }
        self.last_edit_of(
            key,
            Time::MAX,
            &|path| !pods.is_empty() || path.starts_with("spec.selector"),
            inferred("it last set what is selected"),
        );
    }

    /// Whether `owner` is a workload whose pods the Service would select, or a deleted one of its name.
    fn once_fed(&self, owner: &Key, life: &Life, service: &Key, selector: &Selector) -> bool {
        let template_labels = |workload: &Object| {
            serde_json::from_value::<Labels>(workload.tree()["spec"]["template"]["metadata"]["labels"].take())
        };
        matches!(owner.kind(), Kind::DEPLOYMENT | Kind::STATEFUL_SET | Kind::DAEMON_SET)
            && owner.namespace() == service.namespace()
            && match self.store.get(owner) {
                Some(workload) => template_labels(workload).is_ok_and(|labels| selector.matches(&labels)),
                None => life.deletion.is_some() && selector.exact().iter().any(|(_, value)| value == owner.name()),
            }
    }

    fn readiness_of(&mut self, pod: Typed<'a, Pod>) {
        let node = self.store.get(&pod.key().sibling(Kind::NODE, &pod.spec.node_name));
        let failed_node = node.filter(|node| !pod.is_ready() && !troubles(node, self.store).is_empty());
        match (failed_node, self.turn_of(pod.key()).filter(|_| !pod.is_ready())) {
            (Some(node), _) => self.state_of(node, inferred("the pod is on it")),
            (None, Some(turn)) => self.link_step(&turn, recorded("its condition")),
            // It has never been ready, or is fine. Either way it is as it was made.
            (None, None) => self.origin_of(pod.key(), recorded("its history")),
        }
    }

    fn held_deletion(&mut self, object: &'a Object) {
        let (key, store) = (object.key(), self.store);
        let query = if key.kind() == Kind::NAMESPACE { Query::InNamespace(key.name()) } else { Query::OwnedBy(object) };
        let kinds = store.kinds().filter(|(cluster, ..)| *cluster == key.cluster());
        let mut left = kinds.flat_map(|(cluster, kind, _)| store.select(cluster, kind, query));
        match left.find(|inner| inner.meta().is_terminating()) {
            Some(inner) => self.state_of(inner, recorded("it is still there")),
            None => self.deletion_of(key, recorded("its deletionTimestamp")),
        }
    }

    pub fn deletion_of(&mut self, key: &Key, basis: Option<Basis>) {
        let Some(deletion) = self.lives.get(key).and_then(|life| life.deletion.as_ref()) else { return };
        if !self.link(key, format!("was deleted{}", by(deletion.writer.as_ref())), Some(deletion.time), basis)
            || deletion.writer.as_ref().is_some_and(|writer| !writer.is_machinery())
        {
            return;
        }
        let went_before = |other: &&Key| {
            self.lives
                .get(*other)
                .and_then(|life| life.deletion.as_ref())
                .is_some_and(|its| its.time <= deletion.time + DISORDER)
        };
        let namespace = key.sibling(Kind::NAMESPACE, key.namespace());
        if let Some(container) = deletion.controller.iter().chain([&namespace]).find(went_before) {
            self.deletion_of(container, inferred("what it held goes with it"));
        } else if let Some(owner) = &deletion.controller {
            self.last_edit_of(owner, deletion.time, &|_| true, inferred("its controller's last change before"));
        }
    }

    /// The object's creation, and what made its controller create it.
    fn origin_of(&mut self, key: &Key, basis: Option<Basis>) {
        let Some(creation) = self.lives.get(key).and_then(|life| life.creation.as_ref()) else {
            let owner = self.store.get(key).and_then(|object| controller(object, self.store));
            if self.link(key, "was there before the trace began".into(), None, basis)
                && let Some(owner) = owner
            {
                self.origin_of(owner.key(), recorded("owner reference"));
            }
            return;
        };
        if !self.link(key, format!("was created{}", by(creation.writer.as_ref())), Some(creation.time), basis) {
            return;
        }
        match &creation.controller {
            // A ReplicaSet's template never changes, so its pods go back to its own creation.
            Some(owner) if owner.kind() == Kind::REPLICA_SET => self.origin_of(owner, recorded("owner reference")),
            Some(owner) => {
                let has_template = |life: &Life| {
                    life.edits.iter().any(|edit| edit.fields.iter().any(|field| is_template(&field.path)))
                };
                let goes_by_template =
                    key.kind() == Kind::REPLICA_SET || self.lives.get(owner).is_some_and(has_template);
                self.last_edit_of(
                    owner,
                    creation.time,
                    &|path| !goes_by_template || is_template(path),
                    inferred("its owner's last change before"),
                );
            }
            None => {}
        }
    }

    /// The last change up to `time` of a field that `matters`, or else the object's creation.
    fn last_edit_of(&mut self, key: &Key, time: Time, matters: &dyn Fn(&str) -> bool, basis: Option<Basis>) {
        let edits = self.lives.get(key).map_or(&[][..], |life| &life.edits);
        let Some(edit) = edits.iter().rfind(|edit| {
            edit.time <= time + DISORDER && edit.fields.iter().any(|it| it.is_intent() && matters(&it.path))
        }) else {
            return self.origin_of(key, basis);
        };
        self.link_step(edit, basis);
        let owner =
            edit.change.object().meta().controller().filter(|_| edit.writer.as_ref().is_none_or(Writer::is_machinery));
        if let Some(owner) = owner.filter(|_| self.found.chain.len() < MAX_LINKS) {
            self.last_edit_of(&owner.key(key), edit.time, &|_| true, inferred("its owner's last change before"));
        }
    }

    fn turn_of(&self, key: &Key) -> Option<Step> {
        self.lives.get(key)?.turn.as_deref().map(|(event, change)| Step::new(event, change))
    }

    pub fn add_notes(&mut self, subject: &Key, wants: &[Want], now: Time) {
        let chain = &self.found.chain;
        let is_in_chain = |key: &Key| chain.iter().any(|link| link.object == *key);
        let owned_in_chain = |key: &Key| {
            self.store
                .get(key)
                .and_then(|object| controller(object, self.store))
                .is_some_and(|owner| is_in_chain(owner.key()))
        };
        for want in wants.iter().filter(|want| {
            is_in_chain(&want.key)
                || want.writes.iter().any(|write| is_in_chain(write.key()))
                || owned_in_chain(&want.key)
        }) {
            let waited = Span(now.since(want.since));
            let (reconciler, write) = (want.reconciler, &want.writes[0]);
            self.found
                .notes
                .push(format!("`{reconciler}` has had cause for {waited} to {write}, which has not happened"));
        }

        let warnings = self
            .store
            .objects()
            .filter_map(Warning::of)
            .filter(|(_, about)| is_in_chain(about) || owned_in_chain(about));
        let latest: Map<_, _> = warnings.map(|(warning, about)| ((about, &warning.reason), &warning.message)).collect();
        self.found.notes.extend(
            latest
                .iter()
                .take(5)
                .map(|((about, reason), message)| format!("{about} got the warning {reason}: {message}")),
        );

        let edits = self.lives.get(subject).map_or(&[][..], |life| &life.edits);
        let unmentioned = edits.iter().filter(|edit| !chain.iter().any(|link| link.time == Some(edit.time)));
        let recent: Vec<_> = unmentioned.rev().take(5).filter_map(|edit| Some((edit, edit.phrase()?))).collect();
        for (edit, phrase) in recent.into_iter().rev() {
            self.found.notes.push(format!("at {} it {phrase}{}", edit.time.format("%T"), by(edit.writer.as_ref())));
        }
    }
}

fn is_template(path: &str) -> bool {
    path.starts_with("spec.template")
}
