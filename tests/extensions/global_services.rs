//! `global-services` and its store. The numbers are those of the cases that were taken from upstream.

use kreplay::{Cluster, Engine, GlobalServiceStore, Object, Registry, Replay, Simulation, Trace, Write};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::{NOTHING, due, get, mode_of, names, only, reports, watch_log};

const EXPORT: &str = "mirror.semaphore.uw.io/global-service";
const ROUTING: &str = "mirror.semaphore.uw.io/global-service-routing-strategy";
const HINTS: &str = "service.kubernetes.io/topology-aware-hints";
const GLOBAL: &str = "svc/gl-ns-73736d-web -n semaphore --cluster a";

fn service(namespace: &str, name: &str, port: u16) -> Value {
    json!({"apiVersion": "v1", "kind": "Service", "metadata": {"namespace": namespace, "name": name, "labels": {EXPORT: "true"}},
        "spec": {"selector": {"app": name}, "ports": [{"port": port, "protocol": "TCP", "targetPort": port}]}})
}

fn web(port: u16) -> Value {
    service("ns", "web", port)
}

fn headless(mut service: Value) -> Value {
    service["spec"]["clusterIP"] = json!("None");
    service
}

fn with_hints(mut service: Value) -> Value {
    service["metadata"]["labels"][ROUTING] = json!("local-first");
    service
}

fn global(clusters: &str, port: u16) -> Value {
    json!({"apiVersion": "v1", "kind": "Service", "spec": {"clusterIP": "1.1.1.1", "ports": web(port)["spec"]["ports"]},
        "metadata": {"namespace": "semaphore", "name": "gl-ns-73736d-web", "labels": {"global-svc": "true"},
            "annotations": {"global-svc-clusters": clusters}}})
}

fn slice(name: &str) -> Value {
    json!({"apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "addressType": "IPv4",
        "metadata": {"namespace": "ns", "name": name, "labels": {EXPORT: "true", "kubernetes.io/service-name": "web"}, "annotations": {"a": "b"}},
        "ports": [{"name": "", "port": 80, "protocol": "TCP"}], "endpoints": [{"addresses": ["10.0.0.1"], "conditions": {}, "zone": "z1"}]})
}

fn object(tree: &Value) -> Object {
    Object::from_tree(Cluster::default(), tree).unwrap()
}

/// A store to which each of `clusters` has added `ns/web`.
fn store_of(clusters: &[&str]) -> GlobalServiceStore {
    let mut store = GlobalServiceStore::default();
    clusters.iter().for_each(|cluster| _ = store.add_or_update(&object(&web(80)), cluster, false).unwrap());
    store
}

fn listed(store: &GlobalServiceStore) -> String {
    store.get("web", "ns").unwrap().annotations().get("global-svc-clusters").unwrap().into()
}

#[test]
fn case_01_namesakes_share_an_entry() {
    for (clusters, list) in [(&["a"][..], "a"), (&["a", "b", "c"], "a,b,c")] {
        assert_eq!((store_of(clusters).len(), listed(&store_of(clusters))), (1, list.into()));
    }
}

#[test]
fn case_02_other_services_have_their_own() {
    let mut store = store_of(&["a"]);
    store.add_or_update(&object(&service("other", "api", 80)), "b", false).unwrap();
    assert_eq!(store.len(), 2);
}

#[test]
fn case_03_a_headless_mismatch_changes_nothing() {
    for cluster in ["b", "a"] {
        let mut store = store_of(&["a"]);
        let error = store.add_or_update(&object(&headless(web(8080))), cluster, true).unwrap_err();
        assert!(error.to_string().contains("it is headless, and the global Service is not"));
        assert_eq!(store.get("web", "ns"), store_of(&["a"]).get("web", "ns"));
    }
}

#[test]
fn case_04_the_latest_ports_stay() {
    let mut store = store_of(&["a"]);
    let ports = web(8080)["spec"]["ports"].take();
    assert_eq!(json!(store.add_or_update(&object(&web(8080)), "b", false).unwrap().ports), ports);
    assert_eq!(listed(&store), "a,b");
    assert_eq!(json!(store.delete("web", "ns", "b").unwrap().ports), ports);
    assert_eq!(listed(&store), "a");
}

