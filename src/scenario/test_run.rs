//! What came of running a scenario as a test.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use super::file::Step;
use super::recent::Pruner;
use super::{Scenario, Snapshot, Testbed};
use crate::engine::Registry;
use crate::error::{Error, Result};
use crate::object::Kind;
use crate::trace::{Event, Fact, Scope};

pub(crate) struct TestRun {
    pub result: TestResult,
    /// All that happened up to the end or a failure, if that was asked for.
    pub events: Vec<Event>,
    /// The real time that `wait` steps took.
    pub waited: Duration,
    pub warnings: Vec<Error>,
}

pub(crate) enum TestResult {
    /// Every step went well. The snapshots have yet to be compared.
    Passed(Vec<Snapshot>),
    Failed(Error),
    #[cfg_attr(not(feature = "live"), expect(dead_code))]
    Skipped(String),
}

impl TestRun {
    /// Its events end in a bookmark, which says that nothing more happened during the last `wait`.
    pub fn of(testbed: &dyn Testbed, result: TestResult) -> Self {
        let mut events = testbed.events().to_vec();
        if events.last().is_some_and(|last| last.time < testbed.now()) {
            events.push(Event::new(testbed.now(), Fact::Bookmark(Scope::cluster(testbed.home().cluster))));
        }
        Self { events, ..result.into() }
    }
}

impl From<TestResult> for TestRun {
    fn from(result: TestResult) -> Self {
        Self { result, events: Vec::new(), waited: Duration::ZERO, warnings: Vec::new() }
    }
}

impl Scenario {
    /// Turns a panic, whose message is on standard error already, into this scenario's failure.
    pub(crate) fn surviving_panics<T>(&self, run: impl FnOnce() -> T) -> Result<T> {
        catch_unwind(AssertUnwindSafe(run)).map_err(|_| Error::new("a reconciler panicked").at(self.path.display()))
    }

    /// Invariants and `recover` fold the events again.
    fn reads_all_events(&self) -> bool {
        let mut steps = self.file.steps.iter();
        !self.file.invariants.is_empty() || steps.any(|step| matches!(step.value, Step::Invariant(_) | Step::Recover))
    }

    /// As [`Scenario::run`], but a run that fails has its events too. Unless it `keeps_events`, old ones may be dropped.
    pub(crate) fn run_as_test(&self, registry: &Registry, keeps_events: bool) -> TestRun {
        match self.simulation(registry) {
            Ok(mut simulation) => {
                simulation.engine.record_events(keeps_events || self.file.names(Kind::EVENT));
                simulation.pruner = (!keeps_events && !self.reads_all_events()).then(Pruner::default);
                let outcome = self.surviving_panics(|| self.run_on(&mut simulation));
                let result = outcome.flatten().map_or_else(TestResult::Failed, TestResult::Passed);
                let run = TestRun::of(&simulation, result);
                TestRun { warnings: simulation.warnings, ..run }
            }
            Err(error) => TestResult::Failed(error).into(),
        }
    }
}
