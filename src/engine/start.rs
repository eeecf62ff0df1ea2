//! What a run starts with: an empty cluster, or the state that a replay reached.

use serde_json::json;

use super::mode::WorkerMode;
use super::{Engine, Observer, Registry};
use crate::api::Write;
use crate::error::{Error, Result};
use crate::kinds;
use crate::object::views::{DEFAULT_ACCOUNT, Pod, counterpart};
use crate::object::{Cluster, Key, Kind, Object, Set, Time};
use crate::store::{Query, Store};
use crate::trace::{Event, Fact, Origin, Scope};

/// The namespaces of a new cluster.
const SYSTEM_NAMESPACES: [&str; 4] = ["default", "kube-node-lease", "kube-public", "kube-system"];

/// The kinds that pods mount.
const MOUNTED: [Kind; 3] = [Kind::CONFIG_MAP, Kind::SECRET, Kind::PERSISTENT_VOLUME_CLAIM];

impl<O: Observer> Engine<O> {
    /// An engine for empty `clusters`, in which everything is known and every reconciler drives.
    ///
    /// Names, uids and addresses are drawn from `seed`. The stand-ins bring their objects, such as nodes.
    ///
    /// # Errors
    /// If the server refuses one of those objects.
    pub fn simulate(registry: &Registry, clusters: &[Cluster], start: Time, seed: u64, observer: O) -> Result<Self> {
        let workers = registry.workers_in(&WorkerMode::Drives, clusters);
        let mut engine = Self::new(registry, workers, clusters.to_vec(), start, seed, observer);
        engine.record_events(true);
        for &cluster in clusters {
            engine.commit(&Event::inferred(start, Fact::Listed(Scope::cluster(cluster))));
            for name in SYSTEM_NAMESPACES {
                let namespace = Write::create(&Key::new(cluster, Kind::NAMESPACE, "", name), json!({}));
                engine.write(&namespace).map_err(Error::new)?;
            }
        }
        engine.bring_in_stand_ins(|_, _| true)?;
        Ok(engine)
    }

    /// As [`Engine::simulate`], starting with the clusters, objects and time of `past`.
    pub(crate) fn fork<P>(registry: &Registry, past: &Engine<P>, observer: O) -> Result<Self> {
        Self::fork_store(registry, &past.store, &past.clusters, past.now, past.seed, observer)
    }

    /// As [`Engine::fork`], from the objects and the coverage of `store`.
    pub(crate) fn fork_store(
        registry: &Registry,
        store: &Store,
        clusters: &[Cluster],
        now: Time,
        seed: u64,
        observer: O,
    ) -> Result<Self> {
        let mut workers = registry.workers_in(&WorkerMode::Drives, clusters);
        // A mounted kind that was not recorded begins empty like any other, but must keep no pod from starting.
        for worker in workers.iter_mut().filter(|worker| worker.spec.stands_in) {
            let is_unrecorded = |kind: &Kind| !store.covers(&Scope::kind(worker.cluster(), *kind));
            worker.unrecorded = MOUNTED.into_iter().filter(is_unrecorded).collect();
        }
        let mut engine = Self::new(registry, workers, clusters.to_vec(), now, seed, observer);
        engine.record_events(true);

        let objects = store.objects().cloned().map(|object| Event::new(now, Fact::Added(object)));
        let lists = clusters.iter().map(|&cluster| Fact::Listed(Scope::cluster(cluster)));
        let coverage = lists.chain(unknown_referents(store).into_iter().map(Fact::Unknown));
        objects.chain(coverage.map(|fact| Event::inferred(now, fact))).for_each(|event| engine.commit(&event));

        let system = clusters.iter().flat_map(|&cluster| SYSTEM_NAMESPACES.map(|name| (cluster, name)));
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

    /// Creates the objects that active stand-ins bring, of the kinds that are `missing`.
    pub(super) fn bring_in_stand_ins(&mut self, missing: impl Fn(Cluster, Kind) -> bool) -> Result<()> {
        let active = self.workers.iter().filter(|worker| worker.is_active());
        let brought: Vec<_> = active
            .flat_map(|worker| {
                (worker.spec.brings)(worker.cluster()).into_iter().map(|write| (worker.spec.name, write))
            })
            .collect();
        for (name, write) in brought.iter().filter(|(_, write)| missing(write.key().cluster(), write.key().kind())) {
            let reply = self.server.handle(&self.store, write, name, self.now);
            let reply = reply.map_err(|refusal| Error::new(format!("`{name}` could not {write}: {refusal}")))?;
            self.commit_all(&reply.facts, Origin::Derived(name));
        }
        Ok(())
    }
}

#[cfg(feature = "live")]
impl Engine {
    /// An engine in which every reconciler shadows the events that it is given. The kinds that are `unrecorded` never come.
    pub(crate) fn shadowing(registry: &Registry, start: Time, unrecorded: &[Kind]) -> Self {
        let clusters = vec![Cluster::default()];
        let mut workers = registry.workers_in(&WorkerMode::SHADOWS, &clusters);
        workers.iter_mut().for_each(|worker| worker.unrecorded = unrecorded.to_vec());
        Self::new(registry, workers, clusters, start, 0, ())
    }
}

/// The owners, nodes, accounts and classes that objects name, and of which the store cannot say whether they exist.
fn unknown_referents(store: &Store) -> Set<Key> {
    let node = |object: &Object| {
        let pod: &Pod = (object.kind() == Kind::POD).then(|| object.view().ok())??;
        (!pod.spec.node_name.is_empty()).then(|| object.key().sibling(Kind::NODE, &pod.spec.node_name))
    };
    store
        .objects()
        .flat_map(|object| object.meta().owners.iter().map(|owner| owner.key(object.key())).chain(node(object)))
        .chain(store.objects().flat_map(needed_for_admission))
        .chain(store.objects().filter_map(counterpart))
        .filter(|key| store.get(key).is_none() && !store.knows(key))
        .collect()
}

/// What the pods of `object` would be refused without. The default account is made anew.
fn needed_for_admission(object: &Object) -> Vec<Key> {
    let Some(spec) = object.value_at(&format!("{}/spec", kinds::of(object.kind()).pod_template())) else {
        return Vec::new();
    };
    let needed =
        kinds::pod_references(object.key(), &spec).into_iter().filter(|it| it.usage == kinds::Usage::Admission);
    needed
        .map(|it| it.target)
        .filter(|key| (key.kind(), key.name()) != (Kind::SERVICE_ACCOUNT, DEFAULT_ACCOUNT))
        .collect()
}
