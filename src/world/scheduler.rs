//! `scheduler`: binds each pod to a node that suits it, spreading the pods of one controller.

use std::collections::BTreeMap;

use super::FAMILY;
use crate::api::Write;
use crate::engine::{Context, Plan, Queue, Reconciler, Spec, Unknown, View};
use crate::object::views::{Condition, NODES, Node, PODS, Placement, Pod, Taint, UNSCHEDULABLE_TAINT};
use crate::object::{Key, Kind, Map, Object, Text, Typed};
use crate::store::{Change, Query};

/// Amounts by resource name, in thousandths. A pod takes one of the resource `pods`.
type Amounts = BTreeMap<Text, i128>;

#[derive(Clone, Default)]
pub(super) struct Scheduler {
    load: Map<Text, Load>,
}

/// What the unfinished pods of one node add up to.
#[derive(Clone, Default)]
struct Load {
    requested: Amounts,
    /// How many pods there are of each controller, by its uid.
    pods_by_controller: Map<Text, i128>,
}

impl Reconciler for Scheduler {
    fn spec(&self) -> Spec {
        Spec::new("scheduler").family(FAMILY).reads(PODS).reads(NODES).stands_in(|_| Vec::new())
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        let mut may_have_room = change.key().kind() == Kind::NODE;
        if change.key().kind() == Kind::POD {
            let [before, after] = [change.before(), change.after()].map(|pod| pod.and_then(placed));
            if before.map(controller_uid) != after.map(controller_uid) {
                before.into_iter().for_each(|pod| self.account(pod, -1));
                after.into_iter().for_each(|pod| self.account(pod, 1));
            }
            may_have_room = before.is_some() && after.is_none();
            queue.extend(change.after().filter(|pod| is_waiting(pod)).map(|pod| pod.key().clone()));
        }
        if may_have_room {
            queue.extend(view.seen(PODS, Query::OnNode("")).into_iter().map(|pod| pod.key().clone()));
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        let Some(pod) = cx.get(PODS, key)?.filter(|pod| is_waiting(pod.object())) else { return Ok(Plan::none()) };
        let nodes = cx.list(NODES, Query::All)?;
        let requests = pod.requests();
        let idle = Load::default();
        let load = |node: Typed<'_, Node>| self.load.get(node.name()).unwrap_or(&idle);
        let why_unfit = |node| why_unfit(pod, &requests, node, load(node));

        let crowding = |node: &Typed<'_, Node>| {
            let load = load(*node);
            (
                load.pods_by_controller.get(&controller_uid(pod)).copied().unwrap_or(0),
                load.requested.get("pods").copied().unwrap_or(0),
            )
        };
        if let Some(node) = nodes.iter().copied().filter(|node| why_unfit(*node).is_none()).min_by_key(crowding) {
            return Ok(Write::bind(key, node.name()).into());
        }

        let mut reasons = BTreeMap::<String, usize>::new();
        nodes.iter().filter_map(|node| why_unfit(*node)).for_each(|why| *reasons.entry(why).or_default() += 1);
        let reasons: Vec<String> = reasons.iter().map(|(why, count)| format!("{count} {why}")).collect();
        let message = format!("0/{} nodes are available: {}.", nodes.len(), reasons.join(", "));
        let unschedulable = Condition::new("PodScheduled", false, cx.now()).because("Unschedulable", &message);
        Ok(Write::change_status(pod.object(), |tree| unschedulable.set_on_pod(tree)).into())
    }
}

impl Scheduler {
    fn account(&mut self, pod: Typed<'_, Pod>, sign: i128) {
        let load = self.load.entry(pod.spec.node_name.clone()).or_default();
        for (resource, amount) in pod.requests() {
            *load.requested.entry(resource).or_default() += sign * amount;
        }
        let siblings = load.pods_by_controller.entry(controller_uid(pod)).or_default();
        *siblings += sign;
        if *siblings == 0 {
            load.pods_by_controller.swap_remove(&controller_uid(pod));
        }
    }
}

fn is_waiting(pod: &Object) -> bool {
    pod.typed::<Pod>().is_ok_and(|pod| pod.spec.node_name.is_empty() && pod.is_active())
}

/// The pod, if it takes up room on a node.
fn placed(pod: &Object) -> Option<Typed<'_, Pod>> {
    pod.typed::<Pod>().ok().filter(|pod| !pod.spec.node_name.is_empty() && !pod.is_finished())
}

fn controller_uid(pod: Typed<'_, Pod>) -> Text {
    pod.meta().controller().map(|controller| controller.uid.clone()).unwrap_or_default()
}

/// Why `pod` cannot go on `node`, in the real scheduler's words.
fn why_unfit(pod: Typed<'_, Pod>, requests: &Amounts, node: Typed<'_, Node>, load: &Load) -> Option<String> {
    let placement = pod.object().view::<Placement>().ok()?;
    let is_short_of = |(resource, amount): &(&Text, &i128)| {
        let room = node.status.allocatable.get(*resource).map_or(0, |room| room.0);
        **amount > 0 && load.requested.get(*resource).unwrap_or(&0) + *amount > room
    };
    if node.spec.unschedulable && placement.is_repelled_by(&Taint::new(UNSCHEDULABLE_TAINT, "NoSchedule")) {
        Some("node(s) were unschedulable".into())
    } else if let Some(taint) = node.spec.taints.iter().find(|taint| placement.is_repelled_by(taint)) {
        Some(format!("node(s) had untolerated taint {{{}: {}}}", taint.key, taint.value))
    } else if !placement.selects(node.object()) {
        Some("node(s) didn't match Pod's node affinity/selector".into())
    } else {
        let (resource, _) = requests.iter().find(is_short_of)?;
        Some(if resource == "pods" { "Too many pods".into() } else { format!("Insufficient {resource}") })
    }
}
