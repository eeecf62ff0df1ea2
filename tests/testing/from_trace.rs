//! Scenarios that start from a recording.

use std::path::Path;

use kreplay::{Kind, Origin, Registry, Replay, Simulation, Trace};

use crate::{assert_has, failure, passes, support};

#[test]
fn a_healthy_recording_is_left_as_it_is() {
    for name in ["rollout", "deletion", "stalled-controllers"] {
        let trace = Trace::open(Path::new("recordings").join(name).join("watch.jsonl.zst")).unwrap();
        let past = Replay::new(&trace, &Registry::default()).run().unwrap().engine;
        let cluster = Simulation::fork(&Registry::built_in(), &past).unwrap();

        // These add what every cluster has, and the recordings lack.
        let additions = ["bootstrap", "provisioner", "rbac", "service-account"].map(Origin::Derived);
        let derived = cluster.engine().observer().iter().filter(|event| event.origin != Origin::Recorded);
        let derived = derived.filter(|event| !additions.contains(&event.origin));
        let written = derived.filter_map(|event| event.fact.object()).filter(|object| object.kind() != Kind::LEASE);
        assert_eq!(written.map(|object| object.key().to_string()).collect::<Vec<_>>(), [""; 0], "{name}");
        assert!(past.store().objects().all(|object| cluster.engine().store().get(object.key()).is_some()));
    }
}

#[test]
fn a_recorded_rollout_can_take_another_course() {
    passes(
        "
from: {traces: [../../recordings/rollout/watch.jsonl.zst], at: '07:59:50'}
namespace: shop
steps:
  - expect: {object: deploy/cart, cel: \"self.spec.template.spec.containers[0].image.contains('broken')\"}
  - patch:
      object: deploy/cart
      strategic: {spec: {template: {spec: {containers: [{name: app, image: 'cart:mended'}]}}}}
  - wait: 20s
  - expect: {object: pods -l app=cart, matches: {spec: {containers: [{image: 'cart:mended'}]}}}
  - expect: {object: endpoints/cart, cel: 'size(self.subsets[0].addresses) == 4'}",
    );
}

#[test]
fn a_node_that_was_silent_stays_so_until_it_is_back() {
    passes(
        "
from: {traces: [../../recordings/node-outage/watch.jsonl.zst], at: '08:26:30'}
steps:
  - wait: 1m
  - expect: &ready {object: nodes, count: 2, cel: \"self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')\"}
  - world: {back: node/node-2}
  - expect: {<<: *ready, count: 3}",
    );
}

#[test]
fn pods_whose_owners_and_nodes_were_not_recorded_are_not_collected() {
    let events = support::json_lines(&support::unpack("recordings/rollout/watch.jsonl.zst"));
    let pods = events.iter().filter(|event| event["object"]["kind"] == "Pod");
    let text: String = pods.map(|event| event.to_string().replace("node-", "machine-") + "\n").collect();
    let past = Replay::new(&Trace::from_bytes("pods", text), &Registry::default()).run().unwrap().engine;
    let mut cluster = Simulation::fork(&Registry::built_in(), &past).unwrap();
    cluster.wait(std::time::Duration::from_secs(600)).unwrap();

    let recorded: Vec<_> = past.store().objects().collect();
    assert!(!recorded.is_empty());
    assert_eq!(cluster.find("pods -n shop").unwrap(), recorded);
}

#[test]
fn traces_name_their_clusters() {
    let trace = "../../recordings/stalled-controllers/watch.jsonl.zst";
    passes(&format!(
        "
from: {{traces: [east={trace}, west={trace}]}}
namespace: shop
steps:
  - cluster: west
  - delete: svc/cart
  - expect: {{object: endpoints/cart, absent: true}}
  - expect: {{object: endpoints/cart --cluster east, count: 1}}"
    ));
}

#[test]
fn a_wrong_start_is_explained() {
    let from = |rest: &str| {
        failure(&format!("steps: []\nfrom:\n  traces: [../../recordings/rollout/watch.jsonl.zst]\n{rest}"))
    };
    assert_has(&from("  at: 9h"), "lies outside the trace");
    assert_has(&from("  at: #12"), "needs quotes");
    assert_has(&from("clusters: [east]"), "has the clusters of its traces");
    assert_has(&failure("steps: []\nfrom: {traces: [none.jsonl]}"), "none.jsonl: no such file");
}
