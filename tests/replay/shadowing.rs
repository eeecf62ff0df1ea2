//! What our reconcilers want, held against what the real controllers did.

use std::collections::BTreeMap;
use std::time::Duration;

use kreplay::{Action, Engine, Mode, Registry, Replay, Subresource, Write};
use serde_json::Value;

use crate::support::audit::controller_writes;
use crate::support::{json_lines, recordings, unpack};
use crate::{event, pod, replay, service, trace_of};

fn is_like(write: &Write, entry: &Value, object: &Value) -> bool {
    let (key, metadata) = (write.key(), &object["metadata"]);
    let is_object =
        object["kind"] == key.kind().name() && metadata["namespace"].as_str().unwrap_or_default() == key.namespace();
    let is_named = metadata["name"] == key.name();
    is_object
        && match (write.action(), entry["verb"].as_str().unwrap(), entry["objectRef"]["subresource"].as_str()) {
            (Action::Generate(_), "create", _) => metadata["generateName"] == key.name(),
            (Action::Create(_), "create", _) | (Action::Delete(_), "delete", _) => is_named,
            (Action::Edit { subresource, .. }, "update" | "patch", part) => {
                let part = part.map(|part| if part == "status" { Subresource::Status } else { Subresource::Finalize });
                is_named && *subresource == part
            }
            _ => false,
        }
}

fn wanted(engine: &Engine) -> Vec<String> {
    engine
        .wants()
        .iter()
        .flat_map(|want| want.writes.iter().map(|write| format!("{}: {write}", want.reconciler)))
        .collect()
}

#[test]
fn every_controller_is_shadowed_and_nothing_is_wanted_at_the_end() {
    for folder in recordings() {
        let run = replay(&kreplay::Trace::open(folder.join("watch.jsonl.zst")).unwrap());
        let shadows = run.engine.activity().filter(|activity| activity.mode == Mode::Shadows);
        let (sets, jobs) = if folder.ends_with("production") { (" stateful-set daemon-set", " job") } else { ("", "") };
        assert_eq!(
            shadows.map(|activity| activity.reconciler).collect::<Vec<_>>().join(" "),
            format!(
                "endpoints endpoint-slices slice-mirroring replica-set deployment{sets} garbage-collector pod-gc namespace node-lifecycle taint-eviction{jobs}"
            )
        );
        assert!(run.engine.activity().all(|activity| activity.writes == 0));
        let refused_by_quota = if folder.ends_with("production") { 3 } else { 0 };
        assert_eq!(
            wanted(&run.engine),
            vec!["replica-set: create Pod shop/cart-69bdd8c4fc-*"; refused_by_quota],
            "{}",
            folder.display()
        );
    }
}

#[test]
fn cut_before_a_controllers_last_write_we_want_that_write() {
    let (mut tried, mut missed) = (BTreeMap::<_, usize>::new(), Vec::new());
    for folder in recordings() {
        let events = json_lines(&unpack(folder.join("watch.jsonl.zst")));
        let writes = controller_writes(&folder, &events);
        let last_writes: BTreeMap<_, _> =
            writes.iter().map(|(reconciler, entry, index)| (*reconciler, (entry, *index))).collect();
        for (reconciler, (entry, index)) in last_writes {
            // Kinds arrive out of order, so the cut goes by the order in which the server stored them.
            let version = |event: &Value| event["object"]["metadata"]["resourceVersion"].as_str()?.parse::<u64>().ok();
            let cut =
                events.iter().filter(|event| event["type"] != "BOOKMARK" && version(event) < version(&events[index]));
            let registry = Registry::built_in().only(&[reconciler]).unwrap();
            let mut engine = Replay::new(&trace_of(cut), &registry).run().unwrap().engine;
            let is_wanted = |engine: &Engine| {
                let wants = engine.wants();
                let mut writes =
                    wants.iter().filter(|want| want.reconciler == reconciler).flat_map(|want| &want.writes);
                writes.any(|write| is_like(write, entry, &events[index]["object"]))
            };
            let limit =
                events[index]["time"].as_str().unwrap().parse::<kreplay::Time>().unwrap() + Duration::from_secs(2);
            while !is_wanted(&engine) && engine.step(limit).unwrap() {}
            *tried.entry(reconciler).or_default() += 1;
            if !is_wanted(&engine) {
                missed.push(format!(
                    "{}: {reconciler}: {} {} but {:?}",
                    folder.display(),
                    entry["verb"],
                    entry["requestURI"],
                    wanted(&engine)
                ));
            }
        }
    }
    assert!(missed.is_empty(), "{}", missed.join("\n"));
    assert_eq!(tried.len(), 13, "{tried:?}");
}

fn mode_of(reconciler: &str, events: &[Value]) -> String {
    replay(&trace_of(events))
        .engine
        .activity()
        .find(|activity| activity.reconciler == reconciler)
        .unwrap()
        .mode
        .to_string()
}

#[test]
fn coverage_decides_the_mode() {
    let [service, pod] = [service(), pod("a", "10.0.0.1")];
    assert_eq!(mode_of("endpoints", &[event(0, "ADDED", &service)]), "off: the trace has no pods");
    assert_eq!(mode_of("endpoints", &[event(0, "ADDED", &service), event(0, "ADDED", &pod)]), "drives");
    assert_eq!(
        mode_of("endpoints", &[event(0, "MODIFIED", &service), event(0, "MODIFIED", &pod)]),
        "off: the trace begins without a list of services"
    );
}

#[test]
fn nothing_is_derived_while_the_first_lists_arrive() {
    let events = [
        event(0, "ADDED", &service()),
        event(5, "ADDED", &pod("a", "10.0.0.1")),
        event(9, "ADDED", &pod("b", "10.0.0.2")),
    ];
    let run = replay(&trace_of(&events));
    assert_eq!(run.engine.activity().next().unwrap().writes, 1, "one write with both pods, and none before");
}

#[test]
fn a_pod_that_a_relist_leaves_out_is_unknown() {
    let [a, b] = [pod("a", "10.0.0.1"), pod("b", "10.0.0.2")];
    let gone = serde_json::json!({"kind": "Status", "code": 410, "message": "too old"});
    let events = [event(0, "ADDED", &a), event(0, "ADDED", &b), event(20, "ERROR", &gone), event(21, "ADDED", &a)];
    let run = replay(&trace_of(&events));
    let store = run.engine.store();
    assert_eq!(
        store.objects().map(|pod| (pod.name(), store.knows(pod.key()))).collect::<Vec<_>>(),
        [("a", true), ("b", false)]
    );
    assert!(run.reading.warnings[0].to_string().contains("Pod shop/b is missing from a relist"));
}
