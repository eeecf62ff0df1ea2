//! `kreplay record`, on a scripted server and on a real one. Both are on loopback.
#![expect(clippy::disallowed_methods, reason = "these tests wait for other processes")]

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::{Child, Command};
use std::time::Duration;

use kreplay::Trace;
use serde_json::{Value, json};

use crate::samples::{lines, pod, with};
use crate::support::cluster::RealCluster;
use crate::support::kreplay;
use crate::{Scratch, assert_says, objects, story, trace};

/// A running recorder, which is ended when dropped.
pub struct Recorder {
    process: Child,
    log: String,
}

impl Recorder {
    fn start(scratch: &Scratch, kubeconfig: &str, arguments: &[&str]) -> Self {
        Self::start_with(&[], scratch, kubeconfig, arguments)
    }

    pub fn start_with(environment: &[(&str, &str)], scratch: &Scratch, kubeconfig: &str, arguments: &[&str]) -> Self {
        let log = scratch.path(&format!("stderr-{}", arguments.len()));
        let mut command = Command::new(env!("CARGO_BIN_EXE_kreplay"));
        command
            .env_clear()
            .envs(environment.iter().copied())
            .args(["record", "--kubeconfig", kubeconfig])
            .args(arguments);
        Self { process: command.stderr(File::create(&log).unwrap()).spawn().unwrap(), log }
    }

    pub fn said(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    fn signal(&self, name: &str) {
        let script = format!("kill -s {name} {}", self.process.id());
        assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
    }

    /// Presses Ctrl-C, and returns what it said.
    pub fn stop(mut self) -> String {
        self.signal("INT");
        assert!(self.process.wait().unwrap().success(), "{}", self.said());
        self.said()
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[track_caller]
pub fn wait_until(mut is_so: impl FnMut() -> bool) {
    let came_true = (0..1800).any(|_| {
        std::thread::sleep(Duration::from_millis(50));
        is_so()
    });
    assert!(came_true, "gave up waiting");
}

/// A server with pods, secrets, services and configmaps. It keeps a watch open if `answer` gives it nothing.
struct Script<F> {
    listener: TcpListener,
    answer: F,
    requests: Vec<String>,
    open: Vec<std::net::TcpStream>,
}

impl<F: FnMut(&str) -> (u16, String)> Script<F> {
    fn new(answer: F) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self { listener, answer, requests: Vec::new(), open: Vec::new() }
    }

    fn kubeconfig(&self, scratch: &Scratch) -> String {
        let context = |name| json!({"name": name, "context": {"cluster": "c", "user": "u"}});
        let config = json!({
            "clusters": [{"name": "c", "cluster": {"server": format!("http://{}", self.listener.local_addr().unwrap())}}],
            "users": [{"name": "u", "user": {}}],
            "contexts": [context("east"), context("west")],
            "current-context": "east",
        });
        scratch.file("kubeconfig", config.to_string())
    }

    #[track_caller]
    fn serve_until(&mut self, mut is_done: impl FnMut(&Self) -> bool) {
        wait_until(|| {
            while let Ok((stream, _)) = self.listener.accept() {
                self.serve(stream);
            }
            is_done(self)
        });
    }

    fn serve(&mut self, mut stream: std::net::TcpStream) {
        stream.set_nonblocking(false).unwrap();
        let head: Vec<String> =
            BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let Some(request) = head.first() else { return };
        let resource = |name: &str, kind| json!({"name": name, "singularName": "", "kind": kind, "namespaced": true, "verbs": ["list", "watch"]});
        let resources = [
            resource("pods", "Pod"),
            resource("secrets", "Secret"),
            resource("services", "Service"),
            resource("configmaps", "ConfigMap"),
        ];
        let (code, body) = match request.strip_prefix("GET ").expect("it only reads").split(' ').next().unwrap() {
            "/apis" => (200, json!({"groups": []}).to_string()),
            "/api/v1" => (200, json!({"groupVersion": "v1", "resources": resources}).to_string()),
            path => (self.answer)(path),
        };
        let _ = write!(stream, "HTTP/1.1 {code} Scripted\r\nConnection: close\r\n\r\n{body}");
        self.requests.push(request.clone());
        self.open.extend(body.is_empty().then_some(stream));
    }
}

pub fn page(items: &[Value], metadata: Value) -> (u16, String) {
    let items: Vec<Value> =
        items.iter().map(|item| with(item.clone(), json!({"kind": null, "apiVersion": null}))).collect();
    (200, json!({"metadata": metadata, "items": items}).to_string())
}

fn status(code: u16, message: &str) -> Value {
    json!({"kind": "Status", "code": code, "message": message})
}

#[test]
fn it_pages_resumes_from_bookmarks_and_relists() {
    let mut lists = 0;
    let mut server = Script::new(|path| match path {
        _ if path.contains("resourceVersion=10") => {
            let bookmark = json!({"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": "20"}}});
            (200, lines(&[json!({"type": "MODIFIED", "object": pod("a", 11)}), bookmark]))
        }
        _ if path.contains("resourceVersion=20") => {
            (200, lines(&[json!({"type": "ERROR", "object": status(410, "too old")})]))
        }
        _ if path.contains("watch=true") => (200, String::new()),
        _ if path.contains("continue=next") => page(&[pod("b", 2), pod("c", 3)], json!({"resourceVersion": "10"})),
        _ if std::mem::replace(&mut lists, 1) == 0 => page(&[pod("a", 1)], json!({"continue": "next"})),
        _ => page(&[pod("a", 11), pod("c", 25), pod("d", 26)], json!({"resourceVersion": "30"})),
    });
    let scratch = Scratch::new();
    let out = scratch.path("out.kre");
    let recorder =
        Recorder::start(&scratch, &server.kubeconfig(&scratch), &["--kind", "pods", "-n", "shop", "--out", &out]);
    server.serve_until(|server| !server.open.is_empty());
    assert_says(&recorder.stop(), "lost the watch of pods in namespace shop");

