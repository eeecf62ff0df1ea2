//! One reconcile: calling the reconciler, and dealing with its plan as its mode says.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use super::agenda::{Task, Wakeup};
use super::outside::Calls;
use super::shadow::ShadowResult;
use super::view::Obstacle;
use super::worker::ViewInputs;
use super::writes::PlanInFlight;
use super::{Context, Engine, Observer, Plan, Unknown};
use crate::api::Write;
use crate::error::{Error, Result};
use crate::store::Derivation;

/// The longest chain of reconciles, each caused by the last, within one instant. Scaling a
/// ReplicaSet to 150,000 pods takes a few hundred.
const MAX_DEPTH: u32 = 2_000;

/// The most writes within one instant. It stops a runaway that grows in width, not in depth.
const MAX_WRITES_IN_BURST: u64 = 1_000_000;

/// How many distinct reports are kept.
const MAX_REPORTS: usize = 100;

impl<O: Observer> Engine<O> {
    pub(super) fn reconcile(&mut self, task: &Task, wakeup: &Wakeup) -> Result<()> {
        if self.workers[task.worker].skips(&task.key)
            || self.waits_for_sample(task, wakeup)
            || self.waits_for_fault(task, wakeup)
        {
            return Ok(());
        }
        let (plan, calls) = self.plan(task);
        let calls_finish_at = self.after_calls(task.worker, calls);
        let plan = match plan {
            Ok(plan) => plan,
            Err(Unknown(obstacle)) => return self.postpone(task, wakeup, obstacle),
        };
        self.check_settles(task, wakeup, &plan)?;
        plan.reports.iter().for_each(|report| self.report(task, format!("{}: {report}", task.key)));

        let worker = &mut self.workers[task.worker];
        worker.activity.fruitful += u64::from(!plan.writes.is_empty());
        worker.activity.calls += calls.made;

        let is_derived = |write: &Write| matches!(self.store.derivation(write.key()), Some(Derivation::Created(_)));
        let is_applied = |write: &Write| worker.drives() || (worker.tends() && is_derived(write));
        let (made, writes): (Vec<_>, Vec<_>) = plan.writes.into_iter().partition(is_applied);
        let listed = self.usage.listed.get();
        if worker.shadows() {
            self.shadow(
                task,
                wakeup,
                ShadowResult { writes, delay: plan.delay, assumptions: &plan.assumptions, listed, unknown: None },
            );
        } else if self.server.is_in_replay && (worker.tends() || worker.spec.only_derives()) {
            self.rest(task, listed, Duration::ZERO);
        }
        let Plan { events, retry, again, .. } = plan;
        let plan = PlanInFlight { task: task.clone(), writes: made.into(), events, retry, again };
        match calls_finish_at {
            Some(time) => self.delay(plan, time),
            None => self.carry_out(plan),
        }
        Ok(())
    }

    /// The plan for `task`, which another fork may have made already.
    fn plan(&mut self, task: &Task) -> (Result<Plan, Unknown>, Calls) {
        let worker = &mut self.workers[task.worker];
        worker.activity.reconciles += 1;
        worker.errors.swap_remove(&task.key);
        if let Some(plan) = self.memo.plan(task, self.now) {
            debug_assert!(
                self.call_reconciler(task).0.is_ok_and(|own| own.writes == plan.writes && own.again == plan.again),
                "`{}` plans something else for {} in the same state",
                self.workers[task.worker].spec.name,
                task.key
            );
            return (Ok(plan), Calls::default());
        }
        let (plan, calls) = self.call_reconciler(task);
        if calls.made > 0 {
            self.memo.leave_out(task.worker);
        }
        plan.iter().for_each(|plan| self.memo.keep_plan(task, self.now, plan));
        (plan, calls)
    }

    fn call_reconciler(&mut self, task: &Task) -> (Result<Plan, Unknown>, Calls) {
        self.usage.listed.set(0);
        let around = ViewInputs { store: &self.store, clusters: &self.clusters, usage: &self.usage, now: self.now };
        let worker = &self.workers[task.worker];
        let cx = Context {
            view: worker.view(around),
            store: &self.store,
            cache: worker.cache(),
            seed: self.seed,
            outside: worker.drives().then(|| RefCell::new(&mut self.outside)),
            call_fault: worker.faults.as_ref().and_then(|faults| faults.call_fault(self.now)),
            calls: Cell::default(),
        };
        (worker.reconciler.reconcile(&task.key, &cx), cx.calls.get())
    }

    /// Deals with a reconcile that gave no plan.
    fn postpone(&mut self, task: &Task, wakeup: &Wakeup, obstacle: Obstacle) -> Result<()> {
        // No finding may rest on what is unknown, so the want ends.
        if self.workers[task.worker].shadows() {
            let unknown = if let Obstacle::Uncovered(kind) = obstacle { Some(kind) } else { None };
            self.shadow(task, wakeup, ShadowResult { unknown, ..ShadowResult::default() });
        }
        let worker = &mut self.workers[task.worker];
        match obstacle {
            Obstacle::Uncovered(kind) if worker.unrecorded.contains(&kind) => {}
            Obstacle::Uncovered(kind) => self.agenda.park(task.clone(), wakeup.due, kind),
            Obstacle::Failed(error) => {
                // A shadow's retry would make a write due that nothing woke the real controller for.
                if !worker.shadows() {
                    worker.errors.insert(task.key.clone(), error.clone());
                    self.back_off(task);
                }
                self.report(task, error.to_string());
            }
            Obstacle::Unanswered => {}
            Obstacle::Undeclared(kind) => {
                return Err(Error::new(format!("`{}` read a {kind}, which its spec does not name", worker.spec.name))
                    .help("add the kind with `Spec::reads` or `Spec::reads_optional`"));
            }
        }
        Ok(())
    }

    /// Ends an endless loop, at a reconciler that still plans something. One that the loop's writes merely wake passes.
    fn check_settles(&self, task: &Task, wakeup: &Wakeup, plan: &Plan) -> Result<()> {
        if wakeup.depth < MAX_DEPTH && self.agenda.writes_in_burst < MAX_WRITES_IN_BURST {
            return Ok(());
        }
        let worker = &self.workers[task.worker];
        let write = plan.writes.iter().find(|write| !worker.shadows() && self.would_change(write));
        let wish = match write {
            Some(write) => format!("it still wants to {write}"),
            None if plan.retry || plan.again.is_some_and(|time| time <= self.now) => {
                "it still asks to be called at once".into()
            }
            None => return Ok(()),
        };
        Err(Error::new(format!("`{}` never settles on {}", worker.spec.name, task.key))
            .note(format!("after a chain of {} reconciles in which no time passed, {wish}", wakeup.depth))
            .help("write only when the state differs from the desired one, and check for another writer of the same field"))
    }

    pub(super) fn report(&mut self, task: &Task, message: String) {
        if self.reports.len() < MAX_REPORTS {
            self.reports.insert(format!("{}: {message}", self.workers[task.worker].spec.name));
        }
    }
}
