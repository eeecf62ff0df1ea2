//! Scenarios: steps against a simulated cluster, with expectations and snapshots.

mod expect;
mod file;
mod runner;
mod simulation;
mod world;
mod yaml;

use std::path::{Path, PathBuf};

use file::File;
pub use runner::Snapshot;
pub use simulation::Simulation;

use crate::engine::Registry;
use crate::error::Result;

/// A scenario file that has been read. `docs/scenarios.md` describes the format.
pub struct Scenario {
    path: PathBuf,
    file: File,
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
        Ok(Self { file: yaml::parse(text, path)?, path: path.into() })
    }

    /// The behaviour that the scenario is about, in a sentence.
    pub fn name(&self) -> &str {
        &self.file.name
    }

    /// Runs the steps with the reconcilers of `registry`.
    ///
    /// # Errors
    /// At the first step that fails. The error has that step's line and column.
    pub fn run(&self, registry: &Registry) -> Result<Finished> {
        runner::run(self, registry)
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
