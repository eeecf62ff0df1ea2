//! `--controller`, with the real programs in `examples/`.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::outside::says;
use crate::support::{Run, kreplay};
use crate::text;

const KOPF_VERSION: &str = "1.45.2";
const BACKUP: &str = "examples/kopf/backup.yaml";

#[track_caller]
fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

/// The command for the operator with this `flaw`. kopf is installed when it is missing.
fn kopf(flaw: &str) -> String {
    let home = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("kopf-{KOPF_VERSION}"));
    if !home.join("bin/kopf").exists() {
        succeed(Command::new("python3").args(["-m", "venv"]).arg(&home));
        succeed(Command::new(home.join("bin/pip")).args(["install", &format!("kopf=={KOPF_VERSION}")]));
    }
    format!("FLAW={flaw} '{}/bin/kopf' run --standalone -A examples/kopf/backups.py", home.display())
}

fn pass_with_their_snapshots(times: &str) {
    let kube_rs = Path::new(env!("CARGO_BIN_EXE_kreplay")).with_file_name("examples/kube-rs");
    assert!(kube_rs.exists(), "run `cargo build --example kube-rs` first");
    succeed(&mut Command::new("cluster/install"));
    let programs = [
        ("examples/greeting.yaml", text(&kube_rs)),
        (BACKUP, &kopf("")),
        ("examples/controller-manager", "examples/controller-manager/run"),
    ];
    for (scenarios, program) in programs {
        let run = kreplay(&["test", scenarios, "--controller", program, "--repeat", times], "");
        says(&run, 0, &[" 0 failed, 0 skipped"]);
        print!("{}", run.stdout);
    }
}

fn explore(flaw: &str, failures: &TempDir) -> Run {
    let run = kreplay(&["explore", BACKUP, "--controller", &kopf(flaw), "--save-in", text(failures.path())], "");
    println!("{flaw}: {}", run.stdout.lines().next().unwrap_or_default());
    run
}

#[test]
#[ignore = "needs kopf and kube-controller-manager"]
fn the_examples_pass_with_their_snapshots() {
    pass_with_their_snapshots("1");
}

#[test]
#[ignore = "takes ten minutes"]
fn sweep_the_examples_have_the_same_snapshots_in_twenty_runs() {
    pass_with_their_snapshots("20");
}

#[test]
#[ignore = "takes ten minutes"]
fn sweep_the_planted_flaws_are_found_and_the_mended_operator_has_none() {
    let flaws = [
        ("lost-work", ["is killed after", "Pod default/orders is missing"]),
        ("duplicate", ["sees no change to pods", "Pod default/orders-* has leaked"]),
        ("early-finalizer", ["is killed after", "ConfigMap catalog/default.carts has leaked"]),
    ];
    for (flaw, story) in flaws {
        let failures = TempDir::new().unwrap();
        says(&explore(flaw, &failures), 1, &story);
        let repeat = |flaw| kreplay(&["test", text(failures.path()), "--controller", &kopf(flaw)], "");
        says(&repeat(flaw), 1, &["1 failed", "the controller's last requests"]);
        says(&repeat(""), 0, &["1 passed"]);
    }
    let mended = explore("", &TempDir::new().unwrap());
    says(&mended, 0, &["1 passed"]);
    assert!(!mended.stdout.contains("went wrong"), "{}", mended.stdout);
}
