//! Pieces that several kinds share.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

use super::nullable;
use crate::object::tree::Tree;
use crate::object::{Field, Object, Text, Time};

/// An entry of `status.conditions`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Condition {
    /// What it is about, such as `Ready`.
    pub r#type: Text,
    /// `True`, `False` or `Unknown`.
    pub status: Text,
    /// Why, in one word for programs.
    #[serde(skip_serializing_if = "Text::is_empty")]
    pub reason: Text,
    /// Why, for people.
    #[serde(skip_serializing_if = "Text::is_empty")]
    pub message: Text,
    /// The object's generation when it was set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// When the status last changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_transition_time: Option<Time>,
    /// When a Deployment's was last set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_update_time: Option<Time>,
    /// When a node's was last reported.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_heartbeat_time: Option<Time>,
    /// When a Job's was last checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_probe_time: Option<Time>,
}

impl Condition {
    /// A condition that turned `True` or `False` at `now`.
    pub fn new(r#type: &str, holds: bool, now: Time) -> Self {
        Self {
            r#type: r#type.into(),
            status: if holds { "True" } else { "False" }.into(),
            last_transition_time: Some(now.whole_seconds()),
            ..Self::default()
        }
    }

    /// Gives it a reason and a message.
    #[must_use]
    pub fn because(self, reason: &str, message: &str) -> Self {
        Self { reason: reason.into(), message: message.into(), ..self }
    }

    /// Whether it is `True`.
    pub fn holds(&self) -> bool {
        self.status == "True"
    }

    /// Sets this condition in the tree of a pod, and keeps every field of the others.
    /// `lastTransitionTime` changes only if the status does.
    pub(crate) fn set_on_pod(self, pod: &mut Value) {
        let present = pod.items_mut("/status/conditions").iter_mut().find(|present| present["type"] == *self.r#type);
        let is_turn = present.as_ref().is_none_or(|present| present["status"] != *self.status);
        let says_the_same = |present: &Value| {
            (present.text("/reason"), present.text("/message")) == (&self.reason, &self.message)
                && present["observedGeneration"].is_null()
        };
        if !is_turn && present.as_deref().is_some_and(says_the_same) {
            return;
        }
        let mut condition = json!(Self { last_transition_time: self.last_transition_time.filter(|_| is_turn), ..self });
        condition["lastProbeTime"] = Value::Null;
        match present {
            Some(present) => {
                if !is_turn {
                    condition.set("/lastTransitionTime", present.remove("/lastTransitionTime"));
                }
                *present = condition;
            }
            None => pod.push("/status/conditions", condition),
        }
    }

    /// The conditions of `pod`, with this one [set](Self::set_on_pod).
    pub(crate) fn into_field_of(self, pod: &Object) -> Field {
        const PATH: &str = "/status/conditions";
        let mut tree = Value::from_fields(pod.value_at(PATH).map(|conditions| (PATH, conditions)));
        self.set_on_pod(&mut tree);
        Field::new(PATH, tree.remove(PATH))
    }
}

/// The list `status.conditions`, for the status of a view.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conditions(#[serde(deserialize_with = "without_spare_room")] pub Vec<Condition>);

/// Every pod has five conditions, and a list that has grown has room for eight.
fn without_spare_room<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Condition>, D::Error> {
    let mut grown: Vec<Condition> = nullable(deserializer)?;
    let mut fitted = Vec::with_capacity(grown.len());
    fitted.append(&mut grown);
    Ok(fitted)
}

impl Conditions {
    /// The condition of this type.
    pub fn get(&self, r#type: &str) -> Option<&Condition> {
        self.0.iter().find(|condition| condition.r#type == r#type)
    }

    /// Whether the condition of this type is there and `True`.
    pub fn holds(&self, r#type: &str) -> bool {
        self.get(r#type).is_some_and(Condition::holds)
    }

    /// Adds `condition`, or replaces the one of its type. `lastTransitionTime` changes only if the status does.
    pub fn set(&mut self, mut condition: Condition) {
        match self.0.iter_mut().find(|present| present.r#type == condition.r#type) {
            Some(present) => {
                if present.status == condition.status {
                    condition.last_transition_time = present.last_transition_time;
                }
                *present = condition;
            }
            None => self.0.push(condition),
        }
    }

    /// Removes the condition of this type.
    pub fn remove(&mut self, r#type: &str) {
        self.0.retain(|condition| condition.r#type != r#type);
    }
}

/// A port's number or name, or a count or percentage.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(untagged, expecting = "expected a whole number or a string")]
pub(crate) enum IntOrString {
    Int(i32),
    String(Text),
}

impl IntOrString {
    pub fn percentage(&self) -> Option<i32> {
        match self {
            Self::String(text) => text.strip_suffix('%')?.parse().ok(),
            Self::Int(_) => None,
        }
    }

    /// The count, or the percentage of `total`.
    pub fn scaled(&self, total: i64, rounds_up: bool) -> Option<i64> {
        let rounding = if rounds_up { 99 } else { 0 };
        match self {
            Self::Int(count) => Some((*count).into()),
            share => Some(i64::from(share.percentage()?).saturating_mul(total).saturating_add(rounding) / 100),
        }
    }
}

impl fmt::Display for IntOrString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(number) => number.fmt(f),
            Self::String(text) => text.fmt(f),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(crate) enum Protocol {
    #[default]
    #[serde(alias = "")]
    Tcp,
    Udp,
    Sctp,
    /// Anything else, which is for validation to refuse.
    #[serde(other)]
    Unsupported,
}

impl fmt::Display for Protocol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum AddressType {
    #[default]
    IPv4,
    IPv6,
    #[serde(rename = "FQDN", other)]
    Fqdn,
}

impl AddressType {
    pub fn of(ip: &str) -> Self {
        if ip.contains(':') { Self::IPv6 } else { Self::IPv4 }
    }
}

impl fmt::Display for AddressType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
