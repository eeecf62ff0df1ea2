//! Deployments, ReplicaSets and ReplicationControllers.
//!
//! Counts are 32 bits wide in the API. The accessors widen them, so that sums cannot overflow.

use serde::{Deserialize, Serialize};

use super::{Conditions, IntOrString, Template, is_default};
use crate::object::Selector;
use crate::object::shared::Shared;

/// A ReplicaSet or a ReplicationController.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ReplicaSet {
    pub spec: Shared<ReplicaSetSpec>,
    pub status: ReplicaSetStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ReplicaSetSpec {
    replicas: Option<i32>,
    pub min_ready_seconds: i64,
    pub selector: Selector,
    pub template: Shared<Template>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ReplicaSetStatus {
    #[serde(skip_serializing_if = "is_default")]
    pub observed_generation: i64,
    #[serde(deserialize_with = "count")]
    pub replicas: i64,
    #[serde(deserialize_with = "count", skip_serializing_if = "is_default")]
    pub fully_labeled_replicas: i64,
    #[serde(deserialize_with = "count", skip_serializing_if = "is_default")]
    pub ready_replicas: i64,
    #[serde(deserialize_with = "count", skip_serializing_if = "is_default")]
    pub available_replicas: i64,
    #[serde(skip_serializing_if = "is_default")]
    pub conditions: Conditions,
}

impl ReplicaSet {
    pub fn replicas(&self) -> i64 {
        self.spec.replicas.unwrap_or(1).into()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Deployment {
    pub spec: Shared<DeploymentSpec>,
    pub status: DeploymentStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct DeploymentSpec {
    replicas: Option<i32>,
    pub min_ready_seconds: i64,
    pub selector: Selector,
    pub template: Shared<Template>,
    pub strategy: Strategy,
    pub paused: bool,
    pub revision_history_limit: Option<i32>,
    pub progress_deadline_seconds: Option<i32>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Strategy {
    pub r#type: String,
    pub rolling_update: Option<RollingUpdate>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct RollingUpdate {
    pub max_surge: Option<IntOrString>,
    pub max_unavailable: Option<IntOrString>,
    partition: Option<i32>,
}

impl Strategy {
    pub fn is_rolling(&self) -> bool {
        matches!(self.r#type.as_str(), "RollingUpdate" | "")
    }

    /// How many of a StatefulSet's first pods a rollout leaves as they are.
    pub fn partition(&self) -> usize {
        self.rolling_update.as_ref().and_then(|rolling| rolling.partition?.try_into().ok()).unwrap_or(0)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct DeploymentStatus {
    #[serde(skip_serializing_if = "is_default")]
    pub observed_generation: i64,
    #[serde(deserialize_with = "count", skip_serializing_if = "is_default")]
    pub replicas: i64,
    #[serde(deserialize_with = "count", skip_serializing_if = "is_default")]
    pub updated_replicas: i64,
    #[serde(deserialize_with = "count", skip_serializing_if = "is_default")]
    pub ready_replicas: i64,
    #[serde(deserialize_with = "count", skip_serializing_if = "is_default")]
    pub available_replicas: i64,
    #[serde(deserialize_with = "count", skip_serializing_if = "is_default")]
    pub unavailable_replicas: i64,
    #[serde(skip_serializing_if = "is_default")]
    pub collision_count: Option<i32>,
    #[serde(skip_serializing_if = "is_default")]
    pub conditions: Conditions,
}

impl Deployment {
    pub fn replicas(&self) -> i64 {
        self.spec.replicas.unwrap_or(1).into()
    }

    pub fn recreates(&self) -> bool {
        self.spec.strategy.r#type == "Recreate"
    }

    /// How many pods there may be beyond the wanted number. A percentage rounds up.
    pub fn max_surge(&self) -> i64 {
        self.rolling_limit(|rolling| &rolling.max_surge, 99)
    }

    /// How many of the wanted pods may be unavailable. A percentage rounds down, but not so far
    /// that a rollout could take no step.
    pub fn max_unavailable(&self) -> i64 {
        let limit = self.rolling_limit(|rolling| &rolling.max_unavailable, 0);
        let least = i64::from(!self.recreates() && self.max_surge() == 0);
        limit.max(least).min(self.replicas())
    }

    fn rolling_limit(&self, field: fn(&RollingUpdate) -> &Option<IntOrString>, rounding: i64) -> i64 {
        let percent = match self.spec.strategy.rolling_update.as_ref().and_then(|rolling| field(rolling).as_ref()) {
            _ if self.recreates() => 0,
            Some(IntOrString::Int(count)) => return (*count).into(),
            Some(share) => share.percentage().unwrap_or(0),
            None => 25,
        };
        (i64::from(percent) * self.replicas() + rounding) / 100
    }
}

fn count<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<i64, D::Error> {
    i32::deserialize(deserializer).map(i64::from)
}
