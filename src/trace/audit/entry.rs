//! One audit event, cut down to what a replay needs.

use bincode::{Decode, Encode};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::object::Time;
use crate::object::json;
use crate::object::tree::Tree;

/// Subresources that take a `create` or any verb, and store nothing.
const CONNECTIONS: [&str; 6] = ["exec", "attach", "portforward", "proxy", "log", "token"];

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Encode, Decode)]
pub(super) enum Verb {
    Create,
    Update,
    Patch,
    Delete,
    DeleteCollection,
    /// A read, a dry run, or a stage before the last. It tells only that the log was being kept.
    #[default]
    Other,
}

const VERBS: [(Verb, &str); 5] = [
    (Verb::Create, "create"),
    (Verb::Update, "update"),
    (Verb::Patch, "patch"),
    (Verb::Delete, "delete"),
    (Verb::DeleteCollection, "deletecollection"),
];

#[derive(Clone, Default, Hash, Encode, Decode)]
pub(in crate::trace) struct Entry {
    /// The cluster, if a cloud's export names it.
    pub(super) cluster: String,
    pub(super) id: String,
    pub(super) user: String,
    pub(super) agent: String,
    pub(super) verb: Verb,
    pub(super) target: Target,
    /// Whether a selector narrows the request.
    pub(super) is_selective: bool,
    pub(super) code: u16,
    pub(super) message: String,
    pub(super) request: Option<String>,
    pub(super) response: Option<String>,
}

#[derive(Clone, Default, Hash, Encode, Decode, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Target {
    pub api_group: String,
    pub api_version: String,
    pub resource: String,
    pub subresource: String,
    pub namespace: String,
    pub name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Logged {
    #[serde(rename = "auditID")]
    id: String,
    stage: Option<String>,
    verb: String,
    #[serde(rename = "requestURI")]
    uri: String,
    user: Option<User>,
    user_agent: Option<String>,
    object_ref: Option<Target>,
    response_status: Option<Status>,
    request_object: Option<Box<RawValue>>,
    response_object: Option<Box<RawValue>>,
    stage_timestamp: Option<Time>,
    /// Before Kubernetes 1.8 this was the only time.
    timestamp: Option<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct User {
    username: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    /// Log pipelines turn it into `200.0` or `"200"`.
    code: Value,
    message: String,
}

impl Entry {
    /// Reads an `audit.k8s.io` event from text that the cursor has accepted.
    pub(super) fn parse(text: &str) -> Result<(Time, Self), String> {
        let logged: Logged = json::decode(text).map_err(|error| json::without_position(&error))?;
        let time = logged.stage_timestamp.or_else(|| logged.timestamp.as_ref()?.as_str()?.parse().ok());
        Ok((time.ok_or("it has no `stageTimestamp`")?, Self::of_write(logged).unwrap_or_default()))
    }

    fn of_write(logged: Logged) -> Option<Self> {
        let (verb, _) = VERBS.into_iter().find(|(_, name)| *name == logged.verb)?;
        let mut target = logged.object_ref?;
        let has_parameter = |name: &str| {
            let mut parameters = logged.uri.split(['?', '&']).skip(1).filter_map(|part| part.split_once('='));
            parameters.any(|(key, value)| key == name && !value.is_empty())
        };
        let is_review = matches!(&*target.api_group, "authentication.k8s.io" | "authorization.k8s.io");
        let stores_nothing = is_review || CONNECTIONS.contains(&&*target.subresource) || has_parameter("dryRun");
        if stores_nothing || logged.stage.is_some_and(|stage| stage != "ResponseComplete") {
            return None;
        }
        match (&*target.api_group, &*target.resource) {
            ("", "namespaces") => target.namespace.clear(),
            ("", "bindings") => (target.resource, target.subresource) = ("pods".into(), "binding".into()),
            _ => {}
        }
        let body = |raw: Option<Box<RawValue>>| {
            raw.map(|raw| String::from(Box::<str>::from(raw))).filter(|text| text.starts_with(['{', '[']))
        };
        let status = logged.response_status.unwrap_or_default();
        let agent = logged.user_agent.unwrap_or_default();
        let entry = Self {
            cluster: String::new(),
            id: logged.id,
            user: logged.user.unwrap_or_default().username,
            agent: agent.split(['/', ' ']).next().unwrap_or_default().into(),
            verb,
            target,
            is_selective: has_parameter("labelSelector") || has_parameter("fieldSelector"),
            code: status.code.as_f64().or_else(|| status.code.as_str()?.parse().ok()).unwrap_or(0.0) as u16,
            message: status.message,
            request: body(logged.request_object),
            response: body(logged.response_object),
        };
        entry.delete_options().items("/dryRun").is_empty().then_some(entry)
    }

    pub(super) fn is_refused(&self) -> bool {
        self.code >= 300
    }

    /// Whether the object did not exist before. An apply is a patch that may create.
    pub(super) fn creates(&self) -> bool {
        self.target.subresource.is_empty() && (self.verb == Verb::Create || self.code == 201)
    }

    /// The verb and any subresource.
    pub(super) fn action(&self) -> String {
        let verb = VERBS.iter().find(|(verb, _)| *verb == self.verb).map_or("", |(_, name)| name);
        format!("{verb} {}", self.target.subresource).trim_end().into()
    }

    pub(super) fn request_tree(&self) -> Value {
        tree(self.request.as_deref())
    }

    pub(super) fn response_tree(&self) -> Value {
        tree(self.response.as_deref())
    }

    pub(super) fn delete_options(&self) -> Value {
        match self.verb {
            Verb::Delete | Verb::DeleteCollection => self.request_tree(),
            _ if self.target.subresource == "eviction" => self.request_tree().remove("/deleteOptions"),
            _ => Value::Null,
        }
    }
}

impl Target {
    /// As an object's `apiVersion`.
    pub fn group_version(&self) -> String {
        format!("{}/{}", self.api_group, self.api_version).trim_start_matches('/').into()
    }
}

fn tree(body: Option<&str>) -> Value {
    body.and_then(|text| json::decode(text).ok()).unwrap_or_default()
}
