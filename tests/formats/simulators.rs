//! SimKube traces and kwok recordings.

use serde_json::json;

use crate::samples::{KWOK, simkube};
use crate::support::kreplay;
use crate::{assert_says, events, objects, story, trace};

#[test]
fn both_versions_of_a_simkube_trace_are_read() {
    let expected = [
        "added Deployment shop/cart",
        "listed deployments",
        "modified Deployment shop/cart",
        "added Deployment shop/web",
        "deleted Deployment shop/web",
    ];
    assert_eq!(story(&trace(simkube(1))), expected);
    assert_eq!(story(&trace(simkube(2))), expected);
    assert_says(&kreplay(&["replay", "-"], simkube(3)).refused(), "it has version 3");
}

#[test]
fn a_simkube_trace_can_be_driven() {
    let at = |moment| kreplay(&["replay", "-", "--drive", "pods", "--at", moment], simkube(2)).ok();
    assert_says(&at("30s"), "1 derived pod,");
    assert_says(&at("90s"), "4 derived pods,");
}

#[test]
fn a_kwok_recording_is_read_from_a_fixed_start() {
    let recording = trace(KWOK);
    assert_eq!(story(&recording), ["added Pod shop/a", "modified Pod shop/a", "added Widget w", "deleted Widget w"]);
    let times: Vec<String> = events(&recording).iter().map(|event| event.time.to_string()).collect();
    assert_eq!(times, [0, 2, 3, 4].map(|second| format!("2000-01-01T00:00:0{second}Z")));

    let pod = &objects(&recording)["Pod shop/a"];
    assert_eq!(pod["metadata"]["creationTimestamp"], "1999-12-31T23:59:00Z");
    let ready = json!({"type": "Ready", "status": "True", "lastTransitionTime": "2000-01-01T00:00:02Z"});
    assert_eq!(pod["status"]["conditions"], json!([ready, {"type": "PodScheduled", "status": "True"}]));
}
