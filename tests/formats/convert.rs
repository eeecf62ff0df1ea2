//! `kreplay convert`.

use std::fs;

use serde_json::json;

use crate::samples::*;
use crate::support::{json_lines, kreplay, recordings, unpack};
use crate::{Scratch, assert_says, story, trace};

const INCIDENT: &str = "recordings/stalled-controllers/watch.jsonl.zst";

fn convert(arguments: &[&str], stdin: impl Into<Vec<u8>>) -> String {
    kreplay(&[&["convert", "--out", "-"], arguments].concat(), stdin).ok()
}

fn assert_round_trip(source: &str) {
    let scratch = Scratch::new();
    let (native, original) = (scratch.path("log.kre"), unpack(source));
    kreplay(&["convert", source, "--out", &native], "").ok();
    let (size, bound) = (fs::metadata(&native).unwrap().len(), zstd::encode_all(original.as_bytes(), 3).unwrap().len());
    assert!(size <= 2 * bound as u64, "{source}: {size} bytes, and {bound} under zstd");

    let essence = |text: &str| {
        let time = |event: &serde_json::Value| event["time"].as_str().unwrap().parse::<kreplay::Time>().unwrap();
        json_lines(text).into_iter().map(|event| (time(&event), with(event, json!({"time": null})))).collect::<Vec<_>>()
    };
    assert!(essence(&convert(&[&native], "")) == essence(&original), "{source}");
}

#[test]
fn a_native_log_is_small_and_loses_nothing() {
    assert_round_trip(INCIDENT);
}

#[test]
#[ignore = "slow"]
fn every_recording_makes_the_round_trip() {
    recordings().iter().for_each(|folder| assert_round_trip(folder.join("watch.jsonl.zst").to_str().unwrap()));
}

#[test]
fn every_output_replays_as_its_source_does() {
    let scratch = Scratch::new();
    let summary = |path: &str| {
        kreplay(&["replay", path, "--only", "endpoints,endpoint-slices"], "")
            .ok()
            .split_once("UTC")
            .unwrap()
            .1
            .to_owned()
    };
    let cases = [
        ("stalled-managed/audit.jsonl.zst", "a.kre"),
        ("stalled-managed/audit.jsonl.zst", "b.jsonl.gz"),
        ("rollout/final.json.zst", "c.jsonl.zst"),
    ];
    for (source, name) in cases {
        let source = format!("recordings/{source}");
        kreplay(&["convert", &source, "--out", &scratch.path(name)], "").ok();
        assert_eq!(summary(&scratch.path(name)), summary(&source), "{name}");
    }
}

#[test]
fn a_cut_begins_with_the_state_at_its_start() {
    let elsewhere = with(pod("x", 1), json!({"metadata": {"namespace": "other"}}));
    let service = with(pod("s", 1), json!({"kind": "Service"}));
    let mut log = [pod("a", 1), pod("b", 1), elsewhere, service].map(|object| watch_event(5, "ADDED", object)).to_vec();
    log.extend([
        watch_event(10, "DELETED", pod("a", 2)),
        watch_event(30, "MODIFIED", pod("b", 3)),
        watch_event(50, "DELETED", pod("b", 4)),
    ]);

    let cut = convert(&["-", "--from", "10:00:20", "--to", "10:00:40", "-n", "shop", "--kind", "po"], lines(&log));
    assert_eq!(
        story(&trace(cut.clone())),
        ["added Pod shop/b", "listed pods in namespace shop", "modified Pod shop/b", "bookmark"]
    );
    assert_says(&kreplay(&["replay", "-"], cut).ok(), "10:00:20 to 10:00:40");

    let by_number = convert(&["-", "--from", "#6", "--to", "#6", "--kind", "svc"], lines(&log));
    assert_eq!(story(&trace(by_number)), ["added Service shop/s", "listed services"]);
}

#[test]
fn a_log_that_covers_nothing_still_covers_nothing_as_json_lines() {
    let copy = convert(&["-"], lines(&audit_entries()));
    assert_says(&kreplay(&["replay", "-", "--only", "pod-gc"], copy).ok(), "the trace begins without a list of pods");
}

#[test]
fn redaction_leaves_no_secret_and_keeps_differences() {
    let applied = json!({"annotations": {"kubectl.kubernetes.io/last-applied-configuration": "hunter2"}});
    let holder = |kind: &str| {
        with(
            pod("a", 1),
            json!({"kind": kind, "data": {"k": "hunter2"}, "binaryData": {"k": "hunter2"}, "metadata": applied}),
        )
    };
    let env = json!([{"name": "A", "value": "hunter2"}, {"name": "B", "value": "hunter3"}, {"name": "C", "value": "hunter2"}]);
    let job =
        with(pod("a", 1), json!({"kind": "Widget", "spec": {"template": {"spec": {"containers": [{"env": env}]}}}}));
    let invalid =
        with(entry(2, "update", "pods/a"), json!({"responseStatus": {"code": 422, "message": "hunter2 is invalid"}}));
    let log = [
        answered(1, "create", "secrets", holder("Secret")),
        answered(1, "create", "configmaps", holder("ConfigMap")),
        answered(1, "create", "widgets", job),
        invalid,
    ];

    assert_says(&convert(&["-"], lines(&log)), "hunter2");
    let redacted = convert(&["-", "--redact"], lines(&log));
    assert!(!redacted.contains("hunter"), "{redacted}");
    assert_says(
        &redacted,
        r#"[{"name":"A","value":"redacted-1"},{"name":"B","value":"redacted-2"},{"name":"C","value":"redacted-1"}]"#,
    );
}

#[test]
fn a_conversion_that_fails_leaves_the_old_file() {
    let scratch = Scratch::new();
    let (out, log) = (scratch.file("out/old.jsonl", "old"), lines(&[watch_event(0, "ADDED", pod("a", 1))]));
    let failures = [
        (vec!["--from", "1h"], "lies outside the trace"),
        (vec!["--to", "2020-01-01T00:00:00Z"], "before the trace's start"),
        (vec!["--kind", "podz"], "did you mean `pods`?"),
    ];
    for (arguments, message) in failures {
        assert_says(
            &kreplay(&[&["convert", "-", "--out", &out], &arguments[..]].concat(), log.clone()).refused(),
            message,
        );
    }
    assert_eq!(
        (fs::read_to_string(&out).unwrap(), fs::read_dir(scratch.path("out")).unwrap().count()),
        ("old".into(), 1)
    );
    assert_says(&kreplay(&["convert", "-", "--out", &scratch.path("a.yaml")], log).refused(), ".jsonl.gz or .kre");
}
