//! The forms of `replay`, its filters and `--at`.

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{assert_snapshot, kreplay, recordings};
use crate::{event, lines_of, pod};

const ROLLOUT: &str = "recordings/rollout/watch.jsonl.zst";
const FORMS: [&str; 6] = ["summary", "table", "wide", "yaml", "json", "snapshot"];

fn rollout(flags: &[&str]) -> String {
    kreplay(&[&["replay", ROLLOUT], flags].concat(), "").ok()
}

#[test]
fn summaries() {
    for folder in recordings().iter().filter(|folder| !folder.to_string_lossy().contains("churn")) {
        let summary = kreplay(&["replay", folder.join("watch.jsonl.zst").to_str().unwrap()], "").ok();
        assert_snapshot("replay", &format!("summary-{}", folder.file_name().unwrap().display()), &summary);
    }
    assert_snapshot("replay", "summary-driven", &rollout(&["--drive", "pods,services"]));
}

#[test]
fn tables() {
    assert_snapshot("replay", "table-rollout", &rollout(&["-o", "table", "--at", "07:59:50"]));
    let kinds = "svc,ep,endpointslices,sts,ds,jobs";
    for name in ["services", "production"] {
        let trace = format!("recordings/{name}/watch.jsonl.zst");
        assert_snapshot(
            "replay",
            &format!("table-{name}"),
            &kreplay(&["replay", &trace, "-o", "table", "--kind", kinds], "").ok(),
        );
    }
}

#[test]
fn snapshots() {
    assert_snapshot(
        "replay",
        "snapshot-rollout",
        &rollout(&["-o", "snapshot", "-n", "shop", "--kind", "svc,ep,deploy"]),
    );
}

#[test]
fn two_runs_give_the_same_bytes() {
    for form in FORMS {
        let flags = ["--drive", "pods,services", "-o", form];
        assert!(rollout(&flags) == rollout(&flags), "{form}");
    }
}

#[test]
fn yaml_and_json_hold_the_same_list() {
    let mut awkward = pod("a", "10.0.0.1");
    let long = "word ".repeat(60);
    awkward["data"] = json!([
        "yes",
        "null",
        "1e3",
        "0644",
        "12:30",
        "",
        " x",
        "a: b",
        "#c",
        "\0\u{202e}\\0\u{2066}",
        "two\nlines\n",
        " a\n\nb",
        long,
        1.5,
        null,
        {},
        []
    ]);
    let print = |form| kreplay(&["replay", "-", "-o", form], lines_of(&[event(0, "ADDED", &awkward)])).ok();
    let list: Value = serde_json::from_str(&print("json")).unwrap();
    assert_eq!(
        list,
        json!({"apiVersion": "v1", "kind": "List", "items": [awkward], "metadata": {"resourceVersion": ""}})
    );
    assert_eq!(serde_saphyr::from_str::<Value>(&print("yaml")).unwrap(), list);
}

#[test]
fn every_spelling_of_a_moment_gives_the_same_state() {
    let events = [(0, "a"), (90, "b"), (91, "c")].map(|(second, name)| event(second, "ADDED", &pod(name, "10.0.0.1")));
    for moment in ["2026-01-01T01:01:30+01:00", "00:01:30", "00:01:30.5", "90s", "1m30s", "#2"] {
        let summary = kreplay(&["replay", "-", "--at", moment], lines_of(&events)).ok();
        assert!(summary.contains("At 00:01:30: 2 pods."), "{moment}: {summary}");
    }
    for moment in ["2025-12-31T23:00:00Z", "00:05", "1h", "#0", "#4"] {
        let error = kreplay(&["replay", "-", "--at", moment], lines_of(&events)).refused();
        assert!(
            error.contains("events #1 to #3, from 2026-01-01T00:00:00Z to 2026-01-01T00:01:31Z"),
            "{moment}: {error}"
        );
    }
}

#[test]
fn filters_narrow_the_objects() {
    let count = |flags: &[&str]| rollout(&[&["-o", "table"], flags].concat()).lines().count() - 1;
    assert_eq!(count(&["--kind", "Service"]), 4);
    assert_eq!(count(&["--kind", "svc", "-n", "shop"]), 3);
    assert_eq!(count(&["--kind", "po", "-l", "app=web"]), 3);
    assert_eq!(count(&["--kind", "pods", "-l", "app notin (web, db),pod-template-hash,!canary"]), 4);
}

#[test]
fn a_misspelling_gets_the_nearest_name() {
    let complaint = |flags: &[&str]| kreplay(&[&["replay", ROLLOUT], flags].concat(), "").stderr;
    assert!(complaint(&["--kind", "podz"]).contains("did you mean `pods`?"));
    assert!(complaint(&["--drive", "endpoint"]).contains("did you mean `endpoints`?"));
    assert!(complaint(&["-n", "shpo"]).contains("did you mean `shop`?"));
}

#[test]
fn text_from_a_trace_cannot_steer_the_terminal() {
    let hostile = "x\u{1b}[2J\u{9b}31m\u{202e}\u{7f}\ry";
    let mut pod = pod(hostile, "10.0.0.1");
    pod["status"] = json!({"conditions": [{"type": "PodScheduled", "status": "False", "message": format!("{hostile}\n{hostile}")}]});
    for form in FORMS {
        let text = kreplay(&["replay", "-", "-o", form], lines_of(&[event(0, "ADDED", &pod)])).ok();
        assert!(
            text.contains("[2J") && !text.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\u{7f}', '\r']),
            "{form}: {text:?}"
        );
    }
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kreplay"));
    command.args(["replay", "recordings/services/watch.jsonl.zst", "--only", "none", "-o", "json"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}
