//! Timing a run, and each reconciler in it.
#![allow(clippy::disallowed_methods, reason = "the clock is read around a run, which never sees it")]

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::api::{Outcome, Write};
use crate::engine::{
    Activity, ApiEvent, Context, Mode, Plan, Queue, Reconciler, Registry, Setting, Spec, Unknown, View,
};
use crate::error::Result;
use crate::object::{Key, Map, Time};
use crate::store::Change;

/// What a run did, and what that took.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Measurement {
    pub seconds: f64,
    pub events: u64,
    pub events_per_second: f64,
    pub reconciles: u64,
    pub reconciles_per_second: f64,
    /// The peak memory of the whole process so far, if the system reports it.
    pub peak_memory_bytes: Option<u64>,
    /// Those that ran, the slowest first.
    pub reconcilers: Vec<Cost>,
}

/// What a reconciler did in all clusters together.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Cost {
    pub name: &'static str,
    /// In the first cluster in which it ran.
    pub mode: String,
    pub calls: u64,
    /// The calls that planned no write.
    pub idle_calls: u64,
    /// Those that changed the store, which a shadow's never do.
    pub writes: u64,
    /// In its own code: observing, reconciling, and hearing of its writes.
    pub seconds: f64,
}

/// Times one run of a registry.
pub(crate) struct Stopwatch {
    began: Instant,
    nanos: Map<&'static str, Arc<AtomicU64>>,
}

impl Stopwatch {
    /// Starts, and returns the registry to run in place of `registry`.
    pub fn start(registry: Registry) -> (Self, Registry) {
        let mut nanos = Map::<_, Arc<AtomicU64>>::default();
        let timed =
            registry.wrapped(|inner| Timed { nanos: nanos.entry(inner.spec().name()).or_default().clone(), inner });
        (Self { began: Instant::now(), nanos }, timed)
    }

    /// Stops after a run of so many `events`, whose engine tells of this `activity`.
    pub fn stop<'a>(self, events: u64, activity: impl Iterator<Item = &'a Activity>) -> Measurement {
        let seconds = self.began.elapsed().as_secs_f64();
        let mut costs = Map::<_, Cost>::default();
        for activity in activity.filter(|it| it.reconciles > 0 || !matches!(it.mode, Mode::Off(_))) {
            let name = activity.reconciler;
            let cost = costs.entry(name).or_insert_with(|| {
                let nanos = self.nanos.get(name).map_or(0, |nanos| nanos.load(Ordering::Relaxed));
                let mode = match activity.mode {
                    Mode::Drives => "drives",
                    Mode::Shadows => "shadows",
                    _ => "tends",
                };
                Cost { name, mode: mode.into(), seconds: Duration::from_nanos(nanos).as_secs_f64(), ..Cost::default() }
            });
            cost.calls += activity.reconciles;
            cost.idle_calls += activity.reconciles - activity.fruitful;
            cost.writes += activity.writes;
        }
        let mut reconcilers: Vec<Cost> = costs.into_values().collect();
        reconcilers.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        let reconciles = reconcilers.iter().map(|cost| cost.calls).sum();
        Measurement {
            seconds,
            events,
            events_per_second: events as f64 / seconds,
            reconciles,
            reconciles_per_second: reconciles as f64 / seconds,
            peak_memory_bytes: peak_memory(),
            reconcilers,
        }
    }
}

/// The most memory that the process has had resident. Only Linux tells without unsafe code.
fn peak_memory() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"))?;
    Some(kibibytes.trim().parse::<u64>().ok()? << 10)
}

/// A reconciler that adds up the time which another takes.
#[derive(Clone)]
struct Timed {
    inner: Box<dyn Reconciler>,
    nanos: Arc<AtomicU64>,
}

fn timed<T>(nanos: &AtomicU64, work: impl FnOnce() -> T) -> T {
    let began = Instant::now();
    let result = work();
    nanos.fetch_add(began.elapsed().as_nanos() as u64, Ordering::Relaxed);
    result
}

impl Reconciler for Timed {
    fn spec(&self) -> Spec {
        self.inner.spec()
    }

    fn settings(&mut self) -> Vec<Setting<'_>> {
        self.inner.settings()
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        timed(&self.nanos, || self.inner.observe(change, view, queue));
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        timed(&self.nanos, || self.inner.reconcile(key, cx))
    }

    fn written(&mut self, key: &Key, write: &Write, outcome: &Outcome, now: Time) {
        timed(&self.nanos, || self.inner.written(key, write, outcome, now));
    }

    fn event_for(&self, key: &Key, write: &Write, outcome: &Outcome, view: &View<'_>) -> Option<ApiEvent> {
        timed(&self.nanos, || self.inner.event_for(key, write, outcome, view))
    }
}
