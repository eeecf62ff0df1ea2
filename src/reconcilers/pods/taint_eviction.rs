//! `taint-eviction`: deletes the pods that do not tolerate a `NoExecute` taint of their node.

use super::FAMILY;
use crate::api::Write;
use crate::engine::{Context, Plan, Queue, Reconciler, Spec, Unknown, View};
use crate::object::views::{Condition, NODES, Node, PODS, Pod, Taint};
use crate::object::{Key, Kind, Map, Object, Text, Time, Typed, seconds};
use crate::reconcilers::marks::controller_manager;
use crate::store::{Change, Query};

#[derive(Clone, Default)]
pub(super) struct TaintEviction {
    /// Tolerations run from when the controller saw the taint, not from its `timeAdded`.
    tainted_since: Map<Text, Time>,
}

impl Reconciler for TaintEviction {
    fn spec(&self) -> Spec {
        controller_manager("taint-eviction", FAMILY).reads(PODS).reads(NODES)
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        let key = change.key();
        if key.kind() == Kind::POD {
            let is_exposed = |pod: &Pod| self.tainted_since.contains_key(&pod.spec.node_name);
            return queue.extend(change.object().view().is_ok_and(is_exposed).then(|| key.clone()));
        }
        let [before, after] =
            [change.before(), change.after()].map(|node| node.map(evicting_taints).unwrap_or_default());
        if before == after {
            return;
        }
        if after.is_empty() {
            self.tainted_since.swap_remove(key.name());
        } else {
            self.tainted_since.entry(key.name().into()).or_insert(view.now());
        }
        queue.extend(view.seen(PODS, Query::OnNode(key.name())).into_iter().map(|pod| pod.key().clone()));
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        let Some(pod) = cx.get(PODS, key)?.filter(|pod| !pod.meta().is_terminating()) else { return Ok(Plan::none()) };
        // A lagging view may still show a taint that went before this pod came.
        cx.caught_up([Kind::NODE])?;
        let node = cx.object(&key.sibling(NODES, &pod.spec.node_name))?;
        let Some(due) = node.and_then(|node| self.eviction_time(pod, node)) else { return Ok(Plan::none()) };
        if cx.now() < due {
            return Ok(Plan::none().again_at(due));
        }
        let disrupted = Condition::new("DisruptionTarget", true, cx.now())
            .because("DeletionByTaintManager", "Taint manager: deleting due to NoExecute taint");
        Ok(Plan::from(Write::change_status(pod.object(), |tree| disrupted.set_on_pod(tree)))
            .and([Write::delete(pod.object())]))
    }
}

impl TaintEviction {
    fn eviction_time(&self, pod: Typed<'_, Pod>, node: &Object) -> Option<Time> {
        let patience = evicting_taints(node).into_iter().filter_map(|taint| {
            pod.spec
                .tolerations
                .iter()
                .find(|toleration| toleration.tolerates(taint))
                .map_or(Some(0), |found| found.toleration_seconds)
        });
        let exposed_since = self.tainted_since.get(node.name()).copied()?.max(pod.meta().created.unwrap_or_default());
        Some(exposed_since + seconds(patience.min()?))
    }
}

fn evicting_taints(node: &Object) -> Vec<&Taint> {
    node.view::<Node>().into_iter().flat_map(|node| &node.spec.taints).filter(|taint| taint.evicts()).collect()
}
