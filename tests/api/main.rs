//! Tables of writes. Our API layer and the real API server must give each the same code, reason and object.

#[path = "../support/mod.rs"]
mod support;

#[cfg(feature = "live")]
mod remote;
#[cfg(feature = "live")]
#[path = "../support/served.rs"]
mod served;

mod admission;
#[cfg(feature = "live")]
mod limits;
mod mutations;
mod recorded;
mod schema;

use kreplay::{
    Cluster, DeleteOptions, Engine, FieldValidation, Key, Kind, Patch, Propagation, Registry, Subresource, Time, Write,
};
use serde::Deserialize;
use serde_json::{Value, json};

/// The files in `writes/`. Each has writes in order, good and bad, of which the first creates the table's namespace.
const TABLES: [&str; 14] = [
    "objects",
    "fields",
    "pods",
    "pod-specs",
    "services",
    "workloads",
    "workload-rules",
    "jobs",
    "configuration",
    "definitions",
    "custom-resources",
    "cel-rules",
    OWNERSHIP,
    "admission",
];
const OWNERSHIP: &str = "ownership";

/// A row of a table.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    why: String,
    /// `VERB KIND/NAME[/SUBRESOURCE]`. A name that ends in `-` is generated. `edit` reads the object, merges the
    /// body into it, and updates.
    write: String,
    namespace: Option<String>,
    /// The field manager.
    by: Option<String>,
    #[serde(default)]
    validation: FieldValidation,
    #[serde(default)]
    body: Value,
    /// The code and, for a refusal, its reason.
    gives: String,
    /// A part of the refusal's message.
    #[serde(default)]
    says: String,
    /// Some of the warnings.
    #[serde(default)]
    warns: Vec<String>,
}

struct Request<'a> {
    verb: &'a str,
    manager: &'a str,
    validation: FieldValidation,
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
    /// What it should have said or warned of, and did not.
    unsaid: Option<String>,
    /// The message, if it is about the owners of fields or from admission.
    conflicts: Option<String>,
    /// The object that was created, or else the one at the request's name afterwards; null if none.
    object: Value,
}

