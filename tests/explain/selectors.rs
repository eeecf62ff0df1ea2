//! Causes that are found through a Service's selector, among pods and policies that come and go.

use std::time::Duration;

use kreplay::{Registry, Simulation, write_jsonl};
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

#[test]
fn no_policy_is_blamed_beside_one_that_cannot_be_read() {
    let policy = |name, spec: Value| object("networking.k8s.io/v1", "NetworkPolicy", name, json!({"spec": spec}));
    for (ports, expected) in [(json!([{"port": 81}]), 1), (json!("all"), 0)] {
        let door = event(0, "ADDED", &policy("door", json!({"ingress": [{"ports": ports}]})));
        let wall = event(60, "ADDED", &policy("wall", json!({})));
        assert_eq!(problems(&[&listed("cart")[..], &[door, wall]].concat()).len(), expected, "{ports}");
    }
}

#[test]
fn a_pod_leaves_a_policy_by_losing_its_label() {
    let policy = json!({"spec": {"podSelector": {"matchLabels": {"walled": "yes"}}}});
    let mut walled = pod_of("cart", "cart");
    walled["metadata"]["labels"]["walled"] = "yes".into();
    let changes = [
        event(0, "MODIFIED", &walled),
        event(60, "ADDED", &object("networking.k8s.io/v1", "NetworkPolicy", "wall", policy)),
        event(120, "MODIFIED", &pod_of("cart", "cart")),
    ];
    let other = object("networking.k8s.io/v1", "NetworkPolicy", "open", json!({"spec": {"policyTypes": ["Egress"]}}));
    let events = [&listed("cart")[..], &[event(0, "ADDED", &other)], &changes].concat();
    let told = problems(&events);
    assert!(told.len() == 1 && told[0].starts_with("cart 01:00-02:00"), "{told:?}");
}

#[test]
fn of_two_pods_that_go_in_one_instant_the_later_was_the_last() {
    for [first, last] in [["a", "z"], ["z", "a"]] {
        let [service, ..] = listed("cart");
        let [one, other] = [first, last].map(|name| pod_of(name, "cart"));
        let before = [&one, &other, &endpoints("cart", true)].map(|it| event(0, "ADDED", it));
        let after = [event(60, "DELETED", &one), event(60, "DELETED", &other)];
        let events = [&[service][..], &before, &after, &[event(60, "MODIFIED", &endpoints("cart", false))]].concat();
        let told = problems(&events);
        assert_eq!(told[0], format!("cart 01:00-: Pod {last}"));
    }
}

#[test]
fn of_two_broken_workloads_the_one_that_failed_last_took_their_service_down() {
    let deployment = |name: &str, image: &str| {
        let template = json!({"metadata": {"labels": {"app": "cart", "track": name}}, "spec": {"containers": [{"name": "app", "image": image}]}});
        let spec = json!({"selector": {"matchLabels": {"track": name}}, "strategy": {"type": "Recreate"}, "template": template});
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec})
    };
    for [first, last] in [["canary", "web"], ["web", "canary"]] {
        let mut cluster = Simulation::new(&Registry::built_in()).unwrap();
        let service = "{apiVersion: v1, kind: Service, metadata: {name: cart}, spec: {selector: {app: cart}, ports: [{port: 80}]}}";
        cluster.apply_yaml(service).unwrap();
        for (name, image) in [(first, "app:1"), (last, "app:1"), (first, "app:broken"), (last, "app:broken")] {
            cluster.apply(&deployment(name, image)).unwrap();
            cluster.wait(Duration::from_secs(120)).unwrap();
        }
        cluster.apply_yaml("{apiVersion: v1, kind: ConfigMap, metadata: {name: end}}").unwrap();
        let mut trace = Vec::new();
        cluster.engine().observer().iter().for_each(|event| write_jsonl(&mut trace, event).unwrap());
        let problems = verdict(&["-", "--only", "none"], String::from_utf8(trace).unwrap())["problems"].take();
        let of_service = |problem: &&Value| problem["summary"].as_str().unwrap().starts_with("Service");
        let outage = problems.as_array().unwrap().iter().find(of_service).unwrap();
        assert_eq!(outage["cause"]["object"]["name"], last, "{problems:#}");
    }
}
