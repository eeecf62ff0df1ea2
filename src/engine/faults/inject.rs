//! Injecting faults, firing them, and ending them.

use super::cache::{Cache, Watch, list};
use super::state::{Armed, FaultState, Pause};
use super::{Fault, FaultType};
use crate::api::{Action, Reason, Refusal, Write};
use crate::engine::agenda::{Blocker, TICK, Task, Wakeup};
use crate::engine::outside::{CallFault, Calls};
use crate::engine::worker::{ViewInputs, Worker};
use crate::engine::writes::PlanInFlight;
use crate::engine::{Activity, Engine, Observer};
use crate::error::{Error, Result};
use crate::object::tree::Tree;
use crate::object::{Cluster, Key, Kind, Set, Time};
use crate::trace::Fact;

/// Real reconciles take time, so a fault that feeds a loop would end. A chain this long waits for that.
const SPINNING_DEPTH: u32 = 20;

/// A fault that has happened.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FiredFault {
    /// The fault as it was injected.
    pub fault: Fault,
    /// When it fired.
    pub time: Time,
    /// The write that it affected.
    pub write: Option<Write>,
}

/// What becomes of a write on its way to the server.
pub(in crate::engine) enum Delivery {
    Arrives,
    Delayed(Time),
    Refused(Refusal),
    /// It arrives, but its sender is told this.
    ReplyLost(Refusal),
}

/// A reconciler that faults can be injected into.
pub(crate) struct FaultTarget<'a>(&'a Worker);

impl FaultTarget<'_> {
    pub fn activity(&self) -> &Activity {
        &self.0.activity
    }

    pub fn watches(&self, key: &Key) -> bool {
        self.0.watches(key)
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.0.spec.is_called(name)
    }

    pub fn has_family(&self) -> bool {
        self.0.spec.family.is_some()
    }

    pub fn stands_in(&self) -> bool {
        self.0.spec.stands_in
    }
}

