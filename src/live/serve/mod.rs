//! A trace, or a simulation, as a Kubernetes API.
//!
//! ```text
//! listen ─► route ─► auth ─┬─► read, watch ◄── cache ◄── source: a replay or a simulation, moved by the clock
//!                          └─► write ──────────────────────┘
//! ```
//!
//! It all runs on one thread. A request sees the state between two steps of the engine, and a client that
//! does not read holds only its place in the cache.

mod address;
mod auth;
mod cache;
mod capacity;
mod catalog;
mod clock;
mod columns;
mod credentials;
mod discovery;
mod duplicates;
mod events;
mod form;
mod hold;
mod listen;
mod openapi;
mod options;
mod protobuf;
mod read;
mod request;
mod response;
mod route;
mod run_log;
mod seek;
mod selection;
mod source;
mod state;
mod stepped;
mod target;
mod watch;
mod write;

use std::io;
use std::net::Ipv4Addr;
use std::rc::Rc;
use std::time::Duration;

pub(crate) use clock::Speed;
use credentials::{Credentials, KubeconfigFile};
pub(super) use hold::HeldRequest;
pub(crate) use options::ServeOptions;
use run_log::RunLog;
pub(crate) use seek::seek;
use source::Source;
use state::Server;
pub(super) use stepped::{Answered, SteppedServer};
use tokio::net::TcpListener;
use tokio::task::{LocalSet, spawn_local};

use super::Announcement;
use super::process::{runtime, stop_signal};
use crate::error::Error;
use crate::trace::Reading;

/// The longest that the saved trace lags behind the run.
const LONGEST_SLEEP: Duration = Duration::from_secs(1);

impl ServeOptions {
    /// Serves until the process is asked to stop. `loaded` is told what was read of the trace.
    pub fn run<E: From<Error> + From<io::Error>>(
        self,
        loaded: &dyn Fn(&Reading),
        tell: &dyn Fn(Announcement),
    ) -> Result<(), E> {
        KubeconfigFile::check_free(&self.kubeconfig)?;
        let (source, reading) = Source::open(&self)?;
        reading.iter().for_each(loaded);
        source.store().check_kinds(&self.filter)?;
        LocalSet::new().block_on(&runtime()?, self.serve(source, tell))
    }

    async fn serve<E: From<Error> + From<io::Error>>(
        self,
        source: Source,
        tell: &dyn Fn(Announcement),
    ) -> Result<(), E> {
        let unavailable = |error| Error::new(format!("cannot listen on a port of 127.0.0.1: {error}"));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(unavailable)?;
        let address = listener.local_addr().map_err(unavailable)?;
        let mut stop = std::pin::pin!(stop_signal()?);
        let credentials = Credentials::new()?;
        let _kubeconfig = KubeconfigFile::write(&self.kubeconfig, address, &credentials, &source.clusters())?;
        let run_log = RunLog::open(self.trace_out.as_ref(), &self.registry, source.now(), self.secret_data)?;
        let server = Rc::new(Server::new(&self, source, run_log)?);
        spawn_local(listen::accept(listener, Rc::new(credentials), server.clone()));

        let (what, path) = (server.state().describe(), self.kubeconfig.display());
        tell(Announcement::Progress(format!("Serving {what} on https://{address}. Ctrl-C stops.")));
        tell(Announcement::Progress(format!("  kubectl --kubeconfig {path} get pods -A")));
        let outcome = loop {
            let pause = server.current().time_to_next_change().unwrap_or(LONGEST_SLEEP).min(LONGEST_SLEEP);
            server.state().take_notices().into_iter().for_each(tell);
            if let Err(failure) = server.state().checkpoint() {
                break Err(failure);
            }
            tokio::select! {
                () = tokio::time::sleep(pause) => {}
                () = server.changed.notified() => {}
                () = &mut stop => break Ok(()),
            }
        };
        server.await_effects().await;
        let summary = server.current().finish();
        summary.iter().flatten().for_each(|line| tell(Announcement::Progress(line.clone())));
        Ok(outcome.and(summary.map(drop))?)
    }
}
