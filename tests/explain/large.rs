//! Services, namespaces and zones so large that a look after each change would cost the square of their size.

use std::ops::Range;

use ::kreplay::{Engine, Kind, Query, Registry, Replay, Time, Trace};
use serde_json::{Value, json};

use crate::support::kreplay;
use crate::support::samples::{event, lines_of, pod, service};
use crate::{messages, verdict};

const PODS: u32 = 600;

fn ip(number: u32) -> String {
    format!("10.0.{}.{}", number / 250, number % 250 + 1)
}

fn endpoints(pods: Range<u32>) -> Value {
    let address = |number| {
        let (name, uid) = (format!("p{number}"), format!("uid-p{number}"));
        json!({"ip": ip(number), "targetRef": {"kind": "Pod", "namespace": "shop", "name": name, "uid": uid}})
    };
    json!({
        "apiVersion": "v1", "kind": "Endpoints", "metadata": {"name": "cart", "namespace": "shop"},
        "subsets": [{"addresses": pods.map(address).collect::<Vec<_>>(), "ports": [{"port": 80, "protocol": "TCP"}]}],
    })
}

/// From 10s on, 100 pods go, one every 10ms. At 11s the real controller has noticed `noticed` of them.
fn scale_down(noticed: u32) -> Vec<Value> {
    let pod = |number| pod(&format!("p{number}"), &ip(number));
    let listed = (0..PODS).map(pod).chain([service(), endpoints(0..PODS)]).map(|object| event(0, "ADDED", &object));
    let gone =
        |number| json!({"time": format!("2026-01-01T00:00:10.{number:02}Z"), "type": "DELETED", "object": pod(number)});
    let answer = (noticed > 0).then(|| event(11, "MODIFIED", &endpoints(noticed..PODS)));
    listed.chain((0..100).map(gone)).chain(answer).collect()
}

fn a_minute_after(mut events: Vec<Value>) -> Value {
    events.push(event(70, "BOOKMARK", &json!({})));
    verdict(&["-", "--only", "endpoints"], lines_of(&events))
}

/// From 10s on, a pod goes every second for five minutes, and the real controller does nothing.
fn outage() -> Vec<Value> {
    let gone = |number: u32| event(10 + number, "DELETED", &pod(&format!("p{number}"), &ip(number)));
    let pod = |number| pod(&format!("p{number}"), &ip(number));
    let listed = (0..PODS + 300).map(pod).chain([service(), endpoints(0..PODS + 300)]);
    listed.map(|object| event(0, "ADDED", &object)).chain((0..300).map(gone)).collect()
}

#[test]
fn rests_grow_in_an_outage_and_end_with_it() {
    let mut events = outage();
    events.extend([
        event(310, "MODIFIED", &endpoints(300..PODS + 300)),
        event(311, "DELETED", &pod("p300", &ip(300))),
        event(330, "BOOKMARK", &json!({})),
    ]);
    let trace = Trace::from_bytes("large", lines_of(&events));
    let registry = Registry::built_in().only(&["endpoints"]).unwrap();
    let replay = Replay::new(&trace, &registry);
    let reconciles: u64 = replay.run().unwrap().engine.activity().map(|activity| activity.reconciles).sum();
    assert!(reconciles < 100, "{reconciles}");

    let verification = replay.verify(std::time::Duration::from_secs(15)).unwrap();
    let start = verification.findings()[0].from;
    let second = |time: Time| 10 + time.since(start).as_secs();
    let spans: Vec<_> = verification.findings().iter().map(|it| (second(it.from), it.until.map(second))).collect();
    assert_eq!(spans, [(10, Some(310)), (311, None)]);
}

#[test]
fn changes_share_a_look() {
    let output = kreplay(&["bench", "-", "--only", "endpoints", "-o", "json"], lines_of(&scale_down(100))).ok();
    let looks = serde_json::from_str::<Value>(&output).unwrap()["reconciles"].as_u64().unwrap();
    assert!((5..15).contains(&looks), "{looks}");
}

#[test]
fn a_controller_that_keeps_up_is_not_blamed_and_the_rest_is_told() {
    let verdict = a_minute_after(scale_down(100));
    assert_eq!(messages(&verdict["findings"]), [""; 0]);
    assert!(
        verdict["unchecked"].to_string().contains("Service shop/cart is large, so it went unchecked for up to 150ms")
    );
}

#[test]
fn a_stall_is_found_even_for_the_last_change_of_a_rest() {
    for (noticed, from) in [(0, "2026-01-01T00:00:10"), (99, "2026-01-01T00:00:11")] {
        let verdict = a_minute_after(scale_down(noticed));
        let [finding] = &verdict["findings"].as_array().unwrap()[..] else { panic!("{verdict:#}") };
        assert!(finding["from"].as_str().unwrap().starts_with(from), "{finding:#}");
    }
}

#[test]
fn what_is_wanted_at_a_moment_within_a_rest_is_up_to_date() {
    let wants_at_the_end = |events: &[Value]| {
        let trace = kreplay::Trace::from_bytes("large", lines_of(events));
        let registry = kreplay::Registry::built_in().only(&["endpoints"]).unwrap();
        kreplay::Replay::new(&trace, &registry).run().unwrap().engine.wants().len()
    };
    let mut events = scale_down(100);
    assert_eq!(wants_at_the_end(&events), 0);
    let late = pod("late", "10.9.9.9");
    events.push(json!({"time": "2026-01-01T00:00:11.001Z", "type": "ADDED", "object": late}));
    assert_eq!(wants_at_the_end(&events), 1);
}

