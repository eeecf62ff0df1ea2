//! One attempt to place one pod: the tests that a node must pass, in the real scheduler's order.

use std::borrow::Cow;

use super::load::{Amounts, Load, controller_uid};
use super::neighbours::{Neighbours, concerned_pods};
use super::rejection::Rejection;
use super::volumes::Mounts;
use super::{Scheduler, Tenant, is_placed};
use crate::engine::View;
use crate::object::views::{NODES, Node, Taint, UNSCHEDULABLE_TAINT};
use crate::object::{Map, Object, Text, Typed};

pub(super) struct Attempt<'a> {
    pub tenant: Tenant<'a>,
    pub mounts: Mounts<'a>,
    pub view: View<'a>,
    requests: Amounts,
    neighbours: Neighbours<'a>,
    loads: &'a Map<Text, Load>,
    /// The loads of the nodes on which it supposes more pods, or fewer, than are bound.
    supposed_loads: Map<&'a str, Load>,
}

impl<'a> Attempt<'a> {
    pub fn new(
        tenant: Tenant<'a>,
        mounts: Mounts<'a>,
        nodes: &[Typed<'a, Node>],
        scheduler: &'a Scheduler,
        view: &View<'a>,
    ) -> Self {
        let node = |name: &str| view.peek(&tenant.pod.key().sibling(NODES, name));
        let mut attempt = Self {
            tenant,
            mounts,
            view: *view,
            requests: tenant.pod.requests(),
            neighbours: Neighbours::new(tenant, nodes, view),
            loads: &scheduler.loads,
            supposed_loads: Map::default(),
        };
        let bound = concerned_pods(tenant, &scheduler.repelling, view).filter(|other| is_placed(other.pod));
        for (other, node) in bound.filter_map(|other| Some((other, node(&other.pod.spec.node_name)?))) {
            attempt.neighbours.count(other, node, 1);
        }
        // Room that is kept for a pod yields only to one of higher priority.
        let nominated = scheduler.nominated.iter().filter(|key| *key != tenant.pod.key());
        let nominated =
            nominated.filter_map(|key| Tenant::of(view.peek(key)?)).filter(|it| it.priority() >= tenant.priority());
        for (other, node) in nominated.filter_map(|other| Some((other, node(other.nominated_node())?))) {
            attempt.suppose(other, node, 1);
        }
        attempt.neighbours.find_emptiest_domains();
        attempt
    }

    /// Goes on as if `node` had the `other` pod or, with a `sign` of -1, did not.
    pub fn suppose(&mut self, other: Tenant<'a>, node: &'a Object, sign: i64) {
        let bound = || self.loads.get(node.name()).cloned().unwrap_or_default();
        self.supposed_loads.entry(node.name()).or_insert_with(bound).count(other, sign);
        self.neighbours.count(other, node, sign);
    }

    /// The pod's nominated node if that suits it, and otherwise the one that is least crowded.
    pub fn best_node(&self, nodes: &[Typed<'a, Node>]) -> Option<Typed<'a, Node>> {
        let controller = controller_uid(self.tenant.pod);
        let rank = |node: &Typed<'a, Node>| {
            (node.name() != self.tenant.nominated_node(), self.load(node.name()).crowding(&controller))
        };
        let mut best = None;
        for &node in nodes {
            let rank = rank(&node);
            // Ranking a node is much cheaper than checking it.
            if best.is_none_or(|(best, _)| rank < best) && self.check(node).is_ok() {
                best = Some((rank, node));
            }
        }
        best.map(|(_, node)| node)
    }

    pub fn check(&self, node: Typed<'a, Node>) -> Result<(), Rejection> {
        let pod = self.tenant.placement;
        if pod.required_nodes().is_some_and(|required| required.names_only_others(node.name())) {
            return Err(Rejection::by_node("node(s) didn't satisfy plugin(s) [NodeAffinity]"));
        }
        if node.spec.unschedulable && pod.is_repelled_by(&Taint::new(UNSCHEDULABLE_TAINT, "NoSchedule")) {
            return Err(Rejection::by_node("node(s) were unschedulable"));
        }
        if node.spec.taints.iter().any(|taint| pod.is_repelled_by(taint)) {
            return Err(Rejection::by_node("node(s) had untolerated taint(s)"));
        }
        if !pod.selects(node.object()) {
            return Err(Rejection::by_node("node(s) didn't match Pod's node affinity/selector"));
        }
        self.load(node.name()).check(self.tenant, &self.requests, &node)?;
        self.mounts.check(node.object())?;
        self.neighbours.check(node.object())
    }

    fn load(&self, node: &str) -> Cow<'_, Load> {
        self.supposed_loads.get(node).or_else(|| self.loads.get(node)).map(Cow::Borrowed).unwrap_or_default()
    }
}
