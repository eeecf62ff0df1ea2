//! Judging a run under faults by the run without them.

use std::cell::OnceCell;
use std::time::Duration;

use super::end_state::{EndState, is_retired_replica_set};
use super::run::Run;
use super::tally::is_history;
use super::violation::{Oracle, Violation};
use crate::engine::FaultType;
use crate::error::{Error, Result};
use crate::object::{Key, Map, Object, Span};
use crate::scenario::Testbed;
use crate::scenario::recent::last_events;

/// How long a run gets to settle. The first outlasts client-go's longest back-off. Only a run that
/// fails at it gets the second, which outlasts a daily resync.
pub(super) const HORIZONS: [Duration; 2] = [Duration::from_secs(40 * 60), Duration::from_secs(25 * 3600)];

/// A run never settles if it needs twenty times the reconciles of the fault-free run, and this many more.
const SPARE_RECONCILES: u64 = 20_000;

/// A fault-free run that takes more than this is not worth exploring.
const MAX_RECONCILES: u64 = 5_000_000;

/// An object that is written this often in the second half of a horizon is not at rest.
const UNSETTLED_WRITES: usize = 3;

/// A run without faults at the end of its script, and how it goes on.
#[derive(Clone)]
pub(crate) struct FaultFree<'a> {
    run: Run<'a>,
    settled: [OnceCell<Settled<'a>>; HORIZONS.len()],
}

/// A fault-free run at a horizon.
#[derive(Clone)]
pub(crate) struct Settled<'a> {
    pub run: Run<'a>,
    end_state: EndState,
    reconciles: u64,
    late_writes: Map<Key, usize>,
}

impl<'a> FaultFree<'a> {
    pub fn new(run: Run<'a>) -> Self {
        Self { run, settled: Default::default() }
    }

    /// Fails if it goes wrong itself.
    pub fn check(&self) -> Result<()> {
        self.settled(0).run.violation.as_ref().map_or(Ok(()), |violation| Err(violation.error.clone()))
    }

    pub fn settled(&self, index: usize) -> &Settled<'a> {
        self.settled[index].get_or_init(|| {
            let (mut run, horizon) = (self.run.clone(), self.horizons()[index]);
            let reconciles = run.settle(horizon, MAX_RECONCILES);
            Settled { end_state: EndState::of(&run), reconciles, late_writes: run.late_writes(horizon), run }
        })
    }

    /// Lets `run` settle, and returns what is wrong with it then.
    pub fn judge(&self, run: &mut Run<'_>) -> Option<Violation> {
        let mut violation = None;
        for (index, horizon) in self.horizons().iter().enumerate() {
            let fault_free = Some(self.settled(index)).filter(|fault_free| fault_free.run.violation.is_none())?;
            run.settle(*horizon, SPARE_RECONCILES + 20 * fault_free.reconciles);
            if run.violation.is_some() {
                return run.violation.clone();
            }
            violation = fault_free.unsettled_object(run, *horizon).or_else(|| fault_free.verdict(run));
            violation.as_ref()?;
        }
        violation
    }

    fn horizons(&self) -> &[Duration] {
        self.run.scenario.file.explore.within.as_ref().map_or(&HORIZONS, std::slice::from_ref)
    }
}

impl<'a> Settled<'a> {
    /// A run with a program, which has settled by other means.
    pub(super) fn at_end_of(run: Run<'a>) -> Self {
        Self { end_state: EndState::of(&run), reconciles: 0, late_writes: Map::default(), run }
    }

    /// What is wrong with `run`, which is at rest.
    pub(super) fn verdict(&self, run: &Run<'_>) -> Option<Violation> {
        self.new_error(run).or_else(|| self.loss(run)).or_else(|| self.end_state.compare(&self.run, run))
    }

    fn unsettled_object(&self, run: &Run<'_>, horizon: Duration) -> Option<Violation> {
        let is_unsettled =
            |(key, writes): &(Key, usize)| *writes >= UNSETTLED_WRITES && !self.late_writes.contains_key(key);
        let (key, writes) = run.late_writes(horizon).into_iter().find(is_unsettled)?;
        let error = Error::new(format!("{key} never settles")).note(format!(
            "it was written {writes} times in the second half of the {} after the faults",
            Span(horizon)
        ));
        Some(Violation::new(Oracle::Settles, Some(&key), error))
    }

    fn new_error(&self, run: &Run<'_>) -> Option<Violation> {
        let fails_anyway = self.run.simulation.engine.errors().next().is_some();
        let error = run.simulation.engine.errors().next().filter(|_| !fails_anyway)?;
        Some(Violation::new(Oracle::Settles, None, error))
    }

    fn loss(&self, run: &Run<'_>) -> Option<Violation> {
        // No controller can tell an incomplete reply from the news that something has gone.
        if run.simulation.engine.fired_faults().iter().any(|strike| strike.fault.r#type == FaultType::Incomplete) {
            return None;
        }
        let is_allowed = |object: &Object| {
            is_retired_replica_set(object)
                || run.free_fields(object).any(<[String]>::is_empty)
                || run.scenario.file.explore.may_lose.iter().any(|target| run.names(target, object))
        };
        let (item, removal) = run.tally.losses(&self.run.tally).find(|(_, low)| !is_allowed(&low.object))?;
        let events = &run.simulation.events()[..=removal.event];
        let error = Error::new(format!("{item}, which the run without faults keeps"));
        Some(Violation::new(Oracle::NoLoss, Some(&item.holder), error.note(last_events(events, removal.object.key()))))
    }
}

impl Run<'_> {
    /// Goes on until `horizon` has passed without a fault. Returns how many steps that took.
    fn settle(&mut self, horizon: Duration, most: u64) -> u64 {
        let mut steps = 0;
        while self.violation.is_none() {
            let end = self.last_fault_end() + horizon;
            let outcome = match self.simulation.engine.step(end) {
                Ok(true) if steps < most => {
                    steps += 1;
                    continue;
                }
                Ok(true) => {
                    let busiest = self.simulation.engine.activity().max_by_key(|activity| activity.reconciles);
                    let name = busiest.map_or("", |activity| activity.reconciler);
                    let error = Error::new(format!("`{name}` never settles: the run goes on after {most} reconciles"));
                    self.violation = Some(Violation::new(Oracle::Settles, None, error));
                    Ok(())
                }
                Ok(false) => self.simulation.engine.advance_to(end),
                Err(error) => Err(error),
            };
            let _ = self.check(outcome);
            break;
        }
        steps
    }

    /// How often each object was written in the second half of the `horizon` that has just passed.
    fn late_writes(&self, horizon: Duration) -> Map<Key, usize> {
        let since = self.last_fault_end() + horizon / 2;
        let late = self.simulation.events().iter().rev().take_while(|event| event.time > since);
        let mut writes = Map::default();
        let counts = |object: &&Object| !is_history(object) && !self.tally.aliases.is_scheduled(object);
        for object in late.filter_map(|event| event.fact.object()).filter(counts) {
            *writes.entry(self.tally.aliases.key(object.key())).or_default() += 1;
        }
        writes
    }
}
