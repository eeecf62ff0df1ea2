//! Audit logs whose policy leaves writes out, or which leave a write in doubt.

use kreplay::{Cluster, Key, Kind, Trace};
use serde_json::{Value, json};

use crate::samples::lines;
use crate::support::{json_lines, kreplay, unpack};
use crate::{assert_says, case, end_state, findings, objects, story, verify};

fn paths(name: &str) -> [String; 2] {
    ["jsonl", "baseline.json"].map(|ending| case(&format!("{name}.{ending}")))
}

fn on_baseline(name: &str) -> Trace {
    let [log, baseline] = paths(name);
    Trace::open(log).unwrap().baseline(Cluster::default(), baseline).unwrap()
}

/// The symptoms and warnings of a log that must give no finding.
#[track_caller]
fn assert_no_finding([log, baseline]: [String; 2]) -> (Vec<Value>, String) {
    let (verdict, warnings) = verify(&[&log, "--baseline", &baseline], "");
    assert_eq!(findings(&verdict), [""; 0], "{log}");
    (verdict["symptoms"].as_array().unwrap().iter().map(|symptom| symptom["type"].clone()).collect(), warnings)
}

#[test]
fn gke_without_status_writes_blames_nobody_and_names_the_setting() {
    let export = ["gke.json", "baseline.json"].map(|name| case(&format!("gke-without-status-writes/{name}")));
    // The first does show Endpoints without a ready address.
    for (files, expected) in [(paths("gke-no-status"), vec![json!("no-endpoints")]), (export, vec![])] {
        let (symptoms, warnings) = assert_no_finding(files);
        assert_eq!(symptoms, expected);
        assert_says(&warnings, "DATA_WRITE");
    }
}

#[test]
fn any_log_without_status_writes_blames_nobody() {
    let entries = json_lines(&unpack("recordings/node-outage/audit.jsonl.zst"));
    for resources in [&["pods", "nodes"][..], &["pods", "nodes", "deployments", "replicasets", "namespaces"]] {
        let is_dropped = |target: &Value| {
            target["subresource"] == "status" && resources.iter().any(|name| target["resource"] == *name)
        };
        let kept: Vec<Value> = entries.iter().filter(|entry| !is_dropped(&entry["objectRef"])).cloned().collect();
        let (verdict, warnings) = verify(&["-"], &lines(&kept));
        assert_eq!(findings(&verdict), [""; 0]);
        assert_says(&warnings, "log `pods/status`");
    }
}

#[test]
fn another_users_write_does_not_show_that_the_controllers_are_logged() {
    for name in ["eks-system-endpoints", "eks-system-endpoints-control"] {
        assert_no_finding(paths(name));
    }
    let [log, baseline] = paths("eks-system-endpoints");
    let by_controller = std::fs::read_to_string(log)
        .unwrap()
        .replace("monitoring:prometheus-operator", "kube-system:endpoint-controller");
    assert_says(findings(&verify(&["-", "--baseline", &baseline], &by_controller).0)[0], "kube-system/kube-dns");
}

#[test]
fn the_two_groups_of_events_are_one_store() {
    assert_no_finding(paths("events-two-groups"));
    let log = on_baseline("events-two-groups");
    assert!(story(&log).contains(&"deleted Event shop/p.1".into()));
    assert!(objects(&log).keys().all(|key| !key.starts_with("Event")));
}

#[test]
fn a_write_that_timed_out_may_have_been_stored() {
    assert_no_finding(paths("timed-out-write"));
    let log = on_baseline("timed-out-write");
    assert!(!end_state(&log).knows(&Key::new(Cluster::default(), Kind::SERVICE, "shop", "a")));
    assert!(story(&log).iter().all(|line| !line.starts_with("refused")));
}

#[test]
fn the_impersonated_user_is_the_writer() {
    let [log, baseline] = paths("impersonation");
    let timeline = kreplay(&["timeline", "--people", &log, "--baseline", &baseline], "").ok();
    assert_says(&timeline, "deployer@example.com (kubectl) via system:serviceaccount:kube-system:auth-proxy");
}

#[test]
fn a_delete_at_the_level_metadata_has_its_writer() {
    let log = case("who-deleted-it");
    assert_says(&kreplay(&["history", "deploy/cart", "-n", "shop", &log], "").ok(), "10:01:00.000  deleted by ops");
    assert_says(&kreplay(&["replay", &log, "--at", "61s", "--only", "none"], "").ok(), "no objects");
}
