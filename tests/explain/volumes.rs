//! The shadows of the volume controllers, on a recording of claims and volumes from their binding to their end.

use std::path::Path;
use std::time::Duration;

use kreplay::Time;
use serde_json::{Value, json};

use crate::support::audit::controller_writes;
use crate::support::samples::lines_of;
use crate::{events_of, verdict};

const RECORDING: &str = "recordings/storage/volumes";
const ONLY: [&str; 2] = ["--only", "volume-binding,volume-protection"];

fn verify<'a>(events: impl IntoIterator<Item = &'a Value>) -> Value {
    let is_read = |event: &&Value| {
        ["Pod", "PersistentVolume", "PersistentVolumeClaim", "StorageClass"]
            .iter()
            .any(|kind| event["object"]["kind"] == *kind)
    };
    verdict(&[&ONLY[..], &["-"]].concat(), lines_of(events.into_iter().filter(is_read)))
}

#[test]
fn every_real_write_is_foreseen() {
    let events = events_of(Path::new(RECORDING));
    let (writes, verdict) = (controller_writes(Path::new(RECORDING), &events), verify(&events));
    assert_eq!(verdict["findings"], json!([]));
    for name in ["volume-binding", "volume-protection"] {
        let real = writes.iter().filter(|(writer, ..)| *writer == name).count() as u64;
        let shadow = verdict["reconcilers"].as_array().unwrap().iter().find(|shadow| shadow["name"] == name).unwrap();
        let explained = shadow["explainedWrites"].as_u64().unwrap();
        assert!(real >= 5 && explained * 100 >= real * 95, "{name}: {explained} of {real}");
    }
}

/// The trace ends two minutes after the write, which is either missing or has a wrong phase.
#[test]
fn a_write_that_is_missing_or_wrong_is_reported() {
    let events = events_of(Path::new(RECORDING));
    let writes = controller_writes(Path::new(RECORDING), &events);
    // Before the first write there is no sign that the controllers run at all.
    let writes = writes.iter().filter(|(writer, ..)| writer.starts_with("volume-")).skip(1);
    let mut missed = Vec::new();
    for &(writer, ref entry, index) in writes {
        let event = &events[index];
        let end = event["time"].as_str().unwrap().parse::<Time>().unwrap() + Duration::from_secs(120);
        let later = json!({"time": end, "type": "BOOKMARK", "object": {"kind": "Pod"}});
        let mut wrong = event.clone();
        wrong["object"]["status"]["phase"] = json!("Pending");
        let alterations =
            [None].into_iter().chain((entry["objectRef"]["subresource"] == "status").then_some(Some(&wrong)));
        for altered in alterations {
            let verdict = verify(events[..index].iter().chain(altered).chain([&later]));
            if !verdict["findings"].as_array().unwrap().iter().any(|finding| finding["reconciler"] == writer) {
                missed.push(format!("#{index} {} altered: {}", entry["requestURI"], altered.is_some()));
            }
        }
    }
    assert_eq!(missed, [""; 0]);
}

#[test]
fn a_claim_or_volume_that_the_trace_leaves_out_is_not_taken_for_deleted() {
    let events = events_of(Path::new(RECORDING));
    for name in ["early", "disk-5"] {
        let verdict = verify(events.iter().filter(|event| event["object"]["metadata"]["name"] != name));
        assert_eq!(verdict["findings"], json!([]), "{name}");
    }
}
