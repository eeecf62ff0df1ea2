//! What each kind of audit entry does, and what a baseline adds.

use kreplay::{Cluster, Key, Kind, Scope, Store, Trace};
use serde_json::{Value, json};

use crate::samples::*;
use crate::support::kreplay;
use crate::{Scratch, assert_says, end_state, events, objects, story, trace};

/// A log in which the pod `a` is created, and then `entries` follow.
fn after_creation(entries: &[Value]) -> Trace {
    let running = with(pod("a", 1), json!({"spec": {"nodeName": "n1"}}));
    trace(lines(&[answered(1, "create", "pods", running)]) + &lines(entries))
}

fn key(name: &str) -> Key {
    Key::new(Cluster::default(), Kind::POD, "shop", name)
}

fn covers_pods(store: &Store) -> bool {
    store.covers(&Scope::kind(Cluster::default(), Kind::POD).in_namespace("shop"))
}

#[test]
fn writes_say_who_made_them_and_refusals_are_kept() {
    let log = trace(lines(&audit_entries()));
    assert_eq!(
        story(&log),
        ["added Pod shop/a", "modified Pod shop/a", "refused create Pod shop/b-: 403 exceeded quota"]
    );
    for event in events(&log) {
        assert_eq!((event.writer.as_deref(), event.agent.as_deref()), (Some("ada"), Some("kubectl")));
    }
}

#[test]
fn reads_dry_runs_and_early_stages_change_nothing() {
    let log = after_creation(&[
        answered(2, "get", "pods/b", pod("b", 2)),
        with(answered(3, "create", "pods", pod("b", 2)), json!({"requestURI": "/pods?fieldManager=x&dryRun=All"})),
        with(answered(4, "delete", "pods/a", pod("a", 2)), json!({"requestObject": {"dryRun": ["All"]}})),
        requested(5, "create", "pods/a/eviction", json!({"deleteOptions": {"dryRun": ["All"]}})),
        with(entry(6, "delete", "pods/a"), json!({"stage": "RequestReceived"})),
        entry(7, "create", "pods/a/exec"),
    ]);
    assert_eq!(story(&log), ["added Pod shop/a", "bookmark"]);
    assert_eq!(events(&log)[1].time.to_string(), time(7));
}

#[test]
fn a_kubelets_patch_is_applied() {
    let conditions = |conditions: Value| json!({"status": {"conditions": conditions}});
    let mut reordering = conditions(json!([{"type": "Ready", "status": "True", "reason": null}]));
    reordering["status"]["$setElementOrder/conditions"] = json!([{"type": "Initialized"}, {"type": "Ready"}]);
    let first =
        conditions(json!([{"type": "Ready", "status": "False", "reason": "Starting"}, {"type": "Initialized"}]));
    let log = after_creation(&[
        requested(2, "patch", "pods/a/status", first),
        requested(3, "patch", "pods/a/status", reordering),
    ]);
    assert_eq!(
        objects(&log)["Pod shop/a"]["status"]["conditions"],
        json!([{"type": "Initialized"}, {"type": "Ready", "status": "True"}])
    );
    assert!(end_state(&log).knows(&key("a")));
}

#[test]
fn a_write_without_its_result_leaves_the_object_unknown_until_a_whole_one_comes() {
    let status = requested(3, "patch", "pods/a/status", json!({"status": {"phase": "Running"}}));
    let guessed = requested(2, "patch", "pods/a", json!({"metadata": {"labels": {"app": "web"}}}));
    for write in [entry(2, "update", "pods/a"), entry(2, "delete", "pods/a"), guessed] {
        let mut entries = vec![write, status.clone()];
        assert_eq!(events(&after_creation(&entries))[1].writer.as_deref(), Some("ada"));
        assert!(!end_state(&after_creation(&entries)).knows(&key("a")));
        entries.push(answered(4, "update", "pods/a", pod("a", 9)));
        assert!(end_state(&after_creation(&entries)).knows(&key("a")));
    }
}

#[test]
fn a_list_is_not_whole_while_an_object_in_it_is_unseen() {
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}});
    let mut entries = vec![answered(0, "create", "namespaces/shop", namespace)];
    let mut is_whole_after = |entry| {
        entries.push(entry);
        covers_pods(&end_state(&after_creation(&entries)))
    };
    assert!(is_whole_after(entry(2, "get", "pods/b")));
    assert!(!is_whole_after(entry(3, "create", "pods/b")));
    assert!(is_whole_after(answered(4, "update", "pods/b", pod("b", 5))));
}

