//! What all requests share, and how it moves with the clock.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::auth::Tokens;
use super::cache::Cache;
use super::catalog::Catalog;
use super::clock::{Clock, Speed};
use super::events;
use super::hold::{Hold, Tap};
use super::options::ServeOptions;
use super::run_log::RunLog;
use super::source::Source;
use crate::analysis::{DERIVED_ANNOTATION, counted};
use crate::api::rbac::User;
use crate::error::{Error, Result};
use crate::live::Announcement;
use crate::object::event_groups::as_core_event;
use crate::object::tree::{Tree, annotation};
use crate::object::{Cluster, Kind, Map, Object, Time};
use crate::store::Filter;
use crate::store::redact::without_secret_data;
use crate::trace::{Fact, Moment, Scope};

/// A fast clock passes at most this much of the trace at a time, so that its events never pile up.
const STRIDE: Duration = Duration::from_secs(1);

/// The engine pauses after this much work, so that requests and signals are answered. The clock is set back to it.
const LONGEST_TURN: Duration = Duration::from_millis(20);

/// A request waits for this many of the changes that earlier writes lead to. The rest follow in the background.
const MAX_AWAITED_CHANGES: usize = 10_000;

/// The most that one seek may move a writable cluster ahead. All that falls due on the way is carried out.
const LONGEST_SEEK: Duration = Duration::from_secs(31 * 24 * 3600);

pub(super) struct Server {
    state: RefCell<State>,
    /// Wakes the watchers, and the loop that follows the clock.
    pub changed: Rc<Notify>,
    /// Only a stepped server has one.
    pub hold: Option<Rc<Hold>>,
}

pub(super) struct State {
    pub source: Source,
    pub cache: Cache,
    pub clock: Clock,
    pub run_log: RunLog,
    pub tokens: Tokens,
    pub filter: Rc<Filter>,
    pub tap: Option<Tap>,
    /// Whom the server's own token stands for.
    pub own_user: User,
    secret_data: bool,
    catalogs: Map<Cluster, Rc<Catalog>>,
    changed: Rc<Notify>,
    notices: Vec<Announcement>,
    reports_told: usize,
    /// If the engine has work to do, how many changes there have been since it last had none.
    backlog: Option<usize>,
    /// When the run began.
    start: Time,
    /// The time that a writable cluster is hurrying to, after a seek.
    goal: Option<Time>,
    /// What ends the run: a damaged trace, a reconciler that never settles, or a full disk.
    failure: Option<Error>,
}

impl Server {
    pub fn new(options: &ServeOptions, source: Source, run_log: RunLog) -> Result<Self> {
        let speed =
            options.speed.unwrap_or(if matches!(source, Source::Recorded(_)) { Speed::PAUSED } else { Speed::REAL });
        let changed = Rc::new(Notify::new());
        let mut state = State {
            clock: Clock::new(source.now(), speed),
            start: source.now(),
            goal: None,
            source,
            cache: Cache::default(),
            run_log,
            tokens: Tokens::default(),
            filter: Rc::new(options.filter.clone()),
            tap: None,
            own_user: User::admin(),
            secret_data: options.secret_data,
            catalogs: Map::default(),
            changed: changed.clone(),
            notices: Vec::new(),
            reports_told: 0,
            backlog: None,
            failure: None,
        };
        state.source.take_events().into_iter().try_for_each(|event| state.run_log.save(event))?;
        let objects = state.shown_objects()?;
        state.cache.restart_with(objects.into_iter());
        Ok(Self { state: RefCell::new(state), changed, hold: None })
    }

    pub fn state(&self) -> RefMut<'_, State> {
        self.state.borrow_mut()
    }

    /// The state, moved on to what the clock shows.
    pub fn current(&self) -> RefMut<'_, State> {
        let mut state = self.state();
        if let Some(goal) = state.goal {
            state.hurry_to(goal);
        } else if state.clock.speed != Speed::PAUSED {
            // Only now: a paused trace may stand between two events of the same time.
            let now = state.clock.now();
            state.advance_to(now);
        } else if state.backlog.is_some() {
            state.work();
        }
        state
    }

    /// Lets a writable cluster reach the time that was sought.
    pub async fn await_seek(&self) {
        while self.state().goal.is_some() {
            tokio::task::yield_now().await;
            drop(self.current());
        }
    }

    /// Lets the reconcilers answer the writes so far, so that a request finds what they led to.
    pub async fn await_effects(&self) {
        while self.state().backlog.is_some_and(|changes| changes < MAX_AWAITED_CHANGES) {
            tokio::task::yield_now().await;
            self.state().work();
        }
    }
}

