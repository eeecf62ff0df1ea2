//! Running a scenario from its first step to its last.

use super::file::Step;
use super::recovery::recover;
use super::steps::Progress;
use super::{Scenario, Simulation, Snapshot, Testbed, yaml};
use crate::engine::Registry;
use crate::error::{Error, Result};

/// How many of the reconcilers' reports a failure shows.
const MAX_REPORTS: usize = 5;

/// A scenario that ran to its end.
#[non_exhaustive]
pub struct Finished {
    /// The cluster as the last step left it.
    pub simulation: Simulation,
    /// What the `snapshot` steps took, in order.
    pub snapshots: Vec<Snapshot>,
}

impl Scenario {
    /// Runs the steps with the reconcilers of `registry`.
    ///
    /// # Errors
    /// At the first step that fails. The error has that step's line and column.
    pub fn run(&self, registry: &Registry) -> Result<Finished> {
        let mut simulation = self.simulation(registry)?;
        simulation.engine.record_events(true);
        Ok(Finished { snapshots: self.run_on(&mut simulation)?, simulation })
    }

    /// Runs the steps, and returns the snapshots. Only a simulation takes any.
    pub(crate) fn run_on(&self, testbed: &mut dyn Testbed) -> Result<Vec<Snapshot>> {
        let snapshots = self.run_steps(testbed).map_err(|error| {
            // What reconcilers reported is often why a step failed.
            let reports = testbed.simulation().into_iter().flat_map(|simulation| simulation.engine.reports());
            reports.take(MAX_REPORTS).fold(error, Error::note)
        })?;
        let errors = testbed.simulation().map_or(Ok(()), |simulation| simulation.check_errors());
        errors.map(|()| snapshots).map_err(|error| error.at(self.path.display()))
    }

    fn run_steps(&self, testbed: &mut dyn Testbed) -> Result<Vec<Snapshot>> {
        let start = testbed.simulation().filter(|_| self.lists_faults()).cloned();
        let mut progress = Progress::begin(self, testbed)?;
        for (index, step) in self.file.steps.iter().enumerate() {
            let place = || yaml::place(&self.path, step.referenced);
            if let (Step::Recover, Some(start), Some(simulation)) = (&step.value, &start, testbed.simulation()) {
                *simulation = recover(self, start, index).map_err(|error| error.at(place()))?;
            }
            progress.take(self, testbed, index)?;
            progress
                .check_invariants(testbed)
                .map_err(|error| error.note(format!("during the step at {}", place())))?;
        }
        progress.finish()?;
        Ok(progress.snapshots)
    }
}
