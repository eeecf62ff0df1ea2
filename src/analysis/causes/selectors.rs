//! Depending through a selector: a Service, NetworkPolicy or disruption budget and their pods.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Deserialize;

use super::suspects::{Suspects, Weight};
use super::{Diagnosis, Outcome, Search, inferred, template};
use crate::analysis::past::{DISORDER, Edit, SERVING_WORKLOADS, Version};
use crate::analysis::spells::Spell;
use crate::kinds::{self, Sign};
use crate::object::views::{Budget, Pod, PodSpec, Service};
use crate::object::{Key, Kind, Labels, Object, Selector, Set, Shared, Time};
use crate::store::Query;

/// The labels and spec of a pod, or of those that a workload makes.
struct PodShape {
    /// Until when there were such pods, or were to be.
    until: Time,
    labels: Labels,
    pod: Pod,
}

#[derive(Deserialize)]
struct MakesPods {
    spec: MakesPodsSpec,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MakesPodsSpec {
    replicas: Option<i64>,
    template: Option<Template>,
    job_template: Option<Box<MakesPods>>,
}

#[derive(Deserialize)]
struct Template {
    metadata: TemplateMetadata,
    #[serde(default)]
    spec: Shared<PodSpec>,
}

#[derive(Deserialize)]
struct TemplateMetadata {
    labels: Labels,
}

impl PodShape {
    fn of(object: &Object) -> Option<Self> {
        let shape = |labels: &Labels, spec: &Shared<PodSpec>, until| {
            Some(Self { until, labels: labels.clone(), pod: Pod { spec: spec.share(), ..Pod::default() } })
        };
        if object.kind() == Kind::POD {
            return shape(object.labels(), &object.view::<Pod>().ok()?.spec, Time::MAX);
        }
        let spec = &object.view::<MakesPods>().ok()?.spec;
        let template = spec.job_template.as_ref().map_or(spec, |job| &job.spec).template.as_ref()?;
        shape(&template.metadata.labels, &template.spec, if spec.replicas == Some(0) { Time::EPOCH } else { Time::MAX })
    }

    /// Whether `service` leads to such pods, as far as is needed to be rid of `sign`.
    fn serves(&self, service: &Object, sign: Sign) -> bool {
        let Ok(service) = service.typed::<Service>() else { return false };
        let mut ports = service.view().spec.ports.iter();
        self.is_selected_by(service.object())
            && match sign {
                Sign::UndeclaredPort => ports.all(|port| kinds::declares(&self.pod, port) != Some(false)),
                _ => ports.len() == 0 || ports.any(|port| self.pod.target_of(port).is_some()),
            }
    }

    fn is_selected_by(&self, service: &Object) -> bool {
        service.typed::<Service>().ok().and_then(|it| it.pod_selector()).is_some_and(|it| it.matches(&self.labels))
    }
}

impl Search<'_> {
    pub(super) fn of_service(&self, spell: &Spell) -> Diagnosis {
        let Some(service) = &spell.object else { return Diagnosis::of(Outcome::Unexplained) };
        let sign = spell.sign();
        let shapes = self.pod_shapes_for(service, spell.from);
        let backers: Set<&Key> =
            shapes.iter().filter(|(_, shape)| shape.is_selected_by(service)).map(|(key, _)| key).collect();

        // Endpoints follow a Service's own edit at once.
        let mut suspects = Suspects::new(self, spell.from - self.tolerance, spell.from, "");
        let is_fed_at =
            |service: &Object, time: Time| shapes.iter().any(|(_, it)| it.until >= time && it.serves(service, sign));
        let is_fed = |service: &Object| is_fed_at(service, spell.from - DISORDER * 4);
        let leads_somewhere = |version: &Version| version.passes(None, is_fed);
        suspects.needs(&spell.key, &["spec.selector", "spec.ports"], "no pod answers to it", leads_somewhere);
        // A workload's edit reaches them only as its pods are replaced.
        let chose_pods = |edit: &&Arc<Edit>| edit.is_creation() || edit.changes("spec.selector");
        suspects.since =
            self.past.edits_before(&spell.key, spell.from).find(chose_pods).map_or(Time::EPOCH, |it| it.time);
        // While another workload is there to serve, one that stopped long ago is not missed.
        if is_fed_at(service, Time::MAX) && sign != Sign::UndeclaredPort {
            suspects.since = suspects.since.max(spell.from - self.tolerance);
        }
        for backer in &backers {
            let template = template::path_in(backer);
            let fields = ["metadata.labels", "spec.containers[*].ports"]
                .map(|it| format!("{template}.{it}").trim_start_matches('.').to_owned());
            let supplies =
                |it: &Object| PodShape::of(it).is_some_and(|it| it.until == Time::MAX && it.serves(service, sign));
            let fields = [&fields[..], &["spec.replicas".into()]].concat();
            suspects.needs(backer, &fields, "the Service selected its pods", |it| it.passes(Some(false), supplies));
        }
        if suspects.any(Weight::Certain) || sign == Sign::UndeclaredPort {
            return suspects.conclude();
        }

        // Pods that it could not have used, and those that never worked beside some that did, are not why it is down.
        let has_worked =
            |backer: &Key| self.past.workload(backer).is_some_and(|it| it.last_good_pod(spell.from).is_some());
        let is_first_start = !backers.iter().any(|backer| has_worked(backer));
        let matters = |backer: &&&Key| is_fed(service) && (is_first_start || has_worked(backer));
        let through_pods =
            backers.iter().filter(matters).filter_map(|it| self.of_pods(it, None, spell.from, spell.until));
        // It served for as long as any of them did, so the last to fail took it down, unless that was changed only afterwards.
        let rank = |found: &Diagnosis| {
            let is_in_time = found.guilty_edit().is_none_or(|edit| edit.time <= spell.from + DISORDER);
            (found.outcome, is_in_time, found.chain.first().map(|link| link.fact.time()))
        };
        match through_pods.rev().max_by_key(rank) {
            Some(found) if !found.is_harmless() => found,
            starting => {
                self.suspect_own_creation(&mut suspects, &spell.key, !is_fed(service) && !spell.has_recovered);
                let is_new = self
                    .past
                    .edits_before(&spell.key, spell.from)
                    .any(|it| it.is_creation() && spell.from.since(it.time) < self.tolerance);
                let harmless = (is_new && spell.has_recovered).then(|| Diagnosis::of(Outcome::Harmless));
                self.of_last_pod(&backers, spell).or(starting).or(harmless).unwrap_or_else(|| suspects.conclude())
            }
        }
    }

