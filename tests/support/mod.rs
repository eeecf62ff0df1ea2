//! What the test crates share.
#![allow(dead_code, reason = "each test crate uses a part of this")]

pub mod audit;
pub mod cluster;
pub mod report;
pub mod samples;

use std::path::{Path, PathBuf};
use std::process::Output;

use serde_json::Value;

/// The folders of the bundled recordings.
pub fn recordings() -> Vec<PathBuf> {
    folders_in(Path::new("recordings"))
}

pub fn folders_in(folder: &Path) -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    folders.retain(|folder| folder.join("watch.jsonl.zst").exists());
    folders.sort();
    assert!(!folders.is_empty(), "no recordings in {}", folder.display());
    folders
}

/// The text of a zstd file.
pub fn unpack(path: impl AsRef<Path>) -> String {
    String::from_utf8(zstd::decode_all(std::fs::File::open(path).unwrap()).unwrap()).unwrap()
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// How a run of the program ended.
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// The output of a run that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, 0, "{}", self.stderr);
        self.stdout
    }

    /// The message of a run that must have refused its input.
    #[track_caller]
    pub fn refused(self) -> String {
        assert_eq!((self.status, self.stdout.as_str()), (2, ""), "{}", self.stderr);
        self.stderr
    }
}

/// Runs the program with `stdin`.
pub fn kreplay(arguments: &[&str], stdin: impl Into<Vec<u8>>) -> Run {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_kreplay"));
    let Output { status, stdout, stderr } = command.args(arguments).write_stdin(stdin).output().unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { status: status.code().expect("ended by a signal"), stdout, stderr }
}

/// Compares `text` with `snapshots/FOLDER/NAME.snap`.
#[track_caller]
pub fn assert_snapshot(folder: &str, name: &str, text: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("snapshots").join(folder);
    insta::with_settings!({snapshot_path => path, prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, text);
    });
}

/// The program, to be given its arguments. On Linux it aborts if it maps more than 1 GiB.
pub fn under_a_memory_cap() -> std::process::Command {
    let cap = if cfg!(target_os = "linux") { "ulimit -v 1048576 && " } else { "" };
    let mut command = std::process::Command::new("sh");
    command.args(["-c", &format!(r#"{cap}exec "$0" "$@""#), env!("CARGO_BIN_EXE_kreplay")]);
    command
}
