//! `kreplay record` through proxies, with credentials that expire, and on a connection that dies. All is on loopback.
#![expect(clippy::disallowed_methods, reason = "the stand-ins have threads, and wait")]

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fs, thread};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use kreplay::{Time, Trace};
use rcgen::{CertifiedKey, KeyPair};
use serde_json::{Value, json};
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::{RootCertStore, ServerConfig, ServerConnection, StreamOwned};

use crate::record::{Recorder, page, wait_until};
use crate::samples::pod;
use crate::support::json_lines;
use crate::{Scratch, assert_says, story};

/// An address of this machine that does not count as loopback, so that the environment's proxy applies to it.
const NOT_LOOPBACK: &str = "0.0.0.0";

/// Serves each connection in a thread of its own, and returns the port.
fn listen(serve: impl Fn(TcpStream) -> io::Result<()> + Send + Sync + 'static) -> u16 {
    let (listener, serve) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(serve));
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for (stream, serve) in listener.incoming().flatten().zip(std::iter::repeat(serve)) {
            thread::spawn(move || serve(stream));
        }
    });
    port
}

/// The head and body of an HTTP request.
fn read_request(stream: impl Read) -> io::Result<String> {
    let (mut reader, mut text) = (BufReader::new(stream), String::new());
    while !text.ends_with("\r\n\r\n") && reader.read_line(&mut text)? > 0 {}
    let length = text.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    reader.take(length.unwrap_or(0)).read_to_string(&mut text)?;
    Ok(text)
}

fn respond(out: &mut dyn Write, code: u16, body: impl std::fmt::Display) -> io::Result<()> {
    write!(out, "HTTP/1.1 {code} Scripted\r\nConnection: close\r\n\r\n{body}")?;
    out.flush()
}

fn certificate(name: &str) -> CertifiedKey<KeyPair> {
    let (key, mut parameters) =
        (KeyPair::generate().unwrap(), rcgen::CertificateParams::new([name.into(), NOT_LOOPBACK.into()]).unwrap());
    parameters.distinguished_name.push(rcgen::DnType::CommonName, name);
    CertifiedKey { cert: parameters.self_signed(&key).unwrap(), signing_key: key }
}

/// An HTTPS server.
struct StandIn {
    port: u16,
    /// Its certificate, as a kubeconfig has it.
    authority: String,
}

impl StandIn {
    /// `answer` is given the request, and which of the `clients` showed its certificate.
    #[allow(deprecated, reason = "any provider of cryptography will do")]
    fn start(
        clients: &[CertifiedKey<KeyPair>],
        answer: impl Fn(&str, Option<usize>, &mut dyn Write) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        let (own, mut roots) = (certificate("127.0.0.1"), RootCertStore::empty());
        let clients: Vec<_> = clients.iter().map(|client| client.cert.der().clone()).collect();
        roots.add_parsable_certificates(clients.iter().chain([own.cert.der()]).cloned());
        let verifier = WebPkiClientVerifier::builder(roots.into()).allow_unauthenticated().build().unwrap();
        let key = PrivatePkcs8KeyDer::from(own.signing_key.serialize_der());
        let config = ServerConfig::builder().with_client_cert_verifier(verifier);
        let config = Arc::new(config.with_single_cert(vec![own.cert.der().clone()], key.into()).unwrap());
        let port = listen(move |stream| {
            let mut tls = StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), stream);
            let request = read_request(&mut tls)?;
            let shown = tls.conn.peer_certificates().unwrap_or_default();
            answer(&request, clients.iter().position(|client| shown.contains(client)), &mut tls)?;
            tls.conn.send_close_notify();
            tls.flush()
        });
        Self { port, authority: STANDARD.encode(own.cert.pem()) }
    }

    fn kubeconfig(&self, scratch: &Scratch, host: &str, proxy_url: &str, user: Value) -> String {
        let server = format!("https://{host}:{}", self.port);
        let cluster = json!({"server": server, "certificate-authority-data": self.authority, "proxy-url": proxy_url});
        let config = json!({
            "clusters": [{"name": "c", "cluster": cluster}],
            "users": [{"name": "u", "user": user}],
            "contexts": [{"name": "a", "context": {"cluster": "c", "user": "u"}}],
            "current-context": "a",
        });
        scratch.file("kubeconfig", config.to_string())
    }
}

/// Answers as a cluster with pods and services. A watch gets its head, and then what `watch` writes.
fn cluster(request: &str, out: &mut dyn Write, watch: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let resource =
        |name, kind| json!({"name": name, "singularName": "", "kind": kind, "namespaced": true, "verbs": ["watch"]});
    match request.split(' ').nth(1).unwrap_or_default() {
        "/apis" => respond(out, 200, json!({"groups": []})),
        "/api/v1" => respond(
            out,
            200,
            json!({"groupVersion": "v1", "resources": [resource("pods", "Pod"), resource("services", "Service")]}),
        ),
        path if path.contains("watch=true") => respond(out, 200, "").and_then(|()| watch(out)),
        _ => respond(out, 200, page(&[pod("a", 1)], json!({"resourceVersion": "1"})).1),
    }
}

