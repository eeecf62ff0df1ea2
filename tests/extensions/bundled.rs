//! The traces in `traces/`, and the commands that the manuals run on them.

use kreplay::{Registry, Scenario};

use crate::support::{assert_snapshot, kreplay};
use crate::{MINUTE, jsonl, mode_of, replay};

/// Each trace, its scenario, and its cluster there.
const TRACES: [(&str, &str, &str); 4] = [
    ("brokers", "brokers/outage", ""),
    ("east", "global-services/no-mirror", "east"),
    ("west", "global-services/no-mirror", "west"),
    ("enlist", "enlist/original", ""),
];

#[test]
fn the_traces_are_what_their_scenarios_give() {
    // What every cluster has would be most of each trace.
    let registry = Registry::built_in().without(&["bootstrap", "rbac", "service-account"]).unwrap();
    for (name, scenario, cluster) in TRACES {
        let run = Scenario::open(format!("scenarios/{scenario}.yaml")).unwrap().run(&registry).unwrap();
        let events = run.simulation.engine().observer().iter().filter(|event| event.fact.cluster().name() == cluster);
        // The command line names a file's cluster.
        let text = jsonl(events).replace(&format!(r#""cluster":"{cluster}","#), "");
        let path = format!("traces/simulated-{name}.jsonl");
        if std::env::var("INSTA_UPDATE").is_ok_and(|policy| policy == "always") {
            std::fs::write(&path, &text).unwrap();
        }
        assert!(std::fs::read_to_string(&path).unwrap() == text, "{path} is out of date; set INSTA_UPDATE=always");
    }
}

#[test]
fn tables_show_namespaced_entries_and_instances() {
    let run = Scenario::open("scenarios/brokers/namespaced.yaml").unwrap().run(&Registry::built_in()).unwrap();
    let trace = jsonl(run.simulation.engine().observer());
    let namespaced =
        kreplay(&["replay", "-", "-o", "table", "--kind", "servicebrokers,serviceclasses,serviceplans"], trace).ok();
    let instances =
        kreplay(&["replay", "traces/simulated-brokers.jsonl", "-o", "table", "--kind", "serviceinstances"], "").ok();
    assert_snapshot("extensions", "catalog-tables", &format!("{namespaced}\n{instances}"));
}

/// At every event of a healthy run, whatever a shadow wants is written in that same instant.
#[test]
fn a_shadow_finds_no_fault_with_a_run_of_its_own() {
    let families = [("brokers", "broker"), ("global-services", "global-services"), ("enlist", "enlist")];
    for (folder, reconciler) in families {
        let paths = std::fs::read_dir(format!("scenarios/{folder}")).unwrap().map(|entry| entry.unwrap().path());
        for path in paths.filter(|path| !path.ends_with("no-mirror.yaml") && !path.ends_with("settings.yaml")) {
            let mut registry = Registry::built_in().set("global-services.zones", "zone-a,zone-b").unwrap();
            if path.ends_with("original.yaml") {
                registry = registry.set("enlist.quirks", "all").unwrap();
            }
            let run = Scenario::open(&path).unwrap().run(&registry).unwrap();
            let events = run.simulation.engine().observer();
            let registry = registry.only(&[folder]).unwrap();
            let whole = replay(&jsonl(events), &registry, MINUTE / 6);
            assert_eq!(mode_of(&whole, reconciler), "shadows", "{}", path.display());
            assert!(path.ends_with("original.yaml") || !crate::reports(&whole).contains("quirk"), "{}", path.display());

            let trace = kreplay::Trace::from_bytes("run", jsonl(events));
            for instant in events.chunk_by(|a, b| a.time == b.time) {
                let moment: kreplay::Moment = instant[0].time.to_string().parse().unwrap();
                let wants = kreplay::Replay::new(&trace, &registry).until(moment).run().unwrap().engine.wants();
                assert!(wants.is_empty(), "{} at {moment}: {wants:?}", path.display());
            }
        }
    }
}
