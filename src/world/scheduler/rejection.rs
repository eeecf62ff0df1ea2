//! Why a node does not take a pod, and the summary of that for all nodes.

use std::borrow::Cow;
use std::collections::BTreeMap;

pub(super) struct Rejection {
    pub reasons: Vec<Cow<'static, str>>,
    /// Whether other pods are in the way, so that preempting them may help.
    pub is_by_pods: bool,
}

impl Rejection {
    pub fn by_node(reason: &'static str) -> Self {
        Self { reasons: vec![reason.into()], is_by_pods: false }
    }

    pub fn by_pods(reason: &'static str) -> Self {
        Self { is_by_pods: true, ..Self::by_node(reason) }
    }
}

/// Such as `0/3 nodes are available: 1 Insufficient cpu, 2 node(s) were unschedulable.`, from one rejection for each node.
pub(super) fn summary(rejections: &[Rejection]) -> String {
    let mut counts = BTreeMap::<&str, usize>::new();
    rejections.iter().flat_map(|it| &it.reasons).for_each(|reason| *counts.entry(reason).or_default() += 1);
    let mut reasons: Vec<String> = counts.iter().map(|(reason, count)| format!("{count} {reason}")).collect();
    reasons.sort();
    unavailable(rejections.len(), &reasons.join(", "))
}

pub(super) fn unavailable(nodes: usize, why: &str) -> String {
    format!("0/{nodes} nodes are available: {why}.")
}
