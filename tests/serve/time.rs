//! A trace that is played, or moved to another moment.

use serde_json::{Value, json};

use crate::served::Served;
use crate::support::{json_lines, kreplay, unpack};
use crate::{CONFIG_MAPS, DEPLOYMENTS, PODS, ROLLOUT, deployment, from_version, names, text, told, trace_of};

fn config_map(name: &str, version: u32) -> Value {
    let metadata = json!({"name": name, "namespace": "default", "uid": name, "resourceVersion": version.to_string()});
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})
}

fn story() -> tempfile::NamedTempFile {
    let events =
        [("ADDED", "a", 10), ("ADDED", "b", 20), ("MODIFIED", "a", 30), ("ADDED", "c", 25), ("DELETED", "b", 40)];
    trace_of(events.map(|(r#type, name, version)| (r#type, config_map(name, version))))
}

#[test]
fn a_played_trace_gives_a_watcher_every_recorded_event() {
    let server = Served::start(&[ROLLOUT, "--speed", "0"]);
    let watch = server.watch("/api/v1/pods", "");
    server.seek(&["--speed", "1000"]).ok();
    let recorded: Vec<Value> = json_lines(&unpack(ROLLOUT))
        .into_iter()
        .filter(|event| event["object"]["kind"] == "Pod" && event["type"] != "BOOKMARK")
        .map(|event| json!({"type": event["type"], "object": event["object"]}))
        .collect();
    assert!(recorded.len() > 20);
    assert_eq!(watch.take(recorded.len()).collect::<Vec<_>>(), recorded);
    server.eventually("the end of the trace", || server.seek(&[]).ok().ends_with("paused\n").then_some(()));
}

#[test]
fn a_move_ahead_tells_watchers_the_difference() {
    let trace = story();
    let server = Served::start(&[text(trace.path()), "--at", "1s"]);
    let watch = server.watch(CONFIG_MAPS, &from_version(&server.get(CONFIG_MAPS)));
    assert_eq!(server.seek(&["#5"]).ok(), "2026-01-01T00:00:04Z, paused\n");
    assert_eq!(watch.take(3).map(told).collect::<Vec<_>>(), ["DELETED b", "ADDED c", "MODIFIED a"]);
}

#[test]
fn a_paused_trace_stays_between_events_of_the_same_time() {
    let trace = story();
    let whole = std::fs::read_to_string(&trace).unwrap();
    std::fs::write(&trace, whole.replace("00:00:01Z", "00:00:00Z")).unwrap();
    let server = Served::start(&[text(trace.path()), "--at", "#1"]);
    assert_eq!(names(&server.items(CONFIG_MAPS)), ["a"]);
}

#[test]
fn a_clock_that_outruns_the_engine_does_not_stall_the_server() {
    let mut server = Served::start(&["--writable", "--speed", "0"]);
    let metadata = json!({"name": "restless", "annotations": {"kreplay/behaviour": "crashes"}});
    let spec = json!({"containers": [{"name": "app", "image": "example.com/app:1"}]});
    server.demand("POST", PODS, &json!({"metadata": metadata, "spec": spec}));
    server.seek(&["--speed", "1e15"]).ok();
    let restarts = || server.items(PODS)[0]["status"]["containerStatuses"][0]["restartCount"].as_u64();
    server.eventually("restarts", || restarts().filter(|count| *count > 20));
    server.stop();
}

#[test]
fn a_watcher_of_what_is_now_the_future_is_told_to_list_again() {
    let trace = story();
    let server = Served::start(&[text(trace.path())]);
    let future = from_version(&server.get(CONFIG_MAPS));
    let watch = server.watch(CONFIG_MAPS, &future);
    server.seek(&["1s"]).ok();
    assert_eq!(watch.map(told).collect::<Vec<_>>(), ["ERROR 410"]);
    assert_eq!(server.watch(CONFIG_MAPS, &future).map(told).collect::<Vec<_>>(), ["ERROR 410"]);

    assert_eq!(names(&server.items(CONFIG_MAPS)), ["a", "b"]);
    let watch = server.watch(CONFIG_MAPS, &from_version(&server.get(CONFIG_MAPS)));
    server.seek(&["--speed", "100"]).ok();
    assert_eq!(watch.take(3).map(told).collect::<Vec<_>>(), ["MODIFIED a", "ADDED c", "DELETED b"]);
}

#[test]
fn a_watcher_that_resumes_misses_nothing_though_versions_are_out_of_order() {
    let trace = story();
    let server = Served::start(&[text(trace.path()), "--speed", "0"]);
    let watch = server.watch(CONFIG_MAPS, "");
    server.seek(&["--speed", "100"]).ok();
    let seen: Vec<Value> = watch.take(5).collect();
    let resumed = server.watch(CONFIG_MAPS, &from_version(&seen[2]["object"]));
    assert_eq!(resumed.take(2).map(told).collect::<Vec<_>>(), ["ADDED c", "DELETED b"]);
}

#[test]
fn a_bad_move_changes_nothing() {
    let trace = story();
    let mut server = Served::start(&[text(trace.path()), "--at", "1s"]);
    let outside = server.seek(&["1h"]).refused();
    assert!(outside.contains("lies outside the trace\n note: it has events #1 to #5"), "{outside}");
    assert!(server.seek(&["soon"]).refused().contains("is not a moment\n help:"));
    assert!(server.seek(&["--speed=-1"]).refused().contains("a speed is a number"));
    assert_eq!(server.seek(&[]).ok(), "2026-01-01T00:00:01Z, paused\n");

    let copy = server.folder.path().join("copy");
    let kubeconfig = std::fs::read_to_string(server.kubeconfig()).unwrap();
    std::fs::write(&copy, kubeconfig.replace("kreplay-serve", "kind")).unwrap();
    assert!(kreplay(&["seek", "--kubeconfig", text(&copy)], "").refused().contains("that of another cluster"));
    std::fs::write(&copy, kubeconfig).unwrap();
    server.stop();
    assert!(kreplay(&["seek", "--kubeconfig", text(&copy)], "").refused().contains("no `kreplay serve` answers"));
}

#[test]
fn damage_that_playing_reaches_ends_the_server() {
    let trace = story();
    let whole = std::fs::read_to_string(&trace).unwrap();
    std::fs::write(&trace, whole.replacen(r#""name":"c""#, r#""name":c""#, 1)).unwrap();
    let mut server = Served::start(&[text(trace.path()), "--only", "none", "--speed", "0"]);
    server.seek(&["--speed", "100"]);
    let (status, said) = server.wait();
    assert!(status == Some(2) && said.contains(":4:"), "{said}");
}

#[test]
fn a_writable_cluster_starts_at_a_given_time_and_does_what_falls_due_on_the_way_ahead() {
    let run = || {
        let server = Served::start(&["--writable", "--at", "2026-03-01T10:00:00Z", "--speed", "0"]);
        server.demand("POST", DEPLOYMENTS, &deployment("web", 2));
        assert_eq!(server.items(DEPLOYMENTS)[0]["status"]["readyReplicas"], Value::Null);
        assert_eq!(server.seek(&["90s"]).ok(), "2026-03-01T10:01:30Z, paused\n");
        assert_eq!(server.items(DEPLOYMENTS)[0]["status"]["readyReplicas"], 2);
        (server.items(PODS), server)
    };
    let ((pods, server), (again, _)) = (run(), run());
    assert_eq!(pods[0]["metadata"]["creationTimestamp"], "2026-03-01T10:00:00Z");
    assert_eq!(pods, again);

    assert_eq!(server.seek(&["now+2h"]).ok(), "2026-03-01T12:01:30Z, paused\n");
    for (time, why) in [("1m", "cannot go back"), ("2027-01-01T00:00:00Z", "31 days"), ("#3", "no numbers")] {
        assert!(server.seek(&[time, "--speed", "1"]).refused().contains(why), "{time}");
    }
    let created = server.demand("POST", CONFIG_MAPS, &json!({"metadata": {"name": "late"}}));
    assert_eq!(created["metadata"]["creationTimestamp"], "2026-03-01T12:01:30Z");
}
