//! The engine's promises to the author of a reconciler.

use std::time::Duration;

use kreplay::{Context, Key, Kind, Plan, Reconciler, Registry, Simulation, Spec, Unknown, Write};
use serde_json::json;

#[derive(Clone)]
struct Scripted(fn(&Key, &Context<'_>) -> Result<Plan, Unknown>);

impl Reconciler for Scripted {
    fn spec(&self) -> Spec {
        Spec::new("scripted").reads(Kind::CONFIG_MAP).backoff(Duration::from_secs(1), Duration::from_secs(4))
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        self.0(key, cx)
    }
}

fn start(script: Scripted) -> kreplay::Result<Simulation> {
    let mut cluster = Simulation::new(&Registry::default().with(script))?;
    cluster.apply_yaml("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")?;
    Ok(cluster)
}

fn failure(script: Scripted) -> String {
    start(script).err().unwrap().to_string()
}

fn reconciles(cluster: &Simulation) -> u64 {
    cluster.engine().activity().next().unwrap().reconciles
}

#[test]
fn a_reconciler_that_never_settles_is_named_with_its_key() {
    let rewrites = Scripted(|key, cx| {
        let object = cx.object(key)?.unwrap();
        Ok(Write::edit(object, [("/data/seen", json!(object.meta().resource_version))]).into())
    });
    assert!(failure(rewrites).starts_with("`scripted` never settles on ConfigMap default/a\n"));

    let spins = Scripted(|_, cx| Ok(Plan::none().again_at(cx.now())));
    assert!(failure(spins).starts_with("`scripted` never settles on ConfigMap default/a\n"));

    let breeds = Scripted(|key, _| Ok(Write::generate(&key.sibling(Kind::CONFIG_MAP, "child-"), json!({})).into()));
    assert!(failure(breeds).starts_with("`scripted` never settles on ConfigMap default/child-"));
}

#[test]
fn a_refusal_drops_the_later_writes_and_backs_off() {
    let mut cluster = start(Scripted(|key, _| {
        Ok(Plan::none()
            .and([key.clone(), key.sibling(Kind::CONFIG_MAP, "b")].map(|key| Write::create(&key, json!({})))))
    }))
    .unwrap();
    let counts = [1, 2, 4, 4].map(|seconds| {
        cluster.wait(Duration::from_secs(seconds) - Duration::from_millis(1)).unwrap();
        let just_before = reconciles(&cluster);
        cluster.wait(Duration::from_millis(1)).unwrap();
        (just_before, reconciles(&cluster))
    });
    assert_eq!(counts, [(1, 2), (2, 3), (3, 4), (4, 5)]);
    assert!(cluster.find("cm/b").unwrap().is_empty());
}

#[test]
fn a_key_that_is_waiting_is_queued_once() {
    let cluster = start(Scripted(|key, cx| {
        let patch = |value| Write::patch(key, kreplay::Patch::Merge(json!({"data": {"step": value}})));
        let is_new = cx.object(key)?.unwrap().tree()["data"].is_null();
        Ok(["1", "2", "3"].into_iter().filter(|_| is_new).map(patch).collect())
    }));
    assert_eq!(reconciles(&cluster.unwrap()), 2);
}

#[test]
fn reading_a_kind_that_the_spec_does_not_name_is_an_error() {
    let pries = Scripted(|key, cx| cx.object(&key.namesake(Kind::SECRET)).map(|_| Plan::none()));
    assert!(failure(pries).starts_with("`scripted` read a Secret, which its spec does not name"));
}
