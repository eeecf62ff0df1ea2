//! `deployment`: moves a Deployment's pods from its old ReplicaSets to its new one.
//!
//! Each pass takes one step. Its writes wake the Deployment again, for the next.

mod revisions;
mod scaling;
mod status;
mod strategy;

use std::time::Duration;

use super::FAMILY;
use super::claim::{claim, queue_claimants};
use crate::api::{Outcome, Write};
use crate::engine::{ApiEvent, Context, Output, Plan, Queue, Reconciler, Spec, Unknown, View};
use crate::object::views::{DEPLOYMENTS, Deployment, PODS, Pod, REPLICA_SETS, ReplicaSet};
use crate::object::{Key, Kind, Object, Typed};
use crate::reconcilers::marks::{controller_manager, is_controlled_by};
use crate::store::{Change, Query};

const OWNED_FIELDS: &[&str] = &["/status", "/metadata/annotations/deployment.kubernetes.io~1revision"];

type Set<'a> = Typed<'a, ReplicaSet>;

/// A Deployment and its ReplicaSets.
struct Rollout<'a> {
    deployment: Typed<'a, Deployment>,
    /// The set that has the Deployment's template.
    new: Option<Set<'a>>,
    /// The others, oldest first.
    old: Vec<Set<'a>>,
}

impl<'a> Rollout<'a> {
    fn sets(&self) -> impl Iterator<Item = Set<'a>> {
        self.old.iter().copied().chain(self.new)
    }

    fn total(&self, count: impl Fn(&ReplicaSet) -> i64) -> i64 {
        self.sets().map(|set| count(&set)).sum()
    }
}

#[derive(Clone)]
pub(super) struct DeploymentController;

impl Reconciler for DeploymentController {
    fn spec(&self) -> Spec {
        controller_manager("deployment", FAMILY)
            .keeps_namespaces_apart()
            .records_as("deployment-controller")
            .reads(DEPLOYMENTS)
            .reads_optional(PODS)
            .owns(Output::objects(REPLICA_SETS, |set| is_controlled_by(set, &[Kind::DEPLOYMENT])))
            .owns(Output::fields(DEPLOYMENTS, OWNED_FIELDS))
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        match change.key().kind() {
            Kind::DEPLOYMENT => queue.add(change.key().clone()),
            Kind::REPLICA_SET => queue_claimants(change, &[Kind::DEPLOYMENT], view, queue),
            // Only `Recreate` waits for pods, and only for them to stop.
            _ if change.after().is_none_or(|pod| pod.view().is_ok_and(Pod::is_finished)) => {
                queue_recreation(change, view, queue);
            }
            _ => {}
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        // An old template would be rolled out again, and old counts would stop pods that are needed.
        cx.caught_up([Kind::DEPLOYMENT, Kind::REPLICA_SET, Kind::POD])?;
        let Some(deployment) = cx.get(DEPLOYMENTS, key)?.filter(|deployment| !deployment.spec.selector.is_empty())
        else {
            return Ok(Plan::none());
        };
        let claim = claim(deployment.object(), &deployment.spec.selector, Kind::REPLICA_SET, |_| true, cx)?;
        if !claim.writes.is_empty() {
            return Ok(Plan::none().and(claim.writes));
        }
        let sets = claim.owned.into_iter().map(Object::typed).collect::<Result<_, _>>()?;
        let rollout = Rollout::new(deployment, sets, cx);
        if let Some(write) = rollout.bring_new_set_up_to_date()? {
            return Ok(write.into());
        }

        let mut status = rollout.status(cx.now());
        let (mut writes, mut delay) = (Vec::new(), Duration::ZERO);
        if deployment.meta().is_terminating() {
            // Only the status is kept up.
        } else if deployment.spec.paused || rollout.is_being_scaled() {
            writes = rollout.rescale();
            if deployment.spec.paused && writes.is_empty() {
                writes = rollout.prune_history();
            }
        } else {
            delay = rollout.idle_time(cx);
            match rollout.next_step(cx)? {
                strategy::Step::CreateNewSet => return Ok(rollout.create_new_set(status, cx)?.within(delay)),
                strategy::Step::Scale(scalings) => writes = scalings,
                strategy::Step::Wait if rollout.is_complete(&deployment.status) => writes = rollout.prune_history(),
                strategy::Step::Wait => {}
            }
            rollout.update_progress(&mut status, cx.now());
        }
        let deadline = rollout.progress_deadline(&status).filter(|deadline| *deadline > cx.now());
        Ok(Plan::none()
            .and(writes)
            .and(rollout.publish(&status, rollout.new.map(revisions::revision)))
            .again_at(deadline)
            .within(delay))
    }

    fn event_for(&self, key: &Key, write: &Write, outcome: &Outcome, view: &View<'_>) -> Option<ApiEvent> {
        let set = &outcome.as_ref().ok().filter(|_| write.key().kind() == Kind::REPLICA_SET)?.object;
        let replicas = |set: &Object| set.view().map_or(0, ReplicaSet::replicas);
        let (from, to) = (view.peek(set.key()).map_or(0, replicas), replicas(set));
        let direction = (from != to).then_some(if from < to { "up" } else { "down" })?;
        let message = format!("Scaled {direction} replica set {} from {from} to {to}", set.name());
        Some(ApiEvent::normal(view.peek(key)?, "ScalingReplicaSet", message))
    }
}

/// Queues the Deployment of a pod that has stopped, if it waits for that.
fn queue_recreation(change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
    let controller = |object: &Object| view.peek(&object.meta().controller()?.key(object.key()));
    let recreates = |owner: &&Object| owner.kind() == Kind::DEPLOYMENT && owner.view().is_ok_and(Deployment::recreates);
    let Some(deployment) = controller(change.object()).and_then(controller).filter(recreates) else { return };
    let has_pods = |set| view.has_seen(PODS, Query::OwnedBy(set));
    // The real controller looks only once no pod is left, not even a finished one.
    if change.after().is_some() || view.seen(REPLICA_SETS, Query::OwnedBy(deployment)).into_iter().any(has_pods) {
        queue.add_if_driving(deployment.key().clone());
        queue.recheck(deployment.key().clone());
    } else {
        queue.add(deployment.key().clone());
    }
}
