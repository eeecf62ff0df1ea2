//! `kreplay generate`.

use std::sync::LazyLock;

use serde_json::Value;

use crate::support::{Run, json_lines, kreplay, unpack};

fn generate(arguments: &str) -> Run {
    kreplay(&["generate"].into_iter().chain(arguments.split(' ')).collect::<Vec<_>>(), "")
}

static TRACE: LazyLock<String> = LazyLock::new(|| generate("--pods 30 --events 1200 --out -").ok());

fn objects_of(kind: &str, trace: &str) -> Vec<Value> {
    let events = json_lines(trace).into_iter().filter(|event| event["type"] != "BOOKMARK");
    events.map(|mut event| event["object"].take()).filter(|object| object["kind"] == kind).collect()
}

#[test]
fn a_trace_has_the_events_that_were_asked_for_and_no_finding() {
    assert_eq!(TRACE.lines().count(), 1200);
    let verdict: Value = serde_json::from_str(&kreplay(&["verify", "-", "-o", "json"], TRACE.clone()).ok()).unwrap();
    let checked = verdict["reconcilers"].as_array().unwrap();
    for name in ["endpoints", "endpoint-slices", "replica-set", "deployment"] {
        let record = checked.iter().find(|record| record["name"] == name).unwrap();
        assert!(record["explainedWrites"].as_u64() > Some(20), "{record}");
    }
}

#[test]
fn it_begins_with_a_healthy_cluster_of_the_shape_that_was_asked_for() {
    let run = generate("--pods 7 --services 3 --nodes 5 --namespaces 2 --events 1 --out -");
    assert!(run.stderr.contains("the first list alone has"), "{}", run.stderr);
    let summary = kreplay(&["replay", "-"], run.ok()).ok();
    for part in ["3 deployments", "6 namespaces", "5 nodes", "7 pods", "3 services", "No object looks unhealthy"] {
        assert!(summary.contains(part), "{part}: {summary}");
    }
}

#[test]
fn sets_take_their_pods_from_the_deployments() {
    let trace = generate("--pods 30 --events 1 --out -").ok();
    let counts = ["Pod", "StatefulSet", "DaemonSet", "CronJob", "PodDisruptionBudget", "PersistentVolumeClaim"];
    assert_eq!(counts.map(|kind| objects_of(kind, &trace).len()), [30, 1, 1, 1, 1, 3]);
    assert!(kreplay(&["replay", "-"], trace).ok().contains("No object looks unhealthy"));
}

#[test]
fn sets_jobs_and_budgets_give_their_controllers_work_and_no_finding() {
    let trace = generate("--pods 30 --events 900 --activity set-rollouts,evictions,jobs --out -").ok();
    let verdict: Value = serde_json::from_str(&kreplay(&["verify", "-", "-o", "json"], trace).ok()).unwrap();
    for name in ["stateful-set", "daemon-set", "job", "cron-job", "job-ttl", "disruption"] {
        let record = verdict["reconcilers"].as_array().unwrap().iter().find(|record| record["name"] == name).unwrap();
        assert!(record["explainedWrites"].as_u64() > Some(0), "{record}");
    }
}

#[test]
fn objects_are_about_as_large_as_recorded_ones() {
    let recorded = unpack("recordings/churn/watch.jsonl.zst");
    for kind in ["Pod", "ReplicaSet", "Deployment", "Service"] {
        let [ours, real] = [&*TRACE, &recorded].map(|trace| {
            let objects = objects_of(kind, trace);
            assert!(objects.last().unwrap()["metadata"]["managedFields"].is_array());
            objects.iter().map(|object| object.to_string().len()).sum::<usize>() as f64 / objects.len() as f64
        });
        assert!((0.9..1.4).contains(&(ours / real)), "{kind}: {ours} bytes against {real}");
    }
}

#[test]
fn each_activity_happens_when_it_is_chosen_and_only_then() {
    let signs = [
        ("rollouts", "changed image of app"),
        ("flaps", "turned unready  [kubelet]"),
        ("scaling", "[kubectl]"),
        ("node-loss", "was found silent"),
    ];
    for (activity, _) in signs {
        let trace = generate(&format!("--pods 6 --events 60 --activity {activity} --out -")).ok();
        let timeline = kreplay(&["timeline", "-"], trace).ok();
        let seen = signs.iter().filter(|(_, sign)| timeline.contains(sign)).map(|(seen, _)| *seen);
        assert_eq!(seen.collect::<Vec<_>>(), [activity], "{timeline}");
    }
}

#[test]
fn the_seed_alone_decides_and_every_format_has_the_same_events() {
    let small = |seed: u8, out: &str| generate(&format!("--pods 4 --events 80 --seed {seed} --out {out}")).ok();
    let folder = tempfile::tempdir().unwrap();
    let native = folder.path().join("load.kre").display().to_string();
    small(1, &native);
    assert_eq!(kreplay(&["convert", &native, "--out", "-"], "").ok(), small(1, "-"));
    assert_ne!(small(1, "-"), small(2, "-"));
}

#[test]
fn an_impossible_request_is_refused() {
    for (arguments, problem) in [
        ("--pods 0 --events 9 --out -", "--pods"),
        ("--pods 2 --services 3 --events 9 --out -", "3 Services cannot share 2 pods"),
        ("--pods 4 --stateful-sets 2 --events 9 --out -", "the sets need 6 pods"),
        ("--pods 4 --activity jobs --events 9 --out -", "nothing for the activity jobs"),
        ("--pods 2 --events 9 --out load.txt", "which format"),
        ("--pods 2 --events 9 --out no/such/folder.kre", "cannot be written"),
    ] {
        let message = generate(arguments).refused();
        assert!(message.contains(problem), "{message}");
    }
}

#[test]
fn an_audit_log_has_reads_and_leases_and_replays_to_the_state_of_the_watch_log() {
    let load = ["generate", "--pods", "12", "--events", "300", "--out", "-"];
    let [watch, audit] = [&[][..], &["--audit"]].map(|flags| kreplay(&[&load, flags].concat(), "").ok());
    let count = |text: &str| audit.lines().filter(|line| line.contains(text)).count();
    assert_eq!([count(r#""verb":"get""#), count("/leases/kube-controller-manager")], [300 / 4, 300 / 8]);

    let state = |trace: &str| kreplay(&["replay", "-", "--kind", "pods,deploy,endpoints", "-o", "json"], trace).ok();
    assert_eq!(state(&audit), state(&watch));
    assert!(kreplay(&["verify", "-"], audit).ok().contains("No finding against the"));
}
