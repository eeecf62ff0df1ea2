//! One run of the program. Whenever it is idle it gets one thing: a watch event or, if there is none, a reply.

mod idle;
mod restarts;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::faults::Faults;
use super::journal::Journal;
use super::options::Controller;
use super::pace::Pace;
use super::process::Process;
use super::threads::Scan;
use crate::api::Write;
use crate::engine::{Fault, FaultType};
use crate::error::{Error, Result};
use crate::live::process::wall_clock;
use crate::live::serve::{HeldRequest, SteppedServer};
use crate::object::{Cluster, Kind, Time};
use crate::scenario::Simulation;
use crate::scenario::program::{Patience, Program, Usage};

/// How often a busy program is looked at, and one that is only waited for.
const SHORT_POLL: Duration = Duration::from_millis(1);
const LONG_POLL: Duration = Duration::from_millis(50);

/// It outlasts the second for which Kubernetes' own controllers batch their work.
const BRIEF_SILENCE: Duration = Duration::from_millis(1500);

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
    starts: u32,
    crashes_left: u32,
    has_failed: bool,
}

impl Program for Session<'_> {
    fn settle(&mut self, simulation: &mut Simulation) -> Result<()> {
        let starts = self.starts;
        self.step_until_rest(simulation).inspect_err(|_| self.has_failed = true)?;
        if self.starts > starts {
            self.renew_patience();
        }
        Ok(())
    }

    fn await_change(&mut self, simulation: &mut Simulation, patience: Patience) -> Result<bool> {
        let events = simulation.engine.observer().len();
        loop {
            let (waited, timeout) = (self.patient_since.elapsed(), self.options.timeout);
            let is_over = match patience {
                Patience::Brief => self.pace.last_active.elapsed() > BRIEF_SILENCE || waited > 2 * timeout,
                Patience::Full => waited > timeout,
            };
            if is_over || self.process.is_none() {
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
        simulation.program_clock = Some(wall_clock());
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
            starts: 0,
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
                self.pace.wrote(write.key(), answered.code >= 400, answered.tap.struck.is_some());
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
}
