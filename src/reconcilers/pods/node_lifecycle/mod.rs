//! `node-lifecycle`: notices a silent node, taints it, and marks its pods as not ready.

mod eviction;

use std::time::Duration;

use serde_json::json;

use self::eviction::Limits;
use super::FAMILY;
use crate::api::{Outcome, Subresource, Write};
use crate::engine::{ApiEvent, Context, Plan, Queue, Reconciler, Setting, Spec, Unknown, View};
use crate::object::views::{
    Condition, LEASES, NODE_LEASE_NAMESPACE, NODES, NOT_READY_TAINT, Node, PODS, Pod, Taint, UNREACHABLE_TAINT,
    UNSCHEDULABLE_TAINT,
};
use crate::object::{Key, Kind, Map, Object, Time, Typed, parse_duration};
use crate::reconcilers::features::{Feature, Features};
use crate::reconcilers::marks::controller_manager;
use crate::store::{Change, Index, Query};

const GRACE_PERIOD: &str = "nodeMonitorGracePeriod";
const STARTUP_GRACE_PERIOD: &str = "nodeStartupGracePeriod";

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

/// Files a node that is down under its name, and all of them under an empty one.
const IF_DOWN: Index =
    Index::new("kreplay/down", |node| if is_down(node) { vec!["".into(), node.name().into()] } else { Vec::new() });

#[derive(Clone)]
pub(super) struct NodeLifecycle {
    /// How long a node may be silent. The default depends on the version.
    grace_period: Option<Duration>,
    /// The same, for one that has never reported.
    startup_grace_period: Duration,
    /// How often the real controller looks at the nodes.
    monitor_period: Duration,
    limits: Limits,
    /// By this controller's clock, since a node's own may be off.
    last_heard: Map<Key, Time>,
    /// For each node that was seen to fall silent, whether it had been ready.
    was_ready: Map<Key, bool>,
}

impl Default for NodeLifecycle {
    fn default() -> Self {
        Self {
            grace_period: None,
            startup_grace_period: Duration::from_secs(60),
            monitor_period: Duration::from_secs(5),
            limits: Limits::default(),
            last_heard: Map::default(),
            was_ready: Map::default(),
        }
    }
}

impl Reconciler for NodeLifecycle {
    fn spec(&self) -> Spec {
        controller_manager("node-lifecycle", FAMILY)
            .records_as("node-controller")
            .reads(NODES)
            .reads_optional(LEASES)
            .reads_optional(PODS)
    }

    fn settings(&mut self) -> Vec<Setting<'_>> {
        let periods = [
            Setting::with(GRACE_PERIOD, |value| parse_duration(value).map(|parsed| self.grace_period = Some(parsed))),
            Setting::duration(STARTUP_GRACE_PERIOD, &mut self.startup_grace_period),
            Setting::duration("nodeMonitorPeriod", &mut self.monitor_period),
        ];
        periods.into_iter().chain(self.limits.settings()).collect()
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
                if !change.after().is_some_and(is_silent) {
                    self.was_ready.swap_remove(key);
                } else if let Some(before) = change.before().filter(|before| !is_silent(before)) {
                    self.was_ready.insert(key.clone(), before.view().is_ok_and(Node::is_ready));
                }
                queue.add(key.clone());
                // Whether the other failed nodes may be emptied depends on this one.
                let has_turned = change.before().is_some() && change.alters(is_down);
                if has_turned && change.versions().any(|node| self.limits.may_be_tipped_by(node, view)) {
                    queue.extend(
                        view.seen(NODES, Query::Indexed(IF_DOWN, "")).into_iter().map(|node| node.key().clone()),
                    );
                }
            }
            Kind::POD => {
                let node = change.object().view::<Pod>().map_or("", |pod| &pod.spec.node_name);
                let down = if node.is_empty() { Vec::new() } else { view.seen(NODES, Query::Indexed(IF_DOWN, node)) };
                queue.extend(down.into_iter().filter(|node| is_silent(node)).map(|node| node.key().clone()));
            }
            _ => {}
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        // With a stale view, a renewed Lease would look expired.
        cx.caught_up([Kind::LEASE, Kind::NODE])?;
        let Some(node) = cx.get(NODES, key)? else { return Ok(Plan::none()) };
        let (setting, grace_period) = self.grace_period(node, cx);
        let deadline = self.last_sign_of_life(key, cx)?.map(|heard| heard + grace_period);
        if deadline.is_some_and(|deadline| deadline <= cx.now()) && !is_silent(node.object()) {
            let message = format!("Node {} status is now: NodeNotReady", key.name());
            let event = node.is_ready().then(|| ApiEvent::normal(node.object(), "NodeNotReady", message));
            let plan = Plan::from(mark_unknown(node, cx.now())).record(event);
            return Ok(plan.within(self.monitor_period).assuming(setting, grace_period));
        }
        // It acts in one look on what it found in the last.
        let reaction_time = self.monitor_period.saturating_mul(2);
        let mut plan = Plan::none().again_at(deadline.filter(|deadline| *deadline > cx.now())).within(reaction_time);
        if !Features::of(cx).may_lack(Feature::ConditionTaints) {
            let pace = if is_down(node.object()) { self.limits.pace(node.object(), cx)? } else { None };
            let has_begun = node.spec.taints.iter().any(is_eviction_taint);
            plan = plan.and(retaint(node, pace.as_ref().is_some_and(|pace| has_begun || !pace.is_halted()), cx.now()));
            if let Some(pace) = pace.filter(|pace| !has_begun && !pace.is_halted()) {
                plan = self.limits.in_turn(plan, &pace, reaction_time);
            }
        }
        // The real controller marks pods only as it turns a ready node to `Unknown`. A first list does not show whether it did.
        let marks_pods = is_silent(node.object()) && self.was_ready.get(key).copied().unwrap_or(!cx.is_shadow());
        Ok(if marks_pods { plan.and(mark_pods_unready(node, cx)) } else { plan })
    }

    fn event_for(&self, _key: &Key, write: &Write, outcome: &Outcome, _view: &View<'_>) -> Option<ApiEvent> {
        let pod = &outcome.as_ref().ok().filter(|_| write.key().kind() == Kind::POD)?.object;
        Some(ApiEvent::warning(pod, "NodeNotReady", "Node is not ready"))
    }
}

