//! The subresources that are objects of their own: `scale` and `binding`.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Outcome, Refusal, Reply, Request};
use crate::object::tree::Tree;
use crate::object::views::{Condition, Pod};
use crate::object::{Kind, Selector, Typed};

const SCALE_FIELDS: [&str; 3] = ["/metadata/uid", "/metadata/resourceVersion", "/spec/replicas"];

/// The `Scale` of a workload.
pub(crate) fn scale_of(workload: &Value) -> Value {
    let mut scale = json!({"apiVersion": "autoscaling/v1", "kind": "Scale"});
    for path in ["/metadata/name", "/metadata/namespace", "/metadata/creationTimestamp"].into_iter().chain(SCALE_FIELDS)
    {
        scale.copy_from(workload, path);
    }
    scale.set("/status/replicas", workload.at("/status/replicas").as_i64().unwrap_or(0));
    let selector = Selector::deserialize(workload.at("/spec/selector"));
    scale.set("/status/selector", selector.ok().map(|selector| selector.to_string()));
    scale
}

/// The workload that a written `Scale` asks for.
pub(super) fn scaled(workload: &Value, scale: &Value) -> Value {
    let mut tree = workload.clone();
    SCALE_FIELDS.into_iter().for_each(|path| tree.copy_from(scale, path));
    tree.set_default("/spec/replicas", 0);
    tree
}

impl Request<'_> {
    pub(super) fn bind(&self, node: &str) -> Outcome {
        let mut tree = self.assigned(node)?;
        Condition::new("PodScheduled", true, self.now).set_on_pod(&mut tree);
        Ok(Reply { code: 201, ..Reply::modified(self.new_version(&mut tree, Some(self.stored()?))?) })
    }

    /// The stored pod with `node` as its node, if it can still be assigned one.
    pub(super) fn assigned(&self, node: &str) -> Result<Value, Refusal> {
        let pod = self.stored_pod()?;
        if pod.meta().is_terminating() {
            return Err(Refusal::conflict(self.key, "the pod is being deleted, and cannot be assigned to a host"));
        }
        if !pod.spec.node_name.is_empty() {
            return Err(Refusal::conflict(
                self.key,
                format!("the pod is already assigned to node {:?}", pod.spec.node_name),
            ));
        }
        let mut tree = pod.object().tree();
        tree.set("/spec/nodeName", node);
        Ok(tree)
    }

    pub(super) fn stored_pod(&self) -> Result<Typed<'_, Pod>, Refusal> {
        if self.key.kind() != Kind::POD {
            return Err(Refusal::no_such_subresource());
        }
        self.stored()?.typed().map_err(Refusal::bad_request)
    }
}
