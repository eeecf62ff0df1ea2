//! A running `kreplay serve`, and blocking calls to an API server.
#![allow(dead_code, reason = "each test crate uses a part of this")]
#![allow(clippy::disallowed_methods, reason = "a server runs on the wall clock")]

use std::io::{BufRead, BufReader, Read};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::process::{Child, ChildStderr, Command, Stdio};
use std::time::{Duration, Instant};

use futures_util::{AsyncBufReadExt, Stream, StreamExt};
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::Value;
use tempfile::TempDir;
use tokio::runtime::Runtime;

/// Only a test that fails waits this long.
pub const PATIENCE: Duration = Duration::from_secs(90);

pub struct Api {
    pub client: kube::Client,
    pub config: kube::Config,
    pub runtime: Runtime,
}

pub struct Watch<'a> {
    api: &'a Api,
    lines: Pin<Box<dyn Stream<Item = std::io::Result<String>> + 'a>>,
}

impl Api {
    pub fn connect(kubeconfig: &Path, context: Option<&str>) -> Self {
        Self::connect_with(kubeconfig, context, |_| {})
    }

    pub fn connect_with(kubeconfig: &Path, context: Option<&str>, change: impl FnOnce(&mut kube::Config)) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let (client, config) = runtime.block_on(async {
            let options = KubeConfigOptions { context: context.map(Into::into), ..KubeConfigOptions::default() };
            let file = Kubeconfig::read_from(kubeconfig).unwrap();
            let mut config = kube::Config::from_custom_kubeconfig(file, &options).await.unwrap();
            config.proxy_url = None;
            change(&mut config);
            (kube::Client::try_from(config.clone()).unwrap(), config)
        });
        Self { client, config, runtime }
    }

    pub fn wait_for<T>(&self, future: impl Future<Output = T>) -> T {
        self.runtime.block_on(async { tokio::time::timeout(PATIENCE, future).await.expect("the server is silent") })
    }

    pub fn send(&self, request: http::request::Builder, body: impl Into<Vec<u8>>) -> http::Response<Value> {
        self.wait_for(async {
            let (head, body) = self.client.send(request.body(body.into().into()).unwrap()).await.unwrap().into_parts();
            http::Response::from_parts(
                head,
                serde_json::from_slice(&body.collect_bytes().await.unwrap()).unwrap_or_default(),
            )
        })
    }

    /// The code and the body of the response. `media` is what follows `application/`.
    pub fn call(&self, method: &str, path: &str, media: &str, body: &Value) -> (u16, Value) {
        let request =
            http::Request::builder().method(method).uri(path).header("content-type", format!("application/{media}"));
        let response = self.send(
            request.header("user-agent", "tester/1"),
            if body.is_null() { String::new() } else { body.to_string() },
        );
        (response.status().as_u16(), response.into_body())
    }

    /// The body of a response that must be a success.
    #[track_caller]
    pub fn demand(&self, method: &str, path: &str, body: &Value) -> Value {
        let (code, reply) = self.call(method, path, if method == "PATCH" { "merge-patch+json" } else { "json" }, body);
        assert!(code < 300, "{method} {path}: {reply}");
        reply
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.demand("GET", path, &Value::Null)
    }

    #[track_caller]
    pub fn items(&self, path: &str) -> Vec<Value> {
        self.get(path)["items"].as_array().unwrap().clone()
    }

    /// The `Status` of a request without a body, which must be refused.
    #[track_caller]
    pub fn refusal(&self, method: &str, path: &str) -> (u16, String) {
        let (code, status) = self.call(method, path, "json", &Value::Null);
        assert_eq!((&status["kind"], &status["code"]), (&"Status".into(), &code.into()), "{method} {path}");
        (code, status["message"].as_str().unwrap().into())
    }

    /// Returns once the server has begun the watch.
    pub fn watch(&self, path: &str, query: &str) -> Watch<'_> {
        let request = http::Request::get(format!("{path}?watch=true&{query}")).body(Vec::new()).unwrap();
        Watch { api: self, lines: Box::pin(self.wait_for(self.client.request_stream(request)).unwrap().lines()) }
    }

    /// Waits until `probe` has something. Meanwhile the tasks of the runtime go on.
    #[track_caller]
    pub fn eventually<T>(&self, what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
        let start = Instant::now();
        loop {
            match probe() {
                Some(found) => return found,
                None => assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}"),
            }
            self.wait_for(async { tokio::time::sleep(Duration::from_millis(50)).await });
        }
    }
}

impl Iterator for Watch<'_> {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        Some(serde_json::from_str(&self.api.wait_for(self.lines.next())?.unwrap()).unwrap())
    }
}

/// A process that is killed when this is dropped.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Served {
    pub process: Running,
    stderr: BufReader<ChildStderr>,
    api: Api,
    pub folder: TempDir,
}

impl Served {
    pub fn start(arguments: &[&str]) -> Self {
        Self::start_with(Command::new(env!("CARGO_BIN_EXE_kreplay")), arguments)
    }

    /// As [`Served::start`], where `command` runs the program.
    pub fn start_with(mut command: Command, arguments: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let kubeconfig = folder.path().join("kubeconfig");
        command.arg("serve").args(arguments).arg("--kubeconfig-out").arg(&kubeconfig).stderr(Stdio::piped());
        let mut process = Running(command.spawn().unwrap());
        let (mut stderr, mut said) = (BufReader::new(process.0.stderr.take().unwrap()), String::new());
        while !said.contains("Serving") {
            assert!(stderr.read_line(&mut said).unwrap() > 0, "the server did not start: {said}");
        }
        Self { process, stderr, api: Api::connect(&kubeconfig, None), folder }
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.path().join("kubeconfig")
    }

    /// Ends it as Ctrl-C does, and returns what it said after it had started.
    pub fn stop(&mut self) -> String {
        assert!(Command::new("kill").args(["-INT", &self.process.0.id().to_string()]).status().unwrap().success());
        let (status, said) = self.wait();
        assert_eq!(status, Some(0), "{said}");
        said
    }

    /// Its exit status, and what it said after it had started.
    pub fn wait(&mut self) -> (Option<i32>, String) {
        let mut said = String::new();
        self.stderr.read_to_string(&mut said).unwrap();
        (self.process.0.wait().unwrap().code(), said)
    }
}

impl Deref for Served {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.api
    }
}
