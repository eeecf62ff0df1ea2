//! The Events that a StatefulSet gets about its pods and claims.

use super::identity::split_ordinal;
use crate::api::{Action, Outcome, Write};
use crate::engine::ApiEvent;
use crate::object::{Kind, Object};

pub(super) fn written(set: &Object, write: &Write, outcome: &Outcome) -> Option<ApiEvent> {
    let (name, owner) = (write.key().name(), set.name());
    let verb = match (write.action(), write.key().kind()) {
        (Action::Create(_), Kind::POD | Kind::PERSISTENT_VOLUME_CLAIM) => "Create",
        (Action::Delete(_), Kind::POD) => "Delete",
        (Action::Edit { fields, .. }, Kind::POD)
            if fields.iter().any(|it| it.path().starts_with("/metadata/labels")) =>
        {
            "Update"
        }
        _ => return None,
    };
    let (action, pod) = (verb.to_lowercase(), format!("Pod {owner}-{} in StatefulSet {owner}", split_ordinal(name)?.1));
    let message = match (write.key().kind(), outcome) {
        (Kind::POD, Ok(_)) => format!("{action} {pod} successful"),
        (Kind::POD, Err(refusal)) => format!("{action} {pod} failed error: {}", refusal.message),
        (_, Ok(_)) => format!("{action} Claim {name} {pod} success"),
        (_, Err(refusal)) => format!("{action} Claim {name} for {pod} failed error: {}", refusal.message),
    };
    Some(match outcome {
        Ok(_) => ApiEvent::normal(set, &format!("Successful{verb}"), message),
        Err(_) => ApiEvent::warning(set, &format!("Failed{verb}"), message),
    })
}
