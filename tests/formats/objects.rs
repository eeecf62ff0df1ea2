//! Lists, manifests, YAML, dumps and folders.

use kreplay::{Cluster, Trace};
use serde_json::{Value, json};

use crate::samples::*;
use crate::support::kreplay;
use crate::{Scratch, assert_says, events, objects, story, trace};

fn typed_list(names: &[&str]) -> Value {
    let items: Vec<Value> =
        names.iter().map(|name| with(pod(name, 1), json!({"kind": null, "apiVersion": null}))).collect();
    json!({"kind": "PodList", "apiVersion": "v1", "items": items})
}

#[test]
fn every_way_to_print_two_pods_gives_the_same_objects() {
    let pods = [pod("a", 1), pod("b", 1)];
    let added = pods.clone().map(|pod| json!({"type": "ADDED", "object": pod}));
    let forms = [
        lines(&pods),
        format!("{:#}", list(&pods)),
        json!(pods).to_string(),
        typed_list(&["a", "b"]).to_string(),
        yaml(&pods),
        yaml(&added),
        yaml(&[list(&pods)]),
        yaml(&[typed_list(&["a", "b"])]),
        yaml(&[json!(pods)]),
        format!("--- {}\n...\n", yaml(&pods[..1]).replacen("", "# first\n", 1)) + &yaml(&pods[1..]),
    ];
    let expected = objects(&trace(lines(&added)));
    assert_eq!(expected.len(), 2);
    for form in forms {
        let utf16: Vec<u8> =
            format!("\u{feff}{form}").replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let prompted = format!("ada@laptop:~$ kubectl get pods\nWarning: v1 Endpoints is deprecated\n\n{form}");
        for saved in [
            form.clone().into_bytes(),
            utf16,
            prompted.into_bytes(),
            format!("```\n{form}\n```\n").into_bytes(),
            gzip(&form),
        ] {
            assert_eq!(objects(&trace(saved)), expected, "{form}");
        }
    }
}

#[test]
fn a_list_is_of_one_instant() {
    let younger = with(pod("b", 2), json!({"metadata": {"creationTimestamp": time(9)}}));
    let events = events(&trace(list(&[pod("a", 1), younger]).to_string()));
    assert_eq!(
        events.iter().map(|event| (event.time.to_string(), event.time_inferred)).collect::<Vec<_>>(),
        vec![(time(9), true); 2]
    );
}

#[test]
fn a_part_of_a_list_does_not_claim_to_be_whole() {
    let whole = list(&[pod("a", 1), pod("b", 1)]);
    let (json, yaml) = (whole.to_string(), yaml(&[whole]));
    let page = with(typed_list(&["a"]), json!({"metadata": {"continue": "more"}})).to_string();
    for part in [&json[..json.find("uid-b").unwrap()], &yaml[..yaml.rfind("- apiVersion").unwrap()], &page] {
        assert_eq!(story(&trace(part)), ["gap pods", "added Pod shop/a"], "{part}");
        assert_says(&kreplay(&["replay", "-"], part).stderr, "has only a part of a list");
    }
}

#[test]
fn a_manifest_without_a_namespace_is_in_default() {
    let manifests = "apiVersion: v1\nkind: Secret\ntype: Opaque\nmetadata: {name: a}\n---\napiVersion: v1\nkind: Node\nmetadata: {name: n1}\n";
    assert_eq!(story(&trace(manifests)), ["added Secret default/a", "added Node n1"]);
}

#[test]
fn what_cannot_be_replayed_says_why() {
    let table = kreplay(&["replay", "recordings/rollout/pods.table.txt.zst"], "").refused();
    assert_says(&table, "table output");
    assert_says(&table, "--output-watch-events -o json");

    let status = r#"{"kind":"Status","apiVersion":"v1","metadata":{},"message":"pods is forbidden"}"#;
    assert_says(&kreplay(&["replay", "-"], status).refused(), "an error from the API server: pods is forbidden");

    let damaged = yaml(&[pod("a", 1)]) + "---\nkind: Pod\nmetadata: [\n---\n" + &yaml(&[pod("b", 1)]);
    assert_says(&kreplay(&["replay", "-"], damaged.clone()).refused(), "standard input:13: this YAML cannot be read");
    assert_eq!(objects(&trace(damaged).skip_bad(true)).len(), 2);
}

