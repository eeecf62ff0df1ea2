//! What may change in a pod.

use serde_json::Value;

use crate::kinds::FieldErrors;
use crate::kinds::pod::spec::CONTAINER_LISTS;
use crate::object::tree::Tree;
use crate::object::{Place, Set};

const MOSTLY_FIXED: &str = "pod updates may not change fields other than `spec.containers[*].image`,\
    `spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing \
    tolerations),`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)";

pub(in crate::kinds::pod) fn validate_update(spec: Place<'_, '_>, was: &Value, errors: &mut FieldErrors) {
    for list in ["containers", "initContainers"] {
        if spec.value[list].items("").len() != was[list].items("").len() {
            return errors.forbidden(spec.get(list), "pod updates may not add or remove containers");
        }
    }
    let deadline = spec.get("activeDeadlineSeconds");
    match was["activeDeadlineSeconds"].as_i64() {
        Some(_) if !deadline.is_set() => {
            errors.invalid_at(deadline, "must not update from a positive integer to nil value")
        }
        Some(earlier) if deadline.number() > earlier => {
            errors.invalid_at(deadline, "must be less than or equal to previous value")
        }
        _ => {}
    }
    let gates: Set<&str> = was.items("/schedulingGates").iter().map(|gate| gate.text("/name")).collect();
    for gate in spec.get("schedulingGates").items() {
        let name = gate.get("name");
        if !gates.contains(name.text()) {
            errors
                .forbidden(name, &format!("only deletion is allowed, but found new scheduling gate '{}'", name.text()));
        }
    }
    if !tolerated(was).is_subset(&tolerated(spec.value)) {
        errors
            .forbidden(spec.get("tolerations"), "existing toleration can not be modified except its tolerationSeconds");
    }
    if fixed_part(spec.value, !gates.is_empty()) != fixed_part(was, !gates.is_empty()) {
        errors.forbidden(spec, MOSTLY_FIXED);
    }
}

fn tolerated(spec: &Value) -> Set<[&str; 4]> {
    let tolerations = spec.items("/tolerations").iter();
    tolerations.map(|toleration| ["/key", "/operator", "/value", "/effect"].map(|part| toleration.text(part))).collect()
}

/// A pod that waits at a gate can still be told where to run.
fn fixed_part(spec: &Value, is_gated: bool) -> Value {
    let mut spec = spec.clone();
    let placement = if is_gated { &["/nodeSelector", "/affinity"][..] } else { &[] };
    for path in ["/activeDeadlineSeconds", "/tolerations", "/schedulingGates"].iter().chain(placement) {
        spec.remove(path);
    }
    for list in CONTAINER_LISTS {
        spec.items_mut(list).iter_mut().for_each(|container| drop(container.remove("/image")));
    }
    spec
}
