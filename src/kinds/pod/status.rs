//! The whole status of a pod, for editing it as a kubelet does.

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value};

use crate::object::views::{Condition, Conditions, Phase, is_default, nullable};
use crate::object::{Text, Time};

/// It serializes as the server stores it: in alphabetical order, and without empty values.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct KubeletStatus {
    #[serde(serialize_with = "as_in_a_pod", skip_serializing_if = "is_default")]
    pub conditions: Conditions,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Vec::is_empty")]
    pub container_statuses: Vec<ContainerReport>,
    #[serde(rename = "hostIP", skip_serializing_if = "Option::is_none")]
    pub host_ip: Option<Text>,
    #[serde(rename = "hostIPs", deserialize_with = "nullable", skip_serializing_if = "Vec::is_empty")]
    pub host_ips: Vec<Address>,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Vec::is_empty")]
    pub init_container_statuses: Vec<ContainerReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<Phase>,
    #[serde(rename = "podIP", skip_serializing_if = "Option::is_none")]
    pub pod_ip: Option<Text>,
    #[serde(rename = "podIPs", deserialize_with = "nullable", skip_serializing_if = "Vec::is_empty")]
    pub pod_ips: Vec<Address>,
    #[serde(skip_serializing_if = "Option::is_none")]
    qos_class: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_time: Option<Time>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Address {
    pub ip: Text,
}

/// An entry of `containerStatuses`. One that was written by hand may lack any field.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ContainerReport {
    #[serde(rename = "containerID", skip_serializing_if = "Option::is_none")]
    pub container_id: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<Text>,
    #[serde(rename = "imageID", skip_serializing_if = "Option::is_none")]
    pub image_id: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_state: Option<State>,
    pub name: Text,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ready: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restart_count: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<State>,
    #[serde(flatten)]
    pub others: Map<String, Value>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct State {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub running: Option<Box<Detail>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terminated: Option<Box<Detail>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting: Option<Box<Detail>>,
}

/// The fields of all three states.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Detail {
    #[serde(rename = "containerID", skip_serializing_if = "Option::is_none")]
    pub container_id: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finished_at: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<Time>,
}

/// A pod's conditions have both of their times, if only as null.
fn as_in_a_pod<S: Serializer>(conditions: &Conditions, serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct PodCondition<'a> {
        last_probe_time: Option<Time>,
        last_transition_time: Option<Time>,
        #[serde(skip_serializing_if = "str::is_empty")]
        message: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        observed_generation: Option<i64>,
        #[serde(skip_serializing_if = "str::is_empty")]
        reason: &'a str,
        status: &'a str,
        r#type: &'a str,
    }
    serializer.collect_seq(conditions.0.iter().map(|condition: &Condition| PodCondition {
        last_probe_time: condition.last_probe_time,
        last_transition_time: condition.last_transition_time,
        message: &condition.message,
        observed_generation: condition.observed_generation,
        reason: &condition.reason,
        status: &condition.status,
        r#type: &condition.r#type,
    }))
}
