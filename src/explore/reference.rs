//! The run without faults, and repeating its steps with faults between them.

use std::cell::OnceCell;
use std::time::Duration;

use crate::engine::Fault;
use crate::error::Result;
use crate::scenario::recovery::{FaultFree, Line, Preconditions, Run};
use crate::scenario::{Expectation, Scenario, Simulation, Step, Testbed};

/// How long after the faults a step waits for its preconditions. It outlasts a controller's expectations.
const PATIENCE: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub(super) struct Reference<'a> {
    pub lines: Vec<PlannedLine<'a>>,
    /// The run after each number of lines, from none to all.
    prefixes: Vec<Prefix<'a>>,
}

/// A line of the scenario, and what has to be true before it is played.
#[derive(Clone)]
pub(super) struct PlannedLine<'a> {
    pub line: Line,
    /// The expectations between the last line and this one.
    expected: Vec<&'a Expectation>,
    preconditions: Preconditions,
}

#[derive(Clone)]
struct Prefix<'a> {
    run: Run<'a>,
    fault_free: OnceCell<FaultFree<'a>>,
}

impl<'a> Reference<'a> {
    pub fn new(scenario: &'a Scenario, start: Simulation) -> Result<Self> {
        let mut run = Run::new(scenario, start)?;
        run.simulation.engine.share_work();
        let (mut lines, mut prefixes, mut expected) = (Vec::new(), Vec::new(), Vec::new());
        for (index, step) in scenario.file.steps.iter().enumerate() {
            if let Step::Expect(expectation) = &step.value {
                expected.push(expectation);
            }
            let Some(line) = Line::of(index, &step.value) else { continue };
            prefixes.push(Prefix { run: run.clone(), fault_free: OnceCell::new() });
            let preconditions = Preconditions::of(&line, &run);
            run.play(&line)?;
            lines.push(PlannedLine { line, expected: std::mem::take(&mut expected), preconditions });
        }
        run.simulation.check_errors()?;
        prefixes.push(Prefix { run, fault_free: OnceCell::new() });
        let reference = Self { lines, prefixes };
        reference.fault_free(reference.lines.len()).check()?;
        Ok(reference)
    }

    pub fn start(&self) -> &Run<'a> {
        self.before(0)
    }

    pub fn before(&self, line: usize) -> &Run<'a> {
        &self.prefixes[line].run
    }

    /// The run that stops before `line`.
    pub fn fault_free(&self, line: usize) -> &FaultFree<'a> {
        self.prefixes[line].fault_free.get_or_init(|| FaultFree::new(self.before(line).clone()))
    }

    /// Plays the lines with each fault before the line of its number, which are sorted.
    ///
    /// A line waits for its preconditions, as a user would. If they never hold, the script ends there. With the
    /// run comes the fault-free one that ends at the same line.
    pub fn play_with(&self, faults: &[(usize, Fault)]) -> (Run<'a>, &FaultFree<'a>) {
        let first = faults.first().map_or(self.lines.len(), |(line, _)| *line);
        let (mut run, mut reached) = (self.before(first).clone(), first);
        for (number, planned) in self.lines.iter().enumerate().skip(first) {
            if !planned.wait_until_ready(&mut run) {
                break;
            }
            for (_, fault) in faults.iter().filter(|(before, _)| *before == number) {
                // A custom kind cannot be named before its first object is there.
                let _ = run.play(&Line::Fault(fault.clone()));
            }
            if run.play(&planned.line).is_err() {
                break;
            }
            reached += 1;
        }
        (run, self.fault_free(reached))
    }
}

impl PlannedLine<'_> {
    fn is_ready(&self, run: &Run<'_>) -> bool {
        let holds = |expected: &&Expectation| match expected {
            Expectation::State(check) => check.check(&run.simulation).is_ok(),
            Expectation::Refused(_) => true,
        };
        self.expected.iter().all(holds) && Preconditions::of(&self.line, run) == self.preconditions
    }

    fn wait_until_ready(&self, run: &mut Run<'_>) -> bool {
        let patience = run.scenario.file.explore.within.map_or(PATIENCE, |within| within.min(PATIENCE));
        let mut waiting = None;
        loop {
            let current = waiting.as_ref().unwrap_or(&*run);
            if current.violation.is_some() || self.is_ready(current) {
                let waited = current.simulation.now().since(run.simulation.now());
                return waiting.is_none() || run.play(&Line::Wait(waited)).is_ok();
            }
            let next = current.simulation.engine.next_deadline();
            let Some(next) = next.filter(|next| *next <= current.last_fault_end() + patience) else { return false };
            // A copy looks ahead, so that a script which ends here has not waited in vain.
            let ahead = waiting.get_or_insert_with(|| run.clone());
            let outcome = ahead.simulation.engine.advance_to(next);
            let _ = ahead.check(outcome);
        }
    }
}