#[test]
fn case_05_the_latest_flag_decides_the_hints() {
    let mut store = GlobalServiceStore::default();
    let mut annotations =
        |cluster, hints| json!(store.add_or_update(&object(&web(80)), cluster, hints).unwrap().annotations());
    assert_eq!(annotations("a", true), json!({"global-svc-clusters": "a", HINTS: "auto"}));
    assert_eq!(annotations("b", false), json!({"global-svc-clusters": "a,b"}));
}

#[test]
fn case_06_an_entry_goes_with_its_last_cluster() {
    let mut store = store_of(&["a"]);
    assert_eq!(store.delete("web", "ns", "a"), None);
    assert!(store.is_empty());
    assert_eq!(store.get("web", "ns").unwrap_err().to_string(), "global service ns/web not found");

    let mut store = store_of(&["a", "b"]);
    store.delete("web", "ns", "a");
    assert_eq!((store.len(), listed(&store)), (1, "b".into()));
}

#[test]
fn case_07_an_unknown_delete_changes_nothing() {
    let mut store = store_of(&["a"]);
    assert_eq!(store.delete("api", "other", "b"), None);
    assert_eq!(store.len(), 1);
}

#[test]
fn case_08_the_last_cluster_fills_a_gap() {
    let mut store = store_of(&["a", "b", "c"]);
    store.delete("web", "ns", "a");
    assert_eq!(listed(&store), "c,b");
    store.add_or_update(&object(&web(80)), "c", false).unwrap();
    store.delete("web", "ns", "z");
    assert_eq!(listed(&store), "c,b");
}

/// Clusters `a`, which is local, `b` and `c`.
struct Fleet(Simulation);

impl Fleet {
    fn new(settings: &[(&str, &str)]) -> Self {
        let set = |registry: Registry, (key, value): &(&str, &str)| {
            registry.set(&format!("global-services.{key}"), value).unwrap()
        };
        let registry = settings.iter().fold(only(&["global-services"]), set);
        let mut fleet = Self(Simulation::with_clusters(&registry, &["a", "b", "c"]).unwrap());
        for (cluster, name) in [("a", "semaphore"), ("a", "ns"), ("b", "ns"), ("c", "ns")] {
            fleet.add(cluster, &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}));
        }
        fleet
    }

    fn add(&mut self, cluster: &str, manifest: &Value) -> &mut Self {
        self.0.use_cluster(cluster).unwrap();
        self.0.apply(manifest).unwrap();
        self
    }

    fn delete(&mut self, cluster: &str, target: &str) -> &mut Self {
        let found = self.0.find(&format!("{target} -n ns --cluster {cluster}")).unwrap();
        let deletes: Vec<Write> = found.into_iter().map(Write::delete).collect();
        deletes.iter().for_each(|delete| _ = self.0.write(delete).unwrap().unwrap());
        self
    }

    fn global(&self) -> Value {
        get(&self.0, GLOBAL)
    }

    fn copies(&self) -> Vec<String> {
        names(&self.0, "endpointslices -n semaphore --cluster a")
    }
}

#[test]
fn case_09_the_global_service_is_created() {
    for source in [web(80), headless(web(80))] {
        let mut fleet = Fleet::new(&[]);
        let Value::Object(created) = fleet.add("a", &source).global() else { unreachable!() };
        let (metadata, spec) = (&created["metadata"], &created["spec"]);
        assert_eq!(
            [&metadata["labels"], &metadata["annotations"]],
            [&json!({"global-svc": "true"}), &json!({"global-svc-clusters": "a"})]
        );
        assert_eq!(
            [&spec["ports"], &spec["selector"], &metadata["ownerReferences"]],
            [&source["spec"]["ports"], &Value::Null, &Value::Null]
        );
        assert_eq!(spec["clusterIP"] == "None", source["spec"]["clusterIP"] == "None");
        assert_ne!(
            spec["clusterIP"].as_str().filter(|ip| *ip != "None"),
            Some(get(&fleet.0, "svc/web -n ns")["spec"]["clusterIP"].as_str().unwrap())
        );
        assert_eq!(fleet.add("b", &source).global()["metadata"]["annotations"]["global-svc-clusters"], "a,b");
    }
}

#[test]
fn case_10_an_update_replaces_ports_and_annotations() {
    let mut before = global("a", 1);
    before["metadata"]["annotations"][HINTS] = json!("auto");
    let mut fleet = Fleet::new(&[]);
    fleet.add("a", &before).add("a", &with_hints(web(1)));
    before["spec"]["selector"] = json!({"app": "web"});
    assert_eq!(fleet.add("a", &before).global()["spec"]["selector"], json!({"app": "web"}));

    let after = fleet.add("a", &web(2)).global();
    assert_eq!(after["metadata"]["annotations"], json!({"global-svc-clusters": "a"}));
    let spec = &after["spec"];
    assert_eq!(
        [&spec["ports"], &spec["selector"], &spec["clusterIP"]],
        [&web(2)["spec"]["ports"], &Value::Null, &json!("1.1.1.1")]
    );
}

