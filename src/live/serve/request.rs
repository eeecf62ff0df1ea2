//! A request, taken apart.

use std::cell::OnceCell;
use std::str::FromStr;
use std::sync::Arc;

use http::header::{CONTENT_TYPE, HeaderName, USER_AGENT};
use http::request::Parts;
use http::{HeaderMap, Method};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::response::Status;
use super::{duplicates, protobuf};
use crate::api::rbac::User;
use crate::object::density::{TOO_DENSE, is_too_dense};

pub(super) struct Request {
    pub method: Method,
    pub path: Vec<String>,
    query: Vec<(String, String)>,
    headers: HeaderMap,
    body: Vec<u8>,
    /// Whether it has the server's own token, and not a ServiceAccount's.
    pub is_by_admin: bool,
    /// Whom it acts as, once it is authorized.
    pub user: OnceCell<Arc<User>>,
}

impl Request {
    pub fn new(head: Parts, body: Vec<u8>, is_by_admin: bool) -> Self {
        let segments = head.uri.path().split('/').filter(|segment| !segment.is_empty());
        let path = segments.map(|segment| percent_decode_str(segment).decode_utf8_lossy().into()).collect();
        let query = form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes()).into_owned().collect();
        Self { method: head.method, path, query, headers: head.headers, body, is_by_admin, user: OnceCell::new() }
    }

    /// Empty if it is not given.
    pub fn parameter(&self, name: &str) -> &str {
        self.query.iter().find(|(key, _)| key == name).map_or("", |(_, value)| value)
    }

    pub fn set_parameter(&mut self, name: &str, value: &str) {
        self.query.insert(0, (name.into(), value.into()));
    }

    pub fn flag(&self, name: &str) -> bool {
        !["", "0", "false"].iter().any(|no| self.parameter(name).eq_ignore_ascii_case(no))
    }

    pub fn parsed<T: FromStr>(&self, name: &str) -> Result<Option<T>, Status> {
        let text = Some(self.parameter(name)).filter(|text| !text.is_empty());
        text.map(|text| text.parse().map_err(|_| Status::bad_request(format!("{name} cannot be {text:?}")))).transpose()
    }

    pub fn header(&self, name: HeaderName) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    /// As RBAC and the audit log name it, for the object of this `name` or, if that is empty, for a collection.
    pub fn verb(&self, name: &str) -> &'static str {
        match self.method {
            Method::GET if self.flag("watch") => "watch",
            Method::GET if name.is_empty() => "list",
            Method::GET => "get",
            Method::POST => "create",
            Method::PUT => "update",
            Method::PATCH => "patch",
            Method::DELETE if name.is_empty() => "deletecollection",
            Method::DELETE => "delete",
            _ => "other",
        }
    }

    /// The program that sent it, such as `kubectl`.
    pub fn client(&self) -> &str {
        self.header(USER_AGENT).split(['/', ' ']).next().filter(|name| !name.is_empty()).unwrap_or("unknown")
    }

    /// The body's media type, without parameters.
    pub fn media(&self) -> &str {
        self.header(CONTENT_TYPE).split(';').next().unwrap_or_default().trim()
    }

    /// What to say of the fields that the body has twice.
    pub fn duplicate_fields(&self) -> Vec<String> {
        duplicates::complaints(&self.body)
    }

    /// The body; null if there is none.
    pub fn tree(&self) -> Result<Value, Status> {
        let unreadable =
            |why: &dyn ToString| Status::bad_request(format!("the body cannot be read: {}", why.to_string()));
        let json = || serde_json::from_slice(&self.body).map_err(|error| unreadable(&error));
        match self.media() {
            _ if self.body.is_empty() => Ok(Value::Null),
            protobuf::MEDIA_TYPE => Ok(protobuf::decode(&self.body)?),
            _ if str::from_utf8(&self.body).is_ok_and(is_too_dense) => {
                Err(Status::new(413, "RequestEntityTooLarge", format!("the body {TOO_DENSE}")))
            }
            media if media.is_empty() || media.ends_with("json") => json(),
            media if media.ends_with("yaml") => json().or_else(|_| {
                let options = serde_saphyr::options! { with_snippet: false, legacy_octal_numbers: true };
                serde_saphyr::from_slice_with_options(&self.body, options).map_err(|error| unreadable(&error))
            }),
            media => Err(Status::new(
                415,
                "UnsupportedMediaType",
                format!("this server reads JSON, YAML and protobuf, not {media}"),
            )),
        }
    }
}
