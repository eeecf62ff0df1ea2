//! Runs every scenario in `scenarios/`, and compares its snapshots through `insta`.

#[path = "../support/mod.rs"]
mod support;

use std::path::Path;

use kreplay::{Registry, Scenario};

#[test]
fn every_scenario_passes() {
    let mut failures = Vec::new();
    insta::glob!("../../scenarios", "*/*.yaml", |path: &Path| {
        let [folder, file] = [path.parent().unwrap(), path].map(|path| path.file_stem().unwrap().to_str().unwrap());
        if folder == "manifests" {
            return;
        }
        match Scenario::open(path).and_then(|scenario| scenario.run(&Registry::built_in())) {
            Ok(finished) => insta::with_settings!({snapshot_suffix => ""}, {
                for snapshot in finished.snapshots {
                    support::assert_snapshot("scenarios", &format!("{folder}-{file}-{}", snapshot.name), &snapshot.text);
                }
            }),
            Err(error) => failures.push(error.to_string()),
        }
    });
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}
