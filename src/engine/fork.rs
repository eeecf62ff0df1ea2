//! Turning the state that a replay reached into a simulation.

use serde_json::json;

use super::{Engine, Observer, Registry, SYSTEM_NAMESPACES};
use crate::api::Write;
use crate::error::{Error, Result};
use crate::object::views::Pod;
use crate::object::{Key, Kind, Object, Set};
use crate::store::{Query, Store};
use crate::trace::{Event, Fact, Scope};

impl<O: Observer> Engine<O> {
    /// As [`Engine::simulate`], starting with the clusters, objects and time of `past`.
    ///
    /// A kind that was not recorded begins empty. But an owner or a node that was not recorded stays
    /// unknown, so that nothing is collected as garbage for the lack of it.
    ///
    /// # Errors
    /// If the server refuses a missing namespace, or an object that a stand-in brings.
    pub fn fork<P>(registry: &Registry, past: &Engine<P>, observer: O) -> Result<Self> {
        let (now, store) = (past.now, &past.store);
        let workers = registry.simulating_workers(&past.clusters);
        let mut engine = Self::new(registry, workers, past.clusters.clone(), now, past.seed, observer);

        let objects = store.objects().cloned().map(|object| Event::new(now, Fact::Added(object)));
        let lists = past.clusters.iter().map(|&cluster| Fact::Listed(Scope::cluster(cluster)));
        let coverage = lists.chain(unknown_referents(store).into_iter().map(Fact::Unknown));
        objects.chain(coverage.map(|fact| Event::inferred(now, fact))).for_each(|event| engine.commit(&event));

        let system = past.clusters.iter().flat_map(|&cluster| SYSTEM_NAMESPACES.map(|name| (cluster, name)));
        let inhabited = store.objects().map(|object| (object.key().cluster(), object.key().namespace()));
        for (cluster, name) in system.chain(inhabited).filter(|(_, name)| !name.is_empty()) {
            let key = Key::new(cluster, Kind::NAMESPACE, "", name);
            if engine.store.get(&key).is_none() {
                engine.write(&Write::create(&key, json!({}))).map_err(Error::new)?;
            }
        }
        engine.bring_in_stand_ins(|cluster, kind| store.select(cluster, kind, Query::All).is_empty())?;
        Ok(engine)
    }
}

/// The owners and nodes that objects name, and of which the store cannot say whether they exist.
fn unknown_referents(store: &Store) -> Set<Key> {
    let node = |object: &Object| {
        let pod: &Pod = (object.kind() == Kind::POD).then(|| object.view().ok())??;
        (!pod.spec.node_name.is_empty()).then(|| object.key().sibling(Kind::NODE, &pod.spec.node_name))
    };
    store
        .objects()
        .flat_map(|object| object.meta().owners.iter().map(|owner| owner.key(object.key())).chain(node(object)))
        .filter(|key| store.get(key).is_none() && !store.knows(key))
        .collect()
}
