//! kwok's recordings: objects, then actions on them, with every time relative to a start that is not stored.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::object::json::{self, ScanError, ScanResult};
use crate::object::{Cluster, Header, Key, Kind, Object, Patch, Time};

pub(super) const GROUP: &str = "action.kwok.x-k8s.io/";
const OFFSET: &str = "$(time-offset-nanosecond ";
pub(super) const SIGNS: [&str; 2] = [GROUP, OFFSET];

/// 2000-01-01T00:00:00Z, which stands for the start.
pub(in crate::trace) const START: Time = Time::from_unix_seconds(946_684_800);

/// A `ResourcePatch`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::trace) struct Action {
    resource: Resource,
    target: Target,
    duration_nanosecond: u64,
    method: Method,
    #[serde(default)]
    template: Value,
}

#[derive(Deserialize)]
struct Resource {
    #[serde(default)]
    group: String,
    resource: String,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    #[serde(default)]
    namespace: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Method {
    Create,
    Patch,
    Delete,
}

/// Reads a document of kwok's own group, unless it is no action.
pub(super) fn read(document: &Header) -> ScanResult<Option<Box<Action>>> {
    if document.kind != "ResourcePatch" {
        return Ok(None);
    }
    let bad = |error| ScanError::of_document(format!("is a bad ResourcePatch: {}", json::without_position(&error)));
    json::decode(&document.json).map(Some).map_err(bad)
}

/// `text` with a time in place of every offset.
pub(super) fn with_times(text: &str) -> String {
    let mut parts = text.split(OFFSET);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        let offset = part.split_once(')').and_then(|(number, rest)| Some((number.parse::<i64>().ok()?, rest)));
        let Some((nanos, rest)) = offset else { return text + OFFSET + part };
        let distance = Duration::from_nanos(nanos.unsigned_abs());
        let time = if nanos < 0 { START - distance } else { START + distance };
        text + &time.to_string() + rest
    })
}

impl Action {
    pub fn time(&self) -> Time {
        START + Duration::from_nanos(self.duration_nanosecond)
    }

    /// The target, if its resource is built in or that of a `known` object.
    pub fn key<'a>(&self, cluster: Cluster, known: impl Iterator<Item = &'a Key>) -> Option<Key> {
        let is_meant = |kind: &Kind| kind.group() == self.resource.group && kind.plural() == self.resource.resource;
        let kind = Kind::all_built_in().chain(known.map(Key::kind)).find(is_meant)?;
        Some(Key::new(cluster, kind, &self.target.namespace, &self.target.name))
    }

    /// What becomes of the `held` object.
    pub fn result(&self, cluster: Cluster, held: Option<&Object>) -> Result<Option<Object>> {
        let name = &self.target.name;
        match (&self.method, held) {
            (Method::Create, _) => Object::from_tree(cluster, &self.template).map(Some),
            (Method::Delete, _) => Ok(None),
            (Method::Patch, None) => {
                Err(Error::new(format!("this patch is of `{name}`, which the file does not have")))
            }
            (Method::Patch, Some(held)) => {
                let mut tree = held.tree();
                let unfit = |error| Error::new(format!("this patch does not fit `{name}`: {error}"));
                Patch::Strategic(self.template.clone()).apply(&mut tree).map_err(unfit)?;
                held.with_tree(&tree).map(Some)
            }
        }
    }
}
