//! One table of writes, run on our API layer and on the real API server.

#[path = "../support/mod.rs"]
mod support;

#[cfg(feature = "live")]
mod real;

use kreplay::{Cluster, DeleteOptions, Key, Kind, Patch, Propagation, Registry, Simulation, Subresource, Write};
use serde::Deserialize;
use serde_json::{Value, json};

const NAMESPACE: &str = "writes";

/// A row of `writes.yaml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    why: String,
    /// `VERB KIND/NAME[/SUBRESOURCE]`. A name that ends in `-` is generated.
    write: String,
    namespace: Option<String>,
    #[serde(default)]
    body: Value,
    /// The code and, for a refusal, its reason.
    gives: String,
}

struct Request<'a> {
    verb: &'a str,
    api_version: &'static str,
    kind: &'a str,
    namespace: &'a str,
    name: &'a str,
    subresource: Option<&'a str>,
    body: Value,
}

/// What a write came to.
struct Answer {
    status: String,
    /// The object that was created, or else the one at the request's name afterwards; null if none.
    object: Value,
}

trait Server {
    fn get(&mut self, request: &Request<'_>) -> Value;

    /// Returns the code and reason, and the reply's object.
    fn send(&mut self, request: &Request<'_>) -> (String, Value);
}

fn cases() -> Vec<Case> {
    #[derive(Deserialize)]
    struct File {
        writes: Vec<Case>,
    }
    let options = serde_saphyr::options! { budget: None };
    serde_saphyr::from_str_with_options::<File>(include_str!("writes.yaml"), options).unwrap().writes
}

impl Case {
    fn request(&self) -> Request<'_> {
        let (verb, path) = self.write.split_once(' ').unwrap();
        let mut path = path.split('/');
        let (kind, name, subresource) = (path.next().unwrap(), path.next().unwrap(), path.next());
        let api_version = match kind {
            "Deployment" | "ReplicaSet" => "apps/v1",
            "EndpointSlice" => "discovery.k8s.io/v1",
            "CustomResourceDefinition" => "apiextensions.k8s.io/v1",
            "Widget" => "example.com/v1",
            _ => "v1",
        };
        let is_namespaced = !["Namespace", "Node", "CustomResourceDefinition"].contains(&kind);
        let namespace = if is_namespaced { self.namespace.as_deref().unwrap_or(NAMESPACE) } else { "" };
        Request { verb, api_version, kind, namespace, name, subresource, body: self.body.clone() }
    }

    fn run(&self, server: &mut impl Server) -> Answer {
        let mut request = self.request();
        let before = if request.name.ends_with('-') { Value::Null } else { server.get(&request) };
        if request.verb == "edit" {
            // Read, modify, update.
            let changes = std::mem::replace(&mut request.body, before.clone());
            json_patch::merge(&mut request.body, &changes);
            request.verb = "update";
        } else if ["create", "update"].contains(&request.verb) && request.subresource.is_none() {
            let field = if request.name.ends_with('-') { "generateName" } else { "name" };
            let mut body =
                json!({"apiVersion": request.api_version, "kind": request.kind, "metadata": {field: request.name}});
            json_patch::merge(&mut body, &request.body.as_object().cloned().unwrap_or_default().into());
            request.body = body;
        }
        let (status, reply) = server.send(&request);
        let after = if request.name.ends_with('-') { reply } else { server.get(&request) };
        Answer { status, object: comparable(after, &before) }
    }
}

/// `object` with what a server picks freely replaced by whether the write changed it.
fn comparable(mut object: Value, before: &Value) -> Value {
    fn mask_times(tree: &mut Value) {
        match tree {
            Value::Object(fields) => fields.values_mut().for_each(mask_times),
            Value::Array(items) => items.iter_mut().for_each(mask_times),
            Value::String(text) if text.parse::<kreplay::Time>().is_ok() => *tree = "<time>".into(),
            _ => {}
        }
    }
    let is_generated = object["metadata"]["generateName"].is_string();
    let picked = [
        "/metadata/uid",
        "/metadata/resourceVersion",
        "/spec/clusterIP",
        "/spec/clusterIPs/0",
        "/spec/healthCheckNodePort",
    ];
    let node_ports = ["/spec/ports/0/nodePort", "/spec/ports/1/nodePort"];
    for path in picked.into_iter().chain(node_ports).chain(is_generated.then_some("/metadata/name")) {
        if let Some(value) = object.pointer_mut(path).filter(|value| *value != "None") {
            *value = if before.pointer(path) == Some(value) { "<same>" } else { "<new>" }.into();
        }
    }
    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.remove("managedFields");
    }
    mask_times(&mut object);
    object
}

