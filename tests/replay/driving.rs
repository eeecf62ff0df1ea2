//! What our reconcilers make, held against what the real controllers left in `final.json`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use kreplay::{Registry, Scenario, Store};
use serde_json::Value;

use crate::essence::{routing, workloads};
use crate::support::{folders_in, json_lines, kreplay, recordings, unpack};
use crate::{event, lines_of, pod, replay, service, trace_of};

fn items(list: &str) -> Vec<Value> {
    serde_json::from_value(serde_json::from_str::<Value>(list).unwrap()["items"].take()).unwrap()
}

fn recorded_end(folder: &Path) -> Vec<Value> {
    items(&unpack(folder.join("final.json.zst")))
}

fn replayed(folder: &Path, flags: &[&str]) -> Vec<Value> {
    let trace = folder.join("watch.jsonl.zst");
    items(&kreplay(&[&["replay", trace.to_str().unwrap(), "-o", "json"], flags].concat(), "").ok())
}

fn trees(store: &Store) -> Vec<Value> {
    store.objects().map(kreplay::Object::tree).collect()
}

fn assert_replays_to_final(folders: Vec<PathBuf>) {
    let by_key = |objects: Vec<Value>| -> BTreeMap<String, Value> {
        let key = |object: &Value| {
            format!("{} {}/{}", object["kind"], object["metadata"]["namespace"], object["metadata"]["name"])
        };
        objects.into_iter().map(|object| (key(&object), object)).collect()
    };
    for folder in folders {
        let kinds = "ns,nodes,pods,svc,endpoints,rc,deploy,rs,endpointslices";
        assert_eq!(
            by_key(replayed(&folder, &["--kind", kinds])),
            by_key(recorded_end(&folder)),
            "{}",
            folder.display()
        );
    }
}

#[test]
fn every_recording_replays_to_its_final_state() {
    assert_replays_to_final(recordings());
}

#[test]
#[ignore = "needs ../shared"]
fn every_shared_recording_replays_to_its_final_state() {
    assert_replays_to_final(folders_in(Path::new("../shared/recordings")));
}

#[test]
fn endpoints_and_slices_are_rebuilt_when_they_are_taken_out() {
    for folder in recordings() {
        let mut events = json_lines(&unpack(folder.join("watch.jsonl.zst")));
        events.retain(|event| {
            let object = &event["object"];
            // Empty Endpoints of Kubernetes 1.29 have no fields, and so no manager.
            let by_controller = object["metadata"]["managedFields"][0]["manager"]
                .as_str()
                .is_none_or(|by| by == "kube-controller-manager");
            !(by_controller && (object["kind"] == "Endpoints" || object["kind"] == "EndpointSlice"))
        });
        let rebuilt = items(&kreplay(&["replay", "-", "-o", "json"], lines_of(&events)).ok());
        let expected = routing(&recorded_end(&folder));
        assert!(expected.len() > 4);
        let rebuilt = routing(&rebuilt);
        assert!(rebuilt == expected, "{}: {:#?}", folder.display(), &rebuilt ^ &expected);
    }
}

#[test]
fn driving_sets_the_recorded_endpoints_aside_and_marks_its_own() {
    let folder = Path::new("recordings/services");
    let driven =
        replayed(folder, &["--drive", "endpoints,endpoint-slices,slice-mirroring", "--kind", "ep,endpointslices"]);
    assert_eq!(routing(&driven), routing(&recorded_end(folder)));
    let unmarked = driven.iter().filter(|object| object["metadata"]["annotations"]["kreplay/derived-by"].is_null());
    assert_eq!(unmarked.map(|object| &object["metadata"]["name"]).collect::<Vec<_>>(), ["manual"]);
}

#[test]
fn recorded_endpoints_that_bear_no_mark_are_set_aside_too() {
    let folder = Path::new("recordings/churn-1.29");
    let driven = replayed(folder, &["--drive", "endpoints,endpoint-slices", "--kind", "ep,endpointslices"]);
    assert_eq!(routing(&driven), routing(&recorded_end(folder)));
    assert!(driven.iter().all(|object| object["metadata"]["annotations"]["kreplay/derived-by"].is_string()));
}

#[test]
fn driving_the_workloads_ends_with_the_recorded_pods_of_each_image() {
    let images = |objects: Vec<Value>| {
        let pods = objects.iter().filter(|object| object["kind"] == "Pod");
        let mut images: Vec<String> = pods.map(|pod| pod["spec"]["containers"][0]["image"].to_string()).collect();
        images.sort();
        images
    };
    let folder = Path::new("recordings/rollout");
    let driven = replayed(folder, &["--drive", "pods,services", "--kind", "pods"]);
    assert!(driven.iter().all(|pod| pod["metadata"]["annotations"]["kreplay/derived-by"] == "replica-set"));
    assert!(driven.iter().all(|pod| pod["status"]["phase"] == "Running"));
    assert_eq!(images(driven), images(recorded_end(folder)));
}

#[test]
fn workloads_rewritten_as_scenarios_reach_the_recorded_end() {
    for name in ["rollout", "deletion", "node-outage"] {
        let scenario = Scenario::open(format!("scenarios/recorded/{name}.yaml")).unwrap();
        let finished = scenario.run(&Registry::built_in()).unwrap();
        let simulated = workloads(&trees(finished.simulation.engine().store()));
        assert_eq!(simulated, workloads(&recorded_end(&Path::new("recordings").join(name))), "{name}");
    }
}

#[test]
fn endpoints_are_capped_at_a_thousand_addresses_and_slices_are_not() {
    let pods = (0..1050).map(|number| {
        let mut pod = pod(&format!("cart-{number}"), &format!("10.0.{}.{}", number / 200, number % 200 + 1));
        pod["status"]["conditions"][0]["status"] = if number < 60 { "False" } else { "True" }.into();
        pod
    });
    let events: Vec<Value> = pods.chain([service()]).map(|object| event(0, "ADDED", &object)).collect();
    let objects = trees(replay(&trace_of(&events)).engine.store());
    let length = |list: &Value| list.as_array().unwrap().len();

    let endpoints = objects.iter().find(|object| object["kind"] == "Endpoints").unwrap();
    let subset = &endpoints["subsets"][0];
    assert_eq!((length(&subset["addresses"]), length(&subset["notReadyAddresses"])), (990, 10));
    assert_eq!(endpoints["metadata"]["annotations"]["endpoints.kubernetes.io/over-capacity"], "truncated");

    let slices = objects.iter().filter(|object| object["kind"] == "EndpointSlice");
    let mut sizes: Vec<usize> = slices.map(|slice| length(&slice["endpoints"])).collect();
    sizes.sort_unstable();
    assert_eq!(sizes, [[50].as_slice(), &[100; 10]].concat());
}

#[test]
fn a_pod_wakes_only_the_services_that_select_it() {
    let services = (0..200).map(|number| {
        let mut other = service();
        other["metadata"]["name"] = format!("other-{number}").into();
        other["spec"]["selector"]["shard"] = number.to_string().into();
        other
    });
    let mut events: Vec<Value> =
        services.chain([service(), pod("a", "10.0.0.1")]).map(|object| event(0, "ADDED", &object)).collect();
    let reconciles = |events: &[Value]| replay(&trace_of(events)).engine.activity().next().unwrap().reconciles;
    let before = reconciles(&events);
    events.push(event(10, "MODIFIED", &pod("a", "10.0.0.2")));
    assert_eq!(reconciles(&events) - before, 1);
}
