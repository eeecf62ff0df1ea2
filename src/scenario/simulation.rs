//! A simulated cluster, with the verbs of kubectl.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;

use super::apply::{self, Applied};
use super::recent::Pruner;
use super::target::{Home, Target};
use super::yaml;
use crate::api::{Outcome, Write, uncalled_webhooks};
use crate::engine::{Engine, Fault, Observer, Outside, Registry};
use crate::error::{Error, Result};
use crate::kinds::remove_implicit_fields;
use crate::object::tree::{Tree, annotation};
use crate::object::views::Node;
use crate::object::{Cluster, Key, Kind, Map, Object, Patch, Set, Text, Time};
use crate::store::Store;
use crate::trace::Event;
use crate::world::SILENT_ANNOTATION;

/// 2026-01-01T00:00:00Z.
pub(crate) const START: Time = Time::from_unix_seconds(1_767_225_600);

/// It outlasts client-go's longest back-off.
const TIME_FOR_RETRIES: Duration = Duration::from_secs(20 * 60);

/// A cluster in which every reconciler drives, for tests written in Rust.
///
/// Each call returns once the reconcilers have done all that takes no time.
///
/// ```
/// # use kreplay::{Registry, Simulation};
/// # use std::time::Duration;
/// let mut cluster = Simulation::new(&Registry::built_in())?;
/// cluster.apply_yaml("{apiVersion: v1, kind: Service, metadata: {name: cart}, spec: {selector: {app: cart}, ports: [{port: 80}]}}")?;
/// cluster.wait(Duration::from_secs(5))?;
/// assert_eq!(cluster.find("endpoints/cart")?.len(), 1);
/// # Ok::<(), kreplay::Error>(())
/// ```
#[derive(Clone)]
pub struct Simulation {
    pub(crate) engine: Engine<Vec<Event>>,
    cluster: Cluster,
    pub(super) namespace: String,
    pub(crate) start: Time,
    pub(super) applied: Applied,
    /// What the cluster came with.
    background: Set<Key>,
    /// The uids of the objects of the trace that it started from. None of their fields is its own doing.
    recorded: Arc<Map<Key, Text>>,
    /// What the clock of an outside program showed as it started, if there is one.
    pub(crate) program_clock: Option<Time>,
    /// `None` while all events are kept.
    pub(super) pruner: Option<Pruner>,
    /// What the server said of the writes of users.
    pub(super) warnings: Vec<Error>,
}

impl Simulation {
    /// A new cluster with the reconcilers of `registry`.
    ///
    /// # Errors
    /// If a reconciler never settles.
    pub fn new(registry: &Registry) -> Result<Self> {
        Self::with_clusters(registry, &[""])
    }

    /// New clusters with these names. Calls go to the first until [`Simulation::use_cluster`] says otherwise.
    ///
    /// # Errors
    /// As [`Simulation::new`].
    pub fn with_clusters(registry: &Registry, names: &[&str]) -> Result<Self> {
        let clusters: Vec<Cluster> =
            names.iter().map(|name| Cluster::named(name)).collect::<Set<_>>().into_iter().collect();
        Self::around(Engine::simulate(registry, &clusters, START, 0, Vec::new())?, &Store::default())
    }

    /// Goes on from where a replay stopped, with the reconcilers of `registry`.
    ///
    /// A kind that was not recorded begins empty. But an owner or a node that was not recorded stays
    /// unknown, so that nothing is collected as garbage for the lack of it.
    ///
    /// ```
    /// # use kreplay::{Moment, Registry, Replay, Simulation, Trace};
    /// let trace = Trace::open("recordings/rollout/watch.jsonl.zst")?;
    /// let past = Replay::new(&trace, &Registry::default()).until("20s".parse::<Moment>()?).run()?;
    /// let cluster = Simulation::fork(&Registry::built_in(), &past.engine)?;
    /// assert_eq!(cluster.find("deploy/cart -n shop")?.len(), 1);
    /// # Ok::<(), kreplay::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Simulation::new`].
    pub fn fork<P: Observer>(registry: &Registry, past: &Engine<P>) -> Result<Self> {
        let mut engine = Engine::fork(registry, past, Vec::new())?;
        // Otherwise the simulated kubelets would bring these nodes back at once.
        for node in past.store().objects().filter(|object| has_fallen_silent(object)) {
            let patch = Value::from_fields([(annotation(SILENT_ANNOTATION), "".into())]);
            engine.write(&Write::patch(node.key(), Patch::Merge(patch))).map_err(Error::new)?;
        }
        Self::around(engine, past.store())
    }

