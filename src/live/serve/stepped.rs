//! A server that does nothing by itself. Its caller has the engine, and lets each request and watch event through.

use std::cell::RefCell;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::rc::{Rc, Weak};
use std::time::Duration;

use http::Method;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::task::{LocalSet, yield_now};

use super::clock::Speed;
use super::credentials::{Credentials, KubeconfigFile};
use super::hold::{HeldRequest, Hold, Tap, Valve, timed_out};
use super::options::ServeOptions;
use super::run_log::RunLog;
use super::source::Source;
use super::state::Server;
use super::{listen, route};
use crate::api::rbac::User;
use crate::engine::{Engine, FaultType, Registry};
use crate::error::{Error, Result};
use crate::live::process::runtime;
use crate::object::{Cluster, Kind};
use crate::store::Filter;
use crate::trace::Event;

/// Enough turns of the runtime to take a connection, read a request and hand it over.
const TURNS: usize = 6;

type LoggedEngine = Engine<Vec<Event>>;

pub(in crate::live) struct SteppedServer {
    server: Rc<Server>,
    hold: Rc<Hold>,
    arrivals: UnboundedReceiver<HeldRequest>,
    address: SocketAddr,
    credentials: Rc<Credentials>,
    /// How many of the engine's events are in the cache.
    published: usize,
    tasks: LocalSet,
    runtime: Runtime,
}

/// What came of a request.
pub(in crate::live) struct Answered {
    pub code: u16,
    pub tap: Tap,
    pub has_changed: bool,
}

