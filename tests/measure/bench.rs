//! `kreplay bench`. No test depends on how long anything takes.

use serde_json::{Value, json};

use crate::support::{kreplay, unpack};

const ROLLOUT: &str = "recordings/rollout/watch.jsonl.zst";

fn bench(arguments: &[&str]) -> Value {
    serde_json::from_str(&kreplay(&[&["bench", "-o", "json"], arguments].concat(), "").ok()).unwrap()
}

/// A reconciler's mode, calls, calls that planned nothing, and writes.
fn counts(run: &Value, name: &str) -> Value {
    let cost = run["reconcilers"].as_array().unwrap().iter().find(|cost| cost["name"] == name).unwrap();
    json!([cost["mode"], cost["calls"], cost["idleCalls"], cost["writes"]])
}

#[test]
fn a_replay_is_counted_as_the_engine_counts_it_however_often_it_runs() {
    let run = bench(&[ROLLOUT, "--runs", "2", "--only", "endpoints,deployment", "--drive", "endpoints"]);
    assert_eq!(run["events"], unpack(ROLLOUT).lines().count());

    let registry = kreplay::Registry::built_in().only(&["endpoints", "deployment"]).unwrap();
    let (trace, registry) = (kreplay::Trace::open(ROLLOUT).unwrap(), registry.drive(&["endpoints"]).unwrap());
    let engine = kreplay::Replay::new(&trace, &registry).run().unwrap().engine;
    let active: Vec<_> = engine.activity().filter(|activity| activity.reconciles > 0).collect();
    let modes =
        [("endpoints", "drives"), ("deployment", "shadows"), ("garbage-collector", "tends"), ("namespace", "tends")];
    assert_eq!([active.len(), run["reconcilers"].as_array().unwrap().len()], [modes.len(); 2]);
    for (it, (name, mode)) in active.iter().zip(modes) {
        let expected = json!([mode, it.reconciles, it.reconciles - it.fruitful, it.writes]);
        assert_eq!(counts(&run, name), expected);
    }
    assert_eq!(run["reconciles"], active.iter().map(|it| it.reconciles).sum::<u64>());

    let seconds = |of: &Value| of["seconds"].as_f64().unwrap();
    let own: f64 = run["reconcilers"].as_array().unwrap().iter().map(seconds).sum();
    assert!(0.0 < own && own < seconds(&run), "{run}");
    assert_eq!(run["peakMemoryBytes"].as_u64() > Some(1 << 20), cfg!(target_os = "linux"));
}

#[test]
fn a_yaml_file_is_a_scenario_or_a_trace_by_its_content() {
    let folder = tempfile::tempdir().unwrap();
    let file = |text: &str| {
        let path = folder.path().join("input.yaml");
        std::fs::write(&path, text).unwrap();
        path.display().to_string()
    };
    let service = "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {selector: {a: b}, ports: [{port: 80}]}}";
    let run = bench(&[&file(&format!("name: a Service\nsteps:\n- apply: {service}\n"))]);
    // The idle call is for the Service `kubernetes`, which has no selector.
    assert_eq!(counts(&run, "endpoints"), json!(["drives", 2, 1, 1]));
    assert_eq!(bench(&[&file(service)])["events"], 1);

    for (steps, problem) in [("- wiat: 5s", "wiat"), ("- expect: {object: svc/a, count: 1}", "input.yaml:3")] {
        let message = kreplay(&["bench", &file(&format!("name: broken\nsteps:\n{steps}\n"))], "").refused();
        assert!(message.contains(problem), "{message}");
    }
}

#[test]
fn the_text_has_a_line_for_each_reconciler_that_ran() {
    let text = kreplay(&["bench", ROLLOUT, "--only", "endpoints,broker"], "").ok();
    let table: Vec<Vec<&str>> =
        text.split("\n\n").nth(1).unwrap().lines().map(|line| line.split_whitespace().take(2).collect()).collect();
    assert_eq!(table, [["RECONCILER", "MODE"], ["endpoints", "shadows"]]);
    assert!(text.contains("reconciles per second"), "{text}");
}

#[test]
fn a_folder_of_scenarios_is_not_taken_for_a_trace() {
    let message = kreplay(&["bench", "scenarios/pods"], "").refused();
    assert!(message.contains("name one, such as scenarios/pods/"), "{message}");
}
