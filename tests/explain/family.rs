//! The controllers of sets, Jobs, budgets and volumes, held against the real ones in a healthy cluster.

use std::path::Path;
use std::time::Duration;

use kreplay::Time;
use serde_json::{Value, json};

use crate::support::audit::controller_writes;
use crate::support::samples::lines_of;
use crate::{events_of, messages, verdict};

/// Of Kubernetes 1.30, so that the differences between versions count too.
const LIFE: &str = "incidents/life-1.30";

/// Each reconciler, and a count that its real counterpart writes, if it writes any. No claim is deleted here, so
/// `volume-protection` has nothing to explain.
const FAMILY: &[(&str, Option<&str>)] = &[
    ("stateful-set", Some("/status/readyReplicas")),
    ("daemon-set", Some("/status/numberReady")),
    ("job", Some("/status/succeeded")),
    ("cron-job", None),
    ("job-ttl", None),
    ("disruption", Some("/status/disruptionsAllowed")),
    ("volume-binding", None),
    ("quota", None),
    ("service-account", None),
];

fn assert_explained(folder: &str) {
    for log in ["watch", "audit"] {
        let verdict = verdict(&[&format!("{folder}/{log}.jsonl.zst")], String::new());
        assert_eq!(messages(&verdict["findings"]), [""; 0], "{log}");
        for (name, _) in FAMILY {
            let record = verdict["reconcilers"].as_array().unwrap().iter().find(|it| it["name"] == *name).unwrap();
            let explained = record["explainedWrites"].as_u64().unwrap();
            // The writes of one that only deletes look like anyone's.
            let recorded = record["recordedWrites"].as_u64().unwrap_or(explained);
            assert!(explained > 0 && explained * 100 >= recorded * 95, "{log}: {record}");
        }
    }
}

#[test]
fn each_explains_the_real_writes_and_has_no_finding() {
    assert_explained(LIFE);
}

#[test]
#[ignore = "needs ../shared"]
fn every_shared_write_of_the_family_is_explained_too() {
    assert_explained("../shared/incidents/life");
}

#[test]
fn each_reports_a_last_write_that_is_dropped_or_altered() {
    let events = events_of(Path::new(LIFE));
    let mut writes = controller_writes(Path::new(LIFE), &events);
    writes.retain(|(.., index)| events[*index]["object"]["kind"] != "Event");
    let end: Time = events.last().unwrap()["time"].as_str().unwrap().parse().unwrap();
    let later = json!({"time": end + Duration::from_secs(120), "type": "BOOKMARK", "object": {}});
    for &(name, count) in FAMILY {
        let mut own = writes.iter().rev().filter(|(writer, ..)| *writer == name).map(|(.., index)| *index);
        let dropped = (own.clone().next().expect(name), None);
        let altered = count.map(|path| {
            let index = own.find(|index| events[*index]["object"].pointer(path).is_some()).expect(name);
            let mut event = events[index].clone();
            let value = event["object"].pointer_mut(path).unwrap();
            *value = (value.as_i64().unwrap() - 1).abs().into();
            (index, Some(event))
        });
        for (index, replacement) in [dropped].into_iter().chain(altered) {
            let metadata = &events[index]["object"]["metadata"];
            let rest = events[index..].iter().filter(|event| event["object"]["metadata"]["uid"] != metadata["uid"]);
            let trace = lines_of(events[..index].iter().chain(&replacement).chain(rest).chain([&later]));
            let verdict = verdict(&["-", "--only", name], trace);
            let is_about_it = |finding: &Value| {
                let holders = [&metadata["name"], &metadata["ownerReferences"][0]["name"], &metadata["namespace"]];
                holders.contains(&&finding["object"]["name"])
            };
            let findings = verdict["findings"].as_array().unwrap();
            assert!(findings.iter().any(is_about_it), "{name} missed event {} as {replacement:?}", index + 1);
        }
    }
}