impl State {
    /// The cluster called `name`, or for no name the first, and its kinds.
    pub fn catalog(&mut self, name: &str) -> Option<(Cluster, Rc<Catalog>)> {
        if std::mem::take(&mut self.cache.has_new_kinds) {
            let writable = matches!(self.source, Source::Writable(_));
            for cluster in self.source.clusters() {
                let catalog = Catalog::new(&self.cache, cluster, writable, self.catalogs.get(&cluster).map(Rc::as_ref));
                self.catalogs.insert(cluster, Rc::new(catalog));
            }
        }
        let found = self.catalogs.iter().find(|(cluster, _)| cluster.name() == name);
        found
            .or(self.catalogs.first().filter(|_| name.is_empty()))
            .map(|(cluster, catalog)| (*cluster, catalog.clone()))
    }

    /// Gives the reconcilers a turn at what is due now.
    fn work(&mut self) {
        self.advance_to(self.source.now());
    }

    /// Leaves a write's effects until its response has been sent, so that they are worked out while the client reads it.
    pub fn work_soon(&mut self) {
        self.backlog = self.failure.is_none().then(|| self.backlog.unwrap_or(0));
        self.changed.notify_waiters();
    }

    fn hurry_to(&mut self, goal: Time) {
        self.advance_to(goal);
        if self.source.now() >= goal || self.failure.is_some() {
            self.goal = None;
            self.set_speed(self.clock.speed);
        }
    }

    /// Gives them as many turns as that takes.
    pub fn finish_work(&mut self) {
        self.work();
        while self.backlog.is_some() {
            self.work();
        }
    }

    /// Gives the reconcilers a turn at what is due by `time`, and tells the watchers.
    fn advance_to(&mut self, time: Time) {
        if self.failure.is_none()
            && let Err(failure) = self.try_advance_to(time)
        {
            (self.failure, self.backlog) = (Some(failure), None);
            self.changed.notify_waiters();
        }
    }

    fn try_advance_to(&mut self, time: Time) -> Result<()> {
        let deadline = Instant::now() + LONGEST_TURN;
        loop {
            let stop = self.source.next_change().map_or(time, |next| time.min(next.max(self.source.now()) + STRIDE));
            let has_arrived = self.source.advance_to(stop, deadline)?;
            let changes = self.publish()?;
            self.backlog = (!has_arrived).then(|| self.backlog.unwrap_or(0) + changes);
            if has_arrived && (stop == time || self.source.has_ended()) {
                break;
            }
            if Instant::now() > deadline {
                self.clock = Clock::new(self.source.now(), self.clock.speed);
                break;
            }
        }
        if self.source.has_ended() && self.clock.speed != Speed::PAUSED {
            self.clock = Clock::new(self.source.now(), Speed::PAUSED);
            self.notices.push(Announcement::Progress(format!("The trace has ended: {}.", self.clock)));
        }
        Ok(())
    }

    /// Hands the new events to the watchers and the saved trace. Returns how many there were.
    fn publish(&mut self) -> Result<usize> {
        let events = self.source.take_events();
        let count = events.len();
        for event in events {
            match &event.fact {
                Fact::Added(object) | Fact::Modified(object) => self.cache.put(self.shown(object)?),
                Fact::Deleted(object) => self.cache.remove(self.shown(object)?),
                _ => {}
            }
            self.run_log.save(event)?;
            self.changed.notify_waiters();
        }
        Ok(count)
    }

    /// Moves a trace to `moment`. Watchers are told the difference if that is later, and otherwise to list again.
    pub fn seek(&mut self, moment: Moment) -> Result<()> {
        let Source::Recorded(past) = &self.source else { return self.seek_ahead(moment) };
        let moved = Source::Recorded(Box::new(past.moved_to(moment)?));
        let was = std::mem::replace(&mut self.source, moved).now();
        let objects = self.shown_objects()?.into_iter();
        if self.source.now() > was {
            self.cache.advance_to(objects)
        } else {
            self.cache.restart_with(objects)
        }
        self.set_speed(self.clock.speed);
        Ok(())
    }