#[test]
fn case_11_clusters_leave() {
    let mut fleet = Fleet::new(&[]);
    fleet.add("a", &with_hints(web(80))).add("b", &with_hints(web(80)));
    assert_eq!(
        fleet.delete("a", "svc/web").global()["metadata"]["annotations"],
        json!({"global-svc-clusters": "b", HINTS: "auto"})
    );
    assert_eq!(names(&fleet.delete("b", "svc/web").0, GLOBAL), NOTHING);
}

#[test]
fn case_12_slices_are_copied_with_zones() {
    for (cluster, zone, hints) in
        [("b", "remote", json!([{"name": "remote"}])), ("a", "z1", json!([{"name": "z1"}, {"name": "z2"}]))]
    {
        let mut fleet = Fleet::new(&[("zones", "z1,z2")]);
        let copy = get(&fleet.add(cluster, &slice("web-x1")).0, "endpointslice/gl-web-x1 -n semaphore --cluster a");
        let labels = json!({"kubernetes.io/service-name": "gl-ns-73736d-web", "mirrored-endpoint-slice": "true",
            "endpointslice.kubernetes.io/managed-by": "semaphore-service-mirror", "mirror-endpointslice-sync-name": cluster});
        assert_eq!(
            [&copy["metadata"]["labels"], &copy["metadata"]["annotations"], &copy["ports"]],
            [&labels, &Value::Null, &slice("")["ports"]]
        );
        assert_eq!(
            copy["endpoints"],
            json!([{"addresses": ["10.0.0.1"], "conditions": {}, "zone": zone, "hints": {"forZones": hints}}])
        );
        assert_eq!(fleet.delete(cluster, "endpointslice/web-x1").copies(), NOTHING);
    }
}

#[test]
fn case_13_a_sync_deletes_copies_without_a_source() {
    let mut old = slice("gl-old");
    old["metadata"] = json!({"namespace": "semaphore", "name": "gl-old", "labels": {"mirrored-endpoint-slice": "true", "mirror-endpointslice-sync-name": "b"}});
    for (sync, left) in [("true", &["gl-web-x1"][..]), ("false", &["gl-old", "gl-web-x1"])] {
        assert_eq!(Fleet::new(&[("endpointSliceSync", sync)]).add("b", &slice("web-x1")).add("a", &old).copies(), left);
    }
}

#[test]
fn a_refused_cluster_is_reported_and_its_slices_are_still_copied() {
    let mut fleet = Fleet::new(&[]);
    let before = fleet.add("a", &web(80)).global();
    assert_eq!(fleet.add("b", &headless(web(8080))).add("b", &slice("web-x1")).global(), before);
    assert_eq!(fleet.copies(), ["gl-web-x1"]);
    assert!(reports(fleet.0.engine()).contains("ns/web of cluster b is refused: it is headless"));
}

#[test]
fn what_cannot_be_mirrored_is_reported() {
    let mut nameless = slice("web-x1");
    nameless["metadata"]["labels"] = json!({EXPORT: "true"});
    let mut fleet = Fleet::new(&[]);
    let told = reports(fleet.add("b", &nameless).add("b", &service("ns", &"w".repeat(60), 80)).0.engine());
    assert!(told.contains("lacks the label kubernetes.io/service-name") && told.contains("63 characters"), "{told}");

    let told = reports(Fleet::new(&[("localCluster", "north")]).add("b", &web(80)).0.engine());
    assert!(told.contains("the local cluster north is not among a, b, c"), "{told}");
}

#[test]
fn a_selector_of_everything_does_not_mirror_the_mirror() {
    let mut fleet = Fleet::new(&[("globalSvcLabelSelector", "")]);
    assert_eq!(names(&fleet.add("a", &web(80)).0, "svc -n semaphore"), ["gl-ns-73736d-web"]);
}

/// A replay of each cluster's watch log.
fn replay(logs: &[(&str, String)]) -> Engine {
    let folder = tempfile::tempdir().unwrap();
    let trace = logs.iter().fold(Trace::default(), |trace, (cluster, log)| {
        let path = folder.path().join(format!("{cluster}.jsonl"));
        std::fs::write(&path, log).unwrap();
        trace.and(Cluster::named(cluster), path).unwrap()
    });
    Replay::new(&trace, &only(&["global-services"])).run().unwrap().engine
}