impl<O: Observer> Engine<O> {
    pub(crate) fn fault_targets(&self) -> impl Iterator<Item = FaultTarget<'_>> {
        self.workers.iter().filter(|worker| worker.drives()).map(FaultTarget)
    }

    /// The injected faults that have fired, in order.
    pub fn fired_faults(&self) -> &[FiredFault] {
        &self.fired_faults
    }

    /// Adds one that has struck an outside program.
    #[cfg(feature = "live")]
    pub(crate) fn note_fired(&mut self, fault: Fault, write: Option<Write>) {
        self.fired_faults.push(FiredFault { fault, time: self.now, write });
    }

    /// Arms `fault`, in `cluster` unless it names another.
    pub(crate) fn inject(&mut self, fault: &Fault, cluster: Cluster) -> Result<()> {
        fault.flaw().map_or(Ok(()), |flaw| Err(Error::new(flaw)))?;
        let cluster = fault.cluster.as_deref().map_or(Ok(cluster), |name| self.cluster_called(name))?;
        let is_meant =
            |worker: &Worker| worker.drives() && worker.spec.name == fault.reconciler && worker.sees(cluster);
        let Some(index) = self.workers.iter().position(is_meant) else {
            let running: Set<&str> = self.fault_targets().map(|target| target.activity().reconciler).collect();
            return Err(Error::unknown_name("running reconciler", &fault.reconciler, running));
        };
        let watch = fault.kind.as_ref().map(|kind| self.watch_called(index, cluster, kind)).transpose()?;
        let stale = watch.filter(|_| fault.r#type == FaultType::Stale).map(|watch| list(&self.store, watch));
        let armed = Armed {
            fault: fault.clone(),
            watch,
            not_before: self.now + fault.after,
            writes_to_go: fault.after_writes,
            stale: stale.unwrap_or_default(),
        };
        self.memo.leave_out(index);
        self.faults(index).armed.push(armed);
        self.fire_unprompted(index);
        self.schedule_faults(index);
        Ok(())
    }

    /// Puts the worker's next fault on the agenda. It is called after anything that may have changed that.
    pub(in crate::engine) fn schedule_faults(&mut self, index: usize) {
        if let Some(faults) = &self.workers[index].faults {
            self.agenda.schedule_fault(index, faults.next_deadline());
        }
    }

    /// Puts `task` off until a fault ends, if it is in a loop that the fault may be feeding.
    pub(in crate::engine) fn waits_for_fault(&mut self, task: &Task, wakeup: &Wakeup) -> bool {
        let end = (wakeup.depth >= SPINNING_DEPTH).then(|| self.agenda.next_fault(self.workers.len())).flatten();
        end.map(|end| self.agenda.wake_at(task.clone(), true, end.max(self.now + TICK), self.now)).is_some()
    }

    /// Ends a pause, delivers a held change, or fires a fault, whichever is due first.
    pub(in crate::engine) fn advance_faults(&mut self, index: usize) {
        let now = self.now;
        if self.faults(index).pause.as_ref().is_some_and(|pause| pause.until <= now) {
            self.resume(index);
        } else if let Some(cache) = self.workers[index].cache_mut()
            && cache.next_release().is_some_and(|time| time <= now)
        {
            let facts = cache.release(&self.store, now);
            self.deliver(index, facts);
        } else {
            self.fire_unprompted(index);
        }
    }

    /// Fires any fault that waits for the write which a worker is about to send.
    pub(in crate::engine) fn delivery_of(&mut self, index: usize, write: &Write) -> Delivery {
        let fits =
            |r#type: FaultType| r#type.affects_a_write() && (r#type != FaultType::Conflict || has_version(write));
        let faults = self.workers[index].faults.as_mut();
        let Some(Armed { fault, .. }) = faults.and_then(|faults| faults.take_if_it_can_fire(self.now, fits)) else {
            return Delivery::Arrives;
        };
        let failure = Refusal::new(Reason::InternalError, "etcdserver: request timed out");
        let delivery = match fault.r#type {
            FaultType::LateWrite => Delivery::Delayed(self.now + fault.r#for),
            FaultType::Conflict => Delivery::Refused(Refusal::new(Reason::Conflict, "the object has been modified")),
            FaultType::LostReply => Delivery::ReplyLost(failure),
            _ => Delivery::Refused(failure),
        };
        self.fired_faults.push(FiredFault { fault, time: self.now, write: Some(write.clone()) });
        delivery
    }

    /// Counts a write that was sent. Returns the rest of its `plan`, unless a fault now holds or drops that.
    pub(in crate::engine) fn after_write(&mut self, plan: PlanInFlight) -> Option<PlanInFlight> {
        let index = plan.task.worker;
        let Some(faults) = &mut self.workers[index].faults else { return Some(plan) };
        faults.armed.iter_mut().for_each(|armed| armed.writes_to_go = armed.writes_to_go.saturating_sub(1));
        self.fire_unprompted(index);
        let Some(pause) = &mut self.faults(index).pause else { return Some(plan) };
        pause.plan = pause.restarted.is_none().then_some(plan);
        None
    }

    /// Notes the faults that affected a reconcile's `calls`. Returns when they return, if that is not at once.
    pub(in crate::engine) fn after_calls(&mut self, index: usize, calls: Calls) -> Option<Time> {
        let (now, faults) = (self.now, self.workers[index].faults.as_mut().filter(|_| calls.made > 0)?);
        let fired = calls.fault.map(|call_fault| match call_fault {
            CallFault::Failure => FaultType::Outage,
            CallFault::Missing(_) => FaultType::Incomplete,
        });
        let mut returns = None;
        for r#type in fired.into_iter().chain([FaultType::SlowCall]) {
            let Some(Armed { fault, .. }) = faults.take_if_it_can_fire(now, |armed| armed == r#type) else { continue };
            match r#type {
                FaultType::Outage => faults.outage_until = faults.outage_until.max(Some(now + fault.r#for)),
                FaultType::SlowCall => returns = Some(now + fault.r#for),
                _ => {}
            }
            self.fired_faults.push(FiredFault { fault, time: now, write: None });
        }
        returns
    }

    pub(in crate::engine) fn delay(&mut self, plan: PlanInFlight, until: Time) {
        let index = plan.task.worker;
        self.pause(index, until).plan = Some(plan);
    }

    fn fire_unprompted(&mut self, index: usize) {
        let now = self.now;
        while let Some(Armed { fault, watch, stale, .. }) =
            self.faults(index).take_if_it_can_fire(now, FaultType::fires_unprompted)
        {
            let until = now + fault.r#for;
            match (fault.r#type, watch) {
                (FaultType::Restart, _) => self.restart(index, until),
                (FaultType::Stale, Some(watch)) => {
                    self.restart(index, now);
                    self.cache(index).serve_stale(watch, stale, until);
                }
                (r#type, Some(watch)) => self.cache(index).hold(watch, until, r#type == FaultType::Skip),
                (_, None) => _ = self.pause(index, until),
            }
            self.fired_faults.push(FiredFault { fault, time: now, write: None });
        }
    }

    fn restart(&mut self, index: usize, until: Time) {
        let (now, watches) = (self.now, self.watches_of(index));
        self.agenda.forget(index);
        self.workers[index].errors.clear();
        self.cache(index).close(watches, now);
        let restarted = dyn_clone::clone_box(&*self.workers[index].initial);
        let pause = self.pause(index, until);
        (pause.plan, pause.restarted) = (None, Some(restarted));
    }

    fn pause(&mut self, index: usize, until: Time) -> &mut Pause {
        self.agenda.pause(index);
        let pause = self.faults(index).pause.get_or_insert_default();
        pause.until = pause.until.max(until);
        pause
    }

    fn resume(&mut self, index: usize) {
        let Some(pause) = self.faults(index).pause.take() else { return };
        self.agenda.unblock(&Blocker::Pause(index));
        if let Some(restarted) = pause.restarted {
            self.workers[index].reconciler = restarted;
            let facts = self.workers[index].cache_mut().map(|cache| cache.open(&self.store));
            self.deliver(index, facts.unwrap_or_default());
        }
        pause.plan.into_iter().for_each(|plan| self.carry_out(plan));
    }

    fn deliver(&mut self, index: usize, facts: Vec<Fact>) {
        let around = ViewInputs { store: &self.store, clusters: &self.clusters, usage: &self.usage, now: self.now };
        for fact in facts {
            self.workers[index].deliver(fact, around, &mut self.agenda);
        }
        self.faults(index).cache.take_if(|cache| cache.is_current());
        self.agenda.unpark(None);
    }

    fn watches_of(&self, index: usize) -> Set<Watch> {
        let worker = &self.workers[index];
        let kinds = || worker.spec.kinds().chain(self.store.kinds().map(|(_, kind, _)| kind));
        let clusters = self.clusters.iter().filter(|cluster| worker.sees(**cluster));
        let watches = clusters.flat_map(|&cluster| kinds().map(move |kind| (cluster, kind)));
        watches.filter(|(_, kind)| worker.spec.reads_kind(*kind)).collect()
    }

    fn watch_called(&self, index: usize, cluster: Cluster, name: &str) -> Result<Watch> {
        let spec = &self.workers[index].spec;
        let kind = spec.kinds().find(|kind| kind.is_called(name));
        match kind.map_or_else(|| self.store.kind_called(name), Ok)? {
            kind if spec.reads_kind(kind) => Ok((cluster, kind)),
            _ => {
                let read: Set<String> = spec.kinds().map(Kind::plural).collect();
                let error = Error::new(format!("`{}` does not read {name}", spec.name));
                Err(error.note(format!("it reads {}", Vec::from_iter(read).join(", "))))
            }
        }
    }

    fn faults(&mut self, index: usize) -> &mut FaultState {
        self.workers[index].faults.get_or_insert_default()
    }

    fn cache(&mut self, index: usize) -> &mut Cache {
        self.workers[index].faults.get_or_insert_default().cache.get_or_insert_with(|| Cache::new(&self.store))
    }
}

fn has_version(write: &Write) -> bool {
    match write.action() {
        Action::Edit { .. } => true,
        Action::Update(_, body) => !body.text("/metadata/resourceVersion").is_empty(),
        Action::Delete(options) => options.resource_version.is_some(),
        _ => false,
    }
}
