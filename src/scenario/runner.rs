//! Running a scenario's steps.

use std::path::Path;

use serde_json::{Value, json};

use super::expect::{Expectation, check_refusal};
use super::file::{DeleteStep, PatchStep, SnapshotStep, Step};
use super::{Finished, Scenario, Simulation, yaml};
use crate::api::{DeleteOptions, Propagation, Refusal, Write};
use crate::engine::Registry;
use crate::error::{Error, Result};
use crate::object::{Key, Patch};
use crate::store::Target;

/// What a `snapshot` step took.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Snapshot {
    /// The name that the step gave it.
    pub name: String,
    /// Canonical YAML.
    pub text: String,
}

struct Runner<'a> {
    /// Where manifests are looked for.
    folder: &'a Path,
    simulation: Simulation,
    snapshots: Vec<Snapshot>,
    /// The refusal of the last step, which the next one has to expect.
    refusal: Option<Refusal>,
}

pub(super) fn run(scenario: &Scenario, registry: &Registry) -> Result<Finished> {
    let Scenario { path, file } = scenario;
    let simulation = start(scenario, registry).map_err(|error| error.at(path.display()))?;
    let mut runner = Runner { folder: path.parent().unwrap_or(path), simulation, snapshots: Vec::new(), refusal: None };
    let mut steps = file.steps.iter().peekable();
    while let Some(step) = steps.next() {
        let place = || yaml::place(path, step.referenced);
        runner.take(&step.value).map_err(|error| runner.with_reports(error).at(place()))?;
        let is_expected = steps.peek().is_some_and(|next| matches!(next.value, Step::Expect(Expectation::Refused(_))));
        if let Some(refusal) = runner.refusal.as_ref().filter(|_| !is_expected) {
            let help = format!("if that is the point, let `expect: {{refused: {}}}` follow", refusal.reason);
            return Err(Error::new(format!("the server refused this: {refusal}")).at(place()).help(help));
        }
    }
    Ok(Finished { simulation: runner.simulation, snapshots: runner.snapshots })
}

fn start(Scenario { file, .. }: &Scenario, registry: &Registry) -> Result<Simulation> {
    let mut registry = registry.clone().without(&file.without)?;
    for (name, value) in &file.settings {
        registry = registry.set(name, value)?;
    }
    let names: Vec<&str> =
        if file.clusters.is_empty() { vec![""] } else { file.clusters.iter().map(String::as_str).collect() };
    let mut simulation = Simulation::with_clusters(&registry, &names)?;
    if let Some(namespace) = &file.namespace {
        simulation.namespace.clone_from(namespace);
        // Backwards, to end in the first.
        for name in names.iter().rev() {
            simulation.use_cluster(name)?;
            simulation.apply(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}))?;
        }
    }
    Ok(simulation)
}

impl Runner<'_> {
    fn take(&mut self, step: &Step) -> Result<()> {
        match step {
            Step::Apply(manifests) => self.apply(manifests),
            Step::Patch(step) => self.patch(step),
            Step::Delete(DeleteStep { object, cascade, grace_seconds }) => {
                let propagation = cascade.or(Some(Propagation::Background));
                let options = DeleteOptions { propagation, grace_seconds: *grace_seconds, ..DeleteOptions::default() };
                self.write_each(object, |key| Write::delete_with(key, options.clone()))
            }
            Step::Evict(pods) => self.write_each(pods, |key| Write::evict(key, DeleteOptions::default())),
            Step::Wait(duration) => self.simulation.wait(*duration),
            Step::World(step) => step.happen(&mut self.simulation).and_then(|writes| self.send(&writes)),
            Step::Cluster(name) => self.simulation.use_cluster(name),
            Step::Expect(Expectation::Refused(reason)) => check_refusal(*reason, self.refusal.take()),
            Step::Expect(Expectation::Objects(target, check)) => check.check(target, &self.simulation.found(target)?),
            Step::Snapshot(step) => self.snapshot(step),
        }
    }

    fn apply(&mut self, manifests: &Value) -> Result<()> {
        match manifests {
            _ if self.refusal.is_some() => Ok(()),
            Value::Array(items) => items.iter().try_for_each(|item| self.apply(item)),
            Value::String(name) => {
                let path = self.folder.join(name);
                let manifests = yaml::manifests(&yaml::read(&path)?, &path)?;
                // A document that is a string or a list must not be taken for more file names.
                match manifests.iter().find(|manifest| !manifest.is_object()) {
                    Some(_) => Err(Error::new("holds something that is not a manifest").at(path.display())),
                    None => self.apply(&manifests.into()),
                }
            }
            manifest => self.simulation.try_apply(manifest.clone()).map(|outcome| self.refusal = outcome.err()),
        }
    }

    fn patch(&mut self, step: &PatchStep) -> Result<()> {
        let patch = match (step.merge.clone(), step.strategic.clone(), step.json.clone()) {
            (Some(patch), None, None) => Patch::Merge(patch),
            (None, Some(patch), None) => Patch::Strategic(patch),
            (None, None, Some(patch)) => Patch::Json(patch),
            _ => return Err(Error::new("a patch needs exactly one of `merge`, `strategic` and `json`")),
        };
        self.write_each(&step.object, |key| {
            step.subresource.into_iter().fold(Write::patch(key, patch.clone()), Write::to)
        })
    }

    fn snapshot(&mut self, SnapshotStep { name, of }: &SnapshotStep) -> Result<()> {
        if self.snapshots.iter().any(|snapshot| snapshot.name == *name) {
            return Err(Error::new(format!("there is a snapshot `{name}` already")));
        }
        let chosen = of.iter().map(|target| self.simulation.found(target)).collect::<Result<Vec<_>>>()?;
        let text =
            if of.is_empty() { self.simulation.snapshot() } else { self.simulation.snapshot_of(chosen.concat()) };
        self.snapshots.push(Snapshot { name: name.clone(), text });
        Ok(())
    }

    /// A named object is written to even if it is missing, so that the server's refusal can be expected.
    fn write_each(&mut self, target: &Target, write: impl Fn(&Key) -> Write) -> Result<()> {
        let writes = match target.name {
            Some(_) => vec![write(&target.place(self.simulation.engine.store(), self.simulation.home())?)],
            None => self.simulation.existing(target)?.iter().map(|object| write(object.key())).collect(),
        };
        self.send(&writes)
    }

    /// The reconcilers run after the last write, so that all are made on the state that was read.
    fn send(&mut self, writes: &[Write]) -> Result<()> {
        self.refusal = writes.iter().find_map(|write| self.simulation.engine.write(write).err());
        self.simulation.engine.settle()
    }

    /// What reconcilers reported is often why a step failed.
    fn with_reports(&self, error: Error) -> Error {
        self.simulation.engine.reports().take(5).fold(error, Error::note)
    }
}
