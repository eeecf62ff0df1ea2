//! A controller that is a program of its own, as a part of a scenario's run.
//!
//! ```text
//! session ─┬─► process   starts the command, and ends all that it starts
//!          ├─► threads   tells from /proc whether they all sleep
//!          ├─► pace      says how long it has to be silent as well
//!          ├─► faults    says what is held up, and what strikes next
//!          └─► serve::SteppedServer, which lets one event or write through at a time
//! ```
#![expect(clippy::disallowed_methods, reason = "the program runs on the wall clock")]

mod faults;
mod journal;
mod options;
mod pace;
mod process;
mod session;
mod threads;

pub(crate) use options::Controller;

use crate::error::Result;
use crate::scenario::Simulation;
use crate::scenario::program::{Launcher, Program};

impl Launcher for Controller {
    fn launch(&self, simulation: &mut Simulation) -> Result<Box<dyn Program + '_>> {
        Ok(Box::new(session::Session::new(self, simulation)?))
    }
}
