//! All the work that the engine has yet to do: ready now, due at a time, or blocked until something happens.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use crate::object::{Key, Kind, Map, Time};
use crate::store::Change;

/// The shortest delay. It bounds how often a reconciler can poll while the clock crosses a span.
pub(super) const TICK: Duration = Duration::from_millis(1);

const USUAL_ROOM: usize = 1 << 16;

/// A key in the work queue of one worker.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Task {
    pub worker: usize,
    pub key: Key,
}

/// Why a task is queued.
#[derive(Clone, Default)]
pub(super) struct Wakeup {
    /// The first change that woke it, preferring one that the real controller reacts to.
    pub change: Option<Change>,
    /// Whether the real controller would be woken too. If not, this only keeps a shadow up to date.
    pub due: bool,
    /// How many reconciles have led to this one without time passing.
    pub depth: u32,
    /// When it was first woken, if it has waited for a sample since.
    pub dirty_since: Option<Time>,
}

/// What the engine does next.
pub(super) enum Work {
    Reconcile(Task, Wakeup),
    /// A fault of this worker begins or ends.
    Fault(usize),
}

/// What a task may have to wait for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Blocker {
    /// Its reconcile needed this kind, which is unknown. Any other wakeup still runs it.
    Unknown(Kind),
    /// It rests after a long reconcile.
    Rest(Task),
    /// Its shadow is sampled.
    Sample,
    /// A fault has paused its worker.
    Pause(usize),
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Timer {
    Fault(usize),
    /// It lifts the blocker.
    Lift(Blocker),
    Requeue {
        task: Task,
        due: bool,
    },
}

/// The order of timers that have the same deadline. The numbers of the last two count the timers set so far.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    Fault(usize),
    Lift(u64),
    Requeue(u64),
}

#[derive(Clone, Default)]
pub(super) struct Agenda {
    order: VecDeque<Task>,
    ready: Map<Task, Wakeup>,
    timers: BTreeMap<(Time, Turn), Timer>,
    deadlines: Map<Timer, (Time, Turn)>,
    timers_set: u64,
    blocked: Map<Blocker, Map<Task, Wakeup>>,
    /// How often in a row each task has failed.
    failures: Map<Task, u32>,
    /// The [`Wakeup::depth`] of whatever is queued now.
    depth: u32,
    /// The writes that reconcilers have made since no task was last ready.
    pub writes_in_burst: u64,
}

impl Agenda {
    /// The next work and its time, unless that is after `limit`.
    pub fn next(&mut self, mut now: Time, limit: Time) -> Option<(Time, Work)> {
        debug_assert_eq!(self.order.len(), self.ready.len(), "a task is queued once");
        debug_assert_eq!(self.timers.len(), self.deadlines.len(), "a timer has one deadline");
        loop {
            if let Some((task, wakeup)) = self.pop_ready() {
                return Some((now, Work::Reconcile(task, wakeup)));
            }
            let Some((deadline, timer)) = self.pop_timer(limit) else {
                self.end_burst();
                return None;
            };
            now = now.max(deadline);
            match timer {
                // The burst goes on, or a fault that hands out changes one by one would hide an endless loop.
                Timer::Fault(worker) => return Some((now, Work::Fault(worker))),
                Timer::Lift(blocker) => {
                    self.end_burst();
                    self.unblock(&blocker);
                }
                Timer::Requeue { task, due } => {
                    self.end_burst();
                    self.wake(task, due, None);
                    self.requeue_all(deadline);
                }
            }
        }
    }

    pub fn next_deadline(&self) -> Option<Time> {
        self.timers.first_key_value().map(|((deadline, _), _)| *deadline)
    }

    /// Queues `task`, unless it is queued already.
    pub fn wake(&mut self, task: Task, due: bool, change: Option<&Change>) {
        self.queue(task, due, change);
    }

    /// Queues `task` for a shadow's sake, though nothing has woken the real controller.
    pub fn recheck(&mut self, task: Task, change: Option<&Change>) {
        self.queue(task, false, change);
    }

