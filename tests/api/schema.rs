//! The table of kinds in `schema/kubernetes`, and what follows from it.

use std::fs::read_to_string;
use std::path::Path;

use kreplay::{Cluster, Key, Kind, Patch, Reason, Registry, Scenario, Write};
use serde_json::json;

use crate::simulated_server;
use crate::support::cluster::RealCluster;

#[test]
#[ignore = "needs the real control plane"]
fn the_table_is_what_the_real_server_publishes() {
    let cluster = RealCluster::start();
    assert_derived(&cluster, "cluster/bootstrap.py", &["bootstrap.json"]);
    assert_derived(&cluster, "cluster/schema.py", &["resources.json", "types.json", "protobuf.json"]);
}

fn assert_derived(cluster: &RealCluster, script: &str, files: &[&str]) {
    let derived = cluster.run(&["python3", "-B", script, cluster.folder().to_str().unwrap()]);
    assert!(derived.status.success(), "{}", String::from_utf8_lossy(&derived.stderr));
    for file in files {
        let [ours, real] =
            [Path::new("schema/kubernetes"), cluster.folder()].map(|folder| read_to_string(folder.join(file)).unwrap());
        let difference = diffy::create_patch(&ours, &real).to_string();
        assert!(ours == real, "run {script} to update {file}:\n{difference}");
    }
}

#[test]
#[ignore = "needs the real control plane"]
fn sweep_the_rules_are_what_the_real_server_enforces() {
    let cluster = RealCluster::start();
    for file in ["resources.json", "types.json"] {
        std::fs::copy(Path::new("schema/kubernetes").join(file), cluster.folder().join(file)).unwrap();
    }
    assert_derived(&cluster, "cluster/rules.py", &["rules.json"]);
}

#[test]
fn a_manifest_of_a_cluster_wide_kind_is_put_in_no_namespace() {
    let text = "
name: scopes
steps:
  - apply: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent}, value: 1000}
  - apply: {apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: disks}}
  - expect: {object: pc/urgent, cel: '!has(self.metadata.namespace)'}
  - expect: {object: csidrivers/disks, cel: '!has(self.metadata.namespace)'}
";
    Scenario::parse("scopes.yaml", text).unwrap().run(&Registry::built_in()).unwrap();
}

#[test]
fn a_gateway_is_a_custom_resource_even_without_its_definition() {
    let mut server = simulated_server();
    let key = Key::new(Cluster::default(), Kind::new("gateway.networking.k8s.io", "Gateway"), "default", "door");
    server.write_as("test", &Write::create(&key, json!({"apiVersion": "gateway.networking.k8s.io/v1"}))).unwrap();
    let patch = Write::patch(&key, Patch::Strategic(json!({"spec": {}})));
    assert_eq!(server.write_as("test", &patch).unwrap_err().reason, Reason::UnsupportedMediaType);
}
