//! What the server says about itself: its version, its groups and resources, and as much OpenAPI as kubectl needs.

use std::cmp::Reverse;

use kube::core::Version;
use serde_json::{Map, Value, json};

use super::catalog::{Catalog, subresources};
use super::response::{Response, respond, respond_with};
use crate::object::Set;
use crate::object::schema::ApiResource;

/// The release of Kubernetes that the API layer is checked against.
const MINOR: &str = "34";

const READS: [&str; 3] = ["get", "list", "watch"];

pub(super) fn answer(catalog: &Catalog, path: &[&str]) -> Option<Response> {
    let document = match path {
        [] => json!({"paths": ["/api", "/apis", "/healthz", "/kreplay/clock", "/openapi/v3", "/version"]}),
        ["version"] => {
            let version = format!("v1.{MINOR}.0+kreplay.{}", env!("CARGO_PKG_VERSION"));
            json!({"major": "1", "minor": MINOR, "gitVersion": version, "compiler": "rustc"})
        }
        ["api"] => json!({"kind": "APIVersions", "versions": ["v1"], "serverAddressByClientCIDRs": []}),
        ["apis"] => {
            let names: Set<&str> = catalog.resources.iter().map(|resource| resource.kind.group()).collect();
            let groups: Vec<Value> = names.into_iter().filter_map(|name| group(catalog, name)).collect();
            json!({"kind": "APIGroupList", "apiVersion": "v1", "groups": groups})
        }
        ["apis", name] => group(catalog, name)?,
        ["api", version] => resource_list(catalog, version)?,
        ["apis", group, version] => resource_list(catalog, &format!("{group}/{version}"))?,
        // kubectl checks a `List` on its own side, against this. An empty message is a document without schemas.
        ["openapi", "v2"] => return Some(respond_with(200, "application/octet-stream", String::new())),
        ["openapi", "v3"] => {
            let entry = |root: String| (root.clone(), json!({"serverRelativeURL": format!("/openapi/v3/{root}")}));
            json!({"paths": catalog.resources.iter().map(|resource| entry(root(resource))).collect::<Map<_, _>>()})
        }
        ["openapi", "v3", "api" | "apis", version @ ..] => openapi(&in_version(catalog, &version.join("/"))?),
        _ => return None,
    };
    Some(respond(200, document))
}

fn root(resource: &ApiResource) -> String {
    format!("{}/{}", if resource.kind.group().is_empty() { "api" } else { "apis" }, resource.api_version)
}

/// The version without its group.
fn version(resource: &ApiResource) -> &str {
    resource.api_version.rsplit('/').next().unwrap_or_default()
}

fn in_version<'a>(catalog: &'a Catalog, api_version: &str) -> Option<Vec<&'a ApiResource>> {
    let found: Vec<_> = catalog
        .resources
        .iter()
        .map(|resource| &**resource)
        .filter(|resource| resource.api_version == api_version)
        .collect();
    (!found.is_empty()).then_some(found)
}

fn group(catalog: &Catalog, name: &str) -> Option<Value> {
    let members = catalog.resources.iter().filter(|resource| !name.is_empty() && resource.kind.group() == name);
    let mut versions: Set<&str> = members.map(|resource| version(resource)).collect();
    versions.sort_by_cached_key(|version| Reverse(Version::parse(version).priority()));
    let versions: Vec<Value> = versions
        .iter()
        .map(|version| json!({"groupVersion": format!("{name}/{version}"), "version": version}))
        .collect();
    Some(
        json!({"kind": "APIGroup", "apiVersion": "v1", "name": name, "preferredVersion": versions.first()?, "versions": versions}),
    )
}

fn resource_list(catalog: &Catalog, api_version: &str) -> Option<Value> {
    let mut entries = Vec::new();
    for resource in in_version(catalog, api_version)? {
        let ApiResource { kind, plural, namespaced, .. } = resource;
        entries.push(json!({
            "name": plural, "singularName": resource.singular, "namespaced": namespaced, "kind": kind.name(),
            "verbs": resource.verbs, "shortNames": resource.short_names, "categories": resource.categories,
        }));
        for (name, facts) in subresources(resource) {
            let mut entry = json!({"name": format!("{plural}/{name}"), "singularName": "", "namespaced": namespaced});
            json_patch::merge(&mut entry, facts);
            entries.push(entry);
        }
    }
    for verbs in entries.iter_mut().filter_map(|entry| entry["verbs"].as_array_mut()) {
        verbs.retain(|verb| catalog.writable || READS.iter().any(|read| verb == read));
    }
    Some(json!({"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": api_version, "resources": entries}))
}

/// No schemas. It tells kubectl to leave validation to the server and, by not naming strategic
/// patches, to compute those from the types that it has compiled in.
fn openapi(resources: &[&ApiResource]) -> Value {
    let path = |resource: &&ApiResource| {
        let scope = if resource.namespaced { "/namespaces/{namespace}" } else { "" };
        let parameters = ["dryRun", "fieldManager", "fieldValidation"]
            .map(|name| json!({"name": name, "in": "query", "schema": {"type": "string"}}));
        let patch = json!({
            "x-kubernetes-action": "patch",
            "x-kubernetes-group-version-kind": {"group": resource.kind.group(), "version": version(resource), "kind": resource.kind.name()},
            "parameters": parameters,
            "requestBody": {"content": {"application/merge-patch+json": {}, "application/apply-patch+yaml": {}}},
            "responses": {"200": {"description": "OK"}},
        });
        (format!("/{}{scope}/{}/{{name}}", root(resource), resource.plural), json!({"patch": patch}))
    };
    json!({
        "openapi": "3.0.0",
        "info": {"title": "kreplay", "version": env!("CARGO_PKG_VERSION")},
        "paths": resources.iter().map(path).collect::<Map<_, _>>(),
        "components": {"schemas": {}},
    })
}
