//! A simulation's events as an API server would have logged them at the level `RequestResponse`.

use serde_json::{Value, json};

use crate::api::rbac::account_of;
use crate::object::{Cluster, Key, Kind, Object, Time};
use crate::store::Store;
use crate::trace::{Event, Fact};

// A real control plane under `cluster/workloads/churn` logged 109 reads and 53 updates of Leases for 403 other writes.
const WRITES_PER_READ: u64 = 4;
const WRITES_PER_LEASE_UPDATE: u64 = 8;

const LEADER: &str = "system:kube-controller-manager";

#[derive(Default)]
pub(super) struct Auditor {
    writes: u64,
    entries: u64,
}

/// What an entry says of a request.
struct Request<'a> {
    user: &'a str,
    verb: &'a str,
    key: &'a Key,
    api_version: &'a str,
    subresource: Option<&'a str>,
    /// As JSON: what was sent, and what was answered.
    bodies: Option<[&'a str; 2]>,
}

impl Auditor {
    /// The entries for `event`, which `store` has yet to take in: its write, and any other request that is due.
    pub fn entries(&mut self, event: &Event, store: &Store) -> Vec<String> {
        let Some(object) = event.fact.object() else { return Vec::new() };
        let (key, api_version, user) = (object.key(), object.api_version(), &user_of(event, object));
        let is_status = |before: &Object| before.differs_at(object, "/status") && !before.differs_at(object, "/spec");
        let gone =
            json!({"kind": "Status", "apiVersion": "v1", "status": "Success", "details": {"uid": object.meta().uid}});
        let gone = gone.to_string();
        let (verb, subresource, bodies) = match &event.fact {
            Fact::Added(_) => ("create", None, [object.json(); 2]),
            Fact::Deleted(_) => ("delete", None, [r#"{"kind":"DeleteOptions","apiVersion":"v1"}"#, &gone]),
            _ => ("update", store.get(key).is_some_and(is_status).then_some("status"), [object.json(); 2]),
        };
        let write = Request { user, verb, key, api_version, subresource, bodies: Some(bodies) };
        let mut entries = vec![self.entry(&write, event.time)];

        self.writes += 1;
        if self.writes.is_multiple_of(WRITES_PER_READ) {
            entries.push(self.entry(&Request { verb: "get", subresource: None, bodies: None, ..write }, event.time));
        }
        if self.writes.is_multiple_of(WRITES_PER_LEASE_UPDATE) {
            entries.push(self.lease_update(event.time));
        }
        entries
    }

    fn lease_update(&mut self, time: Time) -> String {
        let (name, api_version) = ("kube-controller-manager", "coordination.k8s.io/v1");
        let key = &Key::new(Cluster::default(), Kind::LEASE, "kube-system", name);
        let fields = json!({"f:spec": {"f:holderIdentity": {}, "f:leaseDurationSeconds": {}, "f:renewTime": {}}});
        let manager = json!({"manager": name, "operation": "Update", "apiVersion": api_version, "time": time.whole_seconds(), "fieldsType": "FieldsV1", "fieldsV1": fields});
        let lease = json!({
            "apiVersion": api_version,
            "kind": "Lease",
            "metadata": {"name": name, "namespace": key.namespace(), "uid": "leader", "resourceVersion": self.writes.to_string(), "managedFields": [manager]},
            "spec": {"holderIdentity": "control-plane", "leaseDurationSeconds": 15, "renewTime": time},
        });
        let lease = lease.to_string();
        let bodies = Some([lease.as_str(); 2]);
        self.entry(&Request { user: LEADER, verb: "update", key, api_version, subresource: None, bodies }, time)
    }

    fn entry(&mut self, request: &Request<'_>, time: Time) -> String {
        let &Request { user, verb, key, api_version, subresource, bodies } = request;
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let (resource, namespace) = (key.kind().plural(), Some(key.namespace()).filter(|it| !it.is_empty()));
        let root = [if group.is_empty() { "/api" } else { "/apis" }, api_version].into_iter();
        let place = namespace.into_iter().flat_map(|namespace| ["namespaces", namespace]);
        let uri: Vec<&str> = root.chain(place).chain([&resource, key.name()]).chain(subresource).collect();
        self.entries += 1;
        let head: Value = json!({
            "auditID": format!("00000000-0000-4000-8000-{:012x}", self.entries),
            "kind": "Event",
            "apiVersion": "audit.k8s.io/v1",
            "level": if bodies.is_some() { "RequestResponse" } else { "Metadata" },
            "stage": "ResponseComplete",
            "requestURI": uri.join("/"),
            "verb": verb,
            "user": {"username": user, "groups": ["system:authenticated"]},
            "sourceIPs": ["192.0.2.1"],
            "userAgent": "kreplay-generate",
            "objectRef": {"resource": resource, "namespace": namespace.unwrap_or_default(), "name": key.name(), "apiGroup": group, "apiVersion": version, "subresource": subresource.unwrap_or_default()},
            "responseStatus": {"metadata": {}, "code": if verb == "create" { 201 } else { 200 }},
            "requestReceivedTimestamp": time,
            "stageTimestamp": time,
            "annotations": {"authorization.k8s.io/decision": "allow", "authorization.k8s.io/reason": ""},
        });
        let head = head.to_string();
        // The bodies are JSON already, and are most of the entry.
        bodies.map_or(head.clone(), |[sent, answered]| {
            format!(r#"{},"requestObject":{sent},"responseObject":{answered}}}"#, &head[..head.len() - 1])
        })
    }
}

fn user_of(event: &Event, object: &Object) -> String {
    let writer = event.writer.as_deref().unwrap_or("system:apiserver");
    match (writer, account_of(writer, Kind::REPLICA_SET)) {
        (_, Some(account)) => format!("system:serviceaccount:kube-system:{account}"),
        ("scheduler", _) => "system:kube-scheduler".into(),
        ("kubelet", _) => {
            let node = object.value_at("/spec/nodeName");
            format!("system:node:{}", node.as_ref().and_then(Value::as_str).unwrap_or(object.name()))
        }
        _ => writer.into(),
    }
}
