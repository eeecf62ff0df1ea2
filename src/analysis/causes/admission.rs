//! Depending through admission: on what lets the API server accept a write.

use serde::Deserialize;
use serde_json::Value;

use super::pods::Failure;
use super::suspects::{Suspects, Weight};
use super::{Diagnosis, Search};
use crate::analysis::fields::FieldChange;
use crate::analysis::spells::Spell;
use crate::kinds::Sign;
use crate::object::quantity::Quantity;
use crate::object::tree::Tree;
use crate::object::{Key, Kind, Object, Selector, Time};

const ENFORCED_LEVEL: &str = "pod-security.kubernetes.io/enforce";

impl Search<'_> {
    /// Why a workload's pods were refused with `message` from `time` on.
    pub(super) fn of_refusal(&self, failure: &Failure<'_>, message: &str, time: Time) -> Diagnosis {
        if let Some(found) = self.through_webhook(failure.workload, message, time) {
            return self.with_triggers(found, failure, time);
        }
        let mut suspects = self.suspects_for(failure, time, message);
        self.suspect_admission(&mut suspects, failure.workload);
        self.suspect_template(&mut suspects, failure);
        self.suspect_names(&mut suspects, failure);
        if message.contains("exceeded quota") {
            self.suspect_scale_up(&mut suspects, failure.workload);
        }
        // A webhook that is down and a controller without permissions are nothing that a workload's author did.
        if !message.contains("failed calling webhook") && !message.contains(" cannot ") && !message.is_empty() {
            self.suspect_creation(&mut suspects, failure);
        }
        self.with_triggers(suspects.conclude(), failure, time)
    }

    /// Suspects the edits of what the refusal of a write to `refused` names.
    pub(super) fn suspect_admission(&self, suspects: &mut Suspects<'_>, refused: &Key) {
        let message = suspects.message;
        let namespace = refused.sibling(Kind::NAMESPACE, refused.namespace());
        if let Some(name) = between(message, "exceeded quota: ", ",") {
            let fits = |quota: &Object| has_room(quota, message);
            suspects.needs(&refused.sibling(Kind::RESOURCE_QUOTA, name), &["spec"], "the refusal names it", |it| {
                it.passes(Some(true), fits)
            });
        } else if let Some(name) = between(message, "failed quota: ", ":") {
            suspects.reads(
                &refused.sibling(Kind::RESOURCE_QUOTA, name),
                &["spec"],
                Weight::Certain,
                "the refusal names it",
            );
        }
        if [" per Container", " per Pod", "failed quota", "must be less than or equal to"]
            .iter()
            .any(|it| message.contains(it))
        {
            for range in self.past.edited(Kind::LIMIT_RANGE, refused) {
                suspects.reads(range, &["spec"], Weight::Certain, "it limits the pod's resources");
            }
        }
        if let Some(level) = between(message, "violates PodSecurity \"", ":") {
            let is_laxer = |it: &Object| it.labels().get(ENFORCED_LEVEL) != Some(level);
            let label = format!("metadata.labels.{ENFORCED_LEVEL}");
            suspects.needs(&namespace, &[label], "the refusal names its level", |it| it.passes(None, is_laxer));
        }
        if message.contains("being terminated") {
            suspects.needs(&namespace, &[""; 0], "the refusal names it", |version| Some(version.exists()));
        }
        for (configuration, webhook) in self.webhooks_named_in(message, refused, suspects.until) {
            let weight = if message.contains("failed calling") { Weight::Certain } else { Weight::Possible };
            let field = format!("webhooks[{}]", webhook.text("/name"));
            suspects.reads(configuration.key(), &[field], weight, "the refusal names its webhook");
            self.suspect_selection(suspects, &namespace, &webhook["namespaceSelector"]);
        }
        if let Some(policy) = between(message, "ValidatingAdmissionPolicy '", "'") {
            let binding = refused.sibling(
                Kind::VALIDATING_ADMISSION_POLICY_BINDING,
                between(message, "with binding '", "'").unwrap_or_default(),
            );
            for key in [&refused.sibling(Kind::VALIDATING_ADMISSION_POLICY, policy), &binding] {
                suspects.reads(key, &["spec"], Weight::Possible, "the refusal names it");
            }
            let binding =
                self.past.at(&binding, suspects.until, self.store).object().map(Object::tree).unwrap_or_default();
            self.suspect_selection(suspects, &namespace, binding.at("/spec/matchResources/namespaceSelector"));
            self.suspect_parameters(suspects, refused, policy, binding.at("/spec/paramRef"));
        }
        if message.contains("denied") && !self.shows_rule(message, refused, suspects.until) {
            suspects.hide(
                "the trace does not show the webhook or policy that denied the request, nor whether it has changed"
                    .into(),
            );
        }
        self.suspect_rbac(suspects, refused);
    }

    /// `message`, and the expressions of any policy that it names, which tell what fields that looks at.
    pub(super) fn with_policy(&self, message: &str, refused: &Key) -> String {
        let policy = between(message, "ValidatingAdmissionPolicy '", "'")
            .map(|it| refused.sibling(Kind::VALIDATING_ADMISSION_POLICY, it));
        let spec = policy.and_then(|key| self.past.latest(&key, self.store)?.value_at("/spec")).unwrap_or_default();
        let expressions =
            ["/variables", "/validations"].iter().flat_map(|list| spec.items(list)).map(|it| it.text("/expression"));
        [message].into_iter().chain(expressions).collect::<Vec<_>>().join(" ")
    }

    /// Whether the trace shows the webhook, or the policy and its binding, that `message` names.
    fn shows_rule(&self, message: &str, refused: &Key, time: Time) -> bool {
        let shows = |kind, start| {
            between(message, start, "'")
                .is_some_and(|name| self.past.at(&refused.sibling(kind, name), time, self.store).object().is_some())
        };
        !self.webhooks_named_in(message, refused, time).is_empty()
            || shows(Kind::VALIDATING_ADMISSION_POLICY_BINDING, "with binding '")
    }

    /// Suspects the label that brought `namespace` under a webhook or policy.
    fn suspect_selection(&self, suspects: &mut Suspects<'_>, namespace: &Key, selector: &Value) {
        if let Some(selector) = Selector::deserialize(selector).ok().filter(|selector| !selector.is_empty()) {
            let is_spared = |it: &Object| !selector.matches(it.labels());
            suspects.needs(namespace, &["metadata.labels"], "the rule selects it by that label", |it| {
                it.passes(None, is_spared)
            });
        }
    }

    fn suspect_parameters(&self, suspects: &mut Suspects<'_>, refused: &Key, policy: &str, reference: &Value) {
        let policy = self.past.latest(&refused.sibling(Kind::VALIDATING_ADMISSION_POLICY, policy), self.store);
        if let Some(kind) =
            policy.and_then(|it| it.value_at("/spec/paramKind")).filter(|_| reference["name"].is_string())
        {
            let namespace = reference["namespace"].as_str().unwrap_or(refused.namespace());
            let kind = Kind::of(kind.text("/apiVersion"), kind.text("/kind"));
            let parameters = Key::new(refused.cluster(), kind, namespace, reference.text("/name"));
            suspects.reads(&parameters, &["data", "spec"], Weight::Possible, "it has the policy's parameters");
        }
    }

    /// The diagnosis of a webhook that could not be called because its backend is down.
    fn through_webhook(&self, refused: &Key, message: &str, time: Time) -> Option<Diagnosis> {
        let (configuration, _) =
            self.webhooks_named_in(message, refused, time).pop().filter(|_| message.contains("failed calling"))?;
        // One that was down for long and did no harm has been made to matter by some later edit.
        let spells = self.spells_of(configuration.key(), &[Sign::NoBackend], time, Some(time));
        let is_edited_since = |spell: &&Spell| {
            self.past
                .edits_before(configuration.key(), time)
                .any(|it| it.time > spell.from + self.tolerance && it.changes("webhooks"))
        };
        self.through(spells.into_iter().filter(|it| !is_edited_since(it)), "the refusal names its webhook")
            .filter(Diagnosis::is_explained)
    }

    /// The webhook that `message` names, and its configuration.
    fn webhooks_named_in(&self, message: &str, refused: &Key, time: Time) -> Vec<(Object, Value)> {
        let Some(name) = between(message, "webhook \"", "\"") else { return Vec::new() };
        let kinds = [Kind::MUTATING_WEBHOOK_CONFIGURATION, Kind::VALIDATING_WEBHOOK_CONFIGURATION];
        let with_webhook = |configuration: Object| {
            let webhook = configuration.tree().items("/webhooks").iter().find(|it| it["name"] == name)?.clone();
            Some((configuration, webhook))
        };
        kinds
            .into_iter()
            .flat_map(|kind| self.past.all_at(kind, refused, time, self.store))
            .filter_map(with_webhook)
            .collect()
    }

    /// Suspects the last time that `workload` asked for more pods.
    pub(super) fn suspect_scale_up(&self, suspects: &mut Suspects<'_>, workload: &Key) {
        let is_scale_up = |field: &FieldChange| field.from.as_i64() < field.to.as_i64();
        let last = self.past.edits_before(workload, suspects.until).find(|edit| edit.changes("spec.replicas"));
        let is_recent = |time: Time| time > suspects.since || suspects.until.since(time) < self.tolerance;
        if let Some(edit) = last.filter(|it| is_recent(it.time) && it.field("spec.replicas").is_some_and(is_scale_up)) {
            suspects.add(edit, Weight::Trigger, "it asked for more than there was room for");
        }
    }
}

/// The text of `message` from `start` up to `end`, or up to its own end.
pub(crate) fn between<'a>(message: &'a str, start: &str, end: &str) -> Option<&'a str> {
    message.split_once(start)?.1.split(end).next()
}

/// Whether `quota` has room for what a refusal says was requested and used.
fn has_room(quota: &Object, message: &str) -> bool {
    let amount = |value: &Value| Quantity::deserialize(value).map_or(0, |quantity| quantity.0);
    let amounts =
        |label| between(message, label, ", ").unwrap_or_default().split(',').filter_map(|it| it.split_once('='));
    let hard = quota.value_at("/spec/hard").unwrap_or_default();
    amounts("requested: ").all(|(resource, requested)| {
        let used = amounts("used: ").find(|(name, _)| *name == resource).map_or(0, |(_, used)| amount(&used.into()));
        hard[resource].is_null() || amount(&hard[resource]) >= used + amount(&requested.into())
    })
}
