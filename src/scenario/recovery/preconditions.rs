//! The state of the objects that a step acts on. If a fault has changed it, the two runs may rightly end differently.

use serde::Deserialize;

use super::aliases::stem;
use super::end_state::is_retired_replica_set;
use super::run::{Line, Run};
use super::tally::is_history;
use crate::kinds;
use crate::object::views::nullable;
use crate::object::{Key, Kind, Object, Text};
use crate::scenario::Testbed;
use crate::scenario::file::Step;
use crate::store::{Query, Store};

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Preconditions(Vec<ObjectState>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct ObjectState {
    key: Key,
    is_terminating: bool,
    finalizers: Vec<Text>,
    /// Only for Kubernetes' workloads. A step may overtake any other controller, which has to cope.
    progress: Option<(Status, bool)>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Workload {
    #[serde(deserialize_with = "nullable")]
    status: Observed,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Observed {
    observed_generation: i64,
    #[serde(flatten)]
    status: Status,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    phase: Text,
    replicas: i64,
    updated_replicas: i64,
    available_replicas: i64,
    update_revision: Text,
    current_revision: Text,
    desired_number_scheduled: i64,
    updated_number_scheduled: i64,
    number_available: i64,
    succeeded: i64,
    failed: i64,
    disruptions_allowed: i64,
    #[serde(deserialize_with = "nullable")]
    conditions: Vec<Condition>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
struct Condition {
    r#type: Text,
    status: Text,
}

impl Preconditions {
    pub fn of(line: &Line, run: &Run<'_>) -> Self {
        let Line::Step(index) = line else { return Self::default() };
        let (step, simulation) = (&run.scenario.file.steps[*index].value, &run.simulation);
        let store = simulation.store();
        let mut objects: Vec<&Object> = match (step, step.target()) {
            (_, Some(target)) => simulation.found(target).unwrap_or_default(),
            (Step::Apply(manifests), _) => {
                let manifests = manifests.load(run.scenario.folder()).unwrap_or_default();
                let keys = manifests.iter().filter_map(|manifest| simulation.key_of(manifest).ok());
                keys.filter_map(|key| store.get(&key)).collect()
            }
            // An invariant, or a change to a broker or the cloud, can bear on anything.
            (Step::Invariant(_) | Step::World(_), _) => return Self::new(store.objects()),
            _ => Vec::new(),
        };
        let owners: Vec<&Object> = objects.iter().flat_map(|object| workloads_over(object, store)).collect();
        if let Step::Evict(_) = step {
            let budgets =
                |pod: &Object| store.select(pod.key().cluster(), Kind::POD_DISRUPTION_BUDGET, Query::Selecting(pod));
            objects.extend(objects.iter().copied().flat_map(budgets).collect::<Vec<_>>());
        }
        let mut next = 0;
        while let Some(&object) = objects.get(next) {
            objects.extend(workloads_under(object, store));
            next += 1;
        }
        Self::new(objects.into_iter().chain(owners))
    }

    fn new<'a>(objects: impl Iterator<Item = &'a Object>) -> Self {
        let mut states: Vec<ObjectState> = objects
            .filter(|object| !is_retired_replica_set(object) && !is_history(object))
            .map(ObjectState::of)
            .collect();
        states.sort();
        Self(states)
    }
}

/// What a change does to these depends, by design, on the pods that they have.
fn workloads_under<'a>(object: &Object, store: &'a Store) -> Vec<&'a Object> {
    let (kind, query) = match object.kind() {
        Kind::NODE => (Kind::POD, Query::OnNode(object.name())),
        kind => match kinds::of(kind).dependents() {
            None | Some(Kind::ENDPOINT_SLICE) => return Vec::new(),
            Some(dependents) => (dependents, Query::OwnedBy(object)),
        },
    };
    store.select(object.key().cluster(), kind, query)
}

/// A pod that fails before its rollout is seen to be complete fails the rollout.
fn workloads_over<'a>(object: &'a Object, store: &'a Store) -> impl Iterator<Item = &'a Object> {
    let controller = |object: &&Object| store.get(&object.meta().controller()?.key(object.key()));
    let owners = std::iter::successors(Some(object), controller).skip(1).take(2);
    owners.filter(|owner| [Kind::DEPLOYMENT, Kind::STATEFUL_SET, Kind::DAEMON_SET].contains(&owner.kind()))
}

impl ObjectState {
    fn of(object: &Object) -> Self {
        let workloads = [
            Kind::POD,
            Kind::NODE,
            Kind::REPLICA_SET,
            Kind::REPLICATION_CONTROLLER,
            Kind::DEPLOYMENT,
            Kind::STATEFUL_SET,
            Kind::DAEMON_SET,
            Kind::JOB,
            Kind::POD_DISRUPTION_BUDGET,
        ];
        let progress = |Workload { status: observed }: &Workload| {
            let mut status = observed.status.clone();
            status.conditions.sort();
            (status, observed.observed_generation == object.meta().generation)
        };
        Self {
            key: stem(object).map_or_else(|| object.key().clone(), |stem| object.key().sibling(object.kind(), &stem)),
            is_terminating: object.meta().is_terminating(),
            finalizers: object.meta().finalizers.to_vec(),
            progress: workloads.contains(&object.kind()).then(|| object.view().ok().map(progress)).flatten(),
        }
    }
}
