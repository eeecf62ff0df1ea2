//! Keeping out of recorded events whatever a driving reconciler makes itself.

use std::sync::Arc;

use super::spec::{Output, Part, Spec};
use super::worker::Worker;
use crate::object::tree::Tree;
use crate::object::{Cluster, Key, Object, Set};
use crate::store::{Derivation, Store};
use crate::trace::{Event, Fact};

#[derive(Clone)]
pub(super) struct DrivenOutputs {
    /// What the driving reconcilers own.
    outputs: Vec<(Cluster, Arc<Spec>, Output)>,
    /// The live recorded objects that are kept out. One stays out even if its owner lets it go.
    set_aside: Set<Key>,
    pub objects_set_aside: u64,
}

impl DrivenOutputs {
    pub fn new(workers: &[Worker]) -> Self {
        let drivers = workers.iter().filter(|worker| worker.drives());
        let outputs = drivers.flat_map(|worker| {
            worker.spec.outputs.iter().map(|output| (worker.cluster(), worker.spec.clone(), *output))
        });
        Self { outputs: outputs.collect(), set_aside: Set::default(), objects_set_aside: 0 }
    }

    /// The event as it is to be applied, if at all.
    pub fn admit(&mut self, mut event: Event, store: &Store) -> Option<Event> {
        let is_deletion = matches!(event.fact, Fact::Deleted(_));
        let (Fact::Added(object) | Fact::Modified(object) | Fact::Deleted(object)) = &mut event.fact else {
            return Some(event);
        };
        let key = object.key().clone();
        if self.outputs_at(&key).next().is_none() {
            return Some(event);
        }
        let is_made_here = matches!(store.derivation(&key), Some(Derivation::Created(_)));
        let held = store.get(&key);
        // A pod that was there before a controller adopted it is still the user's.
        let would_be_made_here = |(spec, output): (&Spec, &Output)| {
            (output.part.is_derived() || held.is_none()) && spec.makes(output, object)
        };
        if is_made_here || self.set_aside.contains(&key) || self.outputs_at(&key).any(would_be_made_here) {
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
        let mut paths = self.outputs_at(object.key()).flat_map(|(_, output)| output.part.paths()).peekable();
        paths.peek()?;
        let (recorded, ours) = (object.tree(), held.map(Object::tree).unwrap_or_default());
        let mut tree = recorded.clone();
        paths.for_each(|path| tree.copy_from(&ours, path));
        (tree != recorded).then(|| object.with_tree(&tree).ok())?
    }

    fn outputs_at<'a>(&'a self, key: &Key) -> impl Iterator<Item = (&'a Spec, &'a Output)> + use<'a> {
        let place = (key.cluster(), key.kind());
        let here = self.outputs.iter().filter(move |(cluster, _, output)| (*cluster, output.kind) == place);
        here.map(|(_, spec, output)| (&**spec, output))
    }
}

impl Part {
    fn paths(self) -> &'static [&'static str] {
        match self {
            Self::Fields(paths) => paths,
            Self::Objects { .. } | Self::Dependents => &[],
        }
    }
}
