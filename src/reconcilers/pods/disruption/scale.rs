//! How many pods the controllers of a budget's pods ask for.

use crate::engine::{Unknown, View};
use crate::error::Result;
use crate::object::views::{Deployment, Pod, ReplicaSet, StatefulSet};
use crate::object::{Key, Kind, Map, Object, Typed};

pub(super) const SCALABLE: [Kind; 4] =
    [Kind::DEPLOYMENT, Kind::REPLICA_SET, Kind::STATEFUL_SET, Kind::REPLICATION_CONTROLLER];

pub(super) enum Scale {
    Known(i64),
    /// A controller is of a custom kind, or of one that the trace lacks. Its pods have been counted in its place.
    Guessed(i64),
    /// A controller is missing or has no replicas, and the budget then allows nothing.
    Failed(String),
}

pub(super) fn replicas(workload: &Object) -> Result<i64> {
    match workload.kind() {
        Kind::DEPLOYMENT => workload.view().map(Deployment::replicas),
        Kind::STATEFUL_SET => workload.view().map(|set: &StatefulSet| set.replicas() as i64),
        _ => workload.view().map(ReplicaSet::replicas),
    }
}

/// Pods without a controller add nothing.
pub(super) fn of(pods: &[Typed<'_, Pod>], view: &View<'_>) -> Result<Scale, Unknown> {
    let (mut known, mut guessed) = (Map::<&Key, i64>::default(), None);
    for pod in pods {
        let mut top = pod.object();
        while let Some(owner) = top.meta().controller() {
            let key = owner.key(top.key());
            let kind = key.kind();
            // A ReplicaSet speaks for itself, unless it is a Deployment's.
            if top.kind() != Kind::POD && (top.kind(), kind) != (Kind::REPLICA_SET, Kind::DEPLOYMENT) {
                break;
            }
            let is_scalable = SCALABLE.contains(&kind);
            if !is_scalable && !kind.is_custom() {
                let resource = kind.qualify(&kind.plural());
                return Ok(Scale::Failed(format!("{resource} does not implement the scale subresource")));
            }
            if !is_scalable || !view.is_recorded(kind) {
                *guessed.get_or_insert(0) += i64::from(pod.is_active());
                top = pod.object();
                break;
            }
            match view.object(&key)?.filter(|found| owner.refers_to(found)) {
                Some(found) => top = found,
                None => return Ok(Scale::Failed(format!("found no controllers for pod {:?}", pod.name()))),
            }
        }
        if top.kind() != Kind::POD {
            known.insert(top.key(), replicas(top)?);
        }
    }
    let known = known.values().sum();
    Ok(guessed.map_or(Scale::Known(known), |guessed| Scale::Guessed(known + guessed)))
}
