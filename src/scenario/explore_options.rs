//! The key `explore` of a scenario file.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use super::target::Target;
use crate::engine::{FaultType, exact_duration};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "Leeway")]
pub(crate) struct ExploreOptions {
    /// How soon after the last fault the run must have its right ending. By default, 25h.
    #[serde(deserialize_with = "some_duration")]
    #[schemars(with = "String")]
    pub within: Option<Duration>,
    /// The types of fault that no seed picks.
    pub without: Vec<FaultType>,
    /// Where several endings are right.
    pub may_differ: Vec<MayDiffer>,
    /// Objects that may be deleted, or lose an endpoint, on the way.
    #[schemars(with = "Vec<Target>")]
    pub may_lose: Vec<Target>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(crate) struct MayDiffer {
    pub object: Target,
    /// JSON pointers, such as `/spec/ports`. Without any, the objects need not even exist.
    #[serde(default)]
    pub fields: Vec<String>,
}

fn some_duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    exact_duration::deserialize(deserializer).map(Some)
}
