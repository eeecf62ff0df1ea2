//! `replica-set`: keeps the number of pods of a ReplicaSet or ReplicationController.

use super::claim::{claim, queue_claimants};
use super::template::pod_from;
use super::{FAMILY, events, victims};
use crate::api::{Action, Outcome, Write};
use crate::engine::{ApiEvent, Context, Output, Plan, Queue, Reconciler, Spec, Unknown, View};
use crate::object::views::{Condition, DEPLOYMENTS, PODS, Pod, ReplicaSet, ReplicaSetStatus};
use crate::object::{Key, Kind, Map, Object, Time, Typed, seconds};
use crate::reconcilers::marks::{controller_manager, is_controlled_by};
use crate::store::Change;

const KINDS: [Kind; 2] = [Kind::REPLICA_SET, Kind::REPLICATION_CONTROLLER];

/// The most pods that one pass creates or deletes.
const BURST: usize = 500;

const FAILURE: &str = "ReplicaFailure";

#[derive(Clone, Default)]
pub(super) struct ReplicaSetController {
    /// For each set that has written a pod, why its last write failed, if it did.
    failures: Map<Key, Option<Condition>>,
}

impl Reconciler for ReplicaSetController {
    fn spec(&self) -> Spec {
        controller_manager("replica-set", FAMILY)
            .keeps_namespaces_apart()
            .records_as("replicaset-controller")
            .reads_any(KINDS)
            .reads_optional(DEPLOYMENTS)
            .owns(Output::objects(PODS, |pod| is_controlled_by(pod, &KINDS)))
            .owns(Output::fields(Kind::REPLICA_SET, &["/status"]))
            .owns(Output::fields(Kind::REPLICATION_CONTROLLER, &["/status"]))
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        match change.key().kind() {
            Kind::DEPLOYMENT => {}
            Kind::POD if !change.alters(counted_state) => {}
            Kind::POD => queue_claimants(change, &KINDS, view, queue),
            _ => {
                // A later set of this name must not inherit this one's failure.
                if change.after().is_none() {
                    self.failures.swap_remove(change.key());
                }
                queue.add(change.key().clone());
            }
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        // Counting before the view shows its own last writes would create or delete pods twice.
        cx.caught_up([Kind::POD, key.kind()])?;
        let Some(set) = cx.object(key)?.map(Object::typed::<ReplicaSet>).transpose()? else { return Ok(Plan::none()) };
        if set.spec.selector.is_empty() {
            return Ok(Plan::none());
        }
        // A pod that cannot be read is claimed, so that the error shows below.
        let is_active = |pod: &Object| pod.typed::<Pod>().map_or(true, Typed::is_active);
        let claim = claim(set.object(), &set.spec.selector, Kind::POD, is_active, cx)?;
        if !claim.writes.is_empty() {
            return Ok(Plan::none().and(claim.writes));
        }
        let pods = claim.owned.into_iter().map(Object::typed).collect::<Result<Vec<_>, _>>()?;

        // The status goes first, because a refused pod drops the writes after it.
        let status = status(set, &pods, self.failures.get(key), cx.now());
        let plan = Plan::none()
            .and((status != set.status).then(|| Write::set_status(set.object(), status)))
            .again_at(available_from(set, &pods).filter(|time| *time > cx.now()).min())
            // The real controller looks again `minReadySeconds` after its last pass.
            .within(seconds(set.spec.min_ready_seconds));
        Ok(if set.meta().is_terminating() { plan } else { plan.and(scale(set, pods, cx)) })
    }

    fn written(&mut self, key: &Key, write: &Write, outcome: &Outcome, now: Time) {
        let reason = match write.action() {
            Action::Generate(_) => "FailedCreate",
            Action::Delete(_) => "FailedDelete",
            _ => return,
        };
        let refusal = outcome.as_ref().err().filter(|refusal| !refusal.namespace_terminating);
        let failure = refusal.map(|refusal| Condition::new(FAILURE, true, now).because(reason, &refusal.message));
        self.failures.insert(key.clone(), failure);
    }

    fn event_for(&self, key: &Key, write: &Write, outcome: &Outcome, view: &View<'_>) -> Option<ApiEvent> {
        events::pod_written(view.peek(key)?, write, outcome)
    }
}

/// The parts of a pod that its set counts or selects by.
fn counted_state(pod: &Object) -> impl PartialEq {
    let state = pod.typed::<Pod>().ok().map(|pod| (pod.is_active(), pod.is_ready(), pod.ready_since()));
    (state, pod.labels(), pod.meta().controller())
}

fn available_from<'a>(set: Typed<'_, ReplicaSet>, pods: &'a [Typed<'_, Pod>]) -> impl Iterator<Item = Time> + 'a {
    let min_ready = seconds(set.spec.min_ready_seconds);
    pods.iter().filter_map(move |pod| pod.available_from(min_ready))
}

fn status(
    set: Typed<'_, ReplicaSet>,
    pods: &[Typed<'_, Pod>],
    last_write: Option<&Option<Condition>>,
    now: Time,
) -> ReplicaSetStatus {
    let replicas = pods.len() as i64;
    if set.object().reports_only_replicas() {
        return ReplicaSetStatus { replicas, ..set.status.clone() };
    }
    let template_labels = set.spec.template.labels();
    let mut conditions = set.status.conditions.clone();
    match last_write {
        _ if replicas == set.replicas() || set.meta().is_terminating() => conditions.remove(FAILURE),
        Some(Some(failure)) if conditions.get(FAILURE).is_none() => conditions.set(failure.clone()),
        Some(None) => conditions.remove(FAILURE),
        // With no write of its own to go by, the condition that is there is the best guess.
        _ => {}
    }
    ReplicaSetStatus {
        observed_generation: set.meta().generation,
        replicas,
        fully_labeled_replicas: pods.iter().filter(|pod| pod.labels().includes(template_labels)).count() as i64,
        ready_replicas: pods.iter().filter(|pod| pod.is_ready()).count() as i64,
        available_replicas: available_from(set, pods).filter(|time| *time <= now).count() as i64,
        conditions,
    }
}

fn scale(set: Typed<'_, ReplicaSet>, mut pods: Vec<Typed<'_, Pod>>, view: &View<'_>) -> Vec<Write> {
    let wanted = usize::try_from(set.replicas()).unwrap_or(0);
    if pods.len() > wanted {
        victims::sort_for_deletion(&mut pods, set.object(), view);
        let surplus = (pods.len() - wanted).min(BURST);
        return pods[..surplus].iter().map(|pod| Write::delete(pod.object())).collect();
    }
    let missing = (wanted - pods.len()).min(BURST);
    if missing == 0 { Vec::new() } else { vec![new_pod(set); missing] }
}

fn new_pod(set: Typed<'_, ReplicaSet>) -> Write {
    let pod = pod_from(&set.spec.template.tree(), set.object());
    Write::generate(&set.key().sibling(PODS, &format!("{}-", set.name())), pod)
}
