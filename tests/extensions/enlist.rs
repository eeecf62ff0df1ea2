//! `enlist`, against cases whose `original` records came from running the original.

use std::collections::BTreeSet;

use kreplay::{Cluster, Engine, Event, Fact, Key, Kind, Object, Query, Scope, Time, Write};
use serde_json::{Map, Value, json};

use crate::{MINUTE, NOTHING, SECOND, due, jsonl, mode_of, only, replay, reports, watch_log};

fn cases() -> Vec<Value> {
    let file: Value = include_str!("enlist-cases.json").parse().unwrap();
    let cases = file["cases"].as_array().unwrap().clone();
    assert_eq!(cases.len(), 22);
    cases
}

fn case(name: &str) -> Value {
    cases().into_iter().find(|case| case["name"] == name).unwrap()
}

fn quirks_of(case: &Value) -> Vec<&str> {
    case["quirks"].as_array().unwrap().iter().map(|quirk| quirk.as_str().unwrap()).collect()
}

/// A namespace in which `enlist` drives, and in which neither kind has been listed yet.
struct Site(Engine<Vec<Event>>);

impl Site {
    fn new(quirks: &str) -> Self {
        let registry = only(&["enlist"]).set("enlist.quirks", quirks).unwrap();
        let start = Time::from_unix_seconds(1_767_225_600);
        let mut site = Self(Engine::simulate(&registry, &[Cluster::default()], start, 0, Vec::new()).unwrap());
        [Kind::SERVICE, Kind::DEPLOYMENT]
            .into_iter()
            .for_each(|kind| site.happen(Fact::Gap(Scope::kind(Cluster::default(), kind))));
        site
    }

    fn after(case: &Value, quirks: &str) -> Self {
        let mut site = Self::new(quirks);
        if case["existing"] != json!({}) {
            site.replace_records(&case["existing"]);
        }
        for step in case["input"].as_array().unwrap() {
            match step["kind"].as_str().unwrap() {
                "ConfigMap" => site.replace_records(&step["records"]),
                "Service" => site.batch(Kind::SERVICE, step["items"].as_array().unwrap()),
                _ => site.batch(Kind::DEPLOYMENT, step["items"].as_array().unwrap()),
            }
        }
        site
    }

    fn key() -> Key {
        Key::new(Cluster::default(), Kind::CONFIG_MAP, "default", "skupper-services")
    }

    fn happen(&mut self, fact: Fact) {
        self.0.apply(Event::new(self.0.now(), fact)).unwrap();
    }

    fn replace_records(&mut self, records: &Value) {
        let data = records.as_object().unwrap().iter().map(|(address, record)| {
            (address.clone(), record.as_str().map_or_else(|| record.to_string(), String::from).into())
        });
        let body = json!({"data": data.collect::<Map<_, _>>()});
        let write = if self.0.store().get(&Self::key()).is_some() { Write::update } else { Write::create };
        self.0.write(&write(&Self::key(), body)).unwrap();
        self.0.advance_to(self.0.now() + 10 * SECOND).unwrap();
    }

    /// Makes `items` the whole list of `kind`. A bystander changes too, so that there is always a batch.
    fn batch(&mut self, kind: Kind, items: &[Value]) {
        let version = if kind == Kind::SERVICE { "v1" } else { "apps/v1" };
        let bystander =
            json!({"apiVersion": version, "kind": kind.name(), "metadata": {"name": "bystander"}, "at": self.0.now()});
        let place = |item: &Value| {
            let mut item = item.clone();
            item["metadata"]["namespace"] = json!("default");
            Object::from_tree(Cluster::default(), &item).unwrap()
        };
        let objects: Vec<Object> = items.iter().chain([&bystander]).map(place).collect();
        let held = self.0.store().select(Cluster::default(), kind, Query::All).into_iter().cloned();
        let gone: Vec<Object> = held.filter(|held| objects.iter().all(|object| object.key() != held.key())).collect();
        let listed = Fact::Listed(Scope::kind(Cluster::default(), kind));
        gone.into_iter()
            .map(Fact::Deleted)
            .chain(objects.into_iter().map(Fact::Modified))
            .chain([listed])
            .for_each(|fact| self.happen(fact));
        self.0.advance_to(self.0.now() + 10 * SECOND).unwrap();
    }

