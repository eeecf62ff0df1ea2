//! How each real controller keeps up: its reaction times, and how many of its writes we foresaw.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use super::throttling::BusyTime;
use crate::engine::Spec;
use crate::object::{Cluster, Map, Time};
use crate::store::Change;

#[derive(Clone)]
pub(super) struct Reactions {
    tolerance: Duration,
    controllers: Map<&'static str, Controller>,
    last_write: Map<Cluster, Time>,
    /// The stretches, longer than the tolerance, in which no controller of a cluster wrote anything.
    silences: Vec<Silence>,
    pub busy_time: BusyTime,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Silence {
    pub cluster: Cluster,
    pub from: Time,
    pub until: Time,
}

impl Silence {
    pub fn overlap(&self, from: Time, until: Time) -> Duration {
        until.min(self.until).since(from.max(self.from))
    }
}

#[derive(Clone)]
struct Controller {
    spec: Spec,
    /// How often each reaction time was seen, in milliseconds to three digits, so that it does not grow with the trace.
    times: BTreeMap<u64, u64>,
    explained: u64,
    /// `None` if its writes cannot be told from other people's.
    unexplained: Option<u64>,
}

#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Timing {
    /// In milliseconds.
    pub reaction: Option<Reaction>,
    pub explained_writes: u64,
    pub recorded_writes: Option<u64>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Reaction {
    pub median_ms: u64,
    pub p99_ms: u64,
    pub worst_ms: u64,
}

impl Reactions {
    pub fn new(tolerance: Duration) -> Self {
        Self {
            tolerance,
            controllers: Map::default(),
            last_write: Map::default(),
            silences: Vec::new(),
            busy_time: BusyTime::default(),
        }
    }

    pub fn follow(&mut self, spec: &Spec) {
        let controller = Controller { spec: spec.clone(), times: BTreeMap::new(), explained: 0, unexplained: None };
        self.controllers.insert(spec.name(), controller);
    }

    pub fn reacted(&mut self, reconciler: &str, after: Duration) {
        let millis = u64::try_from(after.as_millis()).unwrap_or(u64::MAX);
        let step = 10_u64.pow(millis.checked_ilog10().unwrap_or(0).saturating_sub(2));
        *self.controllers[reconciler].times.entry(millis / step * step).or_default() += 1;
    }

    /// Counts a write of one that has no shadow.
    pub fn answered(&mut self, reconciler: &str, after: Duration) {
        self.reacted(reconciler, after);
        self.controllers[reconciler].explained += 1;
    }

    /// Counts a recorded change, which the shadows named in `explained_by` had wanted, each for so long.
    pub fn count(&mut self, change: &Change, explained_by: &[(&str, Duration)], now: Time) {
        let (cluster, mut is_controller_write) = (change.key().cluster(), false);
        for (name, controller) in self.controllers.iter_mut().filter(|(_, it)| !it.spec.disowns(change)) {
            let waited = if let Some((_, waited)) = explained_by.iter().find(|(reconciler, _)| reconciler == name) {
                controller.explained += 1;
                Some(*waited)
            } else if let Some(is_own) = controller.spec.owns_change(change) {
                *controller.unexplained.get_or_insert(0) += u64::from(is_own);
                is_own.then_some(Duration::ZERO)
            } else {
                None
            };
            if let Some(waited) = waited {
                is_controller_write = true;
                self.busy_time.add_write(name, cluster, waited, now);
            }
        }
        let from = *self.last_write.entry(cluster).or_insert(Time::EPOCH);
        if is_controller_write {
            self.last_write.insert(cluster, now);
            self.silences.extend((now.since(from) > self.tolerance).then_some(Silence { cluster, from, until: now }));
        }
    }

    /// Whether no write of a controller has been counted for a while. Counting only then is enough to find the silences.
    pub fn is_quiet(&self, cluster: Cluster, now: Time) -> bool {
        self.last_write.get(&cluster).is_none_or(|last| now.since(*last) > self.tolerance / 16)
    }

    /// The silences, with those that last to the end of the trace.
    pub fn silences(&self) -> Vec<Silence> {
        let open = self.last_write.iter().map(|(&cluster, &from)| Silence { cluster, from, until: Time::MAX });
        self.silences.iter().copied().chain(open).collect()
    }

    pub fn timing(&self, reconciler: &str) -> Option<Timing> {
        let Controller { times, explained, unexplained, .. } = self.controllers.get(reconciler)?;
        let total: u64 = times.values().sum();
        let percentile = |percent: u64| {
            let mut so_far = 0;
            let reached = times.iter().find(|(_, count)| {
                so_far += **count;
                so_far * 100 >= total * percent
            });
            reached.map(|(millis, _)| *millis)
        };
        let reaction =
            || Some(Reaction { median_ms: percentile(50)?, p99_ms: percentile(99)?, worst_ms: percentile(100)? });
        Some(Timing {
            reaction: reaction(),
            explained_writes: *explained,
            recorded_writes: unexplained.map(|others| others + explained),
        })
    }
}