    let expected = [
        "added Pod shop/a",
        "added Pod shop/b",
        "added Pod shop/c",
        "listed pods in namespace shop",
        "modified Pod shop/a",
        "bookmark",
        "gap pods in namespace shop",
        "deleted Pod shop/b",
        "modified Pod shop/c",
        "added Pod shop/d",
        "listed pods in namespace shop",
        "bookmark",
    ];
    assert_eq!(story(&Trace::open(&out).unwrap()), expected);
    assert_eq!(kreplay(&["replay", &out], "").stderr, "");
    assert_says(&server.requests.concat(), "/api/v1/namespaces/shop/pods?");
}

fn quiet_cluster(path: &str) -> (u16, String) {
    let copy = json!({"kubectl.kubernetes.io/last-applied-configuration": "hunter2", "token": "hunter2"});
    let secret = with(pod("key", 1), json!({"data": {"password": "hunter2"}, "metadata": {"annotations": copy}}));
    match path {
        _ if path.contains("services") => (403, status(403, "services is forbidden").to_string()),
        _ if path.contains("watch=true") => (200, String::new()),
        _ => page(&[if path.contains("pods") { pod("a", 1) } else { secret }], json!({"resourceVersion": "1"})),
    }
}

/// Records the quiet cluster until the recorder ends by itself. Returns its exit status and what it said.
fn record_quiet_cluster(scratch: &Scratch, arguments: &[&str]) -> (Option<i32>, String) {
    let mut server = Script::new(quiet_cluster);
    let mut recorder = Recorder::start(scratch, &server.kubeconfig(scratch), arguments);
    server.serve_until(|_| recorder.process.try_wait().unwrap().is_some());
    (recorder.process.wait().unwrap().code(), recorder.said())
}

#[test]
fn secrets_lose_their_data_and_a_forbidden_kind_is_a_warning() {
    let scratch = Scratch::new();
    for (name, flags, has_data) in [("safe.jsonl", &[][..], false), ("whole.jsonl", &["--secret-data"], true)] {
        let out = scratch.path(name);
        let arguments =
            ["--kind", "secrets,services", "--context", "east", "--context", "west", "--for", "2s", "--out", &out];
        let (status, said) = record_quiet_cluster(&scratch, &[&arguments, flags].concat());
        assert_eq!(status, Some(0), "{said}");
        assert_says(&said, "warning: services of cluster east are not recorded: services is forbidden");
        assert_eq!(fs::read_to_string(&out).unwrap().contains("hunter2"), has_data);
        assert!(objects(&Trace::open(&out).unwrap()).keys().eq(["Secret east:shop/key", "Secret west:shop/key"]));
    }
}

#[test]
fn config_maps_have_keyed_digests_unless_they_are_named() {
    let scratch = Scratch::new();
    let key = scratch.path("key");
    let recorded = |name: &str, flags: &[&str]| {
        let out = scratch.path(name);
        let mut server = Script::new(quiet_cluster);
        let recorder = Recorder::start(&scratch, &server.kubeconfig(&scratch), &[&["--out", &out], flags].concat());
        server.serve_until(|_| recorder.said().contains("Recording"));
        recorder.stop();
        let events = crate::support::json_lines(&fs::read_to_string(out).unwrap());
        assert!(events.iter().all(|event| event["object"]["kind"] != "Secret"));
        let map = events.iter().find(|event| event["object"]["kind"] == "ConfigMap").unwrap();
        (map["object"]["data"]["password"].as_str().unwrap().to_owned(), map.to_string().contains("hunter2"))
    };
    let (digest, leaks) = recorded("a.jsonl", &["--digest-key", &key]);
    assert!(digest.starts_with("<hidden ") && !leaks, "{digest}");
    assert_eq!(recorded("b.jsonl", &["--digest-key", &key]).0, digest);
    assert_ne!(recorded("c.jsonl", &[]).0, digest);
    assert_eq!(recorded("d.jsonl", &["--kind", "configmaps,default"]).0, "hunter2");
}

