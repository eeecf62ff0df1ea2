//! Watch logs as people have them.

use std::io::Write;

use kreplay::{Cluster, Object};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::laws::config;
use crate::support::{json_lines, kreplay, unpack};
use crate::{event, lines_of, pod, replay, service, trace_of};

fn recording() -> String {
    unpack("recordings/stalled-controllers/watch.jsonl.zst")
}

fn state_of(input: impl Into<Vec<u8>>) -> String {
    kreplay(&["replay", "-", "--only", "none", "-o", "json", "--show-managed-fields"], input).ok()
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn three_pods() -> Vec<String> {
    ["a", "b", "c"].map(|name| event(0, "ADDED", &pod(name, "10.0.0.1")).to_string()).into()
}

#[test]
fn every_way_of_saving_gives_the_same_state() {
    let clean = recording();
    let events = json_lines(&clean);
    let (first_half, second_half) = clean.split_at(clean.len() / 2);
    let variants: [(&str, Vec<u8>); 11] = [
        ("BOM", format!("\u{feff}{clean}").into()),
        ("CRLF", clean.replace('\n', "\r\n").into()),
        ("blank lines", clean.replace('\n', "\n\n  \n").into()),
        ("warning on top", format!("Warning: v1 Endpoints is deprecated in v1.33+\n{clean}").into()),
        ("prompt on top", format!("[ops@bastion ~]$ kubectl get pods -w\n{clean}").into()),
        ("concatenated", clean.replace('\n', "").into()),
        ("pretty", events.iter().map(|event| format!("{event:#}\n")).collect::<String>().into()),
        ("array", format!("{:#}", json!(events)).into()),
        ("UTF-16", format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("gzip in two members", [gzip(first_half), gzip(second_half)].concat()),
        ("zstd", zstd::encode_all(clean.as_bytes(), 1).unwrap()),
    ];
    let expected = state_of(clean);
    for (name, bytes) in variants {
        assert!(state_of(bytes) == expected, "{name}");
    }
}

#[test]
fn files_of_one_kind_each_are_merged() {
    let table =
        |path| kreplay(&["replay", path, "--kind", "pods,svc,ep,endpointslices,rs,deploy", "-o", "json"], "").ok();
    assert!(table("recordings/rollout/kubectl") == table("recordings/rollout/watch.jsonl.zst"));
}

#[test]
fn a_last_event_that_is_cut_off_at_any_byte_is_a_warning() {
    let mut last = pod("z", "10.0.0.9");
    last["spec"] = json!({"text": "é😀\u{1b}", "numbers": [15, 0, true, null]});
    let last = event(1, "ADDED", &last).to_string().replace('😀', "\\ud83d\\ude00");
    for (length, ending) in (1..last.len()).flat_map(|length| [(length, ""), (length, "\n")]) {
        let bytes = [three_pods().join("\n").as_bytes(), b"\n", &last.as_bytes()[..length], ending.as_bytes()].concat();
        let run = replay(&kreplay::Trace::from_bytes("log", bytes));
        assert_eq!(run.engine.store().objects().count(), 3);
        assert_eq!(run.reading.warnings[0].to_string(), "log:4:1: the file is cut off here; everything before is kept");
    }
}

#[test]
fn a_compressed_file_that_is_cut_off_keeps_what_is_whole() {
    let bytes = gzip(&recording());
    let run = kreplay(&["replay", "-"], &bytes[..bytes.len() / 2]);
    assert!(run.stderr.contains("cut off"), "{}", run.stderr);
    assert!(run.ok().contains(" pods"));
}

#[test]
fn damage_is_an_error_with_its_place_or_is_skipped_and_counted() {
    let deep = format!(r#"{{"type":"ADDED","object":{{"a":{}{}}}}}"#, "[".repeat(128), "]".repeat(128));
    let damaged = [
        (r#"{"type":"ADDED","object":{"kind":"Po"#, ":2:37: this event breaks off inside a string"),
        (r#"{"type":"ADDED","object":{"kind":"Pod","spec":"#, ":2:47: this event breaks off before its end"),
        (r#"{"type":"ADDED","object":{"kind" "Pod"}}"#, ":2:34: this event has `\"` where JSON needs `:`"),
        (r#"{"type":"CHANGED","object":{}}"#, ":2:9: this event has a bad `type`: unknown variant `CHANGED`"),
        (r#"{"type":"ADDED","object":{"kind":"Pod"}}"#, ":2:26: this event has no `metadata.name`"),
        (r#"{"time":"noon","type":"ADDED","object":{}}"#, ":2:9: this event has a bad `time`"),
        (r#"me":"2026-01-01T00:00:00Z"}"#, ":2:1: this is not the start of an event"),
        (&deep, "nests deeper than the limit of 128 levels"),
    ];
    for (line, complaint) in damaged {
        let mut lines = three_pods();
        lines.insert(1, line.into());
        let error = kreplay(&["replay", "-"], lines.join("\n")).refused();
        assert!(error.starts_with("error: standard input:2:") && error.contains(complaint), "{error}");
        assert!(error.contains("--skip-bad"));

        let summary = kreplay(&["replay", "-", "--skip-bad"], lines.join("\n")).ok();
        assert!(summary.contains("skipped 1 damaged event") && summary.contains("3 pods"), "{line}: {summary}");
    }
}

#[test]
fn no_input_is_an_error() {
    assert!(kreplay(&["replay", "-"], "").refused().contains("no events"));
    assert_eq!(kreplay(&["replay", "missing.jsonl"], "").refused(), "error: missing.jsonl: no such file or folder\n");
}

#[test]
fn the_oddities_of_a_watch_are_ordinary() {
    let versioned = |name, uid: &str, version: u32, ip| {
        let mut pod = pod(name, ip);
        pod["metadata"]["uid"] = uid.into();
        pod["metadata"]["resourceVersion"] = version.to_string().into();
        pod
    };
    let events = [
        event(0, "ADDED", &versioned("repeated", "r", 5, "10.0.0.1")),
        event(1, "MODIFIED", &versioned("repeated", "r", 7, "10.0.0.2")),
        event(2, "BOOKMARK", &json!({"kind": "Pod", "apiVersion": "v1", "metadata": {"resourceVersion": "8"}})),
        event(3, "ERROR", &json!({"kind": "Status", "code": 410, "message": "too old"})),
        event(4, "ADDED", &versioned("repeated", "r", 5, "10.0.0.1")),
        event(5, "MODIFIED", &versioned("unseen", "u", 9, "10.0.0.3")),
        event(6, "DELETED", &versioned("never-seen", "n", 10, "10.0.0.4")),
        event(7, "ADDED", &versioned("reused", "first", 11, "10.0.0.5")),
        event(8, "ADDED", &versioned("reused", "second", 13, "10.0.0.6")),
        event(9, "DELETED", &versioned("reused", "first", 12, "10.0.0.5")),
    ];
    let run = replay(&trace_of(&events));
    let pods: Vec<String> =
        run.engine.store().objects().map(|pod| format!("{} {}", pod.name(), pod.tree()["status"]["podIP"])).collect();
    assert_eq!(pods, [r#"repeated "10.0.0.2""#, r#"reused "10.0.0.6""#, r#"unseen "10.0.0.3""#]);
}

#[test]
fn time_is_inferred_from_the_objects_when_events_have_none() {
    let mut leaving = pod("a", "10.0.0.1");
    leaving["metadata"]["deletionTimestamp"] = "2025-01-01T00:10:30Z".into();
    leaving["metadata"]["deletionGracePeriodSeconds"] = 30.into();
    let events =
        [pod("a", "10.0.0.1"), leaving, pod("b", "10.0.0.2")].map(|pod| json!({"type": "ADDED", "object": pod}));
    let summary = kreplay(&["replay", "-"], lines_of(&events)).ok();
    assert!(summary.contains("2025-01-01 00:00:00 to 00:10:00 UTC (10m), times inferred"), "{summary}");
}

#[test]
fn clusters_are_kept_apart() {
    let folder = tempfile::tempdir().unwrap();
    let arguments = [("east", "10.1.0.1"), ("west", "10.2.0.1")].map(|(cluster, ip)| {
        let path = folder.path().join(cluster);
        std::fs::write(&path, lines_of(&[event(0, "ADDED", &service()), event(0, "ADDED", &pod("a", ip))])).unwrap();
        format!("{cluster}={}", path.display())
    });
    assert_eq!(
        kreplay(&["replay", &arguments[0], &arguments[1], "--kind", "ep", "-n", "shop", "-o", "table"], "").ok(),
        "CLUSTER   NAME   ENDPOINTS     AGE   DERIVED-BY\n\
         east      cart   10.1.0.1:80   0s    endpoints\n\
         west      cart   10.2.0.1:80   0s    endpoints\n"
    );
}

proptest! {
    #![proptest_config(config(3000))]

    #[test]
    fn our_scanner_accepts_exactly_what_serde_json_does(
        field in prop::collection::vec(
            prop::sample::select(vec![
                "{", "}", "[", "]", ",", ":", "\"", "\"k\":", "\"text\"", "\\", "\\u", "d83d", "\\ude00", "00e9", "é", "0", "12", "-", ".",
                "e", "999", "true", "nul", "l", " ", "\n", "\t",
            ]),
            1..7,
        )
    ) {
        let text = format!(r#"{{"kind":"Pod","metadata":{{"name":"a"}},"field":{}}}"#, field.concat());
        let ours = Object::parse(Cluster::default(), &text).ok().map(|object| object.tree());
        prop_assert_eq!(ours, serde_json::from_str::<Value>(&text).ok());
    }
}

#[test]
fn a_damaged_tar_archive_is_refused() {
    let header = format!("{:\0<257}{:\0<255}", "audit.log", "ustar");
    assert!(
        kreplay(&["replay", "-"], gzip(&(header + &recording()))).refused().contains("unpack it, and name the folder")
    );
}
