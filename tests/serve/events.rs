//! Events, under both of their groups.

use serde_json::{Value, json};

use crate::served::Served;
use crate::{names, text, told, trace_of};

const CORE: &str = "/api/v1/namespaces/default/events";
const NEWER: &str = "/apis/events.k8s.io/v1/namespaces/default/events";

fn newer_event(name: &str) -> Value {
    json!({
        "apiVersion": "events.k8s.io/v1", "kind": "Event", "metadata": {"name": name, "namespace": "default"},
        "regarding": {"kind": "Pod", "namespace": "default", "name": "web"}, "note": "it is late", "type": "Normal",
        "reason": "Late", "action": "Check", "eventTime": "2026-03-01T10:42:07.000000Z",
        "reportingController": "example.com/checker", "reportingInstance": "one",
    })
}

#[test]
fn what_is_written_to_one_group_is_read_in_both() {
    let server = Served::start(&["--writable", "--speed", "0"]);
    let of_web = "fieldSelector=regarding.name%3Dweb,reportingController%3Dexample.com/checker";
    let watches = [server.watch(CORE, "fieldSelector=involvedObject.name%3Dweb"), server.watch(NEWER, of_web)];
    assert_eq!(server.demand("POST", NEWER, &newer_event("a"))["note"], "it is late");
    let (core, newer) = (format!("{CORE}/a"), format!("{NEWER}/a"));
    let stored = server.get(&core);
    assert_eq!(
        [&stored["apiVersion"], &stored["message"], &stored["involvedObject"]["name"]],
        ["v1", "it is late", "web"]
    );

    server.demand("PATCH", &core, &json!({"count": 2}));
    let operations = json!([{"op": "replace", "path": "/deprecatedCount", "value": 3}]);
    assert_eq!(server.call("PATCH", &newer, "json-patch+json", &operations).1["deprecatedCount"], 3);
    assert_eq!(server.demand("PATCH", &newer, &json!({"deprecatedCount": null})).get("deprecatedCount"), None);
    server.demand("DELETE", &newer, &Value::Null);
    for watch in watches {
        let seen: Vec<String> = watch.take(5).map(told).collect();
        assert_eq!(seen, ["ADDED a", "MODIFIED a", "MODIFIED a", "MODIFIED a", "DELETED a"]);
    }
    for (path, label) in [(CORE, "regarding.name"), (NEWER, "involvedObject.name"), (NEWER, "note")] {
        assert_eq!(server.refusal("GET", &format!("{path}?fieldSelector={label}%3Dweb")).0, 400);
    }
}

#[test]
fn a_trace_has_its_events_in_both_groups() {
    let core = json!({"apiVersion": "v1", "kind": "Event", "metadata": {"name": "b", "namespace": "default"}, "message": "hello"});
    let trace = trace_of([("ADDED", newer_event("a")), ("ADDED", core)]);
    let server = Served::start(&[text(trace.path())]);
    for (path, field) in [(CORE, "message"), (NEWER, "note")] {
        let events = server.items(path);
        assert_eq!(names(&events), ["a", "b"]);
        assert_eq!([&events[0][field], &events[1][field]], ["it is late", "hello"]);
    }
    assert_eq!(server.get(&format!("{NEWER}/a")), newer_event("a"));
}
