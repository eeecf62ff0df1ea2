//! Which pods a ReplicaSet deletes first when it scales down.

use std::cmp::Reverse;

use crate::engine::View;
use crate::object::views::{PODS, Pod, REPLICA_SETS};
use crate::object::{Map, Object, Time, Typed};
use crate::store::Query;

const DELETION_COST: &str = "controller.kubernetes.io/pod-deletion-cost";

/// Sorts the pods of `set` so that those whose loss hurts least come first.
pub(super) fn sort_for_deletion(pods: &mut [Typed<'_, Pod>], set: &Object, view: &View<'_>) {
    let crowding = related_pods_per_node(set, view);
    // Ages count by their order of magnitude, so that the newest node does not lose all its pods.
    let age = |since: Option<Time>| since.and_then(|since| view.now().since(since).as_nanos().checked_ilog2());
    pods.sort_by_cached_key(|pod| {
        let cost = pod.object().annotations().ok().and_then(|all| all.get(DELETION_COST)?.parse::<i32>().ok());
        (
            (!pod.spec.node_name.is_empty(), pod.status.phase, pod.is_ready()),
            cost.unwrap_or(0),
            Reverse(crowding.get(pod.spec.node_name.as_str()).copied()),
            age(pod.ready_since()),
            Reverse(pod.restarts()),
            age(pod.meta().created),
        )
    });
}

/// How many active pods each node has of all the ReplicaSets that share the controller of `set`.
fn related_pods_per_node<'a>(set: &Object, view: &View<'a>) -> Map<&'a str, usize> {
    let deployment = set.meta().controller().and_then(|controller| view.peek(&controller.key(set.key())));
    let siblings = deployment.into_iter().flat_map(|deployment| view.seen(REPLICA_SETS, Query::OwnedBy(deployment)));
    let mut counts = Map::default();
    for pod in siblings.flat_map(|sibling| view.seen(PODS, Query::OwnedBy(sibling))) {
        if let Some(pod) = pod.typed::<Pod>().ok().filter(|pod| pod.is_active()) {
            *counts.entry(pod.view().spec.node_name.as_str()).or_default() += 1;
        }
    }
    counts
}
