//! The run without faults, and following it with some.

use std::cell::OnceCell;
use std::time::Duration;

use super::footing::Footing;
use super::oracle::Calm;
use super::run::{Line, Run};
use crate::engine::Fault;
use crate::error::Result;
use crate::scenario::expect::Expectation;
use crate::scenario::file::Step;
use crate::scenario::{Scenario, Simulation, Testbed};

/// How long after the faults a step waits for its cue. It outlasts the usual time-out of a controller's expectations.
const PATIENCE: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub(super) struct Rehearsal<'a> {
    pub beats: Vec<Beat<'a>>,
    /// The run after each number of beats, from none to all.
    stops: Vec<Stop<'a>>,
}

/// A line of the scenario, and its cue.
#[derive(Clone)]
pub(super) struct Beat<'a> {
    pub line: Line,
    /// The expectations between the last line and this one.
    expected: Vec<&'a Expectation>,
    footing: Footing,
}

#[derive(Clone)]
struct Stop<'a> {
    run: Run<'a>,
    calm: OnceCell<Calm<'a>>,
}

impl<'a> Rehearsal<'a> {
    pub fn new(scenario: &'a Scenario, start: Simulation) -> Result<Self> {
        let mut run = Run::new(scenario, start)?;
        let (mut beats, mut stops, mut expected) = (Vec::new(), Vec::new(), Vec::new());
        for (index, step) in scenario.file.steps.iter().enumerate() {
            if let Step::Expect(expectation) = &step.value {
                expected.push(expectation);
            }
            let Some(line) = Line::of(index, &step.value) else { continue };
            stops.push(Stop { run: run.clone(), calm: OnceCell::new() });
            let footing = Footing::of(&line, &run);
            run.play(&line)?;
            beats.push(Beat { line, expected: std::mem::take(&mut expected), footing });
        }
        run.simulation.check_errors()?;
        stops.push(Stop { run, calm: OnceCell::new() });
        let rehearsal = Self { beats, stops };
        rehearsal.calm(rehearsal.beats.len()).check()?;
        Ok(rehearsal)
    }

    pub fn start(&self) -> &Run<'a> {
        self.before(0)
    }

    pub fn before(&self, beat: usize) -> &Run<'a> {
        &self.stops[beat].run
    }

    /// The run that stops before `beat`.
    pub fn calm(&self, beat: usize) -> &Calm<'a> {
        self.stops[beat].calm.get_or_init(|| Calm::new(self.before(beat).clone()))
    }

    /// Plays the beats with each fault before the beat of its number, which are sorted.
    ///
    /// A beat waits for its cue, as a user would. If that never comes, the script ends there. With the
    /// run comes the calm one that ends at the same beat.
    pub fn improvise(&self, faults: &[(usize, Fault)]) -> (Run<'a>, &Calm<'a>) {
        let first = faults.first().map_or(self.beats.len(), |(beat, _)| *beat);
        let (mut run, mut reached) = (self.before(first).clone(), first);
        for (number, beat) in self.beats.iter().enumerate().skip(first) {
            if !beat.await_cue(&mut run) {
                break;
            }
            for (_, fault) in faults.iter().filter(|(before, _)| *before == number) {
                // A custom kind cannot be named before its first object is there.
                let _ = run.play(&Line::Fault(fault.clone()));
            }
            if run.play(&beat.line).is_err() {
                break;
            }
            reached += 1;
        }
        (run, self.calm(reached))
    }
}

impl Beat<'_> {
    fn is_cued(&self, run: &Run<'_>) -> bool {
        let holds = |expected: &&Expectation| match expected {
            Expectation::State(check) => check.check(&run.simulation).is_ok(),
            Expectation::Refused(_) => true,
        };
        self.expected.iter().all(holds) && Footing::of(&self.line, run) == self.footing
    }

    fn await_cue(&self, run: &mut Run<'_>) -> bool {
        let patience = run.scenario.file.explore.within.map_or(PATIENCE, |within| within.min(PATIENCE));
        let mut waiting = None;
        loop {
            let current = waiting.as_ref().unwrap_or(&*run);
            if current.breach.is_some() || self.is_cued(current) {
                let waited = current.simulation.now().since(run.simulation.now());
                return waiting.is_none() || run.play(&Line::Wait(waited)).is_ok();
            }
            let next = current.simulation.engine.next_deadline();
            let Some(next) = next.filter(|next| *next <= current.calm_since() + patience) else { return false };
            // A copy looks ahead, so that a script which ends here has not waited in vain.
            let ahead = waiting.get_or_insert_with(|| run.clone());
            let outcome = ahead.simulation.engine.advance_to(next);
            let _ = ahead.check(outcome);
        }
    }
}
