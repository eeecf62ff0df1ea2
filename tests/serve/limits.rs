//! No one request ends or blocks the server, under a cap of 1 GiB.

use std::process::Command;

use serde_json::{Value, json};

use crate::served::Served;
use crate::support::under_a_memory_cap;
use crate::{CONFIG_MAPS, DEPLOYMENTS, PODS, deployment};

fn capped(flags: &[&str]) -> Served {
    Served::start_with(under_a_memory_cap(), &[&["--writable"], flags].concat())
}

#[track_caller]
fn assert_refused((code, status): (u16, Value), expected: u16, why: &str) {
    assert_eq!(code, expected, "{}", status["message"]);
    assert!(status["message"].as_str().unwrap().contains(why), "{status}");
}

#[test]
fn a_json_patch_is_refused_as_soon_as_it_outgrows_a_limit() {
    let server = capped(&[]);
    let stored = server.demand("POST", CONFIG_MAPS, &json!({"metadata": {"name": "a"}}));
    let path = format!("{CONFIG_MAPS}/a");
    let patch = |seed: Value, operations: Vec<Value>| {
        let all = [vec![json!({"op": "add", "path": "/a", "value": seed})], operations].concat();
        server.call("PATCH", &path, "json-patch+json", &all.into())
    };
    let copy = |path: String| json!({"op": "copy", "from": "/a", "path": path});

    let nesting = (0..17).map(|round| copy("/a".repeat(1 + (1 << round)))).collect();
    assert_refused(patch(json!({}), nesting), 422, "deeper than the limit");
    let doubling: Vec<Value> = (0..30).map(|round| copy(format!("/a/{round}"))).collect();
    assert_refused(patch(json!({"text": "x".repeat(1000)}), doubling.clone()), 422, "copies more than the limit");
    assert_refused(patch(json!({"": {"": {"": {}}}}), doubling), 422, "90,000 maps");
    let wrap = [
        json!({"op": "add", "path": "/b", "value": {}}),
        json!({"op": "move", "from": "/a", "path": "/b/a"}),
        json!({"op": "move", "from": "/b", "path": "/a"}),
    ];
    let wraps = |count: usize| wrap.iter().cycle().take(3 * count).cloned().collect();
    assert_refused(patch(json!({}), wraps(3000)), 422, "deeper than the limit");
    assert_refused(patch(json!({}), wraps(4000)), 422, "at most 10000 operations");
    assert_refused(patch(json!({}), vec![json!({"op": "remove", "path": "/c"})]), 422, "operation '/1'");

    assert_eq!(server.get(&path), stored);
}

#[test]
fn a_dense_body_gets_413() {
    let server = capped(&[]);
    let body = json!({"metadata": {"name": "a"}, "junk": vec![json!({"": 0}); 400_000]});
    assert_refused(server.call("POST", CONFIG_MAPS, "json", &body), 413, "90,000 maps");
}

#[test]
fn a_workload_that_no_cluster_could_run_is_refused() {
    let server = capped(&[]);
    let too_many = "at most 150000 pods";
    assert_refused(server.call("POST", DEPLOYMENTS, "json", &deployment("a", 1_000_000)), 422, too_many);

    let mut heavy = deployment("a", 100_000);
    heavy["spec"]["template"]["metadata"]["annotations"] = json!({"note": "x".repeat(100_000)});
    assert_refused(server.call("POST", DEPLOYMENTS, "json", &heavy), 422, "copies of this pod template");

    server.demand("POST", DEPLOYMENTS, &deployment("a", 1));
    for path in ["a", "a/scale", "a?dryRun=All"] {
        let patch = json!({"spec": {"replicas": 150_001}});
        assert_refused(
            server.call("PATCH", &format!("{DEPLOYMENTS}/{path}"), "merge-patch+json", &patch),
            422,
            too_many,
        );
    }
    assert_eq!(server.items(PODS).len(), 1);
}

#[test]
fn the_effects_of_a_write_are_there_for_the_next_request() {
    let server = capped(&["--speed", "0"]);
    server.demand("POST", DEPLOYMENTS, &deployment("a", 150));
    assert_eq!(server.get(&format!("{DEPLOYMENTS}/a"))["status"]["replicas"], 150);
}

#[test]
fn a_huge_workload_leaves_it_answering_requests_and_signals() {
    let mut server = capped(&["--speed", "0"]);
    let create = http::Request::post(DEPLOYMENTS).body(deployment("a", 150_000).to_string().into_bytes()).unwrap();
    let client = server.client.clone();
    // Its response waits for the first 10,000 changes, which take long in a debug build.
    server.runtime.spawn(async move { client.request_text(create).await });

    assert_eq!(server.watch(PODS, "").next().unwrap()["type"], "ADDED");
    assert_eq!(server.get(&format!("{DEPLOYMENTS}/a"))["spec"]["replicas"], 150_000);
    assert!(Command::new("kill").args(["-TERM", &server.process.0.id().to_string()]).status().unwrap().success());
    assert_eq!(server.wait().0, Some(0));
}
