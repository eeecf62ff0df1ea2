//! A watch and an audit log of the same time.

use kreplay::{Event, Trace};
use serde_json::{Value, json};

use crate::samples::*;
use crate::support::kreplay;
use crate::{Scratch, assert_says, events, findings, objects, verify};

fn by(user: &str, entry: Value) -> Value {
    with(entry, json!({"user": {"username": user}}))
}

fn folder(watch: &[Value], audit: &[Value]) -> Scratch {
    let scratch = Scratch::new();
    scratch.file("watch.jsonl", lines(watch));
    scratch.file("audit.log", lines(audit));
    scratch
}

fn writers(scratch: &Scratch) -> Vec<String> {
    let events = events(&Trace::open(scratch.path("")).unwrap());
    let writer = |event: &Event| event.writer.as_deref().unwrap_or("nobody").to_owned();
    events.iter().filter(|event| event.fact.object().is_some()).map(writer).collect()
}

fn labelled(version: u32) -> Value {
    with(pod("a", version), json!({"metadata": {"labels": {"version": version.to_string()}}}))
}

#[test]
fn each_version_gets_the_writer_that_made_it() {
    let bound = with(labelled(2), json!({"metadata": {"resourceVersion": "3"}, "spec": {"nodeName": "n1"}}));
    let running = with(bound.clone(), json!({"metadata": {"resourceVersion": "4"}, "status": {"phase": "Running"}}));
    let watch = [
        watch_event(0, "ADDED", pod("a", 1)),
        watch_event(10, "MODIFIED", labelled(2)),
        watch_event(20, "MODIFIED", bound),
        watch_event(20, "MODIFIED", running.clone()),
        watch_event(30, "DELETED", running),
    ];
    let audit = [
        by("changes-nothing", answered(1, "patch", "pods/a", pod("a", 1))),
        by("editor", answered(10, "patch", "pods/a", labelled(2))),
        by("repeats-it", answered(11, "patch", "pods/a", labelled(2))),
        by("kubelet", entry(20, "patch", "pods/a/status")),
        by("scheduler", entry(21, "create", "pods/a/binding")),
        by("ops", entry(30, "delete", "pods/a")),
    ];
    assert_eq!(writers(&folder(&watch, &audit)), ["nobody", "editor", "scheduler", "kubelet", "ops"]);
}

#[test]
fn a_log_without_bodies_names_a_writer_unless_there_could_be_two() {
    let watch = [(0, "ADDED"), (10, "MODIFIED"), (20, "MODIFIED")]
        .map(|(at, r#type)| watch_event(at, r#type, labelled(at + 1)));
    let audit = [("ada", 10), ("bo", 19), ("cy", 20)].map(|(user, at)| by(user, entry(at, "patch", "pods/a")));
    assert_eq!(writers(&folder(&watch, &audit)), ["nobody", "ada", "nobody"]);
}

#[test]
fn the_log_corrects_the_watchs_clock_and_gives_times_to_one_that_has_none() {
    let audit = [answered(10, "patch", "pods/a", labelled(2))];
    let late = [watch_event(600, "ADDED", pod("a", 1)), watch_event(610, "MODIFIED", labelled(2))];
    let untimed = late.clone().map(|event| with(event, json!({"time": null})));
    for watch in [late, untimed] {
        let history = kreplay(&["history", "pod/a", "-n", "shop", &folder(&watch, &audit).path("")], "").ok();
        assert_says(&history, "\n10:00:10.000  changed by ada");
    }
}

#[test]
fn the_log_goes_on_where_the_watch_ends() {
    let watch = [watch_event(2, "ADDED", pod("a", 1)), watch_event(3, "MODIFIED", labelled(5))];
    let audit = [
        answered(1, "create", "pods", pod("a", 1)),
        requested(60, "patch", "pods/a/status", json!({"status": {"phase": "Failed"}})),
    ];
    let scratch = folder(&watch, &audit);
    let both = Trace::open(scratch.path("")).unwrap();
    assert_eq!(objects(&both)["Pod shop/a"]["status"]["phase"], "Failed");
}

#[test]
fn a_recordings_folder_gives_the_findings_of_its_watch_and_the_writers_of_its_log() {
    for name in ["stalled-controllers", "stalled-managed"] {
        let folder = format!("recordings/{name}");
        let [both, watched] = [folder.clone(), format!("{folder}/watch.jsonl.zst")].map(|path| verify(&[&path], "").0);
        assert_eq!(findings(&both).len(), findings(&watched).len());
        let history = kreplay(&["history", "endpoints/cart", "-n", "shop", &folder], "").ok();
        assert_says(&history, "changed by endpoint-controller");
    }
}

#[test]
fn the_order_of_the_arguments_changes_no_byte() {
    let scratch = Scratch::new();
    let files = ["a", "b", "c"].map(|name| {
        let file = scratch.file(name, format!("Warning: {name}\n") + &lines(&[watch_event(0, "ADDED", pod(name, 1))]));
        if name == "c" { format!("west={file}") } else { file }
    });
    let convert = |[a, b, c]: [usize; 3]| {
        let run = kreplay(&["convert", &files[a], &files[b], &files[c], "--out", "-"], "");
        (run.stderr.clone(), run.ok())
    };
    assert_eq!(convert([0, 1, 2]), convert([2, 1, 0]));
}

#[test]
fn a_write_that_is_logged_before_the_watch_shows_the_creation_waits_for_the_watch() {
    let listed = json!({"time": time(0), "type": "BOOKMARK", "coverage": "listed", "object": {"apiVersion": "v1", "kind": "Pod"}});
    let watch = [listed, watch_event(6, "ADDED", pod("a", 1)), watch_event(6, "MODIFIED", labelled(2))];
    let audit = [
        by("creator", answered(5, "create", "pods/a", pod("a", 1))),
        by("editor", answered(5, "patch", "pods/a", labelled(2))),
    ];
    assert_eq!(writers(&folder(&watch, &audit)), ["creator", "editor"]);
}
