//! Every format that is read or written, through the command line and the public API.

#[path = "../support/mod.rs"]
mod support;

mod audit;
mod bundles;
mod clocks;
mod clouds;
#[cfg(feature = "live")]
mod connect;
mod convert;
mod holes;
mod hostile;
mod incidents;
mod native;
mod objects;
mod overlap;
mod public;
#[cfg(all(feature = "live", unix))]
mod record;
mod samples;
mod saving;
mod shipped;
mod simulators;

use std::collections::BTreeMap;
use std::path::Path;

use kreplay::{Event, Fact, Store, Trace};
use serde_json::Value;
use tempfile::TempDir;

fn trace(bytes: impl Into<Vec<u8>>) -> Trace {
    Trace::from_bytes("input", bytes)
}

#[track_caller]
fn events(trace: &Trace) -> Vec<Event> {
    trace.events().unwrap().collect::<Result<_, _>>().unwrap()
}

#[track_caller]
fn end_state(trace: &Trace) -> Store {
    let mut store = Store::default();
    events(trace).iter().for_each(|event| store.apply(event).for_each(drop));
    store
}

/// The objects at a trace's end, by names such as `Pod shop/a`.
#[track_caller]
fn objects(trace: &Trace) -> BTreeMap<String, Value> {
    end_state(trace).objects().map(|object| (object.key().to_string(), object.tree())).collect()
}

/// A line for each event.
#[track_caller]
fn story(trace: &Trace) -> Vec<String> {
    let line = |event: &Event| match &event.fact {
        Fact::Added(object) => format!("added {}", object.key()),
        Fact::Modified(object) => format!("modified {}", object.key()),
        Fact::Deleted(object) => format!("deleted {}", object.key()),
        Fact::Unknown(key) => format!("unknown {key}"),
        Fact::Refused { key, verb, code, message } => format!("refused {verb} {key}: {code} {message}"),
        Fact::Listed(scope) => format!("listed {scope}"),
        Fact::Gap(scope) => format!("gap {scope}"),
        _ => "bookmark".into(),
    };
    events(trace).iter().map(line).collect()
}

/// The path of a file or folder in `cases`.
fn case(name: &str) -> String {
    format!("tests/formats/cases/{name}")
}

/// What `verify -o json` says, and its warnings.
#[track_caller]
fn verify(arguments: &[&str], input: &str) -> (Value, String) {
    let run = support::kreplay(&[&["verify", "-o", "json"], arguments].concat(), input);
    (serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{}", run.stderr)), run.stderr)
}

/// The messages of a verdict's findings.
fn findings(verdict: &Value) -> Vec<&str> {
    verdict["findings"].as_array().unwrap().iter().map(|finding| finding["message"].as_str().unwrap()).collect()
}

/// A folder for a test's files.
struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    fn file(&self, name: &str, bytes: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        std::fs::create_dir_all(Path::new(&path).parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }
}

#[track_caller]
fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}
