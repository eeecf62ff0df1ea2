//! A scheduler for large clusters, which draws a node and does not weigh them all.

use super::manifests::node_key;
use crate::api::Write;
use crate::engine::{Context, Plan, Queue, Reconciler, Spec, Unknown, View};
use crate::object::views::{NODES, PODS, Placement, Pod};
use crate::object::{Key, Typed};
use crate::store::Change;

#[derive(Clone)]
pub(super) struct Placer {
    pub nodes: u32,
}

impl Reconciler for Placer {
    /// It has the name of the built-in scheduler, and so replaces it.
    fn spec(&self) -> Spec {
        Spec::new("scheduler").reads(PODS).reads(NODES).stands_in(|_| Vec::new())
    }

    fn observe(&mut self, change: &Change, _view: &View<'_>, queue: &mut Queue<'_>) {
        if change.before().is_none() && change.key().kind() == PODS.into() {
            queue.add(change.key().clone());
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        let is_waiting = |pod: &Typed<'_, Pod>| pod.is_active() && pod.spec.node_name.is_empty();
        let Some(pod) = cx.get(PODS, key)?.filter(is_waiting) else { return Ok(Plan::none()) };
        if let Some(node) = pod.object().view::<Placement>()?.target_node() {
            return Ok(Write::bind(key, node).into());
        }
        let first = (cx.random("node", key) % u64::from(self.nodes)) as u32;
        for node in (first..self.nodes).chain(0..first).map(node_key) {
            if cx.get(NODES, &node)?.is_some_and(|node| node.spec.taints.is_empty()) {
                return Ok(Write::bind(key, node.name()).into());
            }
        }
        Ok(Plan::none().retry())
    }
}
