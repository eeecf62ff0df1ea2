//! What keeps the server, and the user's own files, safe.

use std::fs;

use serde_json::json;

use crate::served::{Api, Served};
use crate::support::kreplay;
use crate::{CONFIG_MAPS, ROLLOUT, text, told};

#[test]
fn every_request_needs_the_token() {
    let server = Served::start(&[ROLLOUT]);
    assert_eq!(
        (server.config.cluster_url.scheme_str(), server.config.cluster_url.host()),
        (Some("https"), Some("127.0.0.1"))
    );
    let other = Served::start(&[ROLLOUT]);
    for token in [None, other.config.auth_info.token.clone()] {
        let stranger = Api::connect_with(&server.kubeconfig(), None, |config| config.auth_info.token = token);
        for path in
            ["/version", "/healthz", "/api", "/api/v1/pods", "/api/v1/pods?watch=true", "/kreplay/clock", "/nowhere"]
        {
            assert_eq!(stranger.refusal("GET", path).0, 401, "{path}");
        }
    }
    assert_eq!(server.get("/version")["major"], "1");
}

#[test]
fn an_oversized_body_gets_413() {
    let server = Served::start(&["--writable"]);
    let of_size = |bytes| json!({"metadata": {"name": "big"}, "data": {"text": "x".repeat(bytes)}});
    let (code, status) = server.call("POST", CONFIG_MAPS, "json", &of_size(4 << 20));
    assert_eq!((code, &status["reason"]), (413, &json!("RequestEntityTooLarge")));
    server.demand("POST", CONFIG_MAPS, &of_size(1 << 19));
}

#[cfg(target_os = "linux")]
#[test]
fn fifty_watchers_of_which_one_never_reads_cost_bounded_memory() {
    const ROUNDS: usize = 1000;
    const BYTES: usize = 256 << 10;
    let server = Served::start(&["--writable"]);
    let peak_bytes = || {
        let status = fs::read_to_string(format!("/proc/{}/status", server.process.0.id())).unwrap();
        let line = status.lines().find(|line| line.starts_with("VmHWM")).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap() << 10
    };
    server.demand("POST", CONFIG_MAPS, &json!({"metadata": {"name": "big"}, "data": {"text": "x".repeat(BYTES)}}));
    server.demand("POST", CONFIG_MAPS, &json!({"metadata": {"name": "small"}}));
    let before = peak_bytes();

    let stuck = server.watch(CONFIG_MAPS, "");
    let mut readers: Vec<_> = (0..49).map(|_| server.watch(CONFIG_MAPS, "fieldSelector=metadata.name=small")).collect();
    readers.iter_mut().for_each(|reader| assert_eq!(told(reader.next().unwrap()), "ADDED small"));
    for round in 0..ROUNDS {
        let change = json!({"data": {"round": round.to_string()}});
        server.demand("PATCH", &format!("{CONFIG_MAPS}/big"), &change);
        if round % 50 == 49 {
            let changed = server.demand("PATCH", &format!("{CONFIG_MAPS}/small"), &change);
            readers.iter_mut().for_each(|reader| assert_eq!(reader.next().unwrap()["object"], changed));
        }
    }

    let grown = peak_bytes() - before;
    println!("the peak grew by {} MiB, from {} MiB", grown >> 20, before >> 20);
    assert!(grown < ROUNDS * BYTES / 2, "{} MiB", grown >> 20);
    assert_eq!(stuck.last().map(told).unwrap(), "ERROR 410");
}

#[cfg(unix)]
#[test]
fn the_kubeconfig_is_private_and_goes_with_its_server() {
    use std::os::unix::fs::PermissionsExt;
    let mut server = Served::start(&["--writable"]);
    assert_eq!(fs::metadata(server.kubeconfig()).unwrap().permissions().mode() & 0o777, 0o600);
    server.stop();
    assert!(!server.kubeconfig().exists());
}

#[test]
fn only_an_earlier_servers_kubeconfig_is_replaced() {
    let earlier = Served::start(&["--writable"]);
    let ours = fs::read_to_string(earlier.kubeconfig()).unwrap();
    let path = earlier.folder.path().join("config");
    // The bad moment ends a run that gets past the kubeconfig.
    let refusal = |content: &str| {
        fs::write(&path, content).unwrap();
        let refusal = kreplay(&["serve", ROLLOUT, "--at", "9h", "--kubeconfig-out", text(&path)], "").refused();
        assert_eq!(fs::read_to_string(&path).unwrap(), content);
        refusal
    };
    for theirs in [&ours.replace("kreplay-serve", "production"), "notes"] {
        assert!(refusal(theirs).contains("is not a kubeconfig of `kreplay serve`"));
    }
    assert!(refusal(&ours).contains("lies outside the trace"));
}

#[test]
fn bad_usage_is_refused_before_anything_is_served() {
    let folder = tempfile::TempDir::new().unwrap();
    let (kubeconfig, taken) = (folder.path().join("config"), folder.path().join("taken.jsonl"));
    fs::write(&taken, "kept").unwrap();
    for (arguments, complaint) in [
        (&[][..], "<TRACE>"),
        (&["--writable", "--at", "10s"], "needs a date"),
        (&[ROLLOUT, "--trace-out", "run.jsonl"], "--writable"),
        (&["--writable", "-n", "shop"], "cannot be used with"),
        (&["--writable", "--without", "sheduler"], "did you mean `scheduler`"),
        (&["--writable", "--trace-out", text(&taken)], "exists already"),
        (&[ROLLOUT, "--kind", "pdos"], "there is no kind"),
    ] {
        let refusal = kreplay(&[&["serve", "--kubeconfig-out", text(&kubeconfig)], arguments].concat(), "").refused();
        assert!(refusal.contains(complaint) && !kubeconfig.exists(), "{arguments:?}: {refusal}");
    }
    assert_eq!(fs::read_to_string(&taken).unwrap(), "kept");
}
