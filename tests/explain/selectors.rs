//! Causes that are found through a Service's selector, among pods and policies that come and go.

use serde_json::{Value, json};

use crate::support::samples::{event, lines_of, pod};
use crate::verdict;

fn object(api_version: &str, kind: &str, name: &str, mut rest: Value) -> Value {
    let metadata = json!({"name": name, "namespace": "shop", "uid": name, "creationTimestamp": "2025-01-01T00:00:00Z"});
    json_patch::merge(&mut rest, &json!({"apiVersion": api_version, "kind": kind, "metadata": metadata}));
    rest
}

fn pod_of(app: &str, label: &str) -> Value {
    let mut pod = pod(app, "10.0.0.1");
    pod["metadata"]["labels"]["app"] = label.into();
    pod
}

fn endpoints(app: &str, serves: bool) -> Value {
    let subset = json!({"addresses": [{"ip": "10.0.0.1", "targetRef": {"kind": "Pod", "name": app}}]});
    object("v1", "Endpoints", app, json!({"subsets": Vec::from_iter(serves.then_some(subset))}))
}

/// A first list of a Service, its Endpoints and its one pod, all of this name.
fn listed(app: &str) -> [Value; 3] {
    let service = object("v1", "Service", app, json!({"spec": {"selector": {"app": app}, "ports": [{"port": 80}]}}));
    [service, pod_of(app, app), endpoints(app, true)].map(|it| event(0, "ADDED", &it))
}

/// What suffered, from which minute and second to which, and the object that is named for it.
fn problems(events: &[Value]) -> Vec<String> {
    let verdict =
        verdict(&["-", "--only", "none"], lines_of(events.iter().chain([&event(600, "BOOKMARK", &json!({}))])));
    let told = |problem: &Value| {
        let [from, until] = ["from", "until"].map(|end| problem[end].as_str().map_or("", |time| &time[14..19]));
        let [victim, cause] = [&problem["affected"][0], &problem["cause"]["object"]];
        format!("{} {from}-{until}: {} {}", victim["name"], cause["kind"], cause["name"]).replace('"', "")
    };
    verdict["problems"].as_array().unwrap().iter().map(told).collect()
}

#[test]
fn a_pod_that_loses_its_label_is_found_also_after_an_earlier_outage_was_explained() {
    let relabel = |second, app, label| {
        [event(second, "MODIFIED", &pod_of(app, label)), event(second, "MODIFIED", &endpoints(app, app == label))]
    };
    let changes = [relabel(60, "cart", "off"), relabel(120, "cart", "cart"), relabel(300, "web", "off")];
    let events = [[listed("cart"), listed("web")].concat(), changes.concat()].concat();
    assert_eq!(problems(&events), ["web 05:00-: Pod web", "cart 01:00-02:00: Pod cart"]);
}

#[test]
fn a_policy_shuts_in_the_pods_that_it_selects_for_as_long_as_it_does() {
    let policy = |second, r#type, spec: Value| {
        event(second, r#type, &object("networking.k8s.io/v1", "NetworkPolicy", "wall", json!({"spec": spec})))
    };
    let around = |app: &str| json!({"podSelector": {"matchLabels": {"app": app}}});
    let allowing = |port: u16, end: u16| json!({"ingress": [{"ports": [{"port": port, "endPort": end}]}]});
    let changes = [
        policy(0, "ADDED", around("other")),
        policy(60, "MODIFIED", around("cart")),
        policy(120, "MODIFIED", around("web")),
        policy(180, "MODIFIED", allowing(70, 90)),
        policy(300, "MODIFIED", allowing(81, 90)),
        policy(360, "DELETED", allowing(81, 90)),
    ];
    let events = [&listed("cart")[..], &listed("web"), &changes].concat();
    let spans = ["cart 01:00-02:00", "web 02:00-03:00", "cart 05:00-06:00"];
    assert_eq!(problems(&events), spans.map(|span| format!("{span}: NetworkPolicy wall")));
}
