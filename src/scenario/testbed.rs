//! What a scenario runs on: a simulation, one with an outside program, or a real cluster.

use std::time::Duration;

use super::Simulation;
use super::apply::Applied;
use super::program::PROGRAM;
use super::target::Home;
use crate::api::{Refusal, Write};
use crate::engine::Fault;
use crate::error::{Error, Result};
use crate::object::Time;
use crate::store::Store;
use crate::trace::Event;

/// The defaults are those of a simulation, which sees everything and never lags.
pub(crate) trait Testbed {
    fn home(&self) -> Home<'_>;

    fn now(&self) -> Time;

    /// The fold of [`Testbed::events`].
    fn store(&self) -> &Store;

    /// Everything that has happened to the kinds that are followed.
    fn events(&self) -> &[Event];

    fn applied(&self) -> &Applied;

    fn applied_mut(&mut self) -> &mut Applied;

    /// Makes the writes up to the first that is refused.
    fn send(&mut self, writes: &[Write]) -> Result<Option<Refusal>>;

    fn wait(&mut self, duration: Duration) -> Result<()>;

    /// Brings a kind, spelt as for kubectl, into the store and keeps it there.
    fn follow(&mut self, _kind: &str, _namespace: Option<&str>) -> Result<()> {
        Ok(())
    }

    /// Lets the controllers finish what a step set off.
    fn end_step(&mut self) -> Result<()> {
        Ok(())
    }

    /// Waits for the store to change. False if it is not worth waiting any longer in this step.
    fn await_change(&mut self) -> Result<bool> {
        Ok(false)
    }

    fn inject(&mut self, fault: &Fault) -> Result<()> {
        let outcome = self.simulation().ok_or_else(|| Error::new("only a simulation can do this"))?.inject(fault);
        outcome.map_err(|error| {
            if fault.reconciler == PROGRAM { error.help("name the program with --controller") } else { error }
        })
    }

    fn simulation(&mut self) -> Option<&mut Simulation> {
        None
    }
}

impl Testbed for Simulation {
    fn home(&self) -> Home<'_> {
        self.home()
    }

    fn now(&self) -> Time {
        self.engine.now()
    }

    fn store(&self) -> &Store {
        self.engine.store()
    }

    fn events(&self) -> &[Event] {
        self.engine.observer()
    }

    fn applied(&self) -> &Applied {
        &self.applied
    }

    fn applied_mut(&mut self) -> &mut Applied {
        &mut self.applied
    }

    /// The reconcilers run after the last write, so that all are made on the state that was read.
    fn send(&mut self, writes: &[Write]) -> Result<Option<Refusal>> {
        let refusal = writes.iter().find_map(|write| self.write_unsettled(write).err());
        self.engine.settle()?;
        Ok(refusal)
    }

    fn wait(&mut self, duration: Duration) -> Result<()> {
        self.wait(duration)
    }

    fn simulation(&mut self) -> Option<&mut Self> {
        Some(self)
    }
}
