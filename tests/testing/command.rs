//! `kreplay test` in simulation.

use kreplay::{Registry, Scenario};

use crate::{Project, assert_has, support, timeless};

const SNAPSHOT: &str = "snapshots/scenarios/maps-page-made.snap";

fn page(title: &str) -> String {
    format!(
        "name: a page is kept
steps:
  - apply: {{apiVersion: v1, kind: ConfigMap, metadata: {{name: page}}, data: {{title: \"{title}\"}}}}
  - snapshot: made"
    )
}

#[test]
fn a_snapshot_is_written_only_when_asked() {
    let project = Project::with(&[("scenarios/maps/page.yaml", &page("Soon"))]);
    let missing = project.kreplay(&["test"]);
    assert_eq!((missing.status, project.has("snapshots")), (1, false));
    assert_has(&missing.stdout, &format!("{SNAPSHOT}: the snapshot `made` is missing"));

    assert_has(&project.kreplay(&["test", "--update"]).ok(), &format!("wrote {SNAPSHOT}"));
    assert!(!project.kreplay(&["test", "--update"]).ok().contains("wrote"));

    project.write("scenarios/maps/page.yaml", page("Open"));
    let changed = project.kreplay(&["test"]);
    assert_eq!(changed.status, 1);
    support::assert_snapshot("testing", "changed-snapshot", &timeless(&changed.stdout));
    assert_has(&project.read(SNAPSHOT), "title: Soon");

    let coloured = project.kreplay_with(&[("CLICOLOR_FORCE", "1")], &["test"]).stdout;
    assert_has(&coloured, "\x1b[31m-  title: Soon\x1b[0m");
    assert_has(&coloured, "\x1b[32m+  title: Open\x1b[0m");

    project.kreplay(&["test", "--update"]).ok();
    project.write(SNAPSHOT, project.read(SNAPSHOT).replace('\n', "\r\n"));
    project.kreplay(&["test", "scenarios/maps/../maps/page.yaml"]).ok();
}

#[test]
fn insta_reads_what_the_command_wrote() {
    let project = Project::with(&[("page.yaml", &page("---\\n"))]);
    project.kreplay(&["test", "page.yaml", "--update"]).ok();
    let finished = Scenario::open(project.0.path().join("page.yaml")).unwrap().run(&Registry::built_in()).unwrap();

    let stored = insta::Snapshot::from_file(&project.0.path().join("snapshots/page-made.snap")).unwrap();
    assert_eq!(stored.as_text().unwrap().to_string(), finished.snapshots[0].text.trim_end());
}

#[test]
fn the_command_reads_what_insta_wrote() {
    assert_has(&support::kreplay(&["test", "scenarios/services/unready-pod.yaml"], "").ok(), "1 passed");
}

#[test]
fn two_scenarios_never_share_a_snapshot() {
    let project = Project::with(&[("scenarios/maps/page.yaml", &page("A")), ("scenarios/maps-page.yaml", &page("B"))]);
    let run = project.kreplay(&["test", "--update"]);
    assert_eq!(run.status, 1);
    assert_has(&run.stdout, "is the snapshot of scenarios/maps/page.yaml too");
    assert_has(&project.read(SNAPSHOT), "title: A");
}

fn mixed() -> Project {
    Project::with(&[
        ("scenarios/a.yaml", "name: passes\nsteps: [apply: map.yaml]"),
        ("scenarios/b.yml", "name: \"<fails> \\e[2J\"\nsteps: [expect: {object: \"pod/\\e[2J\", count: 1}]"),
        ("scenarios/c.yaml", "name: misspelt\nstep: []"),
        ("scenarios/d.yaml", "name: [damaged"),
        ("scenarios/map.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"),
        ("scenarios/values.yaml", "replicas: 3"),
        ("scenarios/notes.txt", "name: no scenario"),
    ])
}

#[test]
fn a_folder_runs_in_order_without_its_manifests() {
    let project = mixed();
    let run = project.kreplay(&["test"]);
    assert_eq!(run.status, 2);
    support::assert_snapshot("testing", "mixed-results", &timeless(&run.stdout));
    assert_eq!(
        timeless(&project.kreplay(&["test", "scenarios", "scenarios/a.yaml", "-j3"]).stdout),
        timeless(&run.stdout)
    );
    assert_eq!(project.kreplay(&["test", "scenarios/a.yaml", "scenarios/b.yml"]).status, 1);
}

#[test]
fn junit_has_every_case_and_escapes_them() {
    let xml = mixed().kreplay(&["test", "-o", "junit"]).stdout;
    assert!(xml.starts_with("<?xml") && xml.trim_end().ends_with("</testsuites>") && !xml.contains('\x1b'), "{xml}");
    assert_has(&xml, r#"failures="1" errors="2""#);
    assert_has(&xml, r#"<testcase name="&lt;fails&gt; \u{1b}[2J" classname="scenarios/b.yml""#);
    assert_has(&xml, "did you mean `steps`?");
}

#[test]
fn finding_nothing_is_no_success() {
    let project = Project::with(&[("empty/map.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")]);
    assert_has(&project.kreplay(&["test"]).refused(), "scenarios: no such file or folder");
    assert_has(&project.kreplay(&["test", "empty"]).refused(), "empty: holds no scenario");
}

#[test]
fn a_saved_run_replays_to_the_same_objects() {
    let project = Project::with(&[]);
    let scenario = std::path::absolute("scenarios/pods/rolling-update.yaml").unwrap();
    let finished = Scenario::open(&scenario).unwrap().run(&Registry::built_in()).unwrap();
    let objects: Vec<_> = finished.simulation.engine().store().objects().map(|object| object.tree()).collect();
    for file in ["run.jsonl", "run.jsonl.zst", "run.kre"] {
        project.kreplay(&["test", scenario.to_str().unwrap(), "--trace-out", file]).ok();
        let list = project.kreplay(&["replay", file, "-o", "json"]).ok();
        assert_eq!(serde_json::from_str::<serde_json::Value>(&list).unwrap()["items"], serde_json::json!(objects));
    }
}

#[test]
fn a_failed_run_is_saved_too_but_only_one() {
    let project = mixed();
    assert_has(&project.kreplay(&["test", "--trace-out", "run.jsonl"]).refused(), "there are 4 scenarios");
    assert_has(
        &project.kreplay(&["test", "scenarios/a.yaml", "--trace-out", "scenarios/a.yaml"]).refused(),
        "which format",
    );
    assert_eq!(project.kreplay(&["test", "scenarios/b.yml", "--trace-out", "run.jsonl"]).status, 1);
    assert_has(&project.read("run.jsonl"), "node-1");
}

#[test]
fn a_long_run_forgets_old_events_and_fails_with_the_same_words() {
    let step =
        |number: u32| format!("{{patch: {{object: cm/a, merge: {{data: {{step: '{number}'}}}}}}}}, {{wait: 1s}},");
    let text = format!(
        "{{name: a, steps: [apply: {{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}, data: {{ballast: {}}}}}, {}
          expect: {{object: cm/a, matches: {{data: {{step: never}}}}}}]}}",
        "x".repeat(500_000),
        (0..12).map(step).collect::<String>()
    );
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.yaml");
    std::fs::write(&path, text).unwrap();
    let last_events = |text: &str| {
        let lines = text.lines().map(str::trim).filter(|line| line.starts_with("T+") || line.starts_with("data."));
        lines.map(String::from).collect::<Vec<_>>()
    };
    let whole = kreplay::Scenario::open(&path).unwrap().run(&kreplay::Registry::built_in()).err().unwrap().to_string();
    let output = assert_cmd::Command::new(env!("CARGO_BIN_EXE_kreplay")).arg("test").arg(&path).output().unwrap();
    assert_has(&whole, "T+8s changed");
    assert_eq!(last_events(&String::from_utf8_lossy(&output.stdout)), last_events(&whole));
}

#[test]
fn a_saved_run_lasts_to_the_end_of_its_last_wait() {
    let project = Project::with(&[("a.yaml", include_str!("cases/rollout-waits.yaml"))]);
    project.kreplay(&["test", "a.yaml", "--trace-out", "run.jsonl"]).ok();
    let trace = kreplay::Trace::open(project.0.path().join("run.jsonl")).unwrap();
    let (start, end) = kreplay::Replay::new(&trace, &kreplay::Registry::default()).run().unwrap().reading.span.unwrap();
    assert_eq!(end.since(start).as_secs(), 200);
    assert_has(&project.kreplay(&["verify", "run.jsonl", "-o", "json"]).ok(), "failing-condition");
}

#[test]
fn snapshots_that_no_scenario_takes_are_told() {
    let scenario = "{name: a, steps: [snapshot: done]}";
    let project = Project::with(&[("scenarios/pods/a.yaml", scenario), ("scenarios/pods-b.yaml", scenario)]);
    assert_eq!(project.kreplay(&["test", "--update"]).stderr, "");
    for stem in ["pods-a-renamed", "pods-deleted-done", "other-done", "pods-a__rust"] {
        project.write(&format!("snapshots/scenarios/{stem}.snap"), "");
    }
    let told = |path| {
        let run = project.kreplay(&["test", path]);
        assert_eq!(run.status, 0, "{}", run.stdout);
        let stem =
            |line: &str| Some(line.strip_prefix("warning: snapshots/scenarios/")?.split_once(".snap")?.0.to_owned());
        run.stderr.lines().filter_map(stem).collect::<Vec<_>>()
    };
    assert_eq!(told("scenarios"), ["other-done", "pods-a-renamed", "pods-deleted-done"]);
    assert_eq!(told("scenarios/pods"), ["pods-a-renamed", "pods-deleted-done"]);
    assert_eq!(told("scenarios/pods/a.yaml"), [""; 0]);
}

#[test]
fn a_folder_is_applied_in_the_order_of_its_names() {
    let map = |value: &str| {
        format!(
            r#"{{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {{"name": "a"}}, "data": {{"k": "{value}"}}}}"#
        )
    };
    let project = Project::with(&[
        ("a.yaml", "{name: a, steps: [apply: app, expect: {object: cm/a, matches: {data: {k: last}}}]}"),
        ("b.yaml", "{name: b, steps: [apply: app/docs]}"),
        ("app/1.yml", &map("first")),
        ("app/2.json", &map("last")),
        ("app/3.yaml", "# nothing yet"),
        ("app/overlay/4.yaml", &map("nested")),
        ("app/README.md", "text"),
        ("app/docs/README.md", "text"),
    ]);
    project.kreplay(&["test", "a.yaml"]).ok();
    assert_has(&project.kreplay(&["test", "b.yaml"]).stdout, "app/docs: holds no manifest");
}
