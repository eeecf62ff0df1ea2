//! Blocking calls to an API server, and the kinds that it serves.
#![expect(clippy::disallowed_methods, reason = "a real cluster runs on the wall clock")]

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use http::Request;
use serde_json::Value;
use tokio::runtime::Runtime;

use super::requests::get;
use crate::api::{Reason, Refusal};
use crate::error::{Error, Result};
use crate::live::connection::{Kubeconfig, explain};
use crate::live::discovery::{Resource, connect};
use crate::live::process::runtime;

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

impl Client {
    pub fn connect(kubeconfig: &Path) -> Result<Self> {
        let runtime = runtime().map_err(Error::new)?;
        let (connection, resources) = runtime.block_on(connect(Kubeconfig::at(kubeconfig, None)))?;
        let kube = runtime.block_on(connection.client());
        let client = Self { runtime, kube, resources, interrupted: Arc::default() };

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
                // The refusal of a pod that has two disruption budgets has no reason.
                Err(_) if status.code == 500 => Ok(Err(Refusal::new(Reason::InternalError, status.message))),
                Err(_) => Err(Error::new(format!("{what} failed with {}: {}", status.code, status.message))),
            },
            Err(error) => Err(Error::new(explain(&error)).note(format!("this was {what}"))),
        }
    }

    /// As [`Client::call`], where a refusal is an error too.
    pub fn demand(&self, request: Request<Vec<u8>>) -> Result<Value> {
        self.call(request)?.map_err(Error::new)
    }

    /// The kind that kubectl would take `word` for.
    pub fn resource(&self, word: &str) -> Option<&Resource> {
        self.resources.iter().find(|resource| resource.is_called(word))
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
}
