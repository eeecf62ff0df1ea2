//! StatefulSets, DaemonSets, and the ControllerRevisions that hold their history.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Conditions, Strategy, is_default, nullable};
use crate::object::shared::Shared;
use crate::object::{Selector, Text};

/// On a pod: the revision that it was made from. A StatefulSet puts the revision's whole name there.
pub(crate) const REVISION_LABEL: &str = "controller-revision-hash";

/// On a DaemonSet: how many templates it has had. The API server counts them.
pub(crate) const TEMPLATE_GENERATION: &str = "deprecated.daemonset.template.generation";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct StatefulSet {
    pub spec: Shared<StatefulSetSpec>,
    pub status: StatefulSetStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct StatefulSetSpec {
    replicas: Option<i32>,
    ordinals: Option<Ordinals>,
    pod_management_policy: Text,
    pub min_ready_seconds: i64,
    pub selector: Selector,
    pub template: Shared<Value>,
    pub service_name: Text,
    pub update_strategy: Strategy,
    pub revision_history_limit: Option<i32>,
    #[serde(deserialize_with = "nullable")]
    pub volume_claim_templates: Vec<Value>,
    #[serde(rename = "persistentVolumeClaimRetentionPolicy")]
    pub claim_retention: Option<ClaimRetention>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Ordinals {
    start: i32,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ClaimRetention {
    pub when_deleted: Text,
    pub when_scaled: Text,
}

#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct StatefulSetStatus {
    pub observed_generation: i64,
    pub replicas: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub ready_replicas: usize,
    pub available_replicas: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub current_replicas: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub updated_replicas: usize,
    pub current_revision: Text,
    pub update_revision: Text,
    pub collision_count: usize,
    pub conditions: Conditions,
}

impl StatefulSet {
    pub fn replicas(&self) -> usize {
        self.spec.replicas.unwrap_or(1).try_into().unwrap_or(0)
    }

    /// The ordinals of the pods that it should have.
    pub fn ordinals(&self) -> Range<usize> {
        let start = self.spec.ordinals.as_ref().and_then(|ordinals| ordinals.start.try_into().ok()).unwrap_or(0);
        start..start + self.replicas()
    }

    /// Whether each pod waits for those before it.
    pub fn is_ordered(&self) -> bool {
        self.spec.pod_management_policy != "Parallel"
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct DaemonSet {
    pub spec: Shared<DaemonSetSpec>,
    pub status: DaemonSetStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct DaemonSetSpec {
    pub min_ready_seconds: i64,
    pub selector: Selector,
    pub template: Shared<Value>,
    pub update_strategy: Strategy,
    pub revision_history_limit: Option<i32>,
}

#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct DaemonSetStatus {
    pub observed_generation: i64,
    pub desired_number_scheduled: usize,
    pub current_number_scheduled: usize,
    pub number_misscheduled: usize,
    pub number_ready: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub updated_number_scheduled: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub number_available: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub number_unavailable: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub collision_count: usize,
    pub conditions: Conditions,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ControllerRevision {
    /// A patch that puts the template back into its set.
    pub data: Value,
    pub revision: i64,
}
