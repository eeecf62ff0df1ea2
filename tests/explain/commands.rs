//! `timeline`, `history`, `why`, `diff` and `report`.

use serde_json::{Value, json};

use crate::support::report::unpacked_report;
use crate::support::samples::{event, lines_of, pod, service};
use crate::support::{assert_snapshot, kreplay};
use crate::trace;

/// Each command on its recording, and what it prints.
fn transcript(commands: &[(&str, &str)]) -> String {
    let run = |(recording, command): &(&str, &str)| {
        let trace = trace(recording);
        let arguments: Vec<&str> = command.split(' ').chain([trace.as_str()]).collect();
        format!("$ {command} {recording}\n{}\n", kreplay(&arguments, "").ok())
    };
    commands.iter().map(run).collect()
}

#[test]
fn why() {
    let commands = [
        ("rollout", "why svc/cart -n shop --at 07:59:50"),
        ("rollout", "why rs/cart-669f5d579c"),
        ("rollout", "why pod/cart-669f5d579c-4b8n5"),
        ("rollout", "why deploy/cart"),
        ("production", "why svc/typo"),
        ("production", "why deploy/gpu"),
        ("production", "why sts/db -o json"),
        ("production", "why ns/old"),
        ("production", "why deploy/cart"),
        ("node-outage", "why ep/web --at 08:26:20"),
        ("deletion", "why svc/foreground"),
    ];
    assert_snapshot("explain", "why", &transcript(&commands));
}

#[test]
fn timeline() {
    let commands = [
        ("rollout", "timeline --people"),
        ("deletion", "timeline --people --from 08:02:34"),
        ("stalled-controllers", "timeline --people --from 08:00:34 -o json"),
        ("node-outage", "timeline --from 08:26 --to 08:26:29"),
        ("production", "timeline -n shop --kind svc,sts,rs --from 08:16:33 --to 08:16:38"),
    ];
    assert_snapshot("explain", "timeline", &transcript(&commands));
}

#[test]
fn history() {
    let commands = [
        ("services", "history pod/old"),
        ("node-outage", "history node/node-2"),
        ("node-outage", "history lease/node-2"),
        ("rollout", "history lease/node-2 --heartbeats"),
        ("services", "history svc/nobody -o json"),
    ];
    assert_snapshot("explain", "history", &transcript(&commands));
}

#[test]
fn diff() {
    let commands = [
        ("rollout", "diff --from 07:59:44 --to 07:59:50 --kind deploy,pods,rs,leases"),
        ("services", "diff --from 08:02:03 --kind svc -o json"),
    ];
    assert_snapshot("explain", "diff", &transcript(&commands));
}

#[test]
fn a_wrong_object_or_time_gets_what_there_is() {
    let complaint = |arguments: &[&str]| kreplay(&[arguments, &[trace("rollout").as_str()]].concat(), "").refused();
    assert!(complaint(&["why", "svc/crat"]).contains("the nearest are shop/cart, "));
    assert!(complaint(&["history", "pod/web"]).contains("the nearest are shop/web-764dd5f675-"));
    assert!(complaint(&["history", "svc/cart", "-n", "default"]).contains("the nearest are shop/cart, "));
    assert!(complaint(&["timeline", "--from", "09:00"]).contains("from 2026-12-25T07:59:35"));
    assert!(complaint(&["diff", "--from", "20s", "--to", "10s"]).contains("which is after --to"));
    assert!(complaint(&["report", "--out", "watch.jsonl"]).contains("ends in .html"));
}

/// What every command makes of `events`, which tell of the object `subject`.
fn every_output(events: &[Value], subject: &str) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let report = folder.path().join("report.html");
    let commands: [&[&str]; 9] = [
        &["verify"],
        &["verify", "-o", "json"],
        &["verify", "-o", "junit"],
        &["timeline"],
        &["timeline", "-o", "json"],
        &["history", subject],
        &["why", subject],
        &["diff", "--from", "#1"],
        &["report", "--out", report.to_str().unwrap()],
    ];
    let mut outputs: Vec<String> =
        commands.iter().map(|command| kreplay(&[command, &["-"][..]].concat(), lines_of(events)).ok()).collect();
    *outputs.last_mut().unwrap() = unpacked_report(&report);
    outputs
}

#[test]
fn markup_and_escapes_stay_text_everywhere() {
    let hostile = "<script>]]>\u{1b}[2J\u{9b}\u{202e}";
    let mut unwell = pod(hostile, "10.0.0.1");
    unwell["metadata"]["annotations"] = json!({hostile: hostile});
    unwell["status"]["conditions"][0]["status"] = "False".into();
    let events =
        [event(0, "ADDED", &pod(hostile, "10.0.0.1")), event(1, "MODIFIED", &unwell), event(60, "ADDED", &service())];
    let outputs = every_output(&events, &format!("pod/{hostile}"));
    for output in &outputs {
        // What is packed into the report comes after its markup, and reaches neither a terminal nor a parser.
        let output = output.split("</html>").next().unwrap();
        assert!(output.contains("[2J") && !output.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{output:?}");
    }
    assert!(!outputs[2].contains("<script>") && !outputs[8].split("</html>").next().unwrap().contains("<script>"));
}

#[test]
fn a_secrets_data_is_never_shown() {
    let secret = |password| json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "data": {"password": password}});
    let outputs = every_output(
        &[event(0, "ADDED", &secret("aHVudGVyMg==")), event(1, "MODIFIED", &secret("aHVudGVyMw=="))],
        "secret/db",
    );
    assert!(outputs[5].contains("data.password: <hidden") && outputs[8].contains(r#"password\":\"<hidden"#));
    assert!(outputs.iter().all(|output| !output.contains("aHVudGVy")));
}

#[test]
fn why_says_what_controllers_owe_whether_or_not_it_is_given_the_namespace() {
    let why = ["why", "endpoints/cart", "recordings/stalled-controllers/watch.jsonl.zst", "--at", "08:01"];
    let everywhere = kreplay(&why, "").ok();
    assert!(everywhere.contains("the endpoints controller has been due to update"), "{everywhere}");
    assert_eq!(kreplay(&[&why[..], &["-n", "shop"]].concat(), "").ok(), everywhere);
}

#[test]
fn a_misspelt_namespace_is_no_all_clear() {
    let error = kreplay(&["verify", &trace("stalled-controllers"), "-n", "shpo"], "").refused();
    assert!(error.contains("did you mean `shop`?"), "{error}");
}

#[test]
fn why_leads_from_a_service_to_the_deleted_pod_that_it_still_lists() {
    let told = kreplay(&["why", "svc/web", &trace("stalled-controllers"), "--at", "2026-12-25 08:01:00"], "").ok();
    assert!(told.contains("still list Pod shop/web-764dd5f675-8xdlm, which is gone"), "{told}");
}

#[test]
fn a_secret_whose_data_was_not_recorded_has_changed_all_the_same() {
    let version = |second: u32, r#type: &str| {
        let metadata = json!({"name": "a", "namespace": "shop", "resourceVersion": (second + 1).to_string()});
        event(second, r#type, &json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata}))
    };
    let told = kreplay(&["history", "secret/a", "-"], lines_of(&[version(0, "ADDED"), version(9, "MODIFIED")])).ok();
    assert!(told.contains("changed") && !told.contains("heartbeat"), "{told}");
}
