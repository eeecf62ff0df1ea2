//! NetworkPolicies.

use crate::error::Result;
use crate::kinds::common::columns::{NONE, listed};
use crate::kinds::{Description, Row};
use crate::object::views::{AllowedPorts, IngressRule, IntOrString, NetworkPolicy, Pod, Service, ServicePort};
use crate::object::{Labels, Object, Typed};

pub(super) struct NetworkPolicies;

impl Description for NetworkPolicies {
    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let selector = row.object.view::<NetworkPolicy>().ok().map(|policy| &policy.spec.pod_selector);
        row.cell("POD-SELECTOR", listed(selector.filter(|selector| !selector.is_empty()), 1, NONE)).age();
        Ok(())
    }
}

/// Whether `policy` restricts what reaches pods with these `labels`.
pub(crate) fn isolates(policy: &Object, labels: &Labels) -> bool {
    policy.view().is_ok_and(|NetworkPolicy { spec }| {
        (spec.policy_types.is_empty() || spec.policy_types.iter().any(|it| it == "Ingress"))
            && spec.pod_selector.matches(labels)
    })
}

/// Whether the `policies` of its namespace let anybody reach `pod` on one of the ports of `service`.
pub(crate) fn let_in(policies: &[&Object], service: &Service, pod: Typed<'_, Pod>) -> bool {
    let isolating = policies.iter().filter(|policy| isolates(policy, pod.labels()));
    let isolating: Vec<&NetworkPolicy> = isolating.filter_map(|policy| policy.view().ok()).collect();
    let admits = |IngressRule { ports: allowed }: &IngressRule| {
        let ports = &service.spec.ports;
        allowed.is_empty()
            || ports.is_empty()
            || allowed.iter().any(|allowed| ports.iter().any(|port| opens(allowed, port, &pod)))
    };
    isolating.is_empty()
        // A policy that cannot be read may let everything in.
        || policies.iter().any(|policy| policy.view::<NetworkPolicy>().is_err())
        || isolating.iter().flat_map(|policy| &policy.spec.ingress).any(admits)
        || pod.object().value_at("/spec/hostNetwork") == Some(true.into())
}

/// Whether what a Service's `port` leads to on `pod` is among the `allowed`.
fn opens(allowed: &AllowedPorts, port: &ServicePort, pod: &Pod) -> bool {
    let covers =
        |first: i32| pod.target_of(port).is_some_and(|it| (first..=allowed.end_port.unwrap_or(first)).contains(&it));
    let mut declared = pod.spec.containers.iter().flat_map(|container| &container.ports);
    allowed.protocol == port.protocol
        && match &allowed.port {
            None => true,
            Some(IntOrString::Int(number)) => covers(*number),
            Some(IntOrString::String(name)) => {
                declared.find(|it| it.name == *name).is_some_and(|it| covers(it.container_port))
            }
        }
}
