//! One run of the program. Whenever it is idle it gets one thing: a watch event or, if there is none, a reply.

use std::collections::VecDeque;
use std::path::Path;
use std::time::{Duration, Instant};

use super::faults::{Faults, Lasting};
use super::journal::Journal;
use super::options::Controller;
use super::pace::Pace;
use super::process::Process;
use super::threads::Scan;
use crate::api::Write;
use crate::engine::{Fault, FaultType};
use crate::error::{Error, Result};
use crate::live::serve::{HeldRequest, SteppedServer};
use crate::object::{Cluster, Kind, Span, Time};
use crate::scenario::Simulation;
use crate::scenario::program::{Patience, Program, Usage};

/// How often a busy program is looked at, and one that is only waited for.
const SHORT_POLL: Duration = Duration::from_millis(1);
const LONG_POLL: Duration = Duration::from_millis(50);

/// Without a look at its threads, the program gets this fraction of the quiet time for each event or reply.
const BLIND_SHARE: u32 = 4;

/// It outlasts the second for which Kubernetes' own controllers batch their work.
const BRIEF_SILENCE: Duration = Duration::from_millis(1500);

/// A program may rightly exit when a fault strikes it. It is started again, as a kubelet would, this often.
const MAX_CRASHES: u32 = 3;

pub(super) struct Session<'a> {
    options: &'a Controller,
    /// It goes before the server, so that the program does not fill its output with connection errors.
    process: Option<Process>,
    server: SteppedServer,
    has_connected: bool,
    /// The writes that wait for their turn, and those that have come since the last turn.
    queued: VecDeque<HeldRequest>,
    arrived: Vec<HeldRequest>,
    faults: Faults,
    pace: Pace,
    journal: Journal,
    last_scan: Scan,
    last_write: Option<Write>,
    /// When `--timeout` last began anew.
    patient_since: Instant,
    crashes_left: u32,
    has_failed: bool,
}

impl Program for Session<'_> {
    fn settle(&mut self, simulation: &mut Simulation) -> Result<()> {
        self.step_until_rest(simulation).inspect_err(|_| self.has_failed = true)
    }

    fn await_change(&mut self, simulation: &mut Simulation, patience: Patience) -> Result<bool> {
        let events = simulation.engine.observer().len();
        loop {
            let is_silent = patience == Patience::Brief && self.pace.last_active.elapsed() > BRIEF_SILENCE;
            if is_silent || self.process.is_none() || self.patient_since.elapsed() > self.options.timeout {
                return Ok(false);
            }
            self.listen(simulation, LONG_POLL)?;
            self.settle(simulation)?;
            if simulation.engine.observer().len() > events {
                return Ok(true);
            }
        }
    }

    fn renew_patience(&mut self) {
        self.patient_since = Instant::now();
    }

    fn inject(&mut self, simulation: &Simulation, fault: &Fault, view: Option<(Cluster, Kind)>) {
        let view = view.map(|(cluster, kind)| (cluster, kind, simulation.engine.store().next_version(cluster) - 1));
        self.faults.arm(fault, view, simulation.engine.now());
    }

    fn next_deadline(&self, now: Time) -> Option<Time> {
        self.faults.next_deadline(now)
    }

    fn usage(&self) -> &Usage {
        &self.journal.usage
    }

    fn has_failed(&self) -> bool {
        self.has_failed
    }

    fn explain(&self, error: Error) -> Error {
        self.journal.explain(error)
    }
}

impl<'a> Session<'a> {
    pub fn new(options: &'a Controller, simulation: &mut Simulation) -> Result<Self> {
        let user = options.user(simulation)?;
        Ok(Self {
            options,
            process: None,
            server: SteppedServer::start(&mut simulation.engine, user)?,
            has_connected: false,
            queued: VecDeque::new(),
            arrived: Vec::new(),
            faults: Faults::default(),
            pace: Pace::new(options.quiet_time),
            journal: Journal::default(),
            last_scan: Scan::default(),
            last_write: None,
            patient_since: Instant::now(),
            crashes_left: 0,
            has_failed: false,
        })
    }