    /// Sets the goal of a writable cluster. [`Server::current`] takes it there, a turn at a time.
    fn seek_ahead(&mut self, moment: Moment) -> Result<()> {
        let now = self.source.now();
        let from = if matches!(moment, Moment::TimeOfDay(_)) { now } else { self.start };
        let goal = moment.time(from).ok_or_else(|| Error::new("the events of a writable cluster have no numbers"))?;
        if goal < now.whole_seconds() {
            let error = Error::new(format!("a writable cluster cannot go back from {} to {goal}", now.whole_seconds()));
            return Err(error.help("give a later time, or one such as now+5m"));
        }
        if goal.since(now) > LONGEST_SEEK {
            return Err(Error::new(format!("{goal} is more than the limit of 31 days ahead"))
                .help("seek in several steps, or start the server with a later --at"));
        }
        self.goal = Some(goal.max(now));
        self.changed.notify_waiters();
        Ok(())
    }

    /// The cluster's time, or the one that it is hurrying to.
    pub fn time(&self) -> Time {
        self.goal.unwrap_or(self.source.now())
    }

    pub fn set_speed(&mut self, speed: Speed) {
        self.clock = Clock::new(self.source.now(), speed);
        self.changed.notify_waiters();
    }

    /// Whether a list of `scope`, which is empty or not, may lack objects that were there.
    pub fn may_lack(&self, scope: &Scope, is_empty: bool) -> bool {
        matches!(&self.source, Source::Recorded(past) if is_empty || past.knows_coverage())
            && !self.source.store().covers(scope)
    }

    /// `object` as clients see it.
    pub fn shown(&self, object: &Object) -> Result<Object> {
        let is_recorded = matches!(self.source, Source::Recorded(_));
        let object =
            if is_recorded && !self.secret_data { without_secret_data(object.clone())? } else { object.clone() };
        let derivation = self.source.store().derivation(object.key()).filter(|_| is_recorded);
        if derivation.is_none() && !object.is_old() && !matches!(object.kind(), Kind::LEASE | events::NEWER) {
            return Ok(object);
        }
        let mut tree = object.tree();
        if let Some(derivation) = derivation {
            tree.set(&annotation(DERIVED_ANNOTATION), derivation.reconciler());
        }
        match object.kind() {
            Kind::LEASE => write_microseconds(&mut tree, "/spec/renewTime"),
            events::NEWER => as_core_event(&mut tree),
            _ => {}
        }
        Object::from_tree(object.key().cluster(), &tree)
    }

    fn shown_objects(&self) -> Result<Vec<Object>> {
        self.source.store().objects().map(|object| self.shown(object)).collect()
    }

    /// `212 objects as of 2026-03-01T10:42:07Z, paused`.
    pub fn describe(&self) -> String {
        let objects = counted(self.source.store().kinds().map(|(.., count)| count as u64).sum::<u64>(), "object");
        match self.source {
            Source::Recorded(_) => format!("{objects} as of {},", self.clock),
            Source::Writable(_) => format!("a writable cluster of {objects} from {},", self.clock),
        }
    }

    pub fn time_to_next_change(&self) -> Option<Duration> {
        let is_behind = self.backlog.is_some() || self.goal.is_some();
        is_behind.then_some(Duration::ZERO).or_else(|| self.clock.time_to(self.source.next_change()?))
    }

    pub fn take_notices(&mut self) -> Vec<Announcement> {
        let reports = self.source.reports();
        let new = reports.iter().skip(self.reports_told).map(|report| Announcement::Warning(Error::new(report)));
        let notices = new.chain(self.notices.drain(..)).collect();
        self.reports_told = self.reports_told.max(reports.len());
        notices
    }

    /// Makes the saved trace readable up to now, and says whether the run can go on.
    pub fn checkpoint(&mut self) -> Result<()> {
        self.failure.clone().map_or_else(|| self.run_log.flush(), Err)
    }

    /// Ends the saved trace, and returns the lines that sum a writable run up.
    pub fn finish(&mut self) -> Result<Vec<String>> {
        match self.source {
            Source::Recorded(_) => Ok(Vec::new()),
            Source::Writable(_) => self.run_log.finish(self.source.now(), &self.source.clusters()),
        }
    }
}

/// Go reads a Lease's time only with six digits after the point, and the simulated kubelet writes others.
fn write_microseconds(tree: &mut Value, path: &str) {
    if let Ok(time) = tree.text(path).parse::<Time>() {
        tree.set(path, time.format("%Y-%m-%dT%H:%M:%S%.6fZ"));
    }
}
