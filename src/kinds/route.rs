//! The routes of Gateway API and of OpenShift.

use serde_json::Value;

use crate::kinds::common::reference::missing_backend;
use crate::kinds::{Description, Reference, Trouble};
use crate::object::tree::Tree;
use crate::object::{Kind, Object};
use crate::store::Store;

pub(super) const HTTP: Kind = Kind::new("gateway.networking.k8s.io", "HTTPRoute");
pub(super) const GRPC: Kind = Kind::new("gateway.networking.k8s.io", "GRPCRoute");
pub(super) const TLS: Kind = Kind::new("gateway.networking.k8s.io", "TLSRoute");
pub(super) const TCP: Kind = Kind::new("gateway.networking.k8s.io", "TCPRoute");
pub(super) const OPENSHIFT: Kind = Kind::new("route.openshift.io", "Route");

pub(super) struct Routes;

impl Description for Routes {
    fn troubles(&self, object: &Object, store: &Store) -> Option<Vec<Trouble>> {
        Some(missing_backend(object, store))
    }

    fn references(&self, object: &Object) -> Vec<Reference> {
        let route = object.tree();
        let backends = route.items("/spec/rules").iter().flat_map(|rule| rule.items("/backendRefs"));
        let gets_traffic = |it: &&Value| matches!(it.text("/kind"), "" | "Service") && it["weight"] != 0;
        let backend =
            |it: &Value| Reference::backend(object.key(), it.text("/namespace"), it.text("/name"), &it["port"]);
        backends.chain([route.at("/spec/to")]).filter(gets_traffic).filter_map(backend).collect()
    }
}
