//! One audit event, cut down to what a replay needs.

use std::sync::Arc;

use bincode::{Decode, Encode};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::repair::{self, Repairs};
use crate::object::json::{self, Fault, Scan};
use crate::object::tree::Tree;
use crate::object::{Text, Time};
use crate::trace::event::Event;
use crate::trace::request::{Request, Verb};

/// Subresources that take a `create` or any verb, and store nothing.
const CONNECTIONS: [&str; 6] = ["exec", "attach", "portforward", "proxy", "log", "token"];

const STAGES: [&str; 4] = ["RequestReceived", "ResponseStarted", "ResponseComplete", "Panic"];

/// A line of an audit log.
pub(in crate::trace) struct Line {
    pub time: Time,
    /// The cluster, if a cloud's export names it.
    pub cluster: String,
    /// `None` for a read, a dry run, or a stage before the last. Those tell only that the log was being kept.
    pub write: Option<Entry>,
    pub is_from_gke: bool,
    /// Whether a shipper has put `_` for the dots in its keys.
    pub lacks_dots: bool,
}

/// A write, and the server's answer.
#[derive(Clone, Hash, Encode, Decode)]
pub(in crate::trace) struct Entry {
    pub id: String,
    /// The user whose rights the write was made with.
    pub user: String,
    /// The user who authenticated, if that is another.
    pub impersonator: Option<String>,
    pub agent: String,
    pub verb: Verb,
    pub target: ObjectRef,
    /// Whether a selector narrows the request.
    pub is_selective: bool,
    pub code: u16,
    pub message: String,
    /// Whether the server gave up waiting, so that the write may have been stored or not.
    pub timed_out: bool,
    /// If the answer was a `Status` of success, the uid in it. Even the level `Metadata` logs that.
    pub confirmed_uid: Option<String>,
    pub request: Option<String>,
    pub response: Option<String>,
    /// Whether a body was logged, and then cut or garbled.
    pub lost_body: bool,
}

#[derive(Clone, Default, Hash, Encode, Decode, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(in crate::trace) struct ObjectRef {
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
    impersonated_user: Option<User>,
    user_agent: Option<String>,
    object_ref: Option<ObjectRef>,
    response_status: Option<Status>,
    request_object: Option<Box<RawValue>>,
    response_object: Option<Box<RawValue>>,
    stage_timestamp: Option<Time>,
    /// Before Kubernetes 1.8 this was the only time.
    timestamp: Option<Value>,
    annotations: Value,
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
    status: Value,
    details: Value,
}

impl Line {
    /// Reads an `audit.k8s.io` event from text that the cursor has accepted.
    pub(super) fn parse(text: &str) -> Scan<Self> {
        let bad = |problem: &str| Fault::of_document(format!("is a bad audit entry: {problem}"));
        let logged: Logged = json::decode(text).map_err(|error| bad(&json::without_position(&error)))?;
        let time = logged.stage_timestamp.or_else(|| logged.timestamp.as_ref()?.as_str()?.parse().ok());
        let time = time.ok_or_else(|| bad("it has no `stageTimestamp`"))?;
        if let Some(stage) = logged.stage.as_deref().filter(|stage| !STAGES.contains(stage)) {
            return Err(bad(&format!("`{stage}` is no stage")));
        }
        let lacks_dots = repair::lacks_dots(text);
        let write = Entry::of_write(logged, lacks_dots);
        Ok(Self { time, cluster: String::new(), write, is_from_gke: false, lacks_dots })
    }
}

