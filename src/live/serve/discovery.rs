//! What the server says about itself: its version, its groups and resources, and where its OpenAPI is.

use std::cmp::Reverse;

use http::header::ACCEPT;
use kube::core::Version;
use serde_json::{Map, Value, json};

use super::catalog::{Catalog, root, subresources, version};
use super::openapi;
use super::request::Request;
use super::response::{Response, respond, respond_with};
use crate::object::Set;
use crate::object::schema::ApiResource;
use crate::object::tree::Tree;

/// The release of Kubernetes that the API layer is checked against.
const MINOR: u32 = 34;

const READS: [&str; 3] = ["get", "list", "watch"];

/// The form of discovery in which one response has all groups with their resources.
const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

pub(super) fn answer(catalog: &Catalog, request: &Request, path: &[&str]) -> Option<Response> {
    let document = match path {
        [root @ ("api" | "apis")] if request.header(ACCEPT).starts_with(AGGREGATED) => {
            return Some(respond_with(200, AGGREGATED, aggregated(catalog, *root == "api").to_string()));
        }
        [] => json!({"paths": ["/api", "/apis", "/healthz", "/kreplay/clock", "/openapi/v3", "/version"]}),
        ["version"] => release(),
        ["api"] => json!({"kind": "APIVersions", "versions": ["v1"], "serverAddressByClientCIDRs": []}),
        ["apis"] => {
            let groups: Vec<Value> = group_names(catalog).filter_map(|name| group(catalog, name)).collect();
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
        ["openapi", "v3", "api" | "apis", version @ ..] => {
            openapi::document(catalog, &in_version(catalog, &version.join("/"))?)
        }
        _ => return None,
    };
    Some(respond(200, document))
}

/// Generated clients insist on every field, also on those that only a build by Go can fill.
fn release() -> Value {
    let architecture = match std::env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    };
    let minor = MINOR.to_string();
    json!({
        "major": "1", "minor": minor, "emulationMajor": "1", "emulationMinor": minor,
        "minCompatibilityMajor": "1", "minCompatibilityMinor": (MINOR - 1).to_string(),
        "gitVersion": format!("v1.{MINOR}.0+kreplay.{}", env!("CARGO_PKG_VERSION")),
        "gitCommit": "", "gitTreeState": "", "buildDate": "1970-01-01T00:00:00Z", "goVersion": "", "compiler": "rustc",
        "platform": format!("{}/{architecture}", std::env::consts::OS.replace("macos", "darwin")),
    })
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

fn group_names(catalog: &Catalog) -> impl Iterator<Item = &str> {
    catalog.resources.iter().map(|resource| resource.kind.group()).collect::<Set<_>>().into_iter()
}

/// The preferred one first. Each is given by one of its resources.
fn versions<'a>(catalog: &'a Catalog, group: &str) -> Vec<&'a ApiResource> {
    let mut members: Vec<_> = catalog.resources.iter().map(|it| &**it).filter(|it| it.kind.group() == group).collect();
    members.sort_unstable_by_key(|resource| Reverse(Version::parse(version(resource)).priority()));
    members.dedup_by_key(|resource| resource.api_version);
    members
}

fn group(catalog: &Catalog, name: &str) -> Option<Value> {
    let entry = |resource: &ApiResource| json!({"groupVersion": resource.api_version, "version": version(resource)});
    let versions: Vec<Value> = versions(catalog, name).into_iter().filter(|_| !name.is_empty()).map(entry).collect();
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
            "verbs": served_verbs(catalog, resource, &json!(resource.verbs)),
            "shortNames": resource.short_names, "categories": resource.categories,
        }));
        for (name, facts) in subresources(resource) {
            let mut entry = json!({"name": format!("{plural}/{name}"), "singularName": "", "namespaced": namespaced});
            json_patch::merge(&mut entry, facts);
            entry["verbs"] = served_verbs(catalog, resource, &facts["verbs"]);
            entries.push(entry);
        }
    }
    Some(json!({"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": api_version, "resources": entries}))
}

/// The core group, or all the others.
fn aggregated(catalog: &Catalog, is_core: bool) -> Value {
    let entry = |sample: &ApiResource| {
        let resources = in_version(catalog, sample.api_version).into_iter().flatten();
        let resources: Value = resources.map(|resource| aggregated_resource(catalog, resource)).collect();
        json!({"version": version(sample), "resources": resources, "freshness": "Current"})
    };
    let group = |name| json!({"metadata": {"name": name}, "versions": versions(catalog, name).into_iter().map(entry).collect::<Value>()});
    let items: Value = group_names(catalog).filter(|name| name.is_empty() == is_core).map(group).collect();
    json!({"kind": "APIGroupDiscoveryList", "apiVersion": "apidiscovery.k8s.io/v2", "metadata": {}, "items": items})
}

fn aggregated_resource(catalog: &Catalog, resource: &ApiResource) -> Value {
    let subresource = |(name, facts): (&str, &Value)| {
        let kind = json!({"group": facts.text("/group"), "version": facts.text("/version"), "kind": facts["kind"]});
        json!({"subresource": name, "responseKind": kind, "verbs": served_verbs(catalog, resource, &facts["verbs"])})
    };
    json!({
        "resource": resource.plural, "singularResource": resource.singular,
        "responseKind": {"group": "", "version": "", "kind": resource.kind.name()},
        "scope": if resource.namespaced { "Namespaced" } else { "Cluster" },
        "verbs": served_verbs(catalog, resource, &json!(resource.verbs)),
        "shortNames": resource.short_names, "categories": resource.categories,
        "subresources": subresources(resource).map(subresource).collect::<Value>(),
    })
}

fn served_verbs(catalog: &Catalog, resource: &ApiResource, verbs: &Value) -> Value {
    let is_served = |verb: &&Value| catalog.writable || resource.is_review() || READS.contains(&verb.text(""));
    verbs.items("").iter().filter(is_served).cloned().collect()
}