impl Request<'_> {
    fn key(&self) -> Key {
        Key::new(Cluster::default(), Kind::of(self.api_version, self.kind), self.namespace, self.name)
    }

    fn delete_options(&self) -> DeleteOptions {
        let text = |path| self.body.pointer(path).and_then(Value::as_str).map(Into::into);
        let mut options = DeleteOptions::default();
        options.grace_seconds = self.body["gracePeriodSeconds"].as_i64();
        options.propagation = Option::<Propagation>::deserialize(&self.body["propagationPolicy"]).unwrap();
        (options.uid, options.resource_version) = (text("/preconditions/uid"), text("/preconditions/resourceVersion"));
        options
    }
}

impl Server for Simulation {
    fn get(&mut self, request: &Request<'_>) -> Value {
        self.engine().store().get(&request.key()).map(kreplay::Object::tree).unwrap_or_default()
    }

    fn send(&mut self, request: &Request<'_>) -> (String, Value) {
        let (key, body) = (request.key(), request.body.clone());
        let write = match request.verb {
            "create" if request.name.ends_with('-') => Write::generate(&key, body),
            "create" => Write::create(&key, body),
            "update" => Write::update(&key, body),
            "merge" => Write::patch(&key, Patch::Merge(body)),
            "strategic" => Write::patch(&key, Patch::Strategic(body)),
            "json" => Write::patch(&key, Patch::Json(body)),
            "delete" => Write::delete_with(&key, request.delete_options()),
            "bind" => Write::bind(&key, body.as_str().unwrap()),
            "evict" => Write::evict(&key, request.delete_options()),
            verb => panic!("no verb {verb}"),
        };
        let subresource = request.subresource.map(|name| Subresource::deserialize(json!(name)).unwrap());
        match self.write(&subresource.into_iter().fold(write, Write::to)).unwrap() {
            Ok(reply) => (reply.code.to_string(), reply.object.tree()),
            Err(refusal) => (format!("{} {}", refusal.reason.code(), refusal.reason), Value::Null),
        }
    }
}

fn simulated_answers() -> Vec<Answer> {
    let mut cluster = Simulation::new(&Registry::default()).unwrap();
    cases().iter().map(|case| case.run(&mut cluster)).collect()
}

/// What each write gives, and how it changes its object.
#[test]
fn the_simulated_server_gives_what_the_table_says() {
    let (mut report, mut latest) = (String::new(), std::collections::BTreeMap::new());
    for (case, answer) in cases().iter().zip(simulated_answers()) {
        assert_eq!(answer.status, case.gives, "{}", case.why);
        report += &format!("{}: {}\n", case.why, answer.status);
        let before = latest.insert(case.request().key(), answer.object.clone()).unwrap_or_default();
        if before.is_object() && answer.object.is_object() {
            let changes = json_patch::diff(&before, &answer.object).0.into_iter().map(|change| format!("  {change}\n"));
            report.extend(changes.filter(|change| !change.contains("<same>")));
        } else if before != answer.object {
            report += &format!("  {}\n", answer.object);
        }
    }
    support::assert_snapshot("api", "writes", &report);
}
