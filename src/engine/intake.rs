//! Fitting recorded events to a store in which reconcilers drive.

use super::spec::{Output, Part};
use super::worker::Worker;
use crate::object::tree::Tree;
use crate::object::{Cluster, Key, Object, Set};
use crate::store::{Derivation, Store};
use crate::trace::{Event, Fact};

#[derive(Clone)]
pub(super) struct Intake {
    /// What the driving reconcilers own.
    outputs: Vec<(Cluster, Output)>,
    /// The live recorded objects that are kept out. One stays out even if its owner lets it go.
    set_aside: Set<Key>,
    pub objects_set_aside: u64,
}

impl Intake {
    pub fn new(workers: &[Worker]) -> Self {
        let drivers = workers.iter().filter(|worker| worker.drives());
        let outputs = drivers.flat_map(|worker| worker.spec.outputs.iter().map(|output| (worker.cluster(), *output)));
        Self { outputs: outputs.collect(), set_aside: Set::default(), objects_set_aside: 0 }
    }

    /// The event as it is to be applied, if at all.
    pub fn admit(&mut self, mut event: Event, store: &Store) -> Option<Event> {
        let is_deletion = matches!(event.fact, Fact::Deleted(_));
        let (Fact::Added(object) | Fact::Modified(object) | Fact::Deleted(object)) = &mut event.fact else {
            return Some(event);
        };
        let key = object.key().clone();
        if self.parts(&key).next().is_none() {
            return Some(event);
        }
        let is_made_here = matches!(store.derivation(&key), Some(Derivation::Created(_)));
        let held = store.get(&key);
        // A pod that was there before a controller adopted it is still the user's.
        let would_be_made_here = |part| match part {
            Part::Objects { is_own, only_derived } => (only_derived || held.is_none()) && is_own(object),
            Part::Fields(_) => false,
        };
        if is_made_here || self.set_aside.contains(&key) || self.parts(&key).any(would_be_made_here) {
            self.objects_set_aside += u64::from(self.set_aside.insert(key.clone()));
            if is_deletion {
                self.set_aside.swap_remove(&key);
            }
            return None;
        }
        if let Some(amended) = self.with_own_fields(object, held.filter(|held| held.meta().uid == object.meta().uid)) {
            *object = amended;
        }
        Some(event)
    }

    /// `object` with the fields that drivers own as they are in the `held` version, if that differs.
    fn with_own_fields(&self, object: &Object, held: Option<&Object>) -> Option<Object> {
        let mut paths = self.parts(object.key()).flat_map(Part::paths).peekable();
        paths.peek()?;
        let (recorded, ours) = (object.tree(), held.map(Object::tree).unwrap_or_default());
        let mut tree = recorded.clone();
        paths.for_each(|path| tree.copy_from(&ours, path));
        (tree != recorded).then(|| object.with_tree(&tree).ok())?
    }

    fn parts(&self, key: &Key) -> impl Iterator<Item = Part> {
        let place = (key.cluster(), key.kind());
        self.outputs
            .iter()
            .filter(move |(cluster, output)| (*cluster, output.kind) == place)
            .map(|(_, output)| output.part)
    }
}

impl Part {
    fn paths(self) -> &'static [&'static str] {
        match self {
            Self::Fields(paths) => paths,
            Self::Objects { .. } => &[],
        }
    }
}
