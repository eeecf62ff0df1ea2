//! Puts a write to each ValidatingAdmissionPolicy that a binding brings to bear on it.

mod evaluate;
mod views;

use std::cell::LazyCell;

use evaluate::{Failure, failures, variables_of};
use serde_json::Value;
use views::{Binding, Policy, WithSpec};

use super::{Attempt, Plugin};
use crate::api::{Reason, Refusal, Request};
use crate::object::{Key, Kind, Object};
use crate::store::Query;
use crate::trace::Scope;

pub(super) struct Policies;

impl Plugin for Policies {
    fn validate(&self, request: &Request<'_>, attempt: &mut Attempt<'_>) -> Result<(), Refusal> {
        // Otherwise a policy could forbid its own removal.
        if matches!(attempt.key.kind(), Kind::VALIDATING_ADMISSION_POLICY | Kind::VALIDATING_ADMISSION_POLICY_BINDING) {
            return Ok(());
        }
        let variables = LazyCell::new(|| variables_of(request, attempt));
        let mut denial = None;
        for bound in request.all(Kind::VALIDATING_ADMISSION_POLICY_BINDING) {
            let Some((policy, binding)) = applicable(request, attempt, bound) else { continue };
            let failures = match parameters(request, policy, binding) {
                Ok(all) => all.iter().flat_map(|parameters| failures(policy, &variables, parameters)).collect(),
                Err(why) => Vec::from_iter(Failure::of_error(policy, format!("failed to configure binding: {why}"))),
            };
            let subject =
                format!("ValidatingAdmissionPolicy '{}' with binding '{}'", binding.policy_name, bound.name());
            let takes = |action| binding.validation_actions.iter().any(|own| own == action);
            for Failure { message, reason } in failures {
                if takes("Warn") {
                    request.warnings.add(format!("Validation failed for {subject}: {message}"));
                }
                if takes("Deny") && denial.is_none() {
                    let refusal = attempt.forbidden(format!("{subject} denied request: {message}"));
                    denial = Some(Refusal { reason: reason.unwrap_or(Reason::Invalid), ..refusal });
                }
            }
        }
        denial.map_or(Ok(()), Err)
    }
}

/// The policy that `bound` binds, and the binding's view, if both are about this write.
fn applicable<'a>(
    request: &Request<'a>,
    attempt: &Attempt<'_>,
    bound: &'a Object,
) -> Option<(&'a Policy, &'a Binding)> {
    let binding = &bound.view::<WithSpec<Binding>>().ok()?.spec;
    if !binding.match_resources.are_met(request, attempt) {
        return None;
    }
    let key = bound.key().sibling(Kind::VALIDATING_ADMISSION_POLICY, &binding.policy_name);
    let pass_over = |why: &dyn std::fmt::Display| {
        request.warnings.add(format!("kreplay does not apply ValidatingAdmissionPolicy '{}': {why}", key.name()));
    };
    let policy = &request.known(&key)?.view::<WithSpec<Policy>>().inspect_err(|error| pass_over(error)).ok()?.spec;
    let constraints = &policy.match_constraints;
    if constraints.resource_rules.is_empty() || !constraints.are_met(request, attempt) {
        return None;
    }
    if policy.uses("authorizer") {
        pass_over(&"its expressions have no `authorizer` here");
        return None;
    }
    let lacks_namespace = !attempt.key.namespace().is_empty() && request.namespace().is_none();
    (!lacks_namespace || !policy.uses("namespaceObject")).then_some((policy, binding))
}

/// The values of `params`. The policy is evaluated with each, and so not at all if there are none.
fn parameters(request: &Request<'_>, policy: &Policy, binding: &Binding) -> Result<Vec<Value>, &'static str> {
    let (Some(kind), Some(reference)) = (&policy.param_kind, &binding.param_ref) else { return Ok(vec![Value::Null]) };
    let (cluster, kind) = (request.key.cluster(), Kind::of(&kind.api_version, &kind.kind));
    let namespace = match (request.store.is_namespaced(cluster, kind), &*reference.namespace, request.key.namespace()) {
        (false, "", _) => "",
        (false, ..) => return Err("paramRef.namespace must not be provided for a cluster-scoped `paramKind`"),
        (true, "", "") => {
            return Err("cannot use namespaced paramRef in policy binding that matches cluster-scoped resources");
        }
        (true, "", namespace) | (true, namespace, _) => namespace,
    };
    let (found, is_sure) = if reference.name.is_empty() {
        let found = request.select(kind, Query::Matching(namespace, &reference.selector));
        (found, request.store.covers(&Scope::kind(cluster, kind).in_namespace(namespace)))
    } else {
        let key = Key::new(cluster, kind, namespace, &reference.name);
        (Vec::from_iter(request.known(&key)), request.store.knows(&key))
    };
    if found.is_empty() && is_sure && reference.parameter_not_found_action == "Deny" {
        return Err("no params found for policy binding with `Deny` parameterNotFoundAction");
    }
    Ok(found.into_iter().map(Object::tree).collect())
}
