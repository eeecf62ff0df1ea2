//! The subresource `binding`.

use serde_json::Value;

use super::{Outcome, Refusal, Reply, Request};
use crate::object::tree::Tree;
use crate::object::views::{Condition, Pod};
use crate::object::{Kind, Typed};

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
