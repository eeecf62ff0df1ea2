//! What `verify` says of a controller that fell behind or went wrong.

use std::path::Path;

use kreplay::Time;
use serde_json::{Value, json};

use crate::support::samples::{event, lines_of, pod, service};
use crate::support::{assert_snapshot, json_lines, kreplay};
use crate::{events_of, messages, trace, verdict, verify};

#[test]
fn a_frozen_controller_manager_is_one_incident() {
    let verdict = verdict(&[&trace("stalled-controllers")], String::new());
    let marks = std::fs::read_to_string("recordings/stalled-controllers/marks.txt").unwrap();
    let is_near = |time: &Value, mark: &str| {
        let mark: Time =
            marks.lines().find(|line| line.ends_with(mark)).unwrap().split(' ').next().unwrap().parse().unwrap();
        let time: Time = time.as_str().unwrap().parse().unwrap();
        time.since(mark).max(mark.since(time)).as_secs() < 2
    };
    let [incident] = &verdict["incidents"].as_array().unwrap()[..] else { panic!("{verdict:#}") };
    assert!(is_near(&incident["from"], "turns unready") && is_near(&incident["until"], "resume"));

    let findings = verdict["findings"].as_array().unwrap();
    for (start, mark) in [
        ("Endpoints shop/cart kept 10.101.0.3 as ready", "turns unready"),
        ("Endpoints shop/web kept 10.101.0.4 as ready", "is deleted"),
        ("ReplicaSet shop/web-764dd5f675 was short of 1 pod", "is deleted"),
    ] {
        let finding = findings.iter().find(|finding| finding["message"].as_str().unwrap().starts_with(start)).unwrap();
        assert!(
            finding["type"] == "stalled" && is_near(&finding["from"], mark) && is_near(&finding["until"], "resume")
        );
    }
    assert!(!verdict.to_string().contains("search"));
}

#[test]
fn the_three_forms() {
    for form in ["json", "junit"] {
        let run = kreplay(
            &["verify", &trace("stalled-controllers"), "--only", "endpoints,load-balancer,pod-gc", "-o", form],
            "",
        );
        assert_snapshot("explain", &format!("verify-{form}"), &run.stdout);
    }
    assert_snapshot("explain", "verify-production", &kreplay(&["verify", &trace("production")], "").ok());
}

#[test]
fn tolerance_ignore_and_filters_narrow_the_findings() {
    let count = |flags: &[&str]| {
        messages(&verdict(&[&[trace("stalled-controllers").as_str()], flags].concat(), String::new())["findings"]).len()
    };
    assert_eq!(count(&[]), 7);
    assert_eq!(count(&["--tolerance", "35s"]), 3);
    assert_eq!(count(&["--tolerance", "1m"]), 0);
    assert_eq!(count(&["--ignore", "replica-set,ep/cart"]), 3);
    assert_eq!(count(&["--ignore", "shop/web*"]), 3);
    assert_eq!(count(&["--kind", "rs", "-l", "app=web"]), 2);
}

#[test]
fn a_stall_at_the_end_is_open_or_undecided() {
    let events = events_of(Path::new("recordings/stalled-controllers"));
    let until = |time: &str| {
        let end = json!({"time": time, "type": "BOOKMARK", "object": {}});
        verify(events.iter().filter(|event| event["time"].as_str() < Some(time)).chain([&end]))
    };
    let verdict = until("2026-12-25T08:00:55Z");
    assert_eq!((messages(&verdict["findings"]).len(), messages(&verdict["undecided"]).len()), (3, 4));
    assert_eq!(verdict["findings"][0]["until"], Value::Null);
}

#[test]
fn a_trace_without_times_is_judged_by_the_objects_own() {
    let mut events = events_of(Path::new("recordings/stalled-controllers"));
    events.iter_mut().for_each(|event| drop(event.as_object_mut().unwrap().remove("time")));
    let verdict = verify(&events);
    assert!(messages(&verdict["findings"]).iter().any(|finding| finding.starts_with("Endpoints shop/cart kept")));
    assert!(verdict["unchecked"].to_string().contains("the trace has no times"));
    let healthy = self::verdict(&["recordings/rollout/kubectl"], String::new());
    assert_eq!(healthy["findings"], json!([]));
}

/// A Service, its pod, and right Endpoints.
fn settled() -> Vec<Value> {
    [service(), pod("a", "10.0.0.1"), endpoints("10.0.0.1")].iter().map(|object| event(0, "ADDED", object)).collect()
}

fn endpoints(ip: &str) -> Value {
    let address = json!({"ip": ip, "targetRef": {"kind": "Pod", "namespace": "shop", "name": "a", "uid": "uid-a"}});
    json!({
        "apiVersion": "v1", "kind": "Endpoints", "metadata": {"name": "cart", "namespace": "shop"},
        "subsets": [{"addresses": [address], "ports": [{"port": 80, "protocol": "TCP"}]}],
    })
}

