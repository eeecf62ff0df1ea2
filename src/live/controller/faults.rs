//! The faults of the program: those that wait to strike, and those that last.

use crate::engine::{Fault, FaultType};
use crate::object::{Cluster, Kind, Time};

#[derive(Default)]
pub(super) struct Faults {
    armed: Vec<Armed>,
    lasting: Vec<Lasting>,
}

struct Armed {
    fault: Fault,
    view: Option<View>,
    not_before: Time,
    writes_to_go: u64,
}

/// A kind that the program watches, and the cluster's version when the fault was injected.
pub(super) type View = (Cluster, Kind, u64);

pub(super) struct Lasting {
    pub r#type: FaultType,
    pub view: Option<View>,
    until: Time,
}

impl Faults {
    pub fn arm(&mut self, fault: &Fault, view: Option<View>, now: Time) {
        let (not_before, writes_to_go) = (now + fault.after, fault.after_writes);
        self.armed.push(Armed { fault: fault.clone(), view, not_before, writes_to_go });
    }

    /// When a fault next begins or ends by the clock.
    pub fn next_deadline(&self, now: Time) -> Option<Time> {
        let begins = self.armed.iter().map(|armed| armed.not_before);
        begins.chain(self.lasting.iter().map(|lasting| lasting.until)).filter(|time| *time > now).min()
    }

    /// The types of those that would strike a write now.
    pub fn awaiting_a_write(&self, now: Time) -> Vec<FaultType> {
        let ready = self.armed.iter().filter(|armed| armed.is_ready(now)).map(|armed| armed.fault.r#type);
        ready.filter(|r#type| r#type.affects_a_write() && !r#type.lasts()).collect()
    }

    pub fn count_write(&mut self) {
        self.armed.iter_mut().for_each(|armed| armed.writes_to_go = armed.writes_to_go.saturating_sub(1));
    }

    /// Lets the first fault begin that is ready, and whose type `fits`.
    pub fn begin(&mut self, now: Time, fits: impl Fn(FaultType) -> bool) -> Option<Fault> {
        let index = self.armed.iter().position(|armed| armed.is_ready(now) && fits(armed.fault.r#type))?;
        let Armed { fault, view, .. } = self.armed.remove(index);
        self.lasting.push(Lasting { r#type: fault.r#type, view, until: now + fault.r#for });
        Some(fault)
    }

    /// Takes out a fault whose time is over.
    pub fn end(&mut self, now: Time) -> Option<Lasting> {
        let index = self.lasting.iter().position(|lasting| lasting.until <= now)?;
        Some(self.lasting.remove(index))
    }

    pub fn is_in(&self, r#type: FaultType) -> bool {
        self.lasting.iter().any(|lasting| lasting.r#type == r#type)
    }

    /// Whether the watches of a kind get nothing now.
    pub fn holds(&self, place: (Cluster, Kind)) -> bool {
        self.lasting.iter().filter_map(|lasting| lasting.view).any(|(cluster, kind, _)| (cluster, kind) == place)
    }

    pub fn stale_views(&self) -> Vec<View> {
        self.lasting.iter().filter(|it| it.r#type == FaultType::Stale).filter_map(|lasting| lasting.view).collect()
    }
}

impl Armed {
    fn is_ready(&self, now: Time) -> bool {
        self.writes_to_go == 0 && self.not_before <= now
    }
}