#[test]
fn an_event_that_is_cut_inside_a_number_is_a_cut_off_ending() {
    for number in ["-", "1.", "1e"] {
        let text = lines(&[watch_event(0, "ADDED", pod("a", 1))]) + r#"{"type":"ADDED","object":{"n":"# + number + "\n";
        let run = kreplay(&["replay", "-"], text);
        assert_says(&run.stderr, "cut off here");
        assert_says(&run.ok(), "1 pod");
    }
}

#[test]
fn a_dump_is_read_without_its_logs() {
    let log = "==== START logs for container app of pod shop/a ====\n{\"kind\":\"Pod\",\"metadata\":{\"name\":\"logged\"}}\n\
               kind: no end of line==== END logs for container app of pod shop/a ====\n";
    let (pods, none) = (typed_list(&["a"]), json!({"kind": "ServiceList", "apiVersion": "v1", "items": null}));
    let node = json!({"kind": "NodeList", "apiVersion": "v1", "items": [{"metadata": {"name": "n1"}}]});

    let scratch = Scratch::new();
    scratch.file("dump/nodes.json", format!("{node:#}"));
    scratch.file("dump/shop/pods.yaml", yaml(std::slice::from_ref(&pods)));
    scratch.file("dump/shop/services.json", format!("{none:#}"));
    scratch.file("dump/shop/a/logs.txt", log);
    let as_json = scratch.file("stdout.json", format!("{none:#}\n{pods:#}\n{log}{node:#}\n"));
    let as_yaml = scratch.file("stdout.yaml", format!("{}{log}---\n{}", yaml(&[none, pods]), yaml(&[node])));
    for path in [scratch.path("dump"), as_json, as_yaml] {
        let run = kreplay(&["replay", &path], "");
        assert_eq!(run.stderr.lines().count(), usize::from(path.ends_with("dump")), "{}", run.stderr);
        assert_says(&run.ok(), "1 node, 1 pod.");
    }
}

#[test]
fn beside_a_watch_with_times_a_folders_other_accounts_are_left_out() {
    let scratch = Scratch::new();
    scratch.file("watch.jsonl", lines(&[watch_event(0, "ADDED", pod("a", 1))]));
    scratch.file("final.json", list(&[pod("b", 1)]).to_string());
    assert_eq!(story(&Trace::open(scratch.path("")).unwrap()), ["added Pod shop/a"]);
    assert_says(&kreplay(&["replay", &scratch.path("")], "").stderr, "left out final.json");
}

#[test]
fn a_file_that_overlaps_another_does_not_bring_back_what_was_deleted() {
    let scratch = Scratch::new();
    let whole =
        scratch.file("whole", lines(&[watch_event(1, "ADDED", pod("a", 1)), watch_event(2, "DELETED", pod("a", 3))]));
    let slow = scratch.file("slow", lines(&[watch_event(3, "MODIFIED", pod("a", 2))]));
    assert!(objects(&Trace::open(whole).unwrap().and(Cluster::default(), slow).unwrap()).is_empty());
}

#[test]
fn all_accounts_of_the_rollout_end_alike() {
    let end = |name: &str| {
        let mut objects = objects(&Trace::open(format!("recordings/rollout/{name}")).unwrap());
        objects
            .values_mut()
            .for_each(|object| drop(object["metadata"].as_object_mut().unwrap().remove("managedFields")));
        objects
    };
    let watched = end("watch.jsonl.zst");
    let accounts = [
        ("audit.jsonl.zst", 31),
        ("kubectl", 26),
        ("final.json.zst", 31),
        ("pods.events.yaml.zst", 7),
        ("pods.bare.json.zst", 7),
    ];
    for (name, count) in accounts {
        let objects = end(name);
        assert_eq!(objects.len(), count, "{name}");
        objects.iter().for_each(|(key, object)| assert_eq!(Some(object), watched.get(key), "{name}"));
    }
}

#[test]
fn a_carriage_return_alone_ends_a_line_of_yaml() {
    let manifest = |name| format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n");
    let text = format!("{}---\n{}", manifest("a"), manifest("b"));
    let expected = objects(&trace(text.clone()));
    assert_eq!((expected.len(), &expected), (2, &objects(&trace(text.replace('\n', "\r")))));
}
