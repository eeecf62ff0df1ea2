//! From connections to requests that have a token of this run.

use std::convert::Infallible;
use std::rc::Rc;
use std::time::Duration;

use http::Method;
use http::header::AUTHORIZATION;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::spawn_local;
use tokio::time::{sleep, timeout};

use super::auth::bearer;
use super::credentials::Credentials;
use super::request::Request;
use super::response::{Response, Status};
use super::route;
use super::state::Server;

/// As the real server's limit.
const MAX_BODY_BYTES: usize = 3 << 20;

/// A client that is cut off while it sends never sees the refusal, so up to this much is read and dropped.
const MAX_DROPPED_BYTES: usize = 64 << 20;

/// How long a connection may be without a request. Go's clients close theirs sooner, so they never lose a race.
const IDLE: Duration = Duration::from_secs(120);

/// The pause after a connection could not be taken, as when there are no file descriptors left.
const RETRY: Duration = Duration::from_millis(100);

pub(super) async fn accept(listener: TcpListener, credentials: Rc<Credentials>, server: Rc<Server>) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => drop(spawn_local(converse(stream, credentials.clone(), server.clone()))),
            Err(_) => sleep(RETRY).await,
        }
    }
}

/// A connection that fails concerns only its client.
async fn converse(stream: TcpStream, credentials: Rc<Credentials>, server: Rc<Server>) {
    let _ = stream.set_nodelay(true);
    let Ok(Ok(stream)) = timeout(IDLE, credentials.tls.accept(stream)).await else { return };
    let service = service_fn(|request| async {
        Ok::<_, Infallible>(answer(request, &credentials, &server).await.unwrap_or_else(Response::from))
    });
    let mut http = http1::Builder::new();
    let _ =
        http.timer(TokioTimer::new()).header_read_timeout(IDLE).serve_connection(TokioIo::new(stream), service).await;
}

async fn answer(
    request: http::Request<Incoming>,
    credentials: &Credentials,
    server: &Rc<Server>,
) -> Result<Response, Status> {
    let (head, body) = request.into_parts();
    let token = head.headers.get(AUTHORIZATION).and_then(|value| bearer(value.to_str().ok()?));
    let is_by_admin = token.is_some_and(|token| credentials.is_own_token(token));
    if !is_by_admin && !token.is_some_and(|token| server.state().tokens.has_issued(token)) {
        return Err(Status::new(401, "Unauthorized", "every request needs the token in this server's kubeconfig"));
    }
    let arriving = server.hold.as_ref().map(|hold| hold.arriving.clone());
    let request = Request::new(head, read(body).await?, is_by_admin);
    drop(arriving);
    if let Some(hold) = &server.hold {
        return hold.answer(request).await;
    }
    server.await_effects().await;
    let response = route::answer(server, &request);
    if request.method != Method::GET {
        server.await_seek().await;
    }
    Ok(response)
}

async fn read(mut body: Incoming) -> Result<Vec<u8>, Status> {
    let (mut bytes, mut length) = (Vec::new(), 0);
    while length <= MAX_DROPPED_BYTES
        && let Some(frame) = body.frame().await
    {
        let data = frame.map_err(Status::bad_request)?.into_data().unwrap_or_default();
        length += data.len();
        if length <= MAX_BODY_BYTES {
            bytes.extend_from_slice(&data);
        }
    }
    if length > MAX_BODY_BYTES {
        return Err(Status::new(
            413,
            "RequestEntityTooLarge",
            format!("the limit of a body is {MAX_BODY_BYTES} bytes"),
        ));
    }
    Ok(bytes)
}
