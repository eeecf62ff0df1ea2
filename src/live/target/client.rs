//! Blocking calls to an API server, and the kinds that it serves.
#![expect(clippy::disallowed_methods, reason = "a real cluster runs on the wall clock")]

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use http::Request;
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::Value;
use tokio::runtime::Runtime;

use super::requests::get;
use crate::api::{Reason, Refusal};
use crate::error::{Error, Result};
use crate::object::Kind;
use crate::object::tree::Tree;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

/// The status that a shell gives a program which Ctrl-C ended.
const KILLED_BY_INTERRUPT: i32 = 130;

/// How soon a wait notices Ctrl-C, or that something which is not watched has changed.
pub(super) const POLL: Duration = Duration::from_millis(100);

pub(super) struct Client {
    pub runtime: Runtime,
    pub kube: kube::Client,
    resources: Vec<Resource>,
    interrupted: Arc<AtomicBool>,
}

/// A kind as the server's discovery tells of it.
pub(super) struct Resource {
    pub kind: Kind,
    pub api_version: String,
    pub plural: String,
    pub namespaced: bool,
    short_names: Vec<String>,
}

impl Client {
    pub fn connect(kubeconfig: &Path) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::new)?;
        let kube = runtime.block_on(async {
            let file = Kubeconfig::read_from(kubeconfig).map_err(with_causes)?;
            let config = kube::Config::from_custom_kubeconfig(file, &KubeConfigOptions::default()).await;
            kube::Client::try_from(config.map_err(with_causes)?).map_err(with_causes)
        })?;
        let mut client = Self { runtime, kube, resources: Vec::new(), interrupted: Arc::default() };
        client.resources = client.discover()?;

        // From here on there may be namespaces to remove, so the first Ctrl-C only asks the scenarios to stop.
        let interrupted = client.interrupted.clone();
        client.runtime.spawn(async move {
            while tokio::signal::ctrl_c().await.is_ok() {
                if interrupted.swap(true, Ordering::Relaxed) {
                    std::process::exit(KILLED_BY_INTERRUPT);
                }
            }
        });
        Ok(client)
    }

    /// The server's answer, or its refusal.
    pub fn call(&self, request: Request<Vec<u8>>) -> Result<Result<Value, Refusal>> {
        let what = format!("{} {}", request.method(), request.uri().path());
        let reply =
            self.runtime.block_on(async { tokio::time::timeout(REQUEST_TIMEOUT, self.kube.request(request)).await });
        match reply.map_err(|_| Error::new(format!("the server did not answer {what}")))? {
            Ok(body) => Ok(Ok(body)),
            Err(kube::Error::Api(status)) => match serde_json::from_value::<Reason>(status.reason.as_str().into()) {
                Ok(reason) => Ok(Err(Refusal::new(reason, status.message))),
                Err(_) => Err(Error::new(format!("{what} failed with {}: {}", status.code, status.message))),
            },
            Err(error) => Err(with_causes(error).note(format!("this was {what}"))),
        }
    }

    /// As [`Client::call`], where a refusal is an error too.
    pub fn demand(&self, request: Request<Vec<u8>>) -> Result<Value> {
        self.call(request)?.map_err(Error::new)
    }

    /// The kind that kubectl would take `word` for.
    pub fn resource(&self, word: &str) -> Option<&Resource> {
        self.resources.iter().find(|resource| {
            let mut names = resource.short_names.iter().chain([&resource.plural]);
            resource.kind.is_called(word) || names.any(|name| name == word || resource.kind.qualify(name) == word)
        })
    }

    pub fn check_interrupt(&self) -> Result<()> {
        if self.interrupted.load(Ordering::Relaxed) { Err(Error::new("interrupted")) } else { Ok(()) }
    }

    /// Drops from `paths` the objects that are gone within `limit`.
    pub fn await_absence(&self, paths: &mut Vec<String>, limit: Duration) {
        let start = Instant::now();
        loop {
            paths.retain(|path| match get(path).and_then(|request| self.call(request)) {
                Ok(Err(refusal)) => refusal.reason != Reason::NotFound,
                _ => true,
            });
            if paths.is_empty() || start.elapsed() > limit || self.check_interrupt().is_err() {
                return;
            }
            self.runtime.block_on(async { tokio::time::sleep(5 * POLL).await });
        }
    }

    /// A group whose own server is down is left out, as kubectl does.
    fn discover(&self) -> Result<Vec<Resource>> {
        let mut lists = vec![self.demand(get("/api/v1")?)?];
        for group in self.demand(get("/apis")?)?.items("/groups") {
            lists.extend(self.demand(get(&format!("/apis/{}", group.text("/preferredVersion/groupVersion")))?));
        }
        let resources = lists.iter().flat_map(|list| {
            let whole = list.items("/resources").iter().filter(|entry| !entry.text("/name").contains('/'));
            whole.map(|entry| Resource::read(list.text("/groupVersion"), entry))
        });
        Ok(resources.collect())
    }
}

impl Resource {
    fn read(api_version: &str, entry: &Value) -> Self {
        Self {
            kind: Kind::of(api_version, entry.text("/kind")),
            api_version: api_version.into(),
            plural: entry.text("/name").into(),
            namespaced: entry["namespaced"] == true,
            short_names: entry.items("/shortNames").iter().filter_map(Value::as_str).map(Into::into).collect(),
        }
    }
}

/// The innermost cause is the one that helps, such as a refused connection.
pub(super) fn with_causes(error: impl std::error::Error) -> Error {
    let message = error.to_string();
    let cause = std::iter::successors(error.source(), |cause| cause.source()).last().map(ToString::to_string);
    cause.filter(|cause| !message.contains(cause)).into_iter().fold(Error::new(&message), Error::note)
}
