//! `--controller`, with the small program `programs/copier.py` and with shell commands.
#![allow(clippy::disallowed_methods, reason = "programs run on the wall clock")]

use std::fs::{read_to_string, write};
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::served::{PATIENCE, Running};
use crate::support::{Run, kreplay};
use crate::text;

const CREATE: &str =
    "apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {copy: me}}, data: {value: one}}";
const CHANGE: &str = "patch: {object: configmap/a, merge: {data: {value: two}}}";
const CHANGE_AGAIN: &str = "patch: {object: configmap/a, merge: {data: {value: three}}}";

/// A scenario in a folder of its own.
struct Case(TempDir);

impl Case {
    fn new(steps: &[&str]) -> Self {
        Self::with("", steps)
    }

    fn with(keys: &str, steps: &[&str]) -> Self {
        let case = Self(TempDir::new().unwrap());
        let steps: String = steps.iter().map(|step| format!("  - {step}\n")).collect();
        write(case.path("case.yaml"), format!("name: a case\n{keys}\nsteps:\n{steps}")).unwrap();
        case
    }

    fn path(&self, name: &str) -> String {
        text(&self.0.path().join(name)).into()
    }

    fn run(&self, verb: &str, controller: &str, arguments: &[&str]) -> Run {
        kreplay(&[&[verb, &self.path("case.yaml"), "--controller", controller], arguments].concat(), "")
    }

    #[track_caller]
    fn passes(&self, controller: &str, arguments: &[&str]) {
        let run = self.run("test", controller, arguments);
        assert_eq!(run.status, 0, "{}{}", run.stdout, run.stderr);
    }

    #[track_caller]
    fn fails(&self, controller: &str, arguments: &[&str], saying: &[&str]) {
        says(&self.run("test", controller, arguments), 1, saying);
    }
}

#[track_caller]
pub fn says(run: &Run, status: i32, parts: &[&str]) {
    let has_all = parts.iter().all(|part| run.stdout.contains(part));
    assert!(run.status == status && has_all, "{}: {}{}", run.status, run.stdout, run.stderr);
}

fn copier(quirk: &str) -> String {
    format!("python3 tests/serve/programs/copier.py {quirk}")
}

fn copy_has(annotation: &str, value: &str) -> String {
    format!("expect: {{object: secret/a, matches: {{metadata: {{annotations: {{{annotation}: {value}}}}}}}}}")
}

#[test]
fn a_step_ends_when_the_program_has_answered_it() {
    // An invariant is checked at once, where an expectation would wait.
    let at_once =
        "invariant: {name: copied, with: {all: secrets}, cel: \"all[0].metadata.annotations.value == 'two'\"}";
    let case = Case::new(&[CREATE, CHANGE, at_once]);
    case.passes(&copier(""), &[]);
    case.passes(&copier(""), &["--quiet-only", "--quiet-time", "1s"]);
    Case::new(&[CREATE, "delete: configmap/a", "expect: {object: secrets, absent: true}"]).passes(&copier(""), &[]);
}

#[test]
fn an_expectation_waits_for_a_timer_and_a_failure_shows_what_the_program_did() {
    Case::new(&[CREATE, &copy_has("value", "one")]).passes(&copier("late"), &[]);
    let shown = ["does not match", "201 POST /api/v1/namespaces/default/secrets", "the copier starts"];
    Case::new(&[CREATE, &copy_has("value", "two")]).fails(&copier(""), &["--timeout", "3s"], &shown);
}

#[test]
fn snapshots_hide_what_is_drawn_and_repeating_shows_the_rest() {
    let steps = [CREATE, "snapshot: {name: end, of: [secrets]}"];
    let flaky = ["the snapshot `end` is flaky: run 2 of 3", "-  password: ", "+  password: "];
    Case::new(&steps).fails(&copier("draws"), &["--repeat", "3", "--update"], &flaky);

    let case = Case::with("mask: [{object: secrets, fields: [/data/*, /metadata/name]}]", &steps);
    case.passes(&copier("draws"), &["--update"]);
    case.passes(&copier("draws"), &["--repeat", "2"]);
    let snapshot = read_to_string(case.path("snapshots/case-end.snap")).unwrap();
    for line in [
        "a-<random>-<random>",
        "run <uuid>",
        "at: <clock>",
        "done at <clock>",
        "seconds: <clock>",
        "password: <masked>",
        "value: one",
    ] {
        assert!(snapshot.replace('"', "").contains(line), "{line} is not in {snapshot}");
    }
}

#[test]
fn a_program_that_exits_never_connects_or_never_rests_is_told_apart() {
    let case = Case::new(&[CREATE]);
    case.fails("echo no such flag >&2; exit 3", &[], &["exited before it connected (exit status: 3)", "no such flag"]);
    case.fails("sleep 60", &["--timeout", "1s"], &["never connects"]);
    case.fails(
        &copier("loops"),
        &["--timeout", "3s"],
        &["never rests", "200 PUT /api/v1/namespaces/default/secrets/a"],
    );
}

#[test]
fn it_has_only_the_rights_of_its_account() {
    let rights = |resources: &str| {
        let named =
            |kind: &str| format!("apiVersion: rbac.authorization.k8s.io/v1, kind: {kind}, metadata: {{name: copier}}");
        let role =
            format!("{{{}, rules: [{{apiGroups: [''], resources: [{resources}], verbs: ['*']}}]}}", named("Role"));
        let bound = "roleRef: {kind: Role, name: copier}, subjects: [{kind: ServiceAccount, name: copier}]";
        let account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: copier}}";
        let apply = format!("apply: [{account}, {role}, {{{}, {bound}}}]", named("RoleBinding"));
        Case::new(&[&apply, CREATE, &copy_has("value", "one")])
    };
    rights("configmaps, secrets").passes(&copier(""), &["--as", "default/copier"]);
    let refused = ["the controller exited", "cannot list resource \"configmaps\"", "403 GET"];
    rights("secrets").fails(&copier(""), &["--as", "system:serviceaccount:default:copier"], &refused);
    rights("secrets").fails(&copier(""), &["--as", "default/other"], &["is not there when the controller starts"]);
}

