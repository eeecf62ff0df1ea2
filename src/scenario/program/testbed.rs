//! A simulation and a program, as one testbed.

use std::time::Duration;

use super::{PROGRAM, Patience, Program};
use crate::api::{Refusal, Write};
use crate::engine::{Fault, FaultType};
use crate::error::{Error, Result};
use crate::object::Time;
use crate::scenario::apply::Applied;
use crate::scenario::target::{Home, Target};
use crate::scenario::{Simulation, Testbed};
use crate::store::Store;
use crate::trace::Event;

pub(in crate::scenario) struct WithProgram<'a> {
    pub simulation: &'a mut Simulation,
    pub program: &'a mut dyn Program,
}

impl WithProgram<'_> {
    pub fn settle(&mut self) -> Result<()> {
        self.program.settle(self.simulation)
    }

    /// When a reconciler's timer or a fault is next due.
    pub fn next_deadline(&self) -> Option<Time> {
        self.simulation.engine.next_deadline().into_iter().chain(self.program.next_deadline(self.now())).min()
    }
}

impl Testbed for WithProgram<'_> {
    fn home(&self) -> Home<'_> {
        self.simulation.home()
    }

    fn now(&self) -> Time {
        self.simulation.now()
    }

    fn store(&self) -> &Store {
        self.simulation.store()
    }

    fn events(&self) -> &[Event] {
        self.simulation.events()
    }

    fn applied(&self) -> &Applied {
        self.simulation.applied()
    }

    fn applied_mut(&mut self) -> &mut Applied {
        self.simulation.applied_mut()
    }

    fn send(&mut self, writes: &[Write]) -> Result<Option<Refusal>> {
        self.simulation.send(writes)
    }

    fn wait(&mut self, duration: Duration) -> Result<()> {
        let end = self.now() + duration;
        while self.now() < end {
            self.simulation.engine.advance_to(self.next_deadline().map_or(end, |next| next.min(end)))?;
            self.settle()?;
        }
        Ok(())
    }

    fn end_step(&mut self) -> Result<()> {
        self.settle().map(|()| self.program.renew_patience())
    }

    fn await_change(&mut self) -> Result<bool> {
        self.program.await_change(self.simulation, Patience::Full)
    }

    fn inject(&mut self, fault: &Fault) -> Result<()> {
        if fault.reconciler != PROGRAM {
            return self.simulation.inject(fault);
        }
        if fault.r#type.affects_a_call() || fault.r#type == FaultType::LateWrite {
            let error = Error::new(format!("the fault `{}` cannot strike an outside controller", fault.r#type));
            return Err(error.help("use restart, lost-reply, failed-write, conflict, lag, skip, stale or slow"));
        }
        let Some(kind) = &fault.kind else {
            self.program.inject(self.simulation, fault, None);
            return Ok(());
        };
        // It may be the one to define the kind.
        self.settle()?;
        let named = fault.cluster.as_deref().map(|name| self.simulation.engine.cluster_called(name)).transpose()?;
        let home = Home { cluster: named.unwrap_or(self.home().cluster), ..self.home() };
        let place = kind.parse::<Target>()?.place(self.store(), home)?;
        self.program.inject(self.simulation, fault, Some((place.cluster(), place.kind())));
        Ok(())
    }

    fn simulation(&mut self) -> Option<&mut Simulation> {
        Some(self.simulation)
    }
}
