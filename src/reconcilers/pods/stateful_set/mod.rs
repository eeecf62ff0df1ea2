//! `stateful-set`: keeps one pod, with its claims, for each ordinal of a StatefulSet.

mod events;
mod identity;
mod steps;
mod storage;

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;

use super::FAMILY;
use super::claim::{claim, queue_claimants};
use super::history::{History, Revision, Versioned, claim_revisions, history_limit, template_of};
use crate::api::{Outcome, Write};
use crate::engine::{ApiEvent, Context, Output, Plan, Queue, Reconciler, Spec, Unknown, View};
use crate::object::views::{
    CONTROLLER_REVISIONS, PODS, Phase, Pod, REVISION_LABEL, STATEFUL_SETS, StatefulSet, StatefulSetStatus,
};
use crate::object::{Key, Kind, Object, Set, Time, Typed, seconds};
use crate::reconcilers::features::{Feature, Features};
use crate::reconcilers::marks::{is_controlled_by, is_work_of};
use crate::store::Change;

const KIND: [Kind; 1] = [Kind::STATEFUL_SET];
const HASH_LABEL: &str = "controller.kubernetes.io/hash";

/// A StatefulSet and its pods.
struct Members<'a> {
    set: Typed<'a, StatefulSet>,
    /// By their ordinal.
    pods: BTreeMap<usize, Typed<'a, Pod>>,
    /// What a rollout starts from, and the pods below a partition keep.
    current: Version<'a>,
    /// The set's template.
    update: Version<'a>,
    features: Features,
    now: Time,
}

/// A template and the name of its revision.
#[derive(Clone, Copy)]
struct Version<'a> {
    name: &'a str,
    template: &'a Value,
}

#[derive(Clone)]
pub(super) struct StatefulSetController;

impl Reconciler for StatefulSetController {
    fn spec(&self) -> Spec {
        Spec::new("stateful-set")
            .family(FAMILY)
            .keeps_pods_apart()
            .records_as("statefulset-controller")
            .marked_by(|object| is_work_of(Kind::STATEFUL_SET, object))
            .reads(STATEFUL_SETS)
            .reads_optional(CONTROLLER_REVISIONS)
            .reads_optional(Kind::PERSISTENT_VOLUME_CLAIM)
            .owns(Output::objects(PODS, |pod| is_controlled_by(pod, &KIND)))
            .owns(CONTROLLER_REVISIONS)
            .owns(Output::fields(STATEFUL_SETS, &["/status"]))
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        let object = change.object();
        match object.kind() {
            Kind::STATEFUL_SET => queue.add(object.key().clone()),
            Kind::POD if !change.alters(counted_state) => {}
            Kind::POD => {
                queue_claimants(change, &KIND, view, queue);
                // The pod of someone else may have been holding a member's name.
                if change.after().is_none() {
                    identity::set_named_in(object.key(), view).into_iter().for_each(|set| nudge(set, queue));
                }
            }
            // The real controller watches neither revisions nor claims.
            Kind::CONTROLLER_REVISION => {
                let controller = object.meta().controller().map(|owner| owner.key(object.key()));
                controller.into_iter().filter(|key| KIND.contains(&key.kind())).for_each(|set| nudge(set, queue));
            }
            // It makes a pod right after its claims, though.
            _ if change.before().is_none() => queue.extend(storage::sets_named_in(object.key(), view)),
            _ => storage::sets_named_in(object.key(), view).for_each(|set| nudge(set, queue)),
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        // On an old view it would stop a second pod before the first is back, or roll out an old template.
        cx.caught_up([Kind::STATEFUL_SET, Kind::POD, Kind::CONTROLLER_REVISION, Kind::PERSISTENT_VOLUME_CLAIM])?;
        let Some(set) = cx.get(STATEFUL_SETS, key)?.filter(|set| !set.spec.selector.is_empty()) else {
            return Ok(Plan::none());
        };
        let ordinal = |pod: &Object| identity::ordinal_in(key.name(), pod.name());
        let pods = claim(set.object(), &set.spec.selector, Kind::POD, |pod| ordinal(pod).is_some(), cx)?;
        let revisions = claim_revisions(set.object(), &set.spec.selector, cx)?;
        if !pods.writes.is_empty() || !revisions.writes.is_empty() {
            return Ok(Plan::none().and(revisions.writes).and(pods.writes));
        }

        let history = versioned(set).history(revisions.owned, cx)?;
        let update = Version { name: &history.name, template: &set.spec.template };
        let pods = pods.owned.into_iter().filter_map(|pod| Some((ordinal(pod)?, pod)));
        let members = Members {
            set,
            pods: pods.map(|(ordinal, pod)| Ok((ordinal, pod.typed()?))).collect::<Result<_, Unknown>>()?,
            current: current_version(set, &history, cx).unwrap_or(update),
            update,
            features: Features::of(cx),
            now: cx.now(),
        };

        let status = members.status(history.collision_count);
        let status = (status != set.status).then(|| Write::set_status(set.object(), status));
        if set.meta().is_terminating() {
            return Ok(Plan::none().and(status));
        }
        let step = members.next_step(cx)?;
        // The status goes before the pods, because a refused pod drops the writes after it.
        let plan = Plan::none()
            .and(history.write.clone())
            .and(status.filter(|_| step.writes.is_empty() || !members.features.may_lack(Feature::StatusDespiteErrors)))
            .and(step.writes)
            .and(members.prune(&history))
            .again_at(members.available_from().filter(|time| *time > cx.now()).min())
            // The real controller looks again `minReadySeconds` after its last pass.
            .within(members.min_ready());
        Ok(step.obstacle.into_iter().fold(plan, Plan::report))
    }

    fn event_for(&self, key: &Key, write: &Write, outcome: &Outcome, view: &View<'_>) -> Option<ApiEvent> {
        events::written(view.peek(key)?, write, outcome)
    }
}

/// Has a driver look at the set, and a shadow only see whether what it wanted is done.
fn nudge(set: Key, queue: &mut Queue<'_>) {
    queue.add_if_driving(set.clone());
    queue.recheck(set);
}

/// The parts of a pod that its set counts or selects by.
fn counted_state(pod: &Object) -> impl PartialEq {
    let state = pod.view::<Pod>().ok().map(|pod| (pod.status.phase, pod.is_ready(), pod.ready_since()));
    (state, pod.meta().is_terminating(), pod.labels(), pod.meta().controller())
}

fn versioned(set: Typed<'_, StatefulSet>) -> Versioned<'_> {
    let StatefulSet { spec, status } = set.view();
    Versioned {
        set: set.object(),
        template: &spec.template,
        observed_generation: status.observed_generation,
        collision_count: status.collision_count,
        hash_label: HASH_LABEL,
        last_hash: status.update_revision.strip_prefix(set.name()).and_then(|rest| rest.strip_prefix('-')),
    }
}

/// The older revision that the status calls current.
fn current_version<'a>(set: Typed<'a, StatefulSet>, history: &History<'a>, view: &View<'_>) -> Option<Version<'a>> {
    let name = set.view().status.current_revision.as_str();
    let template = match history.older.iter().find(|revision| revision.name() == name) {
        Some(revision) => template_of(revision.view()),
        None if !view.is_recorded(CONTROLLER_REVISIONS) && !name.is_empty() => &set.view().spec.template,
        None => return None,
    };
    Some(Version { name, template })
}

