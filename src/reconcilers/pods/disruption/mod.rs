//! `disruption`: keeps the status of each PodDisruptionBudget, by which the server grants evictions.

mod scale;

use std::time::Duration;

use scale::{SCALABLE, Scale};

use super::FAMILY;
use crate::api::Write;
use crate::engine::{ApiEvent, Context, Output, Plan, Queue, Reconciler, Spec, Unknown, View};
use crate::object::views::{BUDGETS, Budget, BudgetStatus, Condition, PODS, Pod};
use crate::object::{Key, Kind, Object, Time, Typed};
use crate::reconcilers::features::{Feature, Features};
use crate::reconcilers::marks::is_work_of;
use crate::store::{Change, Query};

/// A pod whose eviction was granted this long ago, and that is still there, counts as healthy again.
const DELETION_TIMEOUT: Duration = Duration::from_secs(120);

const SYNC_FAILED: &str = "SyncFailed";

#[derive(Clone)]
pub(super) struct DisruptionController;

impl Reconciler for DisruptionController {
    fn spec(&self) -> Spec {
        let spec = Spec::new("disruption")
            .family(FAMILY)
            .keeps_namespaces_apart()
            .marked_by(|object| is_work_of(Kind::POD_DISRUPTION_BUDGET, object))
            .records_as("controllermanager")
            .reads(BUDGETS)
            .reads(PODS);
        let spec = SCALABLE.into_iter().fold(spec, Spec::reads_optional);
        spec.owns(Output::fields(BUDGETS, &["/status"])).except(is_grant)
    }

    /// The real controller forgets a lot: it does not watch the replicas, and of the budgets that concern a pod it
    /// updates only one that selects the pod's new labels. So a budget in a first list may be out of date.
    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        let object = change.object();
        let selecting = |pod| view.seen(BUDGETS, Query::Selecting(pod));
        let (noticed, concerned) = match object.kind() {
            Kind::POD_DISRUPTION_BUDGET => (change.before().is_some() || is_unseen(object), vec![object]),
            _ if !view.has_seen(BUDGETS, Query::InNamespace(object.key().namespace())) => return,
            Kind::POD if change.alters(counted_state) => {
                let is_news = change.before().is_some() || view.has_listed(PODS, object.key().namespace());
                let current = selecting(object);
                let concerned = [change.relabelled().map(selecting).unwrap_or_default(), current.clone()].concat();
                let is_only = |budget: &&Object| concerned.iter().all(|other| other.key() == budget.key());
                (is_news && current.first().is_some_and(is_only), concerned)
            }
            Kind::POD => return,
            _ if !change.alters(|workload| scale::replicas(workload).ok()) => return,
            _ => (false, some_pods_of(object, view).into_iter().flat_map(selecting).collect()),
        };
        for budget in concerned {
            if noticed {
                queue.add(budget.key().clone());
            } else {
                queue.add_if_driving(budget.key().clone());
                queue.recheck(budget.key().clone());
            }
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        // A pod that only seems to be healthy would let one too many be evicted.
        cx.caught_up([Kind::POD].into_iter().chain(SCALABLE))?;
        let Some(budget) = cx.get(BUDGETS, key)? else { return Ok(Plan::none()) };
        let pods = match budget.selector() {
            Some(selector) => cx.list(PODS, Query::Matching(key.namespace(), selector))?,
            None => Vec::new(),
        };
        let (was, now) = (&budget.status, cx.now());
        let has_failed = was.conditions.get(BudgetStatus::CONDITION).is_some_and(|it| it.reason == SYNC_FAILED);
        let scale = if budget.spec.needs_scale() { scale::of(&pods, cx)? } else { Scale::Known(pods.len() as i64) };
        let event = match &scale {
            Scale::Failed(why) => {
                let message = format!("Failed to calculate the number of expected pods: {why}");
                Some(ApiEvent::warning(budget.object(), "CalculateExpectedPodCountFailed", message))
            }
            _ => pods.is_empty().then(|| ApiEvent::normal(budget.object(), "NoPods", "No matching pods found")),
        };
        let mut status = match scale {
            // Each version words the failure in its own way.
            Scale::Failed(_) | Scale::Guessed(_) if cx.is_shadow() && has_failed => return Ok(Plan::none()),
            Scale::Failed(message) => failed(was, &message, now),
            Scale::Guessed(_) if cx.is_shadow() => counted(budget, &pods, was.expected_pods.into(), now),
            Scale::Known(expected) | Scale::Guessed(expected) => counted(budget, &pods, expected, now),
        };
        if !Features::of(cx).has(Feature::BudgetConditions, !was.conditions.0.is_empty()) {
            status.conditions.0.clear();
        }
        let timeout =
            status.disrupted_pods.values().map(|granted| *granted + DELETION_TIMEOUT).filter(|it| *it > now).min();
        Ok(Plan::none()
            .record(event)
            .again_at(timeout)
            .and((status != *was).then(|| Write::set_status(budget.object(), status))))
    }
}

fn counted(budget: Typed<'_, Budget>, pods: &[Typed<'_, Pod>], expected: i64, now: Time) -> BudgetStatus {
    let staying = || pods.iter().filter(|pod| !pod.meta().is_terminating());
    let grants = staying().filter_map(|pod| budget.status.disrupted_pods.get_key_value(pod.name()));
    let grants = grants.filter(|(_, granted)| **granted + DELETION_TIMEOUT > now);
    let (expected, desired) = budget.spec.desired_healthy(expected).map_or((0, 0), |desired| (expected, desired));
    let narrow = |count: i64| i32::try_from(count).unwrap_or(i32::MAX);
    let mut status = BudgetStatus {
        observed_generation: budget.meta().generation,
        disrupted_pods: grants.map(|(pod, granted)| (pod.clone(), *granted)).collect(),
        expected_pods: narrow(expected),
        desired_healthy: narrow(desired),
        ..budget.status.clone()
    };
    let healthy = staying().filter(|pod| pod.is_ready() && !status.disrupted_pods.contains_key(pod.name())).count();
    status.current_healthy = healthy as i32;
    status.allow(if expected > 0 { narrow((healthy as i64 - desired).max(0)) } else { 0 }, now);
    status
}

fn failed(was: &BudgetStatus, message: &str, now: Time) -> BudgetStatus {
    let mut status = BudgetStatus { disruptions_allowed: 0, ..was.clone() };
    status.set_condition(Condition::new(BudgetStatus::CONDITION, false, now).because(SYNC_FAILED, message));
    status
}

/// The parts of a pod that a budget counts or selects by.
fn counted_state(pod: &Object) -> impl PartialEq {
    let meta = pod.meta();
    (pod.view().is_ok_and(Pod::is_ready), meta.is_terminating(), &meta.labels, meta.controller())
}

fn is_unseen(budget: &Object) -> bool {
    budget.view::<Budget>().is_ok_and(|view| view.status.observed_generation < budget.meta().generation)
}

/// One pod of a workload, or of each of its ReplicaSets.
fn some_pods_of<'a>(workload: &Object, view: &View<'a>) -> Vec<&'a Object> {
    let sets = view.seen(Kind::REPLICA_SET, Query::OwnedBy(workload));
    sets.into_iter().chain([workload]).filter_map(|owner| view.seen(PODS, Query::OwnedBy(owner)).pop()).collect()
}

/// Whether the server has entered an eviction in a budget's status.
fn is_grant(change: &Change) -> bool {
    let grants = |side: Option<&'_ Object>| Some(side?.view::<Budget>().ok()?.status.disrupted_pods.len());
    grants(change.after()) > grants(change.before())
}