impl SteppedServer {
    /// Its client is `user`.
    pub fn start(engine: &mut LoggedEngine, user: User) -> Result<Self> {
        engine.keep_full_metadata();
        let options = ServeOptions {
            trace: None,
            registry: Registry::default(),
            at: None,
            speed: Some(Speed::PAUSED),
            writable: true,
            filter: Filter::default(),
            secret_data: true,
            kubeconfig: Default::default(),
            trace_out: None,
        };
        let run_log = RunLog::open(None, &options.registry, engine.now(), true)?;
        let (requests, arrivals) = unbounded_channel();
        let hold = Rc::new(Hold { requests, arriving: Rc::new(()), valves: RefCell::default() });
        let mut server = Server::new(&options, Source::Writable(Box::new(engine.clone())), run_log)?;
        server.hold = Some(hold.clone());
        server.state().own_user = user;

        let (server, credentials) = (Rc::new(server), Rc::new(Credentials::new()?));
        let unavailable = |error| Error::new(format!("cannot listen on a port of 127.0.0.1: {error}"));
        let (tasks, runtime) = (LocalSet::new(), runtime().map_err(Error::new)?);
        let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))).map_err(unavailable)?;
        let address = listener.local_addr().map_err(unavailable)?;
        tasks.spawn_local(listen::accept(listener, credentials.clone(), server.clone()));
        Ok(Self { server, hold, arrivals, address, credentials, published: engine.observer().len(), tasks, runtime })
    }

    /// Writes a kubeconfig that leads here. The caller removes it.
    pub fn write_kubeconfig(&self, path: &Path, clusters: &[Cluster]) -> Result<()> {
        KubeconfigFile::write(path, self.address, &self.credentials, clusters).map(KubeconfigFile::keep)
    }

    /// Sends what has been let through, and returns the requests that have come. Waits up to `time` for the first.
    pub fn exchange(&mut self, time: Duration) -> Vec<HeldRequest> {
        let mut arrived = Vec::new();
        self.tasks.block_on(&self.runtime, async {
            if !time.is_zero() {
                arrived.extend(tokio::time::timeout(time, self.arrivals.recv()).await.ok().flatten());
            }
            for _ in 0..TURNS {
                yield_now().await;
            }
        });
        arrived.extend(std::iter::from_fn(|| self.arrivals.try_recv().ok()));
        arrived
    }

    /// Whether a request has come only in part.
    pub fn is_receiving(&self) -> bool {
        Rc::strong_count(&self.hold.arriving) > 1
    }

    /// Brings the engine's new events into the cache. No watch gets them yet.
    pub fn publish(&mut self, engine: &mut LoggedEngine) -> Result<()> {
        if self.published == engine.observer().len() { Ok(()) } else { self.lend(engine, |_| ()) }
    }

    /// Carries out a request. The first of the `armed` faults that fits strikes its write.
    ///
    /// A list that allows old data is answered as of the version that `stale` gives for its kind.
    pub fn answer(
        &mut self,
        engine: &mut LoggedEngine,
        HeldRequest { mut request, reply }: HeldRequest,
        armed: Vec<FaultType>,
        stale: &[(Cluster, Kind, u64)],
    ) -> Result<Answered> {
        let is_listed = |(_, kind, _): &&(Cluster, Kind, u64)| request.path.last() == Some(&kind.plural());
        let allows_old_data = request.parameter("resourceVersion") == "0" && !request.flag("watch");
        if let Some(&(cluster, kind, version)) = stale.iter().find(is_listed).filter(|_| allows_old_data) {
            let version = version.min(self.server.state().cache.feed(cluster, kind).version);
            request.set_parameter("resourceVersion", &version.to_string());
            request.set_parameter("resourceVersionMatch", "Exact");
        }

        let revision = engine.store().revision();
        self.server.state().tap = Some(Tap { armed, ..Tap::default() });
        let mut response = self.lend(engine, |server| route::answer(server, &request))?;
        let tap = self.server.state().tap.take().unwrap_or_default();
        if tap.struck == Some(FaultType::LostReply) {
            response = timed_out().into();
        }
        let code = response.status().as_u16();
        // The client may have given up.
        let _ = reply.send(response);
        Ok(Answered { code, tap, has_changed: engine.store().revision() != revision })
    }

    /// The open watches, the oldest first.
    pub fn watches(&self) -> Vec<Rc<Valve>> {
        let mut valves = self.hold.valves.borrow_mut();
        valves.retain(|valve| valve.upgrade().is_some_and(|valve| !valve.has_expired.get()));
        valves.iter().filter_map(Weak::upgrade).collect()
    }

    /// Forgets the watches of a client that has gone.
    pub fn forget_watches(&self) {
        self.hold.valves.borrow_mut().clear();
    }

    /// The version of the first change that a watch has yet to get.
    pub fn next_change(&self, valve: &Valve) -> Option<u64> {
        let state = self.server.state();
        let feed = state.cache.feed(valve.place.0, valve.place.1);
        feed.since(valve.open_to.get())?.next().map(|change| change.version)
    }

    /// Lets a watch have the changes up to `version`.
    pub fn release(&self, valve: &Valve, version: u64) {
        valve.open_to.set(version);
        self.server.changed.notify_waiters();
    }

    /// Ends a watch with 410, so that its client lists again.
    pub fn expire(&self, valve: &Valve) {
        valve.has_expired.set(true);
        self.server.changed.notify_waiters();
    }

    /// Gives the server the engine for the time of `work`, and lets the reconcilers do what that leads to.
    fn lend<T>(&mut self, engine: &mut LoggedEngine, work: impl FnOnce(&Rc<Server>) -> T) -> Result<T> {
        let swap = |engine: &mut LoggedEngine| {
            if let Source::Writable(own) = &mut self.server.state().source {
                std::mem::swap(own.as_mut(), engine);
            }
        };
        let unpublished = engine.observer_mut().split_off(self.published);
        self.server.state().run_log.kept = Some(std::mem::replace(engine.observer_mut(), unpublished));
        swap(engine);
        let _runtime = self.runtime.enter();
        self.server.state().finish_work();
        let outcome = work(&self.server);
        self.server.state().finish_work();
        swap(engine);

        let mut state = self.server.state();
        let left_by_failure = std::mem::replace(engine.observer_mut(), state.run_log.kept.take().unwrap_or_default());
        engine.observer_mut().extend(left_by_failure);
        self.published = engine.observer().len();
        state.checkpoint().map(|()| outcome)
    }
}

impl HeldRequest {
    pub fn only_reads(&self) -> bool {
        self.request.method == Method::GET
    }

    /// Such as `GET /api/v1/pods?watch`.
    pub fn line(&self) -> String {
        let watch = if self.request.flag("watch") { "?watch" } else { "" };
        format!("{} /{}{watch}", self.request.method, self.request.path.join("/"))
    }

    /// Puts requests that came at about the same time in an order that does not depend on which won.
    pub fn rank(&self) -> (String, String) {
        (self.line(), self.request.tree().unwrap_or_default().to_string())
    }
}
