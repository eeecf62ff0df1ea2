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
use crate::scenario::file::Step;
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
        if self.violation.is_some() {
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

    /// Takes in the new events. Of an `outcome` only an error that is no violation is passed on.
    pub fn check(&mut self, outcome: Result<()>) -> Result<()> {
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

    pub fn script(&self) -> Script {
        self.played.iter().map(|(line, ..)| line.clone()).collect()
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
