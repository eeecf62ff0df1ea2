//! One audit event, cut down to what a replay needs.

use std::ops::Range;
use std::sync::Arc;

use bincode::{Decode, Encode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::repair::{self, Repairs};
use crate::object::json::{self, Cursor, ScanError, ScanResult};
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

/// An `audit.k8s.io` event whose members have been found, and none decoded. Most are reads, of which only the time counts.
pub(super) struct Logged<'a> {
    pub text: &'a str,
    members: [Range<usize>; MEMBERS.len()],
}

const MEMBERS: [&str; 14] = [
    "auditID",
    "stage",
    "verb",
    "requestURI",
    "user",
    "impersonatedUser",
    "userAgent",
    "objectRef",
    "responseStatus",
    "requestObject",
    "responseObject",
    "stageTimestamp",
    "timestamp",
    "annotations",
];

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

impl<'a> Logged<'a> {
    /// Passes over the event at the cursor.
    pub fn scan(cursor: &mut Cursor<'a>) -> ScanResult<Self> {
        cursor.peek()?;
        let (start, mut members) = (cursor.offset(), [const { 0..0 }; MEMBERS.len()]);
        cursor.members(|cursor, key| {
            let span = cursor.span()?;
            if let Some(index) = MEMBERS.iter().position(|name| *name == key) {
                members[index] = span.start - start..span.end - start;
            }
            Ok(())
        })?;
        Ok(Self { text: cursor.text_since(start)?, members })
    }

    pub fn line(&self) -> ScanResult<Line> {
        // Before Kubernetes 1.8 `timestamp` was the only time.
        let time = self.get::<Option<Time>>("stageTimestamp")?.or_else(|| self.get("timestamp").ok()?);
        let time = time.ok_or_else(|| bad_entry("it has no `stageTimestamp`"))?;
        let stage = self.get::<Option<Text>>("stage")?.unwrap_or("ResponseComplete".into());
        if !STAGES.contains(&&*stage) {
            return Err(bad_entry(&format!("`{stage}` is no stage")));
        }
        let verb = Verb::named(&self.get::<Text>("verb")?).filter(|_| matches!(&*stage, "ResponseComplete" | "Panic"));
        let lacks_dots = verb.is_some() && repair::lacks_dots(self.text);
        let write = verb.map(|verb| Entry::of_write(self, verb, &stage, lacks_dots)).transpose()?.flatten();
        Ok(Line { time, cluster: String::new(), write, is_from_gke: false, lacks_dots })
    }

    fn json(&self, member: &str) -> Option<&'a str> {
        let span = self.members[MEMBERS.iter().position(|name| *name == member)?].clone();
        Some(&self.text[span]).filter(|json| !["", "null"].contains(json))
    }

    fn get<T: DeserializeOwned + Default>(&self, member: &str) -> ScanResult<T> {
        let decoded = self.json(member).map_or(Ok(T::default()), json::decode);
        decoded.map_err(|error| bad_entry(&json::without_position(&error)))
    }
}

fn bad_entry(problem: &str) -> ScanError {
    ScanError::of_document(format!("is a bad audit entry: {problem}"))
}

impl Line {
    /// Reads an `audit.k8s.io` event.
    pub(super) fn parse(text: &str) -> ScanResult<Self> {
        Logged::scan(&mut Cursor::of_text(text))?.line()
    }
}

impl Entry {
    fn of_write(logged: &Logged<'_>, verb: Verb, stage: &str, lacks_dots: bool) -> ScanResult<Option<Self>> {
        let Some(mut target) = logged.get::<Option<ObjectRef>>("objectRef")? else { return Ok(None) };
        let uri: String = logged.get("requestURI")?;
        let has_parameter = |name: &str| {
            let mut parameters = uri.split(['?', '&']).skip(1).filter_map(|part| part.split_once('='));
            parameters.any(|(key, value)| key == name && !value.is_empty())
        };
        let is_review = matches!(&*target.api_group, "authentication.k8s.io" | "authorization.k8s.io");
        let stores_nothing = is_review || CONNECTIONS.contains(&&*target.subresource) || has_parameter("dryRun");
        if stores_nothing {
            return Ok(None);
        }
        let repairs = Repairs { dots: lacks_dots, events_group: target.api_group == "events.k8s.io" };
        match (&*target.api_group, &*target.resource) {
            ("events.k8s.io", _) => (target.api_group, target.api_version) = (String::new(), "v1".into()),
            ("", "namespaces") => target.namespace.clear(),
            ("", "bindings") => (target.resource, target.subresource) = ("pods".into(), "binding".into()),
            _ => {}
        }
        let status: Status = logged.get("responseStatus")?;
        let code = status.code.as_f64().or_else(|| status.code.as_str()?.parse().ok()).unwrap_or(0.0) as u16;
        let timed_out = code == 504 || stage == "Panic" || status.message.contains("etcdserver: request timed out");
        let body = |member| logged.json(member).map(|json| repairs.apply(json));
        let response = body("responseObject");
        // The request of such a write is the whole object over again.
        let is_told_by_response = code < 300
            && !timed_out
            && matches!((verb, &*target.subresource), (Verb::Create, "") | (Verb::Update, "" | "status"))
            && matches!(&response, Some(Some(response)) if response.contains(r#""resourceVersion""#));
        let request = if is_told_by_response { None } else { body("requestObject") };
        let is_truncated = logged.json("annotations").is_some_and(|all| {
            all.contains("truncated")
                && json::members_of(all).any(|it| it == ("audit.k8s.io/truncated".into(), r#""true""#))
        });
        let agent: String = logged.get("userAgent")?;
        let [authenticated, impersonated] =
            [logged.get::<User>("user")?, logged.get("impersonatedUser")?].map(|it| it.username);
        let (user, impersonator) =
            if impersonated.is_empty() { (authenticated, None) } else { (impersonated, Some(authenticated)) };
        let entry = Self {
            id: logged.get("auditID")?,
            user,
            impersonator,
            agent: agent.split(['/', ' ']).next().unwrap_or_default().into(),
            verb,
            target,
            is_selective: has_parameter("labelSelector") || has_parameter("fieldSelector"),
            code,
            timed_out,
            confirmed_uid: (status.status == "Success").then(|| status.details.text("/uid").into()),
            message: status.message,
            lost_body: is_truncated || response.as_ref().or(request.as_ref()) == Some(&None),
            request: request.flatten(),
            response: response.flatten(),
        };
        Ok(entry.delete_options().items("/dryRun").is_empty().then_some(entry))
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
    pub fn attribute(&self, event: Event) -> Event {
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
