//! No command that explains a trace shows a Secret's contents, and `--redact` hides the other places where secrets lie.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::assert_says;
use crate::support::report::unpacked_report;
use crate::support::samples::{event, lines_of, pod};
use crate::support::{kreplay, unpack};

/// An audit log in which every made-up secret is a word `CANARY_<place>`.
fn audit_log() -> String {
    unpack("tests/guards/cases/secrets.jsonl.zst")
}

/// The places of the canaries in `text`.
fn canaries(text: &str) -> BTreeSet<&str> {
    text.split("CANARY_").skip(1).filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric()).next()).collect()
}

fn output(arguments: &[&str], trace: &str) -> String {
    let run = kreplay(&[arguments, &["-"]].concat(), trace);
    assert!(run.status < 2, "{arguments:?}: {}", run.stderr);
    run.stdout + &run.stderr
}

fn report(flags: &[&str], trace: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("report.html");
    output(&[&["report", "--out", page.to_str().unwrap()], flags].concat(), trace) + &unpacked_report(&page)
}

/// All that the explaining commands say of `trace` and of the `subjects` in it.
fn explanations(trace: &str, subjects: &[&str]) -> String {
    let mut commands = vec![vec!["verify"], vec!["timeline"], vec!["diff", "--from", "#1"]];
    commands.extend(subjects.iter().flat_map(|subject| [vec!["history", subject], vec!["why", subject]]));
    let in_both_forms =
        |command: &Vec<&str>| ["text", "json"].map(|form| output(&[command, &["-o", form][..]].concat(), trace));
    let others = [output(&["verify", "-o", "junit"], trace), output(&["replay"], trace), report(&[], trace)];
    commands.iter().flat_map(in_both_forms).chain(others).collect()
}

fn secret(version: u32, data: Value) -> Value {
    let metadata = json!({"name": "db", "namespace": "shop", "uid": "u", "resourceVersion": version.to_string()});
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data})
}

/// A trace in which one write to `name` is refused for each of `messages`.
fn refusals(kind: &str, code: u16, messages: &[&str]) -> String {
    let object = json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "db", "namespace": "shop"}});
    let refused = |message| {
        let mut refusal = event(1, "BOOKMARK", &object);
        refusal["refused"] = json!({"verb": "patch", "code": code, "message": message});
        refusal
    };
    lines_of(&messages.iter().map(refused).collect::<Vec<_>>())
}

#[test]
fn nothing_from_a_secret_or_a_token_is_explained() {
    let shown = explanations(&audit_log(), &["secret/s", "secret/gone", "deploy/d", "cm/c"]);
    let from_elsewhere = ["env", "initenv", "probeheader", "configmap", "binary", "deploylastapplied"];
    let leaked: Vec<_> = canaries(&shown)
        .into_iter()
        .filter(|place| !from_elsewhere.iter().any(|start| place.starts_with(start)))
        .collect();
    assert_eq!(leaked, [""; 0]);
    assert!(canaries(&shown).contains("env2"), "a changed variable is a cause, and is shown");
}

