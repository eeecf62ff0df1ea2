//! The causes that `verify` and `why` find in recordings of staged faults, against what was staged.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ::kreplay::Time;
use serde_json::Value;
use tempfile::TempDir;

use crate::effort;
use crate::support::{folders_in, kreplay, unpack};

/// The kinds that only an audit log shows, or whose fault only its refusals do.
const ONLY_AUDITED: [&str; 6] =
    ["Secret", "CustomResourceDefinition", "HTTPRoute", "PodDisruptionBudget", "Role", "RoleBinding"];

/// A row of `truth.json`. A healthy control has no victim.
#[derive(Debug, serde::Deserialize)]
struct Fault {
    namespace: String,
    victim: String,
    cause: String,
    from: Time,
    until: Time,
    writer: Option<String>,
}

fn faults_of(incident: &Path) -> Vec<Fault> {
    serde_json::from_str(&fs::read_to_string(incident.join("truth.json")).unwrap()).unwrap()
}

fn incidents_in(folder: &str) -> Vec<PathBuf> {
    let incidents: Vec<_> =
        folders_in(Path::new(folder)).into_iter().filter(|it| it.join("truth.json").exists()).collect();
    assert!(incidents.len() >= 2);
    incidents
}

fn file(incident: &Path, name: &str) -> String {
    incident.join(format!("{name}.zst")).display().to_string()
}

/// No cause rests on a reconciler, and without them the replay is several times as fast.
fn answer(arguments: &[&str]) -> Value {
    serde_json::from_str(&kreplay(&[arguments, &["--only", "none", "-o", "json"]].concat(), "").ok()).unwrap()
}

fn problems(trace: &[&str]) -> Vec<Value> {
    answer(&[&["verify"], trace].concat())["problems"].as_array().unwrap().clone()
}

fn name(object: &Value) -> String {
    format!("{}/{}", object["kind"].as_str().unwrap(), object["name"].as_str().unwrap())
}

impl Fault {
    fn problems<'a>(&self, all: &'a [Value]) -> Vec<&'a Value> {
        let is_victim = |object: &Value| match self.victim.as_str() {
            "" => object["namespace"] == *self.namespace,
            victim => name(object) == victim && (object["namespace"] == *self.namespace || object["namespace"] == ""),
        };
        all.iter().filter(|problem| problem["affected"].as_array().unwrap().iter().any(is_victim)).collect()
    }

    /// A watch may be told of a change a little after its writer was.
    fn is(&self, change: &Value) -> bool {
        let time = change["time"].as_str().map(|time| time.parse::<Time>().unwrap());
        time.is_some_and(|time| time >= self.from && time.since(self.until).as_secs() == 0)
            && name(&change["object"]) == self.cause
    }

    #[track_caller]
    fn assert_named(&self, all: &[Value]) {
        let found = self.problems(all);
        assert_eq!(found.len(), usize::from(!self.victim.is_empty()), "{self:?}: {found:#?}");
        for cause in found.iter().map(|problem| &problem["cause"]) {
            assert!(self.is(cause), "{self:?}: {found:#?}");
            assert_eq!(cause["writer"], self.writer.as_deref().unwrap_or("deployer"));
        }
    }
}

fn check_audit_log(incident: &Path) {
    let (log, faults) = (file(incident, "audit.jsonl"), faults_of(incident));
    let all = problems(&[&log]);
    faults.iter().for_each(|fault| fault.assert_named(&all));
    for problem in all.iter().filter(|problem| problem["cause"]["writer"].is_string()) {
        assert!(faults.iter().any(|fault| fault.is(&problem["cause"])), "nobody staged {problem:#}");
    }
    // The native log is read much faster, and must keep all that tells a cause.
    let folder = TempDir::new().unwrap();
    let native = folder.path().join("audit.kre").display().to_string();
    kreplay(&["convert", &log, "--out", &native], "").ok();
    for fault in faults.iter().filter(|fault| !fault.victim.is_empty()) {
        let explanation = answer(&["why", &fault.victim, "-n", &fault.namespace, &native]);
        assert!(fault.is(explanation["chain"].as_array().unwrap().last().unwrap()), "{fault:?}: {explanation:#}");
    }
}