fn revision_of(pod: Typed<'_, Pod>) -> &str {
    pod.labels().get(REVISION_LABEL).unwrap_or_default()
}

fn is_running_and_ready(pod: &Pod) -> bool {
    pod.status.phase == Phase::Running && pod.is_ready()
}

impl Members<'_> {
    fn min_ready(&self) -> Duration {
        seconds(self.set.spec.min_ready_seconds)
    }

    /// When each ready pod is available.
    fn available_from(&self) -> impl Iterator<Item = Time> {
        self.pods
            .values()
            .filter(|pod| is_running_and_ready(pod))
            .filter_map(|pod| pod.available_from(self.min_ready()))
    }

    fn status(&self, collision_count: usize) -> StatefulSetStatus {
        let staying = || self.pods.values().filter(|pod| !pod.meta().is_terminating());
        let count = |version: Version<'_>| staying().filter(|pod| revision_of(**pod) == version.name).count();
        let ready = self.pods.values().filter(|pod| is_running_and_ready(pod)).count();
        let is_rolled_out = self.set.spec.update_strategy.is_rolling()
            && [self.pods.len(), ready, count(self.update)] == [self.set.replicas(); 3];
        let current = if is_rolled_out { self.update } else { self.current };
        let is_uncounted = self.set.status.available_replicas == 0 && self.features.may_lack(Feature::AvailableMembers);
        StatefulSetStatus {
            observed_generation: self.set.meta().generation,
            replicas: self.pods.len(),
            ready_replicas: ready,
            available_replicas: self.available_from().filter(|time| *time <= self.now && !is_uncounted).count(),
            current_replicas: count(current),
            updated_replicas: count(self.update),
            current_revision: current.name.into(),
            update_revision: self.update.name.into(),
            collision_count,
            conditions: self.set.status.conditions.clone(),
        }
    }

    /// The revisions that are in use do not count towards the limit.
    fn prune(&self, history: &History<'_>) -> Vec<Write> {
        let used: Set<&str> = self.pods.values().copied().map(revision_of).chain([self.current.name]).collect();
        let in_use = |revision: Revision<'_>| used.contains(revision.name());
        let spared = history.older.iter().filter(|revision| in_use(**revision)).count();
        history.prune(history_limit(self.set.spec.revision_history_limit).saturating_add(spared), in_use).collect()
    }
}
