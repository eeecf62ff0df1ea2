//! `node-lifecycle`: notices a silent node, taints it, and marks its pods as not ready.

use std::time::Duration;

use serde_json::json;

use super::FAMILY;
use crate::api::{Subresource, Write};
use crate::engine::{Context, Plan, Queue, Reconciler, Spec, Unknown, View};
use crate::object::views::{
    Condition, LEASES, NODE_LEASE_NAMESPACE, NODES, NOT_READY_TAINT, Node, PODS, Pod, Taint, UNREACHABLE_TAINT,
    ZONE_LABEL,
};
use crate::object::{Key, Kind, Map, Object, Time, Typed};
use crate::reconcilers::marks::controller_manager;
use crate::store::{Change, Index, Query};

/// How long a node may be silent. It was 40s before Kubernetes 1.32.
const GRACE_PERIOD: Duration = Duration::from_secs(50);

/// How often the real controller looks at the nodes.
const MONITOR_PERIOD: Duration = Duration::from_secs(5);

/// It begins to empty one failed node in this time. A large zone that is mostly down goes ten times slower.
const EVICTION_INTERVAL: Duration = Duration::from_secs(10);

/// The conditions that a kubelet reports, and that turn `Unknown` without it.
const REPORTED: [&str; 4] = ["Ready", "MemoryPressure", "DiskPressure", "PIDPressure"];

/// A condition, a status of it, and the taint that follows.
const CONDITION_TAINTS: [(&str, &str, &str); 6] = [
    ("Ready", "False", NOT_READY_TAINT),
    ("Ready", "Unknown", UNREACHABLE_TAINT),
    ("MemoryPressure", "True", "node.kubernetes.io/memory-pressure"),
    ("DiskPressure", "True", "node.kubernetes.io/disk-pressure"),
    ("PIDPressure", "True", "node.kubernetes.io/pid-pressure"),
    ("NetworkUnavailable", "True", "node.kubernetes.io/network-unavailable"),
];

const CORDON_TAINT: &str = "node.kubernetes.io/unschedulable";

/// In a zone up to this size, evictions stop while most but not all of it is down.
const SMALL_ZONE: usize = 50;

#[derive(Clone, Default)]
pub(super) struct NodeLifecycle {
    /// By this controller's clock, since a node's own may be off.
    last_heard: Map<Key, Time>,
}

impl Reconciler for NodeLifecycle {
    fn spec(&self) -> Spec {
        controller_manager("node-lifecycle", FAMILY).reads(NODES).reads_optional(LEASES).reads_optional(PODS)
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        let key = change.key();
        match key.kind() {
            Kind::LEASE if key.namespace() == NODE_LEASE_NAMESPACE && change.after().is_some() => {
                self.last_heard.insert(key.namesake(NODES), view.now());
                queue.add(key.namesake(NODES));
            }
            Kind::NODE => {
                if change.after().is_none() {
                    self.last_heard.swap_remove(key);
                } else if change.alters(|node| readiness(node).map(|ready| ready.last_heartbeat_time)) {
                    self.last_heard.insert(key.clone(), view.now());
                }
                queue.add(key.clone());
                // Whether the other failed nodes may be emptied depends on this one.
                if change.before().is_some() && change.alters(is_down) {
                    queue.extend(down_nodes(view).into_iter().map(|node| node.key().clone()));
                }
            }
            Kind::POD => {
                let node = change.object().view::<Pod>().map(|pod| key.sibling(NODES, &pod.spec.node_name));
                queue.extend(node.ok().filter(|node| view.peek(node).is_some_and(is_down)));
            }
            _ => {}
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        // A renewal that is on its way would be taken for silence.
        cx.caught_up([Kind::LEASE, Kind::NODE])?;
        let Some(node) = cx.get(NODES, key)? else { return Ok(Plan::none()) };
        let deadline = self.deadline(key, cx)?;
        if deadline.is_some_and(|deadline| deadline <= cx.now())
            && readiness(node.object()).is_none_or(|ready| ready.status != "Unknown")
        {
            return Ok(Plan::from(mark_unknown(node, cx.now())).within(MONITOR_PERIOD));
        }
        let plan = Plan::none().again_at(deadline.filter(|deadline| *deadline > cx.now()));
        let queued = if is_down(node.object()) { down_nodes(cx).len() } else { 0 };
        let turns = queued.saturating_sub(1) * if queued * 2 > SMALL_ZONE { 10 } else { 1 };
        let delay = MONITOR_PERIOD + EVICTION_INTERVAL * u32::try_from(turns).unwrap_or(u32::MAX);
        Ok(plan.and(retaint(node, cx)?).and(mark_pods_unready(node, cx)).within(delay))
    }
}

impl NodeLifecycle {
    /// When the node counts as silent. Without its Lease there is no telling, unless all is known.
    fn deadline(&self, node: &Key, view: &View<'_>) -> Result<Option<Time>, Unknown> {
        if !view.is_recorded(LEASES) {
            return Ok(None);
        }
        let lease = view.get(LEASES, &Key::new(node.cluster(), LEASES, NODE_LEASE_NAMESPACE, node.name()))?;
        let can_tell = lease.is_some() || view.sees_everything_in(NODE_LEASE_NAMESPACE);
        let heard = self.last_heard.get(node).copied().max(lease.and_then(|lease| lease.spec.renew_time));
        Ok(heard.filter(|_| can_tell).map(|heard| heard + GRACE_PERIOD))
    }
}

fn readiness(node: &Object) -> Option<&Condition> {
    node.view::<Node>().ok()?.status.conditions.get("Ready")
}

fn is_down(node: &Object) -> bool {
    readiness(node).is_some_and(|ready| !ready.holds())
}

fn down_nodes<'a>(view: &View<'a>) -> Vec<&'a Object> {
    const DOWN: Index = Index::new("kreplay/down", |node| if is_down(node) { vec!["".into()] } else { Vec::new() });
    view.seen(NODES, Query::Indexed(DOWN, ""))
}

