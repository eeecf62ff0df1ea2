//! What a slice of a trace has to tell a run: the writes to repeat, and how the world behaved.

mod placeholders;
mod refusals;
mod split;

use std::sync::Arc;
use std::time::Duration;

pub(super) use placeholders::{UNSEEN, is_unseen};
pub(super) use refusals::{Refusals, still_holds};
use serde_json::Value;
use split::Split;
pub(super) use split::{Act, OutsideWrite};

use super::Incident;
use super::containers::{Episodes, Learned};
use super::slice::Slice;
use super::survey::{Amounts, only_reports};
use crate::analysis::Verifier;
use crate::engine::Observer;
use crate::object::quantity::Quantity;
use crate::object::tree::{Tree, annotation};
use crate::object::{Field, Kind, Object, Time};
use crate::store::Store;
use crate::trace::{Event, Fact, Scope};
use crate::world::{Configuration, SILENT_ANNOTATION};

/// A trace may show an effect before its cause, so a fork lies at least this long before a change.
const LEAD: Duration = Duration::from_secs(1);

/// A fork looks this far back for a pause, in which no object is ahead of another.
const LONGEST_LEAD: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_millis(300);

pub(super) struct History {
    pub slice: Slice,
    events: Vec<Event>,
    /// The earliest first.
    pub writes: Vec<OutsideWrite>,
    pub containers: Arc<Learned>,
    pub refusals: Arc<Refusals>,
}

/// The state from which both runs go on.
pub(super) struct Fork {
    pub time: Time,
    pub store: Store,
    pub configuration: Configuration,
    /// It has watched all that came before.
    pub verifier: Verifier,
}

impl History {
    pub fn new(incident: &Incident<'_>, slice: Slice, events: Vec<Event>) -> Self {
        let events = placeholders::fill_in(events, incident.start, &slice, &incident.survey, incident.store);
        let mut split = Split::new(&incident.operators, &incident.registry, incident.start);
        let (mut store, mut configuration) = (Store::default(), Configuration::default());
        let (mut episodes, mut refusals) = (Episodes::default(), Refusals::default());
        for event in &events {
            let changes: Vec<_> = store.apply(event).collect();
            split.see(event, &changes, &store);
            refusals.see(event, &changes, &store);
            for change in &changes {
                if !configuration.see(change, event.time) && change.key().kind() == Kind::POD {
                    episodes.see_pod(change, &configuration, event.time);
                }
            }
        }
        let containers = Learned::new(episodes, incident.end).into();
        Self { slice, events, writes: split.finish(), containers, refusals: refusals.into() }
    }

    /// The cluster shortly before `time`.
    pub fn fork_before(&self, time: Time, incident: &Incident<'_>) -> Fork {
        let time = self.quiet_moment_before(time).max(incident.start);
        let (mut recorded, mut configuration) = (Store::default(), Configuration::default());
        let (mut verifier, mut store) = (incident.verifier.clone(), Store::default());
        for event in self.events.iter().take_while(|event| event.time <= time) {
            let changes: Vec<_> = recorded.apply(event).collect();
            verifier.event(event, &changes, &recorded);
            changes.iter().for_each(|change| _ = configuration.see(change, event.time));
            if matches!(event.fact, Fact::Listed(_) | Fact::Gap(_)) {
                store.apply(event).for_each(drop);
            }
        }
        // What the trace does not show of these has placeholders.
        let configured =
            incident.clusters.iter().flat_map(|it| [Kind::CONFIG_MAP, Kind::SECRET].map(|kind| Scope::kind(*it, kind)));
        configured.for_each(|scope| store.apply(&Event::inferred(time, Fact::Listed(scope))).for_each(drop));
        let taken = self.slice.room_taken_by_others(&incident.survey, time);
        for object in recorded.objects().filter(|object| !only_reports(object.kind())) {
            let object = object
                .with_fields(&[Field::new("/metadata/managedFields", Value::Null)])
                .unwrap_or_else(|_| object.clone());
            let object =
                if object.kind() == Kind::NODE { as_simulated(&object, taken.get(object.key())) } else { object };
            store.apply(&Event::new(time, Fact::Added(object))).for_each(drop);
        }
        Fork { time, store, configuration, verifier }
    }

    fn quiet_moment_before(&self, time: Time) -> Time {
        let earlier = &self.events[..self.events.partition_point(|event| event.time <= time - LEAD)];
        let mut moment = time - LEAD;
        for event in earlier.iter().rev().take_while(|event| time.since(event.time) < LONGEST_LEAD) {
            if moment.since(event.time) > PAUSE {
                break;
            }
            moment = event.time - Duration::from_micros(1);
        }
        if time.since(moment) + PAUSE < LONGEST_LEAD { moment } else { time - LEAD }
    }
}

/// `node` without the room that is `taken` by pods which are not simulated, and silent if it was.
fn as_simulated(node: &Object, taken: Option<&Amounts>) -> Object {
    let mut tree = node.tree();
    for (resource, amount) in taken.into_iter().flatten() {
        if let Some(room) = tree.entry("/status/allocatable").get_mut(resource.as_str()) {
            let whole: Quantity = serde_json::from_value(room.clone()).unwrap_or_default();
            *room = format!("{}m", (whole.0 - amount).max(0)).into();
        }
    }
    tree.set(&annotation(SILENT_ANNOTATION), is_silent(&tree["status"]).then_some(""));
    node.with_tree(&tree).unwrap_or_else(|_| node.clone())
}

/// Whether a node's `status` says that nothing is heard of its kubelet.
pub(super) fn is_silent(status: &Value) -> bool {
    status.items("/conditions").iter().any(|it| it["type"] == "Ready" && it["status"] == "Unknown")
}
