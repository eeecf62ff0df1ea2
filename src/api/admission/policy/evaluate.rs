//! Evaluating one policy's expressions on one write.

use serde_json::{Value, json};

use super::views::{Compiled, Policy, Validation};
use crate::api::admission::matching::without_group;
use crate::api::admission::{Attempt, Version};
use crate::api::{Reason, Request, Subresource};
use crate::expression::Variables;
use crate::object::Object;

pub(super) struct Failure {
    pub message: String,
    pub reason: Option<Reason>,
}

impl Failure {
    /// What becomes of an error under the policy's `failurePolicy`.
    pub fn of_error(policy: &Policy, message: String) -> Option<Self> {
        (policy.failure_policy != "Ignore").then_some(Self { message, reason: None })
    }
}

/// What every policy is told of the write.
pub(super) fn variables_of(request: &Request<'_>, attempt: &Attempt<'_>) -> Variables<'static> {
    let mut variables = Variables::default();
    for (name, version) in [("object", attempt.new), ("oldObject", attempt.old)] {
        let scale = version
            .filter(|_| attempt.subresource == Some(Subresource::Scale))
            .map(|(_, it)| request.scaling().scale_of(it));
        variables.bind(name, scale.as_ref().or(version.map(|(_, tree): Version<'_>| tree)).unwrap_or(&Value::Null));
    }
    variables.bind("namespaceObject", &request.namespace().map(Object::tree).unwrap_or_default());

    let (key, version) = (attempt.key, without_group(attempt.api_version()));
    let kind = json!({"group": key.kind().group(), "version": version, "kind": key.kind().name()});
    let resource = json!({"group": key.kind().group(), "version": version, "resource": request.plural()});
    let subresource = attempt.subresource.map_or("", Subresource::name);
    let mut about = json!({
        "operation": attempt.operation(), "name": key.name(), "namespace": key.namespace(),
        "kind": kind, "resource": resource, "subResource": subresource,
        "requestKind": kind, "requestResource": resource, "requestSubResource": subresource,
        "userInfo": request.user(), "dryRun": false,
    });
    about.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| *value != ""));
    variables.bind("request", &about);
    variables
}

pub(super) fn failures(policy: &Policy, of_write: &Variables<'_>, parameters: &Value) -> Vec<Failure> {
    let mut variables = of_write.inner();
    variables.bind("params", parameters);
    let holds = |Compiled(expression): &Compiled, variables: &Variables<'_>| {
        expression
            .holds(variables)
            .map_err(|error| format!("expression '{}' resulted in error: {error}", expression.source()))
    };

    // One condition that is false outweighs the errors of others.
    let conditions: Vec<_> = policy.match_conditions.iter().map(|it| holds(&it.expression, &variables)).collect();
    if conditions.contains(&Ok(false)) {
        return Vec::new();
    }
    if let Some(error) = conditions.into_iter().find_map(Result::err) {
        return Vec::from_iter(Failure::of_error(policy, error));
    }

    variables.bind_results("variables", policy.variables.iter().map(|it| (it.name.as_str(), &it.expression.0)));
    let failure = |validation: &Validation| match holds(&validation.expression, &variables) {
        Ok(true) => None,
        Ok(false) => Some(Failure { message: message(validation, &variables), reason: validation.reason }),
        Err(error) => Failure::of_error(policy, error),
    };
    policy.validations.iter().filter_map(failure).collect()
}

fn message(validation: &Validation, variables: &Variables<'_>) -> String {
    let computed = validation.message_expression.as_ref().and_then(|it| it.0.evaluate(variables).ok());
    let given = [computed.as_ref().and_then(Value::as_str), validation.message.as_deref()];
    let usable = given.into_iter().flatten().map(str::trim).find(|it| !it.is_empty() && !it.contains('\n'));
    usable.map_or_else(|| format!("failed expression: {}", validation.expression.0.source()), String::from)
}
