//! Testing from Rust, with the types of `k8s-openapi`.

use std::time::Duration;

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::Endpoints;
use kreplay::{Registry, Simulation};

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
