//! Scenarios with a controller that is a program of its own. `live` has the process and the server.
#![cfg_attr(not(feature = "live"), allow(dead_code))]

mod drawn;
mod run;
mod snapshot;
mod testbed;
mod words;

use std::time::Duration;

pub(super) use drawn::Drawn;
pub(super) use testbed::WithProgram;

use super::Simulation;
use crate::engine::Fault;
use crate::error::{Error, Result};
use crate::object::{Cluster, Kind, Set, Time};

/// The program's name where a fault names a reconciler.
pub(crate) const PROGRAM: &str = "controller";

/// Makes a program for each run.
pub(crate) trait Launcher: Sync {
    /// The program starts when it is first let to settle, and ends when it is dropped.
    fn launch(&self, simulation: &mut Simulation) -> Result<Box<dyn Program + '_>>;
}

/// A client of a simulation, which gets its events and has its writes carried out only during these calls.
pub(crate) trait Program {
    /// Lets it and the reconcilers work until both are idle.
    fn settle(&mut self, simulation: &mut Simulation) -> Result<()>;

    /// Waits for a timer of its own to change something. False if that is not worth waiting for any longer.
    fn await_change(&mut self, simulation: &mut Simulation, patience: Patience) -> Result<bool>;

    /// Lets the timeout begin anew.
    fn renew_patience(&mut self);

    /// Arms a fault. `view` is the kind that it names.
    fn inject(&mut self, simulation: &Simulation, fault: &Fault, view: Option<(Cluster, Kind)>);

    /// When one of its faults next begins or ends.
    fn next_deadline(&self, now: Time) -> Option<Time>;

    fn usage(&self) -> &Usage;

    /// Whether it has exited, or would not come to rest.
    fn has_failed(&self) -> bool;

    /// Adds its last requests and the end of its output.
    fn explain(&self, error: Error) -> Error;
}

/// How long the program's timers are waited for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Patience {
    /// Until it has been silent for a little over a second.
    Brief,
    /// Up to `--timeout`.
    Full,
}

/// What the program has done since its first start.
#[derive(Clone, Default)]
pub(crate) struct Usage {
    pub requests: u64,
    /// Its bookkeeping is not counted.
    pub writes: u64,
    /// Those that were accepted, and changed nothing.
    pub needless_writes: u64,
    pub refused_writes: u64,
    /// The numbers of those that carried a resourceVersion, counted from 0.
    pub writes_with_version: Vec<u64>,
    pub watched: Set<(Cluster, Kind)>,
    /// `None` where the system does not tell.
    pub processor_time: Option<Duration>,
}

/// Events and Leases are written on the side, by timers, and no ending depends on them.
pub(crate) fn is_bookkeeping(kind: Kind) -> bool {
    kind == Kind::LEASE || kind == Kind::EVENT
}