    /// What took the last ready pod from a Service. A rollout that then completes is no problem.
    fn of_last_pod(&self, backers: &Set<&Key>, spell: &Spell) -> Option<Diagnosis> {
        let deletions = backers.iter().filter_map(|backer| self.past.workload(backer)).flat_map(|it| &it.deletions);
        let is_near = |time: Time| time <= spell.from + DISORDER && spell.from.since(time) < self.tolerance;
        let last = deletions.filter(|deletion| is_near(deletion.time)).max_by_key(|deletion| deletion.revision)?;
        let found = self.blaming(last, inferred("it was the last ready pod"));
        let is_rollout =
            found.guilty_edit().is_some_and(|it| it.key.kind() != Kind::POD && it.changes(&template::path_in(&it.key)));
        Some(if is_rollout { Diagnosis { outcome: Outcome::Harmless, ..found } } else { found })
    }

    /// The pods that there were or could have been at `time`, by workload. Those that no version of `service`
    /// selects may be left out.
    fn pod_shapes_for(&self, service: &Object, time: Time) -> Vec<(Key, PodShape)> {
        let key = service.key();
        let sides = self.past.edits(key).iter().flat_map(|edit| [&edit.before, &edit.after]);
        let versions = sides.filter_map(Version::object).chain([service]);
        let mut selectors: Vec<&Selector> =
            versions.filter_map(|it| it.typed::<Service>().ok()?.pod_selector()).collect();
        selectors.dedup();
        let once_selected: BTreeSet<Key> =
            selectors.iter().flat_map(|selector| self.past.once_selected(key, selector, self.store)).collect();

        let shape = |workload: &Key, object: &Object| Some((workload.clone(), PodShape::of(object)?));
        let former = |workload: &Key, pod: Option<&Object>, until: Time| {
            Some((workload.clone(), PodShape { until, ..PodShape::of(pod?)? }))
        };
        let mut shapes = Vec::new();
        for key in &once_selected {
            let deletions = self.past.workload(key).into_iter().flat_map(|workload| &workload.deletions);
            shapes.extend(deletions.filter_map(|deletion| former(key, deletion.object(), deletion.time)));
            shapes.extend(self.past.edits_before(key, time).filter_map(|it| former(key, it.relabelled_pod(), it.time)));
            if SERVING_WORKLOADS.contains(&key.kind()) {
                shapes.extend(self.past.at(key, time, self.store).object().and_then(|workload| shape(key, workload)));
            }
        }
        // One pod stands for the others of its controller.
        let mut controllers = Set::default();
        let select = |selector| self.store.select(key.cluster(), Kind::POD, Query::Matching(key.namespace(), selector));
        let mut pods: Vec<&Object> = selectors.into_iter().flat_map(select).collect();
        pods.retain(|pod| !pod.meta().is_terminating() && pod.meta().created <= Some(time + self.tolerance));
        pods.retain(|pod| pod.meta().controller().is_none_or(|owner| controllers.insert(owner.uid.clone())));
        shapes.extend(pods.into_iter().filter_map(|pod| shape(&self.past.workload_of(pod, self.store), pod)));
        shapes
    }

