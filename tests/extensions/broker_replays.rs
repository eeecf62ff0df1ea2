//! Brokers in a trace: as a shadow, and with catalogs from files.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::kreplay;
use crate::{MINUTE, NOTHING, SECOND, due, mode_of, only, replay, watch_log};

const API: &str = "servicecatalog.k8s.io/v1beta1";
const STATUS_WRITE: &str = "update the status of ClusterServiceBroker b";

fn new_broker() -> Value {
    json!({"apiVersion": API, "kind": "ClusterServiceBroker", "spec": {"url": "https://b.example.com", "relistDuration": "15m0s"},
        "metadata": {"name": "b", "uid": "1", "generation": 1, "finalizers": ["kubernetes-incubator/service-catalog"]}})
}

fn ready_broker() -> Value {
    let mut broker = new_broker();
    broker["status"] = json!({"conditions": [{"type": "Ready", "status": "True"}], "reconciledGeneration": 1,
        "lastCatalogRetrievalTime": "2026-01-01T00:00:00Z"});
    broker
}

fn class(removed: bool) -> Value {
    json!({"apiVersion": API, "kind": "ClusterServiceClass", "metadata": {"name": "s1"},
        "spec": {"clusterServiceBrokerName": "b"}, "status": {"removedFromBrokerCatalog": removed}})
}

fn changed(mut object: Value, path: &str, value: Value) -> Value {
    *object.pointer_mut(path).unwrap() = value;
    object
}

#[test]
fn a_shadow_allows_a_relist_the_delay_of_a_resync() {
    let log = watch_log(&[(0, "ADDED", &ready_broker())]);
    let engine = replay(&log, &only(&["brokers"]), 20 * MINUTE - SECOND);
    assert_eq!((mode_of(&engine, "broker"), due(&engine)), ("shadows".into(), vec![]));
    assert_eq!(due(&replay(&log, &only(&["brokers"]), 20 * MINUTE)), [STATUS_WRITE]);
}

#[test]
fn a_shadow_takes_success_or_failure_as_the_answer_to_a_new_spec() {
    let edited = changed(ready_broker(), "/metadata/generation", json!(2));
    let log = watch_log(&[(0, "ADDED", &ready_broker()), (10, "MODIFIED", &edited)]);
    assert_eq!(due(&replay(&log, &only(&["brokers"]), MINUTE)), [STATUS_WRITE]);

    for (path, value) in [("/status/reconciledGeneration", json!(2)), ("/status/conditions/0/status", json!("False"))] {
        let answered = log.clone() + &watch_log(&[(11, "MODIFIED", &changed(edited.clone(), path, value))]);
        assert_eq!(due(&replay(&answered, &only(&["brokers"]), MINUTE)), NOTHING);
    }
}

#[test]
fn a_shadow_knows_how_a_deletion_ends() {
    let mut deleted = ready_broker();
    deleted["metadata"]["deletionTimestamp"] = json!("2026-01-01T00:00:10Z");
    let log = watch_log(&[(0, "ADDED", &ready_broker()), (0, "ADDED", &class(false)), (10, "MODIFIED", &deleted)]);
    assert_eq!(due(&replay(&log, &only(&["brokers"]), MINUTE)), ["delete ClusterServiceClass s1", STATUS_WRITE]);
    let finished = log + &watch_log(&[(11, "DELETED", &class(false)), (11, "DELETED", &deleted)]);
    assert_eq!(due(&replay(&finished, &only(&["brokers"]), MINUTE)), NOTHING);
}

#[test]
fn a_secret_that_is_not_recorded_is_not_missing() {
    let mut broker = changed(ready_broker(), "/status/conditions/0/status", json!("False"));
    broker["spec"]["authInfo"] = json!({"bearer": {"secretRef": {"namespace": "ops", "name": "login"}}});
    let log = watch_log(&[(0, "ADDED", &broker)]);
    assert_eq!(due(&replay(&log, &only(&["brokers"]), MINUTE)), NOTHING);

    let other = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"namespace": "ops", "name": "other"}});
    assert_eq!(due(&replay(&(log + &watch_log(&[(0, "ADDED", &other)])), &only(&["brokers"]), MINUTE)), [STATUS_WRITE]);
}

