//! The subresource `binding`.

use super::{Field, Outcome, Refusal, Reply, Request};
use crate::object::views::{Condition, Pod};
use crate::object::{Kind, Typed};

impl Request<'_> {
    pub(super) fn bind(&self, node: &str) -> Outcome {
        let (assignment, stored) = (self.assignment(node)?, self.stored()?);
        let scheduled = Condition::new("PodScheduled", true, self.now).into_field_of(stored);
        Ok(Reply { code: 201, ..Reply::modified(self.edited(stored, vec![assignment, scheduled])?) })
    }

    /// The field that gives the stored pod its node, if it can still be assigned one.
    pub(super) fn assignment(&self, node: &str) -> Result<Field, Refusal> {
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
        Ok(Field::new("/spec/nodeName", node.to_owned()))
    }

    pub(super) fn stored_pod(&self) -> Result<Typed<'_, Pod>, Refusal> {
        if self.key.kind() != Kind::POD {
            return Err(Refusal::no_such_subresource());
        }
        self.stored()?.typed().map_err(Refusal::bad_request)
    }
}
