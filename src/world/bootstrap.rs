//! `bootstrap`: brings the `kubernetes` Service and the system's priority classes, and publishes `kube-root-ca.crt`.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::FAMILY;
use crate::api::Write;
use crate::engine::{Context, Plan, Reconciler, Spec, Unknown};
use crate::object::tree::Tree;
use crate::object::views::ROOT_CA;
use crate::object::{Cluster, Key, Kind, Object};

/// The roles, bindings and priority classes, as `cluster/bootstrap.py` took them from a real server.
static OBJECTS: LazyLock<Vec<Value>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../schema/kubernetes/bootstrap.json")).expect("the default objects are JSON")
});

/// Programs parse it, so it is well formed. Its key was never kept, and nothing is signed with it.
const CERTIFICATE: &str = include_str!("root-ca.crt");

#[derive(Clone)]
pub(super) struct Bootstrap;

impl Reconciler for Bootstrap {
    fn spec(&self) -> Spec {
        Spec::new("bootstrap")
            .family(FAMILY)
            .reads(Kind::NAMESPACE)
            .watches(Kind::CONFIG_MAP, |map, _| namespace_if_root_ca(map))
            .stands_in(|cluster| {
                [default_objects(cluster, &[Kind::PRIORITY_CLASS]), vec![api_service(cluster)]].concat()
            })
            .only_in_simulations()
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        let root_ca = Key::new(key.cluster(), Kind::CONFIG_MAP, key.name(), ROOT_CA);
        let is_active = cx.object(key)?.is_some_and(|namespace| !namespace.meta().is_terminating());
        let is_missing = is_active && cx.object(&root_ca)?.is_none();
        Ok(is_missing.then(|| Write::create(&root_ca, json!({"data": {"ca.crt": CERTIFICATE}}))).into_iter().collect())
    }
}

fn namespace_if_root_ca(map: &Object) -> Vec<Key> {
    Vec::from_iter((map.name() == ROOT_CA).then(|| map.key().sibling(Kind::NAMESPACE, map.key().namespace())))
}

pub(super) fn default_objects(cluster: Cluster, kinds: &[Kind]) -> Vec<Write> {
    let create = |body: &Value| {
        let kind = Kind::of(body.text("/apiVersion"), body.text("/kind"));
        let key = Key::new(cluster, kind, "", body.text("/metadata/name"));
        kinds.contains(&kind).then(|| Write::create(&key, body.clone()))
    };
    OBJECTS.iter().filter_map(create).collect()
}

fn api_service(cluster: Cluster) -> Write {
    let service = json!({
        "metadata": {"labels": {"component": "apiserver", "provider": "kubernetes"}},
        "spec": {"clusterIP": "10.96.0.1", "ports": [{"name": "https", "port": 443, "targetPort": 6443}]},
    });
    Write::create(&Key::new(cluster, Kind::SERVICE, "default", "kubernetes"), service)
}