#[test]
fn subresources_change_their_object() {
    let binding = requested(0, "create", "pods/a/binding", json!({"target": {"name": "n2"}}));
    let owned =
        json!({"kind": "PartialObjectMetadata", "apiVersion": "meta.k8s.io/v1", "metadata": {"finalizers": ["x"]}});
    let pod = &objects(&after_creation(&[
        binding,
        answered(2, "patch", "pods/a", with(with(pod("a", 2), owned), json!({"spec": null}))),
        requested(3, "create", "pods/a/eviction", json!({"kind": "Eviction"})),
    ]))["Pod shop/a"];
    assert_eq!(pod["spec"]["nodeName"], "n2", "a binding may be logged before its pod's creation");
    assert_eq!(pod["metadata"]["finalizers"], json!(["x"]));
    assert_eq!(pod["metadata"]["deletionTimestamp"], time(33));
    assert_eq!(
        [&pod["status"]["conditions"][0]["type"], &pod["status"]["conditions"][1]["type"]],
        ["PodScheduled", "DisruptionTarget"]
    );

    let metadata = |version: &str| json!({"name": "rc", "namespace": "shop", "resourceVersion": version});
    let controller = json!({"apiVersion": "v1", "kind": "ReplicationController", "metadata": with(metadata("1"), json!({"generation": 1})), "spec": {"replicas": 2}});
    let to_zero = json!({"apiVersion": "autoscaling/v1", "kind": "Scale", "metadata": metadata("7"), "spec": {}});
    let log = lines(&[
        answered(1, "create", "replicationcontrollers", controller),
        answered(2, "patch", "replicationcontrollers/rc/scale", to_zero),
    ]);
    let scaled = &objects(&trace(log))["ReplicationController shop/rc"];
    assert_eq!(
        (&scaled["spec"], &scaled["metadata"]),
        (&json!({"replicas": 0}), &with(metadata("7"), json!({"generation": 2})))
    );
}

#[test]
fn a_deletion_may_only_begin() {
    let ending = |grace: u32, finalizers: &[&str]| {
        with(
            pod("a", 2),
            json!({"metadata": {"deletionTimestamp": time(2 + grace), "deletionGracePeriodSeconds": grace, "finalizers": finalizers}}),
        )
    };
    let running = with(pod("a", 1), json!({"spec": {"nodeName": "n1"}}));
    let all = |pod| json!({"kind": "PodList", "apiVersion": "v1", "items": [with(pod, json!({"kind": null}))]});
    let cases = [
        (answered(2, "delete", "pods/a", ending(30, &[])), "modified"),
        (answered(2, "delete", "pods/a", ending(0, &["x"])), "modified"),
        (answered(2, "delete", "pods/a", ending(0, &[])), "deleted"),
        (answered(2, "patch", "pods/a", ending(0, &[])), "deleted"),
        (answered(2, "delete", "pods/a", json!({"kind": "Status", "details": {"uid": "uid-a"}})), "deleted"),
        (answered(2, "deletecollection", "pods", all(running)), "modified"),
        (answered(2, "deletecollection", "pods", all(pod("a", 1))), "deleted"),
        (requested(2, "deletecollection", "pods", json!({})), "modified"),
        (requested(2, "deletecollection", "pods", json!({"gracePeriodSeconds": 0})), "deleted"),
        (
            with(
                requested(2, "deletecollection", "pods", json!({})),
                json!({"requestURI": "/pods?labelSelector=a%3Db"}),
            ),
            "unknown",
        ),
    ];
    for (entry, outcome) in cases {
        assert_eq!(
            story(&after_creation(std::slice::from_ref(&entry)))[1..],
            [format!("{outcome} Pod shop/a")],
            "{entry}"
        );
    }
}

#[test]
fn a_service_takes_its_endpoints_along() {
    let cart = |kind: &str| with(pod("cart", 1), json!({"kind": kind, "spec": null}));
    let log = [
        answered(1, "create", "endpoints", cart("Endpoints")),
        answered(2, "delete", "services/cart", cart("Service")),
    ];
    assert_eq!(story(&trace(lines(&log)))[1..], ["deleted Service shop/cart", "deleted Endpoints shop/cart"]);
}

