//! Why a write was refused, and what its writer is warned of.

use std::cell::RefCell;
use std::fmt;

use serde::Deserialize;

use crate::object::{Key, Kind, Set};

/// A refused write, as the API server's `Status` tells it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason} ({}): {message}", reason.code())]
#[non_exhaustive]
pub struct Refusal {
    /// The sort of refusal.
    pub reason: Reason,
    /// The explanation for people.
    pub message: String,
    /// Whether a create was refused because its namespace is terminating, so that retries are futile.
    pub namespace_terminating: bool,
    /// The fields that an apply may not change, each with the manager that owns it.
    pub conflicts: Vec<(String, String)>,
    /// What the disruption budget lacks, if one refused an eviction.
    pub budget: Option<String>,
    /// What the server had warned of before it refused.
    pub warnings: Vec<String>,
    pub(crate) invalid: Option<Box<InvalidFields>>,
}

/// The parts of the message that refuses an invalid object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct InvalidFields {
    pub key: Key,
    /// Each with what is wrong with it.
    pub fields: Vec<(String, String)>,
}

/// What the writer is told beside the answer, whether that is a reply or a refusal.
#[derive(Default)]
pub(crate) struct Warnings(RefCell<Set<String>>);

impl Warnings {
    /// More would only hide the first, and clients limit the size of headers.
    const MAX: usize = 100;

    pub fn add(&self, warning: impl fmt::Display) {
        let mut warnings = self.0.borrow_mut();
        if warnings.len() < Self::MAX {
            warnings.insert(warning.to_string());
        }
    }

    pub fn into_list(self) -> Vec<String> {
        self.0.into_inner().into_iter().collect()
    }
}

/// The `reason` of a `Status`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub enum Reason {
    /// The request is malformed.
    BadRequest,
    /// Admission does not allow it.
    Forbidden,
    /// The object, its namespace or the subresource does not exist.
    NotFound,
    /// The subresource does not offer this verb.
    MethodNotAllowed,
    /// The name is taken.
    AlreadyExists,
    /// The object is not in the state that the write relies on.
    Conflict,
    /// The kind does not take this sort of patch.
    UnsupportedMediaType,
    /// The resulting object would break a rule.
    Invalid,
    /// The server could not do it.
    InternalError,
    /// A disruption budget does not allow the eviction now.
    TooManyRequests,
    /// The body is too large, or an admission policy says so.
    RequestEntityTooLarge,
}

impl Reason {
    /// The HTTP status code.
    pub fn code(self) -> u16 {
        match self {
            Self::BadRequest => 400,
            Self::Forbidden => 403,
            Self::NotFound => 404,
            Self::MethodNotAllowed => 405,
            Self::AlreadyExists | Self::Conflict => 409,
            Self::RequestEntityTooLarge => 413,
            Self::UnsupportedMediaType => 415,
            Self::Invalid => 422,
            Self::TooManyRequests => 429,
            Self::InternalError => 500,
        }
    }

    /// Whether the fault is in the write itself, and not in a race that a retry may win.
    pub(crate) fn is_lasting(self) -> bool {
        matches!(self, Self::BadRequest | Self::MethodNotAllowed | Self::UnsupportedMediaType | Self::Invalid)
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl Refusal {
    pub(crate) fn new(reason: Reason, message: impl fmt::Display) -> Self {
        Self {
            reason,
            message: message.to_string(),
            namespace_terminating: false,
            conflicts: Vec::new(),
            budget: None,
            warnings: Vec::new(),
            invalid: None,
        }
    }

    pub(crate) fn bad_request(message: impl fmt::Display) -> Self {
        Self::new(Reason::BadRequest, message)
    }

    pub(crate) fn undecodable(kind: Kind, api_version: &str, why: impl fmt::Display) -> Self {
        let (kind, version) = (kind.name(), api_version.rsplit('/').next().unwrap_or_default());
        Self::bad_request(format!("{kind} in version {version:?} cannot be handled as a {kind}: {why}"))
    }

    pub(crate) fn not_found(key: &Key) -> Self {
        Self::new(Reason::NotFound, format!("{} not found", subject(key)))
    }

    pub(crate) fn no_such_subresource() -> Self {
        Self::new(Reason::NotFound, "the server could not find the requested resource")
    }

    pub(crate) fn only_updatable() -> Self {
        Self::new(Reason::MethodNotAllowed, "this subresource offers only update")
    }

    pub(crate) fn already_exists(key: &Key) -> Self {
        Self::new(Reason::AlreadyExists, format!("{} already exists", subject(key)))
    }

    pub(crate) fn forbidden(key: &Key, why: impl fmt::Display) -> Self {
        Self::new(Reason::Forbidden, format!("{} is forbidden: {why}", subject(key)))
    }

    pub(crate) fn conflict(key: &Key, why: impl fmt::Display) -> Self {
        Self::new(Reason::Conflict, format!("Operation cannot be fulfilled on {}: {why}", subject(key)))
    }

    pub(super) fn of_fields(key: &Key, fields: Vec<(String, String)>) -> Self {
        let errors: Vec<String> = fields.iter().map(|(field, complaint)| format!("{field}: {complaint}")).collect();
        let why = if let [only] = &errors[..] { only.clone() } else { format!("[{}]", errors.join(", ")) };
        Self { invalid: Some(InvalidFields { key: key.clone(), fields }.into()), ..Self::invalid(key, why) }
    }

    pub(crate) fn invalid(key: &Key, why: impl fmt::Display) -> Self {
        let kind = key.kind();
        Self::new(Reason::Invalid, format!("{} {:?} is invalid: {why}", kind.qualify(kind.name()), key.name()))
    }
}

fn subject(key: &Key) -> String {
    format!("{} {:?}", key.kind().qualify(&key.kind().plural()), key.name())
}
