//! `kubelet`: starts and stops the pods of every node. No container runs.

use std::net::Ipv4Addr;
use std::time::Duration;

use serde_json::json;

use super::containers::{self, Behaviour};
use super::{FAMILY, nodes};
use crate::api::{DeleteOptions, Write};
use crate::engine::{Context, Plan, Queue, Reconciler, Spec, Unknown, View};
use crate::error::Result;
use crate::object::tree::Tree;
use crate::object::views::{Condition, LEASES, NODES, Node, PODS, Phase, Pod};
use crate::object::{Key, Kind, Time, Typed, parse_duration};
use crate::store::{Change, Index, Query};

const START_DELAY_ANNOTATION: &str = "kreplay/start-delay";
const STOP_DELAY_ANNOTATION: &str = "kreplay/stop-delay";
const DEFAULT_DELAY: Duration = Duration::from_secs(1);

/// Pod addresses come from 10.128.0.0/9.
const POD_NETWORK: Ipv4Addr = Ipv4Addr::new(10, 128, 0, 0);
const POD_NETWORK_SIZE: u64 = 1 << 23;

const BY_IP: Index =
    Index::new("kreplay/pod-ip", |pod| pod.view::<Pod>().into_iter().flat_map(Pod::ips).cloned().collect());

#[derive(Clone)]
pub(super) struct Kubelet;

impl Reconciler for Kubelet {
    fn spec(&self) -> Spec {
        Spec::new("kubelet")
            .family(FAMILY)
            .reads(PODS)
            .reads(NODES)
            .reads_optional(LEASES)
            .stands_in(nodes::default_nodes)
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        if change.key().kind() != Kind::LEASE {
            queue.add(change.key().clone());
        }
        if change.key().kind() == Kind::NODE && change.alters(|node| node.typed().is_ok_and(is_working)) {
            queue.extend(view.seen(PODS, Query::OnNode(change.key().name())).into_iter().map(|pod| pod.key().clone()));
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        if key.kind() == Kind::NODE {
            let Some(node) = cx.get(NODES, key)? else { return Ok(Plan::none()) };
            return Ok(Plan::none().and(nodes::heartbeat(node, cx)?));
        }
        let Some(pod) = cx.get(PODS, key)? else { return Ok(Plan::none()) };
        let node = cx.get(NODES, &key.sibling(NODES, &pod.spec.node_name))?;
        let Some(node) = node.filter(|node| is_working(*node)) else { return Ok(Plan::none()) };

        Ok(match (pod.meta().terminating_since(), pod.status.phase) {
            (Some(since), _) => stop(pod, since, cx.now())?,
            (None, Phase::Pending) => start(pod, node, cx)?,
            (None, Phase::Running) => match Behaviour::of(pod)? {
                Behaviour::Crashes => containers::crash_loop(pod, cx.now()),
                _ => Plan::none().and(reassert_readiness(pod, node, cx.now())),
            },
            (None, _) => Plan::none(),
        })
    }
}

/// A recorded node has no annotation to say that it is silent, but its condition does.
fn is_working(node: Typed<'_, Node>) -> bool {
    node.is_ready() && !nodes::is_silent(node.object())
}

fn delay(pod: Typed<'_, Pod>, annotation: &str) -> Result<Duration> {
    let delay = pod.object().annotations()?.get(annotation).map_or(Ok(DEFAULT_DELAY), parse_duration);
    delay.map_err(|error| error.at(format_args!("{}: {annotation}", pod.key())))
}

fn start(pod: Typed<'_, Pod>, node: Typed<'_, Node>, cx: &Context<'_>) -> Result<Plan> {
    let now = cx.now();
    let Some(accepted) = pod.status.start_time else {
        let accept = Write::change_status(pod.object(), |tree| {
            let host = node.status.addresses.iter().find(|address| address.r#type == "InternalIP");
            tree.set("/status/hostIP", host.map(|host| host.address.as_str()));
            tree.set("/status/startTime", json!(now.whole_seconds()));
            for step in ["PodScheduled", "Initialized"] {
                Condition::new(step, true, now).set_on_pod(tree);
            }
            containers::set_state(tree, &json!({"waiting": {"reason": "ContainerCreating"}}));
            containers::set_readiness(tree, false, now);
        });
        return Ok(accept.into());
    };
    let started = accepted + delay(pod, START_DELAY_ANNOTATION)?;
    if now < started {
        return Ok(Plan::none().again_at(started));
    }
    let is_ready = Behaviour::of(pod)? == Behaviour::Healthy;
    let run = Write::change_status(pod.object(), |tree| {
        tree.set("/status/phase", "Running");
        tree.set_default("/status/podIP", free_ip(pod, cx));
        containers::set_running(tree, now);
        containers::set_readiness(tree, is_ready, now);
    });
    Ok(run.into())
}

/// Random for each pod, not sequential, so that it does not depend on the other pods.
fn free_ip(pod: Typed<'_, Pod>, cx: &Context<'_>) -> Option<String> {
    let start = cx.random(&format!("pod IP {}", pod.meta().uid), pod.key()) % POD_NETWORK_SIZE;
    (start..POD_NETWORK_SIZE)
        .chain(0..start)
        .map(|host| Ipv4Addr::from_bits(POD_NETWORK.to_bits() + host as u32))
        .filter(|ip| !matches!(ip.octets()[3], 0 | 255))
        .map(|ip| ip.to_string())
        .find(|ip| cx.seen(PODS, Query::Indexed(BY_IP, ip)).is_empty())
}

/// A pod that takes longer than its grace period is killed.
fn stop(pod: Typed<'_, Pod>, since: Time, now: Time) -> Result<Plan> {
    let stopped = since + delay(pod, STOP_DELAY_ANNOTATION)?;
    let killed = pod.meta().deletion.filter(|deadline| *deadline < stopped);
    let end = killed.unwrap_or(stopped);
    if now < end && !pod.is_finished() {
        return Ok(Plan::none().again_at(end));
    }
    let report = (!pod.is_finished()).then(|| {
        Write::change_status(pod.object(), |tree| {
            containers::finish(tree, if killed.is_some() { containers::KILLED } else { 0 }, now)
        })
    });
    let options = DeleteOptions { grace_seconds: Some(0), ..DeleteOptions::of(pod.object()) };
    Ok(Plan::none().and(report).and([Write::delete_with(pod.key(), options)]))
}

/// The node controller marks a silent node's pods as not ready. A kubelet that comes back undoes that.
fn reassert_readiness(pod: Typed<'_, Pod>, node: Typed<'_, Node>, now: Time) -> Option<Write> {
    let marked = pod.status.conditions.get("Ready").filter(|ready| !ready.holds())?.last_transition_time;
    let came_back = node.status.conditions.get("Ready")?.last_transition_time;
    (came_back.is_some() && marked <= came_back && pod.status.conditions.holds("ContainersReady"))
        .then(|| Write::change_status(pod.object(), |tree| containers::set_readiness(tree, true, now)))
}