fn a_minute_after(events: impl IntoIterator<Item = Value>) -> Value {
    verify(&settled().into_iter().chain(events).chain([event(70, "BOOKMARK", &json!({}))]).collect::<Vec<_>>())
}

#[test]
fn an_edit_that_stays_is_a_contradiction() {
    let verdict = a_minute_after([event(10, "MODIFIED", &endpoints("10.6.6.6"))]);
    assert_eq!(verdict["findings"][0]["type"], "contradicted");
    assert_eq!(
        messages(&verdict["findings"]),
        [
            "Endpoints shop/cart kept 10.6.6.6 as ready, and did not list 10.0.0.1, for 1m after a write at 00:00:10 made it wrong"
        ]
    );
}

#[test]
fn a_change_that_the_real_controller_ignores_makes_nothing_due() {
    let mut finished = pod("a", "10.0.0.1");
    finished["status"]["phase"] = "Succeeded".into();
    assert_eq!(messages(&a_minute_after([event(10, "MODIFIED", &finished)])["findings"]), [""; 0]);
}

#[test]
fn a_refused_write_is_quoted_and_is_no_stall() {
    let warning = json!({
        "apiVersion": "v1", "kind": "Event", "metadata": {"name": "cart.1", "namespace": "shop"}, "type": "Warning",
        "involvedObject": {"apiVersion": "v1", "kind": "Endpoints", "name": "cart"},
        "reason": "FailedToUpdateEndpoint", "message": "the webhook said no",
    });
    let moved = event(10, "MODIFIED", &pod("a", "10.0.0.2"));
    assert_eq!(messages(&a_minute_after([moved.clone()])["findings"]).len(), 1);
    let verdict = a_minute_after([moved, event(11, "ADDED", &warning)]);
    assert_eq!(messages(&verdict["findings"]), [""; 0]);
    assert!(messages(&verdict["symptoms"])[0].ends_with("the write was tried and refused: the webhook said no"));
}

#[test]
fn an_owner_that_arrives_late_or_is_not_recorded_is_not_gone() {
    let owned = |name, kind| {
        let mut pod = pod(name, "10.0.0.7");
        pod["metadata"]["labels"] = json!({});
        pod["metadata"]["ownerReferences"] =
            json!([{"apiVersion": "v1", "kind": kind, "name": "late", "uid": "uid-late"}]);
        pod["metadata"]["creationTimestamp"] = "2026-01-01T00:00:10Z".into();
        event(10, "ADDED", &pod)
    };
    let metadata =
        json!({"name": "late", "namespace": "shop", "uid": "uid-late", "creationTimestamp": "2026-01-01T00:00:10Z"});
    let owner = event(11, "ADDED", &json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata}));
    assert_eq!(a_minute_after([owned("b", "Service")])["findings"][0]["reconciler"], "garbage-collector");
    assert_eq!(messages(&a_minute_after([owned("b", "Service"), owned("c", "ConfigMap"), owner])["findings"]), [""; 0]);
}

#[test]
fn a_pod_that_changes_its_node_breaks_an_invariant() {
    let on = |second, node| {
        let mut pod = pod("b", "10.0.0.2");
        pod["spec"] = json!({"nodeName": node});
        event(second, "MODIFIED", &pod)
    };
    let verdict = verify(&[on(0, ""), on(1, "node-1"), on(2, "node-2")]);
    assert_eq!(
        messages(&verdict["findings"]),
        ["Pod shop/b moved from node node-1 to node-2 at 00:00:02, which the API server never allows"]
    );
}

#[test]
fn nothing_checked_is_no_all_clear_and_an_untested_version_is_a_warning() {
    let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a"}, "status": {"nodeInfo": {"kubeletVersion": "v1.61.3-eks"}}});
    let run = kreplay(&["verify", "-"], event(0, "ADDED", &node).to_string());
    assert!(run.stderr.contains("seems to run Kubernetes 1.61"), "{}", run.stderr);
    assert!(run.ok().ends_with("No controller could be checked.\n"));
}

#[test]
fn a_slow_first_list_is_a_blind_spot_only_if_its_times_were_recorded() {
    let mut events = vec![event(0, "ADDED", &service())];
    events[0]["object"]["metadata"]["creationTimestamp"] = "2026-01-01T00:00:00Z".into();
    let labels = json!({"endpoints.kubernetes.io/managed-by": "endpoint-controller"});
    let metadata = json!({"name": "cart", "namespace": "shop", "labels": labels});
    events.push(event(0, "ADDED", &json!({"apiVersion": "v1", "kind": "Endpoints", "metadata": metadata})));
    for minute in [1, 2] {
        let mut listed = event(minute * 60, "ADDED", &pod(&format!("pod-{minute}"), ""));
        listed["object"]["status"]["startTime"] = listed["time"].clone();
        events.push(listed);
    }
    let is_blind = |events: &[Value]| {
        kreplay(&["verify", "-", "--only", "endpoints"], lines_of(events)).ok().contains("while pods were unknown")
    };
    assert!(is_blind(&events));
    events.iter_mut().for_each(|event| drop(event.as_object_mut().unwrap().remove("time")));
    assert!(!is_blind(&events));
}

