//! Runs every scenario in `scenarios/`, and compares its snapshots through `insta`.

mod owners;
mod stability;

use kreplay::{Registry, Scenario};

#[test]
fn every_scenario_passes() {
    let (scenarios, mut failures) = (Scenario::files_in("scenarios").unwrap(), Vec::new());
    // Inside `glob!`, insta goes on after a changed snapshot, so that one review has them all.
    insta::glob!("../../scenarios", "**/*.yaml", |path| {
        if !scenarios.iter().any(|scenario| path.ends_with(scenario)) {
            return;
        }
        match Scenario::open(path).and_then(|scenario| scenario.run(&Registry::built_in())) {
            Ok(finished) => finished.snapshots.into_iter().for_each(|snapshot| {
                insta::with_settings!({
                    snapshot_path => snapshot.folder,
                    snapshot_suffix => "",
                    prepend_module_to_snapshot => false,
                    omit_expression => true,
                }, {
                    insta::assert_snapshot!(snapshot.stem, snapshot.text);
                });
            }),
            Err(error) => failures.push(error.to_string()),
        }
    });
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}
