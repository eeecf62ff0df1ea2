//! What a step finds when it is taken. On another footing it is another step, with another right ending.

use super::aliases::stem;
use super::run::{Line, Run};
use crate::object::views::{Phase, Pod};
use crate::object::{Key, Kind, Object};
use crate::scenario::Testbed;
use crate::scenario::file::Step;

/// The objects that a step acts on.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Footing(Vec<Standing>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Standing {
    key: Key,
    is_terminating: bool,
    /// A pod's phase, and whether it is bound and ready.
    pod: Option<(Phase, bool, bool)>,
}

impl Footing {
    pub fn of(line: &Line, run: &Run<'_>) -> Self {
        let Line::Step(index) = line else { return Self::default() };
        let (step, simulation) = (&run.scenario.file.steps[*index].value, &run.simulation);
        let objects = match step {
            Step::Apply(manifests) => {
                let manifests = manifests.load(run.scenario.folder()).unwrap_or_default();
                let keys = manifests.iter().filter_map(|manifest| simulation.key_of(manifest).ok());
                keys.filter_map(|key| simulation.store().get(&key)).collect()
            }
            _ => step.target().and_then(|target| simulation.found(target).ok()).unwrap_or_default(),
        };
        let mut standings: Vec<Standing> = objects.into_iter().map(Standing::of).collect();
        standings.sort();
        Self(standings)
    }
}

impl Standing {
    fn of(object: &Object) -> Self {
        let pod = (object.kind() == Kind::POD).then(|| object.view::<Pod>().ok()).flatten();
        Self {
            key: stem(object).map_or_else(|| object.key().clone(), |stem| object.key().sibling(object.kind(), &stem)),
            is_terminating: object.meta().is_terminating(),
            pod: pod.map(|pod| (pod.status.phase, pod.spec.node_name.is_empty(), pod.is_ready())),
        }
    }
}
