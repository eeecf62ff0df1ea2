//! An HTTP client with a kubeconfig's TLS settings and credentials.
//!
//! kube has its own support for proxies, but it reads `NO_PROXY` unlike kubectl, and fails on a trailing comma.

use http::{Request, Response, Uri};
use hyper::rt::{Read, Write};
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::legacy::connect::{Connection, HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::retry::RetryPolicy;
use kube::client::{Body, ConfigExt};
use kube::{Client, Config};
use tower::retry::{Policy, RetryLayer};
use tower::{BoxError, Service, ServiceBuilder};

use super::proxy::Proxy;
use crate::error::{Error, Result};

/// Runs any credential plugin, which may take a while or ask the user.
pub(super) async fn client(config: Config, proxy: Option<Proxy>) -> Result<Client> {
    let built = tokio::task::spawn_blocking(move || build(&config, proxy).map_err(|error| Error::new(explain(&error))));
    built.await.map_err(Error::new)?
}

/// The server's own words, or else the innermost cause, such as a refused connection.
pub(in crate::live) fn explain(error: &kube::Error) -> String {
    if let kube::Error::Api(status) = error {
        return status.message.clone();
    }
    let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

fn build(config: &Config, proxy: Option<Proxy>) -> kube::Result<Client> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_connect_timeout(config.connect_timeout);
    let Some(proxy) = proxy else { return over(tcp, config) };
    if matches!(proxy.uri().scheme_str(), Some("http" | "https")) {
        let tunnel = Tunnel::new(proxy.uri().clone(), config.rustls_https_connector_with_connector(tcp)?);
        over(proxy.basic_auth().into_iter().cloned().fold(tunnel, Tunnel::with_auth), config)
    } else {
        let socks = SocksV5::new(proxy.uri().clone(), tcp);
        let login = proxy.raw_auth().into_iter();
        over(login.fold(socks, |socks, (user, password)| socks.with_auth(user.into(), password.into())), config)
    }
}

fn over<C>(connector: C, config: &Config) -> kube::Result<Client>
where
    C: Service<Uri, Future: Send, Error: std::error::Error + Send + Sync> + Clone + Send + Sync + 'static,
    C::Response: Connection + Read + Write + Send + Unpin,
{
    let http = hyper_util::client::legacy::Builder::new(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .build(config.rustls_https_connector_with_connector(connector)?);
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .layer(RetryLayer::new(UnlessEviction(RetryPolicy::server_retry())))
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(http);
    Ok(Client::new(service, &config.default_namespace))
}

/// A 429 asks for patience, except to an eviction: there it is the disruption budget's answer.
#[derive(Clone)]
struct UnlessEviction(RetryPolicy);

impl<B> Policy<Request<Body>, Response<B>, BoxError> for UnlessEviction {
    type Future = tokio::time::Sleep;

    fn retry(
        &mut self,
        request: &mut Request<Body>,
        result: &mut Result<Response<B>, BoxError>,
    ) -> Option<Self::Future> {
        if request.uri().path().ends_with("/eviction") { None } else { self.0.retry(request, result) }
    }

    fn clone_request(&mut self, request: &Request<Body>) -> Option<Request<Body>> {
        Policy::<_, Response<B>, _>::clone_request(&mut self.0, request)
    }
}
