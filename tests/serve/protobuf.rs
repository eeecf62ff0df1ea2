//! Protobuf bodies.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http_body_util::BodyExt;
use kreplay::Kind;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::served::{Api, Served};
use crate::support::cluster::RealCluster;
use crate::{CONFIG_MAPS, DEPLOYMENTS, PODS, deployment, text};

const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/// Objects with awkward fields, as a real server encodes them in both ways, and where they are created.
fn samples() -> Vec<(String, Value, Vec<u8>)> {
    let sample = |line: &str| {
        let mut sample: Value = serde_json::from_str(line).unwrap();
        let protobuf = STANDARD.decode(sample["protobuf"].as_str().unwrap()).unwrap();
        (format!("{}?dryRun=All", sample["path"].as_str().unwrap()), sample["json"].take(), protobuf)
    };
    include_str!("protobuf.jsonl").lines().map(sample).collect()
}

fn send(server: &Api, method: &str, path: &str, body: Vec<u8>) -> (u16, Value) {
    let request = http::Request::builder().method(method).uri(path).header("content-type", PROTOBUF);
    let response = server.send(request.header("user-agent", "tester/1"), body);
    (response.status().as_u16(), response.into_body())
}

/// A field that is a string or a message.
fn field(number: usize, content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for mut varint in [number << 3 | 2, content.as_ref().len()] {
        while varint >= 0x80 {
            bytes.push(varint as u8 | 0x80);
            varint >>= 7;
        }
        bytes.push(varint as u8);
    }
    [&bytes, content.as_ref()].concat()
}

fn envelope(api_version: &str, kind: &str, object: impl AsRef<[u8]>) -> Vec<u8> {
    [b"k8s\0".to_vec(), field(1, [field(1, api_version), field(2, kind)].concat()), field(2, object)].concat()
}

/// Without nulls, which only JSON has, and without `managedFields`, which record them.
fn essence(reply: Value) -> Value {
    match reply {
        Value::Object(fields) => fields
            .into_iter()
            .filter(|(name, value)| !value.is_null() && name != "managedFields")
            .map(|(name, value)| (name, essence(value)))
            .collect(),
        Value::Array(items) => items.into_iter().map(essence).collect(),
        other => other,
    }
}

#[test]
fn a_body_means_what_its_json_does() {
    let server = Served::start(&["--writable", "--speed", "0"]);
    for (path, json, protobuf) in samples() {
        let (code, reply) = send(&server, "POST", &path, protobuf);
        assert_eq!((code, essence(reply)), (201, essence(server.demand("POST", &path, &json))), "{path}");
    }
}

#[test]
fn subresources_and_options_are_read_too() {
    let server = Served::start(&["--writable", "--speed", "0", "--without", "scheduler"]);
    server.demand("POST", DEPLOYMENTS, &deployment("web", 1));
    let named = |name: &str| field(1, field(1, name));
    let scale = envelope("autoscaling/v1", "Scale", [named("web"), field(2, [8, 2])].concat());
    assert_eq!(send(&server, "PUT", &format!("{DEPLOYMENTS}/web/scale"), scale).0, 200);
    let pods = server.items(PODS);
    let [name, _] = crate::names(&pods)[..] else { panic!("{pods:?}") };

    let binding = envelope("v1", "Binding", [named(name), field(2, field(3, "node-2"))].concat());
    assert_eq!(send(&server, "POST", &format!("{PODS}/{name}/binding"), binding).0, 201);
    assert_eq!(server.get(&format!("{PODS}/{name}"))["spec"]["nodeName"], "node-2");

    let of_another_uid = field(2, field(1, "another"));
    let eviction = envelope("policy/v1", "Eviction", [named(name), field(2, &of_another_uid)].concat());
    assert_eq!(send(&server, "POST", &format!("{PODS}/{name}/eviction"), eviction).0, 409);
    let options = envelope("apps/v1", "DeleteOptions", field(4, "Orphan"));
    assert!(send(&server, "DELETE", &format!("{DEPLOYMENTS}/web"), options).0 < 300);
    assert_eq!((server.items(DEPLOYMENTS).len(), server.items("/apis/apps/v1/replicasets").len()), (0, 1));
}

