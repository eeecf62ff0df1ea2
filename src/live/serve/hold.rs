//! Where a server that is stepped holds things up: requests, watch events, and writes on their way to the store.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::oneshot;

use super::request::Request;
use super::response::{Response, Status};
use crate::api::{Action, Reason, Write};
use crate::engine::{Engine, FaultType, Observer};
use crate::object::tree::Tree;
use crate::object::{Cluster, Kind, Patch};
use crate::scenario::program::is_bookkeeping;

const VERSION: &str = "/metadata/resourceVersion";

pub(super) struct Hold {
    pub requests: UnboundedSender<HeldRequest>,
    /// Each request has a clone of this while its body is being read.
    pub arriving: Rc<()>,
    pub valves: RefCell<Vec<Weak<Valve>>>,
}

pub(in crate::live) struct HeldRequest {
    pub(super) request: Request,
    pub(super) reply: oneshot::Sender<Response>,
}

/// How far one watch may go.
pub(in crate::live) struct Valve {
    pub place: (Cluster, Kind),
    /// The changes up to this version may be sent.
    pub(super) open_to: Cell<u64>,
    /// Whether the client is to list again.
    pub(super) has_expired: Cell<bool>,
}

/// Sees the writes of one request, and lets a fault strike one of them.
#[derive(Default)]
pub(in crate::live) struct Tap {
    /// The faults that wait for a write.
    pub(super) armed: Vec<FaultType>,
    pub struck: Option<FaultType>,
    /// The last write, unless that is bookkeeping.
    pub write: Option<Write>,
    /// Whether that names the version which it is meant for, and so can meet a conflict.
    pub has_version: bool,
}

impl Hold {
    pub async fn answer(&self, request: Request) -> Result<Response, Status> {
        let (reply, response) = oneshot::channel();
        let _ = self.requests.send(HeldRequest { request, reply });
        response.await.map_err(|_| timed_out())
    }
}

impl Valve {
    /// That of a watch which begins at `version`. It is wide open unless the server has a `hold`.
    pub(super) fn new(hold: Option<&Hold>, place: (Cluster, Kind), version: u64) -> Rc<Self> {
        let open_to = Cell::new(hold.map_or(u64::MAX, |_| version));
        let valve = Rc::new(Self { place, open_to, has_expired: Cell::new(false) });
        hold.inspect(|hold| hold.valves.borrow_mut().push(Rc::downgrade(&valve)));
        valve
    }
}

impl Tap {
    pub(super) fn pass(&mut self, engine: &mut Engine<impl Observer>, write: &Write) -> Result<(), Status> {
        if is_bookkeeping(write.key().kind()) || self.struck.is_some() {
            return Ok(());
        }
        (self.write, self.has_version) = (Some(write.clone()), has_version(write));
        self.struck = self.armed.iter().copied().find(|r#type| *r#type != FaultType::Conflict || self.has_version);
        match self.struck {
            Some(FaultType::FailedWrite) => return Err(timed_out()),
            // A controller may rightly count on the event of the version that it lost to, so there has to be one.
            Some(FaultType::Conflict) => engine.touch(write.key()),
            _ => {}
        }
        Ok(())
    }
}

pub(super) fn timed_out() -> Status {
    Status::new(500, Reason::InternalError, "etcdserver: request timed out")
}

fn has_version(write: &Write) -> bool {
    match write.action() {
        Action::Update(_, body)
        | Action::Patch(_, Patch::Merge(body) | Patch::Strategic(body))
        | Action::Apply { config: body, .. } => !body.text(VERSION).is_empty(),
        Action::Patch(_, Patch::Json(steps)) => steps.as_array().into_iter().flatten().any(|it| it["path"] == VERSION),
        Action::Delete(options) => options.resource_version.is_some(),
        _ => false,
    }
}