#[test]
fn redact_leaves_no_canary() {
    let log = audit_log();
    let converted = output(&["convert", "--redact", "--out", "-"], &log);
    assert_eq!(canaries(&converted), BTreeSet::new());
    assert_eq!(canaries(&report(&["--redact"], &log)), BTreeSet::new());
    assert_says(&converted, r#""data":{"p":"<hidden 2>"}"#);
}

#[test]
fn replay_and_plain_convert_hand_objects_on() {
    for arguments in [&["convert", "--out", "-"][..], &["replay", "-o", "yaml", "--at", "10:00:30"]] {
        let whole = output(arguments, &audit_log());
        assert!(canaries(&whole).is_superset(&["data2", "kapp2", "openshifttoken"].into()), "{arguments:?}");
    }
}

#[test]
fn a_changed_value_shows_as_a_change_of_its_key_and_no_more() {
    let story = |[first, second]: [&str; 2]| {
        let versions = [first, second, first].into_iter().zip(1..);
        let version =
            |(password, n)| event(n, "MODIFIED", &secret(n, json!({"password": password, "user": "YWRtaW4="})));
        lines_of(&versions.map(version).collect::<Vec<_>>())
    };
    let history = output(&["history", "secret/db"], &story(["b25l", "dHdv"]));
    assert_says(&history, "data.password: <hidden 1> -> <hidden 2>");
    assert_says(&history, "data.password: <hidden 2> -> <hidden 1>");
    assert!(!history.contains("data.user: <hidden 1> ->"), "{history}");
    // Neither the values nor their likeness to the user's name leave a mark.
    assert_eq!(output(&["history", "secret/db"], &story(["bG9uZ2Vy", "YWRtaW4="])), history);

    let difference = output(&["diff", "--from", "#2"], &story(["b25l", "dHdv"]));
    assert_says(&difference, "data.password: <hidden 2> -> <hidden 1>");
}

#[test]
fn a_refusal_keeps_only_the_words_that_are_known_to_quote_nothing() {
    let whole = [
        r#"secrets "db" is forbidden: User "ci" cannot patch resource "secrets" in API group "" in the namespace "shop""#,
        r#"secrets is forbidden: User "ci" cannot create resource "secrets" in API group "" in the namespace "shop""#,
        r#"secrets "db" is forbidden: exceeded quota: few, requested: secrets=1, used: secrets=2, limited: secrets=2"#,
    ];
    let begun = [
        r#"admission webhook "strong.example.com" denied the request"#,
        r#"secrets "db" is forbidden: ValidatingAdmissionPolicy 'strong' with binding 'all' denied request"#,
        r#"Internal error occurred: failed calling webhook "strong.example.com""#,
    ];
    let quoting = begun.map(|start| format!("{start}: CANARY_refusal not found"));
    let messages: Vec<&str> =
        whole.into_iter().chain(quoting.iter().map(String::as_str)).chain(["CANARY_bare"]).collect();

    let converted = output(&["convert", "--redact", "--out", "-"], &refusals("Secret", 403, &messages));
    assert_eq!(canaries(&converted), BTreeSet::new());
    for kept in whole.map(String::from).into_iter().chain(begun.map(|start| format!("{start}: redacted"))) {
        assert_says(&converted, &json!(kept).to_string());
    }
}

#[test]
fn a_secret_is_hidden_where_other_objects_quote_it() {
    let object = |kind: &str, name: &str, rest: Value| {
        let mut object = json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": "shop"}});
        json_patch::merge(&mut object, &rest);
        object
    };
    let warning = |name: &str, kind: &str, message: &str| {
        let about = json!({"kind": kind, "namespace": "shop", "name": "a"});
        object(
            "Event",
            name,
            json!({"type": "Warning", "reason": "Failed", "involvedObject": about, "message": message}),
        )
    };
    let invalid = r#"apply failed: Secret "db" is invalid: data[p]: Invalid value: "CANARY_invalid""#;
    let missing = "couldn't find key data in Secret shop/db";
    let bundle = json!({
        "metadata": {"annotations": {"source": "kind: Secret\nstringData:\n  p: CANARY_yaml"}},
        "spec": {"manifests": [secret(1, json!({"p": "CANARY_embedded"}))], "ref": {"kind": "Secret", "key": "kept"}},
        "status": {"conditions": [{"type": "Ready", "status": "False", "message": invalid}]},
    });
    let objects = [
        pod("a", "10.0.0.1"),
        object("Bundle", "b", json!({})),
        object("Bundle", "b", bundle),
        warning("e1", "Secret", "CANARY_event is too short"),
        warning("e2", "Pod", invalid),
        warning("e3", "Pod", missing),
    ];
    let events: Vec<Value> = objects.iter().zip(0..).map(|(object, n)| event(n * 30, "MODIFIED", object)).collect();
    let trace = lines_of(&events);

    let shown = explanations(&trace, &["pod/a", "bundle/b", "event/e1", "event/e2"]);
    assert_eq!(canaries(&shown), BTreeSet::new());
    assert_says(&shown, missing);
    assert_says(&shown, "spec.ref.key: (none) -> kept");
    assert_eq!(canaries(&explanations(&refusals("Bundle", 403, &[invalid]), &[])), BTreeSet::new());
}
