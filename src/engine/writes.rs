//! Sending the writes of a plan to the API server, one at a time.

use std::collections::VecDeque;

use super::agenda::Task;
use super::faults::Delivery;
use super::memo::Sender;
use super::worker::ViewInputs;
use super::{ApiEvent, Engine, Observer};
use crate::api::{Refusal, Write};
use crate::object::Time;
use crate::trace::Origin;

/// What is left to do of a plan.
#[derive(Clone)]
pub(super) struct PlanInFlight {
    pub task: Task,
    pub writes: VecDeque<Write>,
    pub events: Vec<ApiEvent>,
    pub retry: bool,
    pub again: Option<Time>,
}

impl<O: Observer> Engine<O> {
    /// Sends the writes up to the first that is refused, and then requeues the key if need be.
    pub(super) fn carry_out(&mut self, mut plan: PlanInFlight) {
        while let Some(write) = plan.writes.pop_front() {
            let delivery = self.delivery_of(plan.task.worker, &write);
            if let Delivery::Delayed(until) = delivery {
                plan.writes.push_front(write);
                return self.delay(plan, until);
            }
            if let Some(refusal) = self.send(&plan.task, &write, delivery) {
                plan.writes.clear();
                plan.events.clear();
                plan.retry |= !refusal.namespace_terminating;
            }
            let Some(rest) = self.after_write(plan) else { return };
            plan = rest;
        }
        plan.events.iter().for_each(|event| self.record(plan.task.worker, event));
        if plan.retry {
            self.back_off(&plan.task);
        } else {
            self.agenda.forget_failures(&plan.task);
        }
        if let Some(time) = plan.again {
            self.agenda.wake_at(plan.task, true, time, self.now);
        }
    }

    pub(super) fn back_off(&mut self, task: &Task) {
        self.agenda.back_off(task, self.workers[task.worker].spec.backoff, self.now);
    }

    /// Returns the refusal that the reconciler was told of.
    fn send(&mut self, task: &Task, write: &Write, delivery: Delivery) -> Option<Refusal> {
        let name = self.workers[task.worker].spec.name;
        let (outcome, answer) = match &delivery {
            Delivery::Refused(refusal) => (Err(refusal.clone()), None),
            _ => self.answer_to(write, Sender::Driver(name)),
        };
        self.memo.tell(task, answer, self.now);
        let worker = &mut self.workers[task.worker];
        debug_assert!(
            worker.drives() || worker.tends(),
            "only a driver's writes, and those to derived objects, are applied"
        );
        let lost_reply = if let Delivery::ReplyLost(refusal) = delivery { Some(Err(refusal)) } else { None };
        let told = lost_reply.as_ref().unwrap_or(&outcome);
        worker.reconciler.written(&task.key, write, told, self.now);
        let event = self.recorder.as_ref().and_then(|_| {
            let around = ViewInputs { store: &self.store, clusters: &self.clusters, usage: &self.usage, now: self.now };
            worker.reconciler.event_for(&task.key, write, told, &worker.view(around))
        });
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
        event.iter().for_each(|event| self.record(task.worker, event));
        told.as_ref().err().cloned()
    }
}
