//! Objects and traces of 2015.

use kreplay::old_api::{ASIDE_ANNOTATION, from_v1, to_v1};
use kreplay::{Cluster, Key, Kind, Patch, Reason, Registry, Simulation, Subresource, Write};
use serde_json::{Value, json};

use crate::{event, replay, trace_of};

/// The cases are model-labelled.
fn cases() -> Vec<Value> {
    let mut file: Value = serde_json::from_str(include_str!("old-api-cases.json")).unwrap();
    serde_json::from_value(file["cases"].take()).unwrap()
}

fn old(name: &str) -> Value {
    cases().into_iter().find(|case| case["name"] == name).unwrap()["v1beta1"].take()
}

#[test]
fn the_cases_convert_to_v1_and_back() {
    for case in cases() {
        let mut v1 = to_v1(&case["v1beta1"]).unwrap();
        assert_eq!(from_v1(&v1, "v1beta1").unwrap(), case["v1beta1"]);

        let annotations = v1["metadata"].as_object_mut().unwrap().remove("annotations").unwrap_or(json!({}));
        assert!(annotations.as_object().unwrap().keys().all(|name| name == ASIDE_ANNOTATION));
        assert_eq!(v1, case["v1"]);
        assert_eq!(to_v1(&from_v1(&v1, "v1beta3").unwrap()).unwrap(), v1);
    }
}

#[test]
fn an_edit_in_v1_survives_the_way_back() {
    let mut v1 = to_v1(&old("pod")).unwrap();
    v1["spec"]["containers"][0]["args"] = json!(["--debug"]);
    let manifest = &from_v1(&v1, "v1beta1").unwrap()["desiredState"]["manifest"];
    assert_eq!((&manifest["containers"][0]["command"], &manifest["version"]), (&json!(["--debug"]), &json!("v1beta2")));
}

fn derived_ports(service: &Value) -> Value {
    let run = replay(&trace_of(&[event(0, "ADDED", &old("pod")), event(0, "ADDED", service)]));
    let endpoints = run.engine.store().get(&Key::new(Cluster::default(), Kind::ENDPOINTS, "shop", "cart"));
    endpoints.map_or(Value::Null, |endpoints| {
        let subset = &endpoints.tree()["subsets"][0];
        json!([subset["addresses"][0]["ip"], subset["ports"][0]["port"]])
    })
}

#[test]
fn an_old_trace_gets_its_endpoints_derived() {
    let with = |field: &str, value| {
        let mut service = old("service");
        service[field] = value;
        derived_ports(&service)
    };
    let published = json!(["10.244.1.5", 8080]);
    assert_eq!(derived_ports(&old("service")), published);
    assert_eq!(with("containerPort", Value::Null), published, "no target means the pod's first port");
    assert_eq!(with("ports", json!([{"port": 81}])), json!(["10.244.1.5", 81]), "but in the list, the Service's port");
    assert_eq!(with("selector", json!({})), published, "an empty selector selects every pod");
    assert_eq!(with("selector", Value::Null), Value::Null);
}

#[test]
fn an_old_controller_owns_what_it_selects() {
    let run = replay(&trace_of(&[event(0, "ADDED", &old("pod")), event(0, "ADDED", &old("replication-controller"))]));
    let wanted: Vec<String> = run.engine.wants()[0].writes.iter().map(ToString::to_string).collect();
    assert_eq!(
        wanted,
        ["update the status of ReplicationController shop/cart", "create Pod shop/cart-*", "create Pod shop/cart-*"]
    );
}

#[test]
fn a_status_write_cannot_move_an_old_pod_or_change_its_spec() {
    let mut cluster = Simulation::new(&Registry::default()).unwrap();
    let key = Key::new(Cluster::default(), Kind::POD, "default", "a");
    let mut write = |write: Write| {
        cluster.write(&write).unwrap().map(|reply| serde_json::from_str::<Value>(reply.object.json()).unwrap())
    };
    let pod = json!({"apiVersion": "v1beta1", "kind": "Pod", "id": "a", "desiredState": {"manifest": {"containers": [{"image": "a:1"}]}}});
    write(Write::create(&key, pod)).unwrap();

    let bound = write(Write::bind(&key, "node-1")).unwrap();
    assert_eq!([&bound["desiredState"]["host"], &bound["currentState"]["host"]], ["node-1"; 2]);
    assert_eq!(write(Write::bind(&key, "node-2")).unwrap_err().reason, Reason::Conflict);

    let mut moved = bound.clone();
    moved["currentState"]["host"] = "node-2".into();
    moved["id"] = "b".into();
    assert_eq!(
        write(Write::update(&key, moved).to(Subresource::Status)).unwrap_err().message,
        r#"Pod "a" is invalid: [metadata.name: Invalid value: "b": field is immutable, status.host: Invalid value: "node-2": pod host cannot be changed directly]"#
    );

    let mut running = bound;
    running["currentState"]["status"] = "Running".into();
    running["desiredState"]["manifest"]["containers"][0]["image"] = "a:2".into();
    let stored = write(Write::update(&key, running).to(Subresource::Status)).unwrap();
    assert_eq!(
        [&stored["currentState"]["status"], &stored["desiredState"]["manifest"]["containers"][0]["image"]],
        ["Running", "a:1"]
    );

    let patch = Write::patch(&key, Patch::Merge(json!({}))).to(Subresource::Status);
    assert_eq!(write(patch).unwrap_err().reason, Reason::MethodNotAllowed);
}
