//! Ingresses.

use serde_json::{Value, json};

use crate::error::Result;
use crate::kinds::common::columns::{NONE, listed, text_or};
use crate::kinds::common::reference::missing_backend;
use crate::kinds::{Description, Reference, Row, Trouble};
use crate::object::Object;
use crate::object::tree::Tree;
use crate::store::Store;

pub(super) struct Ingresses;

impl Description for Ingresses {
    fn fill_defaults(&self, tree: &mut Value) {
        tree.set_default("/status/loadBalancer", json!({}));
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let ingress = row.object.tree();
        let hosts = ingress.items("/spec/rules").iter().filter_map(|rule| rule["host"].as_str());
        let addresses = ingress
            .items("/status/loadBalancer/ingress")
            .iter()
            .map(|entry| text_or(entry, "/ip", entry.text("/hostname")));
        row.cell("CLASS", text_or(&ingress, "/spec/ingressClassName", NONE));
        row.cell("HOSTS", listed(hosts, 3, "*")).cell("ADDRESS", listed(addresses, usize::MAX, ""));
        row.cell("PORTS", if ingress.items("/spec/tls").is_empty() { "80" } else { "80, 443" }).age();
        Ok(())
    }

    fn troubles(&self, object: &Object, store: &Store) -> Option<Vec<Trouble>> {
        Some(missing_backend(object, store))
    }

    fn references(&self, object: &Object) -> Vec<Reference> {
        let ingress = object.tree();
        let paths = ingress.items("/spec/rules").iter().flat_map(|rule| rule.items("/http/paths"));
        let backends =
            paths.map(|path| path.at("/backend/service")).chain([ingress.at("/spec/defaultBackend/service")]);
        // AWS's load balancer controller takes such a backend for an action, which an annotation describes.
        let services = backends.filter(|service| service.at("/port/name") != "use-annotation");
        let backend = |service: &Value| {
            let port = service["port"].get("number").unwrap_or(service.at("/port/name"));
            Reference::backend(object.key(), "", service.text("/name"), port)
        };
        services.filter_map(backend).collect()
    }
}
