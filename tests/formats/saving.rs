//! What writing a file leaves behind.
#![cfg(target_os = "linux")]

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use crate::Scratch;
use crate::samples::*;
use crate::support::kreplay;

#[test]
fn a_replaced_file_keeps_its_mode() {
    let scratch = Scratch::new();
    let out = scratch.file("out.jsonl", "old");
    fs::set_permissions(&out, Permissions::from_mode(0o600)).unwrap();
    kreplay(&["convert", "-", "--out", &out], pod("a", 1).to_string()).ok();
    assert!(fs::read_to_string(&out).unwrap().contains("uid-a"));
    assert_eq!(fs::metadata(&out).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn ctrl_c_leaves_no_temporary_file() {
    let (temporary, output) = (Scratch::new(), Scratch::new());
    let mut program = Command::new(env!("CARGO_BIN_EXE_kreplay"))
        .args(["convert", "-", "--out", &output.path("out.kre")])
        .env("TMPDIR", temporary.path(""))
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let events = lines(&[watch_event(0, "ADDED", pod("a", 1))]).repeat(50_000);
    program.stdin.take().unwrap().write_all(events.as_bytes()).unwrap();

    let is_writing = || {
        let mut open = fs::read_dir(format!("/proc/{}/fd", program.id())).unwrap().flatten();
        open.any(|file| fs::read_link(file.path()).is_ok_and(|target| target.starts_with(output.path(""))))
    };
    let mut waits = 0..1_000_000;
    while !is_writing() {
        waits.next().expect("the output is opened");
    }
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", program.id())]).status().unwrap().success());
    assert!(!program.wait().unwrap().success());
    for folder in [temporary, output] {
        assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 0);
    }
}