    /// Queues `task` at `deadline`. As in client-go, of two deadlines the earlier stands.
    pub fn wake_at(&mut self, task: Task, due: bool, deadline: Time, now: Time) {
        if deadline <= now {
            self.wake(task, due, None);
        } else if deadline != Time::MAX {
            self.set(Timer::Requeue { task, due }, deadline.max(now + TICK));
        }
    }

    /// Queues `task` after a delay that doubles with each failure, from `first` up to `longest`.
    pub fn back_off(&mut self, task: &Task, (first, longest): (Duration, Duration), now: Time) {
        let failures = self.failures.entry(task.clone()).or_default();
        let delay = first.saturating_mul(2_u32.saturating_pow(*failures)).min(longest);
        *failures = failures.saturating_add(1);
        self.wake_at(task.clone(), true, now + delay, now);
    }

    pub fn forget_failures(&mut self, task: &Task) {
        self.failures.swap_remove(task);
    }

    /// Queues `task` again once more is known of `kind`.
    pub fn park(&mut self, task: Task, due: bool, kind: Kind) {
        self.blocked.entry(Blocker::Unknown(kind)).or_default().entry(task).or_default().due |= due;
    }

    /// Wakes the tasks that wait for `kind`, or for any kind.
    pub fn unpark(&mut self, kind: Option<Kind>) {
        self.unblock_all(
            |blocker| matches!(blocker, Blocker::Unknown(awaited) if kind.is_none_or(|it| it == *awaited)),
        );
    }

    /// Holds back the wakeups of `task` until `end`.
    pub fn rest(&mut self, task: &Task, end: Time) {
        self.blocked.entry(Blocker::Rest(task.clone())).or_default();
        self.set(Timer::Lift(Blocker::Rest(task.clone())), end);
    }

    /// Holds back `task`, which is woken `now`, until the next `sample`.
    pub fn hold_for_sample(&mut self, task: &Task, due: bool, now: Time, sample: Time) {
        let held = self.blocked.entry(Blocker::Sample).or_default();
        let is_first = held.is_empty();
        held.entry(task.clone()).or_insert(Wakeup { dirty_since: Some(now), ..Wakeup::default() }).due |= due;
        if is_first {
            self.set(Timer::Lift(Blocker::Sample), sample);
        }
    }

    /// Queues all that has been put off to save time.
    pub fn catch_up(&mut self) {
        self.unblock_all(|blocker| matches!(blocker, Blocker::Rest(_) | Blocker::Sample));
    }

    /// Holds back all tasks of `worker` until [`Blocker::Pause`] is lifted.
    pub fn pause(&mut self, worker: usize) {
        self.blocked.entry(Blocker::Pause(worker)).or_default();
    }

    /// Lifts `blocker`, and wakes the tasks that it held back.
    pub fn unblock(&mut self, blocker: &Blocker) {
        self.cancel(&Timer::Lift(blocker.clone()));
        for (task, held) in self.blocked.shift_remove(blocker).unwrap_or_default() {
            let wakeup = self.queue(task, held.due, held.change.as_ref());
            wakeup.dirty_since = wakeup.dirty_since.or(held.dirty_since);
        }
    }

    /// Sets when a fault of `worker` next begins or ends.
    pub fn schedule_fault(&mut self, worker: usize, deadline: Option<Time>) {
        self.cancel(&Timer::Fault(worker));
        deadline.into_iter().for_each(|deadline| self.set(Timer::Fault(worker), deadline));
    }

    /// When a fault of any worker next begins or ends.
    pub fn next_fault(&self, workers: usize) -> Option<Time> {
        (0..workers).filter_map(|worker| Some(self.deadlines.get(&Timer::Fault(worker))?.0)).min()
    }

