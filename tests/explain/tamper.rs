//! A controller's last write to an object is dropped or altered, and `verify` has to notice.

use std::collections::BTreeMap;
use std::time::Duration;

use kreplay::Time;
use serde_json::{Value, json};

use crate::support::audit::controller_writes;
use crate::{all_recordings, events_of, sample, verify};

/// A wrong IP, port or count, and where it goes.
const ALTERATIONS: [&str; 17] = [
    "/subsets/0/addresses/0/ip",
    "/subsets/0/ports/0/port",
    "/endpoints/0/addresses/0",
    "/ports/0/port",
    "/status/replicas",
    "/status/readyReplicas",
    "/status/availableReplicas",
    "/status/updatedReplicas",
    "/status/fullyLabeledReplicas",
    "/status/currentReplicas",
    "/status/desiredNumberScheduled",
    "/status/updatedNumberScheduled",
    "/status/numberReady",
    "/status/numberAvailable",
    "/status/succeeded",
    "/status/failed",
    "/status/currentHealthy",
];

/// The tamperings that `verify` misses: the recording, and the number, Leases aside, of the event that is dropped. They are always tried.
const MISSED: [(&str, usize); 5] = [("services", 750), ("life", 524), ("life", 672), ("life", 878), ("life", 1060)];

/// The part of an object that verification compares.
fn compared(object: &Value) -> Value {
    let mut status = object["status"].clone();
    for condition in status.get_mut("conditions").and_then(Value::as_array_mut).into_iter().flatten() {
        *condition = json!([condition["type"], condition["status"], condition["reason"]]);
    }
    let sorted = |list: &Value| {
        let mut items: Vec<String> = list.as_array().into_iter().flatten().map(Value::to_string).collect();
        items.sort();
        items
    };
    status["conditions"] = json!(sorted(&status["conditions"]));
    json!([
        status,
        object["spec"],
        object["metadata"]["labels"],
        sorted(&object["subsets"]),
        sorted(&object["endpoints"]),
        object["ports"]
    ])
}

/// Each tampering: the event's position, and the path to alter or `None` to drop it.
fn tamperings(folder: &std::path::Path, events: &[Value]) -> Vec<(usize, Option<&'static str>)> {
    let mut versions = BTreeMap::<&str, Vec<usize>>::new();
    for (index, event) in events.iter().enumerate() {
        versions.entry(event["object"]["metadata"]["uid"].as_str().unwrap_or_default()).or_default().push(index);
    }
    let mut found = Vec::new();
    for (_, _, index) in controller_writes(folder, events) {
        let (event, object) = (&events[index], &events[index]["object"]);
        let own = &versions[object["metadata"]["uid"].as_str().unwrap()];
        let is_reused = events[index + 1..]
            .iter()
            .any(|later| later["object"]["kind"] == object["kind"] && place(&later["object"]) == place(object));
        if is_reused || found.contains(&(index, None)) {
            continue;
        }
        let previous = own.iter().rev().nth(1).map(|previous| compared(&events[*previous]["object"]));
        if event["type"] == "DELETED" || previous != Some(compared(object)) {
            found.push((index, None));
        }
        let alterable =
            ALTERATIONS.into_iter().filter(|path| event["type"] != "DELETED" && object.pointer(path).is_some());
        found.extend(alterable.map(|path| (index, Some(path))));
    }
    found
}

fn place(object: &Value) -> (&str, &Value) {
    (object["metadata"]["namespace"].as_str().unwrap_or_default(), &object["metadata"]["name"])
}

/// An object that was never created can be told of only through its owner.
fn is_about(finding: &Value, event: &Value, was_dropped: bool) -> bool {
    let (named, object) = (&finding["object"], &event["object"]);
    let subject = if was_dropped && event["type"] == "ADDED" && object["kind"] != "Endpoints" {
        let owner = &object["metadata"]["ownerReferences"][0];
        (&owner["kind"], &owner["name"])
    } else {
        (&object["kind"], &object["metadata"]["name"])
    };
    (&named["kind"], &named["name"]) == subject && named["namespace"] == place(object).0
}

#[test]
fn every_tampering_but_the_known_is_reported_on_the_right_object() {
    let (mut tried, mut surprises) = (0, Vec::new());
    for folder in all_recordings() {
        let mut events = events_of(&folder);
        // With Leases, every node would fall silent as the clock runs on, and be reported for that.
        events.retain(|event| event["object"]["kind"] != "Lease");
        let end: Time = events.last().unwrap()["time"].as_str().unwrap().parse().unwrap();
        let later = json!({"time": end + Duration::from_secs(120), "type": "BOOKMARK", "object": {}});
        let is_known = |(index, path): (usize, Option<&str>)| {
            path.is_none() && MISSED.iter().any(|(recording, line)| folder.ends_with(recording) && *line == index + 1)
        };
        let (known, others): (Vec<_>, Vec<_>) =
            tamperings(&folder, &events).into_iter().partition(|case| is_known(*case));
        assert_eq!(known.len(), MISSED.iter().filter(|(recording, _)| folder.ends_with(recording)).count());
        assert!(others.len() >= 3, "too little is tried on {}", folder.display());
        for (index, path) in known.into_iter().chain(sample(others, events.len())) {
            let altered = path.map(|path| {
                let mut event = events[index].clone();
                let value = event["object"].pointer_mut(path).unwrap();
                *value = value.as_i64().map_or(json!("10.9.9.9"), |number| json!(number + 1));
                event
            });
            let verdict = verify(events[..index].iter().chain(&altered).chain(&events[index + 1..]).chain([&later]));
            tried += 1;
            let findings = verdict["findings"].as_array().unwrap();
            let is_reported = findings.iter().any(|finding| is_about(finding, &events[index], path.is_none()));
            if is_reported == is_known((index, path)) {
                let (outcome, object) = (if is_reported { "reported" } else { "missed" }, &events[index]["object"]);
                let event = format!("{} {} {:?}", events[index]["type"], object["kind"], place(object));
                surprises.push(format!("{outcome}: {} #{} {event} {path:?}", folder.display(), index + 1));
            }
        }
    }
    println!("{} of {tried} reported", tried - MISSED.len());
    assert!(surprises.is_empty(), "{}", surprises.join("\n"));
}