    fn step_until_rest(&mut self, simulation: &mut Simulation) -> Result<()> {
        self.server.publish(&mut simulation.engine)?;
        let (mut began, mut starved) = (Instant::now(), self.last_scan.starved);
        loop {
            self.turn_faults(simulation);
            self.notice_exit()?;
            if self.faults.is_in(FaultType::Restart) {
                return Ok(());
            }
            if self.process.is_none() {
                self.start(simulation)?;
                (began, starved) = (Instant::now(), Duration::ZERO);
            }
            // A busy machine is not the program's fault.
            if began.elapsed().saturating_sub(self.last_scan.starved.saturating_sub(starved)) > self.options.timeout {
                return Err(self.out_of_time());
            }
            if !self.pace.is_at_rest() && !self.is_idle(simulation)? {
                continue;
            }
            if self.release_event() || self.carry_out_write(simulation)? {
                continue;
            }
            match if self.pace.is_at_rest() { Duration::ZERO } else { self.pace.silence_to_go() } {
                Duration::ZERO => return Ok(()),
                to_go => _ = self.listen(simulation, to_go.min(LONG_POLL))?,
            }
        }
    }

    /// Whether it has connected, all its threads sleep, and nothing is on its way.
    fn is_idle(&mut self, simulation: &mut Simulation) -> Result<bool> {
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

    /// Waits up to `time` for requests, and returns whether any came. Reads change nothing, and need not be held.
    fn listen(&mut self, simulation: &mut Simulation, time: Duration) -> Result<bool> {
        let requests = self.server.exchange(time);
        let any = !requests.is_empty();
        self.has_connected |= any;
        for request in requests {
            if !request.only_reads() {
                self.arrived.push(request);
                continue;
            }
            self.answer(simulation, request)?;
            self.pace.stir();
            for watch in self.server.watches() {
                self.pace.watches(watch.place);
                self.journal.usage.watched.insert(watch.place);
            }
        }
        Ok(any)
    }

    /// Gives one watch the oldest change that is not held up.
    fn release_event(&mut self) -> bool {
        let watches = self.server.watches().into_iter().filter(|watch| !self.faults.holds(watch.place));
        let due = watches.filter_map(|watch| Some((self.server.next_change(&watch)?, watch)));
        let next = due.min_by_key(|(version, _)| *version).filter(|_| !self.faults.is_in(FaultType::Slow));
        let Some((version, watch)) = next else { return false };
        self.server.release(&watch, version);
        self.pace.stir();
        true
    }

    fn carry_out_write(&mut self, simulation: &mut Simulation) -> Result<bool> {
        self.arrived.sort_by_cached_key(HeldRequest::rank);
        self.queued.extend(self.arrived.drain(..));
        if self.faults.is_in(FaultType::Slow) {
            return Ok(false);
        }
        let Some(request) = self.queued.pop_front() else { return Ok(false) };
        self.answer(simulation, request).map(|()| true)
    }

    fn answer(&mut self, simulation: &mut Simulation, request: HeldRequest) -> Result<()> {
        let (now, line) = (simulation.engine.now(), request.line());
        let (armed, stale) = (self.faults.awaiting_a_write(now), self.faults.stale_views());
        let answered = self.server.answer(&mut simulation.engine, request, armed, &stale)?;
        self.journal.enter(&line, &answered);
        match answered.tap.write {
            Some(write) => {
                self.pace.wrote(answered.code >= 400, answered.tap.struck.is_some());
                if let Some(fault) = self.faults.begin(now, |r#type| Some(r#type) == answered.tap.struck) {
                    self.struck(simulation, fault, Some(write.clone()));
                }
                self.faults.count_write();
                self.last_write = Some(write);
            }
            None => self.pace.stir(),
        }
        Ok(())
    }

    /// Begins the faults that wait for nothing more, and ends those whose time is over.
    fn turn_faults(&mut self, simulation: &mut Simulation) {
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

    fn struck(&mut self, simulation: &mut Simulation, fault: Fault, write: Option<Write>) {
        simulation.engine.note_fired(fault, write);
        self.crashes_left = MAX_CRASHES;
        self.renew_patience();
    }

    fn start(&mut self, simulation: &Simulation) -> Result<()> {
        let write_kubeconfig = |path: &Path| self.server.write_kubeconfig(path, simulation.engine.clusters());
        self.process = Some(Process::start(&self.options.command, &self.journal.output, write_kubeconfig)?);
        (self.has_connected, self.last_scan) = (false, Scan::default());
        self.pace.stir_with_caution();
        Ok(())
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

    fn notice_exit(&mut self) -> Result<()> {
        let Some(status) = self.process.as_mut().and_then(Process::exit_status) else { return Ok(()) };
        self.kill();
        let when = if self.has_connected { "" } else { " before it connected" };
        let exited = || Error::new(format!("the controller exited{when} ({status})"));
        self.crashes_left = self.crashes_left.checked_sub(1).ok_or_else(exited)?;
        Ok(())
    }

    fn out_of_time(&self) -> Error {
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
