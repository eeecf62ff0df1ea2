//! What the server says about itself: its version, its groups and resources, and where its OpenAPI is.

use std::cmp::Reverse;

use kube::core::Version;
use serde_json::{Map, Value, json};

use super::catalog::{Catalog, root, subresources, version};
use super::openapi;
use super::response::{Response, respond, respond_with};
use crate::object::Set;
use crate::object::schema::ApiResource;

/// The release of Kubernetes that the API layer is checked against.
const MINOR: u32 = 34;

const READS: [&str; 3] = ["get", "list", "watch"];

pub(super) fn answer(catalog: &Catalog, path: &[&str]) -> Option<Response> {
    let document = match path {
        [] => json!({"paths": ["/api", "/apis", "/healthz", "/kreplay/clock", "/openapi/v3", "/version"]}),
        ["version"] => release(),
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
    let (resources, mut entries) = (in_version(catalog, api_version)?, Vec::new());
    let takes_writes = catalog.writable || resources.iter().all(|resource| resource.is_review());
    for resource in resources {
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
        verbs.retain(|verb| takes_writes || READS.iter().any(|read| verb == read));
    }
    Some(json!({"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": api_version, "resources": entries}))
}
