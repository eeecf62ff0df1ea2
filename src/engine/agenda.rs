//! The work queue of all reconcilers: de-duplicating, with delays and back-off.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use crate::object::{Key, Kind, Map, Time};
use crate::store::Change;

/// The shortest wait. It bounds how often a reconciler can poll while the clock crosses a span.
pub(super) const TICK: Duration = Duration::from_millis(1);

/// A key in the queue of one worker.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Task {
    pub worker: usize,
    pub key: Key,
}

/// A task that is about to run, and why.
pub(super) struct Job {
    pub task: Task,
    pub cause: Cause,
}

#[derive(Clone)]
pub(super) struct Cause {
    /// The first change that woke it, preferring one that the real controller reacts to.
    pub change: Option<Change>,
    /// Whether the real controller would be woken too. If not, this only keeps a shadow up to date.
    pub due: bool,
    /// How many reconciles have led to this one without time passing.
    pub depth: u32,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Timer {
    task: Task,
    /// Whether the real controller has this timer too.
    due: bool,
}

#[derive(Clone, Default)]
pub(super) struct Agenda {
    order: VecDeque<Task>,
    ready: Map<Task, Cause>,
    /// By deadline, and then by the order in which they were set.
    timers: BTreeMap<(Time, u64), Timer>,
    deadlines: Map<Timer, (Time, u64)>,
    timers_set: u64,
    failures: Map<Task, u32>,
    /// Tasks that met something unknown, by the kind that they wait for, and whether they were due.
    parked: Map<Kind, Map<Task, bool>>,
    /// The depth that whatever is queued now has.
    depth: u32,
    /// The writes that reconcilers have made since the agenda was last empty.
    pub writes_in_burst: u64,
}

impl Agenda {
    pub fn queue<'a>(&'a mut self, worker: usize, change: &'a Change, now: Time, shadows: bool) -> Queue<'a> {
        Queue { agenda: self, worker, change, now, shadows }
    }

    /// Whether no task is due before `time`.
    pub fn is_idle_until(&self, time: Time) -> bool {
        self.order.is_empty() && self.next_deadline().is_none_or(|deadline| time <= deadline)
    }

    /// Drops all that a worker has queued.
    pub fn forget(&mut self, worker: usize) {
        let stays = |task: &Task| task.worker != worker;
        self.order.retain(stays);
        self.ready.retain(|task, _| stays(task));
        self.timers.retain(|_, timer| stays(&timer.task));
        self.deadlines.retain(|timer, _| stays(&timer.task));
        self.failures.retain(|task, _| stays(task));
        self.parked.values_mut().for_each(|tasks| tasks.retain(|task, _| stays(task)));
    }

    /// The next job and its time, unless that is after `limit`.
    pub fn next(&mut self, now: Time, limit: Time) -> Option<(Time, Job)> {
        let mut time = now;
        if self.order.is_empty() {
            (self.depth, self.writes_in_burst) = (0, 0);
            time = self.next_deadline().filter(|deadline| *deadline <= limit)?;
            while let Some(entry) = self.timers.first_entry().filter(|entry| entry.key().0 == time) {
                let timer = entry.remove();
                self.deadlines.swap_remove(&timer);
                self.wake(timer.task, timer.due, None);
            }
        }
        let task = self.order.pop_front()?;
        let cause = self.ready.swap_remove(&task)?;
        self.depth = cause.depth + 1;
        Some((time.max(now), Job { task, cause }))
    }

    pub fn next_deadline(&self) -> Option<Time> {
        self.timers.first_key_value().map(|((deadline, _), _)| *deadline)
    }

    pub fn recheck(&mut self, task: Task, change: Option<&Change>) {
        self.wake(task, false, change);
    }

    pub fn resume(&mut self, Job { task, cause }: Job) {
        self.wake(task, cause.due, cause.change.as_ref());
    }

    pub fn wake_at(&mut self, task: Task, deadline: Time, now: Time) {
        self.set(Timer { task, due: true }, deadline, now);
    }

    pub fn recheck_at(&mut self, task: Task, deadline: Time, now: Time) {
        self.set(Timer { task, due: false }, deadline, now);
    }

    pub fn back_off(&mut self, task: &Task, (first, longest): (Duration, Duration), now: Time) {
        let failures = self.failures.entry(task.clone()).or_default();
        let delay = first.saturating_mul(2_u32.saturating_pow(*failures)).min(longest);
        *failures = failures.saturating_add(1);
        self.wake_at(task.clone(), now + delay, now);
    }

    pub fn forget_failures(&mut self, task: &Task) {
        self.failures.swap_remove(task);
    }

    pub fn park(&mut self, job: &Job, kind: Kind) {
        *self.parked.entry(kind).or_default().entry(job.task.clone()).or_default() |= job.cause.due;
    }

    /// Wakes the tasks that wait for `kind`, or for any kind.
    pub fn unpark(&mut self, kind: Option<Kind>) {
        let woken: Vec<_> = self.parked.extract_if(.., |awaited, _| kind.is_none_or(|kind| kind == *awaited)).collect();
        woken.into_iter().flat_map(|(_, tasks)| tasks).for_each(|(task, due)| self.wake(task, due, None));
    }

    /// As in client-go, of two deadlines the earlier stands.
    fn set(&mut self, timer: Timer, deadline: Time, now: Time) {
        if deadline <= now {
            return self.wake(timer.task, timer.due, None);
        }
        let deadline = deadline.max(now + TICK);
        if deadline == Time::MAX || self.deadlines.get(&timer).is_some_and(|(set, _)| *set <= deadline) {
            return;
        }
        self.timers_set += 1;
        let place = (deadline, self.timers_set);
        if let Some(later) = self.deadlines.insert(timer.clone(), place) {
            self.timers.remove(&later);
        }
        self.timers.insert(place, timer);
    }

    fn wake(&mut self, task: Task, due: bool, change: Option<&Change>) {
        let cause = self.ready.entry(task).or_insert_with_key(|task| {
            self.order.push_back(task.clone());
            Cause { change: None, due, depth: self.depth }
        });
        if cause.change.is_none() || (due && !cause.due) {
            cause.change = change.cloned();
        }
        cause.due |= due;
    }
}

/// A reconciler's work queue. A key that is waiting already is not queued again.
pub struct Queue<'a> {
    agenda: &'a mut Agenda,
    worker: usize,
    change: &'a Change,
    now: Time,
    shadows: bool,
}

impl Queue<'_> {
    /// Queues `key` to be reconciled now.
    pub fn add(&mut self, key: Key) {
        self.agenda.wake(Task { worker: self.worker, key }, true, Some(self.change));
    }

    /// Queues `key` to be reconciled after `delay`.
    pub fn add_after(&mut self, key: Key, delay: Duration) {
        self.agenda.wake_at(Task { worker: self.worker, key }, self.now + delay, self.now);
    }

    /// Queues work that the real controller forgets. A shadow leaves it out, so no recording is blamed for it.
    pub fn add_if_driving(&mut self, key: Key) {
        if !self.shadows {
            self.add(key);
        }
    }

    /// Says that a change bears on `key`, though the real controller does not react to it.
    ///
    /// A shadow looks at the key again, to see whether what it wanted has been done. A
    /// reconciler that drives ignores it, as the real one would.
    pub fn recheck(&mut self, key: Key) {
        if self.shadows {
            self.agenda.recheck(Task { worker: self.worker, key }, Some(self.change));
        }
    }
}

impl Extend<Key> for Queue<'_> {
    fn extend<I: IntoIterator<Item = Key>>(&mut self, keys: I) {
        keys.into_iter().for_each(|key| self.add(key));
    }
}
