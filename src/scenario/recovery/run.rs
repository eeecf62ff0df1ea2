//! One run of a script: a scenario's steps, with waits and faults between them.

use std::hash::{BuildHasher, Hash, Hasher};
use std::mem::discriminant;
use std::time::Duration;

use foldhash::quality::FixedState;

use super::tally::{Tally, is_history};
use super::violation::{Oracle, Violation};
use crate::engine::Fault;
use crate::error::Result;
use crate::object::{Object, Time};
use crate::scenario::expect::Expectation;
use crate::scenario::file::Step;
use crate::scenario::program::{Program, WithProgram};
use crate::scenario::steps::Progress;
use crate::scenario::target::{Home, Target};
use crate::scenario::{Scenario, Simulation, Testbed};

pub(crate) type Script = Vec<Line>;

#[derive(Clone, PartialEq)]
pub(crate) enum Line {
    /// The scenario's step of this index, and the refusal that is expected of it.
    Step(usize),
    Wait(Duration),
    Fault(Fault),
}

#[derive(Clone)]
pub(crate) struct Run<'a> {
    pub scenario: &'a Scenario,
    pub simulation: Simulation,
    pub(super) progress: Progress<'a>,
    pub(super) tally: Tally,
    /// Each line that was played, when, and how many faults had struck before it.
    pub played: Vec<(Line, Time, usize)>,
    /// When the last line was over.
    pub script_end: Time,
    /// What went wrong before the end. Nothing is played after it.
    pub violation: Option<Violation>,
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

/// A program's timers take real time, so its scripts keep the expectations that wait for them, as cues.
impl Scenario {
    pub(crate) fn is_cue(&self, line: &Line) -> bool {
        matches!(line, Line::Step(index) if matches!(self.file.steps[*index].value, Step::Expect(Expectation::State(_))))
    }

    /// `script` with the cues that the scenario begins with, and those that follow each step.
    pub(crate) fn with_cues(&self, script: &[Line]) -> Script {
        let steps = &self.file.steps;
        let cues_from = |first: usize| {
            let looks = (first..steps.len()).take_while(|index| Line::of(*index, &steps[*index].value).is_none());
            looks.map(Line::Step).filter(|line| self.is_cue(line))
        };
        let followed = script.iter().flat_map(|line| {
            let next = if let Line::Step(index) = line { index + 1 } else { steps.len() };
            [line.clone()].into_iter().chain(cues_from(next))
        });
        cues_from(0).chain(followed).collect()
    }
}

impl<'a> Run<'a> {
    pub fn new(scenario: &'a Scenario, mut simulation: Simulation) -> Result<Self> {
        let progress = Progress::begin(scenario, &mut simulation)?;
        let (tally, script_end) = (Tally::default(), simulation.now());
        let mut run = Self { scenario, simulation, progress, tally, played: Vec::new(), script_end, violation: None };
        run.check(Ok(()))?;
        Ok(run)
    }

    /// An error means that the line does not fit the state. That is no fault of a reconciler.
    pub fn play(&mut self, line: &Line) -> Result<()> {
        self.play_with(line, None)
    }

    pub(super) fn play_with(&mut self, line: &Line, program: Option<&mut dyn Program>) -> Result<()> {
        if self.violation.is_some() {
            return Ok(());
        }
        let before = (line.clone(), self.simulation.now(), self.simulation.engine.fired_faults().len());
        let testbed: &mut dyn Testbed = match program {
            Some(program) => &mut WithProgram { simulation: &mut self.simulation, program },
            None => &mut self.simulation,
        };
        let outcome = match line {
            Line::Step(index) => self
                .scenario
                .with_refusal(*index)
                .try_for_each(|index| self.progress.take(self.scenario, testbed, index)),
            Line::Wait(duration) => testbed.wait(*duration),
            Line::Fault(fault) => testbed.inject(fault),
        };
        self.check(outcome)?;
        self.played.push(before);
        self.script_end = self.simulation.now();
        Ok(())
    }

    /// Takes in the new events. Of an `outcome` only an error that is no violation is passed on.
    pub fn check(&mut self, outcome: Result<()>) -> Result<()> {
        self.tally.aliases.drawn.catch_up(&self.simulation, &self.scenario.file.mask);
        let broken = self.tally.catch_up(self.simulation.events());
        let invariant = broken.and_then(|()| self.progress.check_invariants(&self.simulation));
        let violation = match (invariant, outcome) {
            (Err(error), _) => Violation::new(Oracle::Invariant, None, error),
            (_, Err(error)) if self.simulation.engine.has_failed() => Violation::new(Oracle::Settles, None, error),
            (_, outcome) => return outcome,
        };
        self.violation.get_or_insert(violation);
        Ok(())
    }

    /// When the last line and the last fault were over.
    pub fn last_fault_end(&self) -> Time {
        let ends = self.simulation.engine.fired_faults().iter().map(|strike| strike.time + strike.fault.r#for);
        ends.fold(self.script_end, Time::max)
    }

    /// The lists of fields that the scenario leaves free in `object`. An empty one frees all of it.
    pub(super) fn free_fields(&self, object: &Object) -> impl Iterator<Item = &[String]> {
        let entries = self.scenario.file.explore.may_differ.iter();
        entries
            .filter(|entry| self.names(&entry.object, object))
            .map(|entry| entry.fields.as_slice())
            .chain(self.tally.aliases.is_scheduled(object).then_some(&[][..]))
    }

    /// A target without `--cluster` stands for all clusters here.
    pub(super) fn names(&self, target: &Target, object: &Object) -> bool {
        let home = Home { cluster: object.key().cluster(), namespace: self.scenario.namespace(), is_real: false };
        target.place(self.simulation.store(), home).is_ok_and(|place| target.fits(&place, object))
    }

    /// The lines that were played, without cues.
    pub fn script(&self) -> Script {
        self.played.iter().map(|(line, ..)| line.clone()).filter(|line| !self.scenario.is_cue(line)).collect()
    }

    pub fn ordering(&self) -> u64 {
        let mut hasher = FixedState::default().build_hasher();
        for event in self.simulation.events().iter().filter(|event| !event.fact.object().is_some_and(is_history)) {
            (&event.writer, discriminant(&event.fact), event.fact.object().map(|object| object.key()))
                .hash(&mut hasher);
        }
        hasher.finish()
    }
}
