//! The native log.

use kreplay::{Event, Moment, Registry, Replay, Trace};
use serde_json::json;

use crate::samples::*;
use crate::support::kreplay;
use crate::{Scratch, assert_says, events, trace};

/// One event of each type, as version 1 stores them.
pub const FIXTURE: &[u8] = include_bytes!("fixtures/version-1.kre");
const FIXTURE_EVENTS: &str = include_str!("fixtures/version-1.jsonl");

fn packed(text: impl Into<Vec<u8>>) -> Vec<u8> {
    let path = Scratch::new();
    kreplay(&["convert", "-", "--out", &path.path("log.kre")], text).ok();
    std::fs::read(path.path("log.kre")).unwrap()
}

/// The size of the frame at the start of `bytes`.
fn frame_size(bytes: &[u8]) -> usize {
    17 + u32::from_le_bytes(bytes[1..5].try_into().unwrap()) as usize
}

/// The events up to the first error, and whether there was one.
fn read(bytes: &[u8]) -> (Vec<Event>, bool) {
    let Ok(events) = trace(bytes).events() else { return (Vec::new(), true) };
    let mut failed = false;
    let whole = events.map_while(|event| event.inspect_err(|_| failed = true).ok()).collect();
    (whole, failed)
}

#[test]
fn version_1_is_still_read_and_says_what_the_present_version_does() {
    assert_eq!(kreplay(&["convert", "-", "--out", "-"], FIXTURE).ok(), FIXTURE_EVENTS);
    assert_eq!(events(&trace(packed(FIXTURE_EVENTS))), events(&trace(FIXTURE)));
}

#[test]
fn a_newer_version_is_refused_by_name() {
    let mut newer = FIXTURE.to_vec();
    newer[8] = 3;
    assert_says(&kreplay(&["replay", "-"], newer).refused(), "format version 3");
}

#[test]
fn a_file_cut_at_any_byte_yields_every_whole_frame_with_a_warning() {
    let first_end = 12 + frame_size(&FIXTURE[12..]);
    let two_frames = [&FIXTURE[..first_end], &FIXTURE[12..]].concat();
    let per_frame = events(&trace(FIXTURE)).len();
    for length in 1..two_frames.len() {
        let whole_frames = (length.saturating_sub(12) / (first_end - 12)).min(2);
        let (events, failed) = read(&two_frames[..length]);
        assert_eq!((events.len(), failed), (whole_frames * per_frame, false), "at {length}");

        let mut reader = trace(&two_frames[..length]).events().unwrap();
        reader.by_ref().for_each(drop);
        assert!(reader.reading().warnings.iter().any(|warning| warning.to_string().contains("cut off")), "at {length}");
    }
}

#[test]
fn a_flipped_bit_is_reported_and_never_replayed() {
    let sound = events(&trace(FIXTURE));
    for bit in 0..FIXTURE.len() * 8 {
        let mut flipped = FIXTURE.to_vec();
        flipped[bit / 8] ^= 1 << (bit % 8);
        let (events, failed) = read(&flipped);
        assert!(failed && sound.starts_with(&events), "bit {bit}");
    }
}

#[test]
fn a_forged_frame_with_good_checksums_causes_no_panic() {
    let sound = packed(lines(&[watch_event(0, "ADDED", pod("a", 1))]));
    let payload = zstd::decode_all(&sound[12 + 17..12 + frame_size(&sound[12..])]).unwrap();
    let mut outcomes = [0; 2];
    for (place, byte) in (0..payload.len()).flat_map(|place| [1, b'"', b'['].map(|byte| (place, byte))) {
        let mut forged = payload.clone();
        forged[place] = byte;
        let stored = zstd::encode_all(&forged[..], 1).unwrap();
        let mut header = vec![1];
        header.extend(
            [stored.len() as u32, forged.len() as u32, crc32fast::hash(&stored)].map(u32::to_le_bytes).concat(),
        );
        header.extend(crc32fast::hash(&header).to_le_bytes());
        let (events, failed) = read(&[&sound[..12], &header, &stored].concat());
        for object in events.iter().filter_map(|event| event.fact.object()) {
            let _ = object.annotations();
            assert_eq!(object.view::<serde_json::Value>().ok().cloned().unwrap_or_default(), object.tree());
        }
        outcomes[usize::from(failed)] += 1;
    }
    assert!(outcomes.iter().all(|count| *count > 0), "{outcomes:?}");
}

#[test]
fn a_moment_is_sought_unless_something_drives() {
    let padding = json!({"metadata": {"annotations": {"padding": "x".repeat(100_000)}}});
    let owner = json!({"apiVersion": "batch/v1", "kind": "Job", "name": "job", "controller": true});
    let owned = json!({"metadata": {"ownerReferences": [owner]}});
    let mut log = vec![watch_event(0, "ADDED", with(pod("quiet", 1), owned)), watch_event(0, "ADDED", pod("gone", 1))];
    log.extend([watch_event(0, "ADDED", pod("busy", 1)), watch_event(30, "DELETED", pod("gone", 2))]);
    log.extend(
        (1..100).map(|minute| watch_event(minute * 60, "MODIFIED", with(pod("busy", minute + 1), padding.clone()))),
    );
    log.insert(0, watch_event(0, "ADDED", crate::support::samples::service()));
    let sound = packed(lines(&log));
    // Only a replay that skips the first frame can get past this.
    let mut damaged = sound.clone();
    damaged[40] ^= 1;

    let state = |trace: &Trace, registry: &Registry, moment: &str| {
        let run = Replay::new(trace, registry).until(moment.parse::<Moment>().unwrap()).run()?;
        let store = run.engine.store();
        let modes: Vec<String> = run.engine.activity().map(|activity| activity.mode.to_string()).collect();
        let objects: Vec<_> = store.objects().map(|object| (object.clone(), store.knows(object.key()))).collect();
        Ok::<_, kreplay::Error>((objects, modes, run.reading.events, run.reading.span))
    };
    // The last two drive, but nothing here calls for them.
    let shadows = Registry::built_in().only(&["garbage-collector", "enlist", "global-services"]).unwrap();
    let bytes = (sound.clone(), damaged.clone());
    let (sound, damaged) = (trace(sound), trace(damaged));
    for moment in ["90m", "#100"] {
        let played = Replay::new(&sound, &shadows).until(moment.parse::<Moment>().unwrap()).observed_by(()).unwrap();
        let (objects, modes, count, span) = state(&damaged, &shadows, moment).unwrap();
        assert!(objects.iter().map(|(object, _)| object).eq(played.engine.store().objects()));
        assert!(objects.iter().all(|(_, is_known)| *is_known) && modes.contains(&"shadows".to_owned()));
        assert_eq!((count, span), (played.reading.events, played.reading.span));
    }
    let arguments = ["replay", "-", "--only", "none", "--at", "90m", "-o", "table"];
    assert_eq!(kreplay(&arguments, bytes.0).ok(), kreplay(&arguments, bytes.1).ok());
    let driven = shadows.clone().drive(&["garbage-collector"]).unwrap();
    assert_says(&state(&damaged, &driven, "90m").unwrap_err().to_string(), "fails its checksum");
    assert_says(&state(&damaged, &shadows, "5m").unwrap_err().to_string(), "fails its checksum");
}
