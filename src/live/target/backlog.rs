//! Whether a real cluster still has work to do. One that is busy or rate-limited is as still as one that is done.

use crate::engine::{Engine, Registry};
use crate::error::Result;
use crate::object::views::{Phase, Pod};
use crate::object::{Cluster, Kind, Time, Typed};
use crate::store::Query;

/// The reconcilers whose real counterparts run in every cluster, and act at once on what is in a namespace.
const PROMPT: [&str; 8] = [
    "endpoints",
    "endpoint-slices",
    "slice-mirroring",
    "replica-set",
    "deployment",
    "stateful-set",
    "daemon-set",
    "garbage-collector",
];

/// An engine that shadows those controllers.
pub(super) fn shadows(start: Time) -> Result<Engine> {
    Ok(Engine::shadowing(&Registry::built_in().only(&PROMPT)?, start, &[Kind::NODE]))
}

/// Whether a write has fallen due, or a pod has been created, after `time`, and is still waited for.
pub(super) fn has_work_since(shadows: &Engine, time: Time) -> bool {
    let pods = shadows.store().select(Cluster::default(), Kind::POD, Query::All);
    let starting = pods.into_iter().filter_map(|pod| pod.typed().ok()).filter(is_starting);
    let due = shadows.wants().into_iter().map(|want| want.due_since);
    starting.map(|pod| pod.meta().created).chain(due).any(|since| since > Some(time))
}

fn is_starting(pod: &Typed<'_, Pod>) -> bool {
    let is_unschedulable = pod.status.conditions.get("PodScheduled").is_some_and(|scheduled| !scheduled.holds());
    pod.status.phase == Phase::Pending && pod.is_active() && !is_unschedulable
}
