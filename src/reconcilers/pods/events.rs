//! The Events that several controllers record alike.

use crate::api::{Action, Outcome, Reason, Write};
use crate::engine::ApiEvent;
use crate::object::{Kind, Object};

/// What a ReplicaSet, DaemonSet or Job, the `owner`, is told of the creation or deletion of one of its pods.
pub(super) fn pod_written(owner: &Object, write: &Write, outcome: &Outcome) -> Option<ApiEvent> {
    Some(match (write.action(), outcome) {
        _ if write.key().kind() != Kind::POD => return None,
        (Action::Create(_) | Action::Generate(_), Ok(reply)) => {
            ApiEvent::normal(owner, "SuccessfulCreate", format!("Created pod: {}", reply.object.name()))
        }
        (Action::Create(_) | Action::Generate(_), Err(refusal)) if !refusal.namespace_terminating => {
            ApiEvent::warning(owner, "FailedCreate", format!("Error creating: {}", refusal.message))
        }
        (Action::Delete(_), Ok(_)) => {
            ApiEvent::normal(owner, "SuccessfulDelete", format!("Deleted pod: {}", write.key().name()))
        }
        (Action::Delete(_), Err(refusal)) if refusal.reason != Reason::NotFound => {
            ApiEvent::warning(owner, "FailedDelete", format!("Error deleting: {}", refusal.message))
        }
        _ => return None,
    })
}