    pub(super) fn of_isolation(&self, spell: &Spell) -> Diagnosis {
        let Some(service) = spell.object.as_ref().and_then(|it| it.typed::<Service>().ok()) else {
            return Diagnosis::of(Outcome::Unexplained);
        };
        let mut suspects = Suspects::new(self, self.created(&spell.key, spell.from), spell.from, &spell.trouble.detail);
        let Some(selector) = service.pod_selector() else { return suspects.conclude() };
        let workloads = self.past.once_selected(&spell.key, selector, self.store);
        let good_pods =
            workloads.iter().filter_map(|key| self.past.workload(key)?.last_good_pod(spell.until.unwrap_or(self.now)));
        for good in good_pods.filter(|good| selector.matches(good.pod.labels())) {
            let Ok(pod) = good.pod.typed::<Pod>() else { continue };
            let policies = self.policies_around(&good.pod);
            let then = |key: &&Key| self.past.at(key, spell.from, self.store).object().cloned();
            let versions: Vec<Object> = policies.iter().filter_map(then).collect();
            for key in policies {
                suspects.needs(key, &["spec"], "it selects the Service's pods", |version| {
                    let others = versions.iter().filter(|policy| policy.key() != key);
                    let all: Vec<&Object> = others.chain(version.object()).collect();
                    (!matches!(version, Version::Unknown)).then(|| kinds::let_in(&all, &service, pod))
                });
            }
            // Pods that have just arrived came under a policy that was there before.
            if let Some(origin) =
                self.origin_of(&good.pod).filter(|_| spell.from.since(good.started) < self.tolerance * 4)
            {
                suspects.add(origin, Weight::Trigger, "no policy lets anything reach its pods");
            }
        }
        suspects.conclude()
    }

    /// The NetworkPolicies that isolate `pod`, or may have.
    fn policies_around<'p>(&'p self, pod: &'p Object) -> Set<&'p Key> {
        let may_isolate =
            |version: &Version| version.passes(Some(false), |it| kinds::isolates(it, pod.labels())) != Some(false);
        let was_about_it =
            |key: &&Key| self.past.edits(key).iter().any(|it| may_isolate(&it.before) || may_isolate(&it.after));
        let present = self.store.select(pod.key().cluster(), Kind::NETWORK_POLICY, Query::Selecting(pod));
        let edited = self.past.edited(Kind::NETWORK_POLICY, pod.key()).filter(was_about_it);
        edited.chain(present.into_iter().map(Object::key)).collect()
    }

    /// Why a budget does not let a pod go. The drain that asks is only the trigger.
    pub(super) fn of_eviction(&self, spell: &Spell) -> Diagnosis {
        let workload = &spell.workload;
        let mut suspects = Suspects::new(self, Time::EPOCH, spell.from, &spell.trouble.detail);
        let size = |workload: &Object| workload.value_at("/spec/replicas").and_then(|it| it.as_i64()).unwrap_or(1);
        let version = self.past.at(workload, spell.from, self.store);
        let labels = version.object().and_then(PodShape::of).map(|shape| shape.labels).unwrap_or_default();
        let replicas = version.object().map_or(1, size);
        let budgets = self.past.all_at(Kind::POD_DISRUPTION_BUDGET, workload, spell.from, self.store);
        let budgets: Vec<&Object> = budgets.iter().filter(|budget| selects(budget, &labels)).collect();
        for budget in &budgets {
            // The API server evicts no pod that two budgets select.
            let allows = |it: &Object| !selects(it, &labels) || (budgets.len() == 1 && spares_one(it, replicas));
            suspects.needs(budget.key(), &["spec"], "it allows no disruption", |it| it.passes(Some(true), allows));
            let is_enough = |it: &Version| it.passes(None, |workload| spares_one(budget, size(workload)));
            suspects.needs(workload, &["spec.replicas"], "the budget needs all the pods that are left", is_enough);
        }
        let is_too_tight = budgets.len() != 1 || !spares_one(budgets[0], replicas);
        if is_too_tight && !suspects.any(Weight::Possible) {
            let gap = if budgets.is_empty() {
                "the trace does not show the budget"
            } else {
                "the budget has spared no pod since before the trace began"
            };
            suspects.hide(gap.into());
        }
        let mut found = match self.of_pods(workload, None, spell.from, spell.until) {
            _ if is_too_tight => suspects.conclude(),
            Some(found) => found,
            None => Diagnosis::of(if spell.has_recovered { Outcome::Harmless } else { Outcome::Unexplained }),
        };
        let cordon = self.past.edits_before(&spell.key, spell.from).find(|edit| edit.changes("spec.unschedulable"));
        let cause = found.cause().map(|link| link.fact.time());
        found.triggers = cordon.filter(|cordon| Some(cordon.time) != cause).into_iter().cloned().collect();
        found
    }
}

fn selects(budget: &Object, labels: &Labels) -> bool {
    budget.typed::<Budget>().is_ok_and(|budget| budget.selects(labels))
}

/// Whether `budget` lets one of so many healthy pods go.
fn spares_one(budget: &Object, replicas: i64) -> bool {
    budget.view::<Budget>().ok().and_then(|it| it.spec.desired_healthy(replicas)).is_none_or(|least| least < replicas)
}
