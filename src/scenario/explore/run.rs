//! One run of a script: a scenario's steps, with waits and faults between them.

use std::hash::{BuildHasher, Hash, Hasher};
use std::mem::discriminant;
use std::time::Duration;

use foldhash::quality::FixedState;

use super::footing::Footing;
use super::ledger::Ledger;
use super::oracle::{Breach, Calm, Oracle};
use crate::engine::Fault;
use crate::error::{Error, Result};
use crate::object::Time;
use crate::scenario::file::Step;
use crate::scenario::runner::Progress;
use crate::scenario::{Scenario, Simulation, Testbed};

pub(super) type Script = Vec<Line>;

#[derive(Clone, PartialEq)]
pub(super) enum Line {
    /// The scenario's step of this index, and the refusal that is expected of it.
    Step(usize),
    Wait(Duration),
    Fault(Fault),
}

#[derive(Clone)]
pub(super) struct Run<'a> {
    pub scenario: &'a Scenario,
    pub simulation: Simulation,
    progress: Progress<'a>,
    pub ledger: Ledger,
    /// Each line that was played, when, and how many faults had struck before it.
    pub played: Vec<(Line, Time, usize)>,
    /// When the last line was over.
    pub script_end: Time,
    /// What went wrong before the end. Nothing is played after it.
    pub breach: Option<Breach>,
}

/// A script's run that went wrong.
pub(super) struct Failed<'a> {
    pub run: Run<'a>,
    pub breach: Breach,
}

impl Line {
    /// `None` for a step that only looks.
    pub fn of(index: usize, step: &Step) -> Option<Self> {
        match step {
            Step::Expect(_) | Step::Snapshot(_) | Step::Recover => None,
            Step::Wait(duration) => Some(Self::Wait(*duration)),
            Step::Fault(fault) => Some(Self::Fault(fault.clone())),
            _ => Some(Self::Step(index)),
        }
    }

    pub fn is_fault(&self) -> bool {
        matches!(self, Self::Fault(_))
    }
}

impl<'a> Run<'a> {
    pub fn new(scenario: &'a Scenario, mut simulation: Simulation) -> Result<Self> {
        let progress = Progress::begin(scenario, &mut simulation)?;
        let (ledger, script_end) = (Ledger::default(), simulation.now());
        let mut run = Self { scenario, simulation, progress, ledger, played: Vec::new(), script_end, breach: None };
        run.check(Ok(()))?;
        Ok(run)
    }

    /// An error means that the line does not fit the state. That is no fault of a reconciler.
    pub fn play(&mut self, line: &Line) -> Result<()> {
        if self.breach.is_some() {
            return Ok(());
        }
        let before = (line.clone(), self.simulation.now(), self.simulation.engine.fired_faults().len());
        let outcome = match line {
            Line::Step(index) => self
                .scenario
                .with_refusal(*index)
                .try_for_each(|index| self.progress.take(self.scenario, &mut self.simulation, index)),
            Line::Wait(duration) => self.simulation.wait(*duration),
            Line::Fault(fault) => self.simulation.inject(fault),
        };
        self.check(outcome)?;
        self.played.push(before);
        self.script_end = self.simulation.now();
        Ok(())
    }

    /// Takes in the new events. Of an `outcome` only an error that is no breach is passed on.
    pub fn check(&mut self, outcome: Result<()>) -> Result<()> {
        let broken = self.ledger.catch_up(self.simulation.events());
        let invariant = broken.and_then(|()| self.progress.check_invariants(&self.simulation));
        let breach = match (invariant, outcome) {
            (Err(error), _) => Breach::new(Oracle::Invariant, None, error),
            (_, Err(error)) if self.simulation.engine.has_failed() => Breach::new(Oracle::Settles, None, error),
            (_, outcome) => return outcome,
        };
        self.breach.get_or_insert(breach);
        Ok(())
    }

    /// When the last line and the last fault were over.
    pub fn calm_since(&self) -> Time {
        let ends = self.simulation.engine.fired_faults().iter().map(|strike| strike.time + strike.fault.r#for);
        ends.fold(self.script_end, Time::max)
    }

    /// Plays `script` from here with its faults and without. Returns the run with them, if it goes wrong.
    pub fn trial(&self, script: &[Line]) -> Option<Failed<'a>> {
        let (mut run, calm) = self.beside_calm(script, true).ok()?;
        calm.judge(&mut run).map(|breach| Failed { run, breach })
    }

    /// With `is_strict`, each step must find its objects as it does in the calm run.
    fn beside_calm(&self, script: &[Line], is_strict: bool) -> Result<(Self, Calm<'a>)> {
        let (mut run, mut calm) = (self.clone(), self.clone());
        for line in script {
            if is_strict && run.breach.is_none() && Footing::of(line, &run) != Footing::of(line, &calm) {
                return Err(Error::new("a step finds other objects than it does without faults"));
            }
            run.play(line)?;
            if !line.is_fault() {
                calm.play(line)?;
            }
        }
        calm.progress.finish()?;
        Ok((run, Calm::new(calm)))
    }

    pub fn script(&self) -> Script {
        self.played.iter().map(|(line, ..)| line.clone()).collect()
    }

    pub fn ordering(&self) -> u64 {
        let mut hasher = FixedState::default().build_hasher();
        for event in self.simulation.events() {
            (&event.writer, discriminant(&event.fact), event.fact.object().map(|object| object.key()))
                .hash(&mut hasher);
        }
        hasher.finish()
    }
}

/// The step `recover`, at `index`: judges the steps so far, and returns the simulation once it has settled.
pub(in crate::scenario) fn recover(scenario: &Scenario, start: &Simulation, index: usize) -> Result<Simulation> {
    let steps = scenario.file.steps[..index].iter().enumerate();
    let script: Script = steps.filter_map(|(index, step)| Line::of(index, &step.value)).collect();
    let without_faults = |error: Error| error.note("this is in the run without faults");
    let (mut run, calm) = Run::new(scenario, start.clone())?.beside_calm(&script, false).map_err(without_faults)?;
    calm.check().map_err(without_faults)?;
    calm.judge(&mut run).map_or(Ok(run.simulation), |breach| Err(breach.error))
}
