//! What the pods of one node add up to, and whether one more has room.

use std::collections::BTreeMap;

use super::Tenant;
use super::rejection::Rejection;
use crate::object::views::{HostPort, Node, Pod};
use crate::object::{Map, Text, Typed};

/// Amounts by resource name, in thousandths. A pod takes one of the resource `pods`.
pub(super) type Amounts = BTreeMap<Text, i128>;

#[derive(Clone, Default)]
pub(super) struct Load {
    requested: Amounts,
    ports: Vec<HostPort>,
    /// How many pods there are of each controller, by its uid.
    pods_by_controller: Map<Text, i64>,
}

impl Load {
    /// Adds a pod or, with a `sign` of -1, takes it away.
    pub fn count(&mut self, tenant: Tenant<'_>, sign: i64) {
        for (resource, amount) in tenant.pod.requests() {
            *self.requested.entry(resource).or_default() += i128::from(sign) * amount;
        }
        for port in tenant.placement.host_ports() {
            if sign > 0 {
                self.ports.push(port);
            } else if let Some(index) = self.ports.iter().position(|taken| *taken == port) {
                self.ports.swap_remove(index);
            }
        }
        let controller = controller_uid(tenant.pod);
        let siblings = self.pods_by_controller.entry(controller.clone()).or_default();
        *siblings += sign;
        if *siblings == 0 {
            self.pods_by_controller.swap_remove(&controller);
        }
    }

    /// How many pods of this controller the node has, and how many in all. The lower, the better it suits.
    pub fn crowding(&self, controller: &Text) -> (i64, i128) {
        (
            self.pods_by_controller.get(controller).copied().unwrap_or(0),
            self.requested.get("pods").copied().unwrap_or(0),
        )
    }

    pub fn check(&self, tenant: Tenant<'_>, requests: &Amounts, node: &Node) -> Result<(), Rejection> {
        if tenant.placement.host_ports().any(|port| self.ports.iter().any(|taken| taken.clashes_with(&port))) {
            return Err(Rejection::by_pods("node(s) didn't have free ports for the requested pod ports"));
        }
        let room = |resource: &Text| node.status.allocatable.get(resource).map_or(0, |room| room.0);
        let taken = |resource: &Text| self.requested.get(resource).copied().unwrap_or(0);
        let lacking = || requests.iter().filter(|(name, amount)| **amount > 0 && taken(name) + **amount > room(name));
        let reason = |(resource, _): (&Text, _)| match resource.as_str() {
            "pods" => "Too many pods".into(),
            _ => format!("Insufficient {resource}").into(),
        };
        let reasons: Vec<_> = lacking().map(reason).collect();
        if reasons.is_empty() {
            return Ok(());
        }
        Err(Rejection { reasons, is_by_pods: lacking().all(|(resource, amount)| *amount <= room(resource)) })
    }
}

pub(super) fn controller_uid(pod: Typed<'_, Pod>) -> Text {
    pod.meta().controller().map(|controller| controller.uid.clone()).unwrap_or_default()
}
