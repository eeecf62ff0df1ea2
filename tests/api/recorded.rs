//! What another version of Kubernetes accepted stays valid, and what is wrong in a manifest is told.

use kreplay::{Patch, Reason, Registry, Replay, Simulation, Trace, Write};
use serde_json::json;

use crate::support::kreplay;

/// A Deployment with a field and a pull policy that the table of kinds does not have.
fn cluster_from_the_future() -> Simulation {
    let container = json!({"name": "app", "image": "app", "imagePullPolicy": "Lazily", "warmth": {"degrees": 3}});
    let template = json!({"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [container]}});
    let deployment = json!({
        "apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {"name": "web", "namespace": "default", "uid": "1", "creationTimestamp": "2026-01-01T00:00:00Z"},
        "spec": {"replicas": 1, "selector": {"matchLabels": {"app": "web"}}, "template": template},
    });
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("watch.jsonl");
    std::fs::write(&file, json!({"type": "ADDED", "object": deployment}).to_string()).unwrap();
    let (trace, none) = (Trace::open(&file).unwrap(), Registry::default());
    Simulation::fork(&Registry::built_in(), &Replay::new(&trace, &none).run().unwrap().engine).unwrap()
}

#[test]
fn a_recorded_template_makes_pods_with_all_of_its_fields() {
    let mut cluster = cluster_from_the_future();
    let key = cluster.find("deploy/web").unwrap()[0].key().clone();
    let mut patch = |body| cluster.write(&Write::patch(&key, Patch::Strategic(body))).unwrap();

    assert_eq!(patch(json!({"spec": {"replicas": 2}})).unwrap().warnings, [""; 0]);
    let containers = json!([{"name": "app", "imagePullPolicy": "Eagerly"}]);
    let refusal = patch(json!({"spec": {"template": {"spec": {"containers": containers}}}})).unwrap_err();
    assert_eq!(refusal.reason, Reason::Invalid);

    let pods = cluster.find("pods").unwrap();
    assert_eq!((cluster.find("rs").unwrap().len(), pods.len()), (1, 2));
    assert!(pods.iter().all(|pod| pod.tree()["spec"]["containers"][0]["warmth"]["degrees"] == 3));
}

#[test]
fn a_scenario_warns_of_an_unknown_field_and_passes() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("typo.yaml");
    let steps = "
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, date: {b: c}}
  - expect: {object: cm/a, cel: '!has(self.date)'}";
    std::fs::write(&file, format!("name: typo\nsteps:{steps}")).unwrap();
    let said = kreplay(&["test", file.to_str().unwrap()], "").ok();
    assert!(said.contains(r#"typo.yaml:3:5: warning: ConfigMap default/a: unknown field "date""#), "{said}");
}