#[test]
fn each_fault_of_a_view_shows_the_program_another_history() {
    for (fault, seen) in [("lag", "one two three"), ("skip", "one three"), ("stale, afterWrites: 2", "one two three")] {
        let fault = format!("fault: {{reconciler: controller, kind: configmaps, for: 1s, type: {fault}}}");
        let steps =
            [CREATE, &fault, CHANGE, CHANGE_AGAIN, &copy_has("seen", "one"), "wait: 1s", &copy_has("seen", seen)];
        Case::new(&steps).passes(&copier("tells"), &[]);
    }
}

#[test]
fn exploring_tries_each_fault_in_turn_and_shards_share_them() {
    let case = Case::new(&[CREATE, CHANGE]);
    let explore = |shard| {
        let run = case.run("explore", &copier(""), &["--shard", shard, "--jobs", "3", "-o", "json"]);
        says(&run, 0, &[]);
        serde_json::from_str::<Value>(&run.stdout).unwrap()["scenarios"][0].take()
    };
    let halves = ["0/2", "1/2"].map(explore);
    let struck = |fault| halves.iter().map(|half| half["faults"][fault].as_u64().unwrap()).sum::<u64>();
    let faults = ["restart", "lost-reply", "failed-write", "conflict", "lag", "skip", "stale"];
    // Only the second of the two writes names a version.
    assert_eq!(faults.map(struck), [2, 2, 2, 1, 2, 2, 2]);
    assert_eq!(halves.map(|half| half["runs"].clone()), [7, 6]);
}

#[test]
fn a_failure_is_shrunk_and_saved_and_passes_once_it_is_mended() {
    let case = Case::with("explore: {without: [restart, lag, lost-reply]}", &[CREATE, "wait: 1s"]);
    let run = case.run("explore", &copier("gives-up"), &["--timeout", "3s", "--save-in", &case.path("")]);
    let story =
        ["FAULT `controller` fails to create Secret default/a", "Secret default/a is missing", "--controller 'python3"];
    says(&run, 1, &story);
    let saved = case.path("case-seed-0.yaml");
    assert!(!read_to_string(&saved).unwrap().contains("wait"));

    let repeat = |quirk| kreplay(&["test", &saved, "--controller", &copier(quirk), "--timeout", "3s"], "");
    says(&repeat("gives-up"), 1, &["Secret default/a is missing", "(fault: failed-write)"]);
    says(&repeat(""), 0, &["1 passed"]);
}

#[test]
fn bench_counts_what_each_step_costs() {
    let touch = "patch: {object: configmap/a, merge: {data: {other: unread}}}";
    let measured: Value =
        serde_json::from_str(&Case::new(&[CREATE, touch]).run("bench", &copier(""), &["-o", "json"]).ok()).unwrap();
    let counts = |row: &Value| json!([row["requests"], row["writes"], row["noOpWrites"]]);
    let rows = [&measured["startUp"], &measured["steps"][0], &measured["steps"][1], &measured["total"]];
    assert_eq!(rows.map(counts), [json!([2, 0, 0]), json!([2, 1, 0]), json!([2, 1, 1]), json!([4, 2, 1])]);
    assert_eq!(
        measured["total"]["processorSeconds"].as_f64().is_some_and(|time| time > 0.0),
        cfg!(target_os = "linux")
    );
}

#[test]
#[cfg(target_os = "linux")]
fn no_process_outlives_the_run_however_that_ends() {
    let eventually = |what: &str, holds: &dyn Fn() -> bool| {
        let start = Instant::now();
        while !holds() {
            assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
            std::thread::sleep(Duration::from_millis(20));
        }
    };
    for signal in [None, Some("-INT"), Some("-KILL")] {
        let case = Case::new(&[CREATE, &copy_has("value", if signal.is_some() { "never" } else { "one" })]);
        let (ids, ready) = (case.path("ids"), case.path("ready"));
        let children =
            format!("echo $KUBECONFIG $$ >{ids}; sleep 600 & echo $! >>{ids}; setsid sleep 600 & echo $! >>{ids}");
        let controller = format!("{children}; (sleep 1; touch {ready}) & {}", copier(""));
        let mut command = Command::new(env!("CARGO_BIN_EXE_kreplay"));
        command.args(["test", &case.path("case.yaml"), "--timeout", "60s", "--controller", &controller]);
        let mut running = Running(command.stdout(std::process::Stdio::null()).spawn().unwrap());
        if let Some(signal) = signal {
            eventually("the start", &|| std::fs::exists(&ready).unwrap());
            assert!(Command::new("kill").args([signal, &running.0.id().to_string()]).status().unwrap().success());
        }
        assert_eq!(running.0.wait().unwrap().success(), signal.is_none());

        let listed = read_to_string(&ids).unwrap();
        let [kubeconfig, processes @ ..] = &listed.split_whitespace().collect::<Vec<_>>()[..] else {
            panic!("{listed}")
        };
        let has_ended =
            |id: &&str| read_to_string(format!("/proc/{id}/stat")).map_or(true, |stat| stat.contains(") Z"));
        assert_eq!(processes.len(), 3);
        eventually("the end", &|| processes.iter().all(has_ended) && !std::fs::exists(kubeconfig).unwrap());
    }
}
