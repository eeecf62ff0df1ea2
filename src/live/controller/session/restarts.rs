//! Starting the program, and the faults that end it or its watches.

use std::path::Path;
use std::time::Duration;

use super::Session;
use crate::api::Write;
use crate::engine::{Fault, FaultType};
use crate::error::{Error, Result};
use crate::live::controller::faults::Lasting;
use crate::live::controller::process::Process;
use crate::live::controller::threads::Scan;
use crate::scenario::Simulation;
use crate::scenario::program::Program;

/// A program may rightly exit when a fault strikes it. It is started again, as a kubelet would, this often.
const MAX_CRASHES: u32 = 3;

impl Session<'_> {
    pub(super) fn start(&mut self, simulation: &Simulation) -> Result<()> {
        let write_kubeconfig = |path: &Path| self.server.write_kubeconfig(path, simulation.engine.clusters());
        self.process = Some(Process::start(&self.options.command, &self.journal.output, write_kubeconfig)?);
        (self.has_connected, self.last_scan) = (false, Scan::default());
        self.starts += 1;
        self.pace.stir_with_caution();
        Ok(())
    }

    pub(super) fn notice_exit(&mut self) -> Result<()> {
        let Some(status) = self.process.as_mut().and_then(Process::exit_status) else { return Ok(()) };
        self.kill();
        let when = if self.has_connected { "" } else { " before it connected" };
        let exited = || Error::new(format!("the controller exited{when} ({status})"));
        self.crashes_left = self.crashes_left.checked_sub(1).ok_or_else(exited)?;
        Ok(())
    }

    /// Begins the faults that wait for nothing more, and ends those whose time is over.
    pub(super) fn turn_faults(&mut self, simulation: &mut Simulation) {
        let now = simulation.engine.now();
        while let Some(fault) = self.faults.begin(now, |r#type| !r#type.affects_a_write()) {
            if matches!(fault.r#type, FaultType::Restart | FaultType::Stale) {
                self.kill();
            }
            let is_at_a_write = fault.after_writes > 0 && fault.after.is_zero() && fault.r#for.is_zero();
            self.struck(simulation, fault, self.last_write.clone().filter(|_| is_at_a_write));
        }
        while let Some(Lasting { r#type, view, .. }) = self.faults.end(now) {
            self.renew_patience();
            let Some((cluster, kind, _)) = view.filter(|_| r#type == FaultType::Skip) else { continue };
            for watch in self.server.watches() {
                if watch.place == (cluster, kind) && self.server.next_change(&watch).is_some() {
                    self.server.expire(&watch);
                    self.pace.expect_watches([watch.place]);
                }
            }
        }
    }

    pub(super) fn struck(&mut self, simulation: &mut Simulation, fault: Fault, write: Option<Write>) {
        simulation.engine.note_fired(fault, write);
        self.crashes_left = MAX_CRASHES;
        self.renew_patience();
    }

    fn kill(&mut self) {
        self.pace.expect_watches(self.server.watches().iter().map(|watch| watch.place));
        self.process = None;
        // What it had sent is lost with it.
        self.server.exchange(Duration::ZERO);
        self.server.forget_watches();
        self.queued.clear();
        self.arrived.clear();
    }
}
