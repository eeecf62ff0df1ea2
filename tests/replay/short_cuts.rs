//! Whatever is done in a quicker way comes to the same as in the plain one.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use kreplay::{
    Action, Change, Cluster, Event, Object, Observer, Registry, Replay, Simulation, Store, Subresource, Time, Write,
};
use proptest::prelude::*;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::laws::config;
use crate::{event, pod, service, trace_of};

const SPEC: &str = r#"{"a":[1,0,-2,3.5,1e3,true,false,null,[],{}],"b\"":{"c":"a string of more than thirty-two bytes \u003c\n é\\"},"d":[{"e":[[10]]},"\ud83d\ude00"]}"#;

fn with_spec(spec: &str) -> String {
    format!(r#"{{"kind":"Thing","metadata":{{"name":"a"}},"spec":{spec},"status":{{}}}}"#)
}

proptest! {
    #![proptest_config(config(4000))]

    #[test]
    fn a_time_in_utc_is_read_as_one_with_an_offset(
        text in r"(19|20|22)[0-9]{2}-[01][0-9]-[0-3][0-9][Tt ][0-2][0-9]:[0-6][0-9]:[0-6][0-9](\.[0-9]{0,10})?",
    ) {
        let [usual, other] = ["Z", "+00:00"].map(|zone| format!("{text}{zone}").parse::<Time>().ok());
        prop_assert_eq!(usual, other);
    }

    #[test]
    fn the_scanner_takes_what_serde_json_takes(
        is_usual: bool,
        // The scanner reads 64 bytes at a time.
        shift in 0..64_usize,
        edits in prop::collection::vec((any::<prop::sample::Index>(), r#"[\[\]{}",:\\ 01eu\-.tn\x01]{0,1}"#, any::<bool>()), 1..3),
    ) {
        let spec = if is_usual { SPEC.replace("-2,3.5,1e3,", "").replace(r"\ud83d\ude00", "") } else { SPEC.into() };
        let mut spec: Vec<char> = spec.chars().collect();
        for (place, text, replaces) in edits {
            let place = place.index(spec.len());
            spec.splice(place..place + usize::from(replaces), text.chars());
        }
        let text = with_spec(&format!(r#"["{}",{}]"#, "-".repeat(shift), String::from_iter(spec)));
        let tree = Object::parse(Cluster::default(), &text).ok().map(|object| object.tree());
        prop_assert_eq!(tree, serde_json::from_str::<Value>(&text).ok(), "{}", text);
    }
}

#[test]
fn a_view_may_be_of_any_type_and_the_object_spelt_in_any_way() {
    #[derive(Deserialize)]
    struct Flattened {
        #[serde(flatten)]
        all: BTreeMap<String, Value>,
    }
    #[derive(Deserialize)]
    struct Wrapped(Option<Value>);
    #[derive(Deserialize)]
    struct Raw {
        spec: Box<RawValue>,
    }

    let plain = r#"{"kind":"Thing","metadata":{"name":"a","annotations":{"b":"c"}},"spec":{"1":2}}"#;
    let tree: Value = serde_json::from_str(plain).unwrap();
    let escaped = plain.replace("spec", r"sp\u0065c").replace("annotations", r"\u0061nnotations");
    for text in [plain.to_owned(), format!("{tree:#}"), escaped] {
        let object = Object::parse(Cluster::default(), &text).unwrap();
        assert_eq!(object.annotations().unwrap().get("b"), Some("c"));
        assert_eq!(json!(object.view::<Flattened>().unwrap().all), tree);
        assert_eq!(object.view::<Wrapped>().unwrap().0.as_ref(), Some(&tree));
        assert_eq!(object.view::<Raw>().unwrap().spec.get(), r#"{"1":2}"#);
        assert!(object.view::<Vec<u8>>().unwrap_err().to_string().contains("expected a sequence"));
    }
}

#[test]
fn a_status_that_is_set_alone_comes_to_the_same_as_an_update_of_the_whole() {
    let mut cluster = Simulation::new(&Registry::built_in()).unwrap();
    let template = "{metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}";
    let spec = format!("{{selector: {{matchLabels: {{a: b}}}}, template: {template}}}");
    cluster
        .apply_yaml(&format!("{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: a}}, spec: {spec}}}"))
        .unwrap();
    cluster.wait(Duration::from_secs(5)).unwrap();

    let statuses = [
        json!(null),
        json!({"replicas": 0, "readyReplicas": 0, "conditions": []}),
        json!({"replicas": 1, "readyReplicas": 2, "podIP": "no address"}),
        json!({"replicas": "many", "phase": 7}),
        json!({"replicas": 4, "qosClass": "Guaranteed", "podIPs": [{"ip": "10.0.0.1"}], "conditions": [{"type": "A", "reason": null}]}),
    ];
    for (kind, is_tracked) in ["pods", "rs", "deploy"].into_iter().flat_map(|kind| [(kind, false), (kind, true)]) {
        let mut start = cluster.engine().clone();
        let mut object = cluster.find(kind).unwrap()[0].clone();
        if is_tracked {
            start.keep_full_metadata();
            let mut body = object.tree();
            body["metadata"] = json!({"labels": body["metadata"]["labels"]});
            object = start.write(&Write::create(&object.key().sibling(object.kind(), "twin"), body)).unwrap().object;
        }
        for status in statuses.iter().chain([&object.tree()["status"]]) {
            let mut whole = object.tree();
            whole["status"] = status.clone();
            let writes =
                [Write::status(&object, status.clone()), Write::update(object.key(), whole).to(Subresource::Status)];
            let [short, long] =
                writes.map(|write| start.clone().write(&write).map(|reply| (reply.object, reply.facts)));
            assert_eq!(short, long, "{kind}: {status}");
        }
    }
}

const PODS_OF_EVERY_FATE: &str = "
{apiVersion: v1, kind: Pod, metadata: {name: crashes, annotations: {kreplay/behaviour: crashes}}, spec: {containers: [{name: a, image: a}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: gated}, spec: {readinessGates: [{conditionType: a.io/open}], containers: [{name: a, image: a}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: late}, spec: {activeDeadlineSeconds: 5, containers: [{name: a, image: 'a:'}]}}
---
apiVersion: v1
kind: Pod
metadata: {name: succeeds}
spec:
  restartPolicy: Never
  initContainers: [{name: a, image: a}, {name: b, image: b, restartPolicy: Always}]
  containers: [{name: c, image: c, command: [sleep, '3']}]";

#[test]
fn a_rollout_writes_the_same_when_a_policy_has_every_write_judged_whole() {
    let app = |image: &str, replicas: u32| {
        let template =
            json!({"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "a", "image": image}]}});
        let spec = json!({"replicas": replicas, "selector": {"matchLabels": {"a": "b"}}, "template": template});
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "a"}, "spec": spec})
    };
    let rollout = |first: &str| {
        let mut cluster = Simulation::new(&Registry::built_in()).unwrap();
        cluster.apply_yaml(first).unwrap();
        let start = cluster.engine().observer().len();
        cluster
            .apply_yaml(
                "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {selector: {a: b}, ports: [{port: 80}]}}",
            )
            .unwrap();
        for (image, replicas) in [("a:1", 6), ("a:2", 6), ("a:2", 0), ("a:2", 2)] {
            cluster.apply(&app(image, replicas)).unwrap();
            cluster.wait(Duration::from_secs(30)).unwrap();
        }
        cluster.apply_yaml(PODS_OF_EVERY_FATE).unwrap();
        cluster.wait(Duration::from_secs(90)).unwrap();
        let events = cluster.engine().observer()[start..].iter();
        events.map(|event| (event.time, event.fact.object().map(Object::tree))).collect::<Vec<_>>()
    };
    let short = rollout("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: a}}");
    let long = rollout(
        "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: a},
          spec: {policyName: absent, validationActions: [Deny]}}",
    );
    assert!(short.len() > 100 && short.len() == long.len(), "{} and {} events", short.len(), long.len());
    short.iter().zip(&long).for_each(|(short, long)| assert_eq!(short, long));
}

#[test]
fn a_large_store_keeps_only_some_views_and_decodes_the_others_again() {
    const OBJECTS: usize = 60_000;
    static DROPPED: AtomicUsize = AtomicUsize::new(0);
    #[derive(Deserialize)]
    struct Numbered {
        number: usize,
    }
    impl Drop for Numbered {
        fn drop(&mut self) {
            DROPPED.fetch_add(1, Ordering::Relaxed);
        }
    }
    struct Decoder;
    impl Observer for Decoder {
        fn event(&mut self, _event: &Event, changes: &[Change], _store: &Store) {
            changes.iter().for_each(|change| assert!(change.object().view::<Numbered>().is_ok()));
        }
    }

    let thing = |number: usize| {
        let metadata = json!({"name": format!("{number:05}"), "namespace": "shop"});
        json!({"apiVersion": "a.io/v1", "kind": "Thing", "metadata": metadata, "number": number, "text": "a".repeat(200)})
    };
    let events: Vec<_> = (0..OBJECTS).map(|number| event(0, "ADDED", &thing(number))).collect();
    let engine = Replay::new(&trace_of(&events), &Registry::default()).observed_by(Decoder).unwrap().engine;
    assert!(DROPPED.load(Ordering::Relaxed) >= OBJECTS / 2);
    let numbers = engine.store().objects().map(|object| object.view::<Numbered>().unwrap().number);
    assert!(numbers.eq(0..OBJECTS));
}

#[test]
fn a_shadow_wants_new_addresses_only_if_a_dry_run_takes_them() {
    let metadata = |labels| json!({"name": "cart", "namespace": "shop", "labels": labels, "ownerReferences": [{"apiVersion": "v1", "kind": "Service", "name": "cart", "uid": "uid-cart"}]});
    let endpoints = json!({
        "apiVersion": "v1", "kind": "Endpoints",
        "metadata": metadata(json!({"endpoints.kubernetes.io/managed-by": "endpoint-controller"})),
    });
    let labels = json!({"endpointslice.kubernetes.io/managed-by": "endpointslice-controller.k8s.io", "kubernetes.io/service-name": "cart"});
    let slice = json!({
        "apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "metadata": metadata(labels),
        "addressType": "IPv4", "ports": [{"port": 80}],
    });
    let registry = Registry::built_in().only(&["endpoints", "endpoint-slices"]).unwrap();
    for (ip, wanted) in [("10.0.0.1", 2), ("127.0.0.1", 0)] {
        let events = [service(), pod("a", ip), endpoints.clone(), slice.clone()].map(|it| event(0, "ADDED", &it));
        let engine = Replay::new(&trace_of(&events), &registry).run().unwrap().engine;
        let writes: Vec<Write> = engine.wants().into_iter().flat_map(|want| want.writes).collect();
        assert_eq!(writes.len(), wanted, "{ip}");
        for write in writes {
            let Action::Edit { fields, .. } = write.action() else { panic!("{write} is no edit") };
            let field = fields.iter().find(|field| field.value().to_string().contains(ip)).unwrap();
            assert!(
                engine.dry_run(&write).unwrap().object.tree().pointer(field.path()).unwrap().to_string().contains(ip)
            );
        }
    }
}
