//! One reconcile: calling the reconciler, and dealing with its plan as its mode says.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::time::Duration;

use super::agenda::{Job, TICK, Task};
use super::outside::Calls;
use super::rests::rest_after;
use super::view::Cause;
use super::worker::Worker;
use super::{Context, Engine, Observer, Plan, ShadowPass, Unknown, View};
use crate::api::{Refusal, Write};
use crate::error::{Error, Result};
use crate::object::Time;
use crate::store::Derivation;
use crate::trace::Origin;

/// The longest chain of reconciles, each caused by the last, within one instant. Scaling a
/// ReplicaSet to 150,000 pods takes a few hundred.
const MAX_DEPTH: u32 = 2_000;

/// Real reconciles take time. So a chain this long waits for the end of a fault that may be feeding it.
const SPINNING_DEPTH: u32 = 20;

/// The most writes within one instant. It stops a runaway that grows in width, not in depth.
const MAX_WRITES_IN_BURST: u64 = 1_000_000;

/// How many distinct reports are kept.
const MAX_REPORTS: usize = 100;

/// What is left to do of a plan.
#[derive(Clone)]
pub(super) struct Errand {
    task: Task,
    writes: VecDeque<Write>,
    retry: bool,
    again: Option<Time>,
}

/// What becomes of a write on its way to the server.
pub(super) enum Fate {
    Arrives,
    Delayed(Time),
    Refused(Refusal),
    /// It arrives, and its sender is told this.
    Misreported(Refusal),
}

impl Errand {
    pub fn worker(&self) -> usize {
        self.task.worker
    }
}

impl<O: Observer> Engine<O> {
    pub(super) fn run(&mut self, job: &Job) -> Result<()> {
        let worker = &mut self.workers[job.task.worker];
        if worker.passes_over(&job.task.key)
            || self.rests.postpones(job)
            || worker.trouble.as_mut().is_some_and(|trouble| trouble.postpones(&job.task))
        {
            return Ok(());
        }
        if job.cause.depth >= SPINNING_DEPTH
            && let Some((time, _)) = self.next_trouble()
        {
            self.agenda.wake_at(job.task.clone(), time.max(self.now + TICK), self.now);
            return Ok(());
        }
        let listed = Cell::new(0);
        let (plan, calls) = self.plan(job, &listed);
        let calls_return = self.after_calls(job.task.worker, calls);
        let plan = match plan {
            Ok(plan) => plan,
            Err(unknown) => return self.suspend(job, unknown),
        };
        if job.cause.depth >= MAX_DEPTH || self.agenda.writes_in_burst >= MAX_WRITES_IN_BURST {
            self.check_settled(job, &plan)?;
        }
        plan.reports.iter().for_each(|report| self.report(&job.task, format!("{}: {report}", job.task.key)));

        let (worker, has_writes) = (&self.workers[job.task.worker], !plan.writes.is_empty());
        let is_derived = |write: &Write| matches!(self.store.derivation(write.key()), Some(Derivation::Created(_)));
        let (made, wanted): (Vec<_>, Vec<_>) =
            plan.writes.into_iter().partition(|write| worker.drives() || (worker.tends && is_derived(write)));
        if worker.shadows() {
            let wanted = if wanted.iter().any(|write| self.would_change(write)) { wanted } else { Vec::new() };
            // Writes that are made cannot wait.
            let rest = if worker.tends { Duration::ZERO } else { rest_after(listed.get()) };
            let pass = ShadowPass {
                writes: &wanted,
                delay: plan.delay,
                assumptions: &plan.assumptions,
                rest,
                ..shadow_pass(job, worker, self.now)
            };
            self.observer.shadowed(&pass, &self.store);
            self.rests.begin(&job.task, self.now, rest);
            self.shadows.update(job, worker.spec.name, wanted, self.now);
            if let Some(time) = self.shadows.next_look(&job.task, self.now) {
                self.agenda.recheck_at(job.task.clone(), time, self.now);
            }
        }

        let activity = &mut self.workers[job.task.worker].activity;
        activity.fruitful += u64::from(has_writes);
        activity.calls += calls.made;

        let errand = Errand { task: job.task.clone(), writes: made.into(), retry: plan.retry, again: plan.again };
        match calls_return {
            Some(time) => self.delay(errand, time),
            None => self.carry_out(errand),
        }
        Ok(())
    }

    fn plan(&mut self, job: &Job, listed: &Cell<usize>) -> (Result<Plan, Unknown>, Calls) {
        let worker = &mut self.workers[job.task.worker];
        worker.activity.reconciles += 1;
        let cx = Context {
            view: View { listed: Some(listed), ..worker.view(&self.store, &self.clusters, self.now) },
            store: &self.store,
            cache: worker.cache(),
            seed: self.seed,
            outside: worker.drives().then(|| RefCell::new(&mut self.outside)),
            mishap: worker.trouble.as_ref().and_then(|trouble| trouble.mishap(self.now)),
            calls: Cell::default(),
        };
        (worker.reconciler.reconcile(&job.task.key, &cx), cx.calls.get())
    }

