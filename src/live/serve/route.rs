//! From a request's path to what answers it.

use std::rc::Rc;

use http::Method;

use super::address::Address;
use super::catalog::Catalog;
use super::request::Request;
use super::response::{Response, Status, respond_with};
use super::state::Server;
use super::target::Target;
use super::{auth, catalog, discovery, read, seek, watch, write};
use crate::object::tree::Tree;
use crate::object::{Cluster, Kind};

/// The subresources that need a running container, or a network.
const RUNTIME: [&str; 6] = ["log", "exec", "attach", "ephemeralcontainers", "portforward", "proxy"];

pub(super) fn answer(server: &Rc<Server>, request: &Request) -> Response {
    route(server, request).unwrap_or_else(Response::from)
}

fn route(server: &Rc<Server>, request: &Request) -> Result<Response, Status> {
    let path: Vec<&str> = request.path.iter().map(String::as_str).collect();
    let (name, path) = match &path[..] {
        ["clusters", name, rest @ ..] => (*name, rest),
        whole => ("", whole),
    };
    let (cluster, catalog) = server.current().catalog(name).ok_or_else(Status::no_such_path)?;
    let address = Address::of(path);
    // The older way to bind a pod, which the Python client takes.
    let is_binding = request.method == Method::POST && matches!(path, ["api", "v1", "namespaces", _, "bindings"]);
    let bound_pod = is_binding.then(|| request.tree()).transpose()?;
    let target = address.clone().and_then(|address| match bound_pod.as_ref().map(|body| body.text("/metadata/name")) {
        Some(name) => {
            target_of(&Address { plural: "pods", name, subresource: "binding", ..address }, cluster, &catalog)
        }
        None => target_of(&address, cluster, &catalog),
    });
    let checked = auth::check(&mut server.state(), request, cluster, path, address.as_ref(), target.as_ref());
    if let (Err(denial @ Status { code: 403, .. }), Some(target)) = (&checked, &target)
        && request.method != Method::GET
    {
        let mut state = server.state();
        write::note_refusal(&mut state, request, target, &target.key(), denial);
        state.work_soon();
    }
    let response = checked.transpose().unwrap_or_else(|| match &target {
        Some(target) => carry_out(server, request, target),
        None => answer_other(server, request, &catalog, path),
    });
    if let Some(target) = &target {
        server.state().run_log.count(request.client(), target.verb(request), target, response.is_err());
    }
    response
}

/// `None` if no such resource is served there.
fn target_of<'a>(address: &Address<'a>, cluster: Cluster, catalog: &Catalog) -> Option<Target<'a>> {
    let &Address { namespace, name, subresource, .. } = address;
    let resource = catalog.find(&address.api_version, address.plural)?;
    let is_in_place = if resource.namespaced { !namespace.is_empty() || name.is_empty() } else { namespace.is_empty() };
    (is_in_place && (!address.goes_on || subresource == "proxy")).then_some(Target {
        cluster,
        resource,
        namespace,
        name,
        subresource,
    })
}

/// Answers a request that is for no served resource.
fn answer_other(server: &Rc<Server>, request: &Request, catalog: &Catalog, path: &[&str]) -> Result<Response, Status> {
    match path {
        ["kreplay", "clock"] => seek::answer(server, request),
        ["healthz" | "livez" | "readyz"] => Ok(respond_with(200, "text/plain", "ok".into())),
        ["metrics", ..] => Err(no_metrics()),
        ["apis", group, ..] if group.ends_with("metrics.k8s.io") && !catalog.has_group(group) => Err(no_metrics()),
        _ if request.method == Method::GET => {
            discovery::answer(catalog, request, path).ok_or_else(Status::no_such_path)
        }
        _ => Err(Status::no_such_path()),
    }
}

fn no_metrics() -> Status {
    Status::new(
        404,
        "NotFound",
        "metrics are not served: kreplay has only the cluster's objects, and no container runs",
    )
}

fn carry_out(server: &Rc<Server>, request: &Request, target: &Target<'_>) -> Result<Response, Status> {
    let Target { resource, subresource, .. } = target;
    if matches!(resource.kind, Kind::POD | Kind::SERVICE | Kind::NODE) && RUNTIME.contains(subresource) {
        let why = "kreplay has only the cluster's objects. No container runs, and a trace holds no logs";
        // kubectl shows the message of a bad request, where for other refusals of a log it has its own.
        return Err(Status::bad_request(format!("`{subresource}` is not served: {why}")));
    }
    if !subresource.is_empty() && !catalog::subresources(resource).any(|(name, _)| name == *subresource) {
        return Err(Status::no_such_path());
    }
    match target.verb(request) {
        "watch" => watch::start(server, request, target),
        "list" => read::list(&server.state(), request, target),
        "get" => read::get(&server.state(), request, target),
        _ => write::carry_out(&mut server.state(), request, target),
    }
}