#[test]
fn a_write_that_is_logged_late_does_not_undo_a_later_one() {
    let log = after_creation(&[
        answered(2, "update", "pods/a", pod("a", 5)),
        answered(3, "update", "pods/a", pod("a", 4)),
        answered(4, "delete", "pods/a", pod("a", 7)),
        answered(5, "update", "pods/a", pod("a", 6)),
        requested(6, "patch", "pods/a/status", json!({"status": {}})),
    ]);
    assert_eq!(story(&log), ["added Pod shop/a", "modified Pod shop/a", "deleted Pod shop/a"]);
}

#[test]
fn files_may_overlap_and_be_in_any_order() {
    let (scratch, entries) = (Scratch::new(), audit_entries());
    scratch.file("logs/1.log", lines(&[entries[2].clone(), entries[1].clone()]));
    scratch.file("logs/2.log.gz", gzip(lines(&entries[..2])));
    assert_eq!(events(&Trace::open(scratch.path("logs")).unwrap()), events(&trace(lines(&entries))));
}

#[test]
fn beside_a_watch_a_log_adds_what_was_refused() {
    let scratch = Scratch::new();
    let watch =
        scratch.file("watch", lines(&[watch_event(0, "ADDED", pod("a", 1)), watch_event(9, "DELETED", pod("a", 2))]));
    let both =
        Trace::open(scratch.file("audit", lines(&audit_entries()))).unwrap().and(Cluster::default(), watch).unwrap();
    assert_eq!(
        story(&both),
        ["added Pod shop/a", "refused create Pod shop/b-: 403 exceeded quota", "deleted Pod shop/a"]
    );
}

#[test]
fn a_log_without_bodies_names_the_level_needed() {
    assert_says(&kreplay(&["replay", "-"], lines(&[entry(1, "create", "pods/a")])).refused(), "`RequestResponse`");
}

fn on_baseline(entries: &[Value], listed: &[Value]) -> Vec<String> {
    let scratch = Scratch::new();
    let log = trace(lines(&[entry(10, "list", "pods")]) + &lines(entries));
    story(&log.baseline(Cluster::default(), scratch.file("list.json", list(listed).to_string())).unwrap())
}

#[test]
fn an_earlier_listing_is_the_state_at_the_logs_start() {
    let patch = requested(20, "patch", "pods/a/status", json!({"status": {"phase": "Running"}}));
    assert_eq!(
        on_baseline(&[patch], &[pod("a", 1)]),
        ["added Pod shop/a", "listed pods in namespace shop", "bookmark", "modified Pod shop/a"]
    );
}

#[test]
fn a_later_listing_gives_only_what_the_log_never_touches() {
    let born = |name, second| with(pod(name, second), json!({"metadata": {"creationTimestamp": time(second)}}));
    let entries = [
        answered(20, "update", "pods/changed", pod("changed", 20)),
        answered(21, "delete", "pods/gone", pod("gone", 21)),
        answered(22, "create", "pods", born("new", 22)),
        requested(23, "patch", "pods/patched/status", json!({"status": {"phase": "Running"}})),
    ];
    let listed = [pod("quiet", 1), pod("changed", 20), pod("patched", 23), born("new", 22), born("too-new", 40)];
    let expected = [
        "added Pod shop/quiet",
        "listed pods in namespace shop",
        "unknown Pod shop/changed",
        "unknown Pod shop/gone",
        "unknown Pod shop/patched",
        "bookmark",
        "modified Pod shop/changed",
        "deleted Pod shop/gone",
        "added Pod shop/new",
        "modified Pod shop/patched",
    ];
    assert_eq!(on_baseline(&entries, &listed), expected);
}