trait Server {
    fn get(&mut self, request: &Request<'_>) -> Value;

    /// Returns the code and reason, the reply (an object or a `Status`), and the warnings.
    fn send(&mut self, request: &Request<'_>) -> (String, Value, Vec<String>);
}

fn cases(table: &str) -> Vec<Case> {
    #[derive(Deserialize)]
    struct File {
        writes: Vec<Case>,
    }
    let options = serde_saphyr::options! { budget: None };
    let text = std::fs::read_to_string(format!("tests/api/writes/{table}.yaml")).unwrap();
    let cases = serde_saphyr::from_str_with_options::<File>(&text, options).unwrap().writes;
    let namespace = cases[0].write.strip_prefix("create Namespace/").unwrap().to_owned();
    cases.into_iter().map(|case| Case { namespace: case.namespace.or(Some(namespace.clone())), ..case }).collect()
}

impl Case {
    fn request(&self) -> Request<'_> {
        let (verb, path) = self.write.split_once(' ').unwrap();
        let mut path = path.split('/');
        let (kind, name, subresource) = (path.next().unwrap(), path.next().unwrap(), path.next());
        let api_version = match kind {
            "Deployment" | "ReplicaSet" | "StatefulSet" | "DaemonSet" => "apps/v1",
            "Job" | "CronJob" => "batch/v1",
            "EndpointSlice" => "discovery.k8s.io/v1",
            "CustomResourceDefinition" => "apiextensions.k8s.io/v1",
            "PriorityClass" => "scheduling.k8s.io/v1",
            "StorageClass" => "storage.k8s.io/v1",
            "PodDisruptionBudget" => "policy/v1",
            "Ingress" | "NetworkPolicy" => "networking.k8s.io/v1",
            "Lease" => "coordination.k8s.io/v1",
            "Role" | "RoleBinding" => "rbac.authorization.k8s.io/v1",
            "ValidatingAdmissionPolicy" | "ValidatingAdmissionPolicyBinding" => "admissionregistration.k8s.io/v1",
            "Widget" | "Gadget" | "Machine" | "Pool" => "example.com/v1",
            _ => "v1",
        };
        let is_namespaced = !["Namespace", "Node", "CustomResourceDefinition", "PriorityClass", "StorageClass"]
            .contains(&kind)
            && !kind.starts_with("Validating");
        let namespace = if is_namespaced { self.namespace.as_deref().unwrap() } else { "" };
        let manager = self.by.as_deref().unwrap_or("table");
        Request {
            verb,
            manager,
            validation: self.validation,
            api_version,
            kind,
            namespace,
            name,
            subresource,
            body: self.body.clone(),
        }
    }

    fn run(&self, server: &mut impl Server) -> Answer {
        let mut request = self.request();
        let before = if request.name.ends_with('-') { Value::Null } else { server.get(&request) };
        if request.verb == "edit" {
            // Read, modify, update.
            let changes = std::mem::replace(&mut request.body, before.clone());
            json_patch::merge(&mut request.body, &changes);
            request.verb = "update";
        } else if ["apply", "force"].contains(&request.verb)
            || ["create", "update"].contains(&request.verb) && request.subresource.is_none()
        {
            let field = if request.name.ends_with('-') { "generateName" } else { "name" };
            let mut body =
                json!({"apiVersion": request.api_version, "kind": request.kind, "metadata": {field: request.name}});
            json_patch::merge(&mut body, &request.body.as_object().cloned().unwrap_or_default().into());
            request.body = body;
        }
        let (status, reply, warnings) = server.send(&request);
        let message = reply["message"].as_str().unwrap_or_default();
        let says_it = message.contains(&self.says) && self.warns.iter().all(|warning| warnings.contains(warning));
        let unsaid = (!says_it).then(|| format!("{}: it says {message:?}, and warns of {warnings:?}", self.why));
        let is_compared = |message: &&str| message.starts_with("Apply failed") || message.contains(" is forbidden: ");
        let conflicts = reply["message"].as_str().filter(is_compared).map(Into::into);
        let after = if request.name.ends_with('-') {
            Some(reply).filter(|_| status == "201").unwrap_or_default()
        } else {
            server.get(&request)
        };
        Answer { status, unsaid, conflicts, object: comparable(after, &before) }
    }
}

/// `object` with what a server picks freely replaced by whether the write changed it.
fn comparable(mut object: Value, before: &Value) -> Value {
    fn mask(tree: &mut Value, uid: &Value) {
        match tree {
            Value::Object(fields) => fields.values_mut().for_each(|field| mask(field, uid)),
            Value::Array(items) => items.iter_mut().for_each(|item| mask(item, uid)),
            Value::String(text) if text.parse::<kreplay::Time>().is_ok() => *tree = "<time>".into(),
            Value::String(text) if text.starts_with("kube-api-access-") => *tree = "<token volume>".into(),
            Value::String(text) if *uid == *text => *tree = "<uid>".into(),
            _ => {}
        }
    }
    let uid = object["metadata"]["uid"].clone();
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
    mask(&mut object, &uid);
    // Their order follows their times.
    if let Some(entries) = object.pointer_mut("/metadata/managedFields") {
        let name = |entry: &Value| {
            ["manager", "operation", "subresource"].map(|part| entry[part].as_str().unwrap_or("")).join(" ")
        };
        *entries =
            entries.as_array().unwrap().iter().map(|entry| (name(entry).trim().to_owned(), entry.clone())).collect();
    }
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

impl Server for Engine {
    fn get(&mut self, request: &Request<'_>) -> Value {
        self.store().get(&request.key()).map(kreplay::Object::tree).unwrap_or_default()
    }

    fn send(&mut self, request: &Request<'_>) -> (String, Value, Vec<String>) {
        let (key, body) = (request.key(), request.body.clone());
        let write = match request.verb {
            "create" if request.name.ends_with('-') => Write::generate(&key, body),
            "create" => Write::create(&key, body),
            "update" => Write::update(&key, body),
            "merge" => Write::patch(&key, Patch::Merge(body)),
            "strategic" => Write::patch(&key, Patch::Strategic(body)),
            "json" => Write::patch(&key, Patch::Json(body)),
            "apply" | "force" => Write::apply(&key, request.manager, body, request.verb == "force"),
            "delete" => Write::delete_with(&key, request.delete_options()),
            "bind" => Write::bind(&key, body.as_str().unwrap()),
            "evict" => Write::evict(&key, request.delete_options()),
            verb => panic!("no verb {verb}"),
        };
        let subresource = request.subresource.map(|name| Subresource::deserialize(json!(name)).unwrap());
        // Time alone must make no new version.
        self.advance_to(self.now() + std::time::Duration::from_secs(1)).unwrap();
        let write = subresource.into_iter().fold(write, Write::to).validating_fields(request.validation);
        match self.write_as(request.manager, &write) {
            Ok(reply) => (reply.code.to_string(), reply.object.tree(), reply.warnings),
            Err(refusal) => (
                format!("{} {}", refusal.reason.code(), refusal.reason),
                json!({"message": refusal.message}),
                refusal.warnings,
            ),
        }
    }
}

fn simulated_server() -> Engine {
    Engine::simulate(&Registry::default(), &[Cluster::default()], Time::from_unix_seconds(1 << 30), 0, ()).unwrap()
}

#[test]
fn the_simulated_server_gives_what_the_tables_say() {
    for table in TABLES.into_iter().filter(|table| *table != OWNERSHIP) {
        support::assert_snapshot("api", table, &report(table, simulated_server()));
    }
}

#[test]
fn fields_are_owned_as_the_table_says() {
    let mut server = simulated_server();
    server.keep_full_metadata();
    support::assert_snapshot("api", "ownership", &report(OWNERSHIP, server));
}

/// What each write gives, and how it changes its object.
fn report(table: &str, mut server: Engine) -> String {
    let (mut report, mut latest) = (String::new(), std::collections::BTreeMap::new());
    for case in cases(table) {
        let answer = case.run(&mut server);
        assert_eq!((&answer.status, answer.unsaid), (&case.gives, None), "{table}: {}", case.why);
        report += &format!("{}: {}\n", case.why, answer.status);
        report.extend(answer.conflicts.iter().flat_map(|message| message.lines()).map(|line| format!("  {line}\n")));
        let before = latest.insert(case.request().key(), answer.object.clone()).unwrap_or_default();
        if before.is_object() && answer.object.is_object() {
            let changes = json_patch::diff(&before, &answer.object).0.into_iter().map(|change| format!("  {change}\n"));
            report.extend(changes.filter(|change| !change.contains("<same>")));
        } else if before != answer.object {
            report += &format!("  {}\n", answer.object);
        }
    }
    report
}
