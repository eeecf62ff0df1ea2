//! Scenarios: steps against a cluster, with expectations and snapshots.

mod apply;
mod condition;
mod containers;
mod expect;
mod explore_options;
mod file;
mod invariant;
mod manifests;
mod mask;
mod pattern;
pub(crate) mod program;
mod recent;
pub(crate) mod recovery;
mod runner;
mod schema;
mod simulation;
mod snapshot;
mod start;
mod steps;
mod target;
mod test_run;
mod testbed;
mod unused;
mod world;
mod yaml;

use std::path::{Path, PathBuf};

#[cfg(feature = "live")]
pub(crate) use apply::Applied;
pub(crate) use expect::Expectation;
use file::File;
pub(crate) use file::Step;
pub(crate) use manifests::load_manifests;
pub use runner::Finished;
use serde_json::Value;
pub(crate) use simulation::START;
pub use simulation::Simulation;
pub use snapshot::Snapshot;
pub(crate) use start::split_trace;
#[cfg(feature = "live")]
pub(crate) use target::Home;
pub(crate) use test_run::{TestResult, TestRun};
pub(crate) use testbed::Testbed;
pub(crate) use unused::unused_snapshots;

use crate::error::Result;
use crate::trace::files_under;

/// A scenario file that has been read. `docs/scenarios.md` describes the format.
pub struct Scenario {
    pub(crate) path: PathBuf,
    pub(crate) file: File,
    /// The file as it was written, for saving a variant of it.
    pub(crate) tree: Value,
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
        schema::of::<File>()
    }

    /// The behaviour that the scenario is about, in a sentence.
    pub fn name(&self) -> &str {
        &self.file.name
    }

    /// Where objects go that name no namespace.
    pub fn namespace(&self) -> &str {
        self.file.namespace.as_deref().unwrap_or("default")
    }

    /// Whether it is one run under faults, and so leaves nothing to explore.
    pub(crate) fn lists_faults(&self) -> bool {
        self.file.steps.iter().any(|step| matches!(step.value, Step::Fault(_) | Step::Recover))
    }

    /// Gives the setting `name` this `value`, as if the file did.
    pub(crate) fn set(&mut self, name: &str, value: &str) {
        self.file.settings.insert(name.into(), value.into());
        self.tree["settings"][name] = value.into();
    }

    /// Switches these reconcilers and families off, as if the file did.
    pub(crate) fn leave_out(&mut self, names: &[String]) {
        if !names.is_empty() {
            self.file.without.extend_from_slice(names);
            self.tree["without"] = self.file.without.clone().into();
        }
    }

    /// Where the files that it names are looked for.
    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }
}

/// A file that is damaged, or has one of its two keys misspelt, must fail and not be passed over.
fn may_be_scenario(path: &Path) -> bool {
    let has_key = |document: &Value| ["name", "steps"].iter().any(|key| document.get(key).is_some());
    let is_scenario = |document: &Value| has_key(document) && document.get("apiVersion").is_none();
    yaml::read(path).and_then(|text| yaml::manifests(&text, path)).map_or(true, |all| all.iter().any(is_scenario))
}
