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

use super::address::Address;
use super::request::Request;
use super::response::{Response, Status};
use super::source::Source;
use super::state::State;
use super::target::Target;
use crate::api::rbac::User;
use crate::kinds;
use crate::object::views::Access;
use crate::object::{Cluster, Key, Kind};

/// The token of an `Authorization` header.
pub(super) fn bearer(authorization: &str) -> Option<&str> {
    authorization.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token)
}

/// Refuses a request that its user may not make, and otherwise notes that user in it. It answers the requests that
/// are about users themselves: reviews, and requests for a token.
pub(super) fn check(
    state: &mut State,
    request: &Request,
    cluster: Cluster,
    path: &[&str],
    address: Option<&Address<'_>>,
    target: Option<&Target<'_>>,
) -> Result<Option<Response>, Status> {
    let (store, now) = (state.source.store(), state.source.now());
    let authorizer = Authorizer::new(store, cluster);
    let user = impersonation::resolve(authenticate(state, request, cluster)?, request, &authorizer)?;
    let user = request.user.get_or_init(|| Arc::new(user));
    let Some(address) = address else {
        let (verb, path) = (&request.method.as_str().to_lowercase(), &format!("/{}", path.join("/")));
        return authorizer.require(user, Access { verb, path, ..Access::default() }).map(|()| None);
    };
    let resource = [address.plural, address.subresource].join("/");
    let access = access(request, address, resource.trim_end_matches('/'));
    authorizer.require(user, access)?;
    if target.is_some_and(|target| may_create(request, target) && store.get(&target.key()).is_none()) {
        authorizer.require(user, Access { verb: "create", ..access })?;
    }

    match (access.verb, address.api_version.as_str(), access.resource) {
        ("create", "v1", "serviceaccounts/token") if matches!(state.source, Source::Recorded(_)) => {
            Err(Status::not_allowed("this server shows a trace, and issues no tokens; use --as, or --writable"))
        }
        ("create", "v1", "serviceaccounts/token") => {
            let account = Key::new(cluster, Kind::SERVICE_ACCOUNT, address.namespace, address.name);
            state.tokens.issue(&account, &request.tree()?, store, now).map(Some)
        }
        ("create", "authentication.k8s.io/v1" | "authorization.k8s.io/v1", _) => {
            reviews::answer(state, cluster, user, access, request.tree()?).map(Some)
        }
        (_, "v1", "serviceaccounts/token") | (_, "authentication.k8s.io/v1" | "authorization.k8s.io/v1", _) => {
            Err(Status::not_allowed("the server does not allow this method on the requested resource"))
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

fn access<'a>(request: &'a Request, address: &Address<'a>, resource: &'a str) -> Access<'a> {
    let &Address { group, namespace, plural, name, .. } = address;
    // A list or a watch of one name is about that object.
    let selected = request.parameter("fieldSelector").strip_prefix("metadata.name=");
    let selected =
        selected.filter(|it| request.method == Method::GET && name.is_empty() && !it.contains(['=', ',', '\\']));
    // A namespace counts as being in itself.
    let namespace = if (group, plural) == ("", "namespaces") { name } else { namespace };
    Access { verb: request.verb(name), group, resource, namespace, name: selected.unwrap_or(name), path: "" }
}

/// Whether it is an apply or an update that creates its object if that is missing.
fn may_create(request: &Request, target: &Target<'_>) -> bool {
    target.subresource.is_empty()
        && match target.verb(request) {
            "patch" => request.media() == "application/apply-patch+yaml",
            "update" => kinds::of(target.kind()).rules().creates_on_update,
            _ => false,
        }
}
