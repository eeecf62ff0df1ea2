//! The format of a scenario file. The comments here are what editors show, through the schema.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;
use serde_saphyr::Spanned;

use super::containers::ContainerRule;
use super::expect::Expectation;
use super::explore_options::ExploreOptions;
use super::invariant::Invariant;
use super::manifests::Manifests;
use super::mask::Mask;
use super::schema::{self, ShortOrLong, choices};
use super::target::Target;
use super::world::WorldStep;
use super::yaml::{self, short_or_long};
use crate::api::{Propagation, Subresource};
use crate::engine::{Fault, exact_duration};
use crate::error::{Error, Result};
use crate::object::{Kind, Patch};
use crate::trace::Moment;

/// Steps against a cluster, with expectations and snapshots.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(title = "kreplay scenario")]
pub(crate) struct File {
    /// The behaviour that the scenario is about, in a sentence.
    pub name: String,
    /// Where objects go that name no namespace. It is created before the first step.
    pub namespace: Option<String>,
    /// Start with the objects of a trace, not with an empty cluster.
    pub from: Option<Start>,
    /// The reconcilers and families that are switched off.
    #[serde(default)]
    pub without: Vec<String>,
    /// The clusters' names. Steps go to the first until a `cluster` step says otherwise.
    #[serde(default)]
    pub clusters: Vec<String>,
    /// Values by `RECONCILER.KEY`.
    #[serde(default)]
    #[schemars(extend("additionalProperties" = {"type": ["string", "number", "boolean"]}))]
    pub settings: BTreeMap<String, String>,
    /// How containers behave, by their spec and their configuration. The first rule that fits counts.
    #[serde(default)]
    pub containers: Vec<ContainerRule>,
    /// Why the scenario cannot pass on a real cluster, where it is then skipped.
    pub simulation_only: Option<String>,
    /// What must be true at the start and after every event.
    #[serde(default)]
    #[schemars(with = "Vec<Invariant>")]
    pub invariants: Vec<Spanned<Invariant>>,
    /// Fields whose values differ from run to run. Snapshots show them as `<masked>`, and `explore` lets them differ.
    #[serde(default)]
    pub mask: Vec<Mask>,
    /// What `explore` does with this scenario, and what it and the step `recover` let pass.
    #[serde(default)]
    pub explore: ExploreOptions,
    /// What happens, in order.
    #[schemars(with = "Vec<Step>")]
    pub steps: Vec<Spanned<Step>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Start {
    /// Files or folders beside the scenario. `CLUSTER=FILE` names a file's cluster.
    pub traces: Vec<String>,
    /// An RFC 3339 time, a time of day, an offset such as `90s`, or an event such as `'#120'`. By default, the end.
    #[serde(default, deserialize_with = "moment")]
    #[schemars(with = "Option<String>")]
    pub at: Option<Moment>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Step {
    /// Create or update objects: a manifest, the name of a file or folder of them, or a list of either.
    Apply(#[schemars(with = "schema::Manifests")] Manifests),
    /// The steps after this go to the cluster of this name.
    Cluster(String),
    /// Patch objects, or a subresource of them.
    Patch(PatchStep),
    /// Delete objects.
    Delete(
        #[serde(deserialize_with = "short_or_long")]
        #[schemars(with = "ShortOrLong<DeleteStep>")]
        DeleteStep,
    ),
    /// Evict pods.
    Evict(Target),
    /// Let time pass: `250ms`, `90s`, `1h30m`.
    Wait(
        #[serde(deserialize_with = "exact_duration::deserialize")]
        #[schemars(with = "String")]
        Duration,
    ),
    /// Let something happen outside the API: to containers, machines or outside services.
    World(WorldStep),
    /// Check objects, or that the step before was refused.
    Expect(Expectation),
    /// State what must be true now and after every later event.
    Invariant(Box<Invariant>),
    /// Compare objects with a stored snapshot of this name.
    Snapshot(
        #[serde(deserialize_with = "short_or_long")]
        #[schemars(with = "ShortOrLong<SnapshotStep>")]
        SnapshotStep,
    ),
    /// Let something go wrong for a reconciler.
    Fault(#[serde(deserialize_with = "sound")] Fault),
    /// Let the faults end and the run settle, and judge it by the same steps without faults.
    Recover,
}

impl File {
    /// Whether any step or invariant names `kind`.
    pub fn names(&self, kind: Kind) -> bool {
        let in_steps = self.steps.iter().flat_map(|step| match &step.value {
            Step::Expect(Expectation::State(check)) => check.targets().collect(),
            Step::Invariant(invariant) => invariant.targets().collect(),
            Step::Snapshot(snapshot) => snapshot.of.iter().collect(),
            step => Vec::from_iter(step.target()),
        });
        let in_invariants = self.invariants.iter().flat_map(|invariant| invariant.value.targets());
        in_steps.chain(in_invariants).any(|target| kind.is_called(&target.kind))
    }
}

impl Step {
    /// The existing objects that it acts on.
    pub fn target(&self) -> Option<&Target> {
        match self {
            Self::Patch(PatchStep { object, .. }) | Self::Delete(DeleteStep { object, .. }) | Self::Evict(object) => {
                Some(object)
            }
            Self::World(step) => step.target(),
            _ => None,
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "PatchFields")]
#[schemars(!try_from, with = "PatchFields")]
pub(crate) struct PatchStep {
    pub object: Target,
    pub subresource: Option<Subresource>,
    pub patch: Patch,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct PatchFields {
    object: Target,
    /// The part of the object that is written.
    #[serde(default)]
    #[schemars(schema_with = "choices::<Subresource>")]
    subresource: Option<Subresource>,
    /// A JSON merge patch: maps merge, null removes, lists are replaced whole.
    merge: Option<Value>,
    /// A strategic merge patch: as `merge`, but well-known lists merge by their key.
    strategic: Option<Value>,
    /// A JSON patch: a list of operations.
    json: Option<Value>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct DeleteStep {
    pub object: Target,
    /// What becomes of the dependents. `background` unless given, as with kubectl.
    #[serde(default)]
    #[schemars(schema_with = "choices::<Propagation>")]
    pub cascade: Option<Propagation>,
    /// How long a pod has to stop.
    pub grace_seconds: Option<i64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SnapshotStep {
    /// A part of the file's name: letters, digits, `-` and `_`.
    #[serde(deserialize_with = "yaml::parsed")]
    #[schemars(with = "String")]
    pub name: SnapshotName,
    /// By default, everything that a new cluster does not have.
    #[serde(default)]
    pub of: Vec<Target>,
    /// Fields that a cluster adds by itself, and that are otherwise left out, such as `imageID`.
    #[serde(default)]
    pub show: Vec<String>,
}

pub(crate) struct SnapshotName(pub String);

impl TryFrom<PatchFields> for PatchStep {
    type Error = &'static str;

    fn try_from(PatchFields { object, subresource, merge, strategic, json }: PatchFields) -> Result<Self, Self::Error> {
        let patch = match (merge, strategic, json) {
            (Some(patch), None, None) => Patch::Merge(patch),
            (None, Some(patch), None) => Patch::Strategic(patch),
            (None, None, Some(patch)) => Patch::Json(patch),
            _ => return Err("a patch needs exactly one of `merge`, `strategic` and `json`"),
        };
        Ok(Self { object, subresource, patch })
    }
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
        Ok(Self { name: name.parse()?, of: Vec::new(), show: Vec::new() })
    }
}

impl FromStr for SnapshotName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        if name.is_empty() || !name.chars().all(|letter| letter.is_alphanumeric() || "-_".contains(letter)) {
            return Err(Error::new(format!("`{name}` cannot be part of a file's name"))
                .help("name the snapshot with letters, digits, `-` and `_`"));
        }
        Ok(Self(name.into()))
    }
}

fn sound<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Fault, D::Error> {
    let fault = Fault::deserialize(deserializer)?;
    fault.flaw().map_or(Ok(fault), |flaw| Err(de::Error::custom(flaw)))
}

/// Null is refused, since it is what YAML makes of an unquoted `#120`.
fn moment<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Moment>, D::Error> {
    let text = Option::<String>::deserialize(deserializer)?;
    let text = text.ok_or_else(|| de::Error::custom("`at` is empty; an event's number needs quotes: '#120'"))?;
    text.parse().map(Some).map_err(|error: Error| de::Error::custom(error.one_line()))
}