    fn around(mut engine: Engine<Vec<Event>>, recorded: &Store) -> Result<Self> {
        let brought = |object: &&Object| recorded.get(object.key()).is_none();
        engine.settle()?;
        Ok(Self {
            cluster: engine.clusters().first().copied().unwrap_or_default(),
            namespace: "default".into(),
            start: engine.now(),
            applied: Applied::default(),
            program_clock: None,
            pruner: None,
            warnings: recorded
                .objects()
                .flat_map(|it| uncalled_webhooks(it).map(|why| warning(it.key(), &why)))
                .collect(),
            background: engine.store().objects().filter(brought).map(|object| object.key().clone()).collect(),
            recorded: Arc::new(recorded.objects().map(|it| (it.key().clone(), it.meta().uid.clone())).collect()),
            engine,
        })
    }

    /// Sends the calls after this to the cluster called `name`.
    ///
    /// # Errors
    /// If there is none.
    pub fn use_cluster(&mut self, name: &str) -> Result<()> {
        self.cluster = self.engine.cluster_called(name)?;
        Ok(())
    }

    /// Creates or updates an object as `kubectl apply` does. Any type that serializes to a manifest will do.
    ///
    /// # Errors
    /// If it is no manifest, the server refuses it, or a reconciler never settles.
    pub fn apply(&mut self, manifest: &impl Serialize) -> Result<()> {
        let mut manifest = serde_json::to_value(manifest).map_err(Error::new)?;
        let key = self.key_of(&manifest)?;
        apply::fill_in_owner_uids(&mut manifest, &key, self.engine.store()).map_err(Error::new)?;
        self.write(&self.applied.write(&key, &manifest, self.engine.store()))?.map_err(Error::new)?;
        self.applied.remember(key, manifest);
        Ok(())
    }

    /// Applies each manifest in YAML or JSON text.
    ///
    /// # Errors
    /// As [`Simulation::apply`].
    pub fn apply_yaml(&mut self, text: &str) -> Result<()> {
        yaml::manifests(text, Path::new("manifest"))?.iter().try_for_each(|manifest| self.apply(manifest))
    }

    /// Sends any write, and returns the server's answer.
    ///
    /// # Errors
    /// If a reconciler never settles. A refusal is no error, but an [`Outcome`].
    pub fn write(&mut self, write: &Write) -> Result<Outcome> {
        let outcome = self.write_unsettled(write);
        self.engine.settle()?;
        Ok(outcome)
    }

    /// Lets virtual time pass.
    ///
    /// # Errors
    /// If a reconciler never settles.
    pub fn wait(&mut self, duration: Duration) -> Result<()> {
        let end = self.engine.now() + duration;
        if let Some(pruner) = &mut self.pruner {
            pruner.prune(self.engine.observer_mut());
            while self.engine.step(end)? {
                pruner.prune(self.engine.observer_mut());
            }
        }
        self.engine.advance_to(end)
    }

    /// The objects that `kubectl get` would print for `target`: `svc/cart -n shop`, `pods -l app=cart`.
    ///
    /// # Errors
    /// If the target is misspelt or its kind is unknown.
    pub fn find(&self, target: &str) -> Result<Vec<&Object>> {
        self.found(&target.parse()?)
    }

