//! Setting up what a scenario runs on.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::json;

use super::file::{Start, Step};
use super::{Scenario, Simulation, containers};
use crate::engine::{Registry, Replay};
use crate::error::{Error, Result};
use crate::object::{Cluster, Kind, Span};
use crate::trace::Trace;

impl Scenario {
    /// The simulated clusters as they are before the first step.
    pub(crate) fn simulation(&self, registry: &Registry) -> Result<Simulation> {
        self.set_up(registry).map_err(|error| error.at(self.path.display()))
    }

    fn set_up(&self, registry: &Registry) -> Result<Simulation> {
        let file = &self.file;
        let mut registry = registry.clone();
        if !file.containers.is_empty() {
            registry = registry.with(containers::kubelet(&file.containers, self.namespace()));
        }
        registry = registry.without(&file.without)?;
        for (name, value) in &file.settings {
            registry = registry.set(name, value)?;
        }
        let names: Vec<&str> = file.clusters.iter().map(String::as_str).collect();
        let mut simulation = match (&file.from, names.is_empty()) {
            (None, true) => Simulation::new(&registry)?,
            (None, false) => Simulation::with_clusters(&registry, &names)?,
            (Some(start), true) => fork(start, self.folder(), &registry)?,
            (Some(_), false) => {
                return Err(Error::new("a scenario with `from` has the clusters of its traces")
                    .help("remove `clusters`, and name them there as CLUSTER=FILE"));
            }
        };
        simulation.engine.record_events(file.names(Kind::EVENT));
        if let Some(namespace) = &file.namespace {
            simulation.namespace.clone_from(namespace);
            // Backwards, to end in the first.
            for cluster in simulation.engine.clusters().to_vec().iter().rev() {
                simulation.use_cluster(cluster.name())?;
                simulation.apply(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}))?;
            }
        }
        Ok(simulation)
    }

    /// Why a real cluster cannot run it, as far as the file alone tells.
    #[cfg_attr(not(feature = "live"), expect(dead_code))]
    pub(crate) fn needs_simulation(&self, longest_wait: Duration) -> Option<String> {
        let file = &self.file;
        let steps = || file.steps.iter().map(|step| &step.value);
        let waits = steps().filter_map(|step| if let Step::Wait(duration) = step { Some(*duration) } else { None });
        let waiting = waits.fold(Duration::ZERO, Duration::saturating_add);
        let too_long = format!("it waits for {}, and --max-wait is {}", Span(waiting), Span(longest_wait));
        let has_checks = steps().any(|step| matches!(step, Step::Expect(_) | Step::Invariant(_)));
        let reasons = [
            (file.from.is_some(), "it starts from a trace"),
            (self.lists_faults(), "it lists faults"),
            (!file.without.is_empty(), "it switches reconcilers off"),
            (!file.containers.is_empty(), "it says how containers behave"),
            (!file.settings.is_empty(), "it gives reconcilers settings"),
            (!file.clusters.is_empty() || steps().any(|step| matches!(step, Step::Cluster(_))), "it names clusters"),
            (
                steps().any(|step| matches!(step, Step::World(step) if step.readiness().is_none())),
                "it steers machines, containers or outside services",
            ),
            (!has_checks && file.invariants.is_empty(), "it has no expectation, and snapshots are only simulated"),
            (waiting > longest_wait, &too_long),
        ];
        let found = reasons.into_iter().find(|(applies, _)| *applies).map(|(_, reason)| reason.to_owned());
        file.simulation_only.clone().or(found)
    }
}

/// The replay runs no reconciler, so the scenario starts with what was recorded and nothing else.
fn fork(Start { traces, at }: &Start, folder: &Path, registry: &Registry) -> Result<Simulation> {
    let trace = traces.iter().try_fold(Trace::default(), |trace, entry| {
        let (cluster, path) = split_trace(entry, folder);
        trace.and(Cluster::named(cluster), path)
    })?;
    Simulation::fork(registry, &Replay::new(&trace, &Registry::default()).until(*at).run()?.engine)
}

/// The cluster and the path in `CLUSTER=FILE`, or in a plain `FILE`.
pub(crate) fn split_trace<'a>(entry: &'a str, folder: &Path) -> (&'a str, PathBuf) {
    let (cluster, path) = entry.split_once('=').filter(|_| !folder.join(entry).exists()).unwrap_or(("", entry));
    (cluster, folder.join(path))
}
