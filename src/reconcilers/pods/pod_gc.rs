//! `pod-gc`: removes the pods that no kubelet will ever finish deleting.

use std::time::Duration;

use super::FAMILY;
use crate::api::{DeleteOptions, Write};
use crate::engine::{Context, Plan, Queue, Reconciler, Spec, Unknown, View};
use crate::object::tree::Tree;
use crate::object::views::{Condition, NODES, PODS, Pod};
use crate::object::{Key, Kind, Map, Text, Time, Typed};
use crate::reconcilers::features::{Feature, Features};
use crate::reconcilers::marks::controller_manager;
use crate::store::{Change, Query};

/// How long a node must have been missing. It may only be slow to appear.
const QUARANTINE: Duration = Duration::from_secs(40);

/// The real collector notices a missing node in one sweep, and acts on it in a later one.
const SWEEP_PERIOD: Duration = Duration::from_secs(20);

const OUT_OF_SERVICE_TAINT: &str = "node.kubernetes.io/out-of-service";

#[derive(Clone, Default)]
pub(super) struct PodCollector {
    /// The nodes that have pods and are missing themselves.
    missing_since: Map<Text, Time>,
    /// When the first list of nodes came. Before that every node seems to be missing.
    listed_at: Time,
}

impl Reconciler for PodCollector {
    fn spec(&self) -> Spec {
        controller_manager("pod-gc", FAMILY).reads(PODS).reads(NODES)
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        let node = match change.key().kind() {
            Kind::NODE => change.key().clone(),
            _ => change.key().sibling(NODES, change.object().view::<Pod>().map_or("", |pod| &pod.spec.node_name)),
        };
        let on_node = Query::OnNode(node.name());
        let is_missing = !node.name().is_empty() && view.peek(&node).is_none();
        if is_missing && (change.after().is_some() || view.has_seen(PODS, on_node)) {
            self.missing_since.entry(node.name().into()).or_insert(view.now());
        } else {
            self.missing_since.swap_remove(node.name());
        }

        if change.key().kind() == Kind::NODE {
            if !view.has_listed(NODES, "") {
                self.listed_at = view.now();
            }
            queue.extend(
                view.seen(PODS, on_node)
                    .into_iter()
                    .filter(|pod| is_missing || pod.meta().is_terminating())
                    .map(|pod| pod.key().clone()),
            );
        } else if is_missing || change.object().meta().is_terminating() {
            queue.add(change.key().clone());
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        let Some(pod) = cx.get(PODS, key)? else { return Ok(Plan::none()) };
        let (is_terminating, features) = (pod.meta().is_terminating(), Features::of(cx));
        if pod.spec.node_name.is_empty() {
            return Ok(if is_terminating { force_delete(pod, None, features) } else { Plan::none() });
        }
        // On a node that is back, the pod may be running, and its replacement would run beside it.
        cx.caught_up([Kind::NODE])?;
        let Some(node) = cx.get(NODES, &key.sibling(NODES, &pod.spec.node_name))? else {
            let due = self.missing_since.get(&pod.spec.node_name).map(|since| self.listed_at.max(*since) + QUARANTINE);
            let disrupted = Condition::new("DisruptionTarget", true, cx.now())
                .because("DeletionByPodGC", "PodGC: node no longer exists");
            return Ok(if due.is_some_and(|due| due <= cx.now()) {
                force_delete(pod, Some(disrupted), features)
            } else {
                Plan::none().again_at(due)
            });
        };
        let is_out_of_service = !features.may_lack(Feature::OutOfServiceTaint)
            && !node.is_ready()
            && node.spec.taints.iter().any(|taint| taint.key == OUT_OF_SERVICE_TAINT);
        Ok(if is_terminating && is_out_of_service { force_delete(pod, None, features) } else { Plan::none() })
    }
}

/// Marks the pod as failed first, so that its Job, if it has one, can count it.
fn force_delete(pod: Typed<'_, Pod>, why: Option<Condition>, features: Features) -> Plan {
    let fail = (!pod.is_finished() && !features.may_lack(Feature::DisruptionConditions)).then(|| {
        Write::change_status(pod.object(), |tree| {
            tree.set("/status/phase", "Failed");
            why.into_iter().for_each(|condition| condition.set_on_pod(tree));
        })
    });
    let options = DeleteOptions { grace_seconds: Some(0), ..DeleteOptions::of(pod.object()) };
    Plan::none().and(fail).and([Write::delete_with(pod.key(), options)]).within(2 * SWEEP_PERIOD)
}