#[test]
fn findings_after_a_watch_of_pods_broke_off_are_doubted() {
    let events = events_of(Path::new("recordings/churn"));
    let is_kept = |(index, event): &(usize, &Value)| *index < events.len() / 2 || event["object"]["kind"] != "Pod";
    let run = kreplay(&["verify", "-"], lines_of(events.iter().enumerate().filter(is_kept).map(|(_, event)| event)));
    assert!(run.status == 1 && run.stderr.contains("the watch of pods may have broken off"), "{}", run.stderr);
    assert_eq!(kreplay(&["verify", &trace("stalled-controllers")], "").stderr, "");
}

#[test]
fn a_recreation_is_due_only_once_no_old_pod_is_left() {
    let scenario = "
        name: a
        steps:
          - apply:
              apiVersion: apps/v1
              kind: Deployment
              metadata: {name: db}
              spec:
                strategy: {type: Recreate}
                selector: {matchLabels: {app: db}}
                template:
                  metadata: {labels: {app: db}, finalizers: [example.com/hold]}
                  spec: {containers: [{name: app, image: db}]}
          - wait: 5s
          - patch: {object: deploy/db, merge: {spec: {template: {metadata: {annotations: {release: b}}}}}}
          - wait: 5s
          - expect: {object: replicasets, count: 2}";
    let folder = tempfile::tempdir().unwrap();
    let [file, saved] = ["a.yaml", "a.jsonl"].map(|name| folder.path().join(name).display().to_string());
    std::fs::write(&file, scenario).unwrap();
    kreplay(&["test", &file, "--trace-out", &saved], "").ok();

    // The trace ends with the old pod's end, to which the real controller does not react.
    let mut events = json_lines(&std::fs::read_to_string(saved).unwrap());
    let end = events.iter().position(|event| event["object"]["status"]["phase"] == "Succeeded").unwrap();
    events.truncate(end + 1);
    // That comes before the shadow's second look at the writes that it wanted a moment ago.
    for (event, hundredths) in
        events.iter_mut().filter(|event| event["time"].as_str() >= Some("2026-01-01T00:00:05")).zip(1..)
    {
        event["time"] = format!("2026-01-01T00:00:05.{hundredths:02}Z").into();
    }
    let findings = |more: &[Value]| {
        let later = [event(70, "BOOKMARK", &json!({}))];
        let verdict = verdict(&["-", "--only", "deployment"], lines_of(events.iter().chain(more).chain(&later)));
        messages(&verdict["findings"]).concat()
    };
    assert_eq!(findings(&[]), "");
    assert!(findings(&[event(10, "DELETED", &events[end]["object"])]).contains("db was short of 1 replicaset"));
}

#[test]
fn findings_share_an_incident_only_if_they_fall_mostly_in_its_silence() {
    let named = |name: &str, mut object: Value| {
        object["metadata"]["name"] = name.into();
        object
    };
    let mut unrelated = named("unrelated", endpoints("10.0.0.1"));
    unrelated["metadata"]["labels"] = json!({"endpoints.kubernetes.io/managed-by": "endpoint-controller"});
    // Two Services miss a pod from 10s to 110s, and the controller writes something else from `resumed` on.
    let incidents = |resumed: u32| {
        let listed = [named("other", service()), named("other", endpoints("10.0.0.1")), unrelated.clone()];
        let mut events = settled();
        events.extend(listed.iter().map(|object| event(0, "ADDED", object)));
        events.push(event(10, "ADDED", &pod("b", "10.0.0.2")));
        for second in (resumed..=110).step_by(10) {
            let mut written = unrelated.clone();
            written["metadata"]["resourceVersion"] = second.to_string().into();
            events.push(event(second, "MODIFIED", &written));
        }
        verify(&events)["incidents"].as_array().unwrap().len()
    };
    assert_eq!((incidents(100), incidents(40)), (1, 2));
}

#[test]
fn endpoints_that_are_created_wrong_are_a_finding() {
    let mut wrong = endpoints("10.6.6.6");
    wrong["metadata"]["name"] = "new".into();
    wrong["metadata"]["creationTimestamp"] = "2026-01-01T00:00:11Z".into();
    let mut new = service();
    new["metadata"]["name"] = "new".into();
    new["metadata"]["creationTimestamp"] = "2026-01-01T00:00:10Z".into();
    let verdict = a_minute_after([event(10, "ADDED", &new), event(11, "ADDED", &wrong)]);
    let [finding] = messages(&verdict["findings"])[..] else { panic!("{verdict:#}") };
    assert!(finding.starts_with("Endpoints shop/new kept 10.6.6.6 as ready"), "{finding}");
}
