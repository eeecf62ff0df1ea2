//! Ingresses.

use crate::error::Result;
use crate::kinds::common::columns::{NONE, listed, text_or};
use crate::kinds::{Description, Row};
use crate::object::tree::Tree;

pub(super) struct Ingresses;

impl Description for Ingresses {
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
}