    /// Makes the writes up to the first that is refused, and then sets the key's timers.
    pub(super) fn carry_out(&mut self, mut errand: Errand) {
        while let Some(write) = errand.writes.pop_front() {
            let fate = self.fate_of(errand.worker(), &write);
            if let Fate::Delayed(until) = fate {
                errand.writes.push_front(write);
                return self.delay(errand, until);
            }
            if let Some(refusal) = self.send(&errand.task, &write, fate) {
                errand.writes.clear();
                errand.retry |= !refusal.namespace_terminating;
            }
            let Some(rest) = self.after_write(errand) else { return };
            errand = rest;
        }
        if errand.retry {
            self.agenda.back_off(&errand.task, self.workers[errand.worker()].spec.backoff, self.now);
        } else {
            self.agenda.forget_failures(&errand.task);
        }
        if let Some(time) = errand.again {
            self.agenda.wake_at(errand.task, time, self.now);
        }
    }

    /// Returns the refusal that the reconciler was told of.
    fn send(&mut self, task: &Task, write: &Write, fate: Fate) -> Option<Refusal> {
        let worker = &mut self.workers[task.worker];
        let name = worker.spec.name;
        let outcome = match &fate {
            Fate::Refused(refusal) => Err(refusal.clone()),
            _ => self.server.handle(&self.store, write, name, self.now),
        };
        let misreport = if let Fate::Misreported(refusal) = fate { Some(Err(refusal)) } else { None };
        let told = misreport.as_ref().unwrap_or(&outcome);
        worker.reconciler.written(&task.key, write, told, self.now);
        match &outcome {
            Ok(reply) => {
                worker.activity.writes += u64::from(!reply.facts.is_empty());
                self.agenda.writes_in_burst += 1;
                self.commit_all(&reply.facts, Origin::Derived(name));
            }
            Err(refusal) => {
                worker.activity.refusals += 1;
                if refusal.reason.is_lasting() {
                    self.report(task, format!("could not {write}: {refusal}"));
                }
            }
        }
        told.as_ref().err().cloned()
    }

    /// Nothing may rest on what is unknown, so a shadow's want ends here too.
    fn suspend(&mut self, job: &Job, Unknown(cause): Unknown) -> Result<()> {
        self.shadows.close(&job.task);
        let worker = &self.workers[job.task.worker];
        if worker.shadows() {
            let unknown = if let Cause::Uncovered(kind) = cause { Some(kind) } else { None };
            self.observer.shadowed(&ShadowPass { unknown, ..shadow_pass(job, worker, self.now) }, &self.store);
        }
        match cause {
            Cause::Uncovered(kind) if self.workers[job.task.worker].unrecorded.contains(&kind) => {}
            Cause::Uncovered(kind) => self.agenda.park(job, kind),
            Cause::Unreadable(error) => self.report(&job.task, error.to_string()),
            Cause::Unanswered => {}
            Cause::Undeclared(kind) => {
                let name = self.workers[job.task.worker].spec.name;
                return Err(Error::new(format!("`{name}` read a {kind}, which its spec does not name"))
                    .help("add the kind with `Spec::reads` or `Spec::reads_optional`"));
            }
        }
        Ok(())
    }

    /// Past the limits, a reconciler that still wants something is the culprit. One that the
    /// culprit's writes merely woke wants nothing, and passes.
    fn check_settled(&self, job: &Job, plan: &Plan) -> Result<()> {
        let worker = &self.workers[job.task.worker];
        let write = plan.writes.iter().find(|write| !worker.shadows() && self.would_change(write));
        let wish = match write {
            Some(write) => format!("it still wants to {write}"),
            None if plan.retry || plan.again.is_some_and(|time| time <= self.now) => {
                "it still asks to be called at once".into()
            }
            None => return Ok(()),
        };
        Err(Error::new(format!("`{}` never settles on {}", worker.spec.name, job.task.key))
            .note(format!("after a chain of {} reconciles in which no time passed, {wish}", job.cause.depth))
            .help("write only when the state differs from the desired one, and check for another writer of the same field"))
    }

    fn report(&mut self, task: &Task, message: String) {
        if self.reports.len() < MAX_REPORTS {
            self.reports.insert(format!("{}: {message}", self.workers[task.worker].spec.name));
        }
    }
}

fn shadow_pass<'a>(job: &'a Job, worker: &Worker, time: Time) -> ShadowPass<'a> {
    ShadowPass {
        reconciler: worker.spec.name,
        key: &job.task.key,
        time,
        cause: job.cause.change.as_ref(),
        due: job.cause.due,
        writes: &[],
        delay: Duration::ZERO,
        assumptions: &[],
        rest: Duration::ZERO,
        unknown: None,
    }
}