impl Entry {
    fn of_write(logged: Logged, lacks_dots: bool) -> Option<Self> {
        let verb = Verb::named(&logged.verb)?;
        let mut target = logged.object_ref?;
        let has_parameter = |name: &str| {
            let mut parameters = logged.uri.split(['?', '&']).skip(1).filter_map(|part| part.split_once('='));
            parameters.any(|(key, value)| key == name && !value.is_empty())
        };
        let is_review = matches!(&*target.api_group, "authentication.k8s.io" | "authorization.k8s.io");
        let stores_nothing = is_review || CONNECTIONS.contains(&&*target.subresource) || has_parameter("dryRun");
        let stage = logged.stage.as_deref().unwrap_or("ResponseComplete");
        if stores_nothing || !matches!(stage, "ResponseComplete" | "Panic") {
            return None;
        }
        let repairs = Repairs { dots: lacks_dots, events_group: target.api_group == "events.k8s.io" };
        match (&*target.api_group, &*target.resource) {
            ("events.k8s.io", _) => (target.api_group, target.api_version) = (String::new(), "v1".into()),
            ("", "namespaces") => target.namespace.clear(),
            ("", "bindings") => (target.resource, target.subresource) = ("pods".into(), "binding".into()),
            _ => {}
        }
        let [request, response] = [logged.request_object, logged.response_object]
            .map(|raw| raw.map(|raw| repairs.apply(Box::<str>::from(raw).into())));
        let is_truncated = logged.annotations["audit.k8s.io/truncated"] == "true";
        let status = logged.response_status.unwrap_or_default();
        let agent = logged.user_agent.unwrap_or_default();
        let code = status.code.as_f64().or_else(|| status.code.as_str()?.parse().ok()).unwrap_or(0.0) as u16;
        let authenticated = logged.user.unwrap_or_default().username;
        let (user, impersonator) = match logged.impersonated_user.filter(|user| !user.username.is_empty()) {
            Some(impersonated) => (impersonated.username, Some(authenticated)),
            None => (authenticated, None),
        };
        let entry = Self {
            id: logged.id,
            user,
            impersonator,
            agent: agent.split(['/', ' ']).next().unwrap_or_default().into(),
            verb,
            target,
            is_selective: has_parameter("labelSelector") || has_parameter("fieldSelector"),
            code,
            timed_out: code == 504 || stage == "Panic" || status.message.contains("etcdserver: request timed out"),
            confirmed_uid: (status.status == "Success").then(|| status.details.text("/uid").into()),
            message: status.message,
            lost_body: is_truncated || response.as_ref().or(request.as_ref()) == Some(&None),
            request: request.flatten(),
            response: response.flatten(),
        };
        entry.delete_options().items("/dryRun").is_empty().then_some(entry)
    }

    pub fn succeeded(&self) -> bool {
        self.code < 300 && !self.timed_out
    }

    /// If this is a delete after which the object was gone at once, its uid, which may be empty.
    pub fn removed_uid(&self) -> Option<String> {
        if self.verb != Verb::Delete {
            return None;
        }
        let response = self.response_tree();
        let logged = (response.text("/kind") == "Status").then(|| response.text("/details/uid").into());
        logged.or_else(|| self.confirmed_uid.clone())
    }

    /// `event`, as made by this write.
    pub fn sign(&self, event: Event) -> Event {
        let text = |text: &String| (!text.is_empty()).then(|| Text::from(text));
        Event {
            writer: text(&self.user),
            agent: text(&self.agent),
            request: Some(Arc::new(self.to_request())),
            ..event
        }
    }

    fn to_request(&self) -> Request {
        let keeps_body = self.verb == Verb::Patch && self.target.resource != "secrets";
        Request {
            verb: self.verb,
            subresource: self.target.subresource.as_str().into(),
            patch: self.request.as_deref().filter(|_| keeps_body).map(on_one_line),
            impersonator: self.impersonator.as_deref().map(Text::from),
            timed_out: self.timed_out,
        }
    }

    /// Whether the object did not exist before. An apply is a patch that may create.
    pub fn creates(&self) -> bool {
        self.target.subresource.is_empty() && (self.verb == Verb::Create || self.code == 201)
    }

    /// The verb and any subresource.
    pub fn action(&self) -> String {
        format!("{} {}", self.verb.name(), self.target.subresource).trim_end().into()
    }

    pub fn request_tree(&self) -> Value {
        tree(self.request.as_deref())
    }

    pub fn response_tree(&self) -> Value {
        tree(self.response.as_deref())
    }

    pub fn delete_options(&self) -> Value {
        match self.verb {
            Verb::Delete | Verb::DeleteCollection => self.request_tree(),
            _ if self.target.subresource == "eviction" => self.request_tree().remove("/deleteOptions"),
            _ => Value::Null,
        }
    }
}

impl ObjectRef {
    /// As an object's `apiVersion`.
    pub fn group_version(&self) -> String {
        format!("{}/{}", self.api_group, self.api_version).trim_start_matches('/').into()
    }
}

fn on_one_line(body: &str) -> Text {
    if body.contains('\n') { tree(Some(body)).to_string().into() } else { body.into() }
}

fn tree(body: Option<&str>) -> Value {
    body.and_then(|text| json::decode(text).ok()).unwrap_or_default()
}