/// An event so many milliseconds after the trace's first minute.
fn soon(millis: u32, r#type: &str, object: &Value) -> Value {
    json!({"time": format!("2026-01-01T00:01:{:02}.{:03}Z", millis / 1000, millis % 1000), "type": r#type, "object": object})
}

fn replayed(events: &[Value], only: &[&str]) -> Engine {
    let (trace, registry) = (Trace::from_bytes("large", lines_of(events)), Registry::built_in().only(only).unwrap());
    Replay::new(&trace, &registry).run().unwrap().engine
}

fn reconciles(engine: &Engine, reconciler: &str) -> u64 {
    engine.activity().find(|activity| activity.reconciler == reconciler).unwrap().reconciles
}

#[test]
fn endpoints_that_the_trace_lacks_are_derived_in_batches_and_are_right_at_the_end() {
    let pod = |number| pod(&format!("p{number}"), &ip(number));
    let listed = (0..PODS + 200).map(pod).chain([service()]).map(|object| event(0, "ADDED", &object));
    let events: Vec<Value> = listed.chain((0..200).map(|number| soon(number, "DELETED", &pod(number)))).collect();
    let engine = replayed(&events, &["endpoints"]);
    assert!(reconciles(&engine, "endpoints") < 10);
    let derived = engine.store().select(Default::default(), Kind::ENDPOINTS, Query::All)[0].tree();
    assert_eq!(derived["subsets"][0]["addresses"].as_array().unwrap().len(), PODS as usize);
}

#[test]
fn a_namespace_that_also_has_derived_objects_is_swept_in_batches() {
    let namespace = |deletion: Option<&str>| {
        let metadata =
            json!({"name": "shop", "labels": {"kubernetes.io/metadata.name": "shop"}, "deletionTimestamp": deletion});
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata, "spec": {"finalizers": ["kubernetes"]}})
    };
    let pod = |number| pod(&format!("p{number}"), &ip(number));
    // Without a node there is no sign of the real controller, and ours only looks after the derived Endpoints.
    for (node, wanted) in [(Some(node(0, "True")), PODS as usize), (None, 0)] {
        let listed = (0..PODS + 200).map(pod).chain([service(), namespace(None)]).chain(node);
        let mut events: Vec<Value> = listed.map(|object| event(0, "ADDED", &object)).collect();
        events.push(event(50, "MODIFIED", &namespace(Some("2026-01-01T00:00:50Z"))));
        events.extend((0..200).map(|number| soon(number, "DELETED", &pod(number))));
        let engine = replayed(&events, &["endpoints", "namespace"]);
        assert!((2..30).contains(&reconciles(&engine, "namespace")), "{}", reconciles(&engine, "namespace"));
        assert_eq!(engine.wants().iter().flat_map(|want| &want.writes).count(), wanted);
    }
}

fn node(number: u32, ready: &str) -> Value {
    let metadata = json!({"name": format!("n{number}"), "annotations": {"node.alpha.kubernetes.io/ttl": "0"}});
    let status = json!({"conditions": [{"type": "Ready", "status": ready}], "nodeInfo": {"kubeletVersion": "v1.34.3"}});
    json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": status})
}

#[test]
fn a_failing_node_wakes_the_others_only_when_it_tips_their_zone() {
    let failing = |count: u32| {
        let failures = (0..count).map(|number| soon(number, "MODIFIED", &node(number, "False")));
        let events: Vec<Value> = (0..40).map(|it| event(0, "ADDED", &node(it, "True"))).chain(failures).collect();
        let engine = replayed(&events, &["node-lifecycle"]);
        let evicting = engine.wants().iter().filter(|want| format!("{:?}", want.writes).contains("NoExecute")).count();
        (reconciles(&engine, "node-lifecycle"), evicting)
    };
    assert_eq!(failing(20), (40 + 20, 20));
    // With 55% of a small zone down, evictions halt, also for the nodes that failed first.
    assert_eq!(failing(22).1, 0);
}

#[test]
fn evictions_resume_when_the_last_healthy_node_of_a_zone_is_deleted() {
    let mut elsewhere = node(9, "True");
    elsewhere["metadata"]["labels"] = json!({"topology.kubernetes.io/zone": "b"});
    let nodes = [node(0, "False"), node(1, "False"), node(2, "False"), node(3, "True"), elsewhere];
    let mut events: Vec<Value> = nodes.iter().map(|node| event(0, "ADDED", node)).collect();
    events.push(event(60, "DELETED", &nodes[3]));
    let trace = Trace::from_bytes("zone", lines_of(&events));
    let registry = Registry::built_in().only(&["node-lifecycle"]).unwrap().drive(&["node-lifecycle"]).unwrap();
    let engine = Replay::new(&trace, &registry).run().unwrap().engine;
    assert_eq!(engine.store().objects().filter(|node| node.json().contains("NoExecute")).count(), 3);
}