fn mark_unknown(node: Typed<'_, Node>, now: Time) -> Write {
    let mut conditions = node.status.conditions.clone();
    for r#type in REPORTED {
        let unknown = Condition { status: "Unknown".into(), ..Condition::new(r#type, false, now) };
        conditions.set(match conditions.get(r#type) {
            Some(reported) => Condition { last_heartbeat_time: reported.last_heartbeat_time, ..unknown }
                .because("NodeStatusUnknown", "Kubelet stopped posting node status."),
            None => Condition { last_heartbeat_time: node.meta().created, ..unknown }
                .because("NodeStatusNeverUpdated", "Kubelet never posted node status."),
        });
    }
    Write::edit(node.object(), [("/status/conditions", json!(conditions))]).to(Subresource::Status)
}

/// Makes the taints that this controller owns follow the node's conditions.
fn retaint(node: Typed<'_, Node>, view: &View<'_>) -> Result<Option<Write>, Unknown> {
    let applies =
        |condition, status| node.status.conditions.get(condition).is_some_and(|present| present.status == status);
    let mut wanted = Vec::new();
    for (condition, _, key) in CONDITION_TAINTS.into_iter().filter(|(condition, status, _)| applies(condition, *status))
    {
        wanted.push(Taint::new(key, "NoSchedule"));
        if condition == "Ready" && may_evict_from(node, view)? {
            wanted.push(Taint::new(key, "NoExecute"));
        }
    }
    wanted.extend(node.spec.unschedulable.then(|| Taint::new(CORDON_TAINT, "NoSchedule")));

    let is_owned = |taint: &Taint| match taint.effect.as_str() {
        "NoSchedule" => taint.key == CORDON_TAINT || CONDITION_TAINTS.iter().any(|(.., key)| taint.key == *key),
        "NoExecute" => taint.key == NOT_READY_TAINT || taint.key == UNREACHABLE_TAINT,
        _ => false,
    };
    let is_among = |taints: &[Taint], taint: &Taint| {
        taints.iter().any(|other| (&other.key, &other.effect) == (&taint.key, &taint.effect))
    };
    let mut taints = node.spec.taints.clone();
    taints.retain(|taint| !is_owned(taint) || is_among(&wanted, taint));
    wanted.retain(|taint| !is_among(&taints, taint));
    taints.extend(wanted.into_iter().map(|taint| Taint { time_added: Some(view.now().whole_seconds()), ..taint }));
    Ok((taints != node.spec.taints).then(|| Write::edit(node.object(), [("/spec/taints", json!(taints))])))
}

/// When too many nodes are down, the fault more likely lies in the network or the control plane.
fn may_evict_from(node: Typed<'_, Node>, view: &View<'_>) -> Result<bool, Unknown> {
    let (nodes, all_down) = (view.objects(NODES, Query::All)?, down_nodes(view));
    let is_in_zone = |other: &&&Object| other.labels().get(ZONE_LABEL) == node.labels().get(ZONE_LABEL);
    // How much larger than small a zone is makes no difference.
    let size = nodes.iter().filter(is_in_zone).take(SMALL_ZONE + 1).count();
    let down = all_down.iter().filter(is_in_zone).count();
    let is_zone_disrupted = size <= SMALL_ZONE && 2 < down && down < size && down * 100 >= size * 55;
    let has_begun = node.spec.taints.iter().any(Taint::evicts);
    Ok(all_down.len() < nodes.len() && (has_begun || !is_zone_disrupted))
}

/// A pod that turned ready after its node failed has a kubelet that vouches for it.
fn mark_pods_unready(node: Typed<'_, Node>, view: &View<'_>) -> Vec<Write> {
    let Some(failure) = readiness(node.object()).filter(|ready| !ready.holds()) else { return Vec::new() };
    let is_stale = |pod: &Pod| pod.is_ready() && pod.ready_since() <= failure.last_transition_time;
    let unready = |pod| Write::change_status(pod, |tree| Condition::new("Ready", false, view.now()).set_on_pod(tree));
    view.seen(PODS, Query::OnNode(node.name()))
        .into_iter()
        .filter(|pod| pod.view().is_ok_and(is_stale))
        .map(unready)
        .collect()
}
