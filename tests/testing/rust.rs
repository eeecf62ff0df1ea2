//! Testing from Rust, with the types of `k8s-openapi`.

use std::time::Duration;

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::Endpoints;
use kreplay::{Context, Key, Kind, Plan, Reconciler, Registry, Scenario, Simulation, Spec, Unknown, Write};
use serde_json::json;

use crate::assert_has;

/// Keeps a Secret for each ConfigMap, without waiting for its views.
#[derive(Clone)]
struct Twin;

impl Reconciler for Twin {
    fn spec(&self) -> Spec {
        Spec::new("twin").reads(Kind::CONFIG_MAP).reads(Kind::SECRET)
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        assert_ne!(key.name(), "fatal");
        let secret = key.namesake(Kind::SECRET);
        let (Some(owner), None) = (cx.object(key)?, cx.object(&secret)?) else { return Ok(Plan::none()) };
        Ok(Write::create(&secret, json!({"metadata": {"ownerReferences": [owner.controller_ref()]}})).into())
    }
}

#[test]
fn a_fight_with_the_garbage_collector_ends_with_the_fault_that_feeds_it() -> kreplay::Result<()> {
    let scenario = "name: a twin is made again and again for an owner that has gone
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
  - fault: {type: lag, reconciler: twin, kind: configmaps, for: 1s}
  - delete: configmap/a
  - recover
  - expect: {object: secrets, absent: true}";
    let finished = Scenario::parse("twin.yaml", scenario)?.run(&Registry::built_in().with(Twin))?;
    assert!(finished.simulation.engine().activity().any(|it| it.reconciler == "twin" && it.writes > 2));
    Ok(())
}

#[test]
fn a_panic_in_a_reconciler_is_its_scenarios_failure() -> kreplay::Result<()> {
    let scenario = "{name: a, steps: [apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: fatal}}]}";
    let error = Scenario::parse("a.yaml", scenario)?.explore(&Registry::built_in().with(Twin), 0..1).unwrap_err();
    assert_has(&error.to_string(), "a.yaml: a reconciler panicked");
    Ok(())
}

#[test]
fn a_misspelt_built_in_kind_is_refused() -> kreplay::Result<()> {
    let mut cluster = Simulation::new(&Registry::built_in())?;
    let error = cluster.apply_yaml("{apiVersion: apps/v1, kind: Deploymnet, metadata: {name: a}}").unwrap_err();
    assert_has(&error.to_string(), "did you mean `Deployment`?");
    cluster.apply_yaml("{apiVersion: example.com/v1, kind: Deploymnet, metadata: {name: a}}")
}

#[test]
fn typed_objects_go_in_and_come_out() -> kreplay::Result<()> {
    let mut cluster = Simulation::new(&Registry::built_in())?;
    cluster.apply_yaml(&std::fs::read_to_string("scenarios/manifests/web.yaml").unwrap())?;

    let stored: &Deployment = cluster.find("deploy/web")?[0].view()?;
    let mut wanted = Deployment { spec: stored.spec.clone(), ..Deployment::default() };
    wanted.metadata.name = Some("web".into());
    wanted.spec.replicas = Some(7);
    cluster.apply(&wanted)?;
    cluster.wait(Duration::from_secs(2))?;

    let endpoints: &Endpoints = cluster.find("endpoints/web")?[0].view()?;
    assert_eq!(endpoints.subsets.as_ref().unwrap()[0].addresses.as_ref().unwrap().len(), 7);
    Ok(())
}
