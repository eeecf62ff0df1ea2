//! `kubelet`: starts and stops the pods of every node. No container runs: [`behaviour`] says what each would do.

mod behaviour;
mod containers;
mod images;
mod informed;
mod inputs;
mod lifecycle;
mod needs;
mod report;
mod script;
mod spec;
mod status;

use std::sync::Arc;

pub(crate) use behaviour::{BEHAVIOUR_ANNOTATION, Behaviour, Exit};
use informed::Informant;
pub(crate) use informed::{Knowledge, Prediction};
pub(crate) use inputs::{Configuration, Inputs, end_of_second, running_since, workload_of};
use lifecycle::PodSync;
pub(crate) use status::StatusEdit;

use super::{FAMILY, nodes};
use crate::engine::{Context, Plan, Queue, Reconciler, Spec, Unknown, View};
use crate::object::views::{LEASES, NODES, Node, PODS};
use crate::object::{Key, Kind, Typed};
use crate::store::{Change, Query};

#[derive(Clone, Default)]
pub(crate) struct Kubelet(Option<Informant>);

impl Kubelet {
    /// A kubelet that asks `knowledge` first. `configuration` is what containers have read before its time.
    pub fn knowing(knowledge: Arc<dyn Knowledge>, configuration: Configuration) -> Self {
        Self(Some(Informant { knowledge, configuration }))
    }
}

impl Reconciler for Kubelet {
    fn spec(&self) -> Spec {
        let spec = Spec::new("kubelet").family(FAMILY).reads(PODS).reads(NODES).reads_optional(LEASES);
        needs::KINDS.into_iter().fold(spec, Spec::reads_optional).stands_in(nodes::default_nodes)
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        let key = change.key();
        self.0.iter_mut().for_each(|informant| informant.observe(change, view, queue));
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
        Ok(PodSync { pod, node, informant: self.0.as_ref(), cx }.plan()?)
    }
}

/// A recorded node has no annotation to say that it is silent, but its condition does.
fn is_working(node: Typed<'_, Node>) -> bool {
    node.is_ready() && !nodes::is_silent(node.object())
}
