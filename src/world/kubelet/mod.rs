//! `kubelet`: starts and stops the pods of every node. No container runs: [`behaviour`] says what each would do.

mod behaviour;
mod containers;
mod images;
mod lifecycle;
mod needs;
mod script;
mod spec;
mod status;

pub(crate) use behaviour::{BEHAVIOUR_ANNOTATION, Exit};
use lifecycle::PodSync;
pub(crate) use status::{end_containers, set_readiness};

use super::{FAMILY, nodes};
use crate::engine::{Context, Plan, Queue, Reconciler, Spec, Unknown, View};
use crate::object::views::{LEASES, NODES, Node, PODS};
use crate::object::{Key, Kind, Typed};
use crate::store::{Change, Query};

#[derive(Clone)]
pub(super) struct Kubelet;

impl Reconciler for Kubelet {
    fn spec(&self) -> Spec {
        let spec = Spec::new("kubelet").family(FAMILY).reads(PODS).reads(NODES).reads_optional(LEASES);
        needs::KINDS.into_iter().fold(spec, Spec::reads_optional).stands_in(nodes::default_nodes)
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        let key = change.key();
        match key.kind() {
            Kind::LEASE => {}
            Kind::POD => queue.add(key.clone()),
            Kind::NODE => {
                queue.add(key.clone());
                if change.alters(|node| node.typed().is_ok_and(is_working)) {
                    queue.extend(view.seen(PODS, Query::OnNode(key.name())).into_iter().map(|pod| pod.key().clone()));
                }
            }
            _ => queue.extend(needs::pods_waiting_for(key, view)),
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        if key.kind() == Kind::NODE {
            return cx.get(NODES, key)?.map_or(Ok(Plan::none()), |node| nodes::heartbeat(node, cx));
        }
        let Some(pod) = cx.get(PODS, key)? else { return Ok(Plan::none()) };
        if !pod.meta().is_terminating() {
            behaviour::check_annotations(pod)?;
        }
        let node = cx.get(NODES, &key.sibling(NODES, &pod.spec.node_name))?;
        let Some(node) = node.filter(|node| is_working(*node)) else { return Ok(Plan::none()) };
        Ok(PodSync { pod, node, cx }.plan()?)
    }
}

/// A recorded node has no annotation to say that it is silent, but its condition does.
fn is_working(node: Typed<'_, Node>) -> bool {
    node.is_ready() && !nodes::is_silent(node.object())
}
