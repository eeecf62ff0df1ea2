//! Seeded traces of any size, recorded from the simulator.

mod actions;
mod manifests;
mod placer;
mod recorder;

use std::io;
use std::time::Duration;

pub(crate) use actions::Activity as LoadActivity;
use actions::Users;
use placer::Placer;
use recorder::Recorder;

use crate::api::Write;
use crate::engine::{Engine, Registry};
use crate::error::{Error, Result};
use crate::object::Cluster;
use crate::save::Saver;
use crate::scenario::START;
use crate::trace::Event;
use crate::world::nodes::DEFAULT_NODES;

/// How long the cluster has been at rest when the trace begins.
const REST: Duration = Duration::from_secs(60);

/// About as many writes as it takes to bring up one pod.
const WRITES_PER_POD: u64 = 6;

type Simulator = Engine<Vec<Event>>;

/// A cluster, and how much happens in it.
pub(crate) struct Load {
    pub pods: u32,
    /// Each has a Deployment of its own, and an equal share of the pods.
    pub services: u32,
    pub nodes: u32,
    pub namespaces: u32,
    /// The length of the trace, with its first list.
    pub events: u64,
    pub activities: Vec<LoadActivity>,
    pub seed: u64,
}

impl Load {
    /// A cluster of `pods`, in the proportions of the largest that Kubernetes supports.
    pub fn of(pods: u32, events: u64) -> Self {
        let (services, nodes) = (pods.div_ceil(15), pods.div_ceil(30).max(DEFAULT_NODES));
        Self { pods, services, nodes, namespaces: services.div_ceil(100), events, activities: Vec::new(), seed: 0 }
    }

    /// What [`Load::generate`] reports in all.
    pub fn work(&self) -> u64 {
        (u64::from(self.pods) * WRITES_PER_POD).saturating_add(self.events)
    }

    /// Saves the trace, and tells `worked` of each bit of progress. Returns the number of events,
    /// which is more than was asked for if the first list alone is.
    pub fn generate<E: From<Error> + From<io::Error>>(
        &self,
        registry: Registry,
        saver: &mut Saver,
        worked: impl Fn(u64),
    ) -> Result<u64, E> {
        let mut engine = self.build(registry, &worked)?;
        let mut recorder = Recorder::begin(saver, &engine, self.events)?;
        worked(recorder.events());
        let mut users = Users::new(self, engine.now());
        while !recorder.is_full() {
            users.act(&mut engine)?;
            worked(recorder.record(engine.observer_mut().drain(..))?);
        }
        Ok(recorder.events())
    }

    /// The cluster, with every pod ready.
    fn build(&self, registry: Registry, worked: impl Fn(u64)) -> Result<Simulator> {
        let registry = registry.with(Placer { nodes: self.nodes });
        let mut engine = Engine::simulate(&registry, &[Cluster::default()], START, self.seed, Vec::new())?;
        engine.record_events(false);
        engine.keep_full_metadata();
        engine.name_managers(real_name);
        for number in DEFAULT_NODES..self.nodes {
            send(&mut engine, "kubelet", &manifests::node(number))?;
        }
        for number in 0..self.namespaces {
            send(&mut engine, "kubectl-create", &manifests::namespace(number))?;
        }
        for app in (0..self.services).map(|number| self.app(number)) {
            send(&mut engine, "kubectl-create", &app.deployment())?;
            send(&mut engine, "kubectl-create", &app.service())?;
            engine.advance_to(engine.now() + Duration::from_millis(100))?;
            engine.observer_mut().clear();
            worked(u64::from(app.replicas) * WRITES_PER_POD);
        }
        engine.advance_to(engine.now() + REST)?;
        engine.observer_mut().clear();
        Ok(engine)
    }

    fn app(&self, number: u32) -> manifests::App {
        let replicas = self.pods / self.services + u32::from(number < self.pods % self.services);
        manifests::App::new(number, number % self.namespaces, replicas)
    }
}

fn send(engine: &mut Simulator, client: &str, write: &Write) -> Result<()> {
    engine.write_as(client, write).map_err(|refusal| Error::new(format!("could not {write}: {refusal}")))?;
    engine.settle()
}

/// The program that a real cluster's `managedFields` would name.
fn real_name(writer: &str) -> &str {
    match writer {
        "endpoints" | "endpoint-slices" | "replica-set" | "deployment" | "stateful-set" | "daemon-set"
        | "node-lifecycle" | "taint-eviction" => "kube-controller-manager",
        other => other,
    }
}
