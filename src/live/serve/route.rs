//! From a request's path to what answers it.

use std::rc::Rc;

use http::Method;

use super::request::Request;
use super::response::{Response, Status, respond_with};
use super::state::Server;
use super::target::Target;
use super::{auth, catalog, discovery, read, seek, watch, write};
use crate::object::Kind;
use crate::object::tree::Tree;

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
    if let Some(response) = auth::check(&mut server.state(), request, (cluster, &catalog), path)? {
        return Ok(response);
    }
    let (api_version, rest) = match path {
        ["kreplay", "clock"] => return seek::answer(server, request),
        ["healthz" | "livez" | "readyz"] => return Ok(respond_with(200, "text/plain", "ok".into())),
        ["metrics", ..] => return Err(no_metrics()),
        ["apis", group, ..] if group.ends_with("metrics.k8s.io") && !catalog.has_group(group) => {
            return Err(no_metrics());
        }
        ["api", version, rest @ ..] if !rest.is_empty() => (version.to_string(), rest),
        ["apis", group, version, rest @ ..] if !rest.is_empty() => (format!("{group}/{version}"), rest),
        _ if request.method == Method::GET => {
            return discovery::answer(&catalog, path).ok_or_else(Status::no_such_path);
        }
        _ => return Err(Status::no_such_path()),
    };
    let (bound_pod, binding);
    let (namespace, rest) = match rest {
        // The older way to bind a pod, which the Python client takes.
        ["namespaces", namespace, "bindings"] if api_version == "v1" && request.method == Method::POST => {
            bound_pod = request.tree()?.remove("/metadata/name");
            binding = ["pods", bound_pod.text(""), "binding"];
            (*namespace, &binding[..])
        }
        ["namespaces", _, "status" | "finalize"] if api_version == "v1" => ("", rest),
        ["namespaces", namespace, rest @ ..] if !rest.is_empty() => (*namespace, rest),
        _ => ("", rest),
    };
    let [plural, name, subresource] = [0, 1, 2].map(|index| rest.get(index).copied().unwrap_or_default());
    let resource = catalog.find(&api_version, plural).ok_or_else(Status::no_such_path)?;
    let is_in_place = if resource.namespaced { !namespace.is_empty() || name.is_empty() } else { namespace.is_empty() };
    if !is_in_place || (rest.len() > 3 && subresource != "proxy") {
        return Err(Status::no_such_path());
    }

    let target = Target { cluster, resource, namespace, name, subresource };
    let response = carry_out(server, request, &target);
    server.state().run_log.count(request.client(), target.verb(request), &target, response.is_err());
    response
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
