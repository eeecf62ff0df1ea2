//! Snapshots that are the same in every run, although a program has had a part in them.

use serde_json::Value;

use super::drawn::{Drawn, is_by_program};
use super::is_bookkeeping;
use crate::error::Result;
use crate::object::tree::{Tree, annotation};
use crate::object::{Key, Kind, Object, Set};
use crate::scenario::mask::Mask;
use crate::scenario::{Simulation, Testbed};
use crate::trace::Fact;

/// It depends on which changes a controller happened to take together.
const TRIGGER_TIME: &str = "endpoints.kubernetes.io/last-change-trigger-time";

impl Simulation {
    /// What a snapshot has unless it says otherwise: the foreground, without a program's Events and Leases.
    pub(in crate::scenario) fn steady_foreground(&self) -> Vec<&Object> {
        let (mut objects, made) = (self.foreground(), self.made_by_program());
        objects.retain(|object| !(is_bookkeeping(object.kind()) && made.contains(object.key())));
        objects
    }

    /// A snapshot of `objects`, with `masks` put on them. Of the implicit fields it has only those that are `shown`.
    pub(in crate::scenario) fn masked_snapshot(
        &self,
        objects: &[&Object],
        shown: &[String],
        masks: &[Mask],
    ) -> Result<String> {
        let mut drawn = Drawn::default();
        drawn.catch_up(self, masks);
        let made = self.made_by_program();

        let places =
            masks.iter().map(|mask| mask.object.place(self.store(), self.home())).collect::<Result<Vec<_>>>()?;
        let edit = |object: &Object, tree: &mut Value| {
            let fitting = masks.iter().zip(&places).filter(|(mask, place)| mask.object.fits(place, object));
            fitting.for_each(|(mask, _)| mask.put_on(tree));
            if made.contains(object.key()) {
                leave_out_timing(object.kind(), tree);
            }
            drawn.mask(tree);
        };
        let documents = self.documents(objects, shown, edit);

        // Titles and references are made from the keys, which the edit does not reach.
        let mask = |text: String| drawn.masked(&text).unwrap_or(text);
        let keys = objects.iter().map(|object| object.key().sibling(object.kind(), &mask(object.name().into())));
        let mut documents: Vec<(Key, String)> = keys.zip(documents.into_iter().map(mask)).collect();
        if objects.iter().any(|object| drawn.masked(object.name()).is_some()) {
            documents.sort();
        }
        Ok(documents.into_iter().map(|(_, text)| text).collect())
    }

    fn made_by_program(&self) -> Set<&Key> {
        let events = if self.program_clock.is_some() { self.events() } else { &[] };
        let created = events.iter().filter(|event| is_by_program(event) && matches!(event.fact, Fact::Added(_)));
        created.filter_map(|event| Some(event.fact.object()?.key())).collect()
    }
}

/// How often a program rewrites its own objects is up to its timers, and Go walks a map in a random order.
fn leave_out_timing(kind: Kind, tree: &mut Value) {
    for path in ["/metadata/generation", "/status/observedGeneration", &annotation(TRIGGER_TIME)] {
        tree.remove(path);
    }
    if tree.at("/metadata/annotations").as_object().is_some_and(serde_json::Map::is_empty) {
        tree.remove("/metadata/annotations");
    }
    if kind == Kind::ENDPOINT_SLICE {
        tree.items_mut("/endpoints").sort_by_cached_key(|endpoint| endpoint["addresses"].to_string());
        tree.items_mut("/ports").sort_by_cached_key(|port| port["name"].to_string());
    }
}
