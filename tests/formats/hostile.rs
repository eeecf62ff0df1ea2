//! Input that is damaged, or made to do harm.

use kreplay::{Registry, Replay};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::samples::*;
use crate::{Scratch, assert_says, native, trace};

fn samples() -> Vec<Vec<u8>> {
    let pods = [pod("a", 1), pod("b", 2)];
    let watch = pods.clone().map(|pod| watch_event(0, "ADDED", pod));
    let wrapped: Vec<Value> = audit_entries().iter().map(|entry| json!({"message": entry.to_string()})).collect();
    let texts = [
        lines(&watch),
        yaml(&watch),
        format!("{:#}", list(&pods)),
        yaml(&[list(&pods)]),
        lines(&audit_entries()),
        json!({"events": wrapped}).to_string(),
        lines(&audit_entries().iter().map(cloud_logging).collect::<Vec<_>>()),
        insights_csv(),
        KWOK.into(),
    ];
    texts.map(String::into_bytes).into_iter().chain([simkube(2), native::FIXTURE.into(), gzip(yaml(&watch))]).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_reader_panics_or_hangs(
        mut bytes in prop::sample::select(samples()),
        edits in prop::collection::vec((any::<Index>(), prop_oneof![any::<u8>(), prop::sample::select(b"{}[]\",:-\n 0".to_vec())], 0..3), 0..4),
        end in prop::option::of(any::<Index>()),
        skip_bad: bool,
    ) {
        for (place, byte, edit) in edits {
            let place = place.index(bytes.len());
            match edit {
                0 => bytes[place] = byte,
                1 => bytes.insert(place, byte),
                _ => drop(bytes.remove(place)),
            }
        }
        bytes.truncate(end.map_or(usize::MAX, |end| end.index(bytes.len())));
        let registry = Registry::built_in().only(&["garbage-collector"]).unwrap();
        match Replay::new(&trace(bytes).skip_bad(skip_bad), &registry).run() {
            Ok(run) => prop_assert!(run.reading.events < 20),
            Err(error) => {
                let message = error.to_string();
                prop_assert!(message.contains("input") || message.contains("no events"), "{message}");
            }
        }
    }
}

/// The message with which `bytes` are refused by a program that has 1 GiB for its data.
#[cfg(unix)]
#[track_caller]
fn refusal(bytes: impl AsRef<[u8]>) -> String {
    let scratch = Scratch::new();
    let script = r#"ulimit -d 1048576 && exec "$0" replay "$1""#;
    let arguments = ["-c", script, env!("CARGO_BIN_EXE_kreplay"), &scratch.file("input", bytes)];
    let output = std::process::Command::new("sh").args(arguments).output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2), "{message}");
    message
}

const YAML_POD: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n";

#[cfg(unix)]
#[test]
fn deep_nesting_is_refused() {
    let deep = "[".repeat(129) + &"]".repeat(129);
    let object = format!(r#"{{"kind":"Pod","metadata":{{"name":"a"}},"spec":{deep}}}"#);
    let logged = answered(1, "create", "pods", json!("OBJECT")).to_string().replace("\"OBJECT\"", &object);
    let wrapped = json!({"message": logged}).to_string();
    for input in [format!(r#"{{"items":[{object}]}}"#), object, logged, wrapped, format!("{YAML_POD}spec: {deep}\n")] {
        assert_says(&refusal(input), "limit of 128 levels");
    }
    assert_says(&refusal(r#"{"items":["#.repeat(1000)), "limit of 8 lists");
    assert_says(&refusal([&simkube(2)[..40], &[0x91; 10_000]].concat()), "SimKube trace cannot be read");
}

#[cfg(unix)]
#[test]
fn alias_bombs_are_refused() {
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(","));
    let wide = format!("{YAML_POD}a0: &a0 [x]\n{}", (1..12).map(level).collect::<String>());
    let long = format!("{YAML_POD}a0: &a0 {}\n{}", "x".repeat(100_000), (1..6).map(level).collect::<String>());
    for bomb in [wide, long] {
        assert_says(&refusal(bomb), "is past the limit");
    }
}

#[cfg(unix)]
#[test]
#[ignore = "slow without optimisation"]
fn huge_objects_and_compression_bombs_are_refused() {
    let huge = with(pod("a", 1), json!({"spec": {"text": "x".repeat(17 << 20)}}));
    let as_yaml = format!("{YAML_POD}text: {}\n", huge["spec"]["text"]);
    for input in
        [lines(&[answered(1, "create", "pods", huge.clone())]), list(std::slice::from_ref(&huge)).to_string(), as_yaml]
    {
        assert_says(&refusal(input), "limit of 16 MiB");
    }

    let bomb = |start: &str, filler: &str| {
        let frame = zstd::encode_all(filler.repeat((4 << 20) / filler.len()).as_bytes(), 1).unwrap();
        [zstd::encode_all(start.as_bytes(), 1).unwrap(), frame.repeat(4096)].concat()
    };
    let starts = [
        ("", "\0"),
        ("", "a\n"),
        (r#"{"object":""#, "a"),
        (YAML_POD, "\n"),
        (YAML_POD, "a"),
        ("@message\n", "a"),
        ("@message\n", ",\n"),
    ];
    for (start, filler) in starts {
        assert_says(&refusal(bomb(start, filler)), "limit of");
    }
}
