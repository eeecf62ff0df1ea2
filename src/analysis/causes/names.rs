//! Depending through a name: on a ConfigMap, Secret, claim, class or Service.

use super::pods::{Failure, is_initializing};
use super::suspects::{Suspects, Weight};
use super::{Diagnosis, Outcome, Search};
use crate::analysis::past::Version;
use crate::analysis::spells::Spell;
use crate::kinds::{self, Reference, Sign, Usage};
use crate::object::tree::Tree;
use crate::object::{Key, Kind, Object, Time};

const DEFAULT_CLASS: &str = "storageclass.kubernetes.io/is-default-class";

impl Search<'_> {
    /// Suspects the edits of what the pod names.
    pub(super) fn suspect_names(&self, suspects: &mut Suspects<'_>, failure: &Failure<'_>) {
        let message = suspects.message;
        let spec = self.pod_spec(failure, suspects.until);
        let known = failure.good.map(|good| kinds::of(Kind::POD).references(&good.pod));
        for reference in kinds::pod_references(failure.workload, &spec) {
            let (name, kind) = (reference.target.name(), reference.target.kind());
            let is_named = message.split(|it: char| " \"/:".contains(it)).any(|word| word == name);
            let is_needed = match (reference.usage, failure.sign) {
                (Usage::Environment, Sign::CannotConfigure) | (Usage::Admission, Sign::Refused) => is_named,
                (Usage::Volume, Sign::Starting) => !reference.is_optional,
                (Usage::Volume, Sign::Unschedulable) => is_named && kind == Kind::PERSISTENT_VOLUME_CLAIM,
                (Usage::ImagePull, Sign::CannotPull) => !message.contains("not found"),
                _ => false,
            };
            let is_running = matches!(
                failure.sign,
                Sign::Restarting
                    | Sign::CrashLoop
                    | Sign::Unready
                    | Sign::PodFailed
                    | Sign::JobFailed
                    | Sign::Overrunning
            ) || (failure.sign == Sign::Starting && failure.pod.is_some_and(is_initializing));
            let is_read = matches!(reference.usage, Usage::Environment | Usage::Volume)
                && matches!(kind, Kind::CONFIG_MAP | Kind::SECRET);
            // What the good pods did without is the template's doing, whenever it went missing.
            let is_new = known.as_ref().is_some_and(|known| !known.contains(&reference));
            // A container that keeps running keeps the environment that it started with.
            let is_same_run =
                failure.sign == Sign::Unready && failure.good.map(|it| it.pod.key()) == failure.pod.map(Object::key);
            if (is_new && is_read) || (is_same_run && reference.usage == Usage::Environment) {
                continue;
            }
            if (is_running && is_read) || (is_needed && reference.usage == Usage::ImagePull) {
                suspects.reads(&reference.target, &data_of(&reference), Weight::Possible, "the pod reads it");
            }
            if let Some(claim) = self
                .past
                .latest(&reference.target, self.store)
                .filter(|_| kind == Kind::PERSISTENT_VOLUME_CLAIM && message.contains("to bind"))
            {
                self.suspect_volumes(suspects, claim);
            }
            if is_needed {
                let is_missing = message.contains("not found") || reference.part.is_none();
                suspects.needs(&reference.target, &data_of(&reference), "the pod needs it", |version| match version {
                    Version::Unknown if is_missing => Some(true),
                    _ => version.passes(Some(false), |target| reference.is_met_by(target)),
                });
            }
        }
    }

    /// Whether something that `pod` must mount is known to be missing at `time`.
    pub(super) fn lacks_volume(&self, pod: &Object, time: Time) -> bool {
        let is_unmet = |it: &Reference| {
            self.past.at(&it.target, time, self.store).passes(Some(false), |found| it.is_met_by(found)) == Some(false)
        };
        kinds::of(Kind::POD)
            .references(pod)
            .iter()
            .filter(|it| it.usage == Usage::Volume && !it.is_optional)
            .any(is_unmet)
    }

    /// The diagnosis of a claim that `pod` waits for.
    pub(super) fn unbound_claim(&self, pod: &Object, spell: &Spell) -> Option<Diagnosis> {
        let message = &spell.trouble.message;
        if spell.sign() != Sign::Unschedulable
            || !(message.contains("unbound")
                || message.contains("to bind")
                || message.contains("bound to non-existent"))
        {
            return None;
        }
        let references = kinds::of(Kind::POD).references(pod);
        let claims = references.iter().filter(|it| it.target.kind() == Kind::PERSISTENT_VOLUME_CLAIM);
        self.through(
            claims.flat_map(|it| self.spells_of(&it.target, &[Sign::Unbound], spell.from, spell.until)),
            "the pod mounts it",
        )
    }

    pub(super) fn of_claim(&self, spell: &Spell) -> Diagnosis {
        let Some(claim) = &spell.object else { return Diagnosis::of(Outcome::Unexplained) };
        let mut suspects = Suspects::new(self, Time::EPOCH, spell.from, &spell.trouble.detail);
        let references = kinds::of(claim.kind()).references(claim);
        for reference in &references {
            suspects.needs(&reference.target, &[""; 0], "the claim names it", |version| Some(version.exists()));
        }
        for class in self.past.edited(Kind::STORAGE_CLASS, &spell.key).filter(|_| references.is_empty()) {
            let is_default =
                |class: &Object| class.annotations().is_ok_and(|all| all.get(DEFAULT_CLASS) == Some("true"));
            let field = format!("metadata.annotations.{DEFAULT_CLASS}");
            suspects.needs(class, &[field], "it was the default class", |it| it.passes(Some(false), is_default));
        }
        self.suspect_volumes(&mut suspects, claim);
        if spell.has_recovered && !suspects.any(Weight::Certain) {
            return Diagnosis::of(Outcome::Harmless);
        }
        // With a class that exists, the fault may as well be the provisioner's.
        let lacks_class = references
            .iter()
            .all(|it| !self.past.at(&it.target, spell.from, self.store).exists() || self.is_static(&it.target));
        self.suspect_own_creation(&mut suspects, &spell.key, lacks_class);
        suspects.conclude()
    }

    /// Suspects the loss of a volume that was free for `claim`.
    fn suspect_volumes(&self, suspects: &mut Suspects<'_>, claim: &Object) {
        let class = |object: &Object| object.value_at("/spec/storageClassName").unwrap_or("".into());
        let is_free = |volume: &Object| class(volume) == class(claim) && volume.value_at("/spec/claimRef").is_none();
        for volume in self.past.edited(Kind::PERSISTENT_VOLUME, claim.key()) {
            let is_shown = |version: &Version| Some(version.object().is_some_and(is_free));
            suspects.needs(volume, &["spec.storageClassName"], "the claim could have had it", is_shown);
        }
    }

    fn is_static(&self, class: &Key) -> bool {
        self.past
            .latest(class, self.store)
            .is_some_and(|it| it.tree().text("/provisioner").ends_with("/no-provisioner"))
    }

    /// Why an Ingress, route or webhook has no backend.
    pub(super) fn of_front(&self, spell: &Spell) -> Diagnosis {
        let Some(front) = &spell.object else { return Diagnosis::of(Outcome::Unexplained) };
        let backends = |front: &Object| kinds::of(front.kind()).references(front);
        let Some(backend) = backends(front).into_iter().find(|it| it.target.path() == spell.trouble.message) else {
            return Diagnosis::of(Outcome::Unexplained);
        };
        let outages = self.spells_of(&backend.target, &[Sign::NoEndpoints], spell.from, spell.until);
        let is_new_to_it = outages.first().is_none_or(|outage| outage.from + self.tolerance < spell.from);
        let through_service = self.through(outages, "it is the backend");
        let mut suspects = Suspects::new(self, self.created(&spell.key, spell.from), spell.from, "");
        let is_sound = |it: &Reference| {
            self.past.at(&it.target, spell.from, self.store).passes(Some(false), |found| it.is_met_by(found))
        };
        let broken: Vec<Reference> = backends(front)
            .into_iter()
            .filter(|it| it.target == backend.target && is_sound(it) != Some(true))
            .collect();
        for needed in &broken {
            suspects.needs(&needed.target, &["spec.ports"], "it is the backend", |version| match version {
                Version::Unknown => None,
                _ => version.passes(Some(false), |service| needed.is_met_by(service)),
            });
        }
        if is_new_to_it || !broken.is_empty() {
            let culprit = broken.first().unwrap_or(&backend);
            let did_without = |version: &Version| version.passes(None, |front| !backends(front).contains(culprit));
            suspects.needs(&spell.key, &["spec", "webhooks"], "it names the backend", did_without);
        }
        match through_service {
            Some(found) if !suspects.any(Weight::Certain) && (!is_new_to_it || !found.is_explained()) => found,
            _ if spell.has_recovered
                && !suspects.any(Weight::Possible)
                && front.kind().group() != "admissionregistration.k8s.io" =>
            {
                Diagnosis::of(Outcome::Harmless)
            }
            _ => {
                self.suspect_own_creation(&mut suspects, &spell.key, true);
                suspects.conclude()
            }
        }
    }

    /// When the object `key` of that `time` was created, or the earliest time if that was before the trace.
    pub(super) fn created(&self, key: &Key, time: Time) -> Time {
        self.past.creation_of(key, time).map_or(Time::EPOCH, |edit| edit.time)
    }

    /// Suspects the creation of `key`, if `may_be_wrong` and it has had the trouble from then on.
    pub(super) fn suspect_own_creation(&self, suspects: &mut Suspects<'_>, key: &Key, may_be_wrong: bool) {
        let creation = self.past.creation_of(key, suspects.until);
        if let Some(creation) = creation.filter(|it| may_be_wrong && suspects.until.since(it.time) < self.tolerance) {
            suspects.add(creation, Weight::Trigger, "it has never worked");
        }
    }
}

/// The fields of a ConfigMap or Secret that `reference` reads.
fn data_of(reference: &Reference) -> [String; 3] {
    ["data", "binaryData", "stringData"]
        .map(|map| reference.part.as_ref().map_or(map.into(), |key| format!("{map}.{key}")))
}
