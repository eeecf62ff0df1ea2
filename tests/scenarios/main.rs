//! Runs every scenario in `scenarios/`, and compares its snapshots through `insta`.

mod owners;
mod stability;
mod valid;

use std::collections::BTreeMap;

use kreplay::{Finished, Registry, Scenario};

#[test]
fn every_scenario_passes_and_writes_only_valid_objects() {
    let (scenarios, mut failures) = (Scenario::files_in("scenarios").unwrap(), Vec::new());
    let (open_api, mut invalid) = (valid::OpenApi::read(), BTreeMap::new());
    // Inside `glob!`, insta goes on after a changed snapshot, so that one review has them all.
    insta::glob!("../../scenarios", "**/*.yaml", |path| {
        if !scenarios.iter().any(|scenario| path.ends_with(scenario)) {
            return;
        }
        let outcome = Scenario::open(path).and_then(|scenario| scenario.run(&Registry::built_in()));
        if let Ok(Finished { simulation, .. }) = &outcome {
            invalid.extend(open_api.faults_written(simulation.engine().observer()));
            failures.extend(
                simulation.warnings().iter().map(ToString::to_string).filter(|it| it.contains("unknown field")),
            );
        }
        match outcome {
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
    assert!(invalid.is_empty(), "reconcilers wrote what the schema does not allow: {invalid:#?}");
}