#[test]
fn a_body_that_is_broken_or_past_a_limit_is_refused() {
    let server = Served::start(&["--writable", "--speed", "0"]);
    let negations = (0..5000).fold(Vec::new(), |inner, _| field(28, inner));
    let deep = field(2, field(7, field(4, field(1, negations))));
    let containers = field(2, field(2, []).repeat(1_000_000));
    let cases = [
        (CONFIG_MAPS, b"{}".to_vec(), 400, "does not begin with"),
        (CONFIG_MAPS, b"k8s\0".to_vec(), 400, "names no kind"),
        (CONFIG_MAPS, envelope("v1", "ConfigMap", [10, 255, 255, 255, 255, 15]), 400, "ends in the middle"),
        (CONFIG_MAPS, envelope("v1", "ConfigMap", field(1, [8, 1])), 400, "in metadata: a value is not encoded as"),
        (CONFIG_MAPS, envelope("example.com/v1", "Box", []), 415, "only built-in kinds"),
        (CONFIG_MAPS, envelope("v1", "Secret", field(1, field(1, "a"))), 400, "Secret"),
        (DEFINITIONS, envelope("apiextensions.k8s.io/v1", "CustomResourceDefinition", deep), 400, "128 levels"),
        (PODS, envelope("v1", "Pod", containers), 413, "90,000 maps"),
    ];
    for (path, body, expected, why) in cases {
        let (code, status) = send(&server, "POST", path, body);
        assert!(code == expected && status["message"].as_str().unwrap().contains(why), "{why}: {status}");
    }
    let of_a_later_release = [field(1, field(1, "a")), field(99, "new")].concat();
    assert_eq!(send(&server, "POST", CONFIG_MAPS, envelope("v1", "ConfigMap", of_a_later_release)).0, 201);
}

#[test]
fn mutated_bodies_are_taken_or_refused() {
    let (mut server, samples) = (Served::start(&["--writable", "--speed", "0"]), samples());
    let mut codes = std::collections::BTreeSet::new();
    for seed in 0..1500 {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let (path, _, mut body) = samples[rng.random_range(0..samples.len())].clone();
        for _ in 0..rng.random_range(1..4) {
            let (at, other) = (rng.random_range(0..body.len()), rng.random_range(0..body.len()));
            match rng.random_range(0..8) {
                0 => body.truncate(at + 1),
                1 => drop(body.splice(at..at, body[other..].to_vec())),
                2 => body.swap(at, other),
                3 | 4 => body[at] = rng.random(),
                _ => body[at] ^= 1 << rng.random_range(0..8),
            }
        }
        let (code, reply) = send(&server, "POST", path.as_str(), body);
        assert!(code < 500, "seed {seed}: {reply}");
        codes.insert(code);
    }
    assert!([201, 400, 422].iter().all(|code| codes.contains(code)), "{codes:?}");
    assert!(!server.stop().contains("panicked"));
}

#[test]
#[ignore = "needs the real control plane"]
fn every_object_of_a_real_cluster_means_what_its_json_does() {
    let cluster = RealCluster::start();
    let [kinds, definition] = ["tests/serve/kinds.yaml", "tests/serve/everyday/definition.yaml"];
    assert!(cluster.run(&["kubectl", "apply", "-f", kinds, "-f", definition]).status.success());
    assert!(cluster.run(&["kubectl", "rollout", "status", "deploy/cart"]).status.success());
    cluster.freeze();
    let real = Api::connect(&cluster.kubeconfig(), None);

    let table: Vec<Value> = serde_json::from_str(include_str!("../../schema/kubernetes/resources.json")).unwrap();
    let (mut objects, mut bodies) = (Vec::new(), Vec::new());
    for entry in table.iter().filter(|entry| entry["verbs"].as_array().unwrap().contains(&json!("update"))) {
        let [api_version, plural] = ["apiVersion", "name"].map(|key| entry[key].as_str().unwrap());
        let root = format!("/{}/{api_version}", if api_version == "v1" { "api" } else { "apis" });
        for listed in real.items(&format!("{root}/{plural}?limit=10")) {
            let scope = listed["metadata"]["namespace"].as_str().map(|name| format!("/namespaces/{name}"));
            let name = listed["metadata"]["name"].as_str().unwrap();
            let path = format!("{root}{}/{plural}/{name}", scope.unwrap_or_default());
            let request = http::Request::get(&path).header("accept", PROTOBUF).body(Vec::new().into()).unwrap();
            let encoded = real.wait_for(async { real.client.send(request).await.unwrap().collect().await.unwrap() });
            let (object, encoded) = (real.get(&path), encoded.to_bytes().to_vec());
            // The server renews its own Lease.
            if object["metadata"]["resourceVersion"] == listed["metadata"]["resourceVersion"] {
                let status = entry["subresources"].get("status").map(|_| format!("{path}/status"));
                bodies.extend([path].into_iter().chain(status).map(|path| (path, object.clone(), encoded.clone())));
            }
            objects.push(object);
        }
    }

    let listing = cluster.folder().join("listing.json");
    std::fs::write(&listing, json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string()).unwrap();
    let server = Served::start(&[text(&listing), "--writable", "--only", "none", "--speed", "0", "--secret-data"]);
    let mut kinds = std::collections::BTreeSet::new();
    for (path, object, encoded) in bodies {
        let path = format!("{path}?dryRun=All");
        let (code, reply) = send(&server, "PUT", &path, encoded);
        assert_eq!((code, essence(reply)), (200, essence(server.demand("PUT", &path, &object))), "{path}");
        kinds.insert(Kind::of(object["apiVersion"].as_str().unwrap(), object["kind"].as_str().unwrap()));
    }
    assert!(kinds.len() > 30, "{kinds:?}");
}
