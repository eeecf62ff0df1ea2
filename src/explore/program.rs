//! Exploring a controller that is a program of its own. A seed is the number of a run, in the [`order`] of faults.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::{SeedResult, Verdict, order, shrink, story};
use crate::engine::{Fault, Registry};
use crate::error::{Error, Result};
use crate::scenario::program::Launcher;
use crate::scenario::program::Patience::{self, Brief, Full};
use crate::scenario::recovery::{Failed, Line, Script, Trials};
use crate::scenario::{Scenario, Step};

/// How many smaller scripts are tried on a failure. Each takes two runs.
const MAX_SHRINKS: usize = 8;

#[derive(Clone)]
pub(crate) struct ProgramExplorer<'a> {
    trials: Trials<'a>,
    script: Script,
    faults: Vec<(usize, Fault)>,
    /// The lowest seed that has failed in any job. Later ones need not be run.
    first_failure: Arc<AtomicU64>,
}

impl<'a> ProgramExplorer<'a> {
    /// The outer error is bad input. The inner one is how the scenario fails without any fault.
    pub fn new(scenario: &'a Scenario, registry: &Registry, launcher: &'a dyn Launcher) -> Result<Result<Self>> {
        let at_file = |error: Error| error.at(scenario.path.display());
        let trials = Trials::new(scenario, scenario.simulation(registry)?, launcher);
        let acts = |index: &usize| !matches!(scenario.file.steps[*index].value, Step::Expect(_) | Step::Snapshot(_));
        let script = scenario.with_cues(&Vec::from_iter((0..scenario.file.steps.len()).filter(acts).map(Line::Step)));
        let check = || {
            let baseline = trials.baseline(&script, Full, Brief)?;
            // Otherwise a fault would be blamed for what chance does.
            let unsteady = |failed: Failed<'_>| {
                let error = failed.violation.error.note("two runs without faults end differently");
                error.help("let an `expect` wait for the controller's timers, or `mask` what it picks at random")
            };
            trials.judge(&script, Full, Brief)?.map(|_| baseline).map_err(unsteady)
        };
        let faults = match scenario.surviving_panics(check).flatten() {
            Ok(baseline) => order::faults(scenario, &script, &baseline),
            Err(error) => return Ok(Err(at_file(error).note("this is without any fault"))),
        };
        if faults.is_empty() {
            let error = Error::new("has nothing for a fault to strike");
            return Err(at_file(
                error.help("it needs a step that makes the controller write, or changes what it watches"),
            ));
        }
        Ok(Ok(Self { trials, script, faults, first_failure: Arc::new(u64::MAX.into()) }))
    }

    /// How many seeds have one fault, and how many there are with the pairs.
    pub fn seeds(&self) -> (u64, u64) {
        let count = self.faults.len() as u64;
        (count, count * (count + 1) / 2)
    }

    pub fn run(&self, seed: u64) -> Result<SeedResult> {
        let attempt = || {
            let chosen = order::combinations(self.faults.len()).nth(seed as usize).unwrap_or_default();
            let mut script = Script::new();
            for (number, line) in self.script.iter().enumerate() {
                let faults = chosen.iter().map(|index| &self.faults[*index]).filter(|(before, _)| *before == number);
                script.extend(faults.map(|(_, fault)| Line::Fault(fault.clone())).chain([line.clone()]));
            }
            if seed > self.first_failure.load(Relaxed) {
                return Err(Error::new("an earlier run has failed"));
            }
            Ok(match self.trials.judge(&script, Full, Brief)? {
                Ok(run) => SeedResult::of(seed, &run, Verdict::Passed),
                Err(failed) => {
                    let result = SeedResult::of(seed, &failed.run, Verdict::Passed);
                    SeedResult { verdict: self.confirm(seed, failed), ..result }
                }
            })
        };
        let outcome = self.trials.scenario.surviving_panics(attempt).flatten();
        outcome.map_err(|error| error.help(format!("repeat it with --first-seed {seed}")))
    }

    /// Shrinks in a hurry, and reports only what then fails again with all the time that it may have.
    fn confirm(&self, seed: u64, suspect: Failed<'a>) -> Verdict {
        let (script, error, mut tries) = (suspect.run.script(), suspect.violation.error.clone(), 0..MAX_SHRINKS);
        let only_defines =
            |line: &&Line| matches!(line, Line::Step(index) if self.trials.scenario.only_defines(*index));
        let definitions = |script: &[Line]| script.iter().filter(only_defines).count();
        let smallest = shrink::shrink(suspect, |smaller| {
            let is_worth_a_run = smaller.iter().any(Line::is_fault)
                && definitions(smaller) == definitions(&script)
                && smaller.last().is_some_and(|line| !line.is_fault());
            is_worth_a_run.then(|| tries.next()).flatten().and_then(|_| self.failure_of(smaller, Brief))
        });
        let smallest = Some(smallest.run.script()).filter(|smallest| *smallest != script);
        match smallest.into_iter().chain([script]).find_map(|script| self.failure_of(&script, Full)) {
            Some(failed) => {
                self.first_failure.fetch_min(seed, Relaxed);
                Verdict::Failed(Box::new(story::tell(seed, &failed)))
            }
            None => Verdict::Unrepeated(error),
        }
    }

    fn failure_of(&self, script: &[Line], patience: Patience) -> Option<Failed<'a>> {
        self.trials.judge(&self.trials.scenario.with_cues(script), patience, patience).ok()?.err()
    }
}
