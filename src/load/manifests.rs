//! The objects of a generated cluster. They have what those of the bundled recordings have.

use serde_json::{Value, json};

use crate::api::Write;
use crate::object::{Cluster, Key, Kind};
use crate::world::nodes;

/// A Deployment and its Service.
pub(super) struct App {
    /// The Deployment's.
    pub key: Key,
    pub replicas: u32,
}

impl App {
    pub fn new(number: u32, namespace: u32, replicas: u32) -> Self {
        let (namespace, name) = (namespace_name(namespace), format!("app-{}", number + 1));
        Self { key: Key::new(Cluster::default(), Kind::DEPLOYMENT, &namespace, &name), replicas }
    }

    pub fn deployment(&self) -> Write {
        let app = self.key.name();
        let container = json!({
            "name": "app",
            "image": self.image(1),
            "ports": [{"name": "http", "containerPort": 8080}],
            "volumeMounts": [
                {"name": "kube-api-access", "readOnly": true, "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount"},
            ],
        });
        let template = json!({
            "metadata": {"labels": {"app": app, "tier": "front"}},
            "spec": {"containers": [container], "volumes": [token_volume()]},
        });
        let selector = json!({"matchLabels": {"app": app}});
        let spec =
            json!({"replicas": self.replicas, "revisionHistoryLimit": 1, "selector": selector, "template": template});
        Write::create(&self.key, json!({"spec": spec}))
    }

    pub fn service(&self) -> Write {
        let port = json!({"name": "web", "port": 80, "targetPort": "http"});
        let spec = json!({"selector": {"app": self.key.name()}, "ports": [port]});
        Write::create(&self.key.namesake(Kind::SERVICE), json!({"spec": spec}))
    }

    pub fn image(&self, release: i64) -> String {
        format!("example.com/{}:{release}", self.key.name())
    }
}

/// A real server's admission gives every pod this. The simulated one does not, so the template has it.
fn token_volume() -> Value {
    let namespace = json!({"path": "namespace", "fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.namespace"}});
    let sources = json!([
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
        {"downwardAPI": {"items": [namespace]}},
    ]);
    json!({"name": "kube-api-access", "projected": {"sources": sources}})
}

pub(super) fn namespace(number: u32) -> Write {
    Write::create(&Key::new(Cluster::default(), Kind::NAMESPACE, "", &namespace_name(number)), json!({}))
}

fn namespace_name(number: u32) -> String {
    format!("team-{}", number + 1)
}

pub(super) fn node(number: u32) -> Write {
    Write::create(&node_key(number), nodes::registration(Cluster::default(), number))
}

pub(super) fn node_key(number: u32) -> Key {
    nodes::node_key(Cluster::default(), number)
}