    fn records(&self) -> Value {
        records_in(self.0.store().get(&Self::key()))
    }
}

fn records_in(config_map: Option<&Object>) -> Value {
    let data = config_map.and_then(|config_map| config_map.tree()["data"].as_object().cloned()).unwrap_or_default();
    data.into_iter().map(|(address, text)| (address, text.as_str().unwrap().parse().unwrap_or(text))).collect()
}

#[test]
fn without_quirks_every_case_is_correct() {
    for case in cases() {
        let site = Site::after(&case, "none");
        assert_eq!(site.records(), case["corrected"], "{}", case["name"]);
        assert!(!reports(&site.0).contains("quirk"), "{}", case["name"]);
    }
}

#[test]
fn with_all_quirks_every_case_is_the_original() {
    for case in cases() {
        assert_eq!(Site::after(&case, "all").records(), case["original"], "{}", case["name"]);
    }
}

#[test]
fn the_quirks_of_a_case_are_enough_for_the_original() {
    for case in cases() {
        assert_eq!(Site::after(&case, &quirks_of(&case).join(",")).records(), case["original"], "{}", case["name"]);
    }
}

/// A shadow's replay of a run of the case. Someone has always made the ConfigMap, or there is nothing to shadow.
fn shadow(case: &Value, recorded_with: &str, replayed_with: &str) -> Engine {
    let mut case = case.clone();
    case["existing"]["unrelated"] = json!({"address": "unrelated", "protocol": "tcp", "targets": []});
    let trace = jsonl(Site::after(&case, recorded_with).0.observer());
    let engine = replay(&trace, &only(&["enlist"]).set("enlist.quirks", replayed_with).unwrap(), MINUTE);
    assert_eq!(mode_of(&engine, "enlist"), "shadows");
    engine
}

fn quirks_named(engine: &Engine) -> BTreeSet<&str> {
    engine.reports().filter_map(|report| report.split_once("the quirk `")?.1.split('`').next()).collect()
}

#[test]
fn a_trace_of_the_original_is_explained_by_the_quirks_of_its_case() {
    // That record is made before the Services are known, when nothing can be called wrong yet.
    for mut case in cases().into_iter().filter(|case| case["name"] != "deployments-are-listed-before-services") {
        // A sweep is known to be wrong only once both kinds are listed, so it is made to happen again.
        if quirks_of(&case).contains(&"sweep-ignores-sources") {
            let (steps, restore) =
                (case["input"].as_array().unwrap(), json!({"kind": "ConfigMap", "records": case["existing"]}));
            case["input"] = steps.iter().chain([&restore]).chain(steps).cloned().collect();
        }
        // A case lists the quirks that show at its end. This one shows only until the record is removed.
        let passing = (case["name"] == "record-removed-by-hand").then_some("origin-not-stamped");
        let expected: BTreeSet<&str> = quirks_of(&case).into_iter().chain(passing).collect();
        assert_eq!(quirks_named(&shadow(&case, "all", "none")), expected, "{}", case["name"]);
    }
}

#[test]
fn a_shadow_with_the_quirks_of_a_trace_wants_nothing() {
    for case in cases() {
        assert!(shadow(&case, "all", "all").wants().is_empty(), "{}", case["name"]);
        let correct = shadow(&case, "none", "none");
        assert!(correct.wants().is_empty() && quirks_named(&correct).is_empty(), "{}", case["name"]);
    }
    let stale = shadow(&case("one-of-two-deployments-goes"), "all", "none");
    assert_eq!(due(&stale), ["update ConfigMap default/skupper-services"]);
}

fn deployment(annotations: Value) -> Value {
    let mut deployment = json!({"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"selector": {"matchLabels": {"app": "web"}}},
        "metadata": {"namespace": "default", "name": "web", "annotations": annotations}});
    deployment["metadata"]["annotations"]["skupper.io/proxy"] = json!("tcp");
    deployment
}

fn config_map(records: Value) -> Value {
    let data: Value =
        records.as_object().unwrap().iter().map(|(address, record)| (address, record.to_string())).collect();
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": "default", "name": "skupper-services"}, "data": data})
}

