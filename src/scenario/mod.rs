//! Scenarios: steps against a cluster, with expectations and snapshots.

mod condition;
mod cost;
mod expect;
mod explore;
mod file;
mod invariant;
mod load;
mod manifests;
mod pattern;
mod recent;
mod runner;
mod schema;
mod simulation;
mod snapshot;
mod start;
mod testbed;
mod trial;
mod world;
mod yaml;

use std::path::{Path, PathBuf};

pub(crate) use explore::Explorer;
pub use explore::{Counterexample, Exploration};
use file::File;
pub(crate) use load::{Load, LoadActivity};
use serde_json::Value;
pub use simulation::Simulation;
pub use snapshot::Snapshot;
pub(crate) use testbed::Testbed;
pub(crate) use trial::{Trial, Verdict};

use crate::engine::Registry;
use crate::error::Result;
use crate::trace::files_under;

/// A scenario file that has been read. `docs/scenarios.md` describes the format.
pub struct Scenario {
    path: PathBuf,
    file: File,
    /// The file as it was written, for saving a variant of it.
    tree: Value,
}

impl Scenario {
    /// Reads the scenario at `path`.
    ///
    /// # Errors
    /// If it cannot be read or is no scenario. The error has the line and column.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::parse(path, &yaml::read(path)?)
    }

    /// Reads a scenario from `text`. Errors name `path`, and manifests are looked for beside it.
    ///
    /// # Errors
    /// As [`Scenario::open`].
    pub fn parse(path: impl AsRef<Path>, text: &str) -> Result<Self> {
        let path = path.as_ref();
        Ok(Self { file: yaml::parse(text, path)?, tree: yaml::parse(text, path)?, path: path.into() })
    }

    /// The scenario files in `folder` and below, sorted. Manifests and other YAML files are passed over.
    ///
    /// # Errors
    /// If a folder cannot be read.
    pub fn files_in(folder: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
        let mut files = files_under(folder.as_ref())?;
        files.retain(|path| path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml"));
        files.retain(|path| may_be_scenario(path));
        Ok(files)
    }

    /// The JSON Schema of scenario files.
    pub fn schema() -> String {
        schema::schema()
    }

    /// The behaviour that the scenario is about, in a sentence.
    pub fn name(&self) -> &str {
        &self.file.name
    }

    /// Where objects go that name no namespace.
    pub fn namespace(&self) -> &str {
        self.file.namespace.as_deref().unwrap_or("default")
    }

    /// Runs the steps with the reconcilers of `registry`.
    ///
    /// # Errors
    /// At the first step that fails. The error has that step's line and column.
    pub fn run(&self, registry: &Registry) -> Result<Finished> {
        let mut simulation = self.simulation(registry)?;
        Ok(Finished { snapshots: self.run_on(&mut simulation)?, simulation })
    }

    /// Gives the setting `name` this `value`, as if the file did.
    pub(crate) fn set(&mut self, name: &str, value: &str) {
        self.file.settings.insert(name.into(), value.into());
        self.tree["settings"][name] = value.into();
    }

    /// Where the files that it names are looked for.
    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }
}

/// A scenario that ran to its end.
#[non_exhaustive]
pub struct Finished {
    /// The cluster as the last step left it.
    pub simulation: Simulation,
    /// What the `snapshot` steps took, in order.
    pub snapshots: Vec<Snapshot>,
}

/// A file that is damaged, or has one of its two keys misspelt, must fail and not be passed over.
fn may_be_scenario(path: &Path) -> bool {
    let has_key = |document: &Value| ["name", "steps"].iter().any(|key| document.get(key).is_some());
    let is_scenario = |document: &Value| has_key(document) && document.get("apiVersion").is_none();
    yaml::read(path).and_then(|text| yaml::manifests(&text, path)).map_or(true, |all| all.iter().any(is_scenario))
}
