//! Listing and watching one kind, through whatever happens to the server.

use std::rc::Rc;
use std::time::Duration;

use futures_util::{AsyncBufReadExt, StreamExt};
use kube::core::Request;
use kube::core::params::{ListParams, WatchParams};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::sync::Notify;
use tokio::sync::mpsc::Sender;
use tokio::time::{Instant, sleep, timeout};

use crate::error::Error;
use crate::live::connection::{Connection, Failure};
use crate::live::discovery::Resource;
use crate::live::process::wall_clock;
use crate::object::tree::Tree;
use crate::object::{Object, Time};
use crate::store::redact::{Digests, without_secret_data};
use crate::trace::{Fact, Scope};

const PAGE_SIZE: u32 = 500;

const PAGE_TIMEOUT: Duration = Duration::from_secs(90);

/// The server ends each watch after this many seconds, so a longer silence is a dead connection. It is short so that
/// one is noticed within the tolerance of `verify`.
const WATCH_SECONDS: u32 = 10;
const SILENCE: Duration = Duration::from_secs(15);

/// The server ends every watch with a bookmark. One is saved this often.
const BOOKMARK_PERIOD: Duration = Duration::from_secs(60);

/// A resumed watch has caught up once it has been quiet for the first of these, or open for the second.
const CAUGHT_UP: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(5));

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

const GONE: u16 = 410;

/// What a watch has for the file.
pub(super) enum Report {
    Fact(Fact),
    /// All the objects that are there now.
    List(Scope, Vec<Object>),
    /// The watch broke after it last heard from the server at this time, and is tried again.
    Lost(Scope, Time, Error),
    /// The first list was refused, and is not tried again.
    Refused(Scope, Error),
}

/// What the watches of one cluster share.
pub(super) struct Server {
    connection: Connection,
    /// Connections seldom die alone, so when one falls silent all are given up, and their gaps begin together.
    fell_silent: Notify,
}

/// How much of an object is recorded.
pub(super) enum Contents {
    Whole,
    /// A Secret loses its data. Its other values, and those of a ConfigMap, become digests.
    Hidden(Digests),
}

pub(super) struct Watch {
    server: Rc<Server>,
    pub scope: Scope,
    api_version: String,
    request: Request,
    contents: Contents,
    /// The resourceVersion to resume from.
    version: Option<String>,
    state: State,
    /// When the server last sent anything.
    heard: Time,
    last_bookmark: Option<Instant>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    New,
    Current,
    InGap,
}

#[derive(Deserialize)]
struct Page {
    metadata: Value,
    items: Option<Vec<Box<RawValue>>>,
}

#[derive(Deserialize)]
struct Line<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    object: &'a RawValue,
}

impl Server {
    pub fn new(connection: Connection) -> Self {
        Self { connection, fell_silent: Notify::new() }
    }
}

impl Watch {
    pub fn new(server: Rc<Server>, scope: Scope, resource: &Resource, contents: Contents) -> Self {
        let api_version = resource.api_version.clone();
        let request = Request::new(resource.path(&api_version, scope.namespace.as_deref().unwrap_or_default()));
        let (state, heard) = (State::New, wall_clock());
        Self { server, scope, api_version, request, contents, version: None, state, heard, last_bookmark: None }
    }

