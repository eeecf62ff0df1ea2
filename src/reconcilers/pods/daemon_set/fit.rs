//! Which nodes a DaemonSet's pods belong on, and how a pod is tied to its node.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Daemons, GENERATION_LABEL};
use crate::api::Write;
use crate::error::Result;
use crate::object::Object;
use crate::object::tree::Tree;
use crate::object::views::{
    NODE_NAME_FIELD, NOT_READY_TAINT, Node, PODS, Placement, REVISION_LABEL, Taint, UNREACHABLE_TAINT,
    UNSCHEDULABLE_TAINT,
};
use crate::reconcilers::pods::template::pod_from;

const REQUIRED_TERMS: &str =
    "/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms";

/// The taints that every daemon tolerates, with their effects.
const TOLERATED: [(&str, &str); 6] = [
    (NOT_READY_TAINT, "NoExecute"),
    (UNREACHABLE_TAINT, "NoExecute"),
    ("node.kubernetes.io/disk-pressure", "NoSchedule"),
    ("node.kubernetes.io/memory-pressure", "NoSchedule"),
    ("node.kubernetes.io/pid-pressure", "NoSchedule"),
    (UNSCHEDULABLE_TAINT, "NoSchedule"),
];

/// A daemon on the host's network may be what sets up the pods' network.
const TOLERATED_ON_HOST_NETWORK: (&str, &str) = ("node.kubernetes.io/network-unavailable", "NoSchedule");

/// How a node suits a DaemonSet.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Fit {
    /// It should have a pod.
    Wanted,
    /// A pod that is there may stay, but a `NoSchedule` taint keeps new ones off.
    Tolerated,
    /// It must have none.
    Unfit,
    /// The node does not exist.
    #[default]
    Gone,
}

#[derive(Deserialize)]
struct Templated {
    spec: TemplatedSpec,
}

#[derive(Deserialize)]
struct TemplatedSpec {
    #[serde(default)]
    template: Placement,
}

impl Fit {
    pub fn of(set: &Object, node: &Object) -> Result<Self> {
        let pod = &set.view::<Templated>()?.spec.template;
        let repels = |taint: &&Taint| {
            pod.is_repelled_by(taint) && !tolerated(pod.spec.host_network).any(|it| it == (&taint.key, &taint.effect))
        };
        let mut repelling = node.view::<Node>()?.spec.taints.iter().filter(repels);
        let is_named = pod.spec.node_name.is_empty() || pod.spec.node_name == node.name();
        Ok(if !is_named || !pod.selects(node) || repelling.clone().any(Taint::evicts) {
            Self::Unfit
        } else if repelling.next().is_some() {
            Self::Tolerated
        } else {
            Self::Wanted
        })
    }
}

fn tolerated<'a>(on_host_network: bool) -> impl Iterator<Item = (&'a str, &'a str)> {
    TOLERATED.into_iter().chain(on_host_network.then_some(TOLERATED_ON_HOST_NETWORK))
}

impl Daemons<'_> {
    /// The scheduler binds the pod, and its affinity leaves it only this `node`.
    pub(super) fn create_pod(&self, node: &str) -> Write {
        let mut pod = pod_from(&self.set.spec.template, self.set.object());
        pod.set(&format!("/metadata/labels/{REVISION_LABEL}"), self.hash);
        pod.set(&format!("/metadata/labels/{GENERATION_LABEL}"), self.generation);
        pod.set(
            REQUIRED_TERMS,
            json!([{"matchFields": [{"key": NODE_NAME_FIELD, "operator": "In", "values": [node]}]}]),
        );
        for (key, effect) in tolerated(pod.at("/spec/hostNetwork") == true) {
            let toleration = json!({"key": key, "operator": "Exists", "effect": effect});
            let is_alike = |own: &&mut Value| ["key", "operator", "effect"].iter().all(|it| own[it] == toleration[it]);
            match pod.items_mut("/spec/tolerations").iter_mut().find(is_alike) {
                Some(own) => *own = toleration,
                None => pod.push("/spec/tolerations", toleration),
            }
        }
        Write::generate(&self.set.key().sibling(PODS, &format!("{}-", self.set.name())), pod)
    }
}
