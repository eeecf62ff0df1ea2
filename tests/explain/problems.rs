//! How problems and their causes are told, and the flags that choose among them.

use serde_json::{Value, json};

use crate::support::samples::{event, lines_of, pod};
use crate::support::{assert_snapshot, kreplay};
use crate::{messages, trace, verdict};

const FAULTS: &str = "incidents/more-faults/audit.jsonl.zst";

fn text(arguments: &[&str]) -> String {
    kreplay(arguments, "").ok()
}

fn case(name: &str) -> String {
    format!("tests/explain/cases/{name}")
}

fn summaries(arguments: &[&str]) -> Vec<String> {
    let problems = verdict(&[arguments, &["--only", "none"]].concat(), String::new())["problems"].take();
    problems.as_array().unwrap().iter().map(|problem| problem["summary"].as_str().unwrap().into()).collect()
}

#[test]
fn problems_come_worst_first_with_their_causes_and_triggers() {
    for incident in ["more-faults", "managed-faults"] {
        let told = text(&["verify", &format!("incidents/{incident}/audit.jsonl.zst")]);
        assert_snapshot("explain", &format!("verify-{incident}"), &told);
    }
}

#[test]
fn why_ends_at_the_cause_or_says_that_it_found_none() {
    let (log, baseline) =
        (case("drain-blocked-by-budget/audit.jsonl.zst"), case("drain-blocked-by-budget/baseline.json.zst"));
    let managed = "incidents/managed-faults/audit.jsonl.zst";
    let questions: [&[&str]; 9] = [
        &["deploy/cart", &case("configmap-change-bites-later")],
        &["node/node-1", &log, "--baseline", &baseline],
        &["ds/logs", &case("daemonset-eviction-loop")],
        &["svc/cart", &case("leftover-mirrored-slice")],
        &["cronjob/push", "incidents/managed-faults/watch.jsonl.zst"],
        &["deploy/web", "-n", "loans", managed],
        &["deploy/web", "-n", "preview", managed],
        &["configmap/addresses", FAULTS],
        &["deploy/cart", &trace("node-outage")],
    ];
    let answers = questions.map(|question| text(&[&["why"], question, &["--only", "none"]].concat()));
    assert_snapshot("explain", "why-causes", &answers.join("\n"));
}

#[test]
fn why_names_who_suspended_a_cron_job() {
    let told = text(&["verify", FAULTS, "-n", "digest", "--only", "none"]);
    assert!(told.contains("No problem seen."), "{told}");
    let listed: Value =
        serde_json::from_str(&text(&["replay", FAULTS, "-n", "digest", "--kind", "cj", "-o", "json"])).unwrap();
    let name = format!("cronjob/{}", listed["items"][0]["metadata"]["name"].as_str().unwrap());
    let told = text(&["why", &name, "-n", "digest", FAULTS, "--only", "none"]);
    assert!(
        told.contains("is suspended\n") && told.contains("by deployer (kubectl) (spec.suspend: false -> true)"),
        "{told}"
    );
}

#[test]
fn a_blocked_drain_is_a_problem_and_a_kill_of_long_ago_is_none() {
    let (log, baseline) =
        (case("drain-blocked-by-budget/audit.jsonl.zst"), case("drain-blocked-by-budget/baseline.json.zst"));
    assert_eq!(summaries(&[&log, "--baseline", &baseline]), ["Node node-1 could not be drained"]);
    assert_eq!(messages(&verdict(&[&case("old-restarts.jsonl")], String::new())["symptoms"]), [""; 0]);
    assert_eq!(summaries(&["tests/explain/habits/node-reports-not-ready.jsonl"]), ["Node n1 was not ready"]);
}

#[test]
fn a_namespace_narrows_the_problems_and_keeps_a_cause_that_lies_outside() {
    let problems = &verdict(&["incidents/managed-faults/audit.jsonl.zst", "-n", "invoices"], String::new())["problems"];
    assert_eq!(problems.as_array().unwrap().len(), 1);
    assert_eq!(problems[0]["cause"]["object"], json!({"kind": "Node", "namespace": "", "name": "node-2"}));
}

#[test]
fn from_and_to_choose_a_span_and_may_count_back_from_the_end() {
    let trace = trace("node-outage");
    let [silent, deleted] = ["Node node-2 was not ready", "Node node-3 was deleted while in use"];
    assert_eq!(summaries(&[&trace]), [silent, deleted]);
    assert_eq!(summaries(&[&trace, "--from", "08:27:05"]), [deleted]);
    assert_eq!(summaries(&[&trace, "--to", "-1m35s"]), [silent]);
    assert_eq!(summaries(&[&trace, "--tz", "Asia/Kolkata", "--to", "13:57"]), [silent]);
    assert_eq!(summaries(&[&trace, "--tz", "America/New_York", "--from", "2026-12-25 03:27:05"]), [deleted]);
}

#[test]
fn times_are_printed_in_the_zone_and_with_dates_if_the_trace_spans_days() {
    let told = kreplay(&["verify", &trace("stalled-controllers"), "--tz", "Europe/Berlin"], "").stdout;
    assert!(
        told.contains("to 09:01:35 CET") && told.contains("turned unready at 09:00:36") && !told.contains(" 08:0"),
        "{told}"
    );
    assert!(kreplay(&["verify", &trace("rollout"), "--tz", "Mars/Olympus"], "").refused().contains("is no time zone"));

    let mut unready = pod("a", "10.0.0.1");
    unready["status"]["conditions"][0]["status"] = "False".into();
    let mut events = vec![event(0, "ADDED", &pod("a", "10.0.0.1")), event(60, "MODIFIED", &unready)];
    let hourly = (1..48).map(|hour| json!({"time": format!("2026-01-{:02}T{:02}:00:00Z", 1 + hour / 24, hour % 24), "type": "BOOKMARK", "object": {}}));
    events.extend(hourly);
    let told = kreplay(&["verify", "-"], lines_of(&events)).ok();
    assert!(told.contains("from 2026-01-01 00:01:00 to the end"), "{told}");
}

#[test]
fn fail_on_says_which_problems_fail_the_command() {
    let statuses = |recording: &str| {
        ["findings", "outage", "problems"].map(|it| kreplay(&["verify", &trace(recording), "--fail-on", it], "").status)
    };
    assert_eq!(statuses("rollout"), [0, 0, 0]);
    assert_eq!(statuses("node-outage"), [0, 0, 1]);
    assert_eq!(statuses("production"), [0, 1, 1]);
    assert_eq!(statuses("stalled-controllers"), [1, 1, 1]);
}

#[test]
fn the_table_of_controllers_and_other_systems_reconcilers_need_a_flag() {
    let [plain, full] =
        [&[][..], &["--controllers"]].map(|flag| text(&[&["verify", &trace("rollout")], flag].concat()));
    for words in ["Median", "servicebrokers"] {
        assert!(!plain.contains(words) && full.contains(words), "{words}");
    }
}

#[test]
fn a_timeline_keeps_one_user_folds_repeats_and_tells_evictions() {
    let told = text(&["timeline", FAULTS, "--user", "operator", "-n", "payments,ratings", "--kind", "pods"]);
    assert_snapshot("explain", "timeline-evictions", &told);
}