fn listing(objects: &[Value]) -> String {
    watch_log(&objects.iter().map(|object| (0, "ADDED", object)).collect::<Vec<_>>())
}

#[test]
fn it_drives_though_the_mirror_namespace_and_local_slices_are_not_recorded() {
    let engine = replay(&[("a", listing(&[service("shop", "cart", 80)])), ("b", listing(&[slice("web-x1"), web(80)]))]);
    let made: Vec<_> =
        engine.store().objects().filter(|object| object.key().namespace() == "semaphore").map(Object::name).collect();
    assert_eq!(made, ["gl-web-x1", "gl-ns-73736d-web", "gl-shop-73736d-cart"]);
}

#[test]
fn a_shadow_accepts_any_order_of_clusters_and_nothing_else() {
    let update = ["update Service a:semaphore/gl-ns-73736d-web"];
    let cases = [("a,b", 80, &[][..]), ("b,a", 80, &[]), ("b,a", 8080, &[]), ("a", 80, &update), ("a,b", 443, &update)];
    for (clusters, port, owed) in cases {
        let engine = replay(&[("a", listing(&[web(80), global(clusters, port)])), ("b", listing(&[web(8080)]))]);
        assert_eq!(mode_of(&engine, "global-services"), "shadows");
        assert_eq!(due(&engine), owed, "{clusters} {port}");
    }
    let second_came_first =
        replay(&[("a", listing(&[headless(web(80)), global("b", 80)])), ("b", listing(&[web(80)]))]);
    assert_eq!(due(&second_came_first), NOTHING);
}

#[test]
fn a_shadow_wants_a_deletion_only_if_it_saw_the_last_source_go() {
    let bystander = service("other", "api", 80);
    let mut unlabelled = bystander.clone();
    unlabelled["metadata"]["labels"].take();
    assert_eq!(due(&replay(&[("a", listing(&[unlabelled, global("a", 80)]))])), NOTHING);
    let log = listing(&[web(80), global("a", 80)]) + &watch_log(&[(10, "DELETED", &web(80))]);
    assert_eq!(due(&replay(&[("a", log)])), ["delete Service a:semaphore/gl-ns-73736d-web"]);
}

#[test]
fn a_shadow_draws_nothing_from_a_cluster_whose_services_are_unknown() {
    let log = listing(&[web(80), global("a,b", 80)]);
    let after_deletion = log.clone() + &watch_log(&[(10, "DELETED", &web(80)), (10, "MODIFIED", &global("b", 80))]);
    for log in [log, after_deletion] {
        assert_eq!(due(&replay(&[("a", log), ("b", listing(&[slice("web-x1")]))])), NOTHING);
    }
}

#[test]
fn a_shadow_says_that_it_cannot_check_a_cluster_that_it_lacks() {
    let engine = replay(&[("a", listing(&[web(80), global("a,b", 8080)]))]);
    assert_eq!(due(&engine), NOTHING);
    assert!(reports(&engine).contains("is not checked, as cluster b is not in the trace"));
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_list_always_has_the_clusters_that_agree_with_the_global_service(
        steps in prop::collection::vec((0..3_usize, prop::option::of(any::<bool>())), 1..12),
    ) {
        let (mut fleet, mut held) = (Fleet::new(&[]), [None; 3]);
        for (index, is_headless) in steps {
            let cluster = ["a", "b", "c"][index];
            fleet.delete(cluster, "svc/web");
            if let Some(is_headless) = is_headless {
                fleet.add(cluster, &if is_headless { headless(web(80)) } else { web(80) });
            }
            held[index] = is_headless;
            if held == [None; 3] {
                prop_assert!(names(&fleet.0, GLOBAL).is_empty());
                continue;
            }
            let global = fleet.global();
            let mut listed: Vec<_> = global["metadata"]["annotations"]["global-svc-clusters"].as_str().unwrap().split(',').collect();
            listed.sort_unstable();
            let agreeing = ["a", "b", "c"].into_iter().zip(held).filter(|(_, own)| *own == Some(global["spec"]["clusterIP"] == "None"));
            prop_assert_eq!(listed, agreeing.map(|(cluster, _)| cluster).collect::<Vec<_>>());
        }
    }
}
