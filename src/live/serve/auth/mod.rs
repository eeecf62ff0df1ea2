//! Who sent a request, and whether RBAC lets that user make it.
//!
//! The server's own token is an administrator's. Every other token is issued through it, and ends with the run.

mod authorizer;
mod impersonation;
mod reviews;
mod tokens;

use std::sync::Arc;

use authorizer::Authorizer;
use http::Method;
use http::header::AUTHORIZATION;
pub(super) use tokens::Tokens;

use super::catalog::Catalog;
use super::request::Request;
use super::response::{Response, Status};
use super::source::Source;
use super::state::State;
use crate::api::rbac::User;
use crate::object::views::Access;
use crate::object::{Cluster, Key};

/// The token of an `Authorization` header.
pub(super) fn bearer(authorization: &str) -> Option<&str> {
    authorization.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token)
}

/// Refuses a request that its user may not make, and otherwise notes that user in it. It answers the requests that
/// are about users themselves: reviews, and requests for a token.
pub(super) fn check(
    state: &mut State,
    request: &Request,
    (cluster, catalog): (Cluster, &Catalog),
    path: &[&str],
) -> Result<Option<Response>, Status> {
    let authorizer = Authorizer::new(state.source.store(), cluster);
    let user = impersonation::resolve(authenticate(state, request, cluster)?, request, &authorizer)?;
    let asked = Asked::new(request, path);
    let access = asked.access();
    authorizer.require(&user, access)?;
    if asked.would_create(request, state, cluster, catalog) {
        authorizer.require(&user, Access { verb: "create", ..access })?;
    }

    let user = request.user.get_or_init(|| Arc::new(user));
    match (access.verb, asked.api_version.as_str(), access.resource) {
        ("create", "v1", "serviceaccounts/token") if matches!(state.source, Source::Recorded(_)) => {
            Err(Status::not_allowed("this server shows a trace, and issues no tokens; use --as, or --writable"))
        }
        ("create", "v1", "serviceaccounts/token") => {
            let (store, now) = (state.source.store(), state.source.now());
            state.tokens.issue(&request.tree()?, (cluster, access), store, now).map(Some)
        }
        ("create", "authentication.k8s.io/v1" | "authorization.k8s.io/v1", _) => {
            reviews::answer(state, cluster, user, access, request.tree()?).map(Some)
        }
        _ => Ok(None),
    }
}

fn authenticate(state: &State, request: &Request, cluster: Cluster) -> Result<User, Status> {
    if request.is_by_admin {
        return Ok(state.own_user.clone());
    }
    let (token, source) = (bearer(request.header(AUTHORIZATION)).unwrap_or_default(), &state.source);
    let found = state.tokens.authenticate(token, &[], cluster, source.store(), source.now());
    found.map(|(user, _)| user).map_err(|_| Status::new(401, "Unauthorized", "Unauthorized"))
}

/// What a request asks for, as its method and path say. Whether there is such a resource plays no part.
#[derive(Default)]
struct Asked<'a> {
    verb: String,
    api_version: String,
    group: &'a str,
    resource: String,
    namespace: &'a str,
    name: &'a str,
    path: String,
}

impl<'a> Asked<'a> {
    fn new(request: &'a Request, path: &[&'a str]) -> Self {
        let (group, version, rest) = match *path {
            ["api", version, ref rest @ ..] if !rest.is_empty() => ("", version, rest),
            ["apis", group, version, ref rest @ ..] if !rest.is_empty() => (group, version, rest),
            _ => {
                let verb = request.method.as_str().to_lowercase();
                return Self { verb, path: format!("/{}", path.join("/")), ..Self::default() };
            }
        };
        let (namespace, rest) = match *rest {
            // A namespace counts as being in itself.
            ["namespaces", name] | ["namespaces", name, "status" | "finalize"] if group.is_empty() => (name, rest),
            ["namespaces", namespace, ref rest @ ..] if !rest.is_empty() => (namespace, rest),
            _ => ("", rest),
        };
        let [plural, name, subresource] = [0, 1, 2].map(|index| rest.get(index).copied().unwrap_or_default());
        let verb = request.verb(name);
        let selected = request.parameter("fieldSelector").strip_prefix("metadata.name=");
        let selected =
            selected.filter(|it| request.method == Method::GET && name.is_empty() && !it.contains(['=', ',', '\\']));
        Self {
            verb: verb.into(),
            api_version: [group, version].join("/").trim_start_matches('/').into(),
            resource: [plural, subresource].join("/").trim_end_matches('/').into(),
            name: selected.unwrap_or(name),
            group,
            namespace,
            path: String::new(),
        }
    }

    fn access(&self) -> Access<'_> {
        let Self { verb, group, resource, namespace, name, path, .. } = self;
        Access { verb, group, resource, namespace, name, path }
    }

    /// Whether it is an apply or an update that would create its object.
    fn would_create(&self, request: &Request, state: &State, cluster: Cluster, catalog: &Catalog) -> bool {
        let is_apply = self.verb == "patch" && request.media() == "application/apply-patch+yaml";
        let may_create = |kind| is_apply || (self.verb == "update" && crate::kinds::of(kind).rules().creates_on_update);
        let resource = (self.verb == "update" || is_apply).then(|| catalog.find(&self.api_version, &self.resource));
        resource.flatten().filter(|resource| may_create(resource.kind)).is_some_and(|resource| {
            let namespace = if resource.namespaced { self.namespace } else { "" };
            state.source.store().get(&Key::new(cluster, resource.kind, namespace, self.name)).is_none()
        })
    }
}
