//! Judging a run under faults by the run without them.

use std::cell::OnceCell;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use super::ending::{Ending, is_history};
use super::run::Run;
use crate::engine::{FaultType, exact_duration};
use crate::error::{Error, Result};
use crate::object::{Key, Map, Object, Span};
use crate::scenario::Testbed;
use crate::scenario::recent::last_events;
use crate::store::{Home, Target};

/// How long a run gets to settle. The first outlasts client-go's longest back-off. Only a run that
/// fails at it gets the second, which outlasts a daily resync.
const HORIZONS: [Duration; 2] = [Duration::from_secs(40 * 60), Duration::from_secs(25 * 3600)];

/// A run that takes this many more reconciles to settle than twenty times the calm one never will.
const SPARE_RECONCILES: u64 = 20_000;

/// A calm run that takes more than this is not worth exploring.
const MAX_RECONCILES: u64 = 5_000_000;

/// An object that is written this often in the second half of a horizon is not at rest.
const RESTLESS_WRITES: usize = 3;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(in crate::scenario) struct Leeway {
    /// How soon after the last fault the run must have its right ending. By default, 25h.
    #[serde(deserialize_with = "some_duration")]
    #[schemars(with = "String")]
    pub within: Option<Duration>,
    /// The types of fault that no seed picks.
    pub without: Vec<FaultType>,
    /// Where several endings are right.
    may_differ: Vec<Freedom>,
    /// Objects that may be deleted, or lose an endpoint, on the way.
    #[schemars(with = "Vec<Target>")]
    may_lose: Vec<Target>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct Freedom {
    object: Target,
    /// JSON pointers, such as `/spec/ports`. Without any, the objects need not even exist.
    #[serde(default)]
    fields: Vec<String>,
}

/// The checks, the one that tells most of a cause first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Oracle {
    Invariant,
    Settles,
    NoLoss,
    NoLeak,
    NoneMissing,
    SameEnding,
}

#[derive(Clone)]
pub(super) struct Breach {
    pub oracle: Oracle,
    subject: Option<Key>,
    pub error: Error,
}

/// A run without faults at the end of its script, and how it goes on.
#[derive(Clone)]
pub(super) struct Calm<'a> {
    run: Run<'a>,
    outlooks: [OnceCell<Outlook<'a>>; HORIZONS.len()],
}

/// A calm run at a horizon.
#[derive(Clone)]
pub(super) struct Outlook<'a> {
    pub run: Run<'a>,
    ending: Ending,
    reconciles: u64,
    restless: Map<Key, usize>,
}

impl Breach {
    pub fn new(oracle: Oracle, subject: Option<&Key>, error: Error) -> Self {
        Self { oracle, subject: subject.cloned(), error }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        (self.oracle, &self.subject) == (other.oracle, &other.subject)
    }
}

impl<'a> Calm<'a> {
    pub fn new(run: Run<'a>) -> Self {
        Self { run, outlooks: Default::default() }
    }

    /// Fails if it goes wrong itself.
    pub fn check(&self) -> Result<()> {
        self.outlook(0).run.breach.as_ref().map_or(Ok(()), |breach| Err(breach.error.clone()))
    }

    pub fn outlook(&self, index: usize) -> &Outlook<'a> {
        self.outlooks[index].get_or_init(|| {
            let (mut run, horizon) = (self.run.clone(), self.horizons()[index]);
            let reconciles = run.settle(horizon, MAX_RECONCILES);
            Outlook { ending: Ending::of(&run), reconciles, restless: run.late_writes(horizon), run }
        })
    }

    /// Lets `run` settle, and returns what is wrong with it then.
    pub fn judge(&self, run: &mut Run<'_>) -> Option<Breach> {
        let mut breach = None;
        for (index, horizon) in self.horizons().iter().enumerate() {
            let calm = Some(self.outlook(index)).filter(|calm| calm.run.breach.is_none())?;
            run.settle(*horizon, SPARE_RECONCILES + 20 * calm.reconciles);
            if run.breach.is_some() {
                return run.breach.clone();
            }
            breach = calm
                .unrest(run, *horizon)
                .or_else(|| calm.new_error(run))
                .or_else(|| calm.loss(run))
                .or_else(|| calm.ending.compare(&calm.run, run));
            breach.as_ref()?;
        }
        breach
    }

    fn horizons(&self) -> &[Duration] {
        self.run.scenario.file.explore.within.as_ref().map_or(&HORIZONS, std::slice::from_ref)
    }
}

