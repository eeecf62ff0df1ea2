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
    pub fn deployment(&self) -> Write {
        let mut spec = workload_spec(&self.key);
        spec["replicas"] = self.replicas.into();
        Write::create(&self.key, json!({"spec": spec}))
    }

    pub fn service(&self) -> Write {
        let port = json!({"name": "web", "port": 80, "targetPort": "http"});
        let spec = json!({"selector": {"app": self.key.name()}, "ports": [port]});
        Write::create(&self.key.namesake(Kind::SERVICE), json!({"spec": spec}))
    }
}

/// How many pods each StatefulSet has.
pub(super) const MEMBERS: u32 = 3;

/// A StatefulSet whose pods each have a claim, and its budget.
pub(super) fn database(key: &Key) -> [Write; 2] {
    let mut spec = workload_spec(key);
    let budget = json!({"spec": {"maxUnavailable": 1, "selector": spec["selector"]}});
    let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    spec["replicas"] = MEMBERS.into();
    spec["volumeClaimTemplates"] = json!([{"metadata": {"name": "data"}, "spec": claim}]);
    spec["template"]["spec"]["containers"][0]["volumeMounts"] = json!([{"name": "data", "mountPath": "/data"}]);
    [Write::create(key, json!({"spec": spec})), Write::create(&key.namesake(Kind::POD_DISRUPTION_BUDGET), budget)]
}

pub(super) fn daemon_set(key: &Key) -> Write {
    let mut spec = workload_spec(key);
    spec["updateStrategy"] = json!({"rollingUpdate": {"maxUnavailable": "10%"}});
    Write::create(key, json!({"spec": spec}))
}

/// It runs every ten minutes, from this `minute` of each hour.
pub(super) fn cron_job(key: &Key, minute: u32, is_suspended: bool) -> Write {
    let (schedule, job) = (format!("{minute}-59/10 * * * *"), json!({"spec": {"template": task(key)}}));
    Write::create(key, json!({"spec": {"schedule": schedule, "suspend": is_suspended, "jobTemplate": job}}))
}

pub(super) fn job(prefix: &Key) -> Write {
    let spec = json!({"completions": 3, "parallelism": 2, "ttlSecondsAfterFinished": 60, "template": task(prefix)});
    Write::generate(prefix, json!({"spec": spec}))
}

pub(super) fn image(workload: &Key, release: i64) -> String {
    format!("example.com/{}:{release}", workload.name())
}

fn workload_spec(key: &Key) -> Value {
    json!({"revisionHistoryLimit": 1, "selector": {"matchLabels": {"app": key.name()}}, "template": template(key)})
}

fn task(key: &Key) -> Value {
    let mut template = template(&key.sibling(key.kind(), key.name().trim_end_matches('-')));
    template["spec"]["restartPolicy"] = "Never".into();
    template
}

fn template(key: &Key) -> Value {
    let container = json!({
        "name": "app",
        "image": image(key, 1),
        "ports": [{"name": "http", "containerPort": 8080}],
    });
    json!({
        "metadata": {"labels": {"app": key.name(), "tier": "front"}},
        "spec": {"containers": [container]},
    })
}

pub(super) fn namespace(number: u32) -> Write {
    Write::create(&Key::new(Cluster::default(), Kind::NAMESPACE, "", &namespace_name(number)), json!({}))
}

pub(super) fn namespace_name(number: u32) -> String {
    format!("team-{}", number + 1)
}

pub(super) fn node(number: u32) -> Write {
    Write::create(&node_key(number), nodes::registration(Cluster::default(), number))
}

pub(super) fn node_key(number: u32) -> Key {
    nodes::node_key(Cluster::default(), number)
}
