//! `verify` samples its shadows unless it is to count every write. Both ways must tell the same.

use std::time::Duration;

use kreplay::Time;
use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

use crate::support::kreplay;
use crate::support::samples::lines_of;
use crate::{all_recordings, effort, events_of};

const WRITTEN_BY_CONTROLLERS: [&str; 5] = ["Endpoints", "EndpointSlice", "ReplicaSet", "Deployment", "Pod"];

fn time_of(event: &Value) -> Time {
    event["time"].as_str().unwrap().parse().unwrap()
}

/// `events` up to some point, with those of one kind late or missing for a while.
fn disturbed(events: &[Value], random: &mut ChaCha8Rng) -> Vec<Value> {
    let mut below = |limit: usize| (random.next_u64() % limit as u64) as usize;
    let mut events = events[..events.len().min(400 + below(1200))].to_vec();
    let kind = WRITTEN_BY_CONTROLLERS[below(WRITTEN_BY_CONTROLLERS.len())];
    let from = time_of(&events[events.len() / 3 + below(events.len() / 2)]);
    let until = from + Duration::from_millis(below(12_000) as u64);
    let is_hit = |event: &Value| event["object"]["kind"] == kind && (from..until).contains(&time_of(event));
    if below(3) == 0 {
        events.retain(|event| !is_hit(event));
    }
    events.iter_mut().filter(|event| is_hit(event)).for_each(|event| event["time"] = json!(until));
    events.sort_by_key(time_of);
    events
}

/// The problems, the undecided writes and the conclusion.
fn told(trace: &str, arguments: &[&str]) -> (i32, String) {
    let run = kreplay(&[&["verify", "-"], arguments].concat(), trace);
    let is_about_checks = |section: &str| section.starts_with("Controller ") || section.starts_with("Not checked");
    (run.status, run.stdout.split("\n\n").filter(|it| !is_about_checks(it)).collect::<Vec<_>>().join("\n\n"))
}

#[test]
fn sampling_changes_no_finding_and_no_problem() {
    let mut statuses = Vec::new();
    for (seed, folder) in all_recordings().iter().enumerate() {
        let (events, mut random) = (events_of(folder), ChaCha8Rng::seed_from_u64(seed as u64));
        for case in 0..2 * effort() {
            let trace = lines_of(&disturbed(&events, &mut random));
            let tolerance = format!("--tolerance={}s", 1 + random.next_u64() % 6);
            let sampled = told(&trace, &[&tolerance]);
            assert_eq!(sampled, told(&trace, &[&tolerance, "--controllers"]), "case {case} of {}", folder.display());
            statuses.push(sampled.0);

            let namespaces: Vec<_> =
                events.iter().filter_map(|it| it["object"]["metadata"]["namespace"].as_str()).collect();
            let namespace = namespaces[random.next_u64() as usize % namespaces.len().min(400)];
            let focused = told(&trace, &[&tolerance, "-n", namespace]);
            let exact = told(&trace, &[&tolerance, "-n", namespace, "--controllers"]);
            assert_eq!(focused, exact, "case {case} of {}, in {namespace}", folder.display());
        }
    }
    assert!(statuses.contains(&0) && statuses.contains(&1) && !statuses.contains(&2), "{statuses:?}");
}