#[test]
fn what_a_policy_leaves_out_is_not_trusted_from_a_listing() {
    let lease = with(pod("n1", 1), json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease"}));
    let lock = with(pod("dns", 1), json!({"kind": "Endpoints", "metadata": {"namespace": "kube-system"}}));
    let story = on_baseline(&[answered(20, "create", "pods", pod("a", 2))], &[lease, lock]);
    for line in ["unknown Lease shop/n1", "unknown Endpoints kube-system/dns"] {
        assert!(story.contains(&line.to_owned()), "{story:?}");
    }
    assert!(!story.contains(&"listed leases".to_owned()));
}

#[test]
fn a_delete_without_a_body_is_a_delete() {
    let confirmed = |path, uid: &str| {
        let status = json!({"responseStatus": {"status": "Success", "details": {"uid": uid}}});
        with(entry(2, "delete", path), status)
    };
    let by_kubelet = with(entry(3, "delete", "pods/a"), json!({"user": {"username": "system:node:n1"}}));
    let cases: [(&[Value], &[&str]); 5] = [
        (&[confirmed("pods/a", "uid-a")], &["deleted Pod shop/a"]),
        (&[confirmed("secrets/s", "uid-s")], &["deleted Secret shop/s"]),
        (&[entry(2, "delete", "secrets/s")], &["deleted Secret shop/s", "unknown Secret shop/s"]),
        (&[entry(2, "delete", "pods/a")], &["modified Pod shop/a", "unknown Pod shop/a"]),
        (&[by_kubelet], &["deleted Pod shop/a"]),
    ];
    for (entries, expected) in cases {
        let log = after_creation(entries);
        assert_eq!(story(&log)[1..], *expected);
        assert_eq!(events(&log)[1].writer.as_deref(), entries[0]["user"]["username"].as_str());
    }
    let log = lines(&[answered(1, "create", "pods", pod("a", 1)), confirmed("secrets/s", "uid-s")]);
    assert_says(&kreplay(&["history", "secret/s", "-n", "shop", "-"], &*log).ok(), "deleted by ada");
    assert_says(&kreplay(&["timeline", "--people", "-"], log).ok(), "Secret shop/s was deleted  [ada");
}

#[test]
fn the_first_write_to_an_old_object_is_a_change_with_a_writer() {
    let scratch = Scratch::new();
    let log = lines(&[entry(10, "list", "pods"), answered(20, "patch", "pods/a", pod("a", 20))]);
    let later = scratch.file("later.json", list(&[pod("a", 20)]).to_string());
    for baseline in [&[][..], &["--baseline", &later]] {
        let run = |command: &[&str]| kreplay(&[command, &["-"], baseline].concat(), &*log).ok();
        assert_says(&run(&["history", "pod/a", "-n", "shop"]), "10:00:20.000  changed by ada");
        assert_says(&run(&["timeline", "--people"]), "10:00:20.000  Pod shop/a was changed");
    }
}

#[test]
fn how_a_write_was_asked_for_survives_every_conversion() {
    let scratch = Scratch::new();
    let patch = json!({"metadata": {"labels": {"app": "web"}}});
    let log = lines(&[
        answered(1, "create", "pods", pod("a", 1)),
        with(requested(2, "patch", "pods/a", patch.clone()), json!({"impersonatedUser": {"username": "bo"}})),
        requested(3, "create", "pods/a/eviction", json!({"kind": "Eviction"})),
        requested(4, "patch", "secrets/s", json!({"stringData": {"password": "hunter2"}})),
        with(entry(5, "update", "configmaps/c"), json!({"responseStatus": {"code": 504}})),
    ]);
    let requests = |text: &str| -> Vec<Value> {
        let events = crate::support::json_lines(text);
        events.iter().filter_map(|event| event.get("request").cloned()).collect()
    };
    let converted = kreplay(&["convert", "-", "--out", "-"], &*log).ok();
    let expected = [
        json!({"verb": "create"}),
        json!({"verb": "patch", "patch": patch.to_string(), "impersonator": "ada"}),
        json!({"verb": "create", "subresource": "eviction"}),
        json!({"verb": "patch"}),
        json!({"verb": "update", "timedOut": true}),
    ];
    assert_eq!(requests(&converted), expected);
    kreplay(&["convert", "-", "--out", &scratch.path("log.kre")], converted).ok();
    assert_eq!(requests(&kreplay(&["convert", &scratch.path("log.kre"), "--out", "-"], "").ok()), expected);
    let redacted = kreplay(&["convert", "-", "--redact", "--out", "-"], log).ok();
    assert_eq!(requests(&redacted)[1], json!({"verb": "patch", "impersonator": "ada"}));
}
