//! Clocks that are wrong, and files that are no timeline.

use kreplay::Time;
use serde_json::{Value, json};
use std::time::Duration;

use crate::samples::*;
use crate::support::{json_lines, kreplay, unpack};
use crate::{Scratch, assert_says, case, findings, verify};

fn shift(time: &mut Value, seconds: i64) {
    let Some(was) = time.as_str().and_then(|text| text.parse::<Time>().ok()) else { return };
    let distance = Duration::from_secs(seconds.unsigned_abs());
    *time = json!(if seconds < 0 { was - distance } else { was + distance });
}

fn stalled() -> Vec<Value> {
    json_lines(&unpack("recordings/stalled-controllers/watch.jsonl.zst"))
}

#[test]
fn a_kubelets_clock_does_not_move_the_traces() {
    assert_eq!(findings(&verify(&[&case("node-clock-ahead")], "").0), [""; 0]);
    assert_says(&kreplay(&["replay", &case("node-clock-ahead/pod.json.zst")], "").ok(), "to 08:00:0");
}

#[test]
fn without_the_servers_times_kubelets_are_believed_only_if_their_pods_vouch_for_them() {
    let verify_with = |skew: i64| {
        let mut events = stalled();
        for event in &mut events {
            event.as_object_mut().unwrap().remove("time");
            event["object"]["metadata"].as_object_mut().unwrap().remove("managedFields");
            if event["object"]["spec"]["nodeName"] == "node-1" {
                event.pointer_mut("/object/status/startTime").into_iter().for_each(|time| shift(time, skew));
            }
        }
        verify(&["-"], &lines(&events))
    };
    assert!(findings(&verify_with(0).0).iter().any(|finding| finding.contains("was short of 1 pod")));
    for skew in [600, -600] {
        let (verdict, warnings) = verify_with(skew);
        assert_eq!(findings(&verdict), [""; 0]);
        assert_says(&warnings, "--show-managed-fields");
    }
}

#[test]
fn a_clock_that_steps_back_hides_no_incident() {
    let (verdict, warnings) = verify(&[&case("clock-steps-back.jsonl.zst")], "");
    assert_says(&warnings, "clock-steps-back.jsonl.zst:54: the recorder's clock jumps");
    assert_eq!(findings(&verdict).len(), findings(&verify(&["-"], &lines(&stalled())).0).len());
}

#[test]
fn a_clock_that_steps_forward_makes_no_incident() {
    let mut events = json_lines(&unpack("recordings/rollout/watch.jsonl.zst"));
    events[200..].iter_mut().for_each(|event| shift(&mut event["time"], 3600));
    let (verdict, warnings) = verify(&["-"], &lines(&events));
    assert_says(&warnings, "standard input:201: the recorder's clock jumps");
    assert_eq!(findings(&verdict), [""; 0]);
}

#[test]
fn times_that_run_backwards_for_no_known_reason_give_no_verdict() {
    let (pods, others): (Vec<_>, Vec<_>) = stalled().into_iter().partition(|event| event["object"]["kind"] == "Pod");
    let run = kreplay(&["verify", "-"], lines(&pods) + &lines(&others));
    assert_says(&run.stderr, &format!("standard input:{}: the time jumps back", pods.len() + 1));
    assert_says(&run.ok(), "too much unknown for an all-clear");
}

#[test]
fn one_event_a_year_ahead_is_dated_by_its_neighbours() {
    let path = case("one-event-a-year-ahead.jsonl.zst");
    let (verdict, warnings) = verify(&[&path], "");
    assert_says(&warnings, "ahead.jsonl.zst:122: the time jumps to 2027");
    assert_eq!(findings(&verdict), [""; 0]);
    // The run is no longer, so it takes no more steps.
    assert_says(&kreplay(&["replay", &path], "").ok(), "2026-12-25 07:59:35 to 08:00:09");

    let mut entries: Vec<Value> = (1..30).map(|at| answered(at, "update", "pods/a", pod("a", at))).collect();
    shift(&mut entries[9]["stageTimestamp"], 365 * 24 * 3600);
    let run = kreplay(&["replay", "-"], lines(&entries));
    assert_says(&run.stderr, "standard input:10: the time jumps to 2027");
    assert_says(&run.ok(), "10:00:01 to 10:00:29");
}

#[test]
fn history_marks_inferred_times() {
    let history = |format: &[&str]| {
        kreplay(&[&["history", "deploy/cart", "-n", "shop", &case("diff-between-events")], format].concat(), "").ok()
    };
    assert_says(&history(&[]), "~09:00:00");
    assert_says(&history(&[]), "inferred");
    assert_says(&history(&["-o", "json"]), "\"timeInferred\": true");
}

#[test]
fn a_dump_is_one_moment_with_symptoms_and_no_timed_finding() {
    let arguments = ["replay", "recordings/stalled-controllers/watch.jsonl.zst", "--at", "08:01:00", "--only", "none"];
    let listing: Value = serde_json::from_str(&kreplay(&[&arguments[..], &["-o", "json"]].concat(), "").ok()).unwrap();
    let mut items = listing["items"].as_array().unwrap().clone();
    let crashing = json!({"name": "app", "restartCount": 9, "state": {"waiting": {"reason": "ImagePullBackOff"}}});
    items.push(with(pod("stuck", 1), json!({"status": {"phase": "Pending", "containerStatuses": [crashing]}})));
    let scratch = Scratch::new();
    let files: Vec<String> = items
        .chunk_by(|a, b| a["kind"] == b["kind"])
        .enumerate()
        .map(|(number, items)| scratch.file(&format!("dump/{number}.json"), list(items).to_string()))
        .collect();
    for paths in [vec![scratch.path("dump")], files] {
        let (verdict, _) = verify(&paths.iter().map(String::as_str).collect::<Vec<_>>(), "");
        assert_eq!(findings(&verdict), [""; 0]);
        assert_says(&verdict["symptoms"].to_string(), "shop/stuck");
    }
}

#[test]
fn a_list_that_is_followed_by_events_or_by_itself_keeps_its_times() {
    let changed = with(pod("a", 2), json!({"metadata": {"deletionTimestamp": time(60), "finalizers": ["x"]}}));
    for later in [watch_event(60, "MODIFIED", changed.clone()), list(&[changed])] {
        assert_says(&kreplay(&["replay", "-"], lines(&[list(&[pod("a", 1)]), later])).ok(), "10:00:00 to 10:01:00");
    }
}

#[test]
fn a_first_list_before_a_pause_is_no_jump_of_the_clock() {
    let written_at = |time: &str, name: &str, written: &str| {
        let entry = json!({"manager": "kubectl", "operation": "Update", "time": format!("2026-01-01T{written}Z")});
        let metadata = json!({"name": name, "namespace": "shop", "managedFields": [entry]});
        let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata});
        json!({"time": format!("2026-01-01T{time}Z"), "type": "ADDED", "object": object})
    };
    let listed = ["09:59:26", "09:59:27", "09:59:28"].map(|written| written_at("10:00:00", written, written));
    let later = ["10:01:21", "10:01:22", "10:01:23"].map(|time| written_at(time, time, time));
    let run = kreplay(&["replay", "-"], lines(&[listed, later].concat()));
    assert_eq!(run.stderr, "");
    assert_says(&run.stdout, "10:00:00 to 10:01:23");
}
