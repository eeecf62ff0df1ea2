//! Other people's files, which are kept beside the repository.

use kreplay::{Cluster, Trace};

use crate::support::kreplay;
use crate::{assert_says, objects};

fn path(name: &str) -> String {
    format!("../shared/public/{name}")
}

#[test]
#[ignore = "needs ../shared"]
fn every_shared_sample_gives_what_its_source_says() {
    let states = [
        ("audit/json-patch.yaml", "1 configmap"),
        ("audit/custom-resource-eventlist.yaml", "1 addon"),
        ("audit/deletecollection-eventlist.json", "no objects"),
        ("audit/lease-update.yaml", "1 lease"),
        ("gke/pod-1.yaml", "1 pod"),
        ("gke/pod-2.yaml", "no objects"),
        ("gke/pod-3.yaml", "no objects"),
        ("aks/unwrapped-update.json", "1 controllerrevision"),
        ("simkube/bare-pods.sktrace", "4 pods"),
        ("simkube/cronjob.sktrace", "no objects"),
        ("simkube/dsb-scaling.sktrace", "27 deployments"),
        ("watch/pod-2015.json", "no objects"),
        ("watch/podlist-2015.json", "1 pod"),
        ("watch/rollout-objects.yaml", "1 deployment, 19 events, 4 pods, 2 replicasets"),
        ("dump/pending-pod", "14 events, 1 pod"),
        ("dump/services.json", "3 services"),
    ];
    for (name, state) in states {
        assert_says(&kreplay(&["replay", &path(name), "--only", "none"], "").ok(), &format!(": {state}.\n"));
    }
    assert_says(&kreplay(&["replay", &path("watch/pod-2015.json"), "--at", "#2"], "").ok(), ": 1 pod.\n");

    for (name, version) in [
        ("audit/json-patch.yaml", "13772844"),
        ("audit/lease-update.yaml", "5812"),
        ("aks/unwrapped-update.json", "296206"),
    ] {
        let (_, object) = objects(&Trace::open(path(name)).unwrap()).pop_first().unwrap();
        assert_eq!(object["metadata"]["resourceVersion"], version);
    }
    for name in ["audit/reads-only.log", "aks/event-hub-batch.json", "aks/one-record.json"] {
        assert_says(&kreplay(&["replay", &path(name)], "").refused(), "`RequestResponse`");
    }
    assert_says(
        &kreplay(&["replay", &path("gke/cluster-creation.yaml")], "").refused(),
        "no audit entry of a Kubernetes",
    );
}

#[test]
#[ignore = "needs ../shared"]
fn every_shared_gke_patch_applies_across_files() {
    let add = |trace: Trace, number| trace.and(Cluster::default(), path(&format!("gke/pod-{number}.yaml"))).unwrap();
    let (_, pod) = objects(&(1..=3).fold(Trace::default(), add)).pop_first().unwrap();
    let find = |list: &str, key: &str, value: &str| {
        pod["status"][list].as_array().unwrap().iter().find(|item| item[key] == value).unwrap()
    };
    assert!(pod.get("@type").is_none());
    assert_eq!(find("conditions", "type", "Ready")["status"], "False");
    assert_eq!(find("containerStatuses", "name", "nginx")["ready"], true);
    assert_eq!(find("containerStatuses", "name", "late-startup")["ready"], false);
}
