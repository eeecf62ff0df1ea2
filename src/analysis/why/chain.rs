//! Choosing what to explain of an object, and laying its diagnosis out as a chain.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Duration;

use super::{Explanation, Link};
use crate::analysis::causes::{self, Basis, Diagnosis, Evidence, Outcome, Search, inferred, recorded};
use crate::analysis::narrate::ready_addresses;
use crate::analysis::past::Edit;
use crate::analysis::problems::severity;
use crate::analysis::symptoms::{Symptom, Symptoms};
use crate::analysis::{Clock, counted};
use crate::kinds;
use crate::object::views::SERVICE_NAME_LABEL;
use crate::object::{Key, Kind, Object, Time};

/// A StatefulSet makes a pod's successor only when that is gone, which takes its grace period.
const REPLACEMENT_DELAY: Duration = Duration::from_secs(60);

/// The fields by which a person stops a workload, and the word for that.
const SWITCHES: [(&str, &str); 2] = [("paused", "is paused"), ("suspend", "is suspended")];

pub(super) struct Inquiry<'a> {
    pub key: &'a Key,
    pub symptoms: &'a Symptoms,
    pub search: Search<'a>,
    pub clock: &'a Clock,
}

impl Inquiry<'_> {
    /// Explains what is wrong now or, if nothing is, what last was.
    pub fn explain(&self, mut symptoms: Vec<Symptom>, deletion: Option<&Arc<Edit>>) -> Explanation {
        let (store, now) = (self.search.store, self.search.now);
        let object = store.get(self.key);
        if let Some(deletion) = deletion.filter(|_| object.is_none()) {
            let mut explanation = self.lay_out(Vec::new(), &self.search.blaming(deletion, recorded("")));
            explanation.chain[0].basis = None;
            return explanation;
        }
        let sufferer = self.service().unwrap_or_else(|| self.key.clone());
        symptoms.retain(|it| it.spell.key == sufferer || it.others_affected.contains(&sufferer));
        symptoms.retain(|it| !it.diagnosis.is_harmless());
        symptoms.extend(self.symptoms.current(&sufferer, now, store));
        let last_end = symptoms.iter().map(|it| it.spell.until.unwrap_or(Time::MAX)).max().unwrap_or_default();
        let last_start =
            symptoms.iter().filter(|it| it.spell.until.unwrap_or(Time::MAX) == last_end).map(|it| it.spell.from).min();
        let is_of_last_spell =
            |it: &&Symptom| if last_end == Time::MAX { it.spell.until.is_none() } else { it.spell.until >= last_start };
        let rank = |it: &&Symptom| {
            (
                it.diagnosis.outcome,
                it.spell.key == sufferer,
                !it.spell.is_of_pod(),
                Reverse(severity(it)),
                Reverse(it.spell.from),
            )
        };
        let switched_off = object.and_then(|object| self.switched_off(object));
        match symptoms.iter().filter(is_of_last_spell).max_by_key(rank) {
            Some(symptom)
                if switched_off.is_none() || (symptom.spell.until.is_none() && !symptom.diagnosis.is_harmless()) =>
            {
                self.of_symptom(symptom)
            }
            _ => switched_off.unwrap_or_else(|| self.of_healthy(object)),
        }
    }

    /// The Service that the subject is, or is the Endpoints or a slice of.
    pub fn service(&self) -> Option<Key> {
        match self.key.kind() {
            Kind::SERVICE | Kind::ENDPOINTS => Some(self.key.namesake(Kind::SERVICE)),
            Kind::ENDPOINT_SLICE => Some(
                self.key.sibling(Kind::SERVICE, self.search.store.get(self.key)?.labels().get(SERVICE_NAME_LABEL)?),
            ),
            _ => None,
        }
    }

    fn of_symptom(&self, Symptom { spell, diagnosis, .. }: &Symptom) -> Explanation {
        let state = self.search.state_of(spell);
        let mut links = Vec::new();
        match spell.until {
            Some(until) => {
                let period = self.clock.period(spell.from, Some(until));
                links.push(self.first_link(format!("{}; its last trouble was {period}", self.state())));
                links.push(link(&state, Some(recorded("as it was at its worst")), None));
            }
            None if spell.key == *self.key => links.push(link(&state, None, None)),
            None => {
                links.extend([self.first_link(self.state()), link(&state, Some(recorded("it depends on it")), None)])
            }
        }
        if !diagnosis.is_harmless() {
            return self.lay_out(links, diagnosis);
        }
        // Nobody is to blame, but the reader still wants to know where the pod that is starting came from.
        let last = diagnosis.chain.last().map_or(&spell.key, |link| link.fact.object());
        let origin =
            self.search.store.get(last).filter(|it| it.kind() == Kind::POD).and_then(|pod| self.origin_of(pod));
        let chain = [diagnosis.chain.clone(), origin.map(|origin| origin.chain).unwrap_or_default()].concat();
        let mut explanation = self.lay_out(links, &Diagnosis { chain, ..diagnosis.clone() });
        explanation.notes.insert(0, "so far this is the ordinary course of a start, a rollout or a drain".into());
        explanation
    }

    fn of_healthy(&self, object: Option<&Object>) -> Explanation {
        let links = vec![self.first_link(self.state())];
        match object.and_then(|object| self.origin_of(object)) {
            Some(origin) => self.lay_out(links, &Diagnosis { outcome: Outcome::Harmless, ..origin }),
            None => Explanation { chain: links, notes: Vec::new() },
        }
    }

    /// What made a controller create `object`: the loss of the pod that it replaces, or an edit of its workload.
    fn origin_of(&self, object: &Object) -> Option<Diagnosis> {
        let Search { past, store, .. } = &self.search;
        object.meta().controller()?;
        if object.kind() != Kind::POD {
            let creation = past.edits(object.key()).iter().rfind(|edit| edit.is_creation())?;
            return Some(self.search.blaming(creation, recorded("its history")));
        }
        let (created, edit) = (object.meta().created?, self.search.origin_of(object));
        let deletions = past.workload(&past.workload_of(object, store))?.deletions.iter();
        let is_its_predecessor = |it: &&Arc<Edit>| {
            let is_of_same_owner = it.object().is_some_and(|old| old.meta().controller() == object.meta().controller());
            is_of_same_owner
                && it.time < created + Duration::from_secs(1)
                && created.since(it.time) < REPLACEMENT_DELAY
                && edit.is_none_or(|edit| edit.time < it.time)
        };
        let replaced = deletions.filter(is_its_predecessor).max_by_key(|it| (it.key == *object.key(), it.time));
        let replaced = replaced.map(|deletion| self.search.blaming(deletion, inferred("this pod replaces it")));
        replaced.or_else(|| {
            Some(self.search.blaming(edit?, inferred("the last change of its workload before it was made")))
        })
    }

    /// Who paused or suspended `object`, if somebody has.
    fn switched_off(&self, object: &Object) -> Option<Explanation> {
        let (field, state) =
            SWITCHES.into_iter().find(|(field, _)| object.value_at(&format!("/spec/{field}")) == Some(true.into()))?;
        let switches = |edit: &&Arc<Edit>| edit.changes(&format!("spec.{field}")) || edit.is_creation();
        let links = vec![self.first_link(state.into())];
        Some(match self.search.past.edits_before(self.key, self.search.now).find(switches) {
            Some(edit) => self.lay_out(links, &self.search.blaming(edit, recorded("its history"))),
            None => Explanation { chain: links, notes: vec!["it was so before the trace began".into()] },
        })
    }

    fn first_link(&self, message: String) -> Link {
        Link { object: self.key.clone(), message, time: None, basis: None, role: None }
    }

    /// The subject's state, where it has no trouble of its own.
    fn state(&self) -> String {
        let store = self.search.store;
        let endpoints = self.service().and_then(|service| store.get(&service.namesake(Kind::ENDPOINTS)));
        match (store.get(self.key).filter(|_| store.knows(self.key)), endpoints) {
            (None, _) => "is not checked: the trace does not show its state".into(),
            (_, Some(endpoints)) => {
                format!("has {}", counted(ready_addresses(endpoints).len() as u64, "ready endpoint"))
            }
            (Some(object), _) if kinds::troubles(object, store).is_some() => "shows no trouble of its own".into(),
            (Some(_), _) => format!("is not checked: there is no rule for the health of {}", self.key.kind().plural()),
        }
    }

    /// Adds `diagnosis` to `chain`. Triggers come after the states that they brought about, and before any edit.
    fn lay_out(&self, mut chain: Vec<Link>, diagnosis: &Diagnosis) -> Explanation {
        let is_repeated = |it: &&causes::Link| {
            matches!(it.fact, Evidence::State { .. })
                && chain.last().is_some_and(|last| {
                    (&last.object, &last.message) == (it.fact.object(), &link(&it.fact, None, None).message)
                })
        };
        let rest: Vec<&causes::Link> = diagnosis.chain.iter().filter(|it| !is_repeated(it)).collect();
        let states = rest.iter().take_while(|it| matches!(it.fact, Evidence::State { .. })).count();
        let states = states.min(rest.len().saturating_sub(diagnosis.is_explained().into()));
        let plain = |it: &&causes::Link| link(&it.fact, Some(it.basis), None);
        chain.extend(rest[..states].iter().map(plain));
        let trigger = |edit: &Arc<Edit>| {
            link(&Evidence::Edit(edit.clone()), Some(inferred("it only brought the fault out")), Some("trigger"))
        };
        chain.extend(diagnosis.triggers.iter().map(trigger));
        chain.extend(rest[states..].iter().map(plain));
        if let Some((last, cause)) = chain.last_mut().zip(diagnosis.cause()) {
            (last.role, last.time) = (Some("cause"), Some(cause.fact.time()));
        }

        let mut notes = Vec::new();
        if diagnosis.outcome == Outcome::Unexplained {
            notes.push("no cause was found".into());
        }
        let doubt = if diagnosis.is_explained() {
            "this was a part of the same act"
        } else {
            "this may be the cause, but the trace does not decide"
        };
        notes.extend(
            diagnosis.suspects.iter().map(|it| format!("{doubt}: at {} {}", self.clock.show(it.time), it.sentence())),
        );
        notes.extend(diagnosis.gaps.iter().cloned());
        Explanation { chain, notes }
    }
}

fn link(fact: &Evidence, basis: Option<Basis>, role: Option<&'static str>) -> Link {
    let (message, time) = match fact {
        Evidence::State { detail, .. } => (detail.clone(), None),
        Evidence::Edit(edit) => (edit.phrase(), Some(edit.time)),
    };
    Link { object: fact.object().clone(), message, time, basis, role }
}
