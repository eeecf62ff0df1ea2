//! The tables over HTTP: on the real API server, and on `kreplay serve`.

use std::process::Command;

use serde_json::{Value, json};

use crate::served::{Api, Served};
use crate::support::cluster::RealCluster;
use crate::{Request, Server, TABLES, cases, simulated_server};

struct Remote<'a> {
    api: &'a Api,
    is_real: bool,
}

impl Remote<'_> {
    fn call(&self, method: &str, path: &str, media: &str, body: &Value) -> http::Response<Value> {
        let request = http::Request::builder().method(method).uri(path).header("user-agent", "tester/1");
        let body = if body.is_null() { String::new() } else { body.to_string() };
        self.api.send(request.header("content-type", format!("application/{media}")), body)
    }
}

fn collection(request: &Request<'_>) -> String {
    let root = if request.api_version == "v1" { "api" } else { "apis" };
    let scope = if request.namespace.is_empty() { String::new() } else { format!("namespaces/{}/", request.namespace) };
    let plural = match request.kind.to_lowercase() {
        kind if kind.ends_with("ss") => kind + "es",
        kind if kind.ends_with('y') => kind.replace("cy", "cies"),
        kind => format!("{}s", kind.trim_end_matches('s')),
    };
    format!("/{root}/{}/{scope}{plural}", request.api_version)
}

impl Server for Remote<'_> {
    fn get(&mut self, request: &Request<'_>) -> Value {
        let response = self.call("GET", &format!("{}/{}", collection(request), request.name), "json", &Value::Null);
        if response.status() == 200 { response.into_body() } else { Value::Null }
    }

    fn send(&mut self, request: &Request<'_>) -> (String, Value, Vec<String>) {
        let item = [collection(request).as_str(), request.name]
            .into_iter()
            .chain(request.subresource)
            .collect::<Vec<_>>()
            .join("/");
        let (body, metadata) = (&request.body, json!({"name": request.name}));
        let by = format!("?fieldManager={}&fieldValidation={:?}", request.manager, request.validation);
        let (target, item) = (item.clone(), item + &by);
        let response = match request.verb {
            "create" => self.call("POST", &(collection(request) + &by), "json", body),
            "apply" => self.call("PATCH", &item, "apply-patch+yaml", body),
            "force" => self.call("PATCH", &format!("{item}&force=true"), "apply-patch+yaml", body),
            "update" => self.call("PUT", &item, "json", body),
            "merge" => self.call("PATCH", &item, "merge-patch+json", body),
            "strategic" => self.call("PATCH", &item, "strategic-merge-patch+json", body),
            "json" => self.call("PATCH", &item, "json-patch+json", body),
            "delete" => self.call("DELETE", &target, "json", body),
            "bind" => self.call(
                "POST",
                &format!("{target}/binding"),
                "json",
                &json!({"metadata": metadata, "target": {"name": body}}),
            ),
            _ => {
                let eviction =
                    json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": metadata, "deleteOptions": body});
                self.call("POST", &format!("{target}/eviction"), "json", &eviction)
            }
        };
        let unquoted =
            |header: &http::HeaderValue| serde_json::from_slice(header.as_bytes().strip_prefix(b"299 - ")?).ok();
        let warnings = response.headers().get_all("warning").iter().filter_map(unquoted).collect();
        let (code, reply) = (response.status().as_u16(), response.into_body());
        // Admission and the serving of custom resources follow these kinds through caches.
        let pause = match request.kind {
            "CustomResourceDefinition" | "ValidatingAdmissionPolicyBinding" => Some("3"),
            "Namespace" | "ServiceAccount" | "PriorityClass" | "ResourceQuota" | "LimitRange" => Some("0.5"),
            "ConfigMap" if request.namespace == "admission" => Some("0.5"),
            _ => None,
        };
        if let Some(seconds) = pause.filter(|_| self.is_real && code < 300) {
            Command::new("sleep").arg(seconds).status().unwrap();
        }
        match code {
            ..300 => (code.to_string(), reply, warnings),
            // The server gives no reason with an error that it did not expect.
            _ => (format!("{code} {}", reply["reason"].as_str().unwrap_or("InternalError")), reply, warnings),
        }
    }
}

fn drop_known_differences(object: &mut Value) {
    let entries = |entries| json!({"metadata": {"managedFields": entries}});
    let known = match (object["kind"].as_str(), object["metadata"]["name"].as_str()) {
        // Here no controller has to establish a definition, or to make the first namespaces.
        (Some("CustomResourceDefinition"), _) => entries(json!({"kube-apiserver Update status": null})),
        (Some("Namespace"), Some("default")) => entries(Value::Null),
        // The real server gives a status write the labels that it ignored.
        (Some("Widget"), _) => entries(json!({"table Update status": {"fieldsV1": {"f:metadata": null}}})),
        // Here nothing would remove the finalizer that protects a claim.
        (Some("PersistentVolumeClaim"), _) => json!({"metadata": {"finalizers": null}}),
        // We do not default what a node reports of its system.
        (Some("Node"), _) => json!({"status": {"nodeInfo": null, "daemonEndpoints": null}}),
        _ => return,
    };
    json_patch::merge(object, &known);
}

#[test]
#[ignore = "needs the real control plane"]
fn the_real_server_gives_the_same_outcomes() {
    let cluster = RealCluster::start();
    cluster.freeze();
    assert_same_outcomes(Remote { api: &Api::connect(&cluster.kubeconfig(), None), is_real: true });
}

#[test]
fn a_writable_server_gives_the_same_outcomes() {
    assert_same_outcomes(Remote { api: &Served::start(&["--writable", "--only", "none"]), is_real: false });
}

fn assert_same_outcomes(mut server: Remote<'_>) {
    let mut simulated = simulated_server();
    simulated.keep_full_metadata();
    let mut differences = Vec::new();
    for case in TABLES.into_iter().flat_map(cases) {
        let (mut ours, mut real) = (case.run(&mut simulated), case.run(&mut server));
        [&mut ours.object, &mut real.object].into_iter().for_each(drop_known_differences);
        differences.extend(real.unsaid.take());
        if (&real.status, &real.conflicts, &real.object) != (&ours.status, &ours.conflicts, &ours.object) {
            let to_real = json_patch::diff(&ours.object, &real.object);
            let [ours, real] = [ours, real].map(|answer| answer.status + &answer.conflicts.unwrap_or_default());
            differences.push(format!("{}: ours {ours}, real {real}, {to_real}", case.why));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
