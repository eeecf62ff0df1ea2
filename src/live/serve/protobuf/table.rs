//! The messages of the built-in kinds, as `cluster/schema.py` reads them out of the real server.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
struct Table {
    /// The name of each kind's message, by `apps/v1/Deployment`.
    kinds: BTreeMap<&'static str, &'static str>,
    messages: BTreeMap<&'static str, BTreeMap<u64, Field>>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../../schema/kubernetes/protobuf.json"))
        .expect("the table of messages is JSON")
});

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Field {
    /// Its name in JSON. Without one, its own fields stand in its place.
    #[serde(default)]
    pub name: &'static str,
    /// A scalar of Go, or the name of a message.
    pub r#type: &'static str,
    #[serde(default)]
    pub shape: Shape,
    /// Whether JSON leaves its zero out. Protobuf has every field that is not a pointer.
    #[serde(default)]
    pub omits_zero: bool,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Shape {
    #[default]
    One,
    List,
    Map,
    /// Each list is wrapped in a message, since a map's value cannot repeat.
    MapOfLists,
}

pub(super) fn message_of(api_version: &str, kind: &str) -> Option<&'static str> {
    // A client sends them in the version of whatever it deletes.
    let api_version = if kind == "DeleteOptions" { "v1" } else { api_version };
    TABLE.kinds.get(format!("{api_version}/{kind}").as_str()).copied()
}

/// The fields of a message that the table has named.
pub(super) fn fields_of(message: &str) -> &'static BTreeMap<u64, Field> {
    &TABLE.messages[message]
}