    /// Drops the tasks of `worker`, as a restart does.
    pub fn forget(&mut self, worker: usize) {
        let stays = |task: &Task| task.worker != worker;
        let timer_stays = |timer: &Timer| !matches!(timer, Timer::Requeue { task, .. } if !stays(task));
        self.order.retain(stays);
        self.ready.retain(|task, _| stays(task));
        self.timers.retain(|_, timer| timer_stays(timer));
        self.deadlines.retain(|timer, _| timer_stays(timer));
        self.failures.retain(|task, _| stays(task));
        self.blocked.values_mut().for_each(|tasks| tasks.retain(|task, _| stays(task)));
    }

    fn queue(&mut self, task: Task, due: bool, change: Option<&Change>) -> &mut Wakeup {
        let wakeup = self.ready.entry(task).or_insert_with_key(|task| {
            self.order.push_back(task.clone());
            Wakeup { due, depth: self.depth, ..Wakeup::default() }
        });
        if wakeup.change.is_none() || (due && !wakeup.due) {
            wakeup.change = change.cloned();
        }
        wakeup.due |= due;
        wakeup
    }

    /// The first ready task that is not blocked. Those before it join their blockers.
    fn pop_ready(&mut self) -> Option<(Task, Wakeup)> {
        loop {
            let task = self.order.pop_front()?;
            let wakeup = self.ready.swap_remove(&task)?;
            self.depth = wakeup.depth + 1;
            let Some(blocker) = self.blocker_of(&task) else { return Some((task, wakeup)) };
            let held = self.blocked[blocker].entry(task).or_default();
            // The last change is the one that led to the state which the reconcile will find.
            held.change = wakeup.change.or(held.change.take());
            held.due |= wakeup.due;
        }
    }

    /// Its position in `blocked`.
    fn blocker_of(&self, task: &Task) -> Option<usize> {
        if self.blocked.is_empty() {
            return None;
        }
        let find = |blocker| self.blocked.get_index_of(&blocker);
        find(Blocker::Pause(task.worker)).or_else(|| find(Blocker::Rest(task.clone())))
    }

    fn pop_timer(&mut self, limit: Time) -> Option<(Time, Timer)> {
        let ((deadline, _), timer) = self.timers.first_entry().filter(|entry| entry.key().0 <= limit)?.remove_entry();
        self.deadlines.swap_remove(&timer);
        Some((deadline, timer))
    }

    /// Fires the other requeues of this `deadline`, whose turn is last, so that all are queued before any runs.
    fn requeue_all(&mut self, deadline: Time) {
        while let Some((_, Timer::Requeue { task, due })) = self.pop_timer(deadline) {
            self.wake(task, due, None);
        }
    }

    fn end_burst(&mut self) {
        (self.depth, self.writes_in_burst) = (0, 0);
        // A first list queues nearly every object at once.
        if self.ready.capacity() > USUAL_ROOM && self.ready.is_empty() {
            (self.ready, self.order) = Default::default();
        }
    }

    fn unblock_all(&mut self, lifts: impl Fn(&Blocker) -> bool) {
        let lifted: Vec<Blocker> = self.blocked.keys().filter(|blocker| lifts(blocker)).cloned().collect();
        lifted.iter().for_each(|blocker| self.unblock(blocker));
    }

    /// Sets `timer`, unless it is set for `deadline` or earlier.
    fn set(&mut self, timer: Timer, deadline: Time) {
        if self.deadlines.get(&timer).is_some_and(|(set, _)| *set <= deadline) {
            return;
        }
        self.cancel(&timer);
        self.timers_set += 1;
        let turn = match timer {
            Timer::Fault(worker) => Turn::Fault(worker),
            Timer::Lift(_) => Turn::Lift(self.timers_set),
            Timer::Requeue { .. } => Turn::Requeue(self.timers_set),
        };
        self.deadlines.insert(timer.clone(), (deadline, turn));
        self.timers.insert((deadline, turn), timer);
    }

    fn cancel(&mut self, timer: &Timer) {
        if let Some(place) = self.deadlines.swap_remove(timer) {
            self.timers.remove(&place);
        }
    }
}