#[test]
fn a_removed_class_is_due_only_if_its_instances_are_known_to_be_gone() {
    let unknown = replay(&watch_log(&[(0, "ADDED", &class(true))]), &only(&["brokers"]), 10 * MINUTE);
    assert_eq!(mode_of(&unknown, "service-class"), "off: the trace has no serviceinstances");

    let instance = |namespace, class| {
        json!({"apiVersion": API, "kind": "ServiceInstance", "metadata": {"namespace": namespace, "name": "i"},
            "spec": {"clusterServiceClassRef": {"name": class}}})
    };
    let (user, other) = (instance("shop", "s1"), instance("ops", "s2"));
    let log =
        watch_log(&[(0, "ADDED", &class(true)), (0, "ADDED", &user), (0, "ADDED", &other), (600, "DELETED", &user)]);
    assert!(replay(&log, &only(&["brokers"]), 4 * MINUTE).wants().is_empty());
    assert_eq!(due(&replay(&log, &only(&["brokers"]), 5 * MINUTE)), ["delete ClusterServiceClass s1"]);
}

/// The objects after a new broker has fetched the catalog in `file`.
fn with_catalog(file: &Path) -> Vec<Value> {
    let arguments = ["replay", "-", "--catalog", &format!("b={}", file.display()), "-o", "json"];
    let list: Value = kreplay(&arguments, watch_log(&[(0, "ADDED", &new_broker())])).ok().parse().unwrap();
    list["items"].as_array().unwrap().clone()
}

fn ready(objects: &[Value]) -> &Value {
    &objects.iter().find(|object| object["kind"] == "ClusterServiceBroker").unwrap()["status"]["conditions"][0]
}

#[test]
fn a_catalog_file_is_read_however_it_was_saved() {
    let text = std::fs::read_to_string("traces/catalog.json").unwrap();
    let expected = with_catalog(Path::new("traces/catalog.json"));
    assert_eq!((expected.len(), &ready(&expected)["status"]), (6, &json!("True")));

    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows = format!("\u{feff}\r\n{}", text.replace('\n', "\r\n")).into_bytes();
    let file = tempfile::NamedTempFile::new().unwrap();
    for bytes in [utf16, windows, zstd::encode_all(text.as_bytes(), 0).unwrap()] {
        std::fs::write(&file, bytes).unwrap();
        assert_eq!(with_catalog(file.path()), expected);
    }

    std::fs::write(&file, &text[..40]).unwrap();
    let objects = with_catalog(file.path());
    assert_eq!((objects.len(), &ready(&objects)["status"]), (1, &json!("False")));
    assert!(ready(&objects)["message"].as_str().unwrap().contains("EOF while parsing"));
}

#[test]
fn a_bad_catalog_argument_is_explained() {
    let run = |argument| kreplay(&["replay", "traces/simulated-brokers.jsonl", "--catalog", argument], "");
    assert!(run("traces/catalog.json").refused().contains("write --catalog BROKER=FILE"));
    assert!(run("=traces/catalog.json").refused().contains("write NAME or NAMESPACE/NAME"));
    assert!(run("data=missing.json").refused().contains("missing.json: no such file"));
    assert!(run("data=traces/README.md").stderr.contains("data: the reply is not a JSON object"));
    assert!(run("date=traces/catalog.json").stderr.contains("ClusterServiceBroker data: has no catalog to fetch"));
}

#[test]
#[ignore = "needs ../shared"]
fn every_shared_catalog_is_read() {
    let files = Path::new("../shared/public/catalogs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = files.filter(|file| file.extension().is_some_and(|ending| ending == "json")).collect();
    assert!(files.len() >= 7);
    for file in files {
        let catalog: Value = std::fs::read_to_string(&file).unwrap().parse().unwrap();
        let services = catalog["services"].as_array().unwrap();
        let plans = services.iter().flat_map(|service| service["plans"].as_array().unwrap());
        let objects = with_catalog(&file);
        assert_eq!(ready(&objects)["status"], "True", "{}: {}", file.display(), ready(&objects));
        for entry in services.iter().chain(plans.clone()) {
            let spec = &objects.iter().find(|object| object["spec"]["externalID"] == entry["id"]).unwrap()["spec"];
            assert_eq!([&spec["externalName"], &spec["externalMetadata"]], [&entry["name"], &entry["metadata"]]);
        }
        assert_eq!(objects.len(), 1 + services.len() + plans.count());
    }
}
