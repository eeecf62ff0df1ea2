//! What holds after any sequence of writes.

use std::time::Duration;

use kreplay::{
    DeleteOptions, Fact, Kind, Object, Patch, Propagation, Registry, Replay, Simulation, Store, Subresource, Trace,
    Write,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::essence::routing;
use crate::{event, replay, trace_of};

pub fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() }
}

type App = &'static str;

#[derive(Clone, Debug)]
enum Step {
    Deploy { app: App, replicas: u32, image: &'static str, recreate: bool, paused: bool },
    Expose { app: App, selects: App, extra: Value },
    Delete { kind: &'static str, index: usize, propagation: Propagation },
    SetReady { index: usize, ready: bool },
    Relabel { index: usize, app: App },
    Wait(u64),
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    use prop::sample::select;
    let app = || select(vec!["cart", "web"]);
    let extra = select(vec![
        json!({}),
        json!({"publishNotReadyAddresses": true}),
        json!({"trafficDistribution": "PreferClose"}),
    ]);
    let kind = select(vec!["pods", "pods", "deploy", "rs", "svc", "ep", "endpointslices"]);
    let propagation = select(vec![Propagation::Background, Propagation::Foreground, Propagation::Orphan]);
    let step = prop_oneof![
        3 => (app(), 0..4_u32, select(vec!["1", "2", "broken"]), prop::bool::weighted(0.3), prop::bool::weighted(0.1))
            .prop_map(|(app, replicas, image, recreate, paused)| Step::Deploy { app, replicas, image, recreate, paused }),
        2 => (app(), app(), extra).prop_map(|(app, selects, extra)| Step::Expose { app, selects, extra }),
        3 => (kind, 0..8_usize, propagation).prop_map(|(kind, index, propagation)| Step::Delete { kind, index, propagation }),
        1 => (0..8_usize, any::<bool>()).prop_map(|(index, ready)| Step::SetReady { index, ready }),
        1 => (0..8_usize, app()).prop_map(|(index, app)| Step::Relabel { index, app }),
        3 => (0..2500_u64).prop_map(Step::Wait),
    ];
    prop::collection::vec(step, 5..25)
}

fn deployment(app: &str, replicas: u32, image: &str, strategy: &Value) -> Value {
    let container = json!({"name": "app", "image": format!("{app}:{image}"), "ports": [{"name": "http", "containerPort": 8000 + image.len()}]});
    let template = json!({"metadata": {"labels": {"app": app}}, "spec": {"containers": [container]}});
    let spec = json!({"replicas": replicas, "selector": {"matchLabels": {"app": app}}, "strategy": strategy, "template": template});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": app}, "spec": spec})
}

/// Takes the steps, and lets an hour pass.
fn run(steps: &[Step]) -> Simulation {
    let mut cluster = Simulation::new(&Registry::built_in()).unwrap();
    for step in steps {
        let pick = |kind, index: &usize| {
            let found = cluster.find(kind).unwrap();
            found.get(index % found.len().max(1)).map(|object| object.key().clone())
        };
        let write = match step {
            Step::Deploy { app, replicas, image, recreate, paused } => {
                let mut manifest = deployment(
                    app,
                    *replicas,
                    image,
                    &json!({"type": if *recreate { "Recreate" } else { "RollingUpdate" }}),
                );
                manifest["spec"]["paused"] = json!(paused);
                cluster.apply(&manifest).map(|()| None).unwrap()
            }
            Step::Expose { app, selects, extra } => {
                let mut spec = extra.clone();
                (spec["selector"], spec["ports"]) =
                    (json!({"app": selects}), json!([{"port": 80, "targetPort": "http"}]));
                cluster
                    .apply(&json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": app}, "spec": spec}))
                    .map(|()| None)
                    .unwrap()
            }
            Step::Delete { kind, index, propagation } => pick(kind, index).map(|key| {
                let mut options = DeleteOptions::default();
                // Orphaned slices stay for good, which no controller starting from scratch would make.
                options.propagation = Some(*propagation).filter(|_| *kind != "svc");
                Write::delete_with(&key, options)
            }),
            Step::SetReady { index, ready } => pick("pods", index).map(|key| {
                let condition = json!({"type": "Ready", "status": if *ready { "True" } else { "False" }});
                Write::patch(&key, Patch::Strategic(json!({"status": {"conditions": [condition]}})))
                    .to(Subresource::Status)
            }),
            Step::Relabel { index, app } => pick("pods", index)
                .map(|key| Write::patch(&key, Patch::Merge(json!({"metadata": {"labels": {"app": app}}})))),
            Step::Wait(millis) => cluster.wait(Duration::from_millis(*millis)).map(|()| None).unwrap(),
        };
        if let Some(write) = write {
            cluster.write(&write).unwrap().unwrap();
        }
    }
    cluster.wait(Duration::from_secs(3600)).unwrap();
    cluster
}

fn trees(store: &Store) -> Vec<Value> {
    store.objects().map(Object::tree).collect()
}

proptest! {
    #![proptest_config(config(48))]

    #[test]
    fn any_writes_settle_and_nothing_outlives_its_owner(steps in steps()) {
        let cluster = run(&steps);
        let store = cluster.engine().store();
        prop_assert_eq!(cluster.engine().next_deadline(), None);
        prop_assert_eq!(cluster.engine().reports().next(), None);
        for object in store.objects() {
            prop_assert!(!object.meta().is_terminating(), "{}", object.key());
            for owner in object.meta().owners.iter() {
                prop_assert!(store.get(&owner.key(object.key())).is_some_and(|found| owner.refers_to(found)), "{}", object.key());
            }
        }
    }

    #[test]
    fn incremental_reconciling_ends_where_reconciling_from_scratch_does(steps in steps()) {
        let end = trees(run(&steps).engine().store());
        let inputs = end.iter().filter(|object| ["Node", "Pod", "Service"].contains(&object["kind"].as_str().unwrap()));
        let mut events: Vec<Value> = inputs.map(|object| event(0, "ADDED", object)).collect();
        events.push(event(0, "BOOKMARK", &json!({"apiVersion": "v1", "kind": "Pod"})));
        prop_assert_eq!(routing(&trees(replay(&trace_of(&events)).engine.store())), routing(&end));
    }

    #[test]
    fn a_run_saved_as_a_trace_replays_to_the_same_store(steps in steps()) {
        let cluster = run(&steps);
        let mut saved = Vec::new();
        cluster.engine().observer().iter().for_each(|event| kreplay::write_jsonl(&mut saved, event).unwrap());
        let trace = Trace::from_bytes("run", saved);
        for registry in [Registry::default(), Registry::built_in()] {
            let replayed = Replay::new(&trace, &registry).run().unwrap().engine;
            prop_assert!(replayed.store().objects().eq(cluster.engine().store().objects()));
            prop_assert!(replayed.wants().is_empty());
        }
    }

    #[test]
    fn a_rollout_stays_within_its_limits(
        replicas in 1..9_u32,
        (surge, unavailable) in (0..4_u32, 0..4_u32).prop_filter("one limit must allow a step", |limits| *limits != (0, 0)),
        in_percent: bool,
        releases in prop::collection::vec((prop::sample::select(vec!["1", "2", "3", "broken"]), 0..3000_u64), 1..4),
    ) {
        let limit = |count| if in_percent { json!(format!("{}%", count * 25)) } else { json!(count) };
        let strategy = json!({"rollingUpdate": {"maxSurge": limit(surge), "maxUnavailable": limit(unavailable)}});
        let (surge, unavailable) = if in_percent { ((replicas * surge).div_ceil(4), replicas * unavailable / 4) } else { (surge, unavailable) };
        let unavailable = if surge == 0 { unavailable.max(1) } else { unavailable };

        let mut cluster = Simulation::new(&Registry::built_in()).unwrap();
        cluster.apply(&deployment("web", replicas, "1", &strategy)).unwrap();
        cluster.wait(Duration::from_secs(5)).unwrap();
        let (mut store, start) = (cluster.engine().store().clone(), cluster.engine().observer().len());
        for (image, millis) in releases.into_iter().chain([("last", 60_000)]) {
            cluster.apply(&deployment("web", replicas, image, &strategy)).unwrap();
            cluster.wait(Duration::from_millis(millis)).unwrap();
        }

        let is_ready = |pod: &&&Object| pod.view::<Value>().unwrap()["status"]["containerStatuses"][0]["ready"] == true;
        for event in cluster.engine().observer()[start..].iter().filter(|event| matches!(event.fact, Fact::Added(_) | Fact::Modified(_))) {
            store.apply(event).for_each(drop);
            let pods: Vec<&Object> = store.objects().filter(|it| it.kind() == Kind::POD && !it.meta().is_terminating()).collect();
            prop_assert!(pods.len() as u32 <= replicas + surge, "{} pods at {}", pods.len(), event.time);
            prop_assert!(pods.iter().filter(is_ready).count() as u32 + unavailable >= replicas, "too few ready at {}", event.time);
        }
        let updated = cluster.find("pods").unwrap().iter().filter(|pod| pod.json().contains("web:last")).count();
        prop_assert_eq!(updated as u32, replicas);
    }
}