#[test]
fn what_cannot_be_recorded_is_refused() {
    let scratch = Scratch::new();
    let (new, old) = (scratch.path("new.kre"), scratch.file("old.kre", "precious"));
    for (kind, out, message) in [
        ("services", &new, "nothing could be recorded"),
        ("podz", &new, "did you mean `pods`?"),
        ("pods", &old, "exists already"),
    ] {
        let (status, said) = record_quiet_cluster(&scratch, &["--kind", kind, "--out", out]);
        assert_eq!(status, Some(2), "{said}");
        assert_says(&said, message);
    }
    assert_eq!((fs::exists(new).unwrap(), fs::read_to_string(old).unwrap()), (false, "precious".into()));
}

#[test]
fn every_file_of_a_flight_recorder_replays_alone() {
    let scratch = Scratch::new();
    let (ancient, foreign) =
        (scratch.file("ring/f-20200101T000000Z.jsonl.zst", ""), scratch.file("ring/f-notes.jsonl.zst", ""));
    let arguments =
        ["--kind", "pods", "--rotate", "1s", "--keep", "2", "--for", "5s", "--out", &scratch.path("ring/f.jsonl.zst")];
    assert_eq!(record_quiet_cluster(&scratch, &arguments).0, Some(0));
    assert!(!fs::exists(ancient).unwrap());
    fs::remove_file(foreign).unwrap();

    let stories =
        fs::read_dir(scratch.path("ring")).unwrap().map(|file| story(&Trace::open(file.unwrap().path()).unwrap()));
    assert_eq!(stories.collect::<Vec<_>>(), [["added Pod shop/a", "listed pods", "bookmark"]; 2]);
}

#[test]
#[ignore = "needs a real control plane"]
fn a_recording_across_restarts_replays_to_what_kubectl_shows() {
    let (cluster, scratch) = (RealCluster::start(), Scratch::new());
    let run = |command: &str| {
        let output = cluster.run(&["bash", "-ec", command]);
        assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    run(
        "kubectl apply -f deploy/recorder.yaml; kubectl create namespace shop; kubectl -n shop create service clusterip missed --tcp=80",
    );

    // It records with no more than the rights that the manifest gives.
    let token = run("kubectl -n kreplay create token recorder");
    let admin = fs::read_to_string(cluster.kubeconfig()).unwrap();
    let admin_token = admin.split("token: \"").nth(1).unwrap().split('"').next().unwrap();
    let (kubeconfig, out) =
        (scratch.file("kubeconfig", admin.replace(admin_token, token.trim())), scratch.path("out.kre"));
    let recorder = Recorder::start(&scratch, &kubeconfig, &["--kind", "default,secrets", "--out", &out]);
    wait_until(|| recorder.said().contains("Recording"));
    run(
        "kubectl -n shop create deployment cart --image=cart --replicas=2 --port=80; kubectl -n shop expose deployment cart",
    );

    // The second restart makes the server forget the deletion, so that only a relist can find it.
    recorder.signal("STOP");
    run("cluster/restart $KUBE_DIR; kubectl -n shop delete service missed; cluster/restart $KUBE_DIR");
    recorder.signal("CONT");
    run("kubectl -n shop scale deployment cart --replicas=3");

    let kinds = "pods,services,endpoints,endpointslices,deployments,replicasets";
    let shown = || objects(&trace(run(&format!("kubectl -n shop get {kinds} -o json"))));
    let replayed = || {
        objects(&trace(
            kreplay(&["replay", &out, "--only", "none", "-n", "shop", "--kind", kinds, "-o", "json"], "").ok(),
        ))
    };
    run("kubectl -n shop rollout status deployment cart --timeout=120s");
    // Controllers reconnect at their own pace, and a late one would write after the listing.
    cluster.freeze();
    let mut expected = shown();
    wait_until(|| {
        let earlier = std::mem::replace(&mut expected, shown());
        replayed() == expected && earlier == expected && recorder.said().contains("caught up")
    });
    let said = recorder.stop();
    assert_eq!(replayed(), expected);
    assert_eq!(expected.keys().filter(|key| key.starts_with("Pod ")).count(), 3);
    assert_eq!(said.matches("are not recorded").count(), 1, "{said}");
    assert_says(&said, "secrets are not recorded");

    let story = story(&Trace::open(&out).unwrap());
    let position = |line| story.iter().position(|own| own == line).unwrap();
    assert!(position("gap services") < position("deleted Service shop/missed"));
    assert!(!kreplay(&["replay", &out], "").stderr.contains("cut off"));
}
