//! Telling when the program is idle.

use std::time::Duration;

use super::{LONG_POLL, SHORT_POLL, Session};
use crate::error::{Error, Result};
use crate::live::controller::threads::Scan;
use crate::object::Span;
use crate::scenario::Simulation;

/// Without a look at its threads, the program gets this fraction of the quiet time for each event or reply.
const BLIND_SHARE: u32 = 4;

impl Session<'_> {
    /// Whether it has connected, all its threads sleep, and nothing is on its way.
    pub(super) fn is_idle(&mut self, simulation: &mut Simulation) -> Result<bool> {
        if self.listen(simulation, Duration::ZERO)? {
            return Ok(false);
        }
        let is_idle = match self.scan().filter(|_| !self.options.quiet_only) {
            // What it sent before it fell asleep is read between the scans, and any answer would wake it.
            Some(first) => first.all_sleep && !self.listen(simulation, Duration::ZERO)? && self.scan() == Some(first),
            None => self.pace.last_active.elapsed() >= self.options.quiet_time / BLIND_SHARE,
        };
        let is_idle = is_idle && self.has_connected && !self.server.is_receiving();
        if !is_idle {
            self.listen(simulation, if self.has_connected { SHORT_POLL } else { LONG_POLL })?;
        }
        Ok(is_idle)
    }

    fn scan(&mut self) -> Option<Scan> {
        let scan = self.process.as_mut()?.scan()?;
        let used = scan.processor_time.saturating_sub(self.last_scan.processor_time);
        *self.journal.usage.processor_time.get_or_insert_default() += used;
        self.last_scan = scan;
        Some(scan)
    }

    pub(super) fn out_of_time(&self) -> Error {
        let timeout = Span(self.options.timeout);
        if !self.has_connected {
            return Error::new(format!("the controller never connects: it has made no request in {timeout}"))
                .help("it has to use the file that $KUBECONFIG names; if it is slow to start, raise --timeout");
        }
        let error = Error::new(format!("the controller never rests: it is still at work after {timeout}"));
        if self.pace.last_active.elapsed() < self.options.timeout / 2 {
            error.help("each of its writes may be setting off the next; if it has that much to do, raise --timeout")
        } else {
            error.note("it makes no requests, but its threads do not sleep").help("if they never do, pass --quiet-only")
        }
    }
}
