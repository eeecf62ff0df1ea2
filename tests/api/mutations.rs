//! Damaged definitions and objects are refused or stored, and never cause a panic.

use kreplay::{Cluster, Key, Kind, Patch, Write};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::{cases, simulated_server};

const KEYWORDS: [&str; 16] = [
    "type",
    "format",
    "default",
    "nullable",
    "pattern",
    "enum",
    "required",
    "items",
    "properties",
    "additionalProperties",
    "oneOf",
    "multipleOf",
    "x-kubernetes-list-type",
    "x-kubernetes-embedded-resource",
    "x-kubernetes-int-or-string",
    "x-kubernetes-validations",
];

/// The pointer of every value in `tree`.
fn pointers(tree: &Value, here: String, found: &mut Vec<String>) {
    let fields = tree.as_object().into_iter().flatten().map(|(name, value)| (name.replace('/', "~1"), value));
    let items = tree.as_array().into_iter().flatten().enumerate().map(|(index, item)| (index.to_string(), item));
    fields.chain(items).for_each(|(step, value)| pointers(value, format!("{here}/{step}"), found));
    found.push(here);
}

fn mutated(tree: &Value, random: &mut ChaCha8Rng) -> Value {
    let odd =
        json!([null, true, 0, -1, 0.5, 1e308, i64::MIN, u64::MAX, "", "é[", "object", "map", [], [null], {}, [{}]]);
    let (mut tree, mut all) = (tree.clone(), Vec::new());
    pointers(&tree, String::new(), &mut all);
    let other = match random.random() {
        true => odd.as_array().unwrap().choose(random).unwrap(),
        false => tree.pointer(all.choose(random).unwrap()).unwrap(),
    };
    let other = other.clone();
    match (tree.pointer_mut(all.choose(random).unwrap()).unwrap(), random.random()) {
        (Value::Object(fields), true) => drop(fields.insert(KEYWORDS.choose(random).unwrap().to_string(), other)),
        (Value::String(text), true) => *text = text.chars().filter(|_| random.random_ratio(9, 10)).collect(),
        (value, _) => *value = other,
    }
    tree
}

/// Damages each body that `table` creates objects with. Returns how many writes were accepted, and how many refused.
fn write_mutations(table: &str, seeds: u64) -> [usize; 2] {
    let (cases, mut counts) = (cases(table), [0, 0]);
    let creations: Vec<_> =
        cases.iter().map(|case| case.request()).filter(|request| request.verb == "create").collect();
    for seed in 0..seeds {
        let (mut server, mut random) = (simulated_server(), ChaCha8Rng::seed_from_u64(seed));
        for request in &creations {
            let is_definition = request.kind == "CustomResourceDefinition";
            let namespace = if request.namespace.is_empty() { "" } else { "default" };
            let key =
                Key::new(Cluster::default(), Kind::of(request.api_version, request.kind), namespace, request.name);
            let mut body = if request.body.is_object() { request.body.clone() } else { json!({}) };
            body["apiVersion"] = request.api_version.into();
            let damaged = if is_definition || random.random() { mutated(&body, &mut random) } else { body.clone() };
            for write in [Write::create(&key, damaged), Write::patch(&key, Patch::Merge(mutated(&body, &mut random)))] {
                counts[usize::from(server.write(&write).is_err())] += 1;
            }
            // The objects that follow need a definition, damaged or not.
            drop(server.write(&Write::create(&key, body)));
        }
    }
    counts
}

fn assert_survives(seeds: u64) {
    for table in ["definitions", "custom-resources", "cel-rules", "fields", "pod-specs", "workload-rules", "jobs"] {
        let [accepted, refused] = write_mutations(table, seeds);
        assert!(accepted > 0 && refused > 0, "{table}: {accepted} accepted, {refused} refused");
    }
}

#[test]
fn mutated_definitions_and_objects_cause_no_panic() {
    assert_survives(20);
}

#[test]
#[ignore = "slow"]
fn sweep_mutated_definitions_and_objects() {
    assert_survives(500);
}
