//! Responses, and the `Status` of those that refuse.

use std::convert::Infallible;
use std::fmt::Display;

use futures_util::stream::{LocalBoxStream, Stream, StreamExt};
use http::header::{CONTENT_TYPE, HeaderValue, WARNING};
use http_body_util::{Either, Full, StreamBody};
use hyper::body::{Bytes, Frame};
use serde_json::{Value, json};

use crate::api::Refusal;
use crate::display::{printable, shortened};
use crate::object::tree::Tree;

/// About how much of a list or a watch is rendered at a time.
pub(super) const CHUNK_BYTES: usize = 64 << 10;

/// Clients limit the size of headers.
const MAX_WARNING: usize = 1024;

type Chunks = StreamBody<LocalBoxStream<'static, Result<Frame<Bytes>, Infallible>>>;

pub(super) type Response = http::Response<Either<Full<Bytes>, Chunks>>;

pub(super) fn respond(code: u16, json: impl ToString) -> Response {
    respond_with(code, "application/json", json.to_string())
}

pub(super) fn respond_with(code: u16, media: &'static str, body: String) -> Response {
    with_head(code, media, Either::Left(Full::from(body)))
}

/// The next chunk is asked for only when the client has taken the earlier ones.
pub(super) fn stream(chunks: impl Stream<Item = String> + 'static) -> Response {
    let frames = chunks.map(|chunk| Ok(Frame::data(chunk.into()))).boxed_local();
    with_head(200, "application/json", Either::Right(StreamBody::new(frames)))
}

fn with_head(code: u16, media: &'static str, body: Either<Full<Bytes>, Chunks>) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() = code.try_into().expect("the codes are our own");
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media));
    response
}

/// Adds a `Warning` header for each of `warnings`, which kubectl and client-go print.
pub(super) fn with_warnings<'a>(mut response: Response, warnings: impl IntoIterator<Item = &'a String>) -> Response {
    for warning in warnings {
        let text = shortened(printable(warning).into(), MAX_WARNING).replace('\\', r"\\").replace('"', "\\\"");
        if let Ok(value) = HeaderValue::from_bytes(format!("299 - \"{text}\"").as_bytes()) {
            response.headers_mut().append(WARNING, value);
        }
    }
    response
}

/// Why a request is not carried out.
pub(super) struct Status {
    pub code: u16,
    reason: String,
    pub message: String,
    details: Value,
    warnings: Vec<String>,
}

impl Status {
    pub fn new(code: u16, reason: impl Display, message: impl Display) -> Self {
        Self {
            code,
            reason: reason.to_string(),
            message: message.to_string(),
            // Go clients look into the details without checking that there are any.
            details: json!({}),
            warnings: Vec::new(),
        }
    }

    pub fn bad_request(message: impl Display) -> Self {
        Self::new(400, "BadRequest", message)
    }

    pub fn no_such_path() -> Self {
        Self::new(404, "NotFound", "the server could not find the requested resource")
    }

    pub fn not_allowed(message: impl Display) -> Self {
        Self::new(405, "MethodNotAllowed", message)
    }

    /// Tells a client to list again.
    pub fn gone(version: u64) -> Self {
        Self::new(
            410,
            "Expired",
            format!("resource version {version} is too old, or of a moment that the server has left"),
        )
    }

    pub fn to_tree(&self) -> Value {
        json!({
            "kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure",
            "code": self.code, "reason": self.reason, "message": self.message, "details": self.details,
        })
    }
}

impl From<Refusal> for Status {
    fn from(refusal: Refusal) -> Self {
        let cause = |reason, field: &str, message: &str| json!({"reason": reason, "field": field, "message": message});
        let conflicts = refusal.conflicts.iter();
        let conflicts =
            conflicts.map(|(field, owner)| cause("FieldManagerConflict", field, &format!("conflict with {owner}")));
        let terminating = refusal
            .namespace_terminating
            .then(|| cause("NamespaceTerminating", "metadata.namespace", &refusal.message));
        let budget = refusal.budget.iter().map(|lack| json!({"reason": "DisruptionBudget", "message": lack}));
        let fields = refusal.invalid.iter().flat_map(|invalid| &invalid.fields);
        let fields = fields.map(|(field, complaint)| cause(reason_of(complaint), field, complaint));
        let causes: Vec<Value> = conflicts.chain(terminating).chain(budget).chain(fields).collect();
        // kubectl words an invalid object's refusal from these, and not from the message.
        let mut details = refusal.invalid.as_ref().map_or(json!({}), |invalid| {
            json!({"name": invalid.key.name(), "group": invalid.key.kind().group(), "kind": invalid.key.kind().name()})
        });
        details.set("/causes", Some(causes).filter(|causes| !causes.is_empty()));
        Self {
            details,
            warnings: refusal.warnings,
            ..Self::new(refusal.reason.code(), refusal.reason, &refusal.message)
        }
    }
}

fn reason_of(complaint: &str) -> &'static str {
    match complaint.split(':').next().unwrap_or_default() {
        "Required value" => "FieldValueRequired",
        "Unsupported value" => "FieldValueNotSupported",
        "Duplicate value" => "FieldValueDuplicate",
        "Forbidden" => "FieldValueForbidden",
        "Not found" => "FieldValueNotFound",
        "Too long" => "FieldValueTooLong",
        "Too many" => "FieldValueTooMany",
        _ => "FieldValueInvalid",
    }
}

impl From<Status> for Response {
    fn from(status: Status) -> Self {
        with_warnings(respond(status.code, status.to_tree()), &status.warnings)
    }
}