fn check_watch_log(incident: &Path) {
    let all = problems(&[&file(incident, "watch.jsonl")]);
    for fault in faults_of(incident) {
        let causes: Vec<&Value> = fault.problems(&all).iter().map(|problem| &problem["cause"]).collect();
        if ONLY_AUDITED.contains(&fault.cause.split('/').next().unwrap()) {
            assert!(causes.iter().all(|cause| cause.is_null()), "{fault:?}: {causes:#?}");
        } else {
            assert_eq!(causes.len(), usize::from(!fault.victim.is_empty()), "{fault:?}: {causes:#?}");
            assert!(causes.iter().all(|cause| fault.is(cause)), "{fault:?}: {causes:#?}");
        }
    }
}

/// The problems in the audit log from `start` on, with a listing from then as the baseline, and with one from the end.
fn problems_after(incident: &Path, start: Time) -> [Vec<Value>; 2] {
    let folder = TempDir::new().unwrap();
    let [log, before] = ["audit.jsonl", "before.json"].map(|name| folder.path().join(name).display().to_string());
    let text = unpack(file(incident, "audit.jsonl"));
    let time = |entry: &str| entry.rsplit_once(r#""stageTimestamp":""#)?.1.split('"').next()?.parse::<Time>().ok();
    let kept: Vec<&str> = text.lines().filter(|entry| time(entry).unwrap() >= start).collect();
    fs::write(&log, kept.join("\n") + "\n").unwrap();
    let listing =
        answer(&["replay", &file(incident, "watch.jsonl"), "--at", &start.to_string(), "--show-managed-fields"]);
    fs::write(&before, listing.to_string()).unwrap();
    [before, file(incident, "final.json")].map(|baseline| problems(&[&log, "--baseline", &baseline]))
}

#[test]
fn each_staged_fault_has_its_cause_in_the_audit_log() {
    incidents_in("incidents").iter().for_each(|incident| check_audit_log(incident));
}

#[test]
fn a_watch_log_gives_the_same_cause_or_none() {
    incidents_in("incidents").iter().for_each(|incident| check_watch_log(incident));
}

#[test]
fn a_log_that_begins_just_before_the_changes_names_them_and_nobody_else() {
    for incident in incidents_in("incidents") {
        let faults = faults_of(&incident);
        let [with_earlier_listing, with_later_listing] = problems_after(&incident, faults[0].from);
        faults.iter().for_each(|fault| fault.assert_named(&with_earlier_listing));
        // What was deleted is in no later listing, so some causes cannot be reached from their victims.
        for problem in with_later_listing.iter().filter(|problem| !problem["cause"].is_null()) {
            assert!(faults.iter().any(|fault| fault.is(&problem["cause"])), "nobody staged {problem:#}");
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_shared_fault_has_its_cause() {
    for incident in incidents_in("../shared/incidents") {
        check_audit_log(&incident);
        check_watch_log(&incident);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_shared_fault_is_named_by_a_log_cut_just_before_it_and_by_none_cut_after() {
    for incident in incidents_in("../shared/incidents") {
        let faults = faults_of(&incident);
        // `KREPLAY_EFFORT=100` cuts before each fault.
        for (first, fault) in faults.iter().enumerate().take(effort()) {
            for all in problems_after(&incident, fault.from) {
                faults[first..].iter().for_each(|later| later.assert_named(&all));
            }
        }
        let end = faults.last().unwrap().until + Duration::from_secs(1);
        for problem in problems_after(&incident, end).concat() {
            assert_eq!(problem["cause"], Value::Null, "{problem:#}");
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_shared_outage_of_a_component_blames_no_person() {
    let all = problems(&["../shared/incidents/outages/audit.jsonl.zst"]);
    let causes = all.iter().map(|problem| &problem["cause"]).filter(|cause| !cause.is_null());
    assert_eq!(
        causes.map(|cause| name(&cause["object"])).collect::<Vec<_>>(),
        ["Node/node-1", "PodDisruptionBudget/single"]
    );
    assert!(all.len() >= 4);
}

#[test]
#[ignore = "needs ../shared"]
fn every_shared_problem_of_healthy_workloads_is_a_job_that_was_written_to_fail() {
    for log in ["audit", "watch"] {
        let all = problems(&[&format!("../shared/incidents/life/{log}.jsonl.zst")]);
        assert_eq!(all.len(), 8);
        for cause in all.iter().map(|problem| &problem["cause"]) {
            assert!(cause["object"]["kind"] == "Job" && cause["verb"] == "create", "{cause:#}");
        }
    }
}
