//! Listing and watching one kind, through whatever happens to the server.

use std::time::Duration;

use futures_util::{AsyncBufReadExt, StreamExt};
use kube::Client;
use kube::core::Request;
use kube::core::params::{ListParams, WatchParams};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::sync::mpsc::Sender;
use tokio::time::{Instant, sleep, timeout};

use crate::error::Error;
use crate::live::discovery::Resource;
use crate::live::explain;
use crate::object::Object;
use crate::object::tree::Tree;
use crate::store::redact::without_secret_data;
use crate::trace::{Fact, Scope};

const PAGE_SIZE: u32 = 500;

/// The server ends each watch after this many seconds, so a longer silence is a dead connection.
const WATCH_SECONDS: u32 = 75;
const SILENCE: Duration = Duration::from_secs(90);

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
    /// The watch broke, and is tried again.
    Lost(Scope, Error),
    /// The first list was refused, and is not tried again.
    Refused(Scope, Error),
}

pub(super) struct Watch {
    client: Client,
    pub scope: Scope,
    api_version: String,
    request: Request,
    secret_data: bool,
    /// The resourceVersion to resume from.
    version: Option<String>,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    New,
    Current,
    InGap,
}

/// Why a request failed. The code is zero if the server gave none.
struct Failure {
    code: u16,
    message: String,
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

impl Watch {
    pub fn new(client: Client, scope: Scope, resource: &Resource, secret_data: bool) -> Self {
        let api_version = resource.api_version.clone();
        let request = Request::new(resource.path(&api_version, scope.namespace.as_deref().unwrap_or_default()));
        Self { client, scope, api_version, request, secret_data, version: None, state: State::New }
    }

    /// Returns only if the kind may not be read at all.
    pub async fn follow(mut self, reports: Sender<Report>) {
        let mut pause = FIRST_PAUSE;
        loop {
            let outcome = match self.version.clone() {
                Some(version) => self.watch(&version, &reports).await,
                None => self.list(&reports).await,
            };
            let Err(Failure { code, message }) = outcome else {
                pause = FIRST_PAUSE;
                continue;
            };
            let scope = self.scope.clone();
            match (self.state, code) {
                // Later refusals may pass: a server that is starting has not loaded its roles yet.
                (State::New, 403..=405) => {
                    let warning = Error::new(format!("{scope} are not recorded: {message}"));
                    return send(&reports, Report::Refused(scope, warning)).await;
                }
                (State::InGap, _) => {}
                _ => {
                    self.state = State::InGap;
                    let warning = Error::new(format!("lost the watch of {scope}: {message}"));
                    send(&reports, Report::Lost(scope, warning)).await;
                }
            }
            // After a restore from backup, the version lies in the server's future.
            if code == GONE || message.contains("Too large resource version") {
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
            let text = timeout(SILENCE, self.client.request_text(request)).await.map_err(Failure::of)??;
            let page: Page = serde_json::from_str(&text).map_err(Failure::of)?;
            for item in page.items.iter().flatten() {
                objects.push(self.listed_object(item.get())?);
            }
            match page.metadata.text("/continue") {
                "" => break page.metadata.text("/resourceVersion").into(),
                token => parameters = parameters.continue_token(token),
            }
        };
        (self.version, self.state) = (Some(version), State::Current);
        send(reports, Report::List(self.scope.clone(), objects)).await;
        Ok(())
    }

    async fn watch(&mut self, version: &str, reports: &Sender<Report>) -> Result<(), Failure> {
        let request =
            self.request.watch(&WatchParams::default().timeout(WATCH_SECONDS), version).map_err(Failure::of)?;
        let stream = timeout(SILENCE, self.client.request_stream(request)).await.map_err(Failure::of)??;
        let mut lines = std::pin::pin!(stream.lines());
        let (opened, (quiet, longest)) = (Instant::now(), CAUGHT_UP);
        loop {
            let line = timeout(if self.state == State::InGap { quiet } else { SILENCE }, lines.next()).await;
            let is_quiet = line.is_err();
            match line {
                Ok(Some(line)) => send(reports, Report::Fact(self.fact(&line.map_err(Failure::of)?)?)).await,
                Ok(None) if opened.elapsed() < quiet => return Err(Failure::of("the server closed it at once")),
                Ok(None) => return Ok(()),
                Err(_) if self.state == State::InGap => {}
                Err(_) => return Err(Failure::of("the connection fell silent")),
            }
            if self.state == State::InGap && (is_quiet || opened.elapsed() > longest) {
                self.state = State::Current;
                send(reports, Report::Fact(Fact::Listed(self.scope.clone()))).await;
            }
        }
    }

    /// What a line of the watch says. The watch can resume after it.
    fn fact(&mut self, line: &str) -> Result<Fact, Failure> {
        let Line { r#type, object } = serde_json::from_str(line).map_err(Failure::of)?;
        let fact = match r#type {
            "ADDED" => Fact::Added(self.object(object.get())?),
            "MODIFIED" => Fact::Modified(self.object(object.get())?),
            "DELETED" => Fact::Deleted(self.object(object.get())?),
            _ => {
                let tree: Value = serde_json::from_str(object.get()).map_err(Failure::of)?;
                if r#type != "BOOKMARK" {
                    let code = tree.at("/code").as_u64().and_then(|code| code.try_into().ok()).unwrap_or(0);
                    return Err(Failure { code, message: tree.text("/message").into() });
                }
                self.version = Some(tree.text("/metadata/resourceVersion").into());
                return Ok(Fact::Bookmark(self.scope.clone()));
            }
        };
        self.version = fact.object().map(|object| object.meta().resource_version.to_string());
        Ok(fact)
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
        if self.secret_data { object } else { object.and_then(without_secret_data) }.map_err(Failure::of)
    }
}

impl Failure {
    fn of(problem: impl ToString) -> Self {
        Self { code: 0, message: problem.to_string() }
    }
}

impl From<kube::Error> for Failure {
    fn from(error: kube::Error) -> Self {
        let code = if let kube::Error::Api(status) = &error { status.code } else { 0 };
        Self { code, message: explain(&error) }
    }
}

async fn send(reports: &Sender<Report>, report: Report) {
    // The receiver outlives every watch.
    let _ = reports.send(report).await;
}
