//! Writes as HTTP requests.

use http::{Method, Request, header};
use serde_json::{Value, json};

use crate::api::{Action, DeleteOptions, Subresource};
use crate::error::{Error, Result};
use crate::live::discovery::Resource;
use crate::object::Patch;
use crate::object::tree::Tree;

const JSON: &str = "application/json";

pub(super) fn get(path: &str) -> Result<Request<Vec<u8>>> {
    Request::get(path).body(Vec::new()).map_err(Error::new)
}

/// The request that does `action` to the object `name` of `namespace`, whatever its body says.
pub(super) fn request(resource: &Resource, namespace: &str, name: &str, action: &Action) -> Result<Request<Vec<u8>>> {
    let addressed = |body: &Value| {
        let mut body = body.clone();
        for (path, value) in [("/metadata/namespace", namespace), ("/metadata/name", name)] {
            if body.at(path).is_string() {
                body.set(path, value);
            }
        }
        body
    };
    let (method, ending, format, body) = match action {
        Action::Create(body) => (Method::POST, "", JSON, addressed(body)),
        Action::Patch(subresource, patch) => {
            let ending = subresource.map_or("", Subresource::name);
            let (format, body) = match patch {
                Patch::Merge(body) => ("application/merge-patch+json", body),
                Patch::Strategic(body) => ("application/strategic-merge-patch+json", body),
                Patch::Json(body) => ("application/json-patch+json", body),
            };
            (Method::PATCH, ending, format, addressed(body))
        }
        Action::Delete(options) => (Method::DELETE, "", JSON, delete_options(options)),
        Action::Evict(options) => {
            let mut body = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}});
            body.set("/deleteOptions", delete_options(options));
            (Method::POST, "eviction", JSON, body)
        }
        _ => return Err(Error::new("no step of a scenario makes this sort of write")),
    };

    // A manifest is sent to the version that it is written in.
    let version = Some(body.text("/apiVersion")).filter(|version| ending.is_empty() && !version.is_empty());
    let version = version.unwrap_or(&resource.api_version);
    let version = resource.api_version.rsplit_once('/').map_or(String::new(), |(group, _)| format!("{group}/"))
        + segment(version.rsplit('/').next().unwrap_or(version))?;
    let mut path = resource.path(&version, namespace);
    if !matches!(action, Action::Create(_)) {
        path = format!("{path}/{}/{ending}", segment(name)?).trim_end_matches('/').into();
    }
    let request = Request::builder().method(method).uri(path).header(header::CONTENT_TYPE, format);
    request.body(body.to_string().into_bytes()).map_err(Error::new)
}

fn delete_options(options: &DeleteOptions) -> Value {
    json!({"gracePeriodSeconds": options.grace_seconds, "propagationPolicy": options.propagation})
}

/// Refuses what would lead a path out of the scenario's namespace.
fn segment(name: &str) -> Result<&str> {
    let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-._:@".contains(letter));
    if !is_plain || name.chars().all(|letter| letter == '.') {
        return Err(Error::new(format!("`{name}` cannot be part of a request's path")));
    }
    Ok(name)
}
