//! `verify`, `timeline`, `history`, `why`, `diff` and `report`, through the command line.

#[path = "../support/mod.rs"]
mod support;

mod causes;
mod commands;
mod components;
mod degraded;
mod family;
mod findings;
mod habits;
mod healthy;
mod innocence;
mod large;
mod manual;
mod problems;
mod quotas;
mod refusals;
mod sampling;
mod selectors;
mod symptoms;
mod tamper;
mod throttling;
mod volumes;
mod what_if;

use std::path::{Path, PathBuf};

use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};
use serde_json::Value;
use support::samples::lines_of;
use support::{folders_in, json_lines, kreplay, recordings, unpack};

fn trace(recording: &str) -> String {
    format!("recordings/{recording}/watch.jsonl.zst")
}

fn events_of(folder: &Path) -> Vec<Value> {
    json_lines(&unpack(folder.join("watch.jsonl.zst")))
}

/// Those with scripted kubelets, and those with real ones.
fn all_recordings() -> Vec<PathBuf> {
    [recordings(), folders_in(Path::new("recordings/kubelets"))].concat()
}

fn healthy_recordings() -> Vec<PathBuf> {
    all_recordings().into_iter().filter(|folder| !folder.to_string_lossy().contains("stalled")).collect()
}

/// The verdict on `input`, whose exit status must agree with it.
fn verdict(arguments: &[&str], input: String) -> Value {
    let run = kreplay(&[&["verify", "-o", "json"], arguments].concat(), input);
    let verdict: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{}", run.stderr));
    assert_eq!(run.status, i32::from(!messages(&verdict["findings"]).is_empty()));
    verdict
}

fn verify<'a>(events: impl IntoIterator<Item = &'a Value>) -> Value {
    verdict(&["-"], lines_of(events))
}

fn messages(notices: &Value) -> Vec<&str> {
    notices.as_array().unwrap().iter().map(|notice| notice["message"].as_str().unwrap()).collect()
}

/// A seeded choice of `cases` for a trace of `length` events, so that a test replays about 1,500 events of each trace,
/// and at least three cases of even the longest. `KREPLAY_EFFORT=100` multiplies that.
fn sample<T>(mut cases: Vec<T>, length: usize) -> Vec<T> {
    let mut random = ChaCha8Rng::seed_from_u64(length as u64);
    while cases.len() > (1500 * effort() / length).max(3) {
        cases.remove((random.next_u64() % cases.len() as u64) as usize);
    }
    cases
}

fn effort() -> usize {
    std::env::var("KREPLAY_EFFORT").map_or(1, |effort| effort.parse().unwrap())
}
