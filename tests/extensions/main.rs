//! The `brokers` family, `global-services` and `enlist`.

#[path = "../support/mod.rs"]
mod support;

mod broker_cases;
mod broker_replays;
mod bundled;
mod enlist;
mod global_services;

use std::time::Duration;

use kreplay::{Engine, Event, Observer, Registry, Replay, Simulation, Trace, write_jsonl};
use serde_json::{Value, json};

const SECOND: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_secs(60);

fn only(names: &[&str]) -> Registry {
    Registry::built_in().only(names).unwrap()
}

/// The one object that `target` names.
#[track_caller]
fn get(simulation: &Simulation, target: &str) -> Value {
    let found = simulation.find(target).unwrap();
    assert_eq!(found.len(), 1, "{target}");
    found[0].tree()
}

fn names(simulation: &Simulation, target: &str) -> Vec<String> {
    simulation.find(target).unwrap().iter().map(|object| object.name().to_owned()).collect()
}

fn jsonl<'a>(events: impl IntoIterator<Item = &'a Event>) -> String {
    let mut text = Vec::new();
    events.into_iter().for_each(|event| write_jsonl(&mut text, event).unwrap());
    String::from_utf8(text).unwrap()
}

/// A watch log as kubectl would leave it: each event a second after 2026 began, a type and an object.
fn watch_log(events: &[(u32, &str, &Value)]) -> String {
    let line = |(second, r#type, object): &(u32, &str, &Value)| {
        let time = kreplay::Time::from_unix_seconds(1_767_225_600 + i64::from(*second));
        format!("{}\n", json!({"time": time, "type": r#type, "object": object}))
    };
    events.iter().map(line).collect()
}

/// The engine at the end of a trace, and `later` than that.
fn replay(text: &str, registry: &Registry, later: Duration) -> Engine {
    let mut engine = Replay::new(&Trace::from_bytes("trace", text), registry).run().unwrap().engine;
    engine.advance_to(engine.now() + later).unwrap();
    engine
}

/// The writes that the real controllers owe.
fn due<O: Observer>(engine: &Engine<O>) -> Vec<String> {
    let wants = engine.wants().into_iter().filter(|want| want.due_since.is_some());
    wants.flat_map(|want| want.writes).map(|write| write.to_string()).collect()
}

fn mode_of<O: Observer>(engine: &Engine<O>, name: &str) -> String {
    engine.activity().find(|activity| activity.reconciler == name).unwrap().mode.to_string()
}

fn reports<O: Observer>(engine: &Engine<O>) -> String {
    engine.reports().collect::<Vec<_>>().join("\n")
}

const NOTHING: [&str; 0] = [];

#[test]
fn none_of_them_has_anything_to_do_in_a_real_recording() {
    const NAMES: [&str; 5] = ["broker", "service-class", "service-plan", "global-services", "enlist"];
    let registry = only(&NAMES);
    for folder in support::recordings() {
        let run = Replay::new(&Trace::open(folder.join("watch.jsonl.zst")).unwrap(), &registry).run().unwrap();
        let own = run.engine.activity().filter(|activity| NAMES.contains(&activity.reconciler));
        assert_eq!(own.map(|activity| activity.reconciles).collect::<Vec<_>>(), [0; 5], "{}", folder.display());
    }
}

#[test]
fn an_unknown_setting_is_an_error_that_lists_the_known_ones() {
    let refusal =
        |setting| support::kreplay(&["replay", "traces/simulated-enlist.jsonl", "--set", setting], "").refused();
    let error = refusal("global-services.zone=a");
    for known in [
        "did you mean `global-services.zones`",
        "global-services.mirrorNamespace",
        "enlist.quirks",
        "broker.relistInterval",
    ] {
        assert!(error.contains(known), "{error}");
    }
    assert!(refusal("enlist.quirks=stale-targets").contains("did you mean `stale-target`"));
    assert!(refusal("broker.relistInterval=daily").contains("not a duration"));
    assert!(refusal("global-services.zones=a,,b").contains("cannot be empty"));
}
