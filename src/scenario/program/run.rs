//! Running a scenario with a program, from its first step to its last.

use serde_json::Value;

use super::testbed::WithProgram;
use super::{Launcher, Usage};
use crate::engine::Registry;
use crate::error::{Error, Result};
use crate::object::Kind;
use crate::object::tree::Tree;
use crate::scenario::file::Step;
use crate::scenario::recovery::{Line, Trials};
use crate::scenario::steps::Progress;
use crate::scenario::{Scenario, Simulation, Snapshot, TestResult, TestRun, Testbed, yaml};

/// What a program needs before it starts: its kinds, its namespace and its rights.
const DEFINITIONS: [&str; 7] = [
    "CustomResourceDefinition",
    "Namespace",
    "ServiceAccount",
    "Role",
    "RoleBinding",
    "ClusterRole",
    "ClusterRoleBinding",
];

impl Scenario {
    /// As [`Scenario::run_as_test`], with a new program of `launcher`.
    pub(crate) fn test_with(&self, registry: &Registry, launcher: &dyn Launcher) -> TestRun {
        match self.simulation(registry) {
            Ok(mut simulation) => {
                simulation.engine.record_events(self.file.names(Kind::EVENT));
                let outcome = self.surviving_panics(|| self.run_with(&mut simulation, launcher, &mut |_| {}));
                let run =
                    TestRun::of(&simulation, outcome.flatten().map_or_else(TestResult::Failed, TestResult::Passed));
                TestRun { warnings: simulation.warnings, ..run }
            }
            Err(error) => TestResult::Failed(error).into(),
        }
    }

    /// `done` is called once the program has started, and after each step. With a `recover`, those up to it are one.
    pub(crate) fn run_with(
        &self,
        simulation: &mut Simulation,
        launcher: &dyn Launcher,
        done: &mut dyn FnMut(&Usage),
    ) -> Result<Vec<Snapshot>> {
        let steps = &self.file.steps;
        let (mut program, mut progress, first) = match steps.iter().position(|it| matches!(it.value, Step::Recover)) {
            Some(index) => {
                let trials = Trials::new(self, simulation.clone(), launcher);
                let recovered = trials.recover(index, simulation);
                let (program, progress) =
                    recovered.map_err(|error| error.at(yaml::place(&self.path, steps[index].referenced)))?;
                (program, progress, index + 1)
            }
            None => {
                self.define(simulation, &Vec::from_iter((0..steps.len()).map(Line::Step)))?;
                (launcher.launch(simulation)?, Progress::begin(self, simulation)?, 0)
            }
        };
        let mut testbed = WithProgram { simulation, program: program.as_mut() };
        let mut take_steps = || {
            testbed.end_step()?;
            done(testbed.program.usage());
            for (index, step) in steps.iter().enumerate().skip(first) {
                let place = yaml::place(&self.path, step.referenced);
                if matches!(step.value, Step::Recover) {
                    return Err(Error::new("with --controller, a scenario can have only one `recover`").at(place));
                }
                progress.take(self, &mut testbed, index)?;
                let during = |error: Error| error.note(format!("during the step at {place}"));
                progress.check_invariants(&testbed).map_err(during)?;
                done(testbed.program.usage());
            }
            progress.finish().and_then(|()| testbed.simulation.check_errors())
        };
        let outcome = take_steps().map_err(|error| program.explain(error.at(self.path.display())));
        outcome.map(|()| progress.snapshots)
    }

    /// Applies the definitions in the first steps of `script`, up to and with the first that does anything else.
    pub(in crate::scenario) fn define(&self, simulation: &mut Simulation, script: &[Line]) -> Result<()> {
        for index in script.iter().filter_map(|line| if let Line::Step(index) = line { Some(*index) } else { None }) {
            let step = &self.file.steps[index];
            // A step that is to be refused would be so here, where nothing expects it.
            if let (Step::Apply(manifests), 1) = (&step.value, self.with_refusal(index).count()) {
                let mut apply = || {
                    let mut definitions = manifests.load(self.folder())?.iter().filter(|it| is_definition(it));
                    definitions.try_for_each(|manifest| simulation.apply(manifest))
                };
                apply().map_err(|error| error.at(yaml::place(&self.path, step.referenced)))?;
            }
            if !self.only_defines(index) {
                break;
            }
        }
        Ok(())
    }

    pub(crate) fn only_defines(&self, index: usize) -> bool {
        let Step::Apply(manifests) = &self.file.steps[index].value else { return false };
        manifests.load(self.folder()).is_ok_and(|manifests| manifests.iter().all(is_definition))
    }
}

fn is_definition(manifest: &Value) -> bool {
    DEFINITIONS.contains(&manifest.text("/kind"))
}