fn add_a_pod(out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}", json!({"type": "ADDED", "object": pod("late", 2)}))?;
    out.flush()
}

fn hang() -> io::Result<()> {
    loop {
        thread::park();
    }
}

/// Records pods until the late one is there, and sees that the trace has no gap.
#[track_caller]
fn assert_records_whole(scratch: &Scratch, kubeconfig: &str, environment: &[(&str, &str)]) {
    let out = scratch.path("out.jsonl");
    let recorder = Recorder::start_with(environment, scratch, kubeconfig, &["--kind", "pods", "--out", &out]);
    let has_failed = || ["error", "warning"].iter().any(|word| recorder.said().contains(word));
    wait_until(|| has_failed() || fs::read_to_string(&out).is_ok_and(|text| text.contains("late")));
    assert!(!has_failed(), "{environment:?}: {}", recorder.said());
    recorder.stop();
    assert_eq!(
        story(&Trace::open(&out).unwrap()),
        ["added Pod shop/a", "listed pods", "added Pod shop/late", "bookmark"]
    );
    fs::remove_file(out).unwrap();
}

/// An HTTP and SOCKS proxy that leads only to `port`. Returns its own, and how it was greeted.
fn proxy_to(port: u16) -> (u16, Arc<Mutex<String>>) {
    let greetings = Arc::new(Mutex::new(String::new()));
    let heard = greetings.clone();
    let own = listen(move |mut client| {
        let mut buffer = [0; 512];
        client.peek(&mut buffer)?;
        if buffer[0] == 5 {
            for reply in [&[5, 0][..], &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]] {
                let _length = client.read(&mut buffer)?;
                client.write_all(reply)?;
            }
            heard.lock().unwrap().push_str("SOCKS");
        } else {
            heard.lock().unwrap().push_str(&read_request(&client)?);
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        }
        let server = TcpStream::connect(("127.0.0.1", port))?;
        let pass =
            |mut from: &TcpStream, mut to: &TcpStream| io::copy(&mut from, &mut to).and(to.shutdown(Shutdown::Write));
        thread::scope(|scope| {
            scope.spawn(|| pass(&client, &server));
            pass(&server, &client)
        })
    });
    (own, greetings)
}

#[cfg(target_os = "linux")]
#[test]
fn it_takes_the_proxy_that_kubectl_would() {
    let server =
        StandIn::start(&[], |request, _, out| cluster(request, out, |out| add_a_pod(out).and_then(|()| hang())));
    let ((port, greetings), scratch) = (proxy_to(server.port), Scratch::new());
    let [plain, bare, socks, with_login] =
        ["http://", "", "socks5://", "http://me:p%40ss@"].map(|start| format!("{start}127.0.0.1:{port}"));
    let (login, by_port) = (STANDARD.encode("me:p@ss"), format!("{NOT_LOOPBACK}:{}", server.port));
    let cases = [
        ("127.0.0.1", &*plain, [("NO_PROXY", "*"), ("HTTPS_PROXY", &*socks)], "CONNECT 127.0.0.1"),
        ("127.0.0.1", &with_login, [("NO_PROXY", ""); 2], &*login),
        ("127.0.0.1", &socks, [("NO_PROXY", ""); 2], "SOCKS"),
        ("127.0.0.1", "", [("HTTPS_PROXY", &plain), ("NO_PROXY", "")], ""),
        (
            NOT_LOOPBACK,
            "",
            [("HTTPS_PROXY", &plain), ("NO_PROXY", ".example.com, 10.0.0.0/8,0.0.0.0:1,")],
            "CONNECT 0.0.0.0",
        ),
        (NOT_LOOPBACK, "", [("https_proxy", &bare), ("HTTPS_PROXY", "")], "CONNECT 0.0.0.0"),
        (NOT_LOOPBACK, "", [("HTTP_PROXY", &plain), ("ALL_PROXY", &plain)], ""),
        (NOT_LOOPBACK, "", [("HTTPS_PROXY", &plain), ("no_proxy", "example.com,0.0.0.0/8,")], ""),
        (NOT_LOOPBACK, "", [("HTTPS_PROXY", &plain), ("NO_PROXY", &by_port)], ""),
        (NOT_LOOPBACK, "", [("HTTPS_PROXY", &plain), ("NO_PROXY", "*")], ""),
    ];
    for (host, proxy_url, environment, greeting) in cases {
        assert_records_whole(&scratch, &server.kubeconfig(&scratch, host, proxy_url, json!({})), &environment);
        let heard = std::mem::take(&mut *greetings.lock().unwrap());
        assert!(heard.contains(greeting) && heard.is_empty() == greeting.is_empty(), "{environment:?}: {heard}");
    }
}

