//! The format of a scenario file.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Deserializer, de};
use serde_json::Value;
use serde_saphyr::Spanned;

use super::expect::Expectation;
use super::world::WorldStep;
use super::yaml::short_or_long;
use crate::api::{Propagation, Subresource};
use crate::error::{Error, Result};
use crate::object::parse_duration;
use crate::store::Target;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    pub name: String,
    /// Where objects go that name no namespace. It is created before the first step.
    pub namespace: Option<String>,
    /// The reconcilers and families that are switched off.
    #[serde(default)]
    pub without: Vec<String>,
    /// The clusters' names. Steps go to the first until a `cluster` step says otherwise.
    #[serde(default)]
    pub clusters: Vec<String>,
    /// Values by `RECONCILER.KEY`.
    #[serde(default)]
    pub settings: BTreeMap<String, String>,
    pub steps: Vec<Spanned<Step>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Step {
    /// A manifest, the name of a file of them, or a list of either.
    Apply(Value),
    /// The steps after this go to the cluster of this name.
    Cluster(String),
    Patch(PatchStep),
    Delete(#[serde(deserialize_with = "short_or_long")] DeleteStep),
    Evict(Target),
    Wait(#[serde(deserialize_with = "duration")] Duration),
    World(WorldStep),
    Expect(Expectation),
    Snapshot(#[serde(deserialize_with = "short_or_long")] SnapshotStep),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PatchStep {
    pub object: Target,
    pub subresource: Option<Subresource>,
    pub merge: Option<Value>,
    pub strategic: Option<Value>,
    pub json: Option<Value>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct DeleteStep {
    pub object: Target,
    /// `background` unless given, as with kubectl.
    pub cascade: Option<Propagation>,
    pub grace_seconds: Option<i64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SnapshotStep {
    pub name: String,
    /// By default, everything that a new cluster does not have.
    #[serde(default)]
    pub of: Vec<Target>,
}

impl FromStr for DeleteStep {
    type Err = Error;

    fn from_str(object: &str) -> Result<Self> {
        Ok(Self { object: object.parse()?, ..Self::default() })
    }
}

impl FromStr for SnapshotStep {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(Self { name: name.into(), of: Vec::new() })
    }
}

pub(super) fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    parse_duration(&String::deserialize(deserializer)?).map_err(de::Error::custom)
}