    /// Returns only if the kind may not be read at all.
    pub async fn follow(mut self, reports: Sender<Report>) {
        let mut pause = FIRST_PAUSE;
        loop {
            let outcome = match self.version.clone() {
                Some(version) => {
                    let (server, is_current) = (self.server.clone(), self.state == State::Current);
                    tokio::select! {
                        outcome = self.watch(&version, &reports) => outcome,
                        () = server.fell_silent.notified(), if is_current => Err(Failure::Silence),
                    }
                }
                None => self.list(&reports).await,
            };
            let Err(failure) = outcome else {
                pause = FIRST_PAUSE;
                continue;
            };
            let (scope, message) = (self.scope.clone(), failure.message());
            match (self.state, &failure) {
                // Later refusals may pass: a server that is starting has not loaded its roles yet.
                (State::New, Failure::Status(403..=405, _)) => {
                    let warning = Error::new(format!("{scope} are not recorded: {message}"));
                    return send(&reports, Report::Refused(scope, warning)).await;
                }
                (State::InGap, _) => {}
                (state, _) => {
                    if state == State::Current && matches!(failure, Failure::Silence) {
                        self.server.fell_silent.notify_waiters();
                    }
                    self.state = State::InGap;
                    let warning = Error::new(format!("lost the watch of {scope}: {message}"));
                    send(&reports, Report::Lost(scope, self.heard, warning)).await;
                }
            }
            // After a restore from backup, the version lies in the server's future.
            if matches!(failure, Failure::Status(GONE, _)) || message.contains("Too large resource version") {
                self.version = None;
            }
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    async fn list(&mut self, reports: &Sender<Report>) -> Result<(), Failure> {
        let mut objects = Vec::new();
        let mut parameters = ListParams::default().limit(PAGE_SIZE);
        let version = loop {
            let request = self.request.list(&parameters).map_err(Failure::of)?;
            let get = async |client: kube::Client| client.request_text(request.clone()).await;
            let text = self.server.connection.call(PAGE_TIMEOUT, get).await?;
            let page: Page = serde_json::from_str(&text).map_err(Failure::of)?;
            for item in page.items.iter().flatten() {
                objects.push(self.listed_object(item.get())?);
            }
            match page.metadata.text("/continue") {
                "" => break page.metadata.text("/resourceVersion").into(),
                token => parameters = parameters.continue_token(token),
            }
        };
        (self.version, self.state, self.heard) = (Some(version), State::Current, wall_clock());
        send(reports, Report::List(self.scope.clone(), objects)).await;
        Ok(())
    }

    async fn watch(&mut self, version: &str, reports: &Sender<Report>) -> Result<(), Failure> {
        let request =
            self.request.watch(&WatchParams::default().timeout(WATCH_SECONDS), version).map_err(Failure::of)?;
        let (began, (quiet, longest)) = (Instant::now(), CAUGHT_UP);
        let open = async |client: kube::Client| client.request_stream(request.clone()).await;
        let mut lines = std::pin::pin!(self.server.connection.call(SILENCE, open).await?.lines());
        let opened = Instant::now();
        self.heard = wall_clock();
        loop {
            let line = timeout(if self.state == State::InGap { quiet } else { SILENCE }, lines.next()).await;
            let is_quiet = line.is_err();
            match line {
                Ok(Some(line)) => self.take(&line.map_err(Failure::of)?, reports).await?,
                Ok(None) if began.elapsed() < quiet => return Err(Failure::of("the server closed it at once")),
                Ok(None) => return Ok(()),
                Err(_) if self.state == State::InGap => {}
                Err(_) => return Err(Failure::Silence),
            }
            if self.state == State::InGap && (is_quiet || opened.elapsed() > longest) {
                self.state = State::Current;
                send(reports, Report::Fact(Fact::Listed(self.scope.clone()))).await;
            }
        }
    }

    /// Reports what a line of the watch says. Only then may the watch resume after it.
    async fn take(&mut self, line: &str, reports: &Sender<Report>) -> Result<(), Failure> {
        let (fact, version) = self.fact(line)?;
        let is_bookmark = matches!(fact, Fact::Bookmark(_));
        self.heard = wall_clock();
        if !is_bookmark || self.last_bookmark.is_none_or(|last| last.elapsed() >= BOOKMARK_PERIOD) {
            self.last_bookmark = is_bookmark.then(Instant::now).or(self.last_bookmark);
            send(reports, Report::Fact(fact)).await;
        }
        self.version = version;
        Ok(())
    }

    /// What a line says, and its resourceVersion.
    fn fact(&self, line: &str) -> Result<(Fact, Option<String>), Failure> {
        let Line { r#type, object } = serde_json::from_str(line).map_err(Failure::of)?;
        let fact = match r#type {
            "ADDED" => Fact::Added(self.object(object.get())?),
            "MODIFIED" => Fact::Modified(self.object(object.get())?),
            "DELETED" => Fact::Deleted(self.object(object.get())?),
            _ => {
                let tree: Value = serde_json::from_str(object.get()).map_err(Failure::of)?;
                if r#type != "BOOKMARK" {
                    let code = tree.at("/code").as_u64().and_then(|code| code.try_into().ok()).unwrap_or(0);
                    return Err(Failure::Status(code, tree.text("/message").into()));
                }
                return Ok((Fact::Bookmark(self.scope.clone()), Some(tree.text("/metadata/resourceVersion").into())));
            }
        };
        let version = fact.object().map(|object| object.meta().resource_version.to_string());
        Ok((fact, version))
    }

    /// The items of a built-in kind's list lack their kind. It is put where a watch has it.
    fn listed_object(&self, json: &str) -> Result<Object, Failure> {
        let (kind, fields) = (self.scope.kind.map(|kind| kind.name()), json.get(1..).unwrap_or_default());
        let with_kind =
            || format!(r#"{{"kind":{},"apiVersion":{},{fields}"#, Value::from(kind), Value::from(&*self.api_version));
        self.object(json).or_else(|_| self.object(&with_kind()))
    }

    fn object(&self, json: &str) -> Result<Object, Failure> {
        let object = Object::parse(self.scope.cluster, json);
        match &self.contents {
            Contents::Whole => object,
            Contents::Hidden(digests) => object.and_then(without_secret_data).and_then(|object| digests.hide(&object)),
        }
        .map_err(Failure::of)
    }
}

async fn send(reports: &Sender<Report>, report: Report) {
    // The receiver outlives every watch.
    let _ = reports.send(report).await;
}
