//! The faults of one worker: those that are waiting to fire, and the effects of those that have.

use super::cache::{Cache, Watch};
use super::{Fault, FaultType};
use crate::engine::Reconciler;
use crate::engine::outside::CallFault;
use crate::engine::writes::PlanInFlight;
use crate::object::{Object, Time};

#[derive(Clone, Default)]
pub(in crate::engine) struct FaultState {
    pub(super) armed: Vec<Armed>,
    pub cache: Option<Cache>,
    pub(super) pause: Option<Pause>,
    pub(super) outage_until: Option<Time>,
}

/// A fault that has not fired yet.
#[derive(Clone)]
pub(super) struct Armed {
    pub fault: Fault,
    pub watch: Option<Watch>,
    pub not_before: Time,
    pub writes_to_go: u64,
    /// What a stale server will list.
    pub stale: Vec<Object>,
}

/// A time in which the reconciler does no work.
#[derive(Clone, Default)]
pub(super) struct Pause {
    pub until: Time,
    /// The plan whose writes are held up.
    pub plan: Option<PlanInFlight>,
    /// The new instance that takes over, if the pause is a restart.
    pub restarted: Option<Box<dyn Reconciler>>,
}

impl Armed {
    fn can_fire(&self, now: Time) -> bool {
        self.writes_to_go == 0 && self.not_before <= now
    }
}

impl FaultType {
    /// Whether it fires as soon as its delay is over, without waiting for a write or a call.
    pub(super) fn fires_unprompted(self) -> bool {
        !self.affects_a_write() && !self.affects_a_call()
    }
}

impl FaultState {
    /// When a fault next begins or ends by the clock.
    pub fn next_deadline(&self) -> Option<Time> {
        let timed = self.armed.iter().filter(|armed| armed.fault.r#type.fires_unprompted() && armed.writes_to_go == 0);
        let ends = self.pause.iter().map(|pause| pause.until).chain(self.cache.iter().flat_map(Cache::next_release));
        timed.map(|armed| armed.not_before).chain(ends).min()
    }

    /// What a fault would do to a call to an outside service now.
    pub fn call_fault(&self, now: Time) -> Option<CallFault> {
        let ready = |r#type| self.armed.iter().find(|armed| armed.fault.r#type == r#type && armed.can_fire(now));
        if self.outage_until.is_some_and(|until| now < until) || ready(FaultType::Outage).is_some() {
            return Some(CallFault::Failure);
        }
        ready(FaultType::Incomplete).map(|armed| CallFault::Missing(armed.fault.part))
    }

    pub(super) fn take_if_it_can_fire(&mut self, now: Time, fits: impl Fn(FaultType) -> bool) -> Option<Armed> {
        let index = self.armed.iter().position(|armed| armed.can_fire(now) && fits(armed.fault.r#type))?;
        Some(self.armed.remove(index))
    }
}
