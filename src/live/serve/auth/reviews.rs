//! The requests that ask about users: `auth whoami`, `auth can-i`, and the reviews of other users and of tokens.

use serde_json::{Value, json};

use super::authorizer::{Authorizer, Decision};
use super::tokens::words;
use crate::api::rbac::User;
use crate::live::serve::response::{Response, Status, respond};
use crate::live::serve::state::State;
use crate::object::Cluster;
use crate::object::tree::Tree;
use crate::object::views::{Access, PolicyRule};

/// Answers the `review` that `user` sent, as `sent` says.
pub(super) fn answer(
    state: &State,
    cluster: Cluster,
    user: &User,
    sent: Access<'_>,
    mut review: Value,
) -> Result<Response, Status> {
    let (authorizer, spec) = (Authorizer::new(state.source.store(), cluster), review.at("/spec"));
    let (kind, status) = match (sent.group, sent.resource, sent.namespace) {
        ("authentication.k8s.io", "selfsubjectreviews", "") => ("SelfSubjectReview", json!({"userInfo": user})),
        ("authentication.k8s.io", "tokenreviews", "") => ("TokenReview", of_token(state, cluster, spec)?),
        ("authorization.k8s.io", "selfsubjectrulesreviews", "") => {
            ("SelfSubjectRulesReview", of_rules(&authorizer, user, spec.text("/namespace"))?)
        }
        ("authorization.k8s.io", "selfsubjectaccessreviews", "") => {
            ("SelfSubjectAccessReview", of_access(&authorizer, user, spec)?)
        }
        ("authorization.k8s.io", "subjectaccessreviews", "") => {
            ("SubjectAccessReview", of_access(&authorizer, &subject(spec)?, spec)?)
        }
        ("authorization.k8s.io", "localsubjectaccessreviews", namespace) if !namespace.is_empty() => {
            if spec.text("/resourceAttributes/namespace") != namespace {
                return Err(invalid("spec.resourceAttributes.namespace: must match metadata.namespace"));
            }
            ("LocalSubjectAccessReview", of_access(&authorizer, &subject(spec)?, spec)?)
        }
        _ => return Err(Status::no_such_path()),
    };
    review.set("/apiVersion", format!("{}/v1", sent.group));
    review.set("/kind", kind);
    review.set_default("/metadata", json!({}));
    review.set("/status", status);
    Ok(respond(201, review))
}

fn invalid(why: &str) -> Status {
    Status::new(422, "Invalid", format!("the review is invalid: {why}"))
}

/// The user that a review is about has just the groups that it names.
fn subject(spec: &Value) -> Result<User, Status> {
    let user = User { name: spec.text("/user").into(), groups: words(&spec["groups"]), ..User::default() };
    if user.name.is_empty() && user.groups.is_empty() {
        return Err(invalid("spec.user: at least one of user or group must be specified"));
    }
    Ok(user)
}

fn of_access(authorizer: &Authorizer<'_>, user: &User, spec: &Value) -> Result<Value, Status> {
    let asked = match (spec.get("resourceAttributes"), spec.get("nonResourceAttributes")) {
        (Some(asked), None) | (None, Some(asked)) => asked,
        _ => return Err(invalid("exactly one of nonResourceAttributes or resourceAttributes must be specified")),
    };
    let [verb, group, namespace, name, path] =
        ["/verb", "/group", "/namespace", "/name", "/path"].map(|it| asked.text(it));
    let resource = [asked.text("/resource"), asked.text("/subresource")].join("/");
    let access = Access { verb, group, resource: resource.trim_end_matches('/'), namespace, name, path };
    let Decision { is_allowed, reason } = authorizer.decide(user, access);
    let mut status = json!({"allowed": is_allowed});
    status.set("/reason", (!reason.is_empty()).then_some(reason));
    Ok(status)
}

fn of_rules(authorizer: &Authorizer<'_>, user: &User, namespace: &str) -> Result<Value, Status> {
    if namespace.is_empty() {
        return Err(Status::bad_request("no namespace on request"));
    }
    let (permissions, doubt) = (authorizer.permissions(user, namespace), authorizer.doubt(namespace));
    let (of_resources, of_paths): (Vec<&PolicyRule>, Vec<_>) =
        permissions.rules().partition(|rule| rule.paths.is_empty());
    let mut status =
        json!({"resourceRules": of_resources, "nonResourceRules": of_paths, "incomplete": doubt.is_some()});
    status.set("/evaluationError", doubt.or_else(|| permissions.errors().next()));
    Ok(status)
}

fn of_token(state: &State, cluster: Cluster, spec: &Value) -> Result<Value, Status> {
    if spec.text("/token").is_empty() {
        return Err(Status::bad_request("token is required for TokenReview in authentication"));
    }
    let (token, audiences, source) = (spec.text("/token"), words(&spec["audiences"]), &state.source);
    Ok(match state.tokens.authenticate(token, &audiences, cluster, source.store(), source.now()) {
        Ok((user, audiences)) => json!({"authenticated": true, "user": user, "audiences": audiences}),
        Err(why) => json!({"user": {}, "error": why}),
    })
}