#[test]
fn a_controller_that_is_late_or_stalled_shows_no_quirk() {
    let (web, empty) = (deployment(json!({})), config_map(json!({})));
    let stalled = replay(&watch_log(&[(0, "ADDED", &empty), (0, "ADDED", &web)]), &only(&["enlist"]), MINUTE);
    assert_eq!((due(&stalled).len(), reports(&stalled)), (1, String::new()));

    let record =
        |targets| config_map(json!({"web": {"address": "web", "protocol": "tcp", "port": 0, "targets": targets}}));
    let (before, after) = (record(json!([{"name": "web", "selector": "app=web"}])), record(json!([])));
    let log = watch_log(&[(0, "ADDED", &before), (0, "ADDED", &web), (10, "DELETED", &web), (12, "MODIFIED", &after)]);
    let late = replay(&log, &only(&["enlist"]), MINUTE);
    assert_eq!((due(&late).len(), reports(&late)), (0, String::new()));
}

#[test]
fn a_kind_that_is_not_recorded_may_have_sources() {
    let owned = json!({"db": {"address": "db", "protocol": "tcp", "port": 1, "origin": "annotation", "targets": [{"selector": "app=db"}]}});
    let mut plain = deployment(json!({}));
    plain["metadata"]["annotations"].take();
    let engine =
        replay(&watch_log(&[(0, "ADDED", &config_map(owned)), (0, "ADDED", &plain)]), &only(&["enlist"]), MINUTE);
    assert_eq!(due(&engine), NOTHING);
}

#[test]
fn it_drives_if_no_records_are_recorded_and_keeps_the_order_of_a_selector() {
    let log = watch_log(&[(0, "ADDED", &deployment(json!({})))])
        .replace(r#"{"app":"web"}"#, r#"{"tier":"front","app":"web"}"#);
    let records = records_in(replay(&log, &only(&["enlist"]), SECOND).store().get(&Site::key()));
    assert_eq!(records["web"]["targets"], json!([{"name": "web", "selector": "tier=front,app=web"}]));
}

fn site_with(records: Value, source: Value) -> Site {
    Site::after(
        &json!({"existing": records, "input": [{"kind": "Service", "items": []}, {"kind": "Deployment", "items": [source]}]}),
        "none",
    )
}

#[test]
fn a_weight_is_read_as_javascript_reads_it() {
    let weights = [
        ("0.5", json!(0.5)),
        (" 2.0 ", json!(2)),
        ("1e2", json!(100)),
        ("0x10", json!(16)),
        ("Infinity", Value::Null),
        ("3kg", Value::Null),
    ];
    for (text, weight) in weights {
        let site = site_with(json!({}), deployment(json!({"skupper.io/weight": text})));
        assert_eq!(site.records()["web"]["targets"][0]["weight"], weight);
        assert_eq!(reports(&site.0).contains("is not a number"), weight.is_null());
    }
}

#[test]
fn what_is_refused_is_reported() {
    let told = |name| reports(&Site::after(&case(name), "none").0);
    assert!(
        told("protocol-conflict-is-refused")
            .contains("Deployment default/web-v1 asks for http, but `web` is proxied as tcp")
    );
    assert!(
        told("portless-service-beside-a-good-one").contains("Service default/peers is skipped, as it has no ports")
    );
    let site = site_with(json!({}), deployment(json!({"skupper.io/address": "a/b"})));
    assert_eq!(site.records(), json!({}));
    assert!(reports(&site.0).contains("a ConfigMap cannot have the key `a/b`"));
}

#[test]
fn a_value_that_is_no_record_is_absent_and_kept_unless_its_address_is_needed() {
    let records = site_with(json!({"web": "{oops", "note": "not JSON", "list": [1]}), deployment(json!({}))).records();
    assert_eq!(
        [&records["web"]["origin"], &records["note"], &records["list"]],
        [&json!("annotation"), &json!("not JSON"), &json!([1])]
    );
}

#[test]
fn a_service_that_leaves_a_hand_made_record_takes_clobber_along() {
    let mut case = case("service-joins-a-record-on-another-port");
    case["input"].as_array_mut().unwrap().push(json!({"kind": "Service", "items": []}));
    assert_eq!(Site::after(&case, "none").records(), case["existing"]);
}