    /// A [snapshot](crate::Store::snapshot) of everything that a new cluster does not have, but for what a cluster
    /// adds by itself, such as Events, default accounts and their token volumes.
    pub fn snapshot(&self) -> String {
        self.documents(&self.foreground(), &[], |_, _| ()).concat()
    }

    /// Checks that no reconciler keeps returning an error, as a scenario does at its end.
    ///
    /// # Errors
    /// If a key's last reconcile failed, and the retries of the next 20 minutes would fail too.
    pub fn check_errors(&self) -> Result<()> {
        if self.engine.errors().next().is_none() {
            return Ok(());
        }
        let mut later = self.engine.clone();
        later.advance_to(later.now() + TIME_FOR_RETRIES)?;
        later.errors().next().map_or(Ok(()), Err)
    }

    /// What the server has warned of so far, such as the unknown fields of a manifest.
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }

    /// The engine. Its observer holds every event so far.
    pub fn engine(&self) -> &Engine<Vec<Event>> {
        &self.engine
    }

    /// The outside service of this type, for changing how it answers.
    pub fn outside_mut<S: Outside>(&mut self) -> Option<&mut S> {
        self.engine.outside_mut()
    }

    /// Lets `fault` happen to a reconciler of the current cluster. [`Engine::fired_faults`] tells when it did.
    ///
    /// # Errors
    /// If there is no such reconciler or kind, or the fault lacks something that its type needs.
    pub fn inject(&mut self, fault: &Fault) -> Result<()> {
        self.engine.inject(fault, self.cluster)?;
        self.engine.settle()
    }

    pub(super) fn write_unsettled(&mut self, write: &Write) -> Outcome {
        let outcome = self.engine.write(write);
        let warnings = outcome.as_ref().map_or_else(|refusal| &refusal.warnings, |reply| &reply.warnings);
        self.warnings.extend(warnings.iter().map(|text| warning(write.key(), text)));
        outcome
    }

    /// The objects that are there because of what was done to the cluster.
    pub(super) fn foreground(&self) -> Vec<&Object> {
        let store = self.engine.store();
        let is_background = |object: &Object| {
            self.background.contains(object.key())
                || self.engine.is_recorded_event(object.key())
                || self.home().is_implicit(object, store)
        };
        store.objects().filter(|object| !is_background(object)).collect()
    }

    /// The documents of a snapshot, after `edit`. Of the implicit fields they have only those that are `shown`.
    pub(super) fn documents(
        &self,
        objects: &[&Object],
        shown: &[String],
        edit: impl Fn(&Object, &mut Value),
    ) -> Vec<String> {
        self.engine.store().snapshot_documents(objects.iter().copied(), self.start, |object, tree| {
            edit(object, tree);
            if self.recorded.get(object.key()) != Some(&object.meta().uid) {
                remove_implicit_fields(object.kind(), tree, shown);
            }
        })
    }

    pub(super) fn home(&self) -> Home<'_> {
        Home { cluster: self.cluster, namespace: &self.namespace, is_real: false }
    }

    /// Where `manifest` would be applied.
    pub(crate) fn key_of(&self, manifest: &Value) -> Result<Key> {
        apply::key_of(manifest, self.engine.store(), self.home())
    }

    pub(super) fn found(&self, target: &Target) -> Result<Vec<&Object>> {
        target.find(self.engine.store(), self.home())
    }

    /// As `found`, for a step that would be pointless with nothing to act on.
    pub(super) fn existing(&self, target: &Target) -> Result<Vec<&Object>> {
        target.find_some(self.engine.store(), self.home())
    }
}

fn warning(key: &Key, text: &str) -> Error {
    Error::new(format!("warning: {key}: {text}"))
}

fn has_fallen_silent(object: &Object) -> bool {
    let is_unknown = |node: &Node| node.status.conditions.get("Ready").is_some_and(|ready| ready.status == "Unknown");
    object.kind() == Kind::NODE && object.view().is_ok_and(is_unknown)
}
