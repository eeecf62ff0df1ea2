//! `taint-eviction`: deletes the pods that do not tolerate a `NoExecute` taint of their node.

use std::time::Duration;

use super::FAMILY;
use crate::api::Write;
use crate::engine::{ApiEvent, Context, Plan, Queue, Reconciler, Spec, Unknown, View};
use crate::object::views::{Condition, NODES, Node, PODS, Pod, Taint};
use crate::object::{Key, Kind, Map, Object, Time, seconds};
use crate::reconcilers::features::{Feature, Features};
use crate::reconcilers::marks::controller_manager;
use crate::store::{Change, Query};

#[derive(Clone, Default)]
pub(super) struct TaintEviction {
    /// When each pod is to be evicted. A toleration runs from when the controller first saw that it applies, not from
    /// the taint's `timeAdded`.
    timers: Map<Key, Time>,
}

impl Reconciler for TaintEviction {
    fn spec(&self) -> Spec {
        controller_manager("taint-eviction", FAMILY).records_as("taint-eviction-controller").reads(PODS).reads(NODES)
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        let key = change.key();
        if key.kind() == Kind::POD {
            let Some(pod) = change.after() else {
                self.timers.swap_remove(key);
                return;
            };
            let node = pod.view::<Pod>().ok().and_then(|pod| view.peek(&key.sibling(NODES, &pod.spec.node_name)));
            let taints = node.map(evicting_taints).unwrap_or_default();
            return self.set_timer(pod, &taints, view.now(), queue);
        }
        let [before, after] =
            [change.before(), change.after()].map(|node| node.map(evicting_taints).unwrap_or_default());
        if before == after {
            return;
        }
        // A taint with a new time has been gone in between, which a relist does not show.
        let was_renewed =
            |new: &&Taint| before.iter().any(|old| old.key == new.key && old.time_added != new.time_added);
        let restarts = after.iter().any(was_renewed);
        for pod in view.seen(PODS, Query::OnNode(key.name())) {
            if restarts {
                self.timers.swap_remove(pod.key());
            }
            self.set_timer(pod, &after, view.now(), queue);
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        let Some(pod) = cx.get(PODS, key)?.filter(|pod| !pod.meta().is_terminating()) else { return Ok(Plan::none()) };
        // A lagging view may still show a taint that went before this pod came.
        cx.caught_up([Kind::NODE])?;
        let node = cx.object(&key.sibling(NODES, &pod.spec.node_name))?;
        let Some(&due) = node.and(self.timers.get(key)) else { return Ok(Plan::none()) };
        if cx.now() < due {
            return Ok(Plan::none().again_at(due));
        }
        let disrupted = Condition::new("DisruptionTarget", true, cx.now())
            .because("DeletionByTaintManager", "Taint manager: deleting due to NoExecute taint");
        let explanation = (!Features::of(cx).may_lack(Feature::DisruptionConditions))
            .then(|| Write::change_status(pod.object(), |tree| disrupted.set_on_pod(tree)));
        let event = ApiEvent::normal(
            pod.object(),
            "TaintManagerEviction",
            format!("Marking for deletion Pod {}/{}", key.namespace(), key.name()),
        );
        Ok(Plan::none().and(explanation).and([Write::delete(pod.object())]).record([event]))
    }
}

impl TaintEviction {
    /// A timer that is running stays as it is, unless the pod has to go at once or not at all.
    fn set_timer(&mut self, pod: &Object, taints: &[&Taint], now: Time, queue: &mut Queue<'_>) {
        let Some(limit) = pod.view().ok().and_then(|pod| tolerated_for(pod, taints)) else {
            return queue.extend(self.timers.swap_remove(pod.key()).map(|_| pod.key().clone()));
        };
        let due = self.timers.entry(pod.key().clone()).or_insert(now + limit);
        if limit.is_zero() {
            *due = now.min(*due);
        }
        queue.add(pod.key().clone());
    }
}

/// `None` if the pod tolerates all of the `taints` for ever.
fn tolerated_for(pod: &Pod, taints: &[&Taint]) -> Option<Duration> {
    let limit = |taint: &&Taint| {
        let toleration = pod.spec.tolerations.iter().find(|toleration| toleration.tolerates(taint));
        toleration.map_or(Some(0), |found| found.toleration_seconds)
    };
    taints.iter().filter_map(limit).min().map(seconds)
}

fn evicting_taints(node: &Object) -> Vec<&Taint> {
    node.view::<Node>().into_iter().flat_map(|node| &node.spec.taints).filter(|taint| taint.evicts()).collect()
}
