//! The faults that one reconciler is in, or in for.

use super::cache::{Cache, Watch};
use super::{Fault, FaultType};
use crate::engine::Reconciler;
use crate::engine::agenda::Task;
use crate::engine::outside::Mishap;
use crate::engine::pass::Errand;
use crate::object::{Object, Time};

#[derive(Clone, Default)]
pub(in crate::engine) struct Trouble {
    pub(super) armed: Vec<Armed>,
    pub cache: Option<Cache>,
    pub(super) pause: Option<Pause>,
    pub(super) outage_until: Option<Time>,
}

/// A fault that has not struck yet.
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
    /// The pass whose writes are on their way.
    pub errand: Option<Errand>,
    pub waiting: Vec<Task>,
    /// What takes over afterwards, if the pause is a restart.
    pub successor: Option<Box<dyn Reconciler>>,
}

impl Armed {
    fn is_ripe(&self, now: Time) -> bool {
        self.writes_to_go == 0 && self.not_before <= now
    }
}

impl FaultType {
    /// Whether it strikes as soon as it is ripe, and not at the next write or call.
    pub(super) fn is_sudden(self) -> bool {
        !self.strikes_a_write() && !self.strikes_a_call()
    }
}

impl Trouble {
    /// When a fault next begins or ends of itself.
    pub fn next_deadline(&self) -> Option<Time> {
        let timed = self.armed.iter().filter(|armed| armed.fault.r#type.is_sudden() && armed.writes_to_go == 0);
        let ends = self.pause.iter().map(|pause| pause.until).chain(self.cache.iter().flat_map(Cache::next_release));
        timed.map(|armed| armed.not_before).chain(ends).min()
    }

    /// Keeps `task` for the end of a pause, if there is one.
    pub fn postpones(&mut self, task: &Task) -> bool {
        self.pause.as_mut().map(|pause| pause.waiting.push(task.clone())).is_some()
    }

    /// What would befall a call to an outside service now.
    pub fn mishap(&self, now: Time) -> Option<Mishap> {
        let ripe = |r#type| self.armed.iter().find(|armed| armed.fault.r#type == r#type && armed.is_ripe(now));
        if self.outage_until.is_some_and(|until| now < until) || ripe(FaultType::Outage).is_some() {
            return Some(Mishap::Failure);
        }
        ripe(FaultType::Incomplete).map(|armed| Mishap::Missing(armed.fault.part))
    }

    pub(super) fn take_ripe(&mut self, now: Time, fits: impl Fn(FaultType) -> bool) -> Option<Armed> {
        let index = self.armed.iter().position(|armed| armed.is_ripe(now) && fits(armed.fault.r#type))?;
        Some(self.armed.remove(index))
    }

    pub(super) fn pause_until(&mut self, until: Time) -> &mut Pause {
        let pause = self.pause.get_or_insert_default();
        pause.until = pause.until.max(until);
        pause
    }
}
