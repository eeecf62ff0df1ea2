//! Playing one script twice: with its faults, and without.

use super::oracle::FaultFree;
use super::preconditions::Preconditions;
use super::run::{Line, Run, Script};
use super::violation::Violation;
use crate::error::{Error, Result};
use crate::scenario::{Scenario, Simulation};

/// A script's run that went wrong.
pub(crate) struct Failed<'a> {
    pub run: Run<'a>,
    pub violation: Violation,
}

impl<'a> Run<'a> {
    /// Plays `script` from here with its faults and without. Returns the run with them, if it goes wrong.
    pub fn failure_of(&self, script: &[Line]) -> Option<Failed<'a>> {
        let (mut run, fault_free) = self.with_and_without_faults(script, true).ok()?;
        fault_free.judge(&mut run).map(|violation| Failed { run, violation })
    }

    /// With `is_strict`, each step must find its objects as it does in the fault-free run.
    fn with_and_without_faults(&self, script: &[Line], is_strict: bool) -> Result<(Self, FaultFree<'a>)> {
        let (mut run, mut fault_free) = (self.clone(), self.clone());
        for line in script {
            if is_strict
                && run.violation.is_none()
                && Preconditions::of(line, &run) != Preconditions::of(line, &fault_free)
            {
                return Err(Error::new("a step finds other objects than it does without faults"));
            }
            run.play(line)?;
            if !line.is_fault() {
                fault_free.play(line)?;
            }
        }
        fault_free.progress.finish()?;
        Ok((run, FaultFree::new(fault_free)))
    }
}

/// The step `recover`, at `index`: judges the steps so far, and returns the simulation once it has settled.
pub(in crate::scenario) fn recover(scenario: &Scenario, start: &Simulation, index: usize) -> Result<Simulation> {
    let steps = scenario.file.steps[..index].iter().enumerate();
    let script: Script = steps.filter_map(|(index, step)| Line::of(index, &step.value)).collect();
    let without_faults = |error: Error| error.note("this is in the run without faults");
    let (mut run, fault_free) =
        Run::new(scenario, start.clone())?.with_and_without_faults(&script, false).map_err(without_faults)?;
    fault_free.check().map_err(without_faults)?;
    fault_free.judge(&mut run).map_or(Ok(run.simulation), |violation| Err(violation.error))
}