impl NodeLifecycle {
    /// How long the node may be silent, and the setting that says so.
    fn grace_period(&self, node: Typed<'_, Node>, cx: &Context<'_>) -> (&'static str, Duration) {
        if readiness(node.object()).is_none() {
            return (STARTUP_GRACE_PERIOD, self.startup_grace_period);
        }
        let default = if Features::of(cx).may_have(Feature::LongerNodeGracePeriod) { 50 } else { 40 };
        (GRACE_PERIOD, self.grace_period.unwrap_or(Duration::from_secs(default)))
    }

    /// Without the node's Lease there is no telling, unless all is known.
    fn last_sign_of_life(&self, node: &Key, view: &View<'_>) -> Result<Option<Time>, Unknown> {
        if !view.is_recorded(LEASES) {
            return Ok(None);
        }
        let lease = view.get(LEASES, &Key::new(node.cluster(), LEASES, NODE_LEASE_NAMESPACE, node.name()))?;
        let can_tell = lease.is_some() || view.sees_everything_in(NODE_LEASE_NAMESPACE);
        let heard = self.last_heard.get(node).copied().max(lease.and_then(|lease| lease.spec.renew_time));
        Ok(heard.filter(|_| can_tell))
    }
}

fn readiness(node: &Object) -> Option<&Condition> {
    node.view::<Node>().ok()?.status.conditions.get("Ready")
}

fn is_down(node: &Object) -> bool {
    readiness(node).is_some_and(|ready| !ready.holds())
}

fn is_silent(node: &Object) -> bool {
    readiness(node).is_some_and(|ready| ready.status == "Unknown")
}

/// Other programs set `NoExecute` taints too.
fn is_eviction_taint(taint: &Taint) -> bool {
    taint.evicts() && (taint.key == NOT_READY_TAINT || taint.key == UNREACHABLE_TAINT)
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
fn retaint(node: Typed<'_, Node>, may_evict: bool, now: Time) -> Option<Write> {
    let applies =
        |condition, status| node.status.conditions.get(condition).is_some_and(|present| present.status == status);
    let mut wanted = Vec::new();
    for (condition, _, key) in CONDITION_TAINTS.into_iter().filter(|(condition, status, _)| applies(condition, *status))
    {
        wanted.push(Taint::new(key, "NoSchedule"));
        if condition == "Ready" && may_evict {
            wanted.push(Taint::new(key, "NoExecute"));
        }
    }
    wanted.extend(node.spec.unschedulable.then(|| Taint::new(UNSCHEDULABLE_TAINT, "NoSchedule")));

    let is_owned = |taint: &Taint| match taint.effect.as_str() {
        "NoSchedule" => taint.key == UNSCHEDULABLE_TAINT || CONDITION_TAINTS.iter().any(|(.., key)| taint.key == *key),
        _ => is_eviction_taint(taint),
    };
    let is_among = |taints: &[Taint], taint: &Taint| {
        taints.iter().any(|other| (&other.key, &other.effect) == (&taint.key, &taint.effect))
    };
    let mut taints = node.spec.taints.clone();
    taints.retain(|taint| !is_owned(taint) || is_among(&wanted, taint));
    wanted.retain(|taint| !is_among(&taints, taint));
    taints.extend(wanted.into_iter().map(|taint| Taint { time_added: Some(now.whole_seconds()), ..taint }));
    (taints != node.spec.taints).then(|| Write::edit(node.object(), [("/spec/taints", json!(taints))]))
}

/// A pod that turned ready after its node failed was reported by a kubelet that is still alive.
fn mark_pods_unready(node: Typed<'_, Node>, view: &View<'_>) -> Vec<Write> {
    let Some(failure) = readiness(node.object()) else { return Vec::new() };
    let is_stale = |pod: &Pod| pod.is_ready() && pod.ready_since() <= failure.last_transition_time;
    let unready = |pod| Write::change_status(pod, |tree| Condition::new("Ready", false, view.now()).set_on_pod(tree));
    view.seen(PODS, Query::OnNode(node.name()))
        .into_iter()
        .filter(|pod| pod.view().is_ok_and(is_stale))
        .map(unready)
        .collect()
}
