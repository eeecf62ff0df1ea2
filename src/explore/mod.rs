//! Running a scenario under many faults, to find the smallest run that goes wrong.
//!
//! A seed picks faults ([`draw`]), and the steps are taken around them ([`mod@reference`]). What comes of that is a
//! script of steps, waits and faults. A script that does not recover is shrunk, and written down as a scenario.

mod draw;
mod order;
mod program;
mod reference;
mod shrink;
mod story;

use std::collections::BTreeMap;

pub(crate) use program::ProgramExplorer;
use reference::Reference;
pub use story::Counterexample;
pub(crate) use story::step_sentence;

use crate::engine::{FaultType, Registry};
use crate::error::{Error, Result};
use crate::object::Set;
use crate::scenario::Scenario;
use crate::scenario::recovery::{Line, Run, Script};

/// What came of [`Scenario::explore`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Exploration {
    /// How many seeds were run, that of a failure included.
    pub runs: u64,
    /// The first run that went wrong, shrunk.
    pub failure: Option<Counterexample>,
    /// The seeds that went wrong only once, and how. That takes a program, whose runs are not all alike.
    pub(crate) unrepeated: Vec<(u64, Error)>,
    fired: BTreeMap<FaultType, u64>,
    orderings: Set<u64>,
}

/// Runs seeds on one scenario.
#[derive(Clone)]
pub(crate) struct Explorer<'a> {
    reference: Reference<'a>,
    picker: draw::FaultPicker,
}

/// What came of one seed.
pub(crate) struct SeedResult {
    seed: u64,
    fired: Vec<FaultType>,
    /// A hash of who changed what, in which order.
    ordering: u64,
    verdict: Verdict,
}

enum Verdict {
    Passed,
    /// This script goes wrong, and has yet to be shrunk.
    Failing(Script),
    Failed(Box<Counterexample>),
    Unrepeated(Error),
}

impl SeedResult {
    fn of(seed: u64, run: &Run<'_>, verdict: Verdict) -> Self {
        let fired = run.simulation.engine.fired_faults().iter().map(|strike| strike.fault.r#type).collect();
        Self { seed, fired, ordering: run.ordering(), verdict }
    }
}

impl Scenario {
    /// Runs the steps once for each seed, with the faults that it picks, up to the first run that goes wrong.
    ///
    /// ```
    /// # use kreplay::{Registry, Scenario};
    /// let exploration = Scenario::open("scenarios/services/unready-pod.yaml")?.explore(&Registry::built_in(), 0..20)?;
    /// assert!(exploration.failure.is_none());
    /// # Ok::<(), kreplay::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the scenario fails without faults, lists faults of its own, or a reconciler panics.
    pub fn explore(&self, registry: &Registry, seeds: impl IntoIterator<Item = u64>) -> Result<Exploration> {
        let (explorer, mut exploration) = (Explorer::new(self, registry, &[])??, Exploration::default());
        for seed in seeds {
            if exploration.add(explorer.shrunk(explorer.run(seed)?)) {
                break;
            }
        }
        Ok(exploration)
    }
}

impl<'a> Explorer<'a> {
    /// Faults strike the reconcilers and families in `victims`, or any if that is empty.
    ///
    /// The outer error is bad input. The inner one is how the scenario fails without any fault.
    pub fn new(scenario: &'a Scenario, registry: &Registry, victims: &[String]) -> Result<Result<Self>> {
        let at_file = |error: Error| error.at(scenario.path.display());
        if scenario.lists_faults() {
            return Err(at_file(Error::new("lists its own faults").help("run it with `kreplay test`")));
        }
        let start = scenario.simulation(registry)?;
        let run_reference = || scenario.run_on(&mut start.clone()).and_then(|_| Reference::new(scenario, start));
        Ok(match scenario.surviving_panics(run_reference).flatten() {
            Ok(reference) => {
                Ok(Self { picker: draw::FaultPicker::new(&reference, victims).map_err(at_file)?, reference })
            }
            Err(error) => Err(at_file(error).note("this is without any fault")),
        })
    }

    pub fn run(&self, seed: u64) -> Result<SeedResult> {
        let attempt = || {
            let (mut run, fault_free) = self.reference.play_with(&self.picker.draw(seed));
            let suspect = fault_free.judge(&mut run).map(|_| run.script());
            // The script may wait where the scenario does not, so the verdict is that of its own fault-free run.
            let failing = suspect.filter(|script| self.reference.start().failure_of(script).is_some());
            SeedResult::of(seed, &run, failing.map_or(Verdict::Passed, Verdict::Failing))
        };
        let scenario = self.reference.start().scenario;
        scenario.surviving_panics(attempt).map_err(|error| error.help(format!("repeat it with --first-seed {seed}")))
    }

    /// Shrinks a run that went wrong. That is left until it is known to be the first.
    pub fn shrunk(&self, result: SeedResult) -> SeedResult {
        let Verdict::Failing(script) = &result.verdict else { return result };
        let failure_of = |script: &[Line]| self.reference.start().failure_of(script);
        let shrunk = failure_of(script).map(|failed| shrink::shrink(failed, failure_of));
        let verdict =
            shrunk.map_or(Verdict::Passed, |failed| Verdict::Failed(story::tell(result.seed, &failed).into()));
        SeedResult { verdict, ..result }
    }
}

impl Exploration {
    /// How often each type of fault struck, by its name in a scenario.
    pub fn fired(&self) -> impl Iterator<Item = (String, u64)> {
        FaultType::ALL.into_iter().map(|r#type| (r#type.to_string(), self.fired.get(&r#type).copied().unwrap_or(0)))
    }

    /// In how many different orders objects were written.
    pub fn orderings(&self) -> usize {
        self.orderings.len()
    }

    /// Counts a run, and returns whether it went wrong.
    pub(crate) fn add(&mut self, result: SeedResult) -> bool {
        self.runs += 1;
        self.orderings.insert(result.ordering);
        result.fired.into_iter().for_each(|r#type| *self.fired.entry(r#type).or_default() += 1);
        match result.verdict {
            Verdict::Failed(failure) => self.failure = Some(*failure),
            Verdict::Unrepeated(error) => self.unrepeated.push((result.seed, error)),
            Verdict::Passed | Verdict::Failing(_) => {}
        }
        self.failure.is_some()
    }
}
