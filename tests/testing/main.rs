//! Tests of the tools for testing: scenario files, `kreplay test`, and the Rust API.

#[path = "../support/mod.rs"]
mod support;

#[cfg(feature = "live")]
mod against;
mod authoring;
mod command;
mod expectations;
mod explore;
mod faults;
mod format;
mod from_trace;
mod invariants;
mod rust;
mod world;

use std::fs;
use std::process::Output;

use kreplay::{Finished, Registry, Scenario};
use support::Run;
use tempfile::TempDir;

/// Runs a scenario that lies beside the bundled manifests. `text` begins on its second line.
fn run(text: &str) -> Result<Finished, String> {
    Scenario::parse("scenarios/manifests/test.yaml", &format!("name: test\n{}", text.trim_start_matches('\n')))
        .and_then(|scenario| scenario.run(&Registry::built_in()))
        .map_err(|error| error.to_string().replace("scenarios/manifests/", ""))
}

#[track_caller]
fn passes(text: &str) -> Finished {
    run(text).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn failure(text: &str) -> String {
    run(text).err().unwrap_or_else(|| panic!("this passed:\n{text}"))
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}

/// The output without the times.
fn timeless(output: &str) -> String {
    let is_time = |word: &&str| {
        word.trim_matches(['(', ')']).trim_end_matches(['m', 's']).parse::<f64>().is_ok() && word.contains('s')
    };
    output
        .lines()
        .map(|line| line.split(' ').filter(|word| !is_time(word)).collect::<Vec<_>>().join(" ") + "\n")
        .collect()
}

/// A user's folder, in which the program runs.
struct Project(TempDir);

impl Project {
    fn with(files: &[(&str, &str)]) -> Self {
        let project = Self(TempDir::new().unwrap());
        files.iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.0.path().join(path)).unwrap()
    }

    fn has(&self, path: &str) -> bool {
        self.0.path().join(path).exists()
    }

    fn kreplay(&self, arguments: &[&str]) -> Run {
        self.kreplay_with(&[], arguments)
    }

    fn kreplay_with(&self, environment: &[(&str, &str)], arguments: &[&str]) -> Run {
        let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_kreplay"));
        command.current_dir(&self.0).env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
        let Output { status, stdout, stderr } = command.envs(environment.to_vec()).args(arguments).output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Run { status: status.code().expect("ended by a signal"), stdout, stderr }
    }
}
