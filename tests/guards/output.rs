//! Output that goes to a closed pipe, or into XML.

use std::process::{Command, Stdio};

use crate::assert_says;
use crate::support::kreplay;
use crate::support::samples::{event, lines_of, pod, service};

const HEALTHY: &str = "recordings/rollout/watch.jsonl.zst";
const STALLED: &str = "recordings/stalled-controllers/watch.jsonl.zst";

const FAILING_STEPS: &str = "steps:\n  - expect: {object: pod/missing, matches: {kind: Pod}}\n";

/// The exit status and standard error of a run whose output nobody reads.
fn into_closed_pipe(arguments: &[&str]) -> (Option<i32>, String) {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = Command::new(env!("CARGO_BIN_EXE_kreplay"));
    let output = command.args(arguments).stdin(Stdio::null()).stdout(writer).output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn a_closed_pipe_is_quiet_and_leaves_the_exit_status() {
    let folder = tempfile::tempdir().unwrap();
    let failing = folder.path().join("failing.yaml");
    std::fs::write(&failing, format!("name: fails\n{FAILING_STEPS}")).unwrap();
    let cases: [(&[&str], i32); 6] = [
        (&["verify", STALLED], 1),
        (&["verify", STALLED, "-o", "json"], 1),
        (&["test", failing.to_str().unwrap()], 1),
        (&["verify", HEALTHY], 0),
        (&["replay", HEALTHY, "-o", "yaml"], 0),
        (&["convert", HEALTHY, "--out", "-"], 0),
    ];
    for (arguments, status) in cases {
        assert_eq!(into_closed_pipe(arguments), (Some(status), String::new()), "{arguments:?}");
    }
}

#[track_caller]
fn assert_is_fit_for_xml(text: &str) {
    let is_allowed = |character| matches!(character, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..);
    assert!(text.chars().all(is_allowed), "{text:?}");
    assert_says(text, r"odd\u{fffe}\u{ffff}");
}

#[test]
fn junit_has_no_character_that_xml_forbids() {
    let mut unready = pod("odd\u{fffe}\u{ffff}\u{1}", "10.0.0.1");
    unready["status"]["conditions"][0]["status"] = "False".into();
    let events = [event(0, "ADDED", &unready), event(60, "ADDED", &service())];
    assert_is_fit_for_xml(&kreplay(&["verify", "-", "-o", "junit"], lines_of(&events)).ok());

    let folder = tempfile::tempdir().unwrap();
    let scenario =
        format!("name: \"odd\\uFFFE\\uFFFF\\x01\"\n{}", FAILING_STEPS.replace("pod/missing", "\"pod/a\\uFFFE\""));
    std::fs::write(folder.path().join("odd\u{fffe}.yaml"), scenario).unwrap();
    let run = kreplay(&["test", folder.path().to_str().unwrap(), "-o", "junit"], "");
    assert_eq!(run.status, 1, "{}", run.stderr);
    assert_is_fit_for_xml(&run.stdout);
}
