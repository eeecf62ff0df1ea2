//! Seeded traces of any size, recorded from the simulator.

mod actions;
mod audit;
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
use crate::object::{Cluster, Key, Kind};
use crate::save::Saver;
use crate::scenario::START;
use crate::trace::Event;
use crate::world::nodes::DEFAULT_NODES;

/// How long the cluster has been at rest when the trace begins.
const REST: Duration = Duration::from_secs(60);

/// About as many writes as it takes to bring up one pod.
const WRITES_PER_POD: u64 = 6;

/// A smaller cluster has only Deployments, unless it asks for more.
const SMALLEST_WITH_SETS: u32 = 30;

type Simulator = Engine<Vec<Event>>;

/// A cluster, and how much happens in it.
pub(crate) struct Load {
    pub pods: u32,
    /// Each has a Deployment of its own, and an equal share of the pods that the sets leave.
    pub services: u32,
    /// Each has three pods with claims, and a budget.
    pub stateful_sets: u32,
    pub daemon_sets: u32,
    pub cron_jobs: u32,
    pub nodes: u32,
    pub namespaces: u32,
    /// The length of the trace, with its first list.
    pub events: u64,
    pub activities: Vec<LoadActivity>,
    pub seed: u64,
    /// Whether to write an audit log, and not a watch log.
    pub is_audit: bool,
}

impl Load {
    /// A cluster of `pods`, in the proportions of the largest that Kubernetes supports.
    pub fn of(pods: u32, events: u64) -> Self {
        let (services, nodes) = (pods.div_ceil(15), pods.div_ceil(30).max(DEFAULT_NODES));
        let one_for = |share: u32| if pods < SMALLEST_WITH_SETS { 0 } else { pods.div_ceil(share) };
        Self {
            pods,
            services,
            stateful_sets: one_for(150),
            daemon_sets: one_for(pods),
            cron_jobs: one_for(150),
            nodes,
            namespaces: services.div_ceil(100),
            events,
            activities: Vec::new(),
            seed: 0,
            is_audit: false,
        }
    }

    /// How many of the pods belong to StatefulSets and DaemonSets.
    pub fn pods_of_sets(&self) -> u64 {
        u64::from(self.stateful_sets) * u64::from(manifests::MEMBERS)
            + u64::from(self.daemon_sets) * u64::from(self.nodes)
    }

    /// Whether `activity` was chosen, and the cluster has what it needs.
    fn allows(&self, activity: LoadActivity) -> bool {
        let is_possible = match activity {
            LoadActivity::SetRollouts => self.stateful_sets + self.daemon_sets > 0,
            LoadActivity::Evictions => self.stateful_sets > 0,
            LoadActivity::Jobs => self.cron_jobs > 0,
            _ => true,
        };
        is_possible && (self.activities.is_empty() || self.activities.contains(&activity))
    }

    /// The first of the chosen activities that the cluster has no objects for.
    pub fn impossible_activity(&self) -> Option<LoadActivity> {
        self.activities.iter().copied().find(|activity| !self.allows(*activity))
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
        let mut recorder = Recorder::begin(saver, &engine, self.events, self.is_audit)?;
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
        // What every cluster has would add a Service to those that were asked for.
        let registry = registry.clone().without(&["bootstrap"]).unwrap_or(registry).with(Placer { nodes: self.nodes });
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
        let databases = (0..self.stateful_sets).flat_map(|number| manifests::database(&self.database(number)));
        for write in databases.chain((0..self.daemon_sets).map(|number| manifests::daemon_set(&self.agent(number)))) {
            send(&mut engine, "kubectl-create", &write)?;
            engine.observer_mut().clear();
        }
        engine.advance_to(engine.now() + REST)?;
        worked(self.pods_of_sets() * WRITES_PER_POD);
        // They come last, so that no run has added to the pods.
        for number in 0..self.cron_jobs {
            let key = self.key(Kind::CRON_JOB, "report", number);
            send(
                &mut engine,
                "kubectl-create",
                &manifests::cron_job(&key, number % 10, !self.allows(LoadActivity::Jobs)),
            )?;
        }
        engine.observer_mut().clear();
        Ok(engine)
    }

    fn app(&self, number: u32) -> manifests::App {
        let pods = self.pods - self.pods_of_sets() as u32;
        let replicas = pods / self.services + u32::from(number < pods % self.services);
        manifests::App { key: self.key(Kind::DEPLOYMENT, "app", number), replicas }
    }

    fn database(&self, number: u32) -> Key {
        self.key(Kind::STATEFUL_SET, "db", number)
    }

    fn agent(&self, number: u32) -> Key {
        self.key(Kind::DAEMON_SET, "agent", number)
    }

    /// The workloads of each kind are dealt out to the namespaces in turn.
    fn key(&self, kind: Kind, stem: &str, number: u32) -> Key {
        let namespace = manifests::namespace_name(number % self.namespaces);
        Key::new(Cluster::default(), kind, &namespace, &format!("{stem}-{}", number + 1))
    }
}

fn send(engine: &mut Simulator, client: &str, write: &Write) -> Result<()> {
    engine.write_as(client, write).map_err(|refusal| Error::new(format!("could not {write}: {refusal}")))?;
    engine.settle()
}

/// The program that a real cluster's `managedFields` would name.
fn real_name(writer: &str) -> &str {
    match writer {
        "endpoints" | "endpoint-slices" | "replica-set" | "deployment" | "stateful-set" | "daemon-set" | "job"
        | "cron-job" | "disruption" | "volume-binding" | "volume-protection" | "node-lifecycle" | "taint-eviction" => {
            "kube-controller-manager"
        }
        other => other,
    }
}