impl Outlook<'_> {
    fn unrest(&self, run: &Run<'_>, horizon: Duration) -> Option<Breach> {
        let is_restless = |(key, writes): &(Key, usize)| *writes >= RESTLESS_WRITES && !self.restless.contains_key(key);
        let (key, writes) = run.late_writes(horizon).into_iter().find(is_restless)?;
        let error = Error::new(format!("{key} never settles")).note(format!(
            "it was written {writes} times in the second half of the {} after the faults",
            Span(horizon)
        ));
        Some(Breach::new(Oracle::Settles, Some(&key), error))
    }

    fn new_error(&self, run: &Run<'_>) -> Option<Breach> {
        let fails_anyway = self.run.simulation.engine.errors().next().is_some();
        let error = run.simulation.engine.errors().next().filter(|_| !fails_anyway)?;
        Some(Breach::new(Oracle::Settles, None, error))
    }

    fn loss(&self, run: &Run<'_>) -> Option<Breach> {
        // No controller can tell an incomplete reply from the news that something has gone.
        if run.simulation.engine.fired_faults().iter().any(|strike| strike.fault.r#type == FaultType::Incomplete) {
            return None;
        }
        let is_allowed = |object: &Object| {
            is_history(object)
                || run.free_fields(object).any(<[String]>::is_empty)
                || run.scenario.file.explore.may_lose.iter().any(|target| run.names(target, object))
        };
        let (item, withdrawal) = run.ledger.losses(&self.run.ledger).find(|(_, low)| !is_allowed(&low.object))?;
        let events = &run.simulation.events()[..=withdrawal.event];
        let error = Error::new(format!("{item}, which the run without faults keeps"));
        Some(Breach::new(Oracle::NoLoss, Some(&item.holder), error.note(last_events(events, withdrawal.object.key()))))
    }
}

impl Run<'_> {
    /// The lists of fields that the scenario leaves free in `object`. An empty one frees all of it.
    pub(super) fn free_fields(&self, object: &Object) -> impl Iterator<Item = &[String]> {
        let freedoms = self.scenario.file.explore.may_differ.iter();
        freedoms.filter(|freedom| self.names(&freedom.object, object)).map(|freedom| freedom.fields.as_slice())
    }

    /// A target without `--cluster` stands for all clusters here.
    fn names(&self, target: &Target, object: &Object) -> bool {
        let home = Home { cluster: object.key().cluster(), namespace: self.scenario.namespace() };
        target.place(self.simulation.store(), home).is_ok_and(|place| target.fits(&place, object))
    }

    /// Goes on until `horizon` has passed without a fault. Returns how many steps that took.
    fn settle(&mut self, horizon: Duration, most: u64) -> u64 {
        let mut steps = 0;
        while self.breach.is_none() {
            let end = self.calm_since() + horizon;
            let outcome = match self.simulation.engine.step(end) {
                Ok(true) if steps < most => {
                    steps += 1;
                    continue;
                }
                Ok(true) => {
                    let busiest = self.simulation.engine.activity().max_by_key(|activity| activity.reconciles);
                    let name = busiest.map_or("", |activity| activity.reconciler);
                    let error = Error::new(format!("`{name}` never settles: the run goes on after {most} reconciles"));
                    self.breach = Some(Breach::new(Oracle::Settles, None, error));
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
        let since = self.calm_since() + horizon / 2;
        let late = self.simulation.events().iter().rev().take_while(|event| event.time > since);
        let mut writes = Map::default();
        for object in late.filter_map(|event| event.fact.object()) {
            *writes.entry(self.ledger.aliases.key(object.key())).or_default() += 1;
        }
        writes
    }
}

fn some_duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    exact_duration::deserialize(deserializer).map(Some)
}
