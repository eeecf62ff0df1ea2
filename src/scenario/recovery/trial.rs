//! One run of a script with a program. It cannot be forked or looked ahead in, and its timers are real.

use std::time::Duration;

use super::oracle::{HORIZONS, Settled};
use super::preconditions::Preconditions;
use super::run::{Line, Run};
use super::violation::{Oracle, Violation};
use crate::error::{Error, Result};
use crate::scenario::expect::Expectation;
use crate::scenario::file::Step;
use crate::scenario::program::{Launcher, Patience, Program, WithProgram};
use crate::scenario::{Scenario, Simulation, Testbed, yaml};

/// How much virtual time after the faults a line waits for its cue.
const CUE_HORIZON: Duration = Duration::from_secs(600);

pub(super) struct Trial<'a> {
    pub run: Run<'a>,
    pub program: Box<dyn Program + 'a>,
    pub patience: Patience,
}

impl<'a> Trial<'a> {
    pub fn begin(
        scenario: &'a Scenario,
        mut simulation: Simulation,
        launcher: &'a dyn Launcher,
        script: &[Line],
        patience: Patience,
    ) -> Result<Self> {
        scenario.define(&mut simulation, script)?;
        let program = launcher.launch(&mut simulation)?;
        Ok(Self { run: Run::new(scenario, simulation)?, program, patience })
    }

    /// Starts the program if need be, and lets it come to rest.
    pub fn settle(&mut self) -> Result<()> {
        let outcome = self.testbed().settle();
        self.check(outcome)
    }

    /// Plays `line` once its cue has come: an expectation's is that it holds, and a step's that it finds `objects`.
    ///
    /// The inner error is why the cue never came.
    pub fn play(&mut self, line: &Line, objects: Option<&Preconditions>) -> Result<Result<()>> {
        let cue = if line.is_fault() { Ok(()) } else { self.settle().and_then(|()| self.await_cue(line, objects))? };
        if self.run.scenario.is_cue(line) {
            let simulation = &self.run.simulation;
            self.run.played.push((line.clone(), simulation.now(), simulation.engine.fired_faults().len()));
            cue.iter().for_each(|()| self.program.renew_patience());
        } else if cue.is_ok() {
            let outcome = self.run.play_with(line, Some(self.program.as_mut()));
            self.check(outcome)?;
        }
        Ok(cue)
    }

    /// Lets the virtual clock and the program's timers run out, or only until the run has the `wanted` ending.
    pub fn run_out(&mut self, wanted: Option<&Settled<'_>>) -> Result<()> {
        let horizon = self.run.scenario.file.explore.within.unwrap_or(HORIZONS[0]);
        self.settle()?;
        while self.run.violation.is_none() {
            let rest = self.run.last_fault_end().since(self.run.simulation.now()) + horizon;
            let outcome = self.testbed().wait(rest);
            self.check(outcome)?;
            // What is lost is not brought back by waiting.
            let is_decided =
                |wanted: &Settled<'_>| wanted.verdict(&self.run).is_none_or(|it| it.oracle == Oracle::NoLoss);
            if wanted.is_some_and(is_decided) || !self.await_timers()? {
                break;
            }
        }
        Ok(())
    }

    /// A fault that lasts is let to end. Then the program gets a moment, the reconcilers their time, and the
    /// program the rest of the timeout.
    fn await_cue(&mut self, line: &Line, objects: Option<&Preconditions>) -> Result<Result<()>> {
        loop {
            let cue = self.cue(line, objects);
            if cue.is_ok() || self.run.violation.is_some() {
                return Ok(cue);
            }
            let (now, faults_end) = (self.run.simulation.now(), self.run.last_fault_end());
            let has_faults = !self.run.simulation.engine.fired_faults().is_empty();
            if faults_end <= now && self.await_change(Patience::Brief)? {
                continue;
            }
            match self.testbed().next_deadline().filter(|next| has_faults && *next <= faults_end + CUE_HORIZON) {
                Some(next) => {
                    let outcome = self.testbed().wait(next.since(now));
                    self.check(outcome)?;
                }
                None if self.await_timers()? => {}
                None => return Ok(cue),
            }
        }
    }

    fn cue(&self, line: &Line, objects: Option<&Preconditions>) -> Result<()> {
        let (Line::Step(index), Run { scenario, simulation, .. }) = (line, &self.run) else { return Ok(()) };
        let step = &scenario.file.steps[*index];
        let outcome = match &step.value {
            Step::Expect(Expectation::State(check)) => check.check(simulation),
            _ if objects.is_none_or(|objects| *objects == Preconditions::of(line, &self.run)) => Ok(()),
            _ => Err(Error::new("this step finds other objects than it does without faults")),
        };
        outcome.map_err(|error| error.at(yaml::place(&scenario.path, step.referenced)))
    }

    /// Even if its time is up, the program gets a moment for whatever it was last told.
    fn await_timers(&mut self) -> Result<bool> {
        Ok(self.await_change(self.patience)? || self.await_change(Patience::Brief)?)
    }

    fn await_change(&mut self, patience: Patience) -> Result<bool> {
        let outcome = self.program.await_change(&mut self.run.simulation, patience);
        let has_changed = outcome == Ok(true);
        self.check(outcome.map(drop)).map(|()| has_changed)
    }

    fn check(&mut self, outcome: Result<()>) -> Result<()> {
        match self.run.check(outcome) {
            Err(error) if self.program.has_failed() => {
                self.run.violation.get_or_insert(Violation::new(Oracle::Settles, None, error));
                Ok(())
            }
            outcome => outcome,
        }
    }

    fn testbed(&mut self) -> WithProgram<'_> {
        WithProgram { simulation: &mut self.run.simulation, program: self.program.as_mut() }
    }
}
