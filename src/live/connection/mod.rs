//! Reaching an API server wherever kubectl does, for as long as new credentials can be had.

mod kubeconfig;
mod oidc;
mod proxy;
mod transport;

use std::time::Duration;

use kube::Client;
pub(super) use kubeconfig::Kubeconfig;
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout};
pub(super) use transport::explain;

use crate::error::{Error, Result};

/// Every watch fails at once, and one new login serves them all.
const LEAST_TIME_BETWEEN_LOGINS: Duration = Duration::from_secs(2);

const UNAUTHORIZED: u16 = 401;

pub(super) struct Connection {
    /// The server's address, and that of any proxy on the way.
    pub route: String,
    /// Whether a plugin gives the credentials. Its certificate may be refused in the handshake, with no status.
    has_plugin: bool,
    session: Mutex<Session>,
}

struct Session {
    kubeconfig: Kubeconfig,
    client: Client,
    /// When new credentials were last sought, and why none could be had.
    renewal: Option<(Instant, Result<()>)>,
}

/// Why a request failed.
pub(super) enum Failure {
    /// The server's code and message.
    Status(u16, String),
    Silence,
    Other(String),
}

impl Connection {
    /// Gets credentials. Nothing is sent to the server yet.
    pub async fn open(mut kubeconfig: Kubeconfig) -> Result<Self> {
        let (config, proxy) = kubeconfig.log_in().await?;
        let through = proxy.as_ref().map(|proxy| format!(" through the proxy {}", proxy.uri()));
        let route = format!("{}{}", config.cluster_url, through.unwrap_or_default());
        let has_plugin = config.auth_info.exec.is_some();
        let client = transport::client(config, proxy).await?;
        Ok(Self { route, has_plugin, session: Mutex::new(Session { kubeconfig, client, renewal: None }) })
    }

    /// The client with the present credentials.
    pub async fn client(&self) -> Client {
        self.session.lock().await.client.clone()
    }

    /// Makes a request, and once more with new credentials if the old ones may have expired.
    pub async fn call<T>(
        &self,
        limit: Duration,
        request: impl AsyncFn(Client) -> kube::Result<T>,
    ) -> Result<T, Failure> {
        let attempt = async || {
            let client = self.client().await;
            Ok(timeout(limit, request(client)).await.map_err(|_| Failure::Silence)??)
        };
        match attempt().await {
            Err(Failure::Status(UNAUTHORIZED, _)) => {}
            Err(Failure::Other(_)) if self.has_plugin => {}
            outcome => return outcome,
        }
        self.session.lock().await.renew().await.map_err(|error| Failure::Other(error.one_line()))?;
        attempt().await
    }
}

impl Session {
    async fn renew(&mut self) -> Result<()> {
        if let Some((_, outcome)) = self.renewal.as_ref().filter(|(time, _)| time.elapsed() < LEAST_TIME_BETWEEN_LOGINS)
        {
            return outcome.clone();
        }
        let log_in = async {
            let (config, proxy) = self.kubeconfig.log_in().await?;
            self.client = transport::client(config, proxy).await?;
            Ok::<_, Error>(())
        };
        let outcome = log_in.await;
        self.renewal = Some((Instant::now(), outcome.clone()));
        outcome
    }
}

impl Failure {
    pub fn of(problem: impl ToString) -> Self {
        Self::Other(problem.to_string())
    }

    pub fn message(&self) -> &str {
        match self {
            Self::Status(_, message) | Self::Other(message) => message,
            Self::Silence => "the server does not answer",
        }
    }
}

impl From<kube::Error> for Failure {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => Self::Status(status.code, status.message),
            other => Self::Other(explain(&other)),
        }
    }
}
