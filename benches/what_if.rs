//! How long `what-if` takes beside `verify`, from the start of the program to its end.
#![allow(missing_docs, reason = "criterion's macros make public items")]

use std::path::Path;
use std::process::Command;

use criterion::{Criterion, criterion_group, criterion_main};

/// Sixteen faults on real nodes. It is too large for the repository, which has a recording like it.
const FAULTS: &str = "../shared/incidents/faults/audit.jsonl.zst";
const BUNDLED: &str = "incidents/more-faults/audit.jsonl.zst";

fn kreplay(arguments: &str) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_kreplay")).args(arguments.split(' ')).output().unwrap();
    assert!(output.status.code() < Some(2), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn compare(criterion: &mut Criterion, name: &str, trace: &str, change: &str) {
    let mut group = criterion.benchmark_group(name);
    group.sample_size(10);
    let commands = [
        ("verify", format!("verify {trace}")),
        ("what-if", format!("what-if {trace} {change}")),
        ("confirm", format!("verify {trace} --confirm")),
    ];
    for (name, arguments) in commands {
        group.bench_function(name, |bencher| bencher.iter(|| kreplay(&arguments)));
    }
}

fn incident(criterion: &mut Criterion) {
    if Path::new(FAULTS).exists() {
        compare(criterion, "faults", FAULTS, "-n search --without configmap/settings@09:31:07");
    }
    compare(criterion, "more-faults", BUNDLED, "-n catalog --without configmap/addresses@11:47:21");
}

/// Among a thousand Deployments, the rollout of one is left out.
fn large_cluster(criterion: &mut Criterion) {
    let trace = format!("{}/what-if.kre", env!("CARGO_TARGET_TMPDIR"));
    kreplay(&format!("generate --pods 15000 --events 100000 --activity rollouts --out {trace}"));
    let timeline = kreplay(&format!("timeline {trace} --kind deployments"));
    let rollout = timeline.lines().find(|line| line.contains(" changed image ")).unwrap();
    let [time, _, path] = rollout.split_whitespace().take(3).collect::<Vec<_>>()[..] else { unreachable!() };
    let (_, name) = path.split_once('/').unwrap();
    // The timeline cuts times short.
    let time = time.split('.').next().unwrap();
    compare(criterion, "large", &trace, &format!("--without deployment/{name}@{time}"));
}

criterion_group!(benches, incident, large_cluster);
criterion_main!(benches);
