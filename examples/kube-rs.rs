//! An ordinary kube-rs controller, which knows nothing of kreplay: each `Greeter` gets a ConfigMap and a Deployment.
//!
//! ```sh
//! kreplay serve --writable --kubeconfig-out sim.yaml &
//! export KUBECONFIG=sim.yaml
//! cargo run --example kube-rs &
//! kubectl apply -f examples/greeter.yaml && kubectl get greeters --watch
//! ```
//!
//! `examples/greeting.yaml` is a scenario for it.

use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::ConfigMap;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::{Patch, PatchParams};
use kube::runtime::controller::{Action, Controller};
use kube::runtime::wait::{await_condition, conditions};
use kube::runtime::watcher;
use kube::{Api, Client, CustomResource, CustomResourceExt, Resource, ResourceExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

const MANAGER: &str = "greeter-controller";

#[derive(Clone, Debug, CustomResource, Deserialize, Serialize, JsonSchema)]
#[kube(group = "example.com", version = "v1", kind = "Greeter", namespaced, status = "GreeterStatus")]
#[kube(doc = "Pods that serve a greeting", printcolumn(name = "Ready", type_ = "integer", json_path = ".status.ready"))]
struct GreeterSpec {
    greeting: String,
    replicas: i32,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
struct GreeterStatus {
    ready: i32,
}

async fn reconcile(greeter: Arc<Greeter>, client: Arc<Client>) -> kube::Result<Action> {
    let (name, namespace) = (greeter.name_any(), greeter.namespace().unwrap_or_default());
    let (client, apply) = (Client::clone(&client), PatchParams::apply(MANAGER).force());
    let metadata = json!({"name": name, "ownerReferences": [greeter.controller_owner_ref(&())]});

    let page = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"index.html": greeter.spec.greeting}});
    Api::<ConfigMap>::namespaced(client.clone(), &namespace).patch(&name, &apply, &Patch::Apply(page)).await?;

    let container = json!({"name": "web", "image": "nginx:1", "volumeMounts": [{"name": "page", "mountPath": "/usr/share/nginx/html"}]});
    let pod = json!({"containers": [container], "volumes": [{"name": "page", "configMap": {"name": name}}]});
    let spec = json!({
        "replicas": greeter.spec.replicas,
        "selector": {"matchLabels": {"greeter": name}},
        "template": {"metadata": {"labels": {"greeter": name}}, "spec": pod},
    });
    let servers =
        Patch::Apply(json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}));
    let servers = Api::<Deployment>::namespaced(client.clone(), &namespace).patch(&name, &apply, &servers).await?;

    let ready = servers.status.and_then(|status| status.ready_replicas).unwrap_or(0);
    let status =
        Patch::Apply(json!({"apiVersion": "example.com/v1", "kind": "Greeter", "status": GreeterStatus { ready }}));
    Api::<Greeter>::namespaced(client, &namespace).patch_status(&name, &apply, &status).await?;
    Ok(Action::await_change())
}

/// Installs the definition, and reconciles for good.
pub async fn run(client: Client) -> Result<(), Box<dyn std::error::Error>> {
    let definitions = Api::<CustomResourceDefinition>::all(client.clone());
    definitions.patch(Greeter::crd_name(), &PatchParams::apply(MANAGER), &Patch::Apply(Greeter::crd())).await?;
    await_condition(definitions, Greeter::crd_name(), conditions::is_crd_established()).await?;

    Controller::new(Api::<Greeter>::all(client.clone()), watcher::Config::default())
        .owns(Api::<ConfigMap>::all(client.clone()), watcher::Config::default())
        .owns(Api::<Deployment>::all(client.clone()), watcher::Config::default())
        .run(reconcile, |_, _, _| Action::requeue(Duration::from_secs(5)), Arc::new(client))
        .for_each(|outcome| async { outcome.err().into_iter().for_each(|error| eprintln!("{error}")) })
        .await;
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    run(Client::try_default().await?).await
}
