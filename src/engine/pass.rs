//! One reconcile: calling the reconciler, and dealing with its plan as its mode says.

use std::cell::RefCell;

use super::agenda::Job;
use super::view::Cause;
use super::worker::Worker;
use super::{Context, Engine, Observer, Plan, ShadowPass, Unknown};
use crate::api::Write;
use crate::error::{Error, Result};
use crate::object::Time;
use crate::store::Derivation;
use crate::trace::Origin;
use std::time::Duration;

/// The longest chain of reconciles, each caused by the last, within one instant. Scaling a
/// ReplicaSet to 150,000 pods takes a few hundred.
const MAX_DEPTH: u32 = 2_000;

/// The most writes within one instant. It stops a runaway that grows in width, not in depth.
const MAX_WRITES_IN_BURST: u64 = 1_000_000;

/// How many distinct reports are kept.
const MAX_REPORTS: usize = 100;

impl<O: Observer> Engine<O> {
    pub(super) fn run(&mut self, job: &Job) -> Result<()> {
        let plan = match self.plan(job) {
            Ok(plan) => plan,
            Err(unknown) => return self.suspend(job, unknown),
        };
        if job.cause.depth >= MAX_DEPTH || self.agenda.writes_in_burst >= MAX_WRITES_IN_BURST {
            self.check_settled(job, &plan)?;
        }
        plan.reports.iter().for_each(|report| self.report(job, format!("{}: {report}", job.task.key)));

        let (worker, has_writes) = (&self.workers[job.task.worker], !plan.writes.is_empty());
        let is_derived = |write: &Write| matches!(self.store.derivation(write.key()), Some(Derivation::Created(_)));
        let (made, wanted): (Vec<_>, Vec<_>) =
            plan.writes.into_iter().partition(|write| worker.drives() || (worker.tends && is_derived(write)));
        if worker.shadows() {
            let wanted = if wanted.iter().any(|write| self.would_change(write)) { wanted } else { Vec::new() };
            self.observer.shadowed(
                &ShadowPass { writes: &wanted, delay: plan.delay, ..shadow_pass(job, worker, self.now) },
                &self.store,
            );
            self.shadows.update(job, worker.spec.name, wanted, self.now);
        }

        let backoff = worker.spec.backoff;
        self.workers[job.task.worker].activity.fruitful += u64::from(has_writes);
        if !self.make_writes(job, &made) || plan.retry {
            self.agenda.back_off(&job.task, backoff, self.now);
        } else {
            self.agenda.forget_failures(&job.task);
        }
        if let Some(time) = plan.again.into_iter().chain(self.shadows.next_look(&job.task, self.now)).min() {
            self.agenda.wake_at(job.task.clone(), time, self.now);
        }
        Ok(())
    }

    fn plan(&mut self, job: &Job) -> Result<Plan, Unknown> {
        let worker = &mut self.workers[job.task.worker];
        worker.activity.reconciles += 1;
        let cx = Context {
            view: worker.view(&self.store, &self.clusters, self.now),
            store: &self.store,
            seed: self.seed,
            outside: worker.drives().then(|| RefCell::new(&mut self.outside)),
        };
        worker.reconciler.reconcile(&job.task.key, &cx)
    }

    /// Returns whether the key is done with, and needs no retry.
    fn make_writes(&mut self, job: &Job, writes: &[Write]) -> bool {
        for write in writes {
            let worker = &mut self.workers[job.task.worker];
            let outcome = self.server.handle(&self.store, write, worker.spec.name, self.now);
            worker.reconciler.written(&job.task.key, write, &outcome, self.now);
            match outcome {
                Ok(reply) => {
                    worker.activity.writes += u64::from(!reply.facts.is_empty());
                    self.agenda.writes_in_burst += 1;
                    let origin = Origin::Derived(worker.spec.name);
                    self.commit_all(&reply.facts, origin);
                }
                Err(refusal) => {
                    worker.activity.refusals += 1;
                    if refusal.reason.is_lasting() {
                        self.report(job, format!("could not {write}: {refusal}"));
                    }
                    return refusal.namespace_terminating;
                }
            }
        }
        true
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
            Cause::Unreadable(error) => self.report(job, error.to_string()),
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

    fn report(&mut self, job: &Job, message: String) {
        if self.reports.len() < MAX_REPORTS {
            self.reports.insert(format!("{}: {message}", self.workers[job.task.worker].spec.name));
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
        unknown: None,
    }
}
