//! `verify` on audit logs, held against `verify` on watch logs.

use std::path::Path;

use serde_json::Value;

use crate::samples::list;
use crate::support::{kreplay, recordings, unpack};
use crate::{Scratch, assert_says};

const MANAGED_AUDIT: &str = "recordings/stalled-managed/audit.jsonl.zst";
const MANAGED_WATCH: &str = "recordings/stalled-managed/watch.jsonl.zst";
const FREEZE: &str = "2026-12-25T08:18:00.286Z";

fn report(arguments: &[&str]) -> Value {
    let run = kreplay(&[&["verify", "-o", "json"], arguments].concat(), "");
    serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{}", run.stderr))
}

/// Each finding as `type reconciler Kind name`.
fn findings(arguments: &[&str]) -> Vec<String> {
    let line = |finding: &Value| {
        let parts = ["/type", "/reconciler", "/object/kind", "/object/name"];
        parts.map(|path| finding.pointer(path).and_then(Value::as_str).unwrap_or_default()).join(" ")
    };
    let mut lines: Vec<String> = report(arguments)["findings"].as_array().unwrap().iter().map(line).collect();
    lines.sort();
    lines
}

#[track_caller]
fn assert_finds_the_incident(findings: &[String]) {
    for (start, name) in [("stalled endpoints ", " cart"), ("stalled replica-set ", " web-")] {
        assert!(findings.iter().any(|line| line.starts_with(start) && line.contains(name)), "{findings:#?}");
    }
}

fn assert_logs_agree(folder: &Path) {
    let [audit, watch] = ["audit", "watch"].map(|name| folder.join(format!("{name}.jsonl.zst")).display().to_string());
    let mut watched = findings(&[&watch]);
    watched.retain(|line| !(folder.ends_with("stalled-managed") && line.contains("endpoint-slices")));
    assert_eq!(findings(&[&audit]), watched, "{}", folder.display());
}

#[test]
#[ignore = "slow"]
fn every_audit_log_agrees_with_its_watch_log() {
    recordings().iter().for_each(|folder| assert_logs_agree(folder));
}

#[test]
fn a_managed_clusters_log_shows_the_incident_and_says_what_it_lacks() {
    assert_finds_the_incident(&findings(&[MANAGED_AUDIT]));
    assert_says(&kreplay(&["verify", MANAGED_AUDIT], "").stdout, "the audit log has no bodies of endpointslices");
}

#[test]
fn a_log_that_begins_with_the_incident_needs_a_baseline() {
    let scratch = Scratch::new();
    let is_late = |line: &&str| line.split_once(r#""stageTimestamp":""#).unwrap().1 >= &FREEZE[..FREEZE.len() - 1];
    let log = scratch.file("audit.log", unpack(MANAGED_AUDIT).lines().filter(is_late).collect::<Vec<_>>().join("\n"));

    let alone = kreplay(&["verify", &log], "");
    assert_says(&alone.stderr, "begins in the middle of the cluster's life");
    assert_says(&alone.stderr, "--baseline");
    assert_says(&(alone.stdout + &alone.stderr), "the trace begins without a list of");

    let listing = kreplay(&["replay", MANAGED_WATCH, "--at", FREEZE, "--only", "none", "-o", "json"], "").ok();
    let listing: Value = serde_json::from_str(&listing).unwrap();
    let baseline = scratch.file("before.json", list(listing["items"].as_array().unwrap()).to_string());
    assert_finds_the_incident(&findings(&[&log, "--baseline", &baseline]));
}

#[test]
#[ignore = "slow"]
fn a_later_listing_raises_no_false_alarm() {
    let scratch = Scratch::new();
    for folder in recordings().iter().filter(|folder| !folder.to_string_lossy().contains("stalled")) {
        let log = unpack(folder.join("audit.jsonl.zst"));
        let half: Vec<&str> = log.lines().skip(log.lines().count() / 2).collect();
        let (log, listing) = (scratch.file("audit.log", half.join("\n")), folder.join("final.json.zst"));
        assert_eq!(findings(&[&log, "--baseline", listing.to_str().unwrap()]), [""; 0], "{}", folder.display());
    }
}

#[test]
fn a_redacted_trace_verifies_alike() {
    let scratch = Scratch::new();
    kreplay(&["convert", MANAGED_WATCH, "--redact", "--out", &scratch.path("safe.kre")], "").ok();
    let (whole, redacted) = (report(&[MANAGED_WATCH]), report(&[&scratch.path("safe.kre")]));
    assert_ne!(whole["findings"], serde_json::json!([]));
    assert_eq!(redacted, whole);
}
