//! No false alarm, however a healthy recording is cut.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::{events_of, healthy_recordings, messages, sample, verify};

/// Runs `verify` on each of the `variants` of each healthy recording, as `cut` makes them.
fn assert_no_finding<V: std::fmt::Debug>(
    variants: impl Fn(&[Value]) -> Vec<V>,
    cut: impl Fn(&[Value], &V) -> Vec<Value>,
) {
    let (mut tried, mut alarms) = (0, Vec::new());
    for folder in healthy_recordings() {
        let events = events_of(&folder);
        let variants = variants(&events);
        assert!(!variants.is_empty(), "nothing is tried on {}", folder.display());
        for variant in variants {
            let verdict = verify(&cut(&events, &variant));
            alarms.extend(
                messages(&verdict["findings"])
                    .first()
                    .map(|alarm| format!("{} {variant:?}: {alarm}", folder.display())),
            );
            tried += 1;
        }
    }
    println!("{tried} variants");
    assert!(alarms.is_empty(), "{}", alarms.join("\n"));
}

fn positions(events: &[Value]) -> Vec<usize> {
    sample((1..events.len()).collect(), events.len())
}

fn values(events: &[Value], of: impl Fn(&Value) -> &Value) -> Vec<String> {
    let values: BTreeSet<&str> = events.iter().filter_map(|event| of(&event["object"]).as_str()).collect();
    sample(values.into_iter().map(String::from).collect(), events.len())
}

#[test]
fn whole() {
    assert_no_finding(|_| vec![()], |events, ()| events.to_vec());
}

#[test]
fn cut_at_any_event() {
    assert_no_finding(positions, |events, end| events[..*end].to_vec());
}

#[test]
fn begun_at_any_event_from_a_listing() {
    assert_no_finding(positions, begun_at);
}

fn begun_at(events: &[Value], start: &usize) -> Vec<Value> {
    let mut live = BTreeMap::new();
    for event in events[..*start].iter().filter(|event| event["type"] != "BOOKMARK") {
        let (object, metadata) = (&event["object"], &event["object"]["metadata"]);
        let key = format!("{} {} {}", object["kind"], metadata["namespace"], metadata["name"]);
        live.insert(key, Some(object).filter(|_| event["type"] != "DELETED"));
    }
    let listing = live
        .into_values()
        .flatten()
        .map(|object| json!({"time": events[*start]["time"], "type": "ADDED", "object": object}));
    listing.chain(events[*start..].iter().cloned()).collect()
}

fn without_kind(events: &[Value], kind: &str) -> Vec<Value> {
    events.iter().filter(|event| event["object"]["kind"] != kind).cloned().collect()
}

#[test]
fn what_a_cut_hides_is_no_controllers_fault() {
    let events = events_of("recordings/kubelets/awkward".as_ref());
    let node_gone = events.iter().position(|event| event["type"] == "DELETED" && event["object"]["kind"] == "Node");
    for (hidden, trace) in [
        ("the deletion of a daemon's node", begun_at(&events, &(node_gone.unwrap() + 1))),
        ("the Endpoints that a slice mirrors", without_kind(&events, "Endpoints")),
        ("that a ReplicaSet's namespace is terminating", without_kind(&events, "Namespace")),
    ] {
        assert_eq!(messages(&verify(&trace)["findings"]), [""; 0], "{hidden}");
    }
}

#[test]
fn with_any_kind_left_out() {
    assert_no_finding(|events| values(events, |object| &object["kind"]), |events, kind| without_kind(events, kind));
}

#[test]
fn with_any_namespace_left_out() {
    assert_no_finding(
        |events| values(events, |object| &object["metadata"]["namespace"]),
        |events, name| {
            events.iter().filter(|event| event["object"]["metadata"]["namespace"] != *name).cloned().collect()
        },
    );
}
