//! NetworkPolicies.

use serde::Deserialize;
use serde_json::Value;

use crate::error::Result;
use crate::kinds::common::columns::{NONE, listed};
use crate::kinds::{Description, Row};
use crate::object::tree::Tree;
use crate::object::views::{Pod, Service, ServicePort};
use crate::object::{Labels, Object, Selector, Typed};

pub(super) struct NetworkPolicies;

impl Description for NetworkPolicies {
    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let selector = Selector::deserialize(row.object.tree().at("/spec/podSelector")).ok();
        row.cell("POD-SELECTOR", listed(selector.filter(|selector| !selector.is_empty()), 1, NONE)).age();
        Ok(())
    }
}

/// Whether `policy` restricts what reaches pods with these `labels`.
pub(super) fn isolates(policy: &Value, labels: &Labels) -> bool {
    let types = policy.items("/spec/policyTypes");
    (types.is_empty() || types.iter().any(|it| it == "Ingress"))
        && Selector::deserialize(policy.at("/spec/podSelector")).unwrap_or_default().matches(labels)
}

/// Whether the `policies` of its namespace let anybody reach `pod` on one of the ports of `service`.
pub(crate) fn let_in(policies: &[&Object], service: &Service, pod: Typed<'_, Pod>) -> bool {
    let isolating: Vec<Value> = policies.iter().map(|it| it.tree()).filter(|it| isolates(it, pod.labels())).collect();
    let opens = |allowed: &Value, port: &ServicePort| {
        let named = |name: &str| pod.spec.containers.iter().flat_map(|it| &it.ports).find(|it| it.name == name);
        let first = allowed["port"].as_i64().or_else(|| Some(named(allowed["port"].as_str()?)?.container_port.into()));
        let covers = |(first, target): (i64, i32)| {
            (first..=allowed["endPort"].as_i64().unwrap_or(first)).contains(&target.into())
        };
        allowed["protocol"].as_str().unwrap_or("TCP") == port.protocol.to_string()
            && (allowed["port"].is_null() || first.zip(pod.target_of(port)).is_some_and(covers))
    };
    let admits = |rule: &Value| {
        let ports = &service.spec.ports;
        let allowed = rule.items("/ports");
        allowed.is_empty()
            || ports.is_empty()
            || allowed.iter().any(|allowed| ports.iter().any(|port| opens(allowed, port)))
    };
    pod.object().value_at("/spec/hostNetwork") == Some(true.into())
        || isolating.is_empty()
        || isolating.iter().flat_map(|policy| policy.items("/spec/ingress")).any(admits)
}