/// A cluster that takes credentials number 0 until its first watch ends, calls `expire`, and then takes number 1.
fn cluster_that_expires(
    clients: &[CertifiedKey<KeyPair>],
    number: impl Fn(&str, Option<usize>) -> Option<usize> + Send + Sync + 'static,
    expire: impl Fn() + Send + Sync + 'static,
) -> StandIn {
    let valid = AtomicUsize::new(0);
    StandIn::start(clients, move |request, client, out| match number(request, client) {
        shown if shown != Some(valid.load(SeqCst)) => respond(out, 401, json!({"kind": "Status", "code": 401})),
        Some(0) => cluster(request, out, |_| {
            thread::sleep(Duration::from_millis(1100));
            expire();
            valid.store(1, SeqCst);
            Ok(())
        }),
        _ => cluster(request, out, |out| add_a_pod(out).and_then(|()| hang())),
    })
}

#[cfg(unix)]
#[test]
fn a_plugin_is_asked_for_a_new_certificate() {
    let (scratch, clients) = (Scratch::new(), ["first", "second"].map(certificate));
    let [first, second] = clients.each_ref().map(|client| {
        let status =
            json!({"clientCertificateData": client.cert.pem(), "clientKeyData": client.signing_key.serialize_pem()});
        json!({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": status}).to_string()
    });
    let issued = scratch.file("credential", first);
    let plugin = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "/bin/cat", "args": [issued]});
    let server = cluster_that_expires(&clients, |_, client| client, move || fs::write(&issued, &second).unwrap());
    assert_records_whole(&scratch, &server.kubeconfig(&scratch, "127.0.0.1", "", json!({"exec": plugin})), &[]);
}

#[test]
fn an_oidc_token_is_renewed_and_saved() {
    // Each has expired by the time that it is looked at again.
    let token = |name: &str| format!("e30.{}.{name}", URL_SAFE_NO_PAD.encode(r#"{"exp":1}"#));
    let issued = AtomicUsize::new(0);
    // It has a private authority, rotates its refresh tokens, and wants a client without a secret named in the form.
    let provider = StandIn::start(&[], move |request, _, out| {
        let (host, count) =
            (request.lines().find_map(|line| line.strip_prefix("host: ")).unwrap(), issued.load(SeqCst));
        if request.starts_with("GET /dex/.well-known/openid-configuration ") {
            respond(out, 200, json!({"token_endpoint": format!("https://{host}/token")}))
        } else if request.ends_with(&format!("grant_type=refresh_token&refresh_token=r{count}&client_id=cli")) {
            issued.store(count + 1, SeqCst);
            respond(
                out,
                200,
                json!({"id_token": token(&format!("t{count}")), "refresh_token": format!("r{}", count + 1)}),
            )
        } else {
            respond(out, 400, json!({"error": "invalid_grant"}))
        }
    });
    let number = move |request: &str, _| ["t0", "t1"].iter().position(|name| request.contains(&token(name)));
    let (server, scratch) = (cluster_that_expires(&[], number, || {}), Scratch::new());
    let kubeconfig_with = |id_token: &str, refresh_token: &str| {
        let settings = json!({
            "idp-issuer-url": format!("https://127.0.0.1:{}/dex/", provider.port),
            "idp-certificate-authority-data": provider.authority,
            "client-id": "cli", "id-token": token(id_token), "refresh-token": refresh_token,
        });
        server.kubeconfig(&scratch, "127.0.0.1", "", json!({"auth-provider": {"name": "oidc", "config": settings}}))
    };

    let kubeconfig = kubeconfig_with("old", "r0");
    assert_records_whole(&scratch, &kubeconfig, &[]);
    let saved = fs::read_to_string(kubeconfig).unwrap();
    assert_eq!(saved, fs::read_to_string(kubeconfig_with("t1", "r2")).unwrap());

    let recorder = Recorder::start_with(&[], &scratch, &kubeconfig_with("old", "spent"), &["--out", "-"]);
    wait_until(|| recorder.said().contains("help:"));
    assert_says(&recorder.said(), "the OIDC token has expired, and cannot be renewed");
}

#[test]
fn the_gap_of_a_silent_connection_begins_at_its_last_byte() {
    let server = StandIn::start(&[], |request, _, out| {
        cluster(request, out, |out| {
            if request.contains("/pods?") && request.contains("resourceVersion=1") {
                thread::sleep(Duration::from_secs(3));
                add_a_pod(out)?;
            }
            hang()
        })
    });
    let scratch = Scratch::new();
    let (kubeconfig, out) = (server.kubeconfig(&scratch, "127.0.0.1", "", json!({})), scratch.path("out.jsonl"));
    let recorder = Recorder::start_with(&[], &scratch, &kubeconfig, &["--kind", "pods,services", "--out", &out]);
    wait_until(|| recorder.said().contains("caught up"));
    assert_says(&recorder.stop(), "does not answer");

    let events = json_lines(&fs::read_to_string(out).unwrap());
    let time = |event: &Value| event["time"].as_str().unwrap().parse::<Time>().unwrap();
    let last_byte = events.iter().find(|event| event["object"]["metadata"]["name"] == "late").map(time).unwrap();
    let gaps: Vec<Time> = events.iter().filter(|event| event["coverage"] == "gap").map(time).collect();
    assert_eq!(gaps, [last_byte; 2]);
}
